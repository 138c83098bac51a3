/* The walker of generated frames, from a callee to its caller, by the side tables alone. It is safe
 * in a signal handler, and keeps nothing by thread, so it is right on any stack. */
#ifndef KEEL_CODE_FRAMES_H
#define KEEL_CODE_FRAMES_H

#include "code/heap.h"

#include <keel/anchor.h>
#include <keel/fault.h>

/* All that the tables say of a frame that stands at one pc. */
typedef struct keel_frame_shape {
    keel_addr pc;
    keel_function function;
    uint32_t depth;        /* from sp to the top, which is the caller's sp at the call */
    uint32_t usual_depth;  /* from where the stack map counts, to the top */
    uint32_t return_depth; /* 0 while the return address is in the link register */
    uint32_t pops;
    uint32_t map;
    bool is_stub;
} keel_frame_shape;

enum {
    KEEL_SHAPE_BITS = 6
};

/* The shapes that one walk has met. A deep stack repeats a few, and so is walked with no search. */
typedef struct keel_shapes {
    const keel_heap *heap;
    uint64_t known; /* a bit for each item */
    keel_frame_shape items[1 << KEEL_SHAPE_BITS];
} keel_shapes;

KEEL_INLINE void keel_shapes_start(keel_shapes *shapes, const keel_heap *heap)
{
    shapes->heap = heap;
    shapes->known = 0;
}

typedef struct keel_machine_frame {
    const keel_frame_shape *shape; /* lasts until the next step */
    keel_addr sp;
    keel_addr link;    /* the link register, which is known only at a trap or an exit; else 0 */
    keel_addr window;  /* where its register window is saved, if that is known; else 0 */
    keel_addr held_at; /* the word from which its callee will return to it, if known; else 0 */
} keel_machine_frame;

/* The shape at a return address, which may be just past its function's end. False if that is not
 * in machine code of the heap. */
bool keel_find_shape(const keel_heap *heap, keel_addr pc, keel_frame_shape *shape);

KEEL_INLINE uint32_t keel_hash_pc(keel_addr pc, uint32_t bits)
{
    return (uint32_t)pc * UINT32_C(0x9e3779b1) >> (32 - bits);
}

KEEL_INLINE const keel_frame_shape *keel_shape_at_return(keel_shapes *shapes, keel_addr pc)
{
    const uint32_t item = keel_hash_pc(pc, KEEL_SHAPE_BITS);
    keel_frame_shape *shape = &shapes->items[item];
    if (KEEL_LIKELY((shapes->known >> item & 1) && shape->pc == pc))
        return shape;
    const bool is_found = keel_find_shape(shapes->heap, pc, shape);
    shapes->known = is_found ? shapes->known | KEEL_BIT(item) : 0;
    return is_found ? shape : NULL;
}

/* The frame that stands at a trap, or that has linked itself to an anchor. It has no shape if that
 * is not in machine code of the heap. */
keel_machine_frame keel_frame_at_trap(keel_shapes *shapes, const keel_fault *fault);
keel_machine_frame keel_frame_at_exit(keel_shapes *shapes, const keel_anchor *anchor);

KEEL_INLINE keel_addr keel_frame_top(const keel_machine_frame *frame)
{
    return frame->sp + frame->shape->depth;
}

/* A word of a stack. One that a simulator has not mapped reads as 0, and is not written. */
keel_addr keel_load_foreign_word(keel_space *space, keel_addr address);
void keel_store_foreign_word(keel_space *space, keel_addr address, keel_addr word);

KEEL_INLINE keel_addr keel_load_word(keel_space *space, keel_addr address)
{
    return KEEL_LIKELY(space->native) ? *(const uintptr_t *)(uintptr_t)address
                                      : keel_load_foreign_word(space, address);
}

KEEL_INLINE void keel_store_word(keel_space *space, keel_addr address, keel_addr word)
{
    if (KEEL_LIKELY(space->native))
        *(uintptr_t *)(uintptr_t)address = (uintptr_t)word;
    else
        keel_store_foreign_word(space, address, word);
}

/* Moves to the caller, as it will be when the call has returned. False if that is not Keel's. */
KEEL_INLINE bool keel_frame_step(keel_shapes *shapes, keel_machine_frame *frame)
{
    keel_space *space = shapes->heap->space;
    const keel_windows *windows = &space->machine->windows;
    const keel_frame_shape *shape = frame->shape;
    const keel_addr top = keel_frame_top(frame);
    keel_addr pc = frame->link;
    frame->held_at = 0;
    if (KEEL_LIKELY(shape->return_depth && !windows->saved_bytes)) {
        frame->held_at = top - shape->return_depth;
        pc = keel_load_word(space, frame->held_at);
    } else if (shape->return_depth) {
        frame->held_at = frame->window ? frame->window + windows->link_offset : 0;
        pc = (frame->held_at ? keel_load_word(space, frame->held_at) : pc) + windows->link_skip;
        /* The caller's is where its sp is before the arguments are popped. */
        frame->window = top - windows->reserved_bytes;
    }
    frame->sp = top + shape->pops;
    frame->link = 0;
    /* In a recursion the next frame's place then need not wait for this one's word. */
    if (pc != shape->pc)
        frame->shape = keel_shape_at_return(shapes, pc);
    return frame->shape != NULL;
}

/* The fault listener for the machine code of the heap that `user` is. */
keel_fault_listener keel_unwind_to_stub;

/* What a frame's sp is above the thread's. */
KEEL_INLINE uint32_t keel_reserved_bytes(const keel_heap *heap)
{
    return heap->space->machine->windows.reserved_bytes;
}

#endif
