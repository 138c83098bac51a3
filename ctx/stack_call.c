/* Calling a function on a stack, and catching its overflow. */
#include "sanitizers.h"
#include "stack_record.h"

#include <keel/host_ctx.h>

enum {
    /* A C compiler may probe this far above sp, which is then past the guard. */
    HIGHEST_PROBE = 1024
};

typedef struct call {
    keel_stack *stack;
    keel_stack_function *function;
    void *arg;
} call;

bool keel_stack_overflowed(const keel_stack *stack, const keel_fault *fault, bool latest)
{
    if (fault->kind != KEEL_FAULT_MEMORY || !stack->catches_overflow ||
        !keel_stack_guards(stack, fault->address))
        return false;
    if (!fault->sp)
        return latest;
    /* From any other stack, touching the guard is a stray pointer and not an overflow. */
    return fault->sp - (uintptr_t)stack->base < stack->size ||
           keel_stack_guards(stack, fault->sp) || fault->address - fault->sp <= HIGHEST_PROBE;
}

static bool take_overflow(keel_fault *fault, void *user)
{
    (void)user;
    for (const keel_stack *stack = keel_stacks_in_call; stack; stack = stack->next) {
        if (keel_stack_overflowed(stack, fault, stack == keel_stacks_in_call)) {
            keel_host_resume_after_fault(fault, stack->caller);
            return true;
        }
    }
    return false;
}

/* Threads that race add the same pair twice, which only counts it. */
keel_status keel_listen_once(_Atomic bool *added, keel_fault_listener *listener, keel_error *error)
{
    if (*added)
        return KEEL_OK;
    keel_status status = keel_fault_listen_last(listener, NULL, error);
    if (status == KEEL_OK)
        *added = true;
    return status;
}

keel_status keel_stack_listen_for_overflow(keel_error *error)
{
    static _Atomic bool added;
    keel_status status = keel_fault_prepare_thread(error);
    return status == KEEL_OK ? keel_listen_once(&added, take_overflow, error) : status;
}

keel_status keel_stack_catch_overflow(keel_stack *stack, keel_error *error)
{
    keel_status status = keel_stack_listen_for_overflow(error);
    if (status == KEEL_OK)
        stack->catches_overflow = true;
    return status;
}

static void *note_caller(keel_ctx *from, void *stack, void *job)
{
    ((keel_stack *)stack)->caller = from;
    return job;
}

static void *pass_on(keel_ctx *from, void *result, void *unused)
{
    (void)from;
    (void)unused;
    return result;
}

static void run_call(void *unused, void *first)
{
    (void)unused;
    const call *job = first;
    job->function(job->arg);
    keel_ctx_abort(job->stack->caller, pass_on, job->stack, NULL);
}

/* Never inlined, or a fiber that has moved might use its last OS thread's list. */
__attribute__((noinline)) keel_status
keel_stack_call(keel_stack *stack, keel_stack_function *function, void *arg, keel_error *error)
{
    if (!function)
        return keel_fail(error, KEEL_INVALID, "there is no function to call on the stack");
    if (stack->in_call)
        return keel_fail(error, KEEL_INVALID, "a call is already using this stack");
    keel_status status = stack->catches_overflow ? keel_fault_prepare_thread(error) : KEEL_OK;
    if (status != KEEL_OK)
        return status;
    keel_ctx *callee = keel_ctx_make(stack->base, stack->size, run_call, NULL);
    if (!callee)
        return keel_fail(error, KEEL_INVALID, "%zu bytes are too few for a call", stack->size);

    stack->in_call = true;
    stack->next = keel_stacks_in_call;
    keel_stacks_in_call = stack;

    call job = {stack, function, arg};
    keel_track outer, inner = {.base = stack->base, .size = stack->size};
    keel_track_switch(&outer, &inner);
    /* Lean, because a function that sets the rounding mode sets it for its caller too. */
    bool returned = keel_ctx_switch_lean(callee, note_caller, stack, &job) != NULL;
    keel_track_switch(&inner, &outer);
    keel_track_end(&inner);

    keel_stack_end_call(stack);
    if (returned)
        return KEEL_OK;
    keel_stack_forget_frames(stack);
    return keel_fail(error, KEEL_LIMIT, "stack overflow: all %zu bytes are in use", stack->size);
}
