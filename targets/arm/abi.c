/* Frames and calls. From the top down, a frame is the link register if the function calls, the
 * saved integers, the saved floats and the locals. There is no frame pointer: the side tables give
 * each depth. Every way in and out through a register may come from Thumb code, or go to it. */
#include "emit.h"

enum {
    WORD = 4,
    DOUBLEWORD = 8,  /* which is also sp's alignment */
    CALL_BYTES = 20, /* at most */

    OP_BL = OP_B | 1 << 24,
    OP_BX = 0x012fff10,
    OP_BLX = 0x012fff30,
};

static const keel_frame_shape shape = {.word = WORD, .alignment = DOUBLEWORD, .link = LR};

/* ---- Saved registers ---- */

/* SCRATCH makes up an even number, which keeps sp aligned. */
static uint32_t saved_integers(const keel_frame *frame)
{
    const uint32_t regs = (uint16_t)frame->saved | (uint32_t)frame->calls << LR;
    return regs | (uint32_t)__builtin_parity(regs) << SCRATCH;
}

/* The operands of a vpush, which takes no list with gaps. 0 if no float is saved. */
static uint32_t saved_floats(const keel_frame *frame)
{
    const uint32_t regs = (uint16_t)(frame->saved >> D0);
    if (!regs)
        return 0;
    const uint32_t first = keel_lowest_bit(regs);
    const uint32_t end = 32 - (uint32_t)__builtin_clz(regs);
    return first << 12 | 2 * (end - first);
}

static uint8_t *move_list(uint8_t *p, a32_word opcode, uint32_t list)
{
    return list ? put(p, opcode | list) : p;
}

/* ---- Entering and leaving ---- */

void keel_arm_lay_out_frame(keel_frame *frame)
{
    const uint32_t words = keel_count_bits(saved_integers(frame)) + (saved_floats(frame) & 0xff);
    keel_lay_out_frame(frame, words * WORD, shape);
}

/* A large frame is taken from the room above the limit, until that borrows. No sum can wrap. */
static uint8_t *check_stack(keel_buffer *b, uint8_t *p, const keel_frame *frame)
{
    const a32_word subs = OP_SUB | SETS_FLAGS;
    p = keel_arm_access(p, OP_LDR, SCRATCH, frame->limit);
    p = put_rn_rd(p, subs, SCRATCH, SP, SCRATCH);
    if (!keel_frame_is_small(frame))
        p = keel_arm_in_pieces(p, only_if(COND_HS) | subs, SCRATCH, SCRATCH, frame->depth);
    return branch_to(b, p, COND_LO, frame->overflow);
}

/* Lowers sp by whole probe steps, writing as it goes, so that it steps over no guard page. */
static uint8_t *probe_pages(uint8_t *p, uint32_t bytes)
{
    uint8_t *loop = keel_arm_in_pieces(p, OP_SUB, SCRATCH, SP, bytes);
    p = put_rn_rd(loop, OP_STR | WRITES_BACK, SCRATCH, SP, KEEL_PROBE_STEP);
    p = put_rn_rd(p, OP_CMP, 0, SP, SCRATCH);
    return branch_within(p, COND_NE, loop);
}

void keel_arm_enter(keel_buffer *b, const keel_frame *frame)
{
    uint32_t locals = keel_local_bytes(frame, shape);
    uint8_t *p = frame->checks_stack ? check_stack(b, b->cursor, frame) : b->cursor;
    p = move_list(p, OP_PUSH, saved_integers(frame));
    p = move_list(p, OP_VPUSH, saved_floats(frame));
    if (locals >= KEEL_PROBE_STEP && !frame->checks_stack) {
        p = probe_pages(p, locals - locals % KEEL_PROBE_STEP);
        locals %= KEEL_PROBE_STEP;
    }
    keel_buffer_advance(b, keel_arm_in_pieces(p, OP_SUB, SP, SP, locals));
}

void keel_arm_leave(keel_buffer *b, const keel_frame *frame)
{
    uint8_t *p = keel_arm_in_pieces(b->cursor, OP_ADD, SP, SP, keel_local_bytes(frame, shape));
    p = move_list(p, OP_VPOP, saved_floats(frame));
    if (frame->calls && !frame->pops) {
        p = put(p, OP_POP | (saved_integers(frame) ^ 1U << LR) | 1U << PC);
    } else {
        p = move_list(p, OP_POP, saved_integers(frame));
        p = put(keel_arm_in_pieces(p, OP_ADD, SP, SP, frame->pops), OP_BX | LR);
    }
    keel_buffer_dead_end(b, p);
}

/* ---- Calls ---- */

static uint8_t *find_symbol(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    const bool in_halves = b->features & ARM_MOVW;
    keel_buffer_reloc(b, b->cursor, in_halves ? ARM_RELOC_FAR_HALVES : ARM_RELOC_FAR_BYTES,
                      symbol.symbol);
    return keel_arm_far_address(b->cursor, in_halves, rd, symbol.imported);
}

void keel_arm_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    keel_buffer_advance(b, find_symbol(b, rd, symbol));
}

/* Whoever places the code writes the instructions. */
static uint8_t *go_to_subprim(keel_buffer *b, keel_callee callee, bool is_call)
{
    const arm_reloc kind = ARM_RELOC_SUBPRIM_JUMP + (is_call ? callee.subprim : 0);
    const uint32_t size = keel_machine_arm.reloc_kinds[kind].size;
    keel_buffer_reloc(b, b->cursor, kind, callee.symbol);
    keel_arm_fill_with_nops(b->cursor, size);
    return b->cursor + size;
}

static uint8_t *go_to(keel_buffer *b, keel_callee callee, a32_word direct, a32_word indirect)
{
    if (callee.reg != KEEL_NO_REG)
        return put(b->cursor, indirect | callee.reg);
    if (callee.subprim)
        return go_to_subprim(b, callee, direct == OP_BL);
    if (callee.imported)
        return put(find_symbol(b, SCRATCH, callee), indirect | SCRATCH);
    keel_buffer_reloc(b, b->cursor, ARM_RELOC_BRANCH, callee.symbol);
    return put(b->cursor, direct);
}

void keel_arm_call(keel_buffer *b, keel_callee callee)
{
    keel_buffer_keep_together(b, CALL_BYTES);
    keel_buffer_advance(b, go_to(b, callee, OP_BL, OP_BLX));
}

/* Leaves sp where it is. */
static void reload_saved(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t integers = saved_integers(frame);
    int32_t at = (int32_t)(frame->depth - keel_count_bits(integers) * WORD);
    KEEL_EACH_BIT(reg, integers) {
        if (reg != SCRATCH)
            keel_buffer_advance(b,
                                keel_arm_access(b->cursor, OP_LDR, (keel_reg)reg, keel_at(SP, at)));
        at += WORD;
    }
    const uint32_t first = D0 + (saved_floats(frame) >> 12);
    KEEL_EACH_BIT(reg, frame->saved >> D0 << D0) {
        at = (int32_t)(keel_local_bytes(frame, shape) + (reg - first) * DOUBLEWORD);
        keel_buffer_advance(
            b, keel_arm_access(b->cursor, OP_VLDR | IS_DOUBLE, (keel_reg)reg, keel_at(SP, at)));
    }
}

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    p = keel_arm_access(p, OP_VLDR | IS_DOUBLE, FLOAT_SCRATCH, from);
    return keel_arm_access(p, OP_VSTR | IS_DOUBLE, FLOAT_SCRATCH, to);
}

static void replace_frame(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    reload_saved(b, frame);
    const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, DOUBLEWORD, copy_argument);
    keel_buffer_advance(b, keel_arm_add(b->cursor, SP, SP, rise));
}

void keel_arm_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                        keel_callee callee)
{
    if (frame)
        replace_frame(b, frame, arg_bytes);
    keel_buffer_dead_end(b, go_to(b, callee, OP_B, OP_BX));
}
