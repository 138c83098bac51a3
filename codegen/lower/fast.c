/* The life of the fast tier. It emits each function, and again if the frame was too small. */
#include "lower/calls.h"
#include "lower/edges.h"
#include "lower/upward.h"

enum {
    FIRST_STATES = 16
};

/* Lets each access rule take KEEL_MAY_TRAP, and works out what the flags of an access ask for. */
static void prepare_accesses(keel_fast *f)
{
    for (keel_op op = KEEL_OP_LOAD; op <= KEEL_OP_STORE32; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            f->rules.of[op][type].takes |= KEEL_MAY_TRAP;
    for (uint32_t flags = 0; flags < KEEL_COUNT(f->access_bits); flags++)
        f->access_bits[flags] = keel_access_bits(f->target->machine, flags);
}

keel_fast *keel_fast_new(const keel_target *target, keel_word_form word_form, keel_unit *unit)
{
    keel_fast *f = keel_allocate(unit->allocator, sizeof *f);
    if (!f)
        return NULL;
    f->target = target = keel_complete_hooks(target, &f->completed);
    f->unit = unit;

    const keel_features features = unit->object.features;
    if (!keel_tier_buffer_init(&f->buffer, target, word_form, unit) ||
        !KEEL_RESERVE(unit->allocator, f->states, FIRST_STATES)) {
        keel_fast_free(f);
        return NULL;
    }
    f->bits[KEEL_NO_REG] = KEEL_BIT_CONSTANT;
    f->states.items[0] = (keel_state){.bits = {[KEEL_NO_REG] = KEEL_BIT_CONSTANT}};
    keel_rules_init(&f->rules, target, features);
    unit->lacks_float_rules = f->rules.lacks_float_rules;
    prepare_accesses(f);
    return f;
}

void keel_fast_free(keel_fast *f)
{
    if (!f)
        return;
    const keel_allocator *allocator = f->unit->allocator;
    keel_buffer_release(&f->buffer);
    keel_flow_release(&f->flow, allocator);
    keel_release(allocator, f->free_slots.items);
    keel_release(allocator, f->free_upward.items);
    keel_release(allocator, f->states.items);
    keel_release(allocator, f->asides.items);
    keel_release(allocator, f->cases.items);
    keel_release(allocator, f->cold_runs.items);
    keel_release_roots(&f->roots, allocator);
    keel_release(allocator, f);
}

const keel_target *keel_fast_target(const keel_fast *f)
{
    return f->target;
}

const keel_rules *keel_fast_rules(const keel_fast *f)
{
    return &f->rules;
}

uint8_t keel_fast_types(const keel_fast *f, keel_op op)
{
    return keel_rules_types(&f->rules, op);
}

uint8_t keel_fast_odd_flags(const keel_fast *f, keel_op op, keel_type type)
{
    const keel_target *target = f->target;
    if (keel_access_size(op, type, target->machine->word_size) == 1)
        return 0;
    const uint32_t takes = f->rules.of[op][type].takes;
    const bool is_strict = keel_has_bit(target->aligned_types, f->rules.machine_types[type]);
    return (is_strict && !(takes & KEEL_UNALIGNED) ? KEEL_MEM_UNALIGNED : 0) |
           (takes & KEEL_SWAPPED ? 0 : keel_foreign_order(target->machine));
}

uint32_t keel_fast_slot_depth(const keel_fast *f)
{
    return f->frame.depth - (uint32_t)f->own_slots;
}

/* ---- Compiling a function ---- */

/* Returns how many spill slots the function needs, if that is more than it had; else 0. */
static uint32_t emit(keel_fast *f, uint32_t spill_slots)
{
    keel_fn *fn = f->fn;
    keel_buffer_clear(&f->buffer);
    f->first_label = keel_buffer_labels(&f->buffer, fn->blocks.count);
    if (!f->first_label.index || !keel_flow_analyse(&f->flow, fn)) {
        keel_unit_out_of_memory(f->unit);
        return 0;
    }
    f->places = fn->names.items;
    f->uses = fn->uses.items + 1;
    f->loop = 0;
    f->homes = 0;
    f->reachable = true;
    f->keeps_nothing = fn->is_stub;
    f->position = 0;
    f->free_slots.count = 0;
    f->asides.count = 0;
    f->states.count = 1;
    if (fn->has_loops)
        keel_sort_names(f);
    keel_open_frame(f, spill_slots);
    const uint32_t first_slot = (uint32_t)f->frame.locals + fn->outgoing_bytes;

    if (KEEL_UNLIKELY(fn->has_cold_blocks | fn->entries.count))
        keel_lower_out_of_order(f);
    else
        keel_lower_insns(f, fn->insns.items + 1, fn->insns.items + fn->insns.count);
    if (KEEL_LIKELY(f->next_slot <= f->slots_end) || keel_unit_failed(f->unit))
        return 0;
    return (f->next_slot - first_slot) / KEEL_SPILL_BYTES;
}

static void forget_places(keel_fast *f)
{
    for (keel_name name = 0; name < f->fn->names.count; name++) {
        keel_place *place = keel_place_of(f, name);
        place->reg = place->last_reg = KEEL_NO_REG;
        place->hint = place->bit < KEEL_TRACKED_BITS ? KEEL_NO_REG : place->hint;
        place->slot = 0;
        place->borrows_slot = false;
    }
}

KEEL_INLINE void emit_until_it_fits(keel_fast *f)
{
    /* Each try may allocate a little differently, so the next is given some slots to spare. */
    for (uint32_t needed = emit(f, 0); needed; needed = emit(f, needed + needed / 2))
        forget_places(f);
}

/* Slots there are large, so the frame starts with none to spare. */
static void emit_with_upward_frame(keel_fast *f)
{
    for (emit_until_it_fits(f); f->next_upward > f->frame.upward_size && f->frame.upward_size;
         emit_until_it_fits(f)) {
        f->frame.upward_size = f->next_upward;
        forget_places(f);
    }
}

void keel_fast_compile(keel_fast *f, keel_fn *fn, uint32_t flags)
{
    f->fn = fn;
    if (!keel_port_can_hold(&f->buffer, fn))
        return;
    if (KEEL_UNLIKELY(fn->has_cold_blocks))
        keel_discount_cold_calls(fn);
    if (KEEL_UNLIKELY(f->uses_upward))
        emit_with_upward_frame(f);
    else
        emit_until_it_fits(f);
    if (KEEL_UNLIKELY(fn->header.count))
        keel_unit_add_header(f->unit, fn->header.items, fn->header.count);
    keel_unit_add_code(f->unit, fn->symbol, &f->buffer, &f->frame, flags);
}

void keel_fast_compile_upward(keel_fast *f, keel_fn *fn, uint32_t flags)
{
    f->uses_upward = true;
    f->frame.upward_size = keel_least_upward_size(fn);
    f->frame.recovers_upward = fn->catches;
    keel_fast_compile(f, fn, flags);
    f->uses_upward = f->frame.recovers_upward = false;
    f->frame.upward_size = 0;
}
