/* Frames and calls. From the top down, a scalar frame is r1, a word for the PMAR of a function that
 * catches, the saved registers and the locals. Parallel values have a frame on the PMAR stack. */
#include "emit.h"

enum {
    LINK_DEPTH = 4,
    PMAR_DEPTH = 8,
    SAVED_BYTES = 8, /* for each register */
};

static void move_sp(keel_buffer *b, int64_t bytes)
{
    if (bytes)
        emit(b, on_imm(AB_ADD, SP, SP, bytes));
}

static uint32_t kept_bytes(const keel_frame *frame)
{
    return frame->calls || frame->saved ? PMAR_DEPTH + SAVED_BYTES * keel_count_bits(frame->saved)
                                        : 0;
}

void keel_abacus_lay_out_frame(keel_frame *frame)
{
    frame->depth = (uint32_t)keel_align_up(kept_bytes(frame) + frame->local_bytes, 16);
    frame->return_depth = frame->calls ? LINK_DEPTH : 0;
    frame->locals = 0;
    frame->overflow_depth = 0;
}

static void transfer_saved(keel_buffer *b, const keel_frame *frame, bool stores)
{
    if (frame->calls)
        emit(b, transfer_of(stores, LINK, frame->depth - LINK_DEPTH));
    uint32_t at = frame->depth - PMAR_DEPTH;
    KEEL_EACH_BIT(reg, frame->saved)
        emit(b, transfer_of(stores, (keel_reg)reg, at -= SAVED_BYTES));
}

/* The room above the limit is compared with a large frame, so that no sum can wrap. */
static void check_stack(keel_buffer *b, const keel_frame *frame)
{
    emit(b, on_imm(AB_LDW, R3, frame->limit.base, frame->limit.offset));
    keel_abacus_branch(b, (keel_test){KEEL_ULT, KEEL_I32, SP, R3, 0}, frame->overflow);
    if (keel_frame_is_small(frame))
        return;
    emit(b, on_regs(AB_SUB, R3, SP, R3));
    keel_abacus_branch(b, (keel_test){KEEL_ULT, KEEL_I32, R3, KEEL_NO_REG, frame->depth},
                       frame->overflow);
}

/* Writes to each page that the frame will take, from the top, so that it steps over no guard. */
static void probe(keel_buffer *b, uint32_t depth)
{
    const uint32_t span = depth - depth % KEEL_PROBE_STEP;
    emit(b, on_imm(AB_SUB, R3, SP, span));
    const uint32_t loop = keel_buffer_size(b);
    move_sp(b, -KEEL_PROBE_STEP);
    emit(b, transfer_of(true, ZERO, 0));
    emit(b, on_regs(AB_SUB, OWN_SCRATCH, SP, R3));
    emit(b, on_imm(AB_BNZ, ZERO, OWN_SCRATCH, (int64_t)loop - keel_buffer_size(b)));
    move_sp(b, span);
}

void keel_abacus_enter(keel_buffer *b, const keel_frame *frame)
{
    if (frame->checks_stack)
        check_stack(b, frame);
    else if (frame->depth >= KEEL_PROBE_STEP)
        probe(b, frame->depth);
    move_sp(b, -(int64_t)frame->depth);
    transfer_saved(b, frame, true);
    if (frame->upward_size)
        keel_abacus_adjust_pmar(b, (int32_t)frame->upward_size);
    if (frame->recovers_upward) {
        emit(b, on_regs(AB_GET_COPY, OWN_SCRATCH, ZERO, ZERO));
        emit(b, transfer_of(true, OWN_SCRATCH, frame->depth - PMAR_DEPTH));
    }
}

void keel_abacus_recover_pmar(keel_buffer *b, const keel_frame *frame)
{
    emit(b, transfer_of(false, OWN_SCRATCH, frame->depth - PMAR_DEPTH));
    keel_abacus_set_pmar(b, OWN_SCRATCH);
}

static void restore_for_caller(keel_buffer *b, const keel_frame *frame)
{
    if (frame->upward_size)
        keel_abacus_adjust_pmar(b, -(int32_t)frame->upward_size);
    transfer_saved(b, frame, false);
}

void keel_abacus_leave(keel_buffer *b, const keel_frame *frame)
{
    restore_for_caller(b, frame);
    move_sp(b, (int64_t)frame->depth + frame->pops);
    emit(b, (abacus_insn){.opcode = AB_RTS});
}

static void go_to(keel_buffer *b, keel_callee callee, abacus_opcode direct, abacus_opcode indirect)
{
    if (callee.reg == KEEL_NO_REG && callee.imported) {
        keel_abacus_symbol_address(b, SCRATCH, callee);
        callee.reg = SCRATCH;
    }
    if (callee.reg != KEEL_NO_REG) {
        emit(b, on_regs(indirect, ZERO, callee.reg, ZERO));
        return;
    }
    keel_buffer_reloc(b, b->cursor, ABACUS_RELOC_DISTANCE, callee.symbol);
    emit(b, on_imm(direct, ZERO, ZERO, 0));
}

void keel_abacus_call(keel_buffer *b, keel_callee callee)
{
    go_to(b, callee, AB_JSR, AB_JSRI);
}

/* The arguments move up, so the highest goes first. */
void keel_abacus_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                           keel_callee callee)
{
    if (frame) {
        const int64_t rise = (int64_t)frame->depth + frame->pops - arg_bytes;
        restore_for_caller(b, frame);
        for (uint32_t at = arg_bytes; at > 0;) {
            emit(b, transfer_of(false, OWN_SCRATCH, at -= 4));
            emit(b, transfer_of(true, OWN_SCRATCH, rise + at));
        }
        move_sp(b, rise);
    }
    go_to(b, callee, AB_BZ, AB_JMP);
}
