/* Frames and calls. From the top down, a frame is ra if the function calls, the saved registers in
 * order of number, and the locals. There is no frame pointer. frames.c reads all this back. */
#include "emit.h"

enum {
    CALL_BYTES = 12 /* at most */
};

static const keel_frame_shape shape = {.word = WORD, .alignment = STACK_ALIGNMENT, .link = RA};

/* sp takes no value on the way. */
static uint8_t *move_sp(uint8_t *p, int64_t bytes)
{
    if (keel_riscv64_imm12(bytes))
        return bytes == 0 ? p : put_i(p, ADDI, SP, SP, bytes);
    return put_r(PORT(spell_out)(p, OWN_SCRATCH, bytes), ADD, SP, SP, OWN_SCRATCH);
}

/* `opcode` is ld or sd, and the frame's top is `top` above sp. */
static void transfer_saved(keel_buffer *b, const keel_frame *frame, uint32_t opcode, uint32_t top)
{
    KEEL_EACH_BIT(reg, frame->saved | keel_saved_integers(frame, shape)) {
        const uint32_t access = reg < FIRST_FLOAT ? opcode : opcode | IS_FLOAT_ACCESS;
        top -= WORD;
        keel_buffer_advance(
            b, PORT(access)(b->cursor, access, (keel_reg)reg, keel_at(SP, (int32_t)top)));
    }
}

/* ---- Entering and leaving ---- */

void PORT(lay_out_frame)(keel_frame *frame)
{
    keel_lay_out_frame(frame, keel_saved_bytes(frame, shape), shape);
}

/* A large frame is compared with the room above the limit, so that no sum can wrap. */
static uint8_t *check_stack(keel_buffer *b, uint8_t *p, const keel_frame *frame)
{
    p = PORT(access)(p, LD, SCRATCH, frame->limit);
    p = branch_to(b, p, b_type(BLTU, SP, SCRATCH, 0), frame->overflow);
    if (keel_frame_is_small(frame))
        return p;
    p = PORT(spell_out)(put_r(p, SUB, SCRATCH, SP, SCRATCH), OWN_SCRATCH, frame->depth);
    return branch_to(b, p, b_type(BLTU, SCRATCH, OWN_SCRATCH, 0), frame->overflow);
}

/* Lowers sp by whole probe steps, writing as it goes, so that it steps over no guard page. */
static uint8_t *probe_pages(keel_buffer *b, uint8_t *p, uint32_t bytes)
{
    p = move_sp(PORT(with_imm)(b, p, ADD, SCRATCH, SP, -(int64_t)bytes), -KEEL_PROBE_STEP);
    return put(put_access(p, SD, ZERO, SP, 0), b_type(BNE, SP, SCRATCH, -8));
}

void PORT(enter)(keel_buffer *b, const keel_frame *frame)
{
    if (frame->checks_stack)
        keel_buffer_advance(b, check_stack(b, b->cursor, frame));

    /* frames.c knows the saves by their following the first step. */
    const uint32_t step = keel_first_step(frame, shape);
    keel_buffer_keep_together(b, 4 + 4 * keel_saved_bytes(frame, shape) / WORD);
    keel_buffer_advance(b, move_sp(b->cursor, -(int64_t)step));
    transfer_saved(b, frame, SD, step);

    const uint32_t rest = frame->depth - step;
    const uint32_t probed = frame->checks_stack ? 0 : rest - rest % KEEL_PROBE_STEP;
    uint8_t *p = probed ? probe_pages(b, b->cursor, probed) : b->cursor;
    keel_buffer_advance(b, move_sp(p, -(int64_t)(rest - probed)));
}

void PORT(leave)(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t step = keel_first_step(frame, shape);
    keel_buffer_advance(b, move_sp(b->cursor, frame->depth - step));
    transfer_saved(b, frame, LD, step);
    uint8_t *p = move_sp(b->cursor, (int64_t)step + frame->pops);
    keel_buffer_dead_end(b, put_i(p, JALR, ZERO, RA, 0));
}

/* ---- Calls ---- */

/* `link` is ra for a call, and zero for a jump. */
static uint8_t *go_to(keel_buffer *b, keel_callee callee, keel_reg link)
{
    if (callee.reg != KEEL_NO_REG)
        return put_i(b->cursor, JALR, link, callee.reg, 0);
    if (callee.imported) {
        PORT(symbol_address)(b, OWN_SCRATCH, callee);
        return put_i(b->cursor, JALR, link, OWN_SCRATCH, 0);
    }
    keel_buffer_reloc(b, b->cursor, RELOC_CALL, callee.symbol);
    return put_r(b->cursor, JAL, link, ZERO, ZERO);
}

void PORT(call)(keel_buffer *b, keel_callee callee)
{
    keel_buffer_keep_together(b, CALL_BYTES);
    keel_buffer_advance(b, go_to(b, callee, RA));
}

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    p = PORT(access)(p, FLD, OWN_FLOAT_SCRATCH, from);
    return PORT(access)(p, FSD, OWN_FLOAT_SCRATCH, to);
}

void PORT(tail_call)(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                     keel_callee callee)
{
    if (frame) {
        transfer_saved(b, frame, LD, frame->depth);
        const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, WORD, copy_argument);
        keel_buffer_advance(b, move_sp(b->cursor, rise));
    }
    keel_buffer_dead_end(b, go_to(b, callee, ZERO));
}
