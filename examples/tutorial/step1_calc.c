/* Step 1: compiles an expression in x, and prints its values for x from 0 to 4. */
#include "jit.h"

#include <keel/invoke.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static keel_value only_x(parser *p, const token *name)
{
    if (strcmp(name->text, "x") != 0)
        refuse(p, name->line, "the only name is 'x'");
    return keel_param(p->fn, 0);
}

static keel_symbol build_formula(parser *p, keel_compiler *compiler)
{
    const keel_symbol f = keel_declare(compiler, "f", keel_sig_parse(compiler, "(i64) -> i64"));
    keel_export(compiler, f);
    p->fn = keel_fn_begin(compiler, f);
    p->name_value = only_x;
    const keel_value result = expression(p);
    expect(p, TOKEN_END, "an operator");
    keel_ret(p->fn, &result, 1);
    keel_fn_end(p->fn);
    return f;
}

static void tabulate(keel_heap *heap, keel_addr f, keel_error *error)
{
    for (uint64_t x = 0, y; x < 5; x++) {
        keel_invocation call = {.function = f, .args = &x, .results = &y};
        if (keel_invoke(heap, &call, error) != KEEL_OK)
            return;
        printf("f(%" PRIu64 ") = %" PRId64 "\n", x, (int64_t)y);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: tiny-calc EXPRESSION\n", stderr);
        return 2;
    }
    keel_error error = {.status = KEEL_OK};
    const source formula = {.text = argv[1], .size = strlen(argv[1]), .build = build_formula};
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    const keel_addr f = heap ? jit(heap, &formula, &error) : 0;
    if (f)
        tabulate(heap, f, &error);
    keel_heap_free(heap);
    return report("tiny-calc", &error);
}
