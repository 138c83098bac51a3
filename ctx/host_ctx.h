/* What ctx needs of the host's port. Its switch.h defines keel_host_switch, keel_host_switch_lean
 * and keel_host_abort inline, and its switch.c defines keel_ctx_make and the routine below. */
#ifndef KEEL_HOST_CTX_H
#define KEEL_HOST_CTX_H

#include <keel/ctx.h>
#include <keel/fault.h>

/* For a fault listener: abandons the thread that faulted, and has the signal handler return into
 * `to`, which a switch suspended. No helper runs, and that switch returns NULL. */
void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to);

#endif
