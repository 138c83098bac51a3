/* The fast tier's state, and its register allocator.
 *
 * The allocator walks the code once. A live name is in one register, or in its slot, or in both; a
 * register is dirty when the slot is out of date. A name gives up its register at its last use, and
 * when none is free the one needed last is evicted. lower/edges.c makes paths agree where they
 * meet. */
#ifndef KEEL_LOWER_REGISTERS_H
#define KEEL_LOWER_REGISTERS_H

#include "lower/fast.h"
#include "lower/flow.h"
#include "lower/lives.h"
#include "lower/planning.h"
#include "lower/runtime.h"

/* A name, as the allocator sees it. */
typedef keel_name_info keel_place;

/* As KEEL_EACH_BIT, but four at a time, made up with KEEL_NO_REG. It is for a short statement that
 * is harmless there: most sets then take one round, so the loop's end is not mispredicted. */
#define KEEL_EACH_PADDED(index, set, ...)                                         \
    for (uint64_t rest = (set), more = 1; more; more = rest) {                    \
        _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++, rest &= rest - 1)     \
        {                                                                         \
            const uint32_t index = keel_lowest_bit(rest | KEEL_BIT(KEEL_NO_REG)); \
            __VA_ARGS__;                                                          \
        }                                                                         \
    }

/* Which tracked names are in which registers. */
typedef struct keel_state {
    keel_regs used;
    keel_regs dirty;
    uint8_t bits[64]; /* by register */
} keel_state;

/* Code that is set aside until nothing falls into it: a trap, or the moves of an edge. */
typedef struct keel_aside {
    keel_label label;
    keel_cause cause;
    uint32_t block;
    uint32_t state;
    uint32_t position;
} keel_aside;

/* A block's instructions, and the position at its start. */
typedef struct keel_run {
    const keel_insn *first;
    const keel_insn *end;
    uint32_t position;
} keel_run;

/* See lower/roots.c. */
typedef struct keel_roots {
    keel_live tracked;
    bool are_possible;
    keel_ref_run untracked;       /* their slots, which come first */
    uint32_t first_word;          /* the offset of the slots that follow those */
    KEEL_ARRAY(uint64_t) spills;  /* a bit for each word of them */
    uint32_t pool_bytes;          /* how many have been set apart for locals that are refs */
    KEEL_ARRAY(uint32_t) pool;    /* those that are free, as a place has its slot */
    KEEL_ARRAY(keel_name) params; /* that came on the stack */
    bool has_lives; /* some ref is untracked, and `lives` says where it outlasts calls */
    keel_lives lives;
    keel_map_builder map;
} keel_roots;

struct keel_fast {
    keel_buffer buffer;
    keel_regs free;
    keel_regs dirty;
    keel_regs allocatable;
    keel_regs fragile_pins; /* those that C does not preserve */
    keel_regs homes;        /* those of the loop that the code is in */
    keel_regs regs_of[8];   /* the allocatable ones, by type */
    keel_live dead;         /* the verdicts that mean death in this segment */
    const uint32_t *uses;   /* the next instruction's words */
    keel_place *places;
    keel_name holders[64]; /* KEEL_NO_REG holds name 0, whose bit is as good as none */
    uint8_t bits[64];      /* the holders' */

    keel_fn *fn;
    const keel_target *target;
    keel_flow flow;
    const keel_segment *segment;
    uint32_t loop;
    keel_live names_of[KEEL_MAX_CLASSES]; /* the tracked ones, if the function has loops */
    keel_label first_label;               /* block 0's, and the others follow */
    bool reachable;
    keel_label exit_label; /* for the next call's return address, or 0 */
    bool keeps_nothing;    /* in a register, across the next call */
    uint32_t position;
    keel_roots roots;

    uint32_t access_bits[2 * KEEL_MEM_BIG]; /* for an encoding, by keel_mem_flags */

    keel_frame frame;
    uint32_t next_slot;
    uint32_t slots_end; /* of the spill slots */
    int32_t own_slots;  /* where the function's own start */
    bool is_roomy;      /* nothing should ever be spilled, so there are no spill slots */
    KEEL_ARRAY(uint32_t) free_slots;
    bool uses_upward;     /* see lower/upward.c */
    uint32_t next_upward; /* the first slot there that nothing has had */
    KEEL_ARRAY(uint64_t) free_upward;

    KEEL_ARRAY(keel_state) states;
    KEEL_ARRAY(keel_aside) asides;
    KEEL_ARRAY(keel_label) cases;
    KEEL_ARRAY(keel_run) cold_runs;

    keel_unit *unit;

    keel_rules rules;
    keel_target completed; /* `target`, if the port lacks hooks */
};

KEEL_INLINE keel_place *keel_place_of(const keel_fast *f, keel_name name)
{
    return &f->places[name];
}

KEEL_INLINE bool keel_is_constant(const keel_fast *f, keel_name name)
{
    return keel_place_of(f, name)->bit == KEEL_BIT_CONSTANT;
}

KEEL_INLINE int64_t keel_constant_of(const keel_fast *f, keel_name name)
{
    return (int64_t)f->places[name].bits;
}

KEEL_INLINE keel_regs keel_used(const keel_fast *f)
{
    return f->allocatable & ~f->free;
}

KEEL_INLINE keel_reg keel_scratch_for(const keel_fast *f, keel_type type)
{
    return keel_class_of(f->target, type)->scratch;
}

/* ---- Memory ---- */

/* Where the name is kept when it is not in a register. */
keel_address keel_slot_of(keel_fast *f, keel_name name);

/* Stores a name, which is in `reg`, to its slot. */
void keel_store_name(keel_fast *f, keel_name name, keel_reg reg);

/* Loads a constant, or a name from its slot. Nothing records that it is in `reg`. */
void keel_load_name(keel_fast *f, keel_name name, keel_reg reg);

/* ---- Registers ---- */

KEEL_INLINE void keel_hold(keel_fast *f, keel_name name, keel_reg reg)
{
    keel_place *place = keel_place_of(f, name);
    place->reg = place->last_reg = reg;
    f->holders[reg] = name;
    f->bits[reg] = place->bit;
    f->free &= ~KEEL_BIT(reg);
}

/* These two forget what is in registers, without storing it. */

KEEL_INLINE void keel_forget(keel_fast *f, keel_name name)
{
    keel_place *place = keel_place_of(f, name);
    f->free |= KEEL_BIT(place->reg);
    place->reg = KEEL_NO_REG;
}

KEEL_INLINE void keel_drop(keel_fast *f, keel_regs regs)
{
    KEEL_EACH_PADDED(reg, regs, keel_place_of(f, f->holders[reg])->reg = KEEL_NO_REG)
    f->free |= regs;
}

/* Brings the slots of the registers up to date. */
KEEL_INLINE void keel_clean(keel_fast *f, keel_regs regs)
{
    KEEL_EACH_BIT(reg, regs & f->dirty)
        keel_store_name(f, f->holders[reg], (keel_reg)reg);
    f->dirty &= ~regs;
}

/* Frees one of `candidates`, all of which are in use. */
keel_reg keel_evict(keel_fast *f, keel_regs candidates);

/* Moves what `regs` hold to other registers, or to memory, changing none of `locked`. */
void keel_vacate(keel_fast *f, keel_regs regs, keel_regs locked);

/* A free register among `candidates`. It is not marked as used. */
KEEL_INLINE keel_reg keel_pick(keel_fast *f, keel_regs candidates, keel_regs first_choice,
                               keel_regs second_choice)
{
    const keel_regs free = f->free & candidates;
    if (KEEL_UNLIKELY(!free))
        return keel_evict(f, candidates);
    const keel_regs best = keel_prefer(keel_prefer(free, first_choice), second_choice);
    return (keel_reg)keel_lowest_bit(keel_prefer(best, ~f->homes));
}

keel_reg keel_bring(keel_fast *f, keel_name name, keel_regs locked);

/* A register that holds the name, found without disturbing `locked`. A constant's stays free. */
KEEL_INLINE keel_reg keel_operand(keel_fast *f, keel_name name, keel_regs locked)
{
    const keel_reg reg = keel_place_of(f, name)->reg;
    return KEEL_LIKELY(reg != KEEL_NO_REG) ? reg : keel_bring(f, name, locked);
}

/* ---- Lifetimes: `use` is the access's word, from ir/uses.h ---- */

/* Takes the words of the next `count` accesses. */
KEEL_INLINE const uint32_t *keel_take_uses(keel_fast *f, uint32_t count)
{
    f->uses += count;
    return f->uses - count;
}

/* All ones if the access is the name's last, and else 0. */
KEEL_INLINE uint64_t keel_dies(const keel_fast *f, uint32_t use)
{
    return 0 - (f->dead >> use % 64 & 1U);
}

void keel_recycle_slot(keel_fast *f, keel_place *place);

/* Passes an access to the name. If that was its last, its register and its slot are free. */
KEEL_INLINE void keel_pass(keel_fast *f, keel_name name, uint32_t use)
{
    keel_place *place = keel_place_of(f, name);
    const uint64_t dies = keel_dies(f, use);
    const keel_reg reg = place->reg;
    place->next = use;
    f->free |= dies & KEEL_BIT(reg);
    place->reg = (keel_reg)(reg | (dies & KEEL_NO_REG));
    if (KEEL_UNLIKELY(place->borrows_slot & dies))
        keel_recycle_slot(f, place);
}

/* Records that the instruction leaves the name in `reg`. */
KEEL_INLINE void keel_produce(keel_fast *f, keel_name name, uint32_t use, keel_reg reg)
{
    keel_hold(f, name, reg);
    f->dirty |= KEEL_BIT(reg);
    keel_place_of(f, name)->next = use;
}

/* Chooses the register for a result that lives, once the operands are passed. It may be one of
 * theirs. */
KEEL_INLINE keel_reg keel_result(keel_fast *f, keel_name name, uint32_t use, keel_regs preferred)
{
    const keel_place *place = keel_place_of(f, name);
    keel_reg reg = place->reg;
    if (KEEL_LIKELY(reg == KEEL_NO_REG))
        reg = keel_pick(f, f->regs_of[place->type], KEEL_BIT(place->hint), preferred);
    keel_produce(f, name, use, reg);
    return reg;
}

/* For an instruction that is no better for sharing a register with an operand. */
KEEL_INLINE keel_reg keel_fresh_result(keel_fast *f, keel_name name, uint32_t use)
{
    return keel_result(f, name, use, KEEL_BIT(keel_place_of(f, name)->last_reg));
}

/* For a result that must be made whether or not it is used. */
KEEL_INLINE void keel_drop_if_dead(keel_fast *f, keel_name name, uint32_t use)
{
    if (KEEL_UNLIKELY(keel_dies(f, use)))
        keel_pass(f, name, use);
}

#endif
