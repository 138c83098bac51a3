/* The context switch of SPARC, in both widths. Only keel/ctx.h includes it, as keel/host_switch.h.
 *
 * All that a C call keeps here is the caller's register window, which a switch must save whole, so
 * inline code would save nothing less. The routines are in switch_stubs.S. They take no window of
 * their own, and move their caller's by hand: with no older one in use, a V9 switch never traps.
 *
 * A keel_ctx is its thread's sp, without the bias. The window is there, the older ones are in their
 * frames, and the rest is in the words that every frame leaves for its callee's arguments. */
#ifndef KEEL_SPARC_SWITCH_H
#define KEEL_SPARC_SWITCH_H

/* Even an empty frame has room for a window. */
#define KEEL_HOST_SMALLEST_STACK (128 * sizeof(void *))

KEEL_BEGIN_DECLS

KEEL_API void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1);
KEEL_API void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1);
KEEL_API __attribute__((noreturn)) void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper,
                                                        void *a0, void *a1);

KEEL_END_DECLS

#endif
