/* Frames and calls. From the top down, a frame is r1 if the function calls, the saved registers and
 * the locals. There is no frame pointer, and r3 is left alone, so C's chain of frames stays whole.
 *
 * C finds its memory arguments through r28, so the slot of every call copies sp there. */
#include "emit.h"

enum {
    WORD = 4,
    DOUBLEWORD = 8,
    STACK_ALIGNMENT = 16,
    CALL_BYTES = 24, /* at most */
};

static uint8_t *move_sp(uint8_t *p, int64_t bytes)
{
    return add_imm(p, bytes, SP, SP);
}

/* ---- Saved registers ---- */

static const keel_frame_shape shape = {WORD, STACK_ALIGNMENT, LINK, .saves_downward = true};

static uint8_t *save(uint8_t *p, keel_reg reg, int32_t offset)
{
    return put(p, access_word(reg < F0 ? OP_ST_L : OP(FST), reg, SP, offset));
}

static uint8_t *restore(uint8_t *p, keel_reg reg, int32_t offset)
{
    return put(p, access_word(reg < F0 ? OP_LD_L : OP(FLD), reg, SP, offset));
}

/* ---- Entering and leaving ---- */

void keel_i860_lay_out_frame(keel_frame *frame)
{
    keel_lay_out_frame(frame, keel_saved_bytes(frame, shape), shape);
}

/* A large frame is compared with the room above the limit, so that no sum can wrap. */
static void check_stack(keel_buffer *b, const keel_frame *frame)
{
    uint8_t *p = keel_i860_access(b->cursor, OP_LD_L, SCRATCH, frame->limit);
    p = branch_to(b, put_regs(p, SUBU, SP, SCRATCH, SCRATCH), BNC, frame->overflow);
    if (!keel_frame_is_small(frame)) {
        p = put_regs(load_imm(p, OWN_SCRATCH, frame->depth), SUBU, SCRATCH, OWN_SCRATCH, ZERO);
        p = branch_to(b, p, BNC, frame->overflow);
    }
    keel_buffer_advance(b, p);
}

/* Lowers sp by whole probe steps, writing as it goes, so that it steps over no guard page. */
static void probe_pages(keel_buffer *b, uint32_t bytes)
{
    uint8_t *p = move_sp(add_imm(b->cursor, -(int64_t)bytes, SP, SCRATCH), -KEEL_PROBE_STEP);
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
    const uint32_t step = keel_first_step(frame, shape);
    uint32_t rest = frame->depth - step;
    if (frame->incoming_bytes > frame->pops)
        follow_arg_pointer(b, frame->incoming_bytes);
    if (frame->checks_stack)
        check_stack(b, frame);
    keel_buffer_advance(
        b, keel_transfer_saved(move_sp(b->cursor, -(int64_t)step), frame, shape, step, save));
    if (rest >= KEEL_PROBE_STEP && !frame->checks_stack) {
        probe_pages(b, rest - rest % KEEL_PROBE_STEP);
        rest %= KEEL_PROBE_STEP;
    }
    keel_buffer_advance(b, move_sp(b->cursor, -(int64_t)rest));
}

void keel_i860_leave(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t step = keel_first_step(frame, shape);
    uint8_t *p =
        keel_transfer_saved(move_sp(b->cursor, frame->depth - step), frame, shape, step, restore);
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

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    p = keel_i860_access(p, OP(FLD), FLOAT_X, from);
    return keel_i860_access(p, OP(FST), FLOAT_X, to);
}

/* Only Keel's convention has tail calls, and it saves nothing but r1. */
static void replace_frame(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    if (frame->calls)
        keel_buffer_advance(b, keel_i860_access(b->cursor, OP_LD_L, LINK,
                                                keel_at(SP, (int32_t)frame->depth - WORD)));
    const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, DOUBLEWORD, copy_argument);
    keel_buffer_advance(b, move_sp(b->cursor, rise));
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
