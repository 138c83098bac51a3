/* Finding the guard, if any, around the instruction that faulted. */
#include "ir/interp_guard.h"

#ifdef KEEL_HOST_PROCESSOR

static _Thread_local jmp_buf *volatile current_landing;

__attribute__((noinline)) void keel_guard_with(jmp_buf *landing)
{
    current_landing = landing;
}

static void land(void *landing)
{
    current_landing = NULL;
    _longjmp(*(jmp_buf *)landing, 1);
}

bool keel_interp_take_fault(keel_fault *fault)
{
    fault->escape = land;
    fault->escape_arg = current_landing;
    return fault->kind == KEEL_FAULT_MEMORY && fault->escape_arg;
}

#else

/* The linker marks the ends of a section whose name is an identifier. */
extern const keel_guarded_span __start_keel_guards[] __attribute__((weak, visibility("hidden")));
extern const keel_guarded_span __stop_keel_guards[] __attribute__((weak, visibility("hidden")));

bool keel_interp_take_fault(keel_fault *fault)
{
    if (fault->kind != KEEL_FAULT_MEMORY)
        return false;
    for (const keel_guarded_span *guard = __start_keel_guards; guard != __stop_keel_guards;
         guard++) {
        if (fault->pc >= guard->start && fault->pc < guard->end) {
            fault->pc = guard->landing | fault->pc_mode;
            return true;
        }
    }
    return false;
}

#endif
