/* What a host function can do to the invocations below it: walk their frames, or end the innermost.
 */
#include "code/activation.h"
#include "code/frames.h"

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

static bool visit_function(const keel_function *function, keel_addr pc, keel_frame_visitor *visit,
                           void *user)
{
    const keel_function_info info = keel_function_describe(function);
    return visit(&info, pc, user);
}

static bool walk_interpreted(const keel_activation *activation, keel_frame_visitor *visit,
                             void *user)
{
    for (const keel_interp_frame *frame = activation->exit_frame; frame; frame = frame->caller) {
        keel_function function;
        keel_addr pc = (uintptr_t)frame->call;
        if (keel_function_at(activation->heap, pc, &function) &&
            !visit_function(&function, pc, visit, user))
            return false;
    }
    return true;
}

static bool walk_generated(const keel_heap *heap, const keel_anchor *link,
                           keel_frame_visitor *visit, void *user)
{
    keel_machine_frame frame;
    for (bool found = keel_frame_at_exit(heap, link, &frame); found && !keel_frame_is_stub(&frame);
         found = keel_frame_step(&frame)) {
        if (!visit_function(&frame.function, frame.pc, visit, user))
            return false;
    }
    return true;
}

/* An activation holds frames of one tier: the interpreter enters machine code through a new one. */
void keel_walk(const keel_anchor *anchor, keel_frame_visitor *visit, void *user)
{
    keel_anchor link = *anchor;
    keel_host_flush_windows();
    for (const keel_activation *at = anchor->innermost; at; at = at->outer) {
        if (at->exit_frame ? !walk_interpreted(at, visit, user)
                           : !walk_generated(at->heap, &link, visit, user))
            return;
        link = (keel_anchor){at->outer_exit_sp, at->outer_exit_pc, at->outer_exit_link, at->outer};
    }
}
