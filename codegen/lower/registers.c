/* The allocator's slow paths: spill slots, loads and evictions. */
#include "lower/registers.h"

#include "lower/roots.h"
#include "lower/upward.h"

enum {
    LOG_CLEAN_BONUS = 2,
    MAX_INSN_USES = 5 /* an instruction takes its words before it has passed them */
};

static void find_slot(keel_fast *f, keel_place *place)
{
    /* Other paths rely on the slot of a name that crosses blocks, so it is nobody else's. */
    place->borrows_slot = place->bit == KEEL_BIT_LOCAL;
    if (KEEL_UNLIKELY(place->type == KEEL_PAR)) {
        keel_find_upward_slot(f, place);
    } else if (KEEL_UNLIKELY(place->type == KEEL_REF) && place->borrows_slot) {
        keel_borrow_ref_slot(f, place);
    } else if (place->borrows_slot && f->free_slots.count) {
        place->slot = f->free_slots.items[--f->free_slots.count];
    } else {
        place->slot = f->next_slot + 1;
        f->next_slot += KEEL_SPILL_BYTES;
    }
}

KEEL_INLINE keel_address slot_at(const keel_fast *f, const keel_place *place)
{
    return keel_at(f->target->sp, (int32_t)(place->slot - 1));
}

inline keel_address keel_slot_of(keel_fast *f, keel_name name)
{
    keel_place *place = keel_place_of(f, name);
    if (!place->slot)
        find_slot(f, place);
    return slot_at(f, place);
}

void keel_recycle_slot(keel_fast *f, keel_place *place)
{
    if (KEEL_UNLIKELY(place->type == KEEL_REF))
        keel_return_ref_slot(f, place);
    else if (KEEL_UNLIKELY(place->type == KEEL_PAR)
                 ? !KEEL_PUSH(f->unit->allocator, f->free_upward, place->slot)
                 : !KEEL_PUSH(f->unit->allocator, f->free_slots, (uint32_t)place->slot))
        keel_unit_out_of_memory(f->unit);
    place->slot = 0;
    place->borrows_slot = false;
}

KEEL_INLINE void transfer(keel_fast *f, keel_op op, const keel_place *place, keel_reg reg)
{
    keel_emit_transfer(&f->buffer, &f->rules.of[op][place->type], reg, slot_at(f, place));
}

/* It is apart so that the usual case needs no frame. */
static __attribute__((noinline)) void transfer_anew(keel_fast *f, keel_op op, keel_place *place,
                                                    keel_reg reg)
{
    find_slot(f, place);
    transfer(f, op, place, reg);
}

KEEL_INLINE void transfer_name(keel_fast *f, keel_op op, keel_name name, keel_reg reg)
{
    keel_place *place = keel_place_of(f, name);
    if (place->slot)
        transfer(f, op, place, reg);
    else
        transfer_anew(f, op, place, reg);
}

void keel_store_name(keel_fast *f, keel_name name, keel_reg reg)
{
    transfer_name(f, KEEL_OP_STORE, name, reg);
}

inline void keel_load_name(keel_fast *f, keel_name name, keel_reg reg)
{
    if (keel_is_constant(f, name))
        f->target->constant(&f->buffer, f->rules.machine_types[keel_place_of(f, name)->type], reg,
                            keel_constant_of(f, name));
    else
        transfer_name(f, KEEL_OP_LOAD, name, reg);
}

/* The best victim is needed late, and best of all needs no store. */
keel_reg keel_evict(keel_fast *f, keel_regs candidates)
{
    const uint32_t now = (uint32_t)(f->uses - f->fn->uses.items) - MAX_INSN_USES;
    /* A name that the loop starts with is wanted again as soon as the loop comes round. */
    const uint32_t round = f->loop ? f->flow.loops.items[f->loop].last->end - now : UINT32_MAX;
    const keel_regs clean = ~f->dirty;
    uint64_t best = 0;
    KEEL_EACH_BIT(reg, candidates) {
        const keel_place *place = keel_place_of(f, f->holders[reg]);
        const uint32_t distance = (place->next >> KEEL_VERDICT_BITS) - now;
        const uint32_t most = round | (0 - (uint32_t)(place->hint == KEEL_NO_REG));
        const uint64_t wait = KEEL_CHOOSE(distance < most, distance, most);
        const uint64_t ranked = wait << (6 + LOG_CLEAN_BONUS * (clean >> reg & 1U)) | reg;
        best = KEEL_CHOOSE(ranked > best, ranked, best);
    }
    const keel_reg victim = best & 63U;
    keel_clean(f, KEEL_BIT(victim));
    keel_forget(f, f->holders[victim]);
    return victim;
}

keel_reg keel_bring(keel_fast *f, keel_name name, keel_regs locked)
{
    const keel_place *place = keel_place_of(f, name);
    const keel_reg reg = keel_pick(f, f->regs_of[place->type] & ~locked, KEEL_BIT(place->hint),
                                   KEEL_BIT(place->last_reg));
    keel_load_name(f, name, reg);
    if (place->bit != KEEL_BIT_CONSTANT) {
        keel_hold(f, name, reg);
        f->dirty &= ~KEEL_BIT(reg);
    }
    return reg;
}

void keel_vacate(keel_fast *f, keel_regs regs, keel_regs locked)
{
    KEEL_EACH_BIT(from, regs & keel_used(f)) {
        const keel_name name = f->holders[from];
        const keel_regs refuges =
            f->free & f->regs_of[keel_place_of(f, name)->type] & ~regs & ~locked;
        if (!refuges)
            keel_clean(f, KEEL_BIT(from));
        keel_drop(f, KEEL_BIT(from));
        if (refuges) {
            const keel_reg to = keel_pick(f, refuges, 0, 0);
            keel_emit_move(&f->buffer, &f->rules, to, (keel_reg)from);
            keel_hold(f, name, to);
            f->dirty = (f->dirty & ~KEEL_BIT(to)) | (f->dirty >> from & 1U) << to;
        }
    }
}
