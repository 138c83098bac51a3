/* The walker of generated frames, from a callee to its caller, by the side tables alone. It is safe
 * in a signal handler, and keeps nothing by thread, so it is right on any stack. */
#ifndef KEEL_CODE_FRAMES_H
#define KEEL_CODE_FRAMES_H

#include "code/heap.h"

#include <keel/anchor.h>
#include <keel/fault.h>

typedef struct keel_machine_frame {
    keel_function function;
    keel_addr pc;
    keel_addr sp;
    keel_addr top;    /* the caller's sp at the call */
    keel_addr link;   /* the link register, which is known only at a trap or an exit; else 0 */
    keel_addr window; /* where its register window is saved, if that is known; else 0 */
} keel_machine_frame;

/* The frame that stands at a trap, or that has linked itself to an anchor. False if that is not in
 * machine code of this heap. */
bool keel_frame_at_trap(const keel_heap *heap, const keel_fault *fault, keel_machine_frame *frame);
bool keel_frame_at_exit(const keel_heap *heap, const keel_anchor *anchor,
                        keel_machine_frame *frame);

/* Moves to the caller, as it will be when the call has returned. False if that is not Keel's. */
bool keel_frame_step(keel_machine_frame *frame);

/* Reads the word that is as far below the frame's top as a column of its function says. */
bool keel_frame_word(const keel_machine_frame *frame, keel_function_column column, keel_addr *word);

/* The fault listener for the machine code of the heap that `user` is. */
keel_fault_listener keel_unwind_to_stub;

/* What a frame's sp is above the thread's. */
KEEL_INLINE uint32_t keel_reserved_bytes(const keel_heap *heap)
{
    return heap->space->machine->windows.reserved_bytes;
}

KEEL_INLINE bool keel_frame_is_stub(const keel_machine_frame *frame)
{
    return keel_function_has(&frame->function, KEEL_FUNCTION_IS_STUB);
}

#endif
