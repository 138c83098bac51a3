/* Frames and calls. From the top down, a frame is the return address, the saved registers and the
 * locals. There is no frame pointer: the side tables give each frame's depth. */
#include "emit.h"

#include <keel/port_parts.h>

enum {
    STACK_ALIGNMENT = 16,
    PAGE = 4096,

    INDIRECT_CALL = 2,
    INDIRECT_JMP = 4,
};

static uint32_t pushed_bytes(const keel_frame *frame)
{
    return WORD * (1 + (frame->saved ? keel_count_bits(frame->saved) : 0));
}

void X86(lay_out_frame)(keel_frame *frame)
{
    frame->locals = 0;
    frame->depth = pushed_bytes(frame) + frame->local_bytes;
    if (frame->calls || frame->local_bytes)
        frame->depth = (uint32_t)keel_align_up(frame->depth, STACK_ALIGNMENT);
    frame->overflow_depth = WORD;
    frame->return_depth = WORD;
}

static uint8_t *move_sp(uint8_t *p, int64_t bytes)
{
    return bytes ? alu_imm(p, WORD_WIDE, bytes < 0 ? ALU_SUB : ALU_ADD, RSP,
                           (int32_t)(bytes < 0 ? -bytes : bytes))
                 : p;
}

static uint8_t *check_stack(keel_buffer *b, uint8_t *p, const keel_frame *frame)
{
    const keel_reg lowest = keel_frame_is_small(frame) ? RSP : SCRATCH;
    if (lowest == SCRATCH && IS_I386) {
        /* A stack may lie so low that the frame would wrap round below address 0. */
        p = alu_imm(copy(p, 0, lowest, RSP), 0, ALU_SUB, lowest, (int32_t)frame->depth);
        p = jump_on(b, p, CC_B, frame->overflow);
    } else if (lowest == SCRATCH) {
        p = reg_mem(p, REX_W | OP_LEA, lowest, keel_at(RSP, -(int32_t)frame->depth));
    }
    p = reg_mem(p, alu_code(WORD_WIDE, ALU_CMP), lowest, frame->limit);
    return jump_on(b, p, CC_B, frame->overflow);
}

/* Reads each page from the top down, so that a guard page cannot be stepped over. */
static uint8_t *probe_pages(uint8_t *p, uint32_t bytes)
{
    uint8_t *loop = reg_reg(p, alu_code(0, ALU_XOR), SCRATCH, SCRATCH);
    p = alu_imm(loop, WORD_WIDE, ALU_SUB, SCRATCH, PAGE);
    p = reg_mem(p, OP_TEST, RAX, (keel_address){.base = RSP, .index = SCRATCH});
    p = alu_imm(p, WORD_WIDE, ALU_CMP, SCRATCH, PAGE - (int32_t)bytes);
    p = put8(p, OP_JCC_SHORT | CC_GE);
    return put8(p, (uint8_t)(loop - (p + 1)));
}

void X86(enter)(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t locals = frame->depth - pushed_bytes(frame);
    uint8_t *p = frame->checks_stack ? check_stack(b, b->cursor, frame) : b->cursor;
    KEEL_EACH_BIT(reg, frame->saved)
        p = push(p, (keel_reg)reg);
    if (locals >= PAGE && !frame->checks_stack)
        p = probe_pages(p, locals);
    keel_buffer_advance(b, move_sp(p, -(int64_t)locals));
}

/* Leaves the return address at sp. */
static uint8_t *undo_frame(uint8_t *p, const keel_frame *frame)
{
    p = move_sp(p, frame->depth - pushed_bytes(frame));
    for (keel_regs rest = frame->saved; rest;) {
        const keel_reg highest = (keel_reg)(63 - __builtin_clzll(rest));
        p = pop(p, highest);
        rest ^= KEEL_BIT(highest);
    }
    return p;
}

void X86(leave)(keel_buffer *b, const keel_frame *frame)
{
    uint8_t *p = frame->depth > WORD ? undo_frame(b->cursor, frame) : b->cursor;
    if (frame->pops > UINT16_MAX)
        p = put8(push(move_sp(pop(p, SCRATCH), frame->pops), SCRATCH), OP_RET);
    else if (frame->pops)
        p = put_imm(put8(p, OP_RET_POPPING), frame->pops, 2);
    else
        p = put8(p, OP_RET);
    keel_buffer_advance(b, p);
}

static void transfer(keel_buffer *b, keel_callee callee, uint8_t direct, keel_reg indirect)
{
    uint8_t *p = b->cursor;
    if (callee.reg != KEEL_NO_REG)
        keel_buffer_advance(b, reg_reg(p, OP_INDIRECT, indirect, callee.reg));
    else if (callee.imported)
        reg_cell(b, OP_INDIRECT, indirect, callee.symbol);
    else
        end_with_symbol(b, put8(p, direct), X86_RELOC_REL32, callee.symbol);
}

void X86(call)(keel_buffer *b, keel_callee callee)
{
    transfer(b, callee, OP_CALL, INDIRECT_CALL);
}

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    const x86_code word = scalar(IS_I386 ? KEEL_F32 : KEEL_F64);
    p = reg_mem(p, word | OP_MOVS, OWN_FLOAT_SCRATCH, from);
    return reg_mem(p, word | OP_MOVS_STORE, OWN_FLOAT_SCRATCH, to);
}

/* The arguments may come to cover the saved registers and the return address, so those are read
 * first. */
static void replace_arguments(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    int32_t at = (int32_t)frame->depth - WORD;
    uint8_t *p = reg_mem(b->cursor, WORD_WIDE | OP_MOV, SCRATCH, keel_at(RSP, at));
    KEEL_EACH_BIT(reg, frame->saved) {
        at -= WORD;
        p = reg_mem(p, WORD_WIDE | OP_MOV, (keel_reg)reg, keel_at(RSP, at));
    }
    keel_buffer_advance(b, p);
    const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, WORD, copy_argument);
    keel_buffer_advance(b, push(move_sp(b->cursor, rise), SCRATCH));
}

void X86(tail_call)(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes, keel_callee callee)
{
    if (frame && (arg_bytes || frame->pops))
        replace_arguments(b, frame, arg_bytes);
    else if (frame)
        keel_buffer_advance(b, undo_frame(b->cursor, frame));
    transfer(b, callee, OP_JMP, INDIRECT_JMP);
}
