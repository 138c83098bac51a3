/* Guarded stacks. */
#include "sanitizers.h"
#include "shelves.h"
#include "valgrind.h"

#include <keel/bits.h>
#include <keel/vm.h>

KEEL_THREAD_LOCAL keel_stack *keel_stacks_in_call;

keel_status keel_stack_round_size(size_t *size, keel_error *error)
{
    if (*size == 0 || *size > PTRDIFF_MAX)
        return keel_fail(error, KEEL_INVALID, "a stack cannot have %zu bytes", *size);
    *size = (size_t)keel_align_up(*size, keel_vm_page_size());
    return KEEL_OK;
}

void keel_stack_open(keel_stack *stack, uint8_t *guard, size_t guard_size, size_t size)
{
    stack->base = guard + guard_size;
    stack->size = size;
    stack->guard_size = guard_size;
    stack->valgrind_id = VALGRIND_STACK_REGISTER(stack->base, stack->base + size - 1);
    stack->is_watched = stack->valgrind_id || keel_is_sanitized();
}

void keel_stack_close(const keel_stack *stack)
{
    keel_forget_frames(stack->base, stack->size);
    if (stack->valgrind_id)
        VALGRIND_STACK_DEREGISTER(stack->valgrind_id);
}

static void unmap(keel_stack *stack)
{
    keel_stack_close(stack);
    keel_vm_unmap(stack->base - stack->guard_size, stack->guard_size + stack->size);
    keel_release(stack->allocator, stack);
}

keel_stack *keel_stack_new(size_t size, const keel_allocator *allocator, keel_error *error)
{
    if (keel_stack_round_size(&size, error) != KEEL_OK)
        return NULL;
    keel_stack *stack = keel_allocate(allocator, sizeof *stack);
    if (!stack) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a stack");
        return NULL;
    }
    size_t guard_size = (size_t)keel_align_up(KEEL_STACK_GUARD_SIZE, keel_vm_page_size());
    uint8_t *guard = keel_vm_map_stack(guard_size, size, error);
    if (!guard) {
        keel_release(allocator, stack);
        return NULL;
    }
    stack->allocator = allocator;
    stack->dispose = unmap;
    keel_stack_open(stack, guard, guard_size, size);
    return stack;
}

void keel_stack_forget_frames(const keel_stack *stack)
{
    keel_forget_frames(stack->base, stack->size);
    (void)VALGRIND_MAKE_MEM_UNDEFINED(stack->base, stack->size);
}

/* Calls that switch among themselves can end in any order, so this searches. */
void keel_stack_end_call(keel_stack *stack)
{
    keel_stack **link = &keel_stacks_in_call;
    while (*link && *link != stack)
        link = &(*link)->next;
    if (*link)
        *link = stack->next;
    stack->in_call = false;
}

KEEL_INLINE void put_away(keel_stack *stack)
{
    stack->catches_overflow = stack->pool_catches_overflow;
    if (KEEL_LIKELY(stack->shelves))
        stack = keel_swap_with_shelf(stack->shelves, stack);
    if (KEEL_UNLIKELY(stack))
        stack->dispose(stack);
}

static __attribute__((noinline)) void free_with_care(keel_stack *stack)
{
    if (stack->in_call)
        keel_stack_end_call(stack);
    keel_stack_forget_frames(stack);
    put_away(stack);
}

__attribute__((noinline)) void keel_stack_free(keel_stack *stack)
{
    if (KEEL_LIKELY(stack && !stack->in_call && !stack->is_watched))
        put_away(stack);
    else if (stack)
        free_with_care(stack);
}

void *(keel_stack_base)(const keel_stack *stack)
{
    return stack->base;
}

size_t keel_stack_size(const keel_stack *stack)
{
    return stack->size;
}

bool keel_stack_guards(const keel_stack *stack, keel_addr address)
{
    return (keel_addr)(uintptr_t)stack->base - 1 - address < stack->guard_size;
}
