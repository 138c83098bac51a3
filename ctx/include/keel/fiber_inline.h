/* The inline half of the fibers' switches. Only keel/fiber.h includes it, and nothing here is for a
 * program to call.
 *
 * A function that switched would return to another thread's caller, which the processor always
 * mispredicts. So the switch is in the program's own code, between two calls that do return: one
 * before it that checks and finds the context, and its helper, which does the bookkeeping. */
#ifndef KEEL_FIBER_INLINE_H
#define KEEL_FIBER_INLINE_H

KEEL_BEGIN_DECLS

typedef struct keel_fiber_hook {
    keel_fiber_helper *helper;
    void *a0;
    void *a1;
} keel_fiber_hook;

/* These return NULL if there can be no switch. A resume's `*status` then says why, and it also
 * changes if the fiber overflows. */
KEEL_API keel_ctx *keel_fiber_begin_resume(keel_fiber *fiber, keel_status *status,
                                           keel_error *error);
KEEL_API keel_ctx *keel_fiber_begin_yield(keel_error *error);
KEEL_API keel_ctx *keel_fiber_begin_transfer(keel_fiber *fiber, keel_error *error);
/* Why this OS thread's last transfer could not begin. */
KEEL_API KEEL_COLD keel_status keel_fiber_transfer_refusal(void);

KEEL_API void *keel_fiber_end_resume(keel_ctx *from, void *fiber, void *value);
KEEL_API void *keel_fiber_end_yield(keel_ctx *from, void *unused, void *value);
KEEL_API void *keel_fiber_end_transfer(keel_ctx *from, void *fiber, void *value);
KEEL_API void *keel_fiber_end_with_hook(keel_ctx *from, void *fiber_or_null, void *hook);
KEEL_API KEEL_COLD void keel_fiber_end_overflow(keel_error *error);

KEEL_INLINE keel_status keel_fiber_receive(void **reply, void *value)
{
    if (reply)
        *reply = value;
    return KEEL_OK;
}

KEEL_INLINE keel_status keel_fiber_inline_resume(keel_fiber *fiber, void *value, void **reply,
                                                 keel_error *error)
{
    keel_status status = KEEL_OK;
    keel_ctx *to = keel_fiber_begin_resume(fiber, &status, error);
    if (KEEL_UNLIKELY(!to))
        return status == KEEL_OK ? KEEL_INVALID : status;
    value = keel_ctx_switch(to, keel_fiber_end_resume, fiber, value);
    if (KEEL_UNLIKELY(status != KEEL_OK)) {
        keel_fiber_end_overflow(error);
        return KEEL_LIMIT;
    }
    return keel_fiber_receive(reply, value);
}

KEEL_INLINE keel_status keel_fiber_suspend(keel_ctx *to, keel_ctx_helper *end, void *a0, void *a1,
                                           void **reply)
{
    if (KEEL_UNLIKELY(!to))
        return KEEL_INVALID;
    return keel_fiber_receive(reply, keel_ctx_switch(to, end, a0, a1));
}

KEEL_INLINE keel_status keel_fiber_give_way(keel_fiber *fiber, keel_ctx_helper *end, void *a1,
                                            void **reply, keel_error *error)
{
    keel_ctx *to = keel_fiber_begin_transfer(fiber, error);
    if (KEEL_UNLIKELY(!to))
        return keel_fiber_transfer_refusal();
    return keel_fiber_suspend(to, end, fiber, a1, reply);
}

KEEL_INLINE keel_status keel_fiber_inline_yield(void *value, void **reply, keel_error *error)
{
    return keel_fiber_suspend(keel_fiber_begin_yield(error), keel_fiber_end_yield, NULL, value,
                              reply);
}

KEEL_INLINE keel_status keel_fiber_inline_transfer(keel_fiber *fiber, void *value, void **reply,
                                                   keel_error *error)
{
    return keel_fiber_give_way(fiber, keel_fiber_end_transfer, value, reply, error);
}

KEEL_INLINE bool keel_fiber_check_hook(const keel_fiber_hook *hook, keel_error *error)
{
    if (KEEL_UNLIKELY(!hook->helper))
        keel_fail(error, KEEL_INVALID, "the fiber's helper is NULL");
    return hook->helper;
}

KEEL_INLINE keel_status keel_fiber_inline_yield_with(keel_fiber_helper *helper, void *a0, void *a1,
                                                     void **reply, keel_error *error)
{
    keel_fiber_hook hook = {helper, a0, a1};
    keel_ctx *to = keel_fiber_check_hook(&hook, error) ? keel_fiber_begin_yield(error) : NULL;
    return keel_fiber_suspend(to, keel_fiber_end_with_hook, NULL, &hook, reply);
}

KEEL_INLINE keel_status keel_fiber_inline_transfer_with(keel_fiber *fiber,
                                                        keel_fiber_helper *helper, void *a0,
                                                        void *a1, void **reply, keel_error *error)
{
    keel_fiber_hook hook = {helper, a0, a1};
    if (!keel_fiber_check_hook(&hook, error))
        return KEEL_INVALID;
    return keel_fiber_give_way(fiber, keel_fiber_end_with_hook, &hook, reply, error);
}

KEEL_END_DECLS

/* The name in parentheses, or its address, gives the exported function. */
#define keel_fiber_resume(...) keel_fiber_inline_resume(__VA_ARGS__)
#define keel_fiber_yield(...) keel_fiber_inline_yield(__VA_ARGS__)
#define keel_fiber_transfer(...) keel_fiber_inline_transfer(__VA_ARGS__)
#define keel_fiber_yield_with(...) keel_fiber_inline_yield_with(__VA_ARGS__)
#define keel_fiber_transfer_with(...) keel_fiber_inline_transfer_with(__VA_ARGS__)

#endif
