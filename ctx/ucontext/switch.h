/* The context switch of a host with no port. Only keel/ctx.h includes it, as keel/host_switch.h. */
#ifndef KEEL_UCONTEXT_SWITCH_H
#define KEEL_UCONTEXT_SWITCH_H

#include <ucontext.h>

#define KEEL_HOST_USES_UCONTEXT 1
#define KEEL_HOST_SMALLEST_STACK (2 * sizeof(ucontext_t) + 1024)

KEEL_BEGIN_DECLS

KEEL_API void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1);
KEEL_API void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1);
KEEL_API __attribute__((noreturn)) void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper,
                                                        void *a0, void *a1);

KEEL_END_DECLS

#endif
