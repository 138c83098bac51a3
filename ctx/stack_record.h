/* A stack's record, as the pool and the fibers see it. */
#ifndef KEEL_STACK_RECORD_H
#define KEEL_STACK_RECORD_H

#include <keel/ctx.h>
#include <keel/fault.h>
#include <keel/stack.h>

/* A signal handler reads these, and with any other model the first access may allocate. */
#define KEEL_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum {
    KEEL_CACHE_LINE = 64
};

typedef struct keel_slab keel_slab;
typedef struct keel_stack_shelf keel_stack_shelf;

struct keel_stack {
    uint8_t *base; /* the guard ends here. keel/stack.h reads this word. */
    size_t size;
    size_t guard_size;
    /* A pointer, so that a program with no pool links none. */
    void (*dispose)(keel_stack *stack);
    keel_stack_pool *pool;     /* or NULL */
    keel_stack_shelf *shelves; /* the pool's */
    union {
        keel_slab *slab;                 /* with a pool */
        const keel_allocator *allocator; /* without one */
    };
    keel_stack *next;     /* among the stacks in a call, or among the free ones */
    keel_ctx *caller;     /* of the call in progress */
    unsigned valgrind_id; /* 0 if valgrind is not watching */
    bool is_watched;      /* by valgrind or a sanitizer */
    bool in_call;
    bool catches_overflow;
    bool pool_catches_overflow;
};

/* The stacks that this thread has calls on, the latest first. */
extern KEEL_THREAD_LOCAL keel_stack *keel_stacks_in_call;

/* Spreads the pages of addresses evenly over `bits` bits. */
KEEL_INLINE uint32_t keel_hash_page(const void *address, unsigned bits)
{
    return (uint32_t)((uintptr_t)address >> 12) * UINT32_C(0x9e3779b1) >> (32 - bits);
}

/* The second costs no frame pointer, but Clang 14 cannot compile it for every machine. */
#ifdef __clang__
#define KEEL_FRAME_ADDRESS() __builtin_frame_address(0)
#else
#define KEEL_FRAME_ADDRESS() __builtin_dwarf_cfa()
#endif

/* Overflows now, if the caller is within `room` bytes of the stack's `base`. */
KEEL_INLINE void keel_overflow_unless_room(volatile uint8_t *base, size_t room)
{
    if (KEEL_UNLIKELY((uintptr_t)KEEL_FRAME_ADDRESS() - (uintptr_t)base < room))
        base[-1] = 0;
}

/* The first and the last that happens to a stack's memory. `guard` is its lowest address. */
void keel_stack_open(keel_stack *stack, uint8_t *guard, size_t guard_size, size_t size);
void keel_stack_close(const keel_stack *stack);

/* Rounds a size up to whole pages. */
keel_status keel_stack_round_size(size_t *size, keel_error *error);

/* Tells the tools that whatever was on the stack is gone. */
void keel_stack_forget_frames(const keel_stack *stack);

void keel_stack_end_call(keel_stack *stack);

/* Whether `fault` is an overflow of `stack`, and one that it catches. A host with no port gives no
 * sp, and then it counts only if the stack was the `latest` to be entered. */
bool keel_stack_overflowed(const keel_stack *stack, const keel_fault *fault, bool latest);

/* Adds a listener for good, unless `*added` says that it is there. */
keel_status keel_listen_once(_Atomic bool *added, keel_fault_listener *listener, keel_error *error);

keel_status keel_stack_listen_for_overflow(keel_error *error);

#endif
