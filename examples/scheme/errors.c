/* Entering generated code, and the ways in which it and the C around it go wrong. */
#include "routines.h"
#include "threads.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FRAMES_SHOWN = 5
};

scm fail(scm irritants, const char *format, ...)
{
    keel_error text;
    va_list arguments;
    va_start(arguments, format);
    keel_vfail(&text, KEEL_INVALID, format, arguments);
    va_end(arguments);
    state.failure = make_object(ERROR, ERROR_SLOTS);
    slots(state.failure)[ERROR_MESSAGE] = decode_string(text.message, strlen(text.message));
    slots(state.failure)[ERROR_IRRITANTS] = irritants;
    return FAILED;
}

static void show_line(const char *function, uint32_t line)
{
    fprintf(stderr, "    in %s, line %u\n", function, line);
}

/* Only the program's own functions have positions, which are lines. */
static bool show_frame(const keel_function_info *function, keel_addr pc, void *shown)
{
    (void)pc;
    if (!function->position)
        return true;
    show_line(function->name, function->position);
    return ++*(int *)shown < MOST_FRAMES_SHOWN;
}

static void begin_report(void)
{
    fflush(stdout);
    fputs("error: ", stderr);
    if (running != main_thread) {
        print(stderr, running->object, WRITE_BRIEFLY);
        fputs(": ", stderr);
    }
}

void abandon_again(void)
{
    if (!running || !running->recovery)
        exit(EXIT_FAILURE);
    if (!state.anchor->innermost)
        longjmp(*running->recovery, 1);
    keel_walk(state.anchor, show_frame, &(int){0});
    if (running == main_thread && vm.planned_line)
        show_line("top level", vm.planned_line);
    keel_raise(state.anchor, KEEL_TRAP_USER);
}

static _Noreturn void end_report(void)
{
    fputc('\n', stderr);
    abandon_again();
}

void abandon(const char *format, ...)
{
    begin_report();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    end_report();
}

void abandon_raised(scm raised)
{
    begin_report();
    if (!is(ERROR, raised)) {
        fputs("nothing handles ", stderr);
        print(stderr, raised, WRITE_BRIEFLY);
        end_report();
    }
    const scm message = slots(raised)[ERROR_MESSAGE];
    print(stderr, message, is(STRING, message) ? DISPLAY : WRITE_BRIEFLY);
    for (scm rest = slots(raised)[ERROR_IRRITANTS]; is(PAIR, rest); rest = cdr(rest)) {
        fputc(' ', stderr);
        print(stderr, car(rest), WRITE_BRIEFLY);
    }
    end_report();
}

void require(bool succeeded)
{
    if (!succeeded)
        abandon("%s", vm.error.message);
}

bool attempt(void (*action)(void *), void *argument)
{
    if (!running) { /* there is nothing to go back to, so abandoning ends the process */
        action(argument);
        return true;
    }
    jmp_buf recovery;
    jmp_buf *const outer = running->recovery;
    running->recovery = &recovery;
    if (setjmp(recovery)) {
        running->recovery = outer;
        running->extents = NIL;
        trim_stack();
        return false;
    }
    action(argument);
    running->recovery = outer;
    return true;
}

scm apply(scm procedure, scm arguments)
{
    const uint64_t args[2 + HELD_ARGUMENTS] = {0, 2, procedure, arguments};
    uint64_t pins[PIN_COUNT] = {[PIN_STATE] = (uintptr_t)&state, [PIN_FREE] = state.free};
    uint64_t result = 0;
    keel_invocation invocation = {.function = slots(routine_code(ROUTINE_APPLY))[CODE_ADDRESS],
                                  .args = args,
                                  .results = &result,
                                  .pins = pins,
                                  .anchor = state.anchor};
    const keel_status status = keel_invoke(vm.code, &invocation, &vm.error);
    if (invocation.cause == KEEL_TRAP_USER)
        longjmp(*running->recovery, 1);
    require(status == KEEL_OK);
    state.free = (uintptr_t)pins[PIN_FREE];
    return (scm)result;
}
