/* Fibers: functions that run on guarded stacks of their own, and stop and go on. A switch between
 * them keeps all that keel_ctx_switch keeps, and sanitizers are told of it.
 *
 * A fiber is for one OS thread at a time, though any may ask its status. Values, `arg` and data
 * stay the caller's, and a fiber owns its stack and its anchor. A call that takes no error cannot
 * fail. */
#ifndef KEEL_FIBER_H
#define KEEL_FIBER_H

#include <keel/anchor.h>
#include <keel/ctx.h>
#include <keel/stack.h>
#include <keel/thread.h>

KEEL_BEGIN_DECLS

typedef struct keel_fiber keel_fiber;

typedef enum keel_fiber_state {
    KEEL_FIBER_NEW,
    KEEL_FIBER_SUSPENDED,
    KEEL_FIBER_RUNNING,
    KEEL_FIBER_WAITING, /* for a fiber that it resumed */
    KEEL_FIBER_FINISHED,
    KEEL_FIBER_OVERFLOWED,
} keel_fiber_state;

/* `first` is the value that the fiber was started with. The result goes to its resumer. */
typedef void *keel_fiber_entry(void *arg, void *first);

/* Runs on the next thread's stack, and its result is the value that this thread receives. `from` is
 * already suspended, so the helper may queue it, unlock it or free it. It must not switch. */
typedef void *keel_fiber_helper(keel_fiber *from, void *a0, void *a1);

/* A fiber on a stack from `pool`, or with NULL on a stack of its own of the default size. It runs
 * when it is first resumed, and the caller frees it. It does not outlast its pool. NULL on failure,
 * which is KEEL_INVALID for a stack that is too small, and otherwise as for keel/stack.h. */
KEEL_API keel_fiber *keel_fiber_new(keel_stack_pool *pool, keel_fiber_entry *entry, void *arg,
                                    keel_error *error);

/* A suspended fiber's frames are abandoned, as by longjmp. One that is running or waiting is left
 * alone, with KEEL_INVALID. Accepts NULL. */
KEEL_API keel_status keel_fiber_free(keel_fiber *fiber, keel_error *error);

/* Each of these five sends a value and stores the one that comes back in `*reply`, unless that is
 * NULL. Misuse gives KEEL_INVALID, and no switch. Nor is there one if the fiber catches overflows
 * and keel_fault_prepare_thread fails. */

/* Runs a new or suspended fiber, on any OS thread, until it yields or returns. If its pool catches
 * overflows and it overflows, the result is KEEL_LIMIT. Two OS threads must not try to run or free
 * one fiber at the same moment: hand it over as you would any object. */
KEEL_API keel_status keel_fiber_resume(keel_fiber *fiber, void *value, void **reply,
                                       keel_error *error);

/* Suspends the running fiber, and goes back to its resumer. */
KEEL_API keel_status keel_fiber_yield(void *value, void **reply, keel_error *error);

/* Suspends the running fiber, and runs `fiber` in its place, for the same resumer. */
KEEL_API keel_status keel_fiber_transfer(keel_fiber *fiber, void *value, void **reply,
                                         keel_error *error);

/* The same two, sending the result of `helper(from, a0, a1)`. */
KEEL_API keel_status keel_fiber_yield_with(keel_fiber_helper *helper, void *a0, void *a1,
                                           void **reply, keel_error *error);
KEEL_API keel_status keel_fiber_transfer_with(keel_fiber *fiber, keel_fiber_helper *helper,
                                              void *a0, void *a1, void **reply, keel_error *error);

/* The fiber that this OS thread is running, or NULL. */
KEEL_API keel_fiber *keel_fiber_current(void);

KEEL_API keel_fiber_state keel_fiber_status(const keel_fiber *fiber);

/* A pointer for the program's own use. It starts as NULL. */
KEEL_API void *keel_fiber_data(const keel_fiber *fiber);
KEEL_API void keel_fiber_set_data(keel_fiber *fiber, void *data);

KEEL_API const keel_stack *keel_fiber_stack(const keel_fiber *fiber);

/* The anchor to name in each invocation of Keel's code on this fiber. */
KEEL_API keel_anchor *keel_fiber_anchor(keel_fiber *fiber);

/* Moves the calling thread's stack limit to the running fiber, or to its own stack if there is
 * none. Call it where a fiber starts, and after each switch that returns. */
KEEL_API void keel_fiber_set_limit(keel_thread *thread);

/* Whole aligned words of a stack, from `start` up to but not including `end`. */
typedef struct keel_live_range {
    void *const *start;
    void *const *end;
} keel_live_range;

/* For a collector: all that a fiber holds, in its frames, its saved registers, its `arg` and its
 * data. KEEL_INVALID if it is running, and KEEL_UNSUPPORTED if it stopped on some other stack, as
 * in keel_stack_call. */
KEEL_API keel_status keel_fiber_live_range(const keel_fiber *fiber, keel_live_range *range,
                                           keel_error *error);

/* `fiber` is NULL for the OS thread's own stack. */
typedef void keel_live_visitor(keel_fiber *fiber, keel_live_range range, void *user);

/* Visits what this OS thread holds: the running fiber with its registers, each fiber that waits,
 * and the thread's own stack. KEEL_UNSUPPORTED if any of them is on some other stack. */
KEEL_API keel_status keel_fiber_scan_thread(keel_live_visitor *visit, void *user,
                                            keel_error *error);

KEEL_END_DECLS

#include <keel/fiber_inline.h>

#endif
