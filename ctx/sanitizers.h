/* Telling AddressSanitizer and ThreadSanitizer of a visit to another stack. Their entry points are
 * weak symbols, so this works whether or not Keel itself was built with them. */
#ifndef KEEL_SANITIZERS_H
#define KEEL_SANITIZERS_H

#include <keel/base.h>

#define KEEL_WEAK __attribute__((weak))
KEEL_WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *base, size_t size);
KEEL_WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_base,
                                               size_t *old_size);
KEEL_WEAK void __asan_unpoison_memory_region(const volatile void *start, size_t size);
KEEL_WEAK void *__tsan_get_current_fiber(void);
KEEL_WEAK void *__tsan_create_fiber(unsigned flags);
KEEL_WEAK void __tsan_destroy_fiber(void *fiber);
KEEL_WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);

/* What they knew of the stack that the visit began on. */
typedef struct keel_visit {
    void *fake_stack;
    const void *base;
    size_t size;
    void *fiber;
} keel_visit;

/* One function calls these two, just before and after its switch, so a visit that ends in a fault
 * needs nothing more. They are inline because ThreadSanitizer pairs each call with its return. */
KEEL_INLINE void keel_visit_begin(keel_visit *visit, const void *base, size_t size)
{
    if (__sanitizer_start_switch_fiber) {
        __sanitizer_start_switch_fiber(&visit->fake_stack, base, size);
        __sanitizer_finish_switch_fiber(NULL, &visit->base, &visit->size);
    }
    if (__tsan_create_fiber) {
        visit->fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(__tsan_create_fiber(0), 0);
    }
}

KEEL_INLINE void keel_visit_end(const keel_visit *visit)
{
    if (__tsan_create_fiber) {
        void *visitor = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(visit->fiber, 0);
        __tsan_destroy_fiber(visitor);
    }
    if (__sanitizer_start_switch_fiber) {
        __sanitizer_start_switch_fiber(NULL, visit->base, visit->size);
        __sanitizer_finish_switch_fiber(visit->fake_stack, NULL, NULL);
    }
}

/* Frames that never returned leave their red zones poisoned, for the next user of the memory. */
KEEL_INLINE void keel_forget_frames(const void *base, size_t size)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(base, size);
}

#endif
