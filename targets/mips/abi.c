/* Frames and calls. From the top down, a frame is the link register if the function calls, the
 * saved registers and the locals. There is no frame pointer: the side tables give each depth.
 *
 * Position-independent C finds its data from its own address in t9, so every call and jump through
 * a register puts that there. Generated code needs neither t9 nor gp, and never changes gp. */
#include "emit.h"

enum {
    DOUBLEWORD = 8,
    STACK_ALIGNMENT = 2 * WORD,
    CALL_BYTES = 24, /* at most */
};

KEEL_INLINE uint8_t *move_sp(uint8_t *p, int64_t bytes)
{
    return MIPS(add)(p, IS_WIDE, SP, SP, bytes);
}

/* ---- Saved registers ---- */

static const keel_frame_shape shape = {.word = WORD, .alignment = STACK_ALIGNMENT, .link = RA};

static uint8_t *save(uint8_t *p, keel_reg reg, int32_t offset)
{
    return put_i(p, reg < F0 ? STORE_WORD : SDC1, reg % F0, SP, offset);
}

static uint8_t *restore(uint8_t *p, keel_reg reg, int32_t offset)
{
    return put_i(p, reg < F0 ? LOAD_WORD : LDC1, reg % F0, SP, offset);
}

/* ---- Entering and leaving ---- */

/* The making of a small frame fills the slot of the check's branch. */
void MIPS(lay_out_frame)(keel_frame *frame)
{
    keel_lay_out_frame(frame, keel_saved_bytes(frame, shape), shape);
    frame->overflow_depth = keel_frame_is_small(frame) ? frame->depth : 0;
}

/* OWN_SCRATCH becomes 1 if there is no room. A large frame is compared with the room above the
 * limit, so that no sum can wrap. */
static uint8_t *test_stack(uint8_t *p, const keel_frame *frame)
{
    p = MIPS(access)(p, LOAD_WORD, SCRATCH, frame->limit);
    p = put_r(p, OP_SLTU, OWN_SCRATCH, SP, SCRATCH);
    if (keel_frame_is_small(frame))
        return p;
    p = put_r(p, IS_WIDE ? OP_DSUBU : OP_SUBU, SCRATCH, SP, SCRATCH);
    p = put_r(p, OP_MOVN, SCRATCH, ZERO, OWN_SCRATCH);
    return put_r(load_imm(p, OWN_SCRATCH, frame->depth), OP_SLTU, OWN_SCRATCH, SCRATCH,
                 OWN_SCRATCH);
}

static uint8_t *leave_if_full(keel_buffer *b, uint8_t *p, const keel_frame *frame)
{
    return branch_to(b, p, i_type(BNE, ZERO, OWN_SCRATCH, 0), KEEL_BIT(OWN_SCRATCH),
                     frame->overflow);
}

/* Lowers sp by whole probe steps, writing as it goes, so that it steps over no guard page. */
static uint8_t *probe_pages(keel_buffer *b, uint8_t *p, uint32_t bytes)
{
    p = move_sp(MIPS(add)(p, IS_WIDE, SCRATCH, SP, -(int64_t)bytes), -KEEL_PROBE_STEP);
    p = put_i(put_i(p, BNE, SCRATCH, SP, -2), SW, ZERO, SP, 0);
    keel_buffer_fence(b, p);
    return p;
}

void MIPS(enter)(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t step = keel_first_step(frame, shape);
    uint32_t rest = frame->depth - step;
    uint8_t *p = frame->checks_stack ? test_stack(b->cursor, frame) : b->cursor;
    if (frame->checks_stack && !keel_frame_is_small(frame))
        p = leave_if_full(b, p, frame);
    keel_buffer_advance(b, move_sp(p, -(int64_t)step));

    p = keel_transfer_saved(b->cursor, frame, shape, step, save);
    if (frame->checks_stack && keel_frame_is_small(frame))
        p = leave_if_full(b, p, frame);
    if (frame->saved)
        keel_buffer_fence(b, p); /* frames.c finds the saves by their being together */
    if (rest >= KEEL_PROBE_STEP && !frame->checks_stack) {
        p = probe_pages(b, p, rest - rest % KEEL_PROBE_STEP);
        rest %= KEEL_PROBE_STEP;
    }
    keel_buffer_advance(b, move_sp(p, -(int64_t)rest));
}

static uint8_t *jump_through(keel_buffer *b, uint8_t *p, keel_reg rs)
{
    const mips_word slot = keel_buffer_fill_slot(b, &p, KEEL_BIT(rs), 0);
    return put(put_r(p, OP_JR, ZERO, rs, ZERO), slot);
}

void MIPS(leave)(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t step = keel_first_step(frame, shape);
    uint8_t *p =
        keel_transfer_saved(move_sp(b->cursor, frame->depth - step), frame, shape, step, restore);
    keel_buffer_dead_end(b, jump_through(b, move_sp(p, (int64_t)step + frame->pops), RA));
}

/* ---- Calls ---- */

/* `branch` is b or bal. */
static uint8_t *go_directly(keel_buffer *b, mips_word branch, keel_symbol symbol)
{
    uint8_t *p = b->cursor;
    const mips_word slot = keel_buffer_fill_slot(b, &p, 0, branch == OP_BAL ? KEEL_BIT(RA) : 0);
    keel_buffer_reloc(b, p, MIPS_RELOC_BRANCH, symbol);
    return put(put(p, branch), slot);
}

static uint8_t *go_through_t9(uint8_t *p, mips_word jump, keel_reg rs)
{
    return put(put_r(p, jump, ZERO, rs, ZERO), move_word(T9, rs));
}

/* The slot is filled first, as nothing could move past the relocation. */
static uint8_t *call_import(keel_buffer *b, keel_symbol symbol)
{
    uint8_t *p = b->cursor;
    const mips_word slot = keel_buffer_fill_slot(b, &p, 0, KEEL_BIT(RA) | KEEL_BIT(T9));
    keel_buffer_reloc(b, p, MIPS_RELOC_FAR, symbol);
    return put(put_r(put_far(p, LOAD_WORD, T9), OP_JALR, ZERO, T9, ZERO), slot);
}

void MIPS(call)(keel_buffer *b, keel_callee callee)
{
    keel_buffer_keep_together(b, CALL_BYTES);
    uint8_t *end = NULL;
    if (callee.reg != KEEL_NO_REG)
        end = go_through_t9(b->cursor, OP_JALR, callee.reg);
    else if (callee.imported)
        end = call_import(b, callee.symbol);
    else
        end = go_directly(b, OP_BAL, callee.symbol);
    keel_buffer_advance(b, end);
}

/* As keel_transfer_saved, from any distance. */
static void reload_saved(keel_buffer *b, const keel_frame *frame)
{
    int32_t at =
        (int32_t)(frame->depth - keel_count_bits(keel_saved_integers(frame, shape)) * WORD);
    KEEL_EACH_BIT(reg, keel_saved_integers(frame, shape)) {
        keel_buffer_advance(b, MIPS(access)(b->cursor, LOAD_WORD, (keel_reg)reg, keel_at(SP, at)));
        at += WORD;
    }
    at = (int32_t)(frame->depth - keel_saved_bytes(frame, shape));
    KEEL_EACH_BIT(reg, frame->saved >> F0 << F0) {
        keel_buffer_advance(b, MIPS(access)(b->cursor, LDC1, (keel_reg)reg, keel_at(SP, at)));
        at += DOUBLEWORD;
    }
}

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    p = MIPS(access)(p, LDC1, FLOAT_SCRATCH, from);
    return MIPS(access)(p, SDC1, FLOAT_SCRATCH, to);
}

static void replace_frame(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    reload_saved(b, frame);
    const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, DOUBLEWORD, copy_argument);
    keel_buffer_advance(b, move_sp(b->cursor, rise));
}

void MIPS(tail_call)(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                     keel_callee callee)
{
    if (frame)
        replace_frame(b, frame, arg_bytes);
    if (callee.reg == KEEL_NO_REG && callee.imported) {
        MIPS(symbol_address)(b, T9, callee);
        callee.reg = T9;
    }
    uint8_t *end = NULL;
    if (callee.reg == KEEL_NO_REG)
        end = go_directly(b, OP_B, callee.symbol);
    else if (callee.reg == T9)
        end = jump_through(b, b->cursor, T9);
    else
        end = go_through_t9(b->cursor, OP_JR, callee.reg);
    keel_buffer_dead_end(b, end);
}
