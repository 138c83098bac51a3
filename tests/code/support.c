/* The helpers of support.h. */
#include "support.h"
#include "port.h"

#include <keel/targets.h>

keel_heap *heap;

void open_heap(void)
{
    heap = keel_heap_new(keel_host_space(), NULL, NULL);
    cr_assert_not_null(heap);
}

void close_heap(void)
{
    keel_heap_free(heap);
}

void set_column(blob *b, keel_function_column column, uint32_t value)
{
    keel_write_le32(b->function + 4 * (size_t)column, value);
}

void make_blob(blob *b, const uint8_t *bytes, uint32_t size)
{
    static const uint8_t strings[] = "\0blob\0(i32, i64) -> i64";
    *b = (blob){
        .object = {.machine = keel_host_machine(),
                   .alignment = 16,
                   .size = size,
                   .bytes = bytes,
                   .section_count = KEEL_COUNT(b->sections),
                   .sections = b->sections},
        .sections = {{KEEL_TABLE_TAG(KEEL_TABLE_FUNCTIONS), sizeof b->function, b->function},
                     {KEEL_TABLE_TAG(KEEL_TABLE_SYMBOLS), sizeof b->symbol, b->symbol},
                     {KEEL_TABLE_TAG(KEEL_TABLE_STRINGS), sizeof strings, strings}},
    };
    set_column(b, KEEL_FUNCTION_SIZE, size);
    set_column(b, KEEL_FUNCTION_NAME, 1);
    set_column(b, KEEL_FUNCTION_SIGNATURE, sizeof "\0blob");
    set_column(b, KEEL_FUNCTION_ENTRY, KEEL_ABSENT);
}

keel_code *place(const keel_object *object)
{
    keel_error error;
    keel_code *code = keel_heap_place(heap, object, NULL, 0, &error);
    if (!code)
        cr_assert_fail("%s", error.message);
    return code;
}

keel_text *compile_text(keel_tier tier, const char *text)
{
    if (tier != KEEL_TIER_INTERP)
        require_port();
    const keel_text_options options = {
        .compiler = {.target = keel_target_host(),
                     .features = keel_host_features(),
                     .tier = tier,
                     .checks_allocation = true},
    };
    keel_error error = {0};
    keel_text *read = keel_text_read(text, strlen(text), &options, &error);
    cr_assert_not_null(read, "%s", error.message);
    return read;
}

keel_code *load_with(keel_tier tier, const char *text, const keel_binding *bindings, size_t count)
{
    keel_text *read = compile_text(tier, text);
    keel_error error = {0};
    keel_code *code = keel_heap_place(heap, read->object, bindings, count, &error);
    cr_assert_not_null(code, "%s", error.message);
    keel_text_free(read);
    return code;
}

keel_code *load(keel_tier tier, const char *text)
{
    return load_with(tier, text, NULL, 0);
}

uint64_t result_of(const keel_code *code, const char *name, const uint64_t *args)
{
    uint64_t results[4] = {0};
    keel_invocation call = {.function = keel_code_find(code, name), .args = args};
    call.results = results;
    keel_error error = {0};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_OK, "%s", error.message);
    return results[0];
}

keel_invocation trap_of(const keel_code *code, const char *name, const uint64_t *args)
{
    static uint64_t results[4];
    keel_invocation call = {.function = keel_code_find(code, name), .args = args};
    call.results = results;
    keel_error error = {0};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_TRAPPED, "%s: %s", name, error.message);
    return call;
}

const char *name_at(keel_addr pc)
{
    keel_function_info info;
    return keel_heap_lookup(heap, pc, &info) ? info.name : "";
}

size_t page_size(void)
{
    return keel_host_space()->page_size;
}

uint8_t *fenced_page(void)
{
    keel_space *space = keel_host_space();
    keel_addr start = 0;
    cr_assert_eq(space->map(space, 3 * page_size(), KEEL_ACCESS_NONE, &start, NULL), KEEL_OK);
    start += page_size();
    cr_assert_eq(space->protect(space, start, page_size(), KEEL_ACCESS_WRITE, NULL), KEEL_OK);
    return (uint8_t *)(uintptr_t)start;
}
