/* A copying collector for this function, which keeps a number in a box in each of its frames:
 *
 *     sum(n) = let box = new_box(n) in (n == 0 ? 0 : sum(n - 1)) + box.value
 *
 * The heap is so small that the boxes move while the frames hold them. */
#include <keel/ir.h>
#include <keel/roots.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct box {
    struct box *copy; /* during a collection */
    intptr_t value;
} box;

enum {
    BOXES = 64
};

static box spaces[2][BOXES];
static size_t used, collections;
static keel_anchor anchor; /* one for each stack */
static keel_error error;

static void check(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "collector: %s\n", error.message);
    exit(1);
}

static box *take_box(intptr_t value)
{
    box *taken = &spaces[collections % 2][used++];
    *taken = (box){.value = value};
    return taken;
}

static keel_addr forward(keel_addr ref, void *user)
{
    (void)user;
    box *old = (box *)(uintptr_t)ref;
    if (!old->copy)
        old->copy = take_box(old->value);
    old->value = -1; /* so that a stale ref would show */
    return (uintptr_t)old->copy;
}

static box *new_box(intptr_t value)
{
    if (used == BOXES) {
        collections++;
        used = 0;
        check(keel_visit_stack(&anchor, forward, NULL, &error) == KEEL_OK);
    }
    return take_box(value);
}

static keel_symbol build_sum(keel_compiler *compiler)
{
    keel_symbol allocate =
        keel_import_function(compiler, "new_box", keel_sig_parse(compiler, "(ptr) -> ref"));
    keel_symbol sum = keel_declare(compiler, "sum", keel_sig_parse(compiler, "(ptr) -> ptr"));
    keel_export(compiler, sum);

    keel_fn *fn = keel_fn_begin(compiler, sum);
    keel_value n = keel_param(fn, 0), held, rest;
    keel_block last = keel_block_new(fn);
    /* A call that may collect names the anchor. The type `ref` does the rest. */
    keel_call_out(fn, keel_ptr(fn, (uintptr_t)&anchor), allocate, &n, &held);
    keel_jump_unless(fn, n, last);
    keel_value less = keel_sub(fn, n, keel_ptr(fn, 1));
    keel_call(fn, sum, &less, &rest);
    keel_value total = keel_add(fn, rest, keel_load(fn, KEEL_PTR, held, offsetof(box, value)));
    keel_ret(fn, &total, 1);
    keel_block_start(fn, last);
    keel_ret(fn, &n, 1);
    keel_fn_end(fn);
    return sum;
}

int main(void)
{
    keel_compiler_options options = {
        .target = keel_target_host(),
        .features = keel_host_features(),
        .tier = keel_target_host() ? KEEL_TIER_FAST : KEEL_TIER_INTERP,
    };
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    check(compiler);
    keel_symbol sum = build_sum(compiler);
    const keel_object *object = keel_compiler_finish(compiler);
    error = *keel_compiler_error(compiler);
    check(object);

    keel_binding binding = {"new_box", "(ptr) -> ref", (keel_c_function *)new_box, 0};
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    keel_code *code = heap ? keel_heap_place(heap, object, &binding, 1, &error) : NULL;
    check(code);
    keel_compiler_free(compiler);

    uint64_t n = 40, result = 0, total = 0;
    keel_invocation call = {.function = keel_code_address(code, sum),
                            .args = &n,
                            .results = &result,
                            .anchor = &anchor};
    for (int i = 0; i < 10; i++, total += result)
        check(keel_invoke(heap, &call, &error) == KEEL_OK);
    printf("the sums add up to %" PRIu64 ", after %zu collections\n", total, collections);
    keel_heap_free(heap);
    return total == 8200 && collections > 0 ? 0 : 1;
}
