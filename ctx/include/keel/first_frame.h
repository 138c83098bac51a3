/* The routines of keel/host_ctx.h, as most ports' switch.c defines them. */
#ifndef KEEL_FIRST_FRAME_H
#define KEEL_FIRST_FRAME_H

#include <keel/host_ctx.h>

/* `frame` is a struct that looks like a suspended thread to the switch, with the members `resume`,
 * `entry` and `arg`. Any others are zero, which ends the chain of frame pointers. The two stubs are
 * in switch_stubs.S, and cannot be called from C. The second finds its keel_ctx in sp. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names being declared. */
#define KEEL_DEFINE_HOST_CTX(frame, start_thread, resume_after_fault)            \
    void start_thread(void);                                                     \
    void resume_after_fault(void);                                               \
                                                                                 \
    keel_ctx *keel_host_first_frame(void *top, keel_ctx_entry *entry, void *arg) \
    {                                                                            \
        frame *first = (frame *)top - 1;                                         \
        *first = (frame){.resume = start_thread, .entry = entry, .arg = arg};    \
        return (keel_ctx *)first;                                                \
    }                                                                            \
                                                                                 \
    void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to)           \
    {                                                                            \
        fault->pc = (uintptr_t)resume_after_fault;                               \
        fault->sp = (uintptr_t)to;                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
