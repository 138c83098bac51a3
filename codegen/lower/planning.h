/* What every compiled tier works out alike about a function's frame, its calls and its accesses. */
#ifndef KEEL_LOWER_PLANNING_H
#define KEEL_LOWER_PLANNING_H

#include "emit/partial.h"
#include "emit/rules.h"
#include "ir/function.h"

enum {
    KEEL_SPILL_BYTES = 8,
    KEEL_SLOT_AREA_ALIGNMENT = 16,
};

/* For a tier that keeps clobbered registers free, and widens i32s itself. False without memory. */
KEEL_INLINE bool keel_tier_buffer_init(keel_buffer *b, const keel_target *target,
                                       keel_word_form word_form, keel_unit *unit)
{
    if (!keel_buffer_init(b, target, unit->object.features, unit->allocator, &unit->error))
        return false;
    b->clobbers_are_free = true;
    b->i32s_may_be_loose = true;
    b->word_form = word_form;
    b->hidden_from_traps = keel_class_of(target, KEEL_PTR)->allocatable;
    for (uint32_t pin = 0; pin < target->pins.count; pin++)
        b->hidden_from_traps &= ~KEEL_BIT(target->pins.regs[pin]);
    return true;
}

/* Whether the port has registers for the function's values. If not, that is the error. */
KEEL_INLINE bool keel_port_can_hold(keel_buffer *b, const keel_fn *fn)
{
    if (KEEL_LIKELY(keel_has_floats(b->target)))
        return true;
    for (keel_name name = 0; name < fn->names.count; name++)
        if (keel_type_is_float(fn->names.items[name].type)) {
            keel_buffer_lacks_floats(b);
            return false;
        }
    return true;
}

/* The `preferred` registers `among` these, or all of them if there is none. */
KEEL_INLINE keel_regs keel_prefer(keel_regs among, keel_regs preferred)
{
    const keel_regs both = among & preferred;
    return KEEL_CHOOSE(both, both, among);
}

/* ---- Frames ---- */

KEEL_INLINE keel_regs keel_pinned_regs(const keel_target *target, const keel_fn *fn)
{
    keel_regs regs = 0;
    for (uint32_t pin = 0; pin < fn->pin_count; pin++)
        regs |= KEEL_BIT(target->pins.regs[pin]);
    return regs;
}

/* The registers that the function must keep for its caller, although its callees do not. */
KEEL_INLINE keel_regs keel_exposed_regs(const keel_target *target, const keel_fn *fn,
                                        keel_regs preserved)
{
    if (!preserved)
        return 0;
    keel_regs exposed = fn->is_stub || fn->catches ? preserved : 0;
    KEEL_EACH_BIT(conv, fn->callee_convs)
        exposed |= ~target->conventions[conv].preserved;
    if (fn->calls_pointers)
        exposed |= KEEL_BIT(target->call_target);
    if (fn->sets_pins)
        exposed |= keel_pinned_regs(target, fn);
    return exposed & preserved;
}

/* From sp up, the locals are the outgoing arguments, the spill slots and the function's own slots.
 * These are offsets from sp. */
typedef struct keel_locals {
    uint32_t spills;
    uint32_t spills_end;
    int32_t own_slots;
} keel_locals;

/* Completes a frame whose `saved` is chosen. A result on its way to a foreign register waits where
 * the outgoing arguments do. */
KEEL_INLINE keel_locals keel_plan_frame(const keel_target *target, keel_fn *fn, keel_frame *frame,
                                        uint32_t spill_count)
{
    const keel_passing *passing = &fn->signatures->records.items[fn->sig.index].passing;
    if (passing->has_foreign && passing->stack_bytes > fn->outgoing_bytes)
        fn->outgoing_bytes = passing->stack_bytes;
    const uint32_t spills_end = fn->outgoing_bytes + spill_count * KEEL_SPILL_BYTES;
    const uint32_t slots = fn->slots.count
                               ? (uint32_t)keel_align_up(spills_end, KEEL_SLOT_AREA_ALIGNMENT)
                               : spills_end;
    frame->local_bytes = slots + fn->slot_bytes + (fn->slots.count && !fn->slot_bytes);
    frame->pops = passing->pops;
    frame->incoming_bytes = passing->arg_bytes;
    frame->returns_past_mark = passing->marked_size != 0;
    frame->calls = fn->makes_calls;
    target->lay_out_frame(frame);
    frame->checks_stack = fn->checks_stack;
    if (frame->checks_stack)
        frame->limit = keel_at(target->pins.regs[fn->limit_pin], fn->limit_offset);
    const uint32_t locals = (uint32_t)frame->locals;
    return (keel_locals){locals + fn->outgoing_bytes, locals + spills_end,
                         (int32_t)(locals + slots)};
}

/* ---- Calls ---- */

KEEL_INLINE keel_parts keel_parts_at(const keel_fn *fn, const keel_location *locations,
                                     uint32_t count)
{
    const keel_signatures *table = fn->signatures;
    return (keel_parts){table->types.items + (locations - table->locations.items), locations,
                        count};
}

/* For a call, a tail call or a return. What goes to or from a foreign register waits in the locals.
 */
KEEL_INLINE keel_view keel_view_of(const keel_frame *frame, uint8_t op)
{
    return (keel_view){frame->locals, frame->locals, op == KEEL_INSN_CALL ? NULL : frame};
}

/* Once the arguments are in place. It binds `returned`, unless that is label 0, and clears it. */
KEEL_INLINE void keel_make_call(keel_buffer *b, const keel_rules *rules,
                                const keel_passing *passing, keel_callee callee,
                                keel_label *returned)
{
    if (KEEL_UNLIKELY(passing->counts_floats))
        callee = keel_count_floats(b, rules, passing, callee);
    b->target->call(b, callee);
    if (KEEL_UNLIKELY(returned->index)) {
        keel_buffer_bind(b, *returned);
        returned->index = 0;
    }
}

/* At the return address, after the stack map. */
KEEL_INLINE void keel_end_call(keel_buffer *b, const keel_rules *rules, const keel_fn *fn,
                               const keel_frame *frame, const keel_passing *passing)
{
    if (KEEL_UNLIKELY(passing->pops)) {
        const keel_reg sp = b->target->sp;
        keel_buffer_note(b, KEEL_NOTE_DEPTH, b->cursor, frame->depth - passing->pops);
        b->target->address(b, rules->machine_types[KEEL_PTR], sp,
                           keel_at(sp, -(int32_t)passing->pops));
    }
    if (KEEL_UNLIKELY(passing->marked_size))
        keel_mark_call(b, passing, fn->is_stub);
}

/* ---- Accesses ---- */

/* What the keel_mem_flags of an access add to the encoding of a rule that takes them. */
KEEL_INLINE uint32_t keel_access_bits(const keel_machine *machine, uint32_t flags)
{
    return (flags & KEEL_MEM_MAY_TRAP ? KEEL_MAY_TRAP : 0) |
           (flags & KEEL_MEM_UNALIGNED ? KEEL_UNALIGNED : 0) |
           (flags & keel_foreign_order(machine) ? KEEL_SWAPPED : 0);
}

#endif
