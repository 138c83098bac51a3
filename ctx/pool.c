/* The pool of stacks. A free stack is warm, and keeps its pages, or cold, and has given them back.
 * A slab whose stacks are all cold is unmapped, which frees its page tables too. */
#include "shelves.h"
#include "valgrind.h"

#include <keel/bits.h>
#include <keel/fiber.h>
#include <keel/vm.h>

#include <pthread.h>

enum {
    FIRST_SLAB_STACKS = 8,
    LARGEST_SLAB = 64 * 1024 * 1024,
    /* The stack that work under the lock may need, to bind a symbol and to format an error. */
    LOCK_RESERVE = 8 * 1024,
};

/* A ring. The slabs that have a stack to give come first. */
typedef struct ring {
    struct ring *next;
    struct ring *previous;
} ring;

/* It lies at the start of its own mapping, so that it goes back to the system with the rest. */
struct keel_slab {
    ring link;
    keel_stack *cold;
    size_t capacity;
    size_t carved; /* the rest have no guard yet */
    size_t held;   /* those that are in use or warm */
    keel_stack stacks[];
};

struct keel_stack_pool {
    keel_stack_pool_options options;
    size_t stride;
    bool light;
    keel_stack_shelf shelves[1 << KEEL_SHELF_BITS];

    pthread_mutex_t lock;
    keel_stack *warm;
    size_t warm_room;
    ring slabs;
    size_t capacity; /* of all slabs */
};

static void need_room_on(const keel_stack *stack)
{
    if (stack && stack->catches_overflow)
        keel_overflow_unless_room(stack->base,
                                  stack->size / 2 < LOCK_RESERVE ? stack->size / 2 : LOCK_RESERVE);
}

/* A caught overflow under the lock would leave it held for ever, so that is brought forward. */
static void lock(keel_stack_pool *pool)
{
    const keel_fiber *fiber = keel_fiber_current();
    need_room_on(fiber ? keel_fiber_stack(fiber) : NULL);
    need_room_on(keel_stacks_in_call);
    pthread_mutex_lock(&pool->lock);
}

static void unlink_slab(keel_slab *slab)
{
    slab->link.previous->next = slab->link.next;
    slab->link.next->previous = slab->link.previous;
}

static void link_slab(keel_slab *slab, ring *after)
{
    slab->link = (ring){.next = after->next, .previous = after};
    after->next->previous = &slab->link;
    after->next = &slab->link;
}

static keel_slab *first_slab(const keel_stack_pool *pool)
{
    return (keel_slab *)pool->slabs.next;
}

static bool has_slabs(const keel_stack_pool *pool)
{
    return pool->slabs.next != &pool->slabs;
}

static bool is_exhausted(const keel_slab *slab)
{
    return slab->held == slab->capacity;
}

static void push(keel_stack **list, keel_stack *stack)
{
    stack->next = *list;
    *list = stack;
}

static keel_stack *pop(keel_stack **list)
{
    keel_stack *stack = *list;
    *list = stack->next;
    return stack;
}

/* A new slab doubles the pool, so that a small pool takes little address space. */
static size_t next_capacity(const keel_stack_pool *pool)
{
    size_t wanted = pool->capacity > FIRST_SLAB_STACKS ? pool->capacity : FIRST_SLAB_STACKS;
    size_t most = pool->stride < LARGEST_SLAB ? LARGEST_SLAB / pool->stride : 1;
    return wanted < most ? wanted : most;
}

static size_t header_size(size_t capacity)
{
    return (size_t)keel_align_up(sizeof(keel_slab) + capacity * sizeof(keel_stack),
                                 keel_vm_page_size());
}

static size_t slab_size(const keel_stack_pool *pool, size_t capacity)
{
    return header_size(capacity) + capacity * pool->stride;
}

static keel_slab *add_slab(keel_stack_pool *pool, keel_error *error)
{
    size_t capacity = next_capacity(pool);
    keel_slab *slab = NULL;
    while (!(slab = keel_vm_map_slab(slab_size(pool, capacity), capacity > 1 ? NULL : error))) {
        capacity /= 2;
        if (capacity == 0)
            return NULL;
    }
    slab->capacity = capacity;
    pool->capacity += capacity;
    link_slab(slab, &pool->slabs);
    return slab;
}

static void remove_slab(keel_stack_pool *pool, keel_slab *slab)
{
    unlink_slab(slab);
    pool->capacity -= slab->capacity;
    for (size_t i = 0; i < slab->carved; i++)
        keel_stack_close(&slab->stacks[i]);
    keel_vm_unmap(slab, slab_size(pool, slab->capacity));
}

static void give_back(keel_stack *stack);

static keel_stack *carve(keel_stack_pool *pool, keel_slab *slab, keel_error *error)
{
    uint8_t *guard = (uint8_t *)slab + header_size(slab->capacity) + slab->carved * pool->stride;
    if (keel_vm_guard(guard, pool->options.guard_size, pool->light, error) != KEEL_OK)
        return NULL;
    keel_stack *stack = &slab->stacks[slab->carved++];
    keel_stack_open(stack, guard, pool->options.guard_size, pool->options.stack_size);
    stack->dispose = give_back;
    stack->pool = pool;
    stack->slab = slab;
    stack->shelves = pool->shelves;
    stack->catches_overflow = stack->pool_catches_overflow = pool->options.catch_overflow;
    return stack;
}

static keel_stack *take_from_slab(keel_stack_pool *pool, keel_error *error)
{
    keel_slab *slab = first_slab(pool);
    if (!has_slabs(pool) || is_exhausted(slab))
        slab = add_slab(pool, error);
    if (!slab)
        return NULL;
    keel_stack *stack = slab->cold ? pop(&slab->cold) : carve(pool, slab, error);
    if (!stack) {
        if (slab->held == 0)
            remove_slab(pool, slab);
        return NULL;
    }
    slab->held++;
    if (is_exhausted(slab)) {
        unlink_slab(slab);
        link_slab(slab, pool->slabs.previous);
    }
    return stack;
}

static __attribute__((noinline)) keel_stack *take_with_lock(keel_stack_pool *pool,
                                                            keel_error *error)
{
    lock(pool);
    pool->warm_room += pool->warm != NULL;
    keel_stack *stack = pool->warm ? pop(&pool->warm) : take_from_slab(pool, error);
    pthread_mutex_unlock(&pool->lock);
    return stack;
}

__attribute__((noinline)) keel_stack *keel_stack_pool_take(keel_stack_pool *pool, keel_error *error)
{
    keel_stack *stack = keel_swap_with_shelf(pool->shelves, NULL);
    return KEEL_LIKELY(stack) ? stack : take_with_lock(pool, error);
}

/* The lock is not held, since other threads need not wait for the kernel. */
static void cool(keel_stack_pool *pool, keel_stack *stack)
{
    keel_slab *slab = stack->slab;
    keel_vm_discard(stack->base, stack->size);
    lock(pool);
    push(&slab->cold, stack);
    if (--slab->held == 0) {
        remove_slab(pool, slab);
    } else {
        unlink_slab(slab);
        link_slab(slab, &pool->slabs);
    }
    pthread_mutex_unlock(&pool->lock);
}

/* For a stack that has no room on this thread's shelf. */
static __attribute__((noinline)) void give_back(keel_stack *stack)
{
    keel_stack_pool *pool = stack->pool;
    keel_stack_shelf *vacant = keel_shelf_for_this_thread(pool->shelves);
    lock(pool);
    bool stays_warm = !vacant->owner || pool->warm_room > 0;
    if (!vacant->owner) {
        vacant->owner = keel_this_thread();
        vacant->stack = stack;
    } else if (stays_warm) {
        pool->warm_room--;
        push(&pool->warm, stack);
    }
    pthread_mutex_unlock(&pool->lock);
    if (!stays_warm)
        cool(pool, stack);
}

__attribute__((noinline)) void keel_stack_pool_trim(keel_stack_pool *pool)
{
    keel_stack *idle = NULL, *spare = keel_swap_with_shelf(pool->shelves, NULL);
    if (spare)
        push(&idle, spare);
    lock(pool);
    for (; pool->warm; pool->warm_room++)
        push(&idle, pop(&pool->warm));
    pthread_mutex_unlock(&pool->lock);
    while (idle)
        cool(pool, pop(&idle));
}

static keel_status settle(keel_stack_pool_options *options, keel_error *error)
{
    if (!options->stack_size)
        options->stack_size = KEEL_DEFAULT_STACK_SIZE;
    if (!options->guard_size)
        options->guard_size = KEEL_STACK_GUARD_SIZE;
    if (!options->idle_size)
        options->idle_size = KEEL_DEFAULT_IDLE_SIZE;
    if (options->guard_size > PTRDIFF_MAX / 2)
        return keel_fail(error, KEEL_INVALID, "a guard cannot have %zu bytes", options->guard_size);
    keel_stack_round_size(&options->guard_size, NULL);
    keel_status status = keel_stack_round_size(&options->stack_size, error);
    /* Stacks an even number of pages apart would share a fraction of the TLB's sets. */
    size_t page = keel_vm_page_size();
    if ((options->guard_size + options->stack_size) / page % 2 == 0)
        options->guard_size += page;
    if (status == KEEL_OK && options->catch_overflow)
        status = keel_stack_listen_for_overflow(error);
    return status;
}

keel_stack_pool *keel_stack_pool_new(const keel_stack_pool_options *options, keel_error *error)
{
    keel_stack_pool_options settled = options ? *options : (keel_stack_pool_options){0};
    if (settle(&settled, error) != KEEL_OK)
        return NULL;
    keel_stack_pool *pool = keel_allocate(settled.allocator, sizeof *pool);
    if (!pool) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a pool of stacks");
        return NULL;
    }
    pool->options = settled;
    pool->stride = settled.guard_size + settled.stack_size;
    /* Valgrind does not know of light guards, and would read them itself. */
    pool->light = !settled.no_light_guards && !RUNNING_ON_VALGRIND && keel_vm_has_light_guards();
    pool->warm_room = settled.idle_size / settled.stack_size;
    pool->slabs = (ring){&pool->slabs, &pool->slabs};
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void keel_stack_pool_free(keel_stack_pool *pool)
{
    if (!pool)
        return;
    while (has_slabs(pool))
        remove_slab(pool, first_slab(pool));
    pthread_mutex_destroy(&pool->lock);
    keel_release(pool->options.allocator, pool);
}

bool keel_stack_pool_has_light_guards(const keel_stack_pool *pool)
{
    return pool->light;
}
