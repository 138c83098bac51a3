/* Compiles, places and calls one tiny function, in the way that its argument names. */
#include <keel/code.h>
#include <keel/ir.h>
#include <keel/keep.h>
#include <keel/targets.h>

#include <stdlib.h>
#include <string.h>

static void build_add_one(keel_compiler *compiler, void *unused)
{
    (void)unused;
    const keel_sig sig = keel_sig_parse(compiler, "(i32) -> i32");
    keel_fn *fn = keel_fn_begin(compiler, keel_declare(compiler, "add_one", sig));
    const keel_value sum = keel_add(fn, keel_param(fn, 0), keel_i32(fn, 1));
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
}

/* The process's end frees what this makes. */
static const keel_object *compile(const char *way)
{
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_host_features(),
                                           .tier = strcmp(way, "opt") == 0 ? KEEL_TIER_OPT
                                                                           : KEEL_TIER_FAST};
    if (strcmp(way, "kept") == 0) {
        const keel_kept *kept = keel_keep_built(build_add_one, NULL, &options, NULL);
        return kept ? kept->object : NULL;
    }
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    if (!compiler)
        return NULL;
    build_add_one(compiler, NULL);
    return keel_compiler_finish(compiler);
}

int main(int argc, char **argv)
{
    const keel_object *object = argc == 2 ? compile(argv[1]) : NULL;
    keel_heap *heap = object ? keel_heap_new(keel_host_space(), NULL, NULL) : NULL;
    const keel_code *code = heap ? keel_heap_place(heap, object, NULL, 0, NULL) : NULL;
    if (!code)
        return EXIT_FAILURE;
    int32_t (*add_one)(int32_t) = (int32_t(*)(int32_t))keel_code_pointer(code, (keel_symbol){0});
    return add_one(41) == 42 ? EXIT_SUCCESS : EXIT_FAILURE;
}
