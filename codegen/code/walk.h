/* The one walk over all the frames of a stack. It is inline, so that each user's steps are too. */
#ifndef KEEL_CODE_WALK_H
#define KEEL_CODE_WALK_H

#include "code/activation.h"
#include "code/frames.h"

/* What to do with each part of a stack. False ends the walk. */
typedef struct keel_walk_steps {
    /* `link` leads to the frame's activation. A stub is the last of an activation's frames. */
    bool (*machine)(const keel_machine_frame *frame, const keel_anchor *link, void *state);
    bool (*interpreted)(const keel_interp_frame *frame, void *state);
    void (*activation)(const keel_activation *activation, void *state); /* optional */
} keel_walk_steps;

typedef enum keel_walk_end {
    KEEL_WALK_WHOLE,
    KEEL_WALK_STOPPED,
    KEEL_WALK_BROKEN, /* some activation's frames could not be found; the others' were visited */
} keel_walk_end;

/* An interpreted frame's maps have this for a return address. */
KEEL_INLINE keel_addr keel_interp_return(const keel_interp_frame *frame)
{
    return (uintptr_t)frame->call + 4;
}

KEEL_INLINE keel_walk_end keel_walk_machine(keel_shapes *shapes, const keel_anchor *link,
                                            keel_walk_steps steps, void *state)
{
    const keel_activation *activation = link->innermost;
    if (shapes->heap != activation->heap)
        keel_shapes_start(shapes, activation->heap);
    keel_machine_frame frame = activation->trap ? keel_frame_at_trap(shapes, activation->trap)
                                                : keel_frame_at_exit(shapes, link);
    if (!frame.shape)
        return KEEL_WALK_BROKEN;
    do {
        if (!steps.machine(&frame, link, state))
            return KEEL_WALK_STOPPED;
        if (frame.shape->is_stub)
            return KEEL_WALK_WHOLE;
    } while (keel_frame_step(shapes, &frame));
    return KEEL_WALK_BROKEN;
}

KEEL_INLINE keel_walk_end keel_walk_interpreted(const keel_activation *activation,
                                                keel_walk_steps steps, void *state)
{
    for (const keel_interp_frame *frame = activation->exit_frame; frame; frame = frame->caller) {
        if (!steps.interpreted(frame, state))
            return KEEL_WALK_STOPPED;
    }
    return KEEL_WALK_WHOLE;
}

/* An activation holds frames of one tier: the interpreter enters machine code through a new one. */
KEEL_INLINE keel_walk_end keel_walk_stack(const keel_anchor *anchor, keel_walk_steps steps,
                                          void *state)
{
    keel_shapes shapes;
    keel_shapes_start(&shapes, anchor->innermost ? anchor->innermost->heap : NULL);
    keel_host_flush_windows();
    keel_walk_end result = KEEL_WALK_WHOLE;
    for (const keel_anchor *link = anchor; link->innermost; link = &link->innermost->outer) {
        const keel_activation *activation = link->innermost;
        const keel_walk_end end = activation->exit_frame
                                      ? keel_walk_interpreted(activation, steps, state)
                                      : keel_walk_machine(&shapes, link, steps, state);
        if (end == KEEL_WALK_STOPPED)
            return end;
        result = end == KEEL_WALK_BROKEN ? end : result;
        if (steps.activation)
            steps.activation(activation, state);
    }
    return result;
}

/* The error for KEEL_WALK_BROKEN. */
KEEL_COLD keel_status keel_refuse_broken_walk(keel_error *error);

#endif
