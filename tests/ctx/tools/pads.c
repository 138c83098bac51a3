/* Switches with no C library to start it, since that has no landing pads. It exits with 0. */
#include <keel/ctx.h>

#include <unistd.h>

static void *pass_context(keel_ctx *from, void *a0, void *a1)
{
    (void)a0;
    (void)a1;
    return from;
}

static void answer(void *unused, void *other)
{
    other = keel_ctx_switch_lean(other, pass_context, unused, NULL);
    other = keel_ctx_switch(other, pass_context, unused, NULL);
    keel_ctx_abort(other, pass_context, NULL, NULL);
}

void _start(void);

void _start(void)
{
    static uint8_t stack[4096];
    void *(*volatile by_pointer)(keel_ctx *, keel_ctx_helper *, void *, void *) = keel_ctx_switch;
    int switches = 0;
    for (keel_ctx *other = keel_ctx_make(stack, sizeof stack, answer, NULL); other; switches++)
        other = by_pointer(other, pass_context, NULL, NULL);
    _exit(switches == 3 ? 0 : 1);
}
