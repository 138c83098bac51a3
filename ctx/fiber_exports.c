/* The fibers' switches as exported functions, for other languages and for calls through a pointer.
 */
#include <keel/fiber.h>

#undef keel_fiber_resume
#undef keel_fiber_yield
#undef keel_fiber_transfer
#undef keel_fiber_yield_with
#undef keel_fiber_transfer_with

keel_status keel_fiber_resume(keel_fiber *fiber, void *value, void **reply, keel_error *error)
{
    return keel_fiber_inline_resume(fiber, value, reply, error);
}

keel_status keel_fiber_yield(void *value, void **reply, keel_error *error)
{
    return keel_fiber_inline_yield(value, reply, error);
}

keel_status keel_fiber_transfer(keel_fiber *fiber, void *value, void **reply, keel_error *error)
{
    return keel_fiber_inline_transfer(fiber, value, reply, error);
}

keel_status keel_fiber_yield_with(keel_fiber_helper *helper, void *a0, void *a1, void **reply,
                                  keel_error *error)
{
    return keel_fiber_inline_yield_with(helper, a0, a1, reply, error);
}

keel_status keel_fiber_transfer_with(keel_fiber *fiber, keel_fiber_helper *helper, void *a0,
                                     void *a1, void **reply, keel_error *error)
{
    return keel_fiber_inline_transfer_with(fiber, helper, a0, a1, reply, error);
}
