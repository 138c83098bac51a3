/* Stacks with a guard below them, pools of them, and calling a function on one.
 *
 * A stack is for one OS thread at a time, and whoever made or took it frees it. A call that makes
 * something fails with KEEL_INVALID for an impossible size, and otherwise with KEEL_NO_MEMORY or
 * KEEL_SYSTEM. A call that takes no error cannot fail. */
#ifndef KEEL_STACK_H
#define KEEL_STACK_H

#include <keel/alloc.h>
#include <keel/error.h>

KEEL_BEGIN_DECLS

typedef struct keel_stack keel_stack;

enum {
    /* The least that a guard spans. A larger frame can step over it, unless the frame is probed:
     * Keel's code does that, and so does C built with -fstack-clash-protection. */
    KEEL_STACK_GUARD_SIZE = 64 * 1024
};

/* A stack of at least `size` bytes, which cost nothing until they are used. NULL on failure. */
KEEL_API keel_stack *keel_stack_new(size_t size, const keel_allocator *allocator,
                                    keel_error *error);

/* Nothing may be running on the stack. One from a pool goes back to it. Accepts NULL. */
KEEL_API void keel_stack_free(keel_stack *stack);

/* The lowest usable address, and the number of bytes from there up: what keel_ctx_make asks for. */
KEEL_API void *keel_stack_base(const keel_stack *stack);
KEEL_API size_t keel_stack_size(const keel_stack *stack);

/* Whether `address` is in the guard. Safe in a signal handler. */
KEEL_API bool keel_stack_guards(const keel_stack *stack, keel_addr address);

/* From now on, overflowing this stack in keel_stack_call is an error and not a SIGSEGV. This adds a
 * listener to the fault dispatcher (keel/fault.h), which runs after those added by others: a fault
 * that one of them takes, such as a trap in generated code, stays theirs. Fails as
 * keel_fault_listen does. */
KEEL_API keel_status keel_stack_catch_overflow(keel_stack *stack, keel_error *error);

typedef void keel_stack_function(void *arg);

/* Calls `function(arg)` on the stack, and comes back when it returns. The function may use longjmp
 * within the stack, and may call on another stack. It must not leave by longjmp or an exception, or
 * come back on another OS thread. Fails with KEEL_INVALID if a call is already using the stack, and
 * on one that catches overflows as keel_fault_prepare_thread does.
 *
 * A caught overflow gives KEEL_LIMIT, and the stack can be used again. Its frames are abandoned as
 * by longjmp, with any lock that they hold, even one inside malloc. */
KEEL_API keel_status keel_stack_call(keel_stack *stack, keel_stack_function *function, void *arg,
                                     keel_error *error);

/* Carves stacks of one size from large mappings, and reuses them. Any thread may use a pool. */
typedef struct keel_stack_pool keel_stack_pool;

enum {
    KEEL_DEFAULT_STACK_SIZE = 256 * 1024,
    KEEL_DEFAULT_IDLE_SIZE = 64 * 1024 * 1024,
};

/* All zeros gives the defaults. */
typedef struct keel_stack_pool_options {
    size_t stack_size;
    size_t guard_size;   /* at least; by default KEEL_STACK_GUARD_SIZE */
    size_t idle_size;    /* free stacks of this many bytes keep their memory, and one per thread */
    bool catch_overflow; /* as keel_stack_catch_overflow on each stack, and for fibers too */
    bool no_light_guards;
    const keel_allocator *allocator;
} keel_stack_pool_options;

/* `options` is copied, and may be NULL. The caller frees the pool. NULL on failure, which with
 * `catch_overflow` may be that of keel_fault_listen. */
KEEL_API keel_stack_pool *keel_stack_pool_new(const keel_stack_pool_options *options,
                                              keel_error *error);

/* Also unmaps the stacks that have not come back. None may be running or in a keel_stack_call.
 * Accepts NULL. */
KEEL_API void keel_stack_pool_free(keel_stack_pool *pool);

/* A stack for keel_stack_free to give back. It may hold its last user's data. NULL on failure, and
 * never a stack without its guard. */
KEEL_API keel_stack *keel_stack_pool_take(keel_stack_pool *pool, keel_error *error);

/* Gives the memory of the free stacks back to the system, but for the one that each other OS thread
 * may keep at hand. */
KEEL_API void keel_stack_pool_trim(keel_stack_pool *pool);

/* If not, each stack takes two of the mappings that vm.max_map_count allows. */
KEEL_API bool keel_stack_pool_has_light_guards(const keel_stack_pool *pool);

/* A call is inlined. The name in parentheses, or its address, gives the exported function. */
KEEL_INLINE void *keel_stack_inline_base(const keel_stack *stack)
{
    return *(uint8_t *const *)(const void *)stack;
}

#define keel_stack_base(stack) keel_stack_inline_base(stack)

KEEL_END_DECLS

#endif
