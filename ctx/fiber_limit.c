/* Keeps a thread's stack limit on the stack that it is running. */
#include "fiber_record.h"

void keel_fiber_set_limit(keel_thread *thread)
{
    const keel_fiber *fiber = keel_fiber_current();
    keel_thread_use_stack(thread, fiber ? fiber->base : NULL);
}
