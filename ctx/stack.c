/* Guarded stacks, calls on them, and catching their overflow. */
#include <keel/stack.h>

#include "host_ctx.h"
#include "sanitizers.h"

#include <keel/vm.h>

enum {
    HIGHEST_PROBE =
        1024 /* a C compiler may probe this far above sp, which is then past the guard */
};

struct keel_stack {
    const keel_allocator *allocator;
    uint8_t *base; /* the guard ends here */
    size_t size;
    size_t guard_size;
    bool catches_overflow;

    /* The call in progress, if `function` is set. */
    keel_stack_function *function;
    void *arg;
    keel_ctx *caller;
    keel_visit visit;
    keel_stack *next_in_use;
};

/* The stacks that this thread has calls on. A signal handler reads it, and with any other model the
 * first access to a thread-local variable may allocate. */
static _Thread_local keel_stack *in_use __attribute__((tls_model("initial-exec")));

keel_stack *keel_stack_new(size_t size, const keel_allocator *allocator, keel_error *error)
{
    if (size == 0 || size > PTRDIFF_MAX) {
        keel_fail(error, KEEL_INVALID, "a stack cannot have %zu bytes", size);
        return NULL;
    }
    keel_stack *stack = keel_allocate(allocator, sizeof *stack);
    if (!stack) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a stack");
        return NULL;
    }
    size_t page = keel_vm_page_size();
    stack->allocator = allocator;
    stack->size = (size_t)keel_align_up(size, page);
    stack->guard_size = (size_t)keel_align_up(KEEL_STACK_GUARD_SIZE, page);
    uint8_t *guard = keel_vm_map_stack(stack->guard_size, stack->size, error);
    if (!guard) {
        keel_release(allocator, stack);
        return NULL;
    }
    stack->base = guard + stack->guard_size;
    return stack;
}

void *keel_stack_base(const keel_stack *stack)
{
    return stack->base;
}

size_t keel_stack_size(const keel_stack *stack)
{
    return stack->size;
}

static keel_addr guard_start(const keel_stack *stack)
{
    return (uintptr_t)stack->base - stack->guard_size;
}

bool keel_stack_guards(const keel_stack *stack, keel_addr address)
{
    return address - guard_start(stack) < stack->guard_size;
}

static bool take_overflow(keel_fault *fault, void *user)
{
    (void)user;
    if (fault->kind != KEEL_FAULT_MEMORY)
        return false;
    for (const keel_stack *stack = in_use; stack; stack = stack->next_in_use) {
        /* From any other stack, touching the guard is a stray pointer and not an overflow. */
        bool running = fault->sp - guard_start(stack) < stack->guard_size + stack->size ||
                       fault->address - fault->sp <= HIGHEST_PROBE ||
                       (!fault->sp && stack == in_use);
        if (stack->catches_overflow && running && keel_stack_guards(stack, fault->address)) {
            keel_host_resume_after_fault(fault, stack->caller);
            return true;
        }
    }
    return false;
}

keel_status keel_stack_catch_overflow(keel_stack *stack, keel_error *error)
{
    if (stack->catches_overflow)
        return KEEL_OK;
    keel_status status = keel_fault_prepare_thread(error);
    if (status == KEEL_OK)
        status = keel_fault_listen_last(take_overflow, NULL, error);
    stack->catches_overflow = status == KEEL_OK;
    return status;
}

/* Calls that switch among themselves can end in any order, so this searches. */
static void end_call(keel_stack *stack)
{
    keel_stack **link = &in_use;
    while (*link && *link != stack)
        link = &(*link)->next_in_use;
    if (*link)
        *link = stack->next_in_use;
    stack->function = NULL;
}

void keel_stack_free(keel_stack *stack)
{
    if (!stack)
        return;
    if (stack->function)
        end_call(stack);
    if (stack->catches_overflow)
        keel_fault_unlisten(take_overflow, NULL);
    keel_forget_frames(stack->base, stack->size);
    keel_vm_unmap(stack->base - stack->guard_size, stack->guard_size + stack->size);
    keel_release(stack->allocator, stack);
}

static void *note_caller(keel_ctx *from, void *stack, void *unused)
{
    (void)unused;
    ((keel_stack *)stack)->caller = from;
    return NULL;
}

static void *pass_on(keel_ctx *from, void *result, void *unused)
{
    (void)from;
    (void)unused;
    return result;
}

static void run_call(void *arg, void *first)
{
    (void)first;
    keel_stack *stack = arg;
    stack->function(stack->arg);
    keel_ctx_abort(stack->caller, pass_on, stack, NULL);
}

keel_status keel_stack_call(keel_stack *stack, keel_stack_function *function, void *arg,
                            keel_error *error)
{
    if (!function)
        return keel_fail(error, KEEL_INVALID, "there is no function to call on the stack");
    if (stack->function)
        return keel_fail(error, KEEL_INVALID, "a call is already using this stack");
    keel_status status = stack->catches_overflow ? keel_fault_prepare_thread(error) : KEEL_OK;
    if (status != KEEL_OK)
        return status;

    stack->function = function;
    stack->arg = arg;
    stack->next_in_use = in_use;
    in_use = stack;
    keel_ctx *callee = keel_ctx_make(stack->base, stack->size, run_call, stack);

    keel_visit_begin(&stack->visit, stack->base, stack->size);
    /* Lean, because a function that sets the rounding mode sets it for its caller too. */
    bool returned = keel_ctx_switch_lean(callee, note_caller, stack, NULL) != NULL;
    keel_visit_end(&stack->visit);

    end_call(stack);
    if (returned)
        return KEEL_OK;
    keel_forget_frames(stack->base, stack->size);
    return keel_fail(error, KEEL_LIMIT, "stack overflow: all %zu bytes are in use", stack->size);
}
