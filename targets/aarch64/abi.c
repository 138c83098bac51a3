/* Frames and calls. From the top down, a frame is the link register if the function calls, the
 * saved registers and the locals. There is no frame pointer: the side tables give each depth. */
#include "emit.h"

enum {
    WORD = 8,
    PAIR = 16, /* which is also sp's alignment */
    MAX_PAIRS = 32,
    CALL_BYTES = 16, /* at most */

    OP_BL = OP_B, /* these three with SF */
    OP_BLR = OP_BR | 1 << 21,
    OP_RET = OP_BR | 2 << 21,
};

static const keel_frame_shape shape = {.word = WORD, .alignment = PAIR, .link = LR};

/* ---- Saved registers ---- */

/* Two registers of one class, as the bits that they give to an stp or an ldp. */
typedef struct pairs {
    uint32_t count;
    a64_word items[MAX_PAIRS];
} pairs;

/* `regs` are one class's, by number. The highest come first, and an odd one out is paired with
 * register 31, which is zero or OWN_FLOAT_SCRATCH. */
static void add_pairs(pairs *list, uint32_t regs, a64_word kind)
{
    while (regs) {
        const uint32_t upper = 31 - (uint32_t)__builtin_clz(regs);
        regs ^= 1U << upper;
        const uint32_t lower = regs ? 31 - (uint32_t)__builtin_clz(regs) : 31;
        regs &= ~(1U << lower);
        list->items[list->count++] = kind | upper << 10 | lower;
    }
}

/* From the frame's top down. */
static void list_pairs(const keel_frame *frame, pairs *list)
{
    list->count = 0;
    add_pairs(list, keel_saved_integers(frame, shape), SF);
    add_pairs(list, (uint32_t)(frame->saved >> V0), PAIR_OF_DOUBLES);
}

/* Reads the saved registers upwards from `base`, which ends at the frame's top. */
static uint8_t *restore(uint8_t *p, const keel_frame *frame, keel_reg base)
{
    pairs saved;
    list_pairs(frame, &saved);
    p = keel_aarch64_add(p, SF, base, SP, keel_local_bytes(frame, shape));
    while (saved.count)
        p = two_regs(p, OP_LDP_POP | saved.items[--saved.count], 0, base);
    return p;
}

/* ---- Entering and leaving ---- */

void keel_aarch64_lay_out_frame(keel_frame *frame)
{
    pairs saved;
    list_pairs(frame, &saved);
    keel_lay_out_frame(frame, saved.count * PAIR, shape);
}

static uint8_t *check_stack(keel_buffer *b, uint8_t *p, const keel_frame *frame)
{
    keel_reg lowest = SP;
    if (!keel_frame_is_small(frame)) {
        lowest = SCRATCH;
        p = keel_aarch64_add(p, SF, lowest, SP, -(int64_t)frame->depth);
    }
    p = keel_aarch64_access(p, LOG_SIZE(3) | OP_LOAD, OWN_SCRATCH, frame->limit);
    p = add_extended(p, SF | IS_SUB | SETS_FLAGS, ZR, lowest, OWN_SCRATCH, EXTEND_UXTX, 0);
    return branch_to(b, p, FIXUP_B_COND, OP_B_COND | COND_LO, frame->overflow);
}

/* Reads the frame from the top down, so that a guard page cannot be stepped over. */
static uint8_t *probe_pages(uint8_t *p, uint32_t bytes)
{
    p = keel_aarch64_add(p, SF, OWN_SCRATCH, SP, -(int64_t)(bytes - bytes % KEEL_PROBE_STEP));
    uint8_t *loop = keel_aarch64_add(p, SF, SCRATCH, SP, 0);
    p = keel_aarch64_add(loop, SF, SCRATCH, SCRATCH, -KEEL_PROBE_STEP);
    p = keel_aarch64_access(p, OP_LOAD, ZR, keel_at(SCRATCH, 0));
    p = three_regs(p, SF | OP_SUB | SETS_FLAGS, ZR, SCRATCH, OWN_SCRATCH);
    return branch_within(p, OP_B_COND | COND_NE, loop);
}

void keel_aarch64_enter(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t locals = keel_local_bytes(frame, shape);
    uint8_t *p = frame->checks_stack ? check_stack(b, b->cursor, frame) : b->cursor;
    pairs saved;
    list_pairs(frame, &saved);
    for (uint32_t i = 0; i < saved.count; i++)
        p = two_regs(p, OP_STP_PUSH | saved.items[i], 0, SP);
    if (locals >= KEEL_PROBE_STEP && !frame->checks_stack)
        p = probe_pages(p, locals);
    keel_buffer_advance(b, keel_aarch64_add(p, SF, SP, SP, -(int64_t)locals));
}

void keel_aarch64_leave(keel_buffer *b, const keel_frame *frame)
{
    uint8_t *p = keel_aarch64_add(restore(b->cursor, frame, SP), SF, SP, SP, frame->pops);
    keel_buffer_dead_end(b, two_regs(p, SF | OP_RET, 0, LR));
}

/* ---- Calls ---- */

void keel_aarch64_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    uint8_t *p = b->cursor;
    keel_buffer_reloc(b, p, AARCH64_RELOC_FAR, symbol.symbol);
    if (symbol.imported)
        p = access_indexed(start_far(p, rd), LOG_SIZE(3) | OP_LOAD, rd, rd, OWN_SCRATCH,
                           EXTEND_SXTW, false);
    else
        p = far_address(p, rd);
    keel_buffer_advance(b, p);
}

/* Writes the last instruction, and returns its end for the caller to advance to. */
static uint8_t *transfer(keel_buffer *b, keel_callee callee, a64_word direct, a64_word indirect)
{
    if (callee.reg == KEEL_NO_REG && !callee.imported) {
        keel_buffer_reloc(b, b->cursor, AARCH64_RELOC_BRANCH, callee.symbol);
        return put(b->cursor, direct);
    }
    if (callee.reg == KEEL_NO_REG) {
        keel_aarch64_symbol_address(b, SCRATCH, callee);
        callee.reg = SCRATCH;
    }
    return two_regs(b->cursor, indirect, 0, callee.reg);
}

void keel_aarch64_call(keel_buffer *b, keel_callee callee)
{
    keel_buffer_keep_together(b, CALL_BYTES);
    keel_buffer_advance(b, transfer(b, callee, SF | OP_BL, SF | OP_BLR));
}

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    p = keel_aarch64_access(p, LOG_SIZE(3) | OP_LOAD, SCRATCH, from);
    return keel_aarch64_access(p, LOG_SIZE(3) | OP_STORE, SCRATCH, to);
}

static void replace_arguments(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    keel_buffer_advance(b, restore(b->cursor, frame, SCRATCH));
    const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, WORD, copy_argument);
    keel_buffer_advance(b, keel_aarch64_add(b->cursor, SF, SP, SP, rise));
}

void keel_aarch64_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                            keel_callee callee)
{
    if (frame && (arg_bytes || frame->pops))
        replace_arguments(b, frame, arg_bytes);
    else if (frame)
        keel_buffer_advance(b, restore(b->cursor, frame, SP));
    keel_buffer_dead_end(b, transfer(b, callee, OP_B, SF | OP_BR));
}
