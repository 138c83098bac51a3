/* What ctx needs of the host's port. Its switch.h defines keel_host_switch, keel_host_switch_lean
 * and keel_host_abort inline, and its switch.c defines the routines below. */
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
 * `to`, which a switch suspended. No helper runs, and that switch returns NULL. */
void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to);

#endif
