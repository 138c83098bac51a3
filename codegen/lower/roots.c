/* Knows which words of the frame hold live refs.
 *
 * A local's spill slot is marked while it has one. A tracked name's is marked for each map, if the
 * verdict on its latest access says that it lives. For an untracked name, lower/lives.c says so.
 * It may take one to live everywhere, so such a slot starts as zero.
 *
 * A map costs as much as it has runs, so the untracked refs lie together a word apart, and so do
 * the local ones, in a pool of their own. */
#include "lower/roots.h"

enum {
    POOL_GROWTH = 4 /* it grows by one part in this many */
};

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

static void mark(keel_fast *f, const keel_place *place, bool holds_ref)
{
    keel_roots *roots = &f->roots;
    const uint32_t index =
        ((uint32_t)place->slot - 1 - roots->first_word) >> keel_lowest_bit(f->fn->word_size);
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

static void release_word(keel_fast *f, uint32_t slot)
{
    if (!KEEL_PUSH(f->unit->allocator, f->roots.pool, slot))
        keel_unit_out_of_memory(f->unit);
}

static void grow_pool(keel_fast *f)
{
    const uint32_t bytes =
        KEEL_SPILL_BYTES * (1 + f->roots.pool_bytes / (POOL_GROWTH * KEEL_SPILL_BYTES));
    for (uint32_t end = bytes; end; end -= f->fn->word_size)
        release_word(f, f->next_slot + end - f->fn->word_size + 1);
    f->next_slot += bytes;
    f->roots.pool_bytes += bytes;
}

void keel_borrow_ref_slot(keel_fast *f, keel_place *place)
{
    keel_roots *roots = &f->roots;
    if (!roots->pool.count && !keel_unit_failed(f->unit))
        grow_pool(f);
    /* Without memory the code is not kept, so any slot will do. */
    place->slot = roots->pool.count ? roots->pool.items[--roots->pool.count] : f->next_slot + 1;
    mark(f, place, true);
}

void keel_return_ref_slot(keel_fast *f, const keel_place *place)
{
    mark(f, place, false);
    release_word(f, (uint32_t)place->slot);
}

static bool is_untracked_ref(const keel_fast *f, keel_name name)
{
    const keel_place *place = keel_place_of(f, name);
    return place->bit == KEEL_BIT_UNTRACKED && place->type == KEEL_REF && !came_on_stack(f, name);
}

static void place_untracked_refs(keel_fast *f)
{
    keel_ref_run *run = &f->roots.untracked;
    const uint32_t word_size = f->fn->word_size;
    for (keel_name name = 0; name < f->fn->names.count; name++)
        if (is_untracked_ref(f, name))
            keel_place_of(f, name)->slot = run->offset + word_size * run->count++ + 1;
    f->next_slot += (uint32_t)keel_align_up((uint64_t)word_size * run->count, KEEL_SPILL_BYTES);
    f->roots.first_word = f->next_slot;
}

/* A ref in the frame has the number of its word. The parameters' numbers start a later batch. */
static uint32_t number_of(const keel_fast *f, keel_name name)
{
    const keel_ref_run run = f->roots.untracked;
    return came_on_stack(f, name)
               ? (uint32_t)keel_align_up(run.count, KEEL_BATCH) + name - KEEL_FIRST_PARAM
               : ((uint32_t)keel_place_of(f, name)->slot - 1 - run.offset) / f->fn->word_size;
}

/* False when memory runs out. */
static bool find_lives(keel_fast *f)
{
    keel_lives *lives = &f->roots.lives;
    if (!keel_lives_start(lives, f->fn))
        return false;
    uint32_t count = 0;
    for (keel_name name = 0; name < f->fn->names.count; name++) {
        const keel_place *place = keel_place_of(f, name);
        if (place->bit != KEEL_BIT_UNTRACKED || place->type != KEEL_REF)
            continue;
        const uint32_t end = lives->numbers.items[name] = number_of(f, name) + 1;
        count = end > count ? end : count;
    }
    f->roots.has_lives = count && keel_lives_find(lives, f->fn, count);
    return !count || f->roots.has_lives;
}

void keel_plan_roots(keel_fast *f)
{
    const keel_fn *fn = f->fn;
    keel_roots *roots = &f->roots;
    for (uint32_t bit = 0; bit < fn->tracked_count; bit++)
        roots->tracked |= (keel_live)(keel_place_of(f, fn->tracked[bit])->type == KEEL_REF) << bit;
    for (keel_name name = KEEL_FIRST_PARAM; is_param(f, name); name++)
        if (keel_place_of(f, name)->type == KEEL_REF && came_on_stack(f, name) &&
            !KEEL_PUSH(f->unit->allocator, roots->params, name))
            keel_unit_out_of_memory(f->unit);
    if (fn->untracked_count)
        place_untracked_refs(f);
    if (fn->untracked_count && fn->shares_refs && !find_lives(f))
        keel_unit_out_of_memory(f->unit);
    roots->are_possible =
        roots->tracked || roots->untracked.count || roots->params.count || fn->slot_refs;
}

void keel_zero_roots(keel_fast *f)
{
    const keel_fn *fn = f->fn;
    const keel_reg zero = keel_pick(f, f->regs_of[KEEL_REF], 0, 0);
    f->target->constant(&f->buffer, f->rules.machine_types[KEEL_REF], zero, 0);
    keel_zero_ref_slots(&f->buffer, &f->rules, fn, f->own_slots, zero);
    for (keel_name name = 0; f->roots.untracked.count && name < fn->names.count; name++)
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
    KEEL_EACH_BIT(bit, f->roots.tracked) {
        const keel_name name = f->fn->tracked[bit];
        if (!lives_on(f, name) || came_on_stack(f, name))
            continue;
        keel_slot_of(f, name);
        mark(f, keel_place_of(f, name), holds_ref);
    }
}

/* Returns what is left of the call's survivors, which are parameters. */
static const keel_survivors *add_untracked(keel_fast *f, const keel_insn *call)
{
    keel_roots *roots = &f->roots;
    const keel_lives *lives = &roots->lives;
    const keel_ref_run run = roots->untracked;
    const keel_survivors *all = lives->survivors.items;
    const keel_survivors *some = &all[lives->of_call.items[call - f->fn->insns.items]];
    keel_map_add(&roots->map, run.offset,
                 run.count < lives->first_known ? run.count : lives->first_known);
    for (; some != all && some->first < run.count; some = &all[some->next])
        if (some->first >= lives->first_known)
            keel_map_add_marked(&roots->map, run.offset + some->first * f->fn->word_size,
                                f->fn->word_size, some->bits);
    return some;
}

/* `some` moves on through the call's survivors, as the parameters are asked about in order. */
static bool does_param_survive(const keel_fast *f, keel_name name, const keel_survivors **some)
{
    const keel_lives *lives = &f->roots.lives;
    if (!*some || keel_place_of(f, name)->bit != KEEL_BIT_UNTRACKED)
        return lives_on(f, name);
    const uint32_t number = number_of(f, name);
    while ((*some)->next && (*some)->first + KEEL_BATCH <= number)
        *some = &lives->survivors.items[(*some)->next];
    return number < lives->first_known || (number - (*some)->first < KEEL_BATCH &&
                                           keel_has_bit((*some)->bits, number % KEEL_BATCH));
}

void keel_map_roots(keel_fast *f, const keel_insn *call)
{
    keel_roots *roots = &f->roots;
    keel_map_builder *map = &roots->map;
    keel_map_start(map, f->unit, f->fn->word_size);
    const keel_survivors *survivors = roots->has_lives ? add_untracked(f, call) : NULL;
    mark_tracked(f, true);
    for (uint32_t i = 0; i < roots->spills.count; i++)
        keel_map_add_marked(map, roots->first_word + 64 * i * map->word_size, map->word_size,
                            roots->spills.items[i]);
    mark_tracked(f, false);
    keel_map_add_ref_slots(map, f->fn, f->own_slots);
    for (uint32_t i = 0; i < roots->params.count; i++)
        if (does_param_survive(f, roots->params.items[i], &survivors))
            keel_map_add(map, (uint32_t)keel_slot_of(f, roots->params.items[i]).offset, 1);
    keel_map_finish(map, &f->buffer);
}

void keel_release_roots(keel_roots *roots, const keel_allocator *allocator)
{
    keel_release(allocator, roots->spills.items);
    keel_release(allocator, roots->pool.items);
    keel_release(allocator, roots->params.items);
    keel_lives_release(&roots->lives, allocator);
    keel_release(allocator, roots->map.runs.items);
}
