/* The raw context switch. It saves the running thread on its own stack, moves to the new thread's
 * stack, and calls a helper there. By then the old thread is fully saved, so the helper can queue
 * it, unlock it or free its stack without a race.
 *
 * Any OS thread may make these calls. They allocate nothing, and a switch cannot fail. */
#ifndef KEEL_CTX_H
#define KEEL_CTX_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

/* A suspended thread. It is resumed at most once, and each suspension gives a new one. */
typedef struct keel_ctx keel_ctx;

/* Runs on the new thread's stack. Its result is what that thread's own switch returns. It is never
 * NULL, and it must return: no switch, longjmp or exception may leave it. */
typedef void *keel_ctx_helper(keel_ctx *from, void *a0, void *a1);

/* `first` is the result of the helper that started the thread. A thread ends with keel_ctx_abort;
 * one that returns from its entry executes a trap. */
typedef void keel_ctx_entry(void *arg, void *first);

/* A thread that will run `entry` when it is first resumed. `stack` is the lowest address, at any
 * alignment. NULL if `size` is too small to start on. There is nothing to free but the stack. */
KEEL_API keel_ctx *keel_ctx_make(void *stack, size_t size, keel_ctx_entry *entry, void *arg);

/* Suspends the running thread and resumes `to`, which either switch may have suspended. It keeps
 * all that a C call keeps: the rounding mode and the other floating-point controls come back with
 * the thread. A helper and a new thread take the current controls. */
KEEL_API void *keel_ctx_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1);

/* The same, and faster. It loses no value, but the floating-point controls stay with the OS thread:
 * when the call returns they are whatever the last thread left. */
KEEL_API void *keel_ctx_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1);

/* Resumes `to` and saves nothing. The helper's `from` is NULL. */
KEEL_API __attribute__((noreturn)) void keel_ctx_abort(keel_ctx *to, keel_ctx_helper *helper,
                                                       void *a0, void *a1);

/* Never executed. GCC assumes that a function which calls nothing unknown leaves file-static
 * variables alone, whatever its assembly clobbers, and other threads run during a switch. So this
 * shows it a call through a pointer that it cannot know, on a path that it cannot remove. */
KEEL_INLINE void keel_ctx_anything_may_run(void)
{
#ifndef __clang__
    __asm__ goto("" : : : : unknown);
    return;
unknown:
    __attribute__((cold));
    void (*function)(void);
    __asm__ volatile("" : "=r"(function));
    function();
#endif
}

KEEL_END_DECLS

#include <keel/host_switch.h>

/* The least that keel_ctx_make accepts: the first frame at its worst alignment, and a call of a
 * leaf function with any red zone. */
#ifndef KEEL_HOST_SMALLEST_STACK
#define KEEL_HOST_SMALLEST_STACK 256
#endif

/* A call is inlined. The name in parentheses, or its address, gives the exported function. */
#define keel_ctx_switch(...) keel_host_switch(__VA_ARGS__)
#define keel_ctx_switch_lean(...) keel_host_switch_lean(__VA_ARGS__)
#define keel_ctx_abort(...) keel_host_abort(__VA_ARGS__)

#endif
