/* Any calls of the builder, with any handles, give an error or else IR that prints, reads back,
 * compiles for the ports, and does the same on every tier. */
#include "guided/ir_oracle.h"
#include "script.h"

#include <keel/invoke.h>

/* What a call of each function in turn leaves behind. */
typedef struct outcome {
    keel_cause causes[MAX_FUNCTIONS];
    uint64_t results[MAX_FUNCTIONS][MAX_ARITY];
    uint64_t pins[MAX_FUNCTIONS][KEEL_MAX_PINS];
    arena arenas[MAX_FUNCTIONS];
} outcome;

/* One playing of the input. `object` is NULL if it was refused. */
typedef struct trial {
    script script;
    const keel_object *object;
} trial;

static keel_heap *heap;
static arena memory;

int LLVMFuzzerInitialize(int *argc, char ***argv) /* NOLINT(readability-non-const-parameter) */
{
    (void)argc;
    (void)argv;
    heap = keel_heap_new(keel_host_space(), NULL, NULL);
    return 0;
}

/* Free its compiler. */
static void play(trial *t, const uint8_t *data, size_t size, keel_compiler_options options)
{
    options.pin_count = SCRIPT_PINS;
    *t = (trial){.script = {.next = data, .end = data + size, .arena = &memory}};
    t->script.compiler = keel_compiler_new(&options, NULL);
    require(t->script.compiler, "there is no compiler", "");
    play_script(&t->script);
    t->object = keel_compiler_finish(t->script.compiler);
    const keel_error *error = keel_compiler_error(t->script.compiler);
    require(t->object ? error->status == KEEL_OK : error->status != KEEL_OK && error->message[0],
            "the object and the error disagree", error->message);
}

static void call_function(const function *f, const keel_code *code, uint32_t index, outcome *out)
{
    uint64_t args[MAX_ARITY];
    for (uint32_t i = 0; i < f->held.param_count; i++) {
        const uint64_t bits = i % 3 ? UINT64_C(0x9e3779b97f4a7c15) * i : i + 1;
        args[i] = keel_type_size(f->held.params[i], sizeof(void *)) == 4 ? (uint32_t)bits : bits;
    }
    memory = (arena){.cells = {1, UINT64_MAX, UINT64_C(0x0123456789abcdef)}};
    keel_invocation invocation = {.function = keel_code_address(code, f->symbol),
                                  .args = args,
                                  .results = out->results[index],
                                  .pins = out->pins[index]};
    keel_error error = {0};
    const keel_status status = keel_invoke(heap, &invocation, &error);
    require(status == KEEL_OK || status == KEEL_TRAPPED, "it cannot be invoked", error.message);
    out->causes[index] = invocation.cause;
    memcpy(out->arenas[index].cells, memory.cells, sizeof memory.cells);
    out->arenas[index].steps = memory.steps;
}

static void run(const trial *t, outcome *out)
{
    memset(out, 0, sizeof *out);
    keel_error error = {0};
    keel_code *code = keel_heap_place(heap, t->object, NULL, 0, &error);
    require(code, "it cannot be placed", error.message);
    for (uint32_t i = 0; i < t->script.function_count; i++)
        call_function(&t->script.functions[i], code, i, out);
    keel_code_free(code);
}

/* `expected` is NULL if the code is not to be run. */
static void check_way(const uint8_t *data, size_t size, keel_compiler_options options,
                      const char *printed, const outcome *expected)
{
    trial t;
    play(&t, data, size, options);
    const keel_error *error = keel_compiler_error(t.script.compiler);
    require(t.object || !printed || t.script.was_reset || is_fair_refusal(error, options.target),
            "a port refuses what the verifier accepts", error->message);
    if (t.object && expected) {
        outcome found;
        run(&t, &found);
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the padding is zeros */
        require(memcmp(&found, expected, sizeof found) == 0,
                options.tier == KEEL_TIER_OPT ? "opt differs from the interpreter on"
                                              : "fast differs from the interpreter on",
                printed);
    }
    keel_compiler_free(t.script.compiler);
}

/* The first byte chooses a port. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const uint8_t way = *data++;
    size--;
    keel_printer *printer = keel_printer_new(NULL, NULL);
    trial first;
    play(&first, data, size,
         (keel_compiler_options){
             .tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer});
    const char *printed = first.object && !first.script.is_forged && !first.script.was_reset
                              ? keel_printer_text(printer, first.script.compiler, NULL, 0, NULL)
                              : NULL;
    if (printed)
        require_round_trip(printed);
    check_way(data, size, way_to_compile(way), printed, NULL);

    if (printed && !first.script.is_unsafe && keel_target_host()) {
        outcome expected;
        run(&first, &expected);
        keel_compiler_options host = {.target = keel_target_host(),
                                      .features = way % 2 ? keel_host_features() : 0};
        check_way(data, size, host, printed, &expected);
        host.tier = KEEL_TIER_OPT;
        check_way(data, size, host, printed, &expected);
    }
    keel_compiler_free(first.script.compiler);
    keel_printer_free(printer);
    return 0;
}
