/* Compiles and runs code for the tests of the C ABI. */
#include "support.h"

const keel_tier tiers[] = {KEEL_TIER_INTERP, KEEL_TIER_FAST, KEEL_TIER_OPT};
const size_t tier_count = HOST_HAS_PORT ? KEEL_COUNT(tiers) : 1;

const char *tier_name(keel_tier tier)
{
    return tier == KEEL_TIER_INTERP ? "interp" : tier == KEEL_TIER_FAST ? "fast" : "opt";
}

keel_compiler_options options_for(keel_tier tier)
{
    return (keel_compiler_options){.target = keel_target_host(),
                                   .features = keel_host_features(),
                                   .tier = tier,
                                   .checks_allocation = true};
}

keel_heap *test_heap(void)
{
    static keel_heap *heap;
    if (!heap)
        heap = keel_heap_new(keel_host_space(), NULL, NULL);
    cr_assert_not_null(heap);
    return heap;
}

keel_code *place(const keel_object *object, const keel_binding *bindings, size_t count)
{
    keel_error error;
    keel_code *code = keel_heap_place(test_heap(), object, bindings, count, &error);
    cr_assert_not_null(code, "%s", error.message);
    return code;
}

keel_code *place_text(const char *text, keel_compiler_options options, const keel_binding *bindings,
                      size_t count)
{
    keel_error error;
    const keel_text_options how = {.file_name = "text", .compiler = options, .export_all = true};
    keel_text *read = keel_text_read(text, strlen(text), &how, &error);
    cr_assert_not_null(read, "%s", error.message);
    keel_code *code = place(read->object, bindings, count);
    keel_text_free(read);
    return code;
}

keel_cause invoke(keel_addr function, const uint64_t *args, uint64_t *results)
{
    keel_invocation invocation = {.function = function, .args = args};
    invocation.results = results;
    keel_error error;
    const keel_status status = keel_invoke(test_heap(), &invocation, &error);
    cr_assert(status == KEEL_OK || status == KEEL_TRAPPED, "%s", error.message);
    return invocation.cause;
}
