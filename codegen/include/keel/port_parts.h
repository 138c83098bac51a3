/* What the back ends of most machines have in common, for a port to build its hooks from. All of it
 * is inline, and costs nothing when shapes and functions are passed as constants. Threads and
 * errors are the buffer's. */
#ifndef KEEL_PORT_PARTS_H
#define KEEL_PORT_PARTS_H

#include <keel/fields.h>
#include <keel/ir.h>
#include <keel/port.h>

#define KEEL_REGS_FROM(first, last) (2 * KEEL_BIT(last) - KEEL_BIT(first))

/* ---- Frames ---- */

enum {
    /* Half a page, since a call touches nothing: what a caller leaves unprobed adds to this. */
    KEEL_PROBE_STEP = 2048,
    KEEL_FIRST_FLOAT = 32, /* the integer registers are below this */
    KEEL_SAVED_FLOAT_BYTES = 8,
};

/* From the top down, such a frame is the link register if the function calls, the saved integers,
 * the saved floats and the locals. It has no frame pointer: the side tables give each depth. */
typedef struct keel_frame_shape {
    uint32_t word;      /* in bytes */
    uint32_t alignment; /* of sp */
    keel_reg link;
    /* The lowest-numbered integer is saved on top, and not the highest. That must be the link. */
    bool saves_downward;
} keel_frame_shape;

/* A small frame is within the margin, so a check of the stack need only compare sp. */
KEEL_INLINE bool keel_frame_is_small(const keel_frame *frame)
{
    return frame->depth <= KEEL_STACK_MARGIN / 4;
}

KEEL_INLINE uint32_t keel_saved_integers(const keel_frame *frame, keel_frame_shape shape)
{
    return (uint32_t)frame->saved | (uint32_t)frame->calls << shape.link;
}

KEEL_INLINE uint32_t keel_saved_bytes(const keel_frame *frame, keel_frame_shape shape)
{
    const uint32_t integers = keel_count_bits(keel_saved_integers(frame, shape));
    const uint32_t floats = keel_count_bits(frame->saved >> KEEL_FIRST_FLOAT);
    return (uint32_t)keel_align_up(integers * shape.word + floats * KEEL_SAVED_FLOAT_BYTES,
                                   shape.alignment);
}

KEEL_INLINE uint32_t keel_local_bytes(const keel_frame *frame, keel_frame_shape shape)
{
    return (uint32_t)keel_align_up(frame->local_bytes, shape.alignment);
}

/* The hook, for a port that checks the stack before it moves sp. `saved_bytes` are aligned. */
KEEL_INLINE void keel_lay_out_frame(keel_frame *frame, uint32_t saved_bytes, keel_frame_shape shape)
{
    frame->locals = 0;
    frame->depth = saved_bytes + keel_local_bytes(frame, shape);
    frame->overflow_depth = 0;
    frame->return_depth = frame->calls ? shape.word : 0;
}

/* How far below the top sp is while registers are saved or restored: a frame that needs no probe is
 * made in one step. */
KEEL_INLINE uint32_t keel_first_step(const keel_frame *frame, keel_frame_shape shape)
{
    return frame->depth < KEEL_PROBE_STEP ? frame->depth : keel_saved_bytes(frame, shape);
}

/* Writes a load or a store of a whole register, at `offset` from sp. Returns the byte after. */
typedef uint8_t *keel_saved_access(uint8_t *p, keel_reg reg, int32_t offset);

/* Does so for each saved register, while the frame's top is `top` above sp. */
KEEL_INLINE uint8_t *keel_transfer_saved(uint8_t *p, const keel_frame *frame,
                                         keel_frame_shape shape, uint32_t top,
                                         keel_saved_access *access)
{
    const uint32_t integers = keel_saved_integers(frame, shape);
    uint32_t at = top - (shape.saves_downward ? 1 : keel_count_bits(integers)) * shape.word;
    KEEL_EACH_BIT(reg, integers) {
        p = access(p, (keel_reg)reg, (int32_t)at);
        at = shape.saves_downward ? at - shape.word : at + shape.word;
    }
    at = top - keel_saved_bytes(frame, shape);
    KEEL_EACH_BIT(reg, frame->saved >> KEEL_FIRST_FLOAT) {
        p = access(p, (keel_reg)(KEEL_FIRST_FLOAT + reg), (int32_t)at);
        at += KEEL_SAVED_FLOAT_BYTES;
    }
    return p;
}

/* ---- Tail calls ---- */

/* Writes a copy within the stack, at any distance, through a scratch register. */
typedef uint8_t *keel_stack_copy(uint8_t *p, keel_address to, keel_address from);

/* Moves the arguments of a tail call, `step` bytes at a time, and returns how far sp must then
 * rise. They may come to cover the saved registers, so reload those first. */
KEEL_INLINE int32_t keel_move_tail_arguments(keel_buffer *b, const keel_frame *frame,
                                             uint32_t arg_bytes, int32_t step,
                                             keel_stack_copy *copy)
{
    const keel_reg sp = b->target->sp;
    const int32_t start = (int32_t)(frame->depth + frame->pops - arg_bytes);
    /* They move up, so the highest goes first. */
    for (int32_t at = (int32_t)arg_bytes - step; at >= 0; at -= step)
        keel_buffer_advance(b, copy(b->cursor, keel_at(sp, start + at), keel_at(sp, at)));
    return start;
}

/* ---- Control ---- */

/* The hook `trap`, where one instruction faults. */
KEEL_INLINE void keel_emit_trap(keel_buffer *b, keel_cause cause, keel_byte_order order,
                                uint32_t word)
{
    keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, cause);
    keel_buffer_dead_end(b, keel_put_word(b->cursor, order, word));
}

/* For `resolve`: the distance from the start of a keel_buffer_jump_table to an entry's label. */
KEEL_INLINE uint32_t keel_table_entry(const keel_fixup *fixup, int32_t distance)
{
    return (uint32_t)distance + 4 * fixup->detail;
}

#endif
