/* The switches as exported functions, for other languages and for calls through a pointer. */
#include <keel/ctx.h>

#undef keel_ctx_switch
#undef keel_ctx_switch_lean
#undef keel_ctx_abort

void *keel_ctx_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    return keel_host_switch(to, helper, a0, a1);
}

void *keel_ctx_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    return keel_host_switch_lean(to, helper, a0, a1);
}

void keel_ctx_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_host_abort(to, helper, a0, a1);
}
