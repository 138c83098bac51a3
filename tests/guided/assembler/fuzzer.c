/* Fuzzes the assembler's calls, for every port. */
#include "guided/fuzzer.h"

#include "input.h"

#include <keel/inspect.h>
#include <keel/targets.h>

static void check_item(const keel_item *item, void *object_size)
{
    const uint64_t size = item->kind == KEEL_ITEM_REFS ? 0 : item->size;
    INSIST(item->offset + size <= *(uint32_t *)object_size);
}

static bool are_equal(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

static void check_same(const keel_object *a, const keel_object *b)
{
    INSIST(are_equal(a->bytes, a->size, b->bytes, b->size));
    INSIST(a->section_count == b->section_count && a->reloc_count == b->reloc_count);
    for (uint32_t i = 0; i < a->section_count; i++)
        INSIST(are_equal(a->sections[i].bytes, a->sections[i].size, b->sections[i].bytes,
                         b->sections[i].size));
}

static const keel_object *assemble(keel_asm *a, input in)
{
    make_calls(a, in);
    const keel_object *object = keel_asm_finish(a);
    const keel_error *error = keel_asm_error(a);
    INSIST(object ? error->status == KEEL_OK : error->status != KEEL_OK && *error->message);
    if (object)
        keel_object_walk(object, check_item, &(uint32_t){object->size});
    return object;
}

/* An assembler that is reset, from whatever state, makes what a new one does. */
static void check_calls(const keel_target *target, input in)
{
    const keel_features features = next_byte(&in);
    keel_asm *fresh = keel_asm_new(target, features, NULL, NULL);
    keel_asm *used = keel_asm_new(target, features, NULL, NULL);
    INSIST(fresh && used);
    make_calls(used, (input){in.next, in.next + (in.end - in.next) * 3 / 4});
    keel_asm_reset(used);
    const keel_object *first = assemble(fresh, in);
    const keel_object *again = assemble(used, in);
    INSIST(strcmp(keel_asm_error(fresh)->message, keel_asm_error(used)->message) == 0);
    if (first)
        check_same(first, again);
    keel_asm_free(fresh);
    keel_asm_free(used);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input in = {data, data + size};
    size_t ports = 0;
    while (keel_target_at(ports))
        ports++;
    /* The choices past the last port are for the interpreter's check. */
    const keel_target *target = keel_target_at(next_byte(&in) % (ports + 4));
    if (target)
        check_calls(target, in);
    else
        check_meaning(in);
    return 0;
}
