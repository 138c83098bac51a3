/* Frames and calls. From the top down, a frame is r1 if the function calls, the saved registers and
 * the locals. There is no frame pointer, and r3 is left alone, so C's chain of frames stays whole.
 *
 * C finds its memory arguments through r28, so the slot of every call copies sp there. */
#include "emit.h"

#include <keel/ir.h>

enum {
    WORD = 4,
    DOUBLEWORD = 8,
    STACK_ALIGNMENT = 16,
    /* Half a page, since a call touches nothing: what a caller leaves unprobed adds to this. */
    PROBE_STEP = 2048,
    CALL_BYTES = 24, /* at most */
};

static uint8_t *move_sp(uint8_t *p, int64_t bytes)
{
    return add_imm(p, bytes, SP, SP);
}

/* ---- Saved registers ---- */

static uint32_t saved_integers(const keel_frame *frame)
{
    return (uint32_t)frame->saved | (uint32_t)frame->calls << LINK;
}

static uint32_t saved_bytes(const keel_frame *frame)
{
    const uint32_t bytes = keel_count_bits(saved_integers(frame)) * WORD +
                           keel_count_bits(frame->saved >> F0) * DOUBLEWORD;
    return (uint32_t)keel_align_up(bytes, STACK_ALIGNMENT);
}

/* The integers go down from `top`, and the floats up from the end of the locals. */
static uint8_t *transfer_saved(uint8_t *p, const keel_frame *frame, uint32_t top, bool stores)
{
    int32_t at = (int32_t)top;
    KEEL_EACH_BIT(reg, saved_integers(frame))
        p = put(p, access_word(stores ? OP_ST_L : OP_LD_L, (keel_reg)reg, SP, at -= WORD));
    at = (int32_t)(top - saved_bytes(frame)) - DOUBLEWORD;
    KEEL_EACH_BIT(reg, frame->saved >> F0 << F0)
        p = put(p, access_word(OP(stores ? FST : FLD), (keel_reg)reg, SP, at += DOUBLEWORD));
    return p;
}

/* How far below the top sp is while registers are saved or restored: a small frame is one step. */
static uint32_t first_step(const keel_frame *frame)
{
    return frame->depth < PROBE_STEP ? frame->depth : saved_bytes(frame);
}

/* ---- Entering and leaving ---- */

void keel_i860_lay_out_frame(keel_frame *frame)
{
    frame->locals = 0;
    frame->depth =
        saved_bytes(frame) + (uint32_t)keel_align_up(frame->local_bytes, STACK_ALIGNMENT);
    frame->overflow_depth = 0;
    frame->return_depth = frame->calls ? WORD : 0;
}

/* A large frame is compared with the room above the limit, so that no sum can wrap. */
static void check_stack(keel_buffer *b, const keel_frame *frame)
{
    uint8_t *p = keel_i860_access(b->cursor, OP_LD_L, SCRATCH, frame->limit);
    p = branch_to(b, put_regs(p, SUBU, SP, SCRATCH, SCRATCH), BNC, frame->overflow);
    if (frame->depth > KEEL_STACK_MARGIN / 4) {
        p = put_regs(load_imm(p, OWN_SCRATCH, frame->depth), SUBU, SCRATCH, OWN_SCRATCH, ZERO);
        p = branch_to(b, p, BNC, frame->overflow);
    }
    keel_buffer_advance(b, p);
}

/* Lowers sp by a multiple of PROBE_STEP, writing as it goes, so that it steps over no guard page.
 */
static void probe_pages(keel_buffer *b, uint32_t bytes)
{
    uint8_t *p = move_sp(add_imm(b->cursor, -(int64_t)bytes, SP, SCRATCH), -PROBE_STEP);
    p = put(p, access_word(OP_ST_L, ZERO, SP, 0));
    finish_with_fence(b, put(p, split_form(OP(BTNE), SCRATCH, SP, -3)));
}

/* Compiled code looks for its memory arguments at sp. If a C caller's r28 says that they are
 * elsewhere, this copies them, and calls the rest of the function. */
static void follow_arg_pointer(keel_buffer *b, uint32_t bytes)
{
    uint8_t *test = b->cursor;
    uint8_t *p = put(move_sp(test + WORD, -STACK_ALIGNMENT), access_word(OP_ST_L, LINK, SP, 0));
    p = put_regs(load_imm(p, SCRATCH, bytes), SUBU, SP, SCRATCH, SP);
    p = put_imm(p, ADDU, -WORD, SCRATCH, SCRATCH);
    p = put(p, reg_form(OP(FLD) | IS_SINGLE, SCRATCH, ARG_POINTER, number_of(FLOAT_X)));
    p = put(p, reg_form(OP(FST) | IS_SINGLE, SCRATCH, SP, number_of(FLOAT_X)));
    uint8_t *call = put(p, split_form(OP(BTNE), SCRATCH, ZERO, -4));
    p = move_sp(put(call + WORD, NOP), bytes);
    p = put_regs(put(p, access_word(OP_LD_L, LINK, SP, 0)), BRI, LINK, ZERO, ZERO);
    p = move_sp(p, STACK_ALIGNMENT);
    put(test, split_form(OP(BTE), ARG_POINTER, SP, (int32_t)(p - test) / WORD - 1));
    put(call, branch_form(OP(CALL), (int32_t)(p - call) / WORD - 1));
    finish_with_fence(b, p);
}

void keel_i860_enter(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t step = first_step(frame);
    uint32_t rest = frame->depth - step;
    if (frame->incoming_bytes > frame->pops)
        follow_arg_pointer(b, frame->incoming_bytes);
    if (frame->checks_stack)
        check_stack(b, frame);
    keel_buffer_advance(b, transfer_saved(move_sp(b->cursor, -(int64_t)step), frame, step, true));
    if (rest >= PROBE_STEP && !frame->checks_stack) {
        probe_pages(b, rest - rest % PROBE_STEP);
        rest %= PROBE_STEP;
    }
    keel_buffer_advance(b, move_sp(b->cursor, -(int64_t)rest));
}

void keel_i860_leave(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t step = first_step(frame);
    uint8_t *p = transfer_saved(move_sp(b->cursor, frame->depth - step), frame, step, false);
    p = move_sp(p, (int64_t)step + frame->pops);
    const i860_word slot = keel_buffer_fill_slot(b, &p, KEEL_BIT(LINK), 0);
    keel_buffer_dead_end(b, put(put_regs(p, BRI, LINK, ZERO, ZERO), slot));
}

/* ---- Calls ---- */

/* The register that has the callee's address, or KEEL_NO_REG if the call is direct. */
static keel_reg reach(keel_buffer *b, keel_callee callee)
{
    if (callee.reg != KEEL_NO_REG || !callee.imported)
        return callee.reg;
    keel_i860_symbol_address(b, SCRATCH, callee);
    return SCRATCH;
}

void keel_i860_call(keel_buffer *b, keel_callee callee)
{
    keel_buffer_keep_together(b, CALL_BYTES);
    const keel_reg reg = reach(b, callee);
    if (reg == KEEL_NO_REG)
        keel_buffer_reloc(b, b->cursor, I860_RELOC_BRANCH, callee.symbol);
    uint8_t *p = put(b->cursor, reg == KEEL_NO_REG ? OP(CALL) : calli_word(reg));
    finish_with_fence(b, put_move(p, SP, ARG_POINTER));
}

/* Only Keel's convention has tail calls, and it saves nothing but r1. The arguments may come to
 * cover that, so it is read first. They move up, so the highest goes first. */
static void replace_frame(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    const int32_t start = (int32_t)(frame->depth + frame->pops - arg_bytes);
    if (frame->calls)
        keel_buffer_advance(b, keel_i860_access(b->cursor, OP_LD_L, LINK,
                                                keel_at(SP, (int32_t)frame->depth - WORD)));
    for (int32_t at = (int32_t)arg_bytes - DOUBLEWORD; at >= 0; at -= DOUBLEWORD) {
        uint8_t *p = keel_i860_access(b->cursor, OP(FLD), FLOAT_X, keel_at(SP, at));
        keel_buffer_advance(b, keel_i860_access(p, OP(FST), FLOAT_X, keel_at(SP, start + at)));
    }
    keel_buffer_advance(b, move_sp(b->cursor, start));
}

void keel_i860_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                         keel_callee callee)
{
    if (frame)
        replace_frame(b, frame, arg_bytes);
    const keel_reg reg = reach(b, callee);
    uint8_t *p = b->cursor;
    const uint64_t reads = reg == KEEL_NO_REG ? 0 : KEEL_BIT(reg);
    const i860_word slot =
        frame ? keel_buffer_fill_slot(b, &p, reads, 0) : move_word(SP, ARG_POINTER);
    if (reg == KEEL_NO_REG)
        keel_buffer_reloc(b, p, I860_RELOC_BRANCH, callee.symbol);
    p = reg == KEEL_NO_REG ? put(p, OP(BR)) : put_regs(p, BRI, reg, ZERO, ZERO);
    keel_buffer_dead_end(b, put(p, slot));
}
