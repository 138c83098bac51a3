/* Seeded parallel programs, with calls, recursion and spills, on both machines and interpreted. */
#include "guest.h"

#include <keel/par_op.h>

#include <stdlib.h>

enum {
    SEEDS = 60,
    FUNCTIONS = 4,
    MOST_PASSED = 20,
    MOST_VALUES = 1024,
    BYTES = MOST_PASSED * KEEL_PAR_BYTES,
};

typedef struct writer {
    FILE *out;
    uint64_t state;
    uint32_t params[FUNCTIONS], results[FUNCTIONS];
    uint32_t variables;
    uint32_t names; /* of values and labels */
    uint32_t calls_left;
    uint32_t visible[MOST_VALUES];
    uint32_t visible_count;
} writer;

#define SAY(w, ...) fprintf((w)->out, __VA_ARGS__)

static uint32_t below(writer *w, uint32_t limit)
{
    w->state = w->state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)((w->state >> 32) * limit >> 32);
}

static void operands(writer *w, uint32_t count, const char *before)
{
    for (uint32_t i = 0; i < count; i++, before = ", ") {
        const uint32_t kind = below(w, 12);
        if (kind == 0)
            SAY(w, "%s%u:par", before, below(w, 2) ? below(w, 3) : below(w, 1 << 16));
        else if (kind < 4)
            SAY(w, "%s$x%u", before, below(w, w->variables));
        else
            SAY(w, "%s%%v%u", before, w->visible[below(w, w->visible_count)]);
    }
}

/* Names the next `count` values, which `reveal` then lets operands use. */
static void define(writer *w, uint32_t count, const char *before, const char *type)
{
    for (uint32_t i = 0; i < count; i++, before = ", ")
        SAY(w, "%s%%v%u%s", before, w->names++, type);
}

static void reveal(writer *w, uint32_t count)
{
    for (uint32_t i = 0; i < count && w->visible_count < MOST_VALUES; i++)
        w->visible[w->visible_count++] = w->names - count + i;
}

static void write_operation(writer *w)
{
    const keel_par_op op = below(w, 3) ? (keel_par_op)below(w, KEEL_PAR_OP_COUNT) : KEEL_PAR_XOR;
    const uint32_t n = w->names++;
    if (op == KEEL_PAR_SPLAT) {
        SAY(w, " %%v%u = select %%depth", n);
        operands(w, 2, ", ");
    } else {
        SAY(w, " %%%c%u = %s", keel_par_reduces(op) ? 's' : 'v', n, keel_par_ops[op].name);
        operands(w, keel_par_ops[op].operand_count, " ");
    }
    if (keel_par_reduces(op))
        SAY(w, "\n %%v%u = splat %%s%u", n, n);
    SAY(w, "\n");
    reveal(w, 1);
}

/* Makes the values from `first` on count, and so keeps them all alive until here. */
static void gather(writer *w, uint32_t first)
{
    for (uint32_t i = first; i < w->visible_count; i++) {
        const uint32_t x = below(w, w->variables);
        SAY(w, " $x%u = %s $x%u, %%v%u\n", x, i % 2 ? "add" : "xor", x, w->visible[i]);
    }
}

static void write_call(writer *w)
{
    const uint32_t callee = below(w, FUNCTIONS);
    define(w, w->results[callee], " ", "");
    SAY(w, " = call @f%u(%%less, %%memory", callee);
    operands(w, w->params[callee], ", ");
    SAY(w, ")\n");
    reveal(w, w->results[callee]);
}

static void write_run(writer *w, uint32_t nesting);

/* A call, a loop, or a part that depends on the lanes. */
static void write_inner(writer *w, uint32_t nesting)
{
    const uint32_t outer = w->visible_count;
    const uint32_t n = w->names++;
    const uint32_t kind = below(w, 3);
    if (kind == 0) {
        SAY(w, " $i%u = 2\nagain%u:\n", nesting, n);
    } else if (kind == 1 && w->calls_left) {
        w->calls_left--;
        SAY(w, " jump_unless %%depth, past%u\n", n);
        write_call(w);
    } else {
        SAY(w, " %%s%u = reduce_add", n);
        operands(w, 1, " ");
        SAY(w, "\n jump_if any_bits %%s%u, 64, past%u\n", n, n);
    }
    write_run(w, nesting + 1);
    gather(w, outer);
    if (kind == 0)
        SAY(w, " $i%u = sub $i%u, 1\n jump_if $i%u, again%u\n", nesting, nesting, nesting, n);
    SAY(w, "past%u:\n", n);
    w->visible_count = outer;
}

static void write_run(writer *w, uint32_t nesting)
{
    for (uint32_t count = below(w, 30 >> nesting); count > 0; count--) {
        const uint32_t kind = below(w, 12);
        if (kind < 2 && nesting < 2) {
            write_inner(w, nesting);
        } else if (kind == 2) {
            define(w, 1, " ", ": par");
            SAY(w, " = load [%%memory + %u]\n", below(w, MOST_PASSED) * KEEL_PAR_BYTES);
            reveal(w, 1);
        } else if (kind == 3) {
            SAY(w, " $x%u =", below(w, w->variables));
            operands(w, 1, " ");
            SAY(w, "\n");
        } else {
            write_operation(w);
        }
    }
}

/* Each variable goes into memory, which the test compares. */
static void write_function(writer *w, uint32_t self)
{
    const uint32_t other = below(w, FUNCTIONS);
    w->variables = 1 + below(w, below(w, 4) ? 8 : 80);
    w->calls_left = 2;
    w->visible_count = 0;
    SAY(w, "func @f%u keel (%%depth: i32, %%memory: ptr", self);
    define(w, w->params[self], ", ", ": par");
    reveal(w, w->params[self]);
    for (uint32_t i = 0; i < w->results[self]; i++)
        SAY(w, i ? ", par" : ") -> (par");
    SAY(w, ") {\n var $i0: i32, $i1: i32\n %%less = sub %%depth, 1\n");
    for (uint32_t i = 0; i < w->variables; i++)
        SAY(w, " var $x%u: par\n", i);
    write_run(w, 0);
    gather(w, w->params[self]);
    for (uint32_t i = 0; i < w->variables; i++) {
        const uint32_t at = below(w, MOST_PASSED) * KEEL_PAR_BYTES;
        SAY(w, " %%old%u: par = load [%%memory + %u]\n %%new%u = add %%old%u, $x%u\n", i, at, i, i,
            i);
        SAY(w, " store [%%memory + %u], %%new%u\n", at, i);
    }
    if (w->results[other] == w->results[self]) {
        SAY(w, " jump_unless %%depth, end\n tail_call @f%u(%%less, %%memory", other);
        operands(w, w->params[other], ", ");
        SAY(w, ")\nend:\n");
    }
    operands(w, w->results[self], " ret ");
    SAY(w, "\n}\n");
}

static char *write_program(uint64_t seed)
{
    char *text = NULL;
    size_t size = 0;
    writer w = {.out = open_memstream(&text, &size), .state = seed};
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        w.params[i] = 1 + below(&w, below(&w, 2) ? 4 : MOST_PASSED);
        w.results[i] = 1 + below(&w, below(&w, 3) ? 3 : MOST_PASSED);
    }
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        write_function(&w, i);
    SAY(&w, "func @main(%%memory: ptr) {\n");
    for (uint32_t i = 0; i < w.params[0]; i++)
        SAY(&w, " %%a%u: par = load [%%memory + %u]\n", i, i * KEEL_PAR_BYTES);
    define(&w, w.results[0], " ", "");
    SAY(&w, " = call @f0(3, %%memory");
    for (uint32_t i = 0; i < w.params[0]; i++)
        SAY(&w, ", %%a%u", i);
    SAY(&w, ")\n");
    for (uint32_t i = 0; i < w.results[0]; i++)
        SAY(&w, " store [%%memory + %u], %%v%u\n", i * KEEL_PAR_BYTES, w.names - w.results[0] + i);
    SAY(&w, " ret\n}\n");
    fclose(w.out);
    return text;
}

typedef struct lanes {
    uint16_t all[BYTES / 2];
} lanes;

/* What the program leaves in memory. Returns its text as the printer has it. */
static char *run(const char *source, keel_space *space, keel_compiler_options how, lanes *memory)
{
    keel_error error;
    keel_printer *printer = keel_printer_new(NULL, NULL);
    how.inspect = keel_printer_inspect;
    how.user = printer;
    keel_text *text =
        keel_text_read(source, strlen(source), &(keel_text_options){"random", how, true}, &error);
    cr_assert_not_null(text, "%s", error.message);
    keel_heap *heap = keel_heap_new(space, NULL, NULL);
    const keel_code *code = keel_heap_place(heap, text->object, NULL, 0, NULL);
    keel_addr at = 0;
    cr_assert(code && space->map(space, BYTES, KEEL_ACCESS_WRITE, &at, NULL) == KEEL_OK);
    uint8_t *bytes = space->view(space, at, BYTES);
    writer noise = {.state = 1};
    for (size_t i = 0; i < KEEL_COUNT(memory->all); i++)
        keel_write(bytes + 2 * i, 2, space->machine->byte_order, below(&noise, 1 << 16));
    keel_invocation call = {.function = keel_code_find(code, "main"), .args = &at};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_OK, "%s", error.message);
    for (size_t i = 0; i < KEEL_COUNT(memory->all); i++)
        memory->all[i] = (uint16_t)keel_read(bytes + 2 * i, 2, space->machine->byte_order);

    char *printed = strdup(keel_printer_text(printer, text->compiler, NULL, 0, NULL));
    space->unmap(space, at, BYTES);
    keel_heap_free(heap);
    keel_text_free(text);
    keel_printer_free(printer);
    return printed;
}

/* One machine runs the source, and the other what the printer made of it. */
Test(abacus, random_programs_agree_with_the_interpreter_lane_for_lane)
{
    guest g = open_space("abacus");
    for (uint64_t seed = 0; seed < SEEDS * batch_count(); seed++) {
        lanes expected, found;
        char *texts[2] = {write_program(seed)};
        texts[1] = run(texts[0], keel_host_space(),
                       (keel_compiler_options){.tier = KEEL_TIER_INTERP}, &expected);
        for (keel_features features = 0; features < 2; features++) {
            const keel_compiler_options how = {.target = g.target,
                                               .features = features,
                                               .tier = seed % 3 ? KEEL_TIER_FAST : KEEL_TIER_OPT};
            free(run(texts[(seed + features) % 2], g.space, how, &found));
            cr_assert(memcmp(&found, &expected, sizeof found) == 0, "seed %u, features %u",
                      (unsigned)seed, (unsigned)features);
        }
        free(texts[0]);
        free(texts[1]);
    }
    close_guest(&g);
}
