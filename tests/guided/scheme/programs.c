/* Gives any text to keel-scheme's reader, expander and compiler, as the body of a `let`.
 *
 * What is read must be read again from what `write` makes of it. Keel must accept all the IR, and
 * the program must print the same on both tiers. Inputs share a world, so none may change a global.
 */
#include "failures/support/wrap.h"
#include "guided/fuzzer.h"
#include "guided/insist.h"
#include "primitives.h"
#include "read.h"
#include "threads.h"
#include "units.h"

#include <keel/targets.h>

#include <stdlib.h>
#include <string.h>

enum {
    FUEL = 2000, /* polls, and steps of C that might not end */
    INPUTS_PER_WORLD = 2000,
    HEAP_BYTES = 32 << 20,
    STACK_BYTES = 64 << 20,
    LARGEST_OBJECT = 10000,
};

static int fuel;
static bool is_cut_short; /* at a point that may differ between the tiers */

static void burn_fuel(void)
{
    is_cut_short |= --fuel < 0;
    if (fuel < 0)
        abandon("out of fuel");
}

/* ---- The linker puts these in front of the VM's own ---- */

WRAP(void, answer_poll, void)
{
    __real_answer_poll();
    keel_thread_request(&state.os_thread, 1);
    burn_fuel();
}

WRAP(void, check_progress, void)
{
    __real_check_progress();
    burn_fuel();
}

WRAP(scm, call_primitive, scm number, int32_t count)
{
    static const char *const barred[] = {"exit",     "save-image",    "spawn", "current-second",
                                         "gc-count", "compile-count", "gc"};
    const char *name = primitive_at(number)->name;
    for (size_t i = 0; i < KEEL_COUNT(barred); i++)
        if (strcmp(name, barred[i]) == 0)
            abandon("%s is barred", name);
    if (strncmp(name, "make-", 5) == 0 && count > 0 && is(FIXNUM, state.area[0]) &&
        integer_of(state.area[0]) > LARGEST_OBJECT)
        abandon("too large");
    return __real_call_primitive(number, count);
}

WRAP(void, stop_inlining, scm symbol)
{
    abandon("%s is a global", name_of(symbol));
}

WRAP(void, require, bool succeeded)
{
    insist(succeeded, vm.error.message);
}

WRAP(void, start_heap, void)
{
    if (!state.free)
        __real_start_heap();
}

/* ---- Each input ---- */

typedef struct text {
    char *bytes;
    size_t size;
} text;

static scm read_all(text t)
{
    source in = {.at = t.bytes, .end = t.bytes + t.size, .name = "input", .line = 1};
    list_builder forms = {NIL, NIL};
    for (scm form; (form = read_datum(&in)) != END_OF_FILE;)
        append_item(&forms, form);
    return forms.first;
}

static void write_all(void *input)
{
    for (scm rest = read_all(*(text *)input); rest != NIL; rest = cdr(rest)) {
        print(stdout, car(rest), WRITE);
        putchar('\n');
    }
}

static void run_all(void *input)
{
    const scm body = cons(NIL, read_all(*(text *)input));
    print(stdout, evaluate_form(cons(fresh("let"), body), 1), WRITE);
}

/* All that the action prints, errors included. Free it. */
static text output_of(void (*action)(void *), text input, bool *succeeded)
{
    text output;
    FILE *const true_output = stdout, *const true_errors = stderr;
    stdout = stderr = open_memstream(&output.bytes, &output.size);
    fuel = FUEL;
    keel_thread_request(&state.os_thread, 1);
    *succeeded = attempt(action, &input);
    fclose(stdout);
    stdout = true_output;
    stderr = true_errors;
    return output;
}

static void insist_on_same(text a, text b, const char *what)
{
    const bool is_same = a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
    insist(is_same || is_cut_short || strstr(a.bytes, "out of memory") ||
               strstr(b.bytes, "out of memory"),
           what);
    free(a.bytes);
    free(b.bytes);
}

static void *try_input(void *self, void *first)
{
    (void)first;
    const text input = *(text *)self;
    keel_fiber_set_limit(&state.os_thread);
    if (is_collection_due())
        collect(FALSE);
    is_cut_short = false;
    bool is_read = false, has_run = false;
    const text written = output_of(write_all, input, &is_read);
    if (!is_read) {
        free(written.bytes);
        return NULL;
    }
    insist_on_same(written, output_of(write_all, written, &is_read), "`write` is misread");

    vm.compiler.tier = KEEL_TIER_FAST;
    const text soonest = output_of(run_all, input, &has_run);
    vm.compiler.tier = KEEL_TIER_OPT;
    insist_on_same(soonest, output_of(run_all, input, &has_run), "the tiers disagree");
    return NULL;
}

/* Code that makes closures is never freed, and nor are symbols. */
static void renew_world(void)
{
    if (vm.code)
        keel_heap_free(vm.code);
    keel_keeper_free(vm.keeper);
    vm = (machine){.compiler = {.target = keel_target_host(),
                                .features = keel_host_features(),
                                .pin_count = PIN_COUNT,
                                .checks_allocation = true},
                   .heap_limit = HEAP_BYTES,
                   .stack_limit = STACK_BYTES,
                   .collections = vm.collections};
    state.failure = FALSE;
    start_world();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint64_t inputs;
    if (inputs++ % INPUTS_PER_WORLD == 0)
        renew_world();
    text input = {memcpy(malloc(size + 1), data, size), size};
    run_main_thread(try_input, &input);
    free(input.bytes);
    return 0;
}
