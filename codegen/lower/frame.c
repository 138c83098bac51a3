/* Plans a function's frame before any code is emitted, and emits its entry.
 *
 * So that no offset has to be patched, the number of spill slots is a generous guess; the rare
 * function that needs more is emitted again. */
#include "lower/calls.h"
#include "lower/edges.h"
#include "lower/upward.h"

enum {
    LARGEST_ROOMY = 100, /* in instructions: a wrong guess costs little, and a frame is noticed */
    INSNS_PER_LOCAL = 16,
    FEWEST_LOCALS = 3,
    MOST_LOCAL_SLOTS = 32,
    MOST_LOCAL_REGS = 16,
    MOST_HELD_AT_ONCE = 4, /* registers, by a select or an atomic; any other takes FEWEST_LOCALS */
};

/* A guess at how many of the values that never leave their block are live at once. */
static uint32_t guess_locals(const keel_fn *fn, uint32_t most)
{
    const uint32_t guess = FEWEST_LOCALS + fn->insns.count / INSNS_PER_LOCAL;
    return guess < most ? guess : most;
}

/* How many registers of each class the function should have. */
static uint32_t demand_of(const keel_fn *fn)
{
    const uint32_t demand =
        fn->tracked_count + fn->untracked_count + guess_locals(fn, MOST_LOCAL_REGS);
    return fn->holds_four_regs && demand < MOST_HELD_AT_ONCE ? MOST_HELD_AT_ONCE : demand;
}

static void take_registers(keel_fast *f, keel_regs regs)
{
    f->allocatable = f->free = regs;
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        f->regs_of[type] = keel_class_of(f->target, type)->allocatable & regs;
}

/* Takes every register that is free for the taking, and saves as many more as look to be needed.
 * Returns whether those may well be enough for everything. */
static bool choose_registers(keel_fast *f, keel_conv conv)
{
    for (uint32_t pin = 0; pin < f->fn->pin_count; pin++)
        keel_place_of(f, KEEL_FIRST_PIN + pin)->reg = f->target->pins.regs[pin];
    const keel_regs pins = keel_pinned_regs(f->target, f->fn);
    const keel_regs preserved = f->target->conventions[conv].preserved;
    f->fragile_pins = pins & ~f->target->conventions[KEEL_CONV_C].preserved;
    const uint32_t crossing = f->fn->tracked_count + f->fn->untracked_count;
    const uint32_t demand = demand_of(f->fn);
    const uint32_t across_calls = f->fn->makes_calls ? demand - FEWEST_LOCALS + 1 : 0;
    bool is_enough = !f->fn->makes_calls;

    f->frame.saved = keel_exposed_regs(f->target, f->fn, preserved);
    f->allocatable = 0;
    for (uint32_t group = 0; group < f->target->class_count; group++) {
        const keel_regs all = f->target->classes[group].allocatable & ~pins;
        keel_regs taken = all & (~preserved | f->frame.saved);
        uint32_t count = keel_count_bits(taken);
        uint32_t sheltered = 0;
        KEEL_EACH_BIT(reg, all & ~taken)
            if (count < demand || sheltered < across_calls) {
                taken |= KEEL_BIT(reg);
                count++;
                sheltered++;
            }
        is_enough &= crossing + FEWEST_LOCALS <= count;
        f->allocatable |= taken;
    }
    f->frame.saved |= f->allocatable & preserved;
    take_registers(f, f->allocatable);
    return is_enough;
}

static void lay_out(keel_fast *f, uint32_t spills)
{
    const keel_locals locals = keel_plan_frame(f->target, f->fn, &f->frame, spills);
    f->next_slot = locals.spills;
    f->slots_end = locals.spills_end;
    f->own_slots = locals.own_slots;
}

static void receive_on_stack(keel_fast *f, keel_name name, const keel_location *location)
{
    keel_place *place = keel_place_of(f, name);
    place->slot = f->frame.depth + location->offset + 1;
    if (KEEL_UNLIKELY(place->type == KEEL_PAR))
        keel_take_upward_slot(f, place, location->offset);
    if (KEEL_UNLIKELY(location->words))
        keel_start_taking(&f->buffer, &f->rules, (keel_parts){&place->type, location, 1},
                          (keel_view){.stack = (int32_t)f->frame.depth, .frame = &f->frame});
}

static void receive_foreign(keel_fast *f, keel_name name, keel_location location)
{
    const keel_type type = keel_foreign_type(location, keel_place_of(f, name)->type);
    keel_emit_transfer(&f->buffer, &f->rules.of[KEEL_OP_STORE][type],
                       keel_own_reg(f->target, &f->frame, location.foreign), keel_slot_of(f, name));
}

static void receive_params(keel_fast *f, const keel_sig_record *sig)
{
    const keel_location *locations = f->fn->signatures->locations.items + sig->first;
    const uint32_t *uses = keel_take_uses(f, sig->param_count);
    for (uint32_t i = 0; i < sig->param_count; i++) {
        keel_place_of(f, KEEL_FIRST_PARAM + i)->next = uses[i];
        if (locations[i].reg != KEEL_NO_REG)
            keel_receive(f, KEEL_FIRST_PARAM + i, uses[i],
                         keel_own_reg(f->target, &f->frame, locations[i].reg), sig->conv);
        else if (keel_only_waits(locations[i]))
            receive_foreign(f, KEEL_FIRST_PARAM + i, locations[i]);
        else
            receive_on_stack(f, KEEL_FIRST_PARAM + i, &locations[i]);
    }
}

/* Only a variable that some path reads before writing it needs its zero. */
static void zero_variables(keel_fast *f)
{
    keel_buffer *b = &f->buffer;
    KEEL_EACH_BIT(bit, f->segment->live_in) {
        const keel_name name = f->fn->tracked[bit];
        const keel_place *place = keel_place_of(f, name);
        if (name >= KEEL_FIRST_PARAM + f->fn->param_count)
            f->target->constant(b, f->rules.machine_types[place->type],
                                keel_fresh_result(f, name, KEEL_NEVER | KEEL_LIVES), 0);
    }
    for (keel_name name = 0; f->fn->untracked_count && name < f->fn->names.count; name++) {
        const keel_place *place = keel_place_of(f, name);
        if (place->bit == KEEL_BIT_UNTRACKED && place->kind == KEEL_NAME_VARIABLE) {
            const keel_reg scratch = keel_scratch_for(f, place->type);
            f->target->constant(b, f->rules.machine_types[place->type], scratch, 0);
            keel_store_name(f, name, scratch);
        }
    }
}

inline void keel_lower_entry(keel_fast *f)
{
    const keel_fn *fn = f->fn;
    if (f->frame.checks_stack)
        f->frame.overflow = keel_trap_label(f, KEEL_TRAP_STACK_OVERFLOW);
    f->target->enter(&f->buffer, &f->frame);
    receive_params(f, &fn->signatures->records.items[fn->sig.index]);
    zero_variables(f);
    if (KEEL_UNLIKELY(fn->slot_refs | f->roots.untracked.count))
        keel_zero_roots(f);
}

void keel_open_frame(keel_fast *f, uint32_t spill_slots)
{
    const keel_sig_record *sig = &f->fn->signatures->records.items[f->fn->sig.index];
    f->is_roomy = choose_registers(f, sig->conv) && !spill_slots &&
                  f->fn->insns.count <= LARGEST_ROOMY && !sig->passing.has_foreign;
    if (!f->is_roomy && !spill_slots)
        spill_slots =
            f->fn->tracked_count + f->fn->untracked_count + guess_locals(f->fn, MOST_LOCAL_SLOTS);
    lay_out(f, spill_slots);
    if (KEEL_UNLIKELY(f->frame.has_window))
        take_registers(f, f->allocatable | f->target->window.own);
    if (KEEL_UNLIKELY(f->uses_upward))
        keel_open_upward(f);
    keel_start_roots(f);
    if (f->fn->makes_calls && (f->fn->shares_refs || f->fn->slot_refs || sig->passing.arg_bytes))
        keel_plan_roots(f);
    keel_enter_segment(f, f->fn->segments.items);
    keel_lower_entry(f);
}
