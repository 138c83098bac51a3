/* Telling AddressSanitizer and ThreadSanitizer of switches. Their entry points are weak symbols, so
 * this works whether or not Keel itself was built with them. */
#ifndef KEEL_SANITIZERS_H
#define KEEL_SANITIZERS_H

#include <keel/base.h>

#define KEEL_WEAK __attribute__((weak, visibility("default")))
KEEL_WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *base, size_t size);
KEEL_WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_base,
                                               size_t *old_size);
KEEL_WEAK void __asan_unpoison_memory_region(const volatile void *start, size_t size);
KEEL_WEAK void *__tsan_get_current_fiber(void);
KEEL_WEAK void *__tsan_create_fiber(unsigned flags);
KEEL_WEAK void __tsan_destroy_fiber(void *fiber);
KEEL_WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);

/* What they know of a suspended thread. A new one has only the bounds of its stack. */
typedef struct keel_track {
    const void *base;
    size_t size;
    void *fake_stack;
    void *fiber;
} keel_track;

KEEL_INLINE bool keel_is_sanitized(void)
{
    return __sanitizer_start_switch_fiber || __tsan_create_fiber;
}

/* ThreadSanitizer pairs each call with its return, thread by thread. So the function that this is
 * inlined into must switch back before it returns, or be built without it. */
KEEL_INLINE void keel_track_switch(keel_track *from, keel_track *to)
{
    if (__sanitizer_start_switch_fiber) {
        __sanitizer_start_switch_fiber(&from->fake_stack, to->base, to->size);
        __sanitizer_finish_switch_fiber(to->fake_stack, &from->base, &from->size);
    }
    if (__tsan_create_fiber) {
        from->fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->fiber ? to->fiber : __tsan_create_fiber(0), 0);
    }
}

/* For a thread that will never run again. */
KEEL_INLINE void keel_track_end(keel_track *ended)
{
    if (__sanitizer_start_switch_fiber && ended->fake_stack) {
        /* Only leaving a fake stack for good frees it, so this pays it a visit. */
        keel_track here;
        keel_track_switch(&here, ended);
        __sanitizer_start_switch_fiber(NULL, here.base, here.size);
        __sanitizer_finish_switch_fiber(here.fake_stack, NULL, NULL);
    }
    if (ended->fiber)
        __tsan_destroy_fiber(ended->fiber);
    ended->fake_stack = ended->fiber = NULL;
}

/* Frames that never returned leave their red zones poisoned, for the next user of the memory. */
KEEL_INLINE void keel_forget_frames(const void *base, size_t size)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(base, size);
}

#endif
