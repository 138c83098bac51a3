/* The live parts of stacks, for collectors. */
#include "fiber_record.h"

#include <keel/machine.h>
#include <keel/vm.h>

static keel_status range_from(const void *lowest, const void *base, const void *end,
                              keel_live_range *range, keel_error *error)
{
    if ((uintptr_t)lowest < (uintptr_t)base || (uintptr_t)lowest > (uintptr_t)end)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "cannot scan a thread that has moved to a stack other than its own");
    *range = (keel_live_range){lowest, end};
    return KEEL_OK;
}

/* The range takes in the record as far as `arg` and `data`. */
static const void *live_end(const keel_fiber *fiber)
{
    return &fiber->data + 1;
}

keel_status keel_fiber_live_range(const keel_fiber *fiber, keel_live_range *range,
                                  keel_error *error)
{
    keel_fiber_state state = keel_fiber_state_of(fiber);
    if (state == KEEL_FIBER_RUNNING)
        return keel_fiber_refuse("find the live range of", state, error);
    const void *lowest = fiber->ctx ? (const void *)fiber->ctx : &fiber->data;
    return range_from(lowest, fiber->base, live_end(fiber), range, error);
}

static keel_status visit_own_stack(const void *lowest, keel_live_visitor *visit, void *user,
                                   keel_error *error)
{
    void *base = NULL;
    size_t size = 0;
    keel_live_range range = {0};
    keel_status status = keel_vm_thread_stack(&base, &size, error);
    if (status == KEEL_OK)
        status = range_from(lowest, base, (uint8_t *)base + size, &range, error);
    if (status == KEEL_OK)
        visit(NULL, range, user);
    return status;
}

static __attribute__((noinline)) keel_status scan_callers(keel_live_visitor *visit, void *user,
                                                          keel_error *error)
{
    /* Unlike a local's address, this is on the real stack under AddressSanitizer too. */
    const void *lowest = __builtin_frame_address(0);
    keel_host_flush_windows();
    for (keel_fiber *fiber = keel_fiber_current(); fiber; fiber = fiber->resumer.fiber) {
        keel_live_range range = {0};
        keel_status status = range_from(lowest, fiber->base, live_end(fiber), &range, error);
        if (status != KEEL_OK)
            return status;
        visit(fiber, range, user);
        lowest = fiber->resumer.ctx;
    }
    return visit_own_stack(lowest, visit, user, error);
}

keel_status keel_fiber_scan_thread(keel_live_visitor *visit, void *user, keel_error *error)
{
    /* Saves every register that a call keeps, in this frame, which a tail call would give up. */
    __builtin_unwind_init();
    volatile keel_status status = scan_callers(visit, user, error);
    return status;
}
