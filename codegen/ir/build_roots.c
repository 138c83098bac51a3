/* Builds slots of refs, derived pointers and polls. */
#include "ir/build_roots.h"

#include "ir/builder.h"

#include <keel/ir_atomics.h>
#include <keel/ir_roots.h>

keel_slot keel_ref_slot_new(keel_fn *fn, uint32_t count)
{
    if (count > KEEL_MAX_SLOT_REFS - fn->slot_refs)
        keel_fn_fail(fn, KEEL_LIMIT, "slot: more than %d refs", KEEL_MAX_SLOT_REFS);
    const keel_slot slot = keel_slot_new(fn, 0, 1);
    if (keel_fn_failed(fn))
        return slot;
    const uint32_t word = fn->word_size;
    fn->slots.items[fn->slots.count - 1] =
        (keel_slot_info){fn->slot_refs * word, count * word, word, .holds_refs = true};
    fn->slot_refs += count;
    return slot;
}

void keel_place_ref_slots(keel_fn *fn)
{
    const uint32_t start = (uint32_t)keel_align_up(fn->slot_bytes, fn->word_size);
    for (uint32_t i = 0; i < fn->slots.count; i++)
        if (fn->slots.items[i].holds_refs)
            fn->slots.items[i].offset += start;
    fn->slot_bytes = start + fn->slot_refs * fn->word_size;
}

/* ---- Derived pointers ---- */

static bool is_variable_of(const keel_fn *fn, keel_var var, keel_type type)
{
    return keel_is_variable(fn, var) && keel_type_of(keel_get(fn, var)) == type;
}

static keel_derivation *derivation_of(const keel_fn *fn, keel_var derived)
{
    for (uint32_t i = 0; i < fn->derivations.count; i++)
        if (fn->derivations.items[i].derived.handle == derived.handle)
            return &fn->derivations.items[i];
    return NULL;
}

void keel_derive(keel_fn *fn, keel_var derived, keel_var base)
{
    if (!is_variable_of(fn, derived, KEEL_PTR) || !is_variable_of(fn, base, KEEL_REF) ||
        keel_name_of(keel_get(fn, derived)) < KEEL_FIRST_PARAM)
        keel_fn_fail(fn, KEEL_INVALID,
                     "derive: expected a ptr variable that is no pin, and a ref variable");
    else if (derivation_of(fn, derived))
        keel_fn_fail(fn, KEEL_INVALID, "derive: the variable has a base already");
    else if (fn->derivations.count == KEEL_MAX_DERIVED)
        keel_fn_fail(fn, KEEL_LIMIT, "derive: more than %d variables at once", KEEL_MAX_DERIVED);
    else if (!KEEL_PUSH(fn->allocator, fn->derivations, (keel_derivation){derived, base}))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for derived pointers");
}

void keel_underive(keel_fn *fn, keel_var derived)
{
    keel_derivation *found = derivation_of(fn, derived);
    if (found)
        *found = fn->derivations.items[--fn->derivations.count];
    else
        keel_fn_fail(fn, KEEL_INVALID, "underive: the variable has no base");
}

static void offset_by_bases(keel_fn *fn, keel_op op)
{
    for (uint32_t i = 0; i < fn->derivations.count; i++) {
        const keel_derivation pair = fn->derivations.items[i];
        const keel_value base = keel_unary(fn, KEEL_OP_BITCAST, keel_get(fn, pair.base));
        keel_set(fn, pair.derived, keel_binary(fn, op, keel_get(fn, pair.derived), base));
    }
}

void keel_leave_bases(keel_fn *fn)
{
    offset_by_bases(fn, KEEL_OP_SUB);
}

void keel_rejoin_bases(keel_fn *fn)
{
    offset_by_bases(fn, KEEL_OP_ADD);
}

/* ---- Polls ---- */

keel_value keel_stack_pointer(keel_fn *fn)
{
    return keel_append_nullary(fn, (keel_insn){.op = KEEL_INSN_STACK_POINTER, .type = KEEL_PTR});
}

keel_block keel_if_polled(keel_fn *fn, keel_value base, int64_t offset)
{
    keel_check_type(fn, "poll", 1, base, 1U << KEEL_PTR | 1U << KEEL_REF);
    const keel_value limit = keel_atomic_load(fn, KEEL_PTR, base, offset, KEEL_RELAXED);
    return keel_if_rarely(fn, keel_compare(fn, KEEL_ULT, keel_stack_pointer(fn), limit));
}

void keel_poll(keel_fn *fn, keel_value base, int64_t offset, const keel_call_spec *handler,
               const keel_value *args)
{
    const keel_block rest = keel_if_polled(fn, base, offset);
    keel_call_with(fn, handler, args, NULL);
    keel_block_start(fn, rest);
}
