/* What ctx needs of the host's port. Its switch.h defines keel_host_switch, keel_host_switch_lean
 * and keel_host_abort inline, its switch.c defines the routines below, and its switch_stubs.S holds
 * their assembly. A host whose folder has no switch.h gets the one in ucontext/. Ownership, threads
 * and errors are as in keel/ctx.h.
 *
 * A keel_ctx is the true address, with no bias, of the lowest word that its thread still needs.
 * From there to the top of the stack lie all of the thread's values, each register and register
 * window included, in aligned words: that range is what a collector scans.
 *
 * If a first frame and a call of a leaf function need more than 256 bytes, switch.h defines
 * KEEL_HOST_SMALLEST_STACK. */
#ifndef KEEL_HOST_CTX_H
#define KEEL_HOST_CTX_H

#include <keel/ctx.h>
#include <keel/fault.h>

enum {
    KEEL_TOP_ALIGNMENT = 16
};

/* Writes a new thread's first frame under `top`, which is so aligned. */
keel_ctx *keel_host_first_frame(void *top, keel_ctx_entry *entry, void *arg);

/* For a fault listener: abandons the thread that faulted, and has the signal handler return into
 * `to`, which either switch suspended. No helper runs, and that switch returns NULL. */
void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to);

#endif
