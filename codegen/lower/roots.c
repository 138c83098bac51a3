/* Knows which words of the frame hold live refs.
 *
 * A local's spill slot is marked while it has one. A tracked name's is marked for each map, if the
 * verdict on its latest access says that it lives. An untracked name is always live, so its slot
 * starts as zero and stays marked. */
#include "lower/roots.h"

KEEL_INLINE uint32_t first_spill(const keel_fast *f)
{
    return (uint32_t)f->frame.locals + f->fn->outgoing_bytes;
}

KEEL_INLINE bool is_param(const keel_fast *f, keel_name name)
{
    return name - KEEL_FIRST_PARAM < f->fn->param_count;
}

/* Such a parameter's slot is where it arrived. */
static bool came_on_stack(const keel_fast *f, keel_name name)
{
    const keel_signatures *table = f->fn->signatures;
    if (!is_param(f, name))
        return false;
    const keel_location at =
        table->locations
            .items[table->records.items[f->fn->sig.index].first + name - KEEL_FIRST_PARAM];
    return at.reg == KEEL_NO_REG && !keel_only_waits(at);
}

void keel_mark_spill(keel_fast *f, const keel_place *place, bool holds_ref)
{
    keel_roots *roots = &f->roots;
    const uint32_t index = ((uint32_t)place->slot - 1 - first_spill(f)) / KEEL_SPILL_BYTES;
    while (roots->spills.count <= index / 64) {
        if (!KEEL_PUSH(f->unit->allocator, roots->spills, 0)) {
            keel_unit_out_of_memory(f->unit);
            return;
        }
    }
    uint64_t *word = &roots->spills.items[index / 64];
    *word = holds_ref ? *word | KEEL_BIT(index % 64) : *word & ~KEEL_BIT(index % 64);
    roots->are_possible = true;
}

static void mark_name(keel_fast *f, keel_name name, bool holds_ref)
{
    keel_slot_of(f, name);
    keel_mark_spill(f, keel_place_of(f, name), holds_ref);
}

static bool is_untracked_ref(const keel_fast *f, keel_name name)
{
    const keel_place *place = keel_place_of(f, name);
    return place->bit == KEEL_BIT_UNTRACKED && place->type == KEEL_REF && !came_on_stack(f, name);
}

void keel_plan_roots(keel_fast *f)
{
    const keel_fn *fn = f->fn;
    keel_roots *roots = &f->roots;
    for (uint32_t bit = 0; bit < fn->tracked_count; bit++)
        roots->tracked |= (keel_live)(keel_place_of(f, fn->tracked[bit])->type == KEEL_REF) << bit;
    roots->params.count = 0;
    for (keel_name name = KEEL_FIRST_PARAM; is_param(f, name); name++)
        if (keel_place_of(f, name)->type == KEEL_REF && came_on_stack(f, name) &&
            !KEEL_PUSH(f->unit->allocator, roots->params, name))
            keel_unit_out_of_memory(f->unit);
    roots->are_possible = roots->tracked || roots->params.count || fn->slot_refs;
    for (keel_name name = 0; fn->untracked_count && name < fn->names.count; name++)
        if (is_untracked_ref(f, name))
            mark_name(f, name, true);
}

void keel_zero_roots(keel_fast *f)
{
    const keel_fn *fn = f->fn;
    if (!fn->slot_refs && !(fn->untracked_count && f->roots.are_possible))
        return;
    const keel_reg zero = keel_pick(f, f->regs_of[KEEL_REF], 0, 0);
    f->target->constant(&f->buffer, f->rules.machine_types[KEEL_REF], zero, 0);
    keel_zero_ref_slots(&f->buffer, &f->rules, fn, f->own_slots, zero);
    for (keel_name name = 0; fn->untracked_count && name < fn->names.count; name++)
        if (is_untracked_ref(f, name) && keel_place_of(f, name)->kind == KEEL_NAME_SHARED &&
            !is_param(f, name))
            keel_store_name(f, name, zero);
}

void keel_review_tracked_refs(keel_fast *f)
{
    KEEL_EACH_BIT(bit, f->roots.tracked) {
        keel_place *place = keel_place_of(f, f->fn->tracked[bit]);
        place->next = (place->next & KEEL_NEVER) |
                      (keel_has_bit(f->segment->live_in, bit) ? KEEL_LIVES : KEEL_DIES);
    }
}

static bool lives_on(const keel_fast *f, keel_name name)
{
    return !keel_dies(f, keel_place_of(f, name)->next);
}

static void mark_tracked(keel_fast *f, bool holds_ref)
{
    KEEL_EACH_BIT(bit, f->roots.tracked)
        if (lives_on(f, f->fn->tracked[bit]) && !came_on_stack(f, f->fn->tracked[bit]))
            mark_name(f, f->fn->tracked[bit], holds_ref);
}

void keel_map_roots(keel_fast *f)
{
    keel_roots *roots = &f->roots;
    keel_map_builder *map = &roots->map;
    keel_map_start(map, f->unit, f->fn->word_size);
    mark_tracked(f, true);
    for (uint32_t i = 0; i < roots->spills.count; i++)
        KEEL_EACH_BIT(bit, roots->spills.items[i])
            keel_map_add(map, first_spill(f) + (64 * i + (uint32_t)bit) * KEEL_SPILL_BYTES, 1);
    mark_tracked(f, false);
    keel_map_add_ref_slots(map, f->fn, f->own_slots);
    for (uint32_t i = 0; i < roots->params.count; i++)
        if (lives_on(f, roots->params.items[i]))
            keel_map_add(map, (uint32_t)keel_slot_of(f, roots->params.items[i]).offset, 1);
    keel_map_finish(map, &f->buffer);
}

void keel_release_roots(keel_roots *roots, const keel_allocator *allocator)
{
    keel_release(allocator, roots->spills.items);
    keel_release(allocator, roots->params.items);
    keel_release(allocator, roots->map.runs.items);
}
