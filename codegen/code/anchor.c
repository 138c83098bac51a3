/* What a host function can do to the invocations below it: walk their frames, or end the innermost.
 */
#include "code/walk.h"

/* Present only when the program runs under AddressSanitizer, however this library was built. */
extern void __asan_unpoison_memory_region(const volatile void *start, size_t size)
    __attribute__((weak));

void keel_raise(keel_anchor *anchor, keel_cause cause)
{
    keel_activation *activation = anchor->innermost;
    activation->invocation->cause = cause;
    activation->invocation->trap_pc = 0;

    /* ASan clears the frames that a longjmp abandons only on a stack that it has been told of. */
    const char *here = __builtin_frame_address(0);
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(here, (size_t)(activation->stack_mark - (uintptr_t)here));
    _longjmp(activation->raised, 1);
}

typedef struct walking {
    keel_frame_visitor *visit;
    void *user;
} walking;

static bool show(const walking *w, const keel_function *function, keel_addr within, keel_addr pc)
{
    const keel_function_info info = keel_function_describe(function, within);
    return w->visit(&info, pc, w->user);
}

static bool show_machine(const keel_machine_frame *frame, const keel_anchor *link, void *state)
{
    const keel_frame_shape *shape = frame->shape;
    const keel_fault *trap = link->innermost->trap;
    const bool is_at_trap = trap && trap->pc == shape->pc && !frame->held_at;
    return shape->is_stub || show(state, &shape->function, shape->pc - !is_at_trap, shape->pc);
}

static bool show_interpreted(const keel_interp_frame *frame, void *state)
{
    keel_function function;
    const keel_addr pc = (uintptr_t)frame->call;
    return !keel_function_in(frame->code, pc, &function) || show(state, &function, pc, pc);
}

void keel_walk(const keel_anchor *anchor, keel_frame_visitor *visit, void *user)
{
    walking w = {visit, user};
    keel_walk_stack(anchor, (keel_walk_steps){show_machine, show_interpreted, NULL}, &w);
}

keel_status keel_refuse_broken_walk(keel_error *error)
{
    return keel_fail(error, KEEL_INVALID,
                     "an invocation's frames cannot be found: it must leave for C through a call "
                     "that names the anchor, and stay within one heap");
}
