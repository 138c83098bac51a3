/* The record of one invocation, on the stack that it runs on. */
#ifndef KEEL_CODE_ACTIVATION_H
#define KEEL_CODE_ACTIVATION_H

#include "code/heap.h"

#include <keel/invoke.h>

#include <setjmp.h>

/* An interpreted call. The caller fills it in, and the callee keeps the first four up to date. */
typedef struct keel_interp_frame keel_interp_frame;
struct keel_interp_frame {
    const keel_code *code;
    const uint8_t *function;
    const uint8_t *call; /* the instruction that is making a call */
    uint64_t *cells;     /* the sp from which its stack maps count */
    const keel_interp_frame *caller;
    const uint64_t *args;
    uint64_t *results;
    uint64_t *pins; /* KEEL_MAX_PINS of them */
};

struct keel_activation {
    keel_heap *heap;
    keel_invocation *invocation; /* takes the cause and the pc of a trap */
    keel_error *error;
    const keel_function *invoked;
    keel_anchor outer;      /* the anchor, as the outer activation left it */
    const keel_fault *trap; /* where a walk starts, if a trap's handler has asked for that */
    const keel_interp_frame *exit_frame; /* the interpreted frame that last left the interpreter */
    const keel_interp_frame *thrown_to;  /* the interpreted frame that a throw is on its way to */
    /* If there is an anchor: where keel_raise goes, and the frame that it keeps. */
    jmp_buf raised;
    uintptr_t stack_mark;
#ifdef KEEL_HOST_PROCESSOR
    jmp_buf faulted; /* see ir/interp_guard.h */
#endif
};

/* As keel_invoke for an exported function, but a trap leaves `error` alone. */
keel_status keel_activate(const keel_function *function, keel_invocation *invocation,
                          keel_error *error);

#endif
