/* Reads a signature's text into a plan. That costs many times what emitting a call does, so the
 * latest plans are kept, each in the place that the hash of its text gives. */
#include "emit/asm.h"

#include <keel/c_type.h>

static keel_asm_parts split(keel_asm *a, const keel_type *types, uint32_t count, keel_type *to,
                            const keel_location *locations)
{
    keel_asm_parts list = {.types = to, .locations = locations};
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t part_count = keel_parts_of(types[i], a->target->machine->word_size);
        for (uint32_t part = 0; part < part_count; part++)
            to[list.count++] = part_count == 1 ? keel_held_type(types[i]) : KEEL_I32;
    }
    return list;
}

/* The others take instructions to convert, which only the IR's builder makes. */
static bool are_passable(const keel_type *entries, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (entries[i] >= KEEL_TYPE_COUNT && entries[i] != KEEL_U32)
            return false;
    return true;
}

/* A text of `size` bytes has fewer entries than that, of up to two parts each. So the memory has
 * twice as many locations, and after them the types of the parts and of the entries, and the text.
 */
static bool read_plan(keel_asm *a, const char *what, const char *text, keel_asm_kept_plan *kept)
{
    const size_t size = strlen(text) + 1;
    kept->text = NULL;
    if (!KEEL_RESERVE(a->unit.allocator, kept->memory,
                      (2 * sizeof(keel_location) + 4) * (uint64_t)size)) {
        keel_unit_out_of_memory(&a->unit);
        return false;
    }
    keel_location *locations = (keel_location *)(void *)kept->memory.items;
    keel_type *types = (keel_type *)(locations + 2 * size);
    keel_type *entries = types + 2 * size;
    keel_asm_plan *p = &kept->plan;
    const keel_signature *s = &p->signature;
    keel_error error;
    const keel_status status = keel_signature_read(text, entries, size, &p->signature, &error);
    if (!keel_asm_require(a, status == KEEL_OK, what, error.message) ||
        !keel_asm_require(a, !keel_passes_parallel(s), what, "only the IR has parallel values") ||
        !keel_asm_require(a, are_passable(entries, s->param_count + s->result_count), what,
                          "only the IR passes structs, small integers and variadic arguments"))
        return false;

    p->passing = keel_place_signature(a->target, s, locations);
    p->params = split(a, s->params, s->param_count, types, locations);
    p->results =
        split(a, s->results, s->result_count, types + p->params.count, locations + p->params.count);
    p->params.needs_finishing = p->results.needs_finishing = p->passing.needs_finishing;
    kept->text = memcpy(entries + size, text, size);
    return true;
}

static bool take_plan(keel_asm *a, const char *what, const char *text, keel_asm_kept_plan *kept,
                      keel_asm_plan *p)
{
    if (!keel_asm_require(a, text && *text, what, "the function has no signature") ||
        (!(kept->text && strcmp(kept->text, text) == 0) && !read_plan(a, what, text, kept)))
        return false;
    *p = kept->plan;
    return true;
}

bool keel_asm_make_plan(keel_asm *a, const char *what, const char *text, keel_asm_plan *p)
{
    uint32_t hash = 0;
    for (const char *c = text; c && *c; c++)
        hash = 9 * hash + (uint8_t)*c;
    const uint32_t place = (hash * UINT32_C(0x9e3779b9) >> 24) % KEEL_CALLEE_PLANS;
    return take_plan(a, what, text, &a->plans[1 + place], p);
}

bool keel_asm_make_own_plan(keel_asm *a, const char *what, keel_asm_plan *p)
{
    if (!keel_asm_require(a, a->is_open, what, ""))
        return false;
    /* It may be asked for once for each of its parameters, so its text is not compared each time.
     */
    const uint32_t signature = a->unit.symbols.items[a->function.index].signature;
    if (signature && signature == a->planned_signature) {
        *p = a->plans[0].plan;
        return true;
    }
    const bool is_made = take_plan(a, what, keel_unit_string(&a->unit, signature), &a->plans[0], p);
    a->planned_signature = is_made ? signature : 0;
    return is_made;
}
