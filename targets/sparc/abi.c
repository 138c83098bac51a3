/* Frames and calls. A function that calls, has locals or wants more registers opens a window, as
 * one of C does, and its frame is its locals above the reserved bytes. Any other works in its
 * caller's window, and has no frame. */
#include "emit.h"

#include <keel/ir_exits.h>

enum {
    OP_FLUSHW = ARITHMETIC(0x2b),
    OP_TA = ARITHMETIC(0x3a) | 8 << 25,
    TRAP_FLUSH_WINDOWS = 3, /* the ABI's */

    DOUBLEWORD = 8,
    STACK_ALIGNMENT = 2 * WORD,
};

/* `opcode` is an add, or something like one. A wide value is loaded first. */
static sparc_word adding_to_sp(uint8_t **p, sparc_word opcode, keel_reg from, int64_t bytes)
{
    if (keel_fits_signed(bytes, 13))
        return format3(opcode, SP, from, simm13(bytes));
    *p = SPARC(load_wide)(*p, OWN_SCRATCH, G0, SPARC_BITS, bytes);
    return format3(opcode, SP, from, OWN_SCRATCH);
}

/* ---- Entering and leaving ---- */

static bool is_checked_when_open(const keel_frame *frame)
{
    return keel_frame_is_small(frame) && keel_fits_signed(frame->depth, 13);
}

void SPARC(lay_out_frame)(keel_frame *frame)
{
    frame->has_window = frame->calls || frame->local_bytes || frame->saved;
    frame->locals = 0;
    frame->depth = frame->has_window ? RESERVED_BYTES + (uint32_t)keel_align_up(frame->local_bytes,
                                                                                STACK_ALIGNMENT)
                                     : 0;
    frame->overflow_depth = is_checked_when_open(frame) ? frame->depth : 0;
    frame->return_depth = frame->has_window ? WORD : 0;
}

/* A large frame is taken from the room above the limit, so that no sum can wrap. */
static uint8_t *check_stack(keel_buffer *b, const keel_frame *frame, sparc_word slot)
{
    uint8_t *p = SPARC(access)(b->cursor, OP_LOAD_WORD, OWN_SCRATCH, frame->limit);
    if (IS_64)
        p = put3(p, OP_ADD, SCRATCH, SP, simm13(STACK_BIAS));
    p = put3(p, OP_SUB | SETS_CC, SCRATCH, IS_64 ? SCRATCH : SP, OWN_SCRATCH);
    p = SPARC(branch_if_below)(b, p, frame->overflow, slot);
    if (is_checked_when_open(frame))
        return p;
    p = SPARC(load_wide)(p, OWN_SCRATCH, G0, SPARC_BITS, frame->depth);
    p = put3(p, OP_SUB | SETS_CC, G0, SCRATCH, OWN_SCRATCH);
    return SPARC(branch_if_below)(b, p, frame->overflow, NOP);
}

/* Lowers the sp of an open window step by step, reading as it goes, so that it steps over no guard
 * page. Returns with less than a step to go. */
static uint8_t *probe_pages(uint8_t *p, uint32_t bytes)
{
    p = SPARC(load_wide)(p, SCRATCH, G0, 32, bytes / KEEL_PROBE_STEP);
    p = put3(p, OP_ADD, SP, SP, simm13(-KEEL_PROBE_STEP));
    p = put(put3(p, OP_SUB | SETS_CC, SCRATCH, SCRATCH, simm13(1)),
            SPARC(near_branch)(KEEL_NE, -8));
    return put3(p, OP_LDUW, G0, SP, simm13(STACK_BIAS));
}

/* A frame that only a window's spill wrote would overflow the stack where no handler sees it. */
static uint8_t *open_touching(uint8_t *p, uint32_t depth)
{
    const uint32_t in_steps = (depth - RESERVED_BYTES) / KEEL_PROBE_STEP * KEEL_PROBE_STEP;
    p = put3(p, OP_SAVE, SP, SP, simm13(-(int64_t)(depth - in_steps)));
    p = put3(p, OP_LDUW, G0, SP, simm13(STACK_BIAS));
    return in_steps ? probe_pages(p, in_steps) : p;
}

void SPARC(enter)(keel_buffer *b, const keel_frame *frame)
{
    const int64_t size = frame->depth;
    uint8_t *p = b->cursor;
    if (!frame->checks_stack) {
        p = frame->has_window ? open_touching(p, frame->depth) : p;
    } else if (is_checked_when_open(frame)) {
        p = check_stack(b, frame, frame->has_window ? adding_to_sp(&p, OP_SAVE, SP, -size) : NOP);
    } else {
        p = check_stack(b, frame, NOP);
        const sparc_word save = adding_to_sp(&p, OP_SAVE, SP, -size);
        p = put(p, save);
    }
    keel_buffer_advance(b, p);
}

/* The one instruction that undoes the frame and pops the arguments, or a nop if there is no need.
 */
static sparc_word closing(uint8_t **p, const keel_frame *frame)
{
    if (frame->pops)
        return frame->has_window ? adding_to_sp(p, OP_RESTORE, FP, frame->pops)
                                 : adding_to_sp(p, OP_ADD, SP, frame->pops);
    return frame->has_window ? format3(OP_RESTORE, G0, G0, G0) : NOP;
}

void SPARC(leave)(keel_buffer *b, const keel_frame *frame)
{
    uint8_t *p = b->cursor;
    sparc_word slot = closing(&p, frame);
    if (slot == NOP)
        slot = keel_buffer_fill_slot(b, &p, KEEL_BIT(O7), 0);
    const int32_t skip = SPARC_RETURN_SKIP + 4 * frame->returns_past_mark;
    p = put3(p, OP_JMPL, G0, frame->has_window ? I7 : O7, simm13(skip));
    keel_buffer_dead_end(b, put(p, slot));
}

/* ---- Calls ---- */

/* Puts an import's address in SCRATCH. */
static keel_callee reach(keel_buffer *b, keel_callee callee)
{
    if (callee.reg != KEEL_NO_REG || !callee.imported)
        return callee;
    b->cursor = SPARC(find_symbol)(b, SCRATCH, callee);
    return (keel_callee){.reg = SCRATCH};
}

/* A direct one always links in %o7. */
static uint8_t *go_to(keel_buffer *b, uint8_t *p, keel_callee callee, keel_reg link,
                      sparc_word slot)
{
    if (callee.reg != KEEL_NO_REG)
        return put(put3(p, OP_JMPL, link, callee.reg, G0), slot);
    keel_buffer_reloc(b, p, SPARC_RELOC_CALL, callee.symbol);
    return put(put(p, CALL), slot);
}

void SPARC(call)(keel_buffer *b, keel_callee callee)
{
    const uint64_t on_the_way = callee.imported ? KEEL_BIT(SCRATCH) | KEEL_BIT(OWN_SCRATCH) : 0;
    const uint64_t reads = callee.reg == KEEL_NO_REG ? 0 : KEEL_BIT(callee.reg);
    const sparc_word slot = keel_buffer_fill_slot(b, &b->cursor, reads, KEEL_BIT(O7) | on_the_way);
    callee = reach(b, callee);
    keel_buffer_advance(b, go_to(b, b->cursor, callee, O7, slot));
}

static uint8_t *copy_argument(uint8_t *p, keel_address to, keel_address from)
{
    p = SPARC(access)(p, OP_LDDF, double_of(FLOAT_SCRATCH), from);
    return SPARC(access)(p, OP_STDF, double_of(FLOAT_SCRATCH), to);
}

/* The arguments may come to cover the place of the caller's window, so that is taken back first,
 * with sp still below them. */
static void replace_frame(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes)
{
    if (frame->has_window)
        b->cursor = put3(b->cursor, OP_RESTORE, SP, SP, G0);
    const int32_t rise = keel_move_tail_arguments(b, frame, arg_bytes, DOUBLEWORD, copy_argument);
    if (rise)
        SPARC(address)(b, (keel_type)WORD_TYPE, SP, keel_at(SP, rise));
}

void SPARC(tail_call)(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                      keel_callee callee)
{
    callee = reach(b, callee);
    /* Closing the window also undoes what a direct call does to %o7. */
    if (frame && frame->has_window && !arg_bytes) {
        const sparc_word slot = closing(&b->cursor, frame);
        keel_buffer_dead_end(b, go_to(b, b->cursor, callee, G0, slot));
        return;
    }
    if (frame && callee.reg != KEEL_NO_REG && callee.reg != SCRATCH) {
        b->cursor = put(b->cursor, mov(SCRATCH, callee.reg));
        callee.reg = SCRATCH;
    }
    if (frame)
        replace_frame(b, frame, arg_bytes);
    if (callee.reg != KEEL_NO_REG) {
        const sparc_word slot = keel_buffer_fill_slot(b, &b->cursor, KEEL_BIT(callee.reg), 0);
        keel_buffer_dead_end(b, go_to(b, b->cursor, callee, G0, slot));
    } else {
        keel_buffer_reloc(b, b->cursor + 4, SPARC_RELOC_CALL, callee.symbol);
        keel_buffer_dead_end(b, put_far_jump(b->cursor));
    }
}

/* ---- Throws ---- */

#define CATCHER_FIELD(name) simm13(offsetof(keel_catcher, name) / sizeof(uintptr_t) * WORD)

/* Once the older windows are in memory, this one can stand for any frame's. */
void SPARC(throw_to)(keel_buffer *b, keel_reg catcher)
{
    uint8_t *p = has_v9(b) ? put3(b->cursor, OP_FLUSHW, G0, G0, G0)
                           : put3(b->cursor, OP_TA, 0, G0, simm13(TRAP_FLUSH_WINDOWS));
    p = put3(p, OP_LOAD_WORD, SCRATCH, catcher, CATCHER_FIELD(top));
    p = put3(p, OP_LOAD_WORD, OWN_SCRATCH, catcher, CATCHER_FIELD(pc));
    p = put3(p, OP_LOAD_WORD, I7, catcher, CATCHER_FIELD(link));
    p = put3(p, OP_SUB, FP, SCRATCH, simm13(SP_OFFSET));
    p = put3(p, OP_LOAD_WORD, SCRATCH, catcher, CATCHER_FIELD(sp));
    p = put3(p, OP_JMPL, G0, OWN_SCRATCH, G0);
    keel_buffer_dead_end(b, put3(p, OP_SUB, SP, SCRATCH, simm13(SP_OFFSET)));
}
