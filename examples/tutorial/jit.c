/* Compiles a text on the tier that TINY_TIER names, and places its code in a heap. */
#include "jit.h"

#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>

static keel_compiler *new_compiler(keel_heap *heap, keel_error *error)
{
    keel_compiler_options options = {
        .target = keel_target_host(), .features = keel_host_features(), .pin_count = PIN_COUNT};
    const char *tier = getenv("TINY_TIER");
    if (keel_tier_named(tier ? tier : "fast", &options.tier, error) != KEEL_OK)
        return NULL;
    if (!options.target || keel_heap_prepare_code(heap, NULL) != KEEL_OK)
        options.tier = KEEL_TIER_INTERP;
    return keel_compiler_new(&options, error);
}

keel_addr jit(keel_heap *heap, const source *input, keel_error *error)
{
    keel_compiler *compiler = new_compiler(heap, error);
    if (!compiler)
        return 0;
    parser p = {.error = error};
    start_reading(&p, input->text, input->size);
    const keel_symbol start = input->build(&p, compiler);

    const keel_object *object = keel_compiler_finish(compiler);
    if (!object && error->status == KEEL_OK)
        *error = *keel_compiler_error(compiler);
    keel_code *code = NULL;
    if (error->status == KEEL_OK)
        code = keel_heap_place(heap, object, input->bindings, input->binding_count, error);
    keel_compiler_free(compiler);
    return code ? keel_code_address(code, start) : 0;
}

int report(const char *place, const keel_error *error)
{
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (written && error->status == KEEL_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s: %s\n", place, written ? error->message : "cannot write the output");
    return EXIT_FAILURE;
}
