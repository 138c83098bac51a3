/* Chooses which names are in registers at the start of a loop. */
#include "lower/edges.h"

enum {
    MAX_WEIGHED_SEGMENTS = 1024, /* so that deep nests stay linear */
    WEIGHT_BITS = 6,
    SPARE_REGS = 1, /* for the values that never leave their block */
};

/* Adds 1 to the weights of `names`. Word n holds bit n of every weight, and the last one sticks. */
KEEL_INLINE void weigh(keel_live weights[WEIGHT_BITS], keel_live names)
{
#pragma GCC unroll 8
    for (uint32_t n = 0; n < WEIGHT_BITS - 1; n++) {
        const keel_live carries = weights[n] & names;
        weights[n] ^= names;
        names = carries;
    }
    weights[WEIGHT_BITS - 1] |= names;
}

/* The `budget` names that are needed soonest. */
static keel_live soonest(const keel_fast *f, keel_live names, uint32_t budget)
{
    uint64_t keys[KEEL_TRACKED_BITS];
    uint32_t count = 0;
    KEEL_EACH_BIT(bit, budget ? names : 0)
        keys[count++] = (uint64_t)keel_place_of(f, f->fn->tracked[bit])->next << 6 | bit;
    keel_live chosen = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sooner = 0;
        for (uint32_t k = 0; k < count; k++)
            sooner += keys[k] < keys[i];
        chosen |= (keel_live)(sooner < budget) << keys[i] % 64;
    }
    return chosen;
}

/* The `budget` names that the loop uses most. One that it writes costs a store too if left out. */
static keel_live busiest(const keel_fast *f, const keel_loop *loop, keel_live names,
                         uint32_t budget)
{
    keel_live weights[WEIGHT_BITS] = {0};
    for (const keel_segment *segment = loop->first;
         segment <= loop->last && segment - loop->first < MAX_WEIGHED_SEGMENTS; segment++) {
        weigh(weights, segment->reads);
        weigh(weights, segment->writes);
    }
    /* From the top bit down, `names` narrows to those that tie for the last places. */
    keel_live chosen = 0;
    for (uint32_t n = WEIGHT_BITS; n-- > 0;) {
        const keel_live heavier = names & weights[n];
        const bool all_fit = keel_count_bits(chosen | heavier) <= budget;
        chosen |= keel_blend(all_fit, heavier, 0);
        names = keel_blend(all_fit, names & ~heavier, heavier);
    }
    return chosen | soonest(f, names, budget - keel_count_bits(chosen));
}

/* `start` holds the class's names as they were before the loop. */
static void plan_class(keel_fast *f, const keel_node *node, keel_regs regs, keel_live names,
                       keel_state *start)
{
    const keel_loop *loop = &f->flow.loops.items[node->loop];
    const uint32_t room = keel_count_bits(regs);
    keel_live resident = 0;
    KEEL_EACH_BIT(reg, start->used & regs)
        resident |= KEEL_BIT(start->bits[reg]);

    keel_live chosen = names & loop->touches & node->wanted;
    const uint32_t demand = keel_count_bits((names & loop->touches) | resident) + SPARE_REGS;
    if (f->is_roomy || (!loop->calls && demand <= room)) {
        chosen |= resident;
    } else {
        /* Whatever is evicted in the loop is then already in memory, unless the loop changes it. */
        start->dirty &= ~regs;
        const uint32_t budget = room > SPARE_REGS ? room - SPARE_REGS : 0;
        if (keel_count_bits(chosen) > budget)
            chosen = busiest(f, loop, chosen, budget);
    }

    KEEL_EACH_BIT(reg, start->used & regs)
        start->used &= ~((~chosen >> start->bits[reg] & 1U) << reg);
    KEEL_EACH_BIT(bit, chosen & ~resident) {
        const keel_place *place = keel_place_of(f, f->fn->tracked[bit]);
        const keel_regs free = keel_prefer(regs & ~start->used, KEEL_BIT(place->hint));
        /* Results and temporaries take registers from the low end. */
        const uint32_t reg = 63U - (uint32_t)__builtin_clzll(free);
        start->used |= KEEL_BIT(reg);
        start->bits[reg] = (uint8_t)bit;
    }
}

void keel_plan_loop(keel_fast *f, const keel_node *node, keel_state *start)
{
    const keel_loop *loop = &f->flow.loops.items[node->loop];
    for (uint32_t group = 0; group < f->target->class_count; group++) {
        const keel_live names = (node->live_in | loop->touches) & f->names_of[group];
        if (names)
            plan_class(f, node, f->target->classes[group].allocatable & f->allocatable, names,
                       start);
    }
    KEEL_EACH_BIT(reg, start->used)
        start->dirty |= (loop->writes >> start->bits[reg] & 1U) << reg;
}

void keel_sort_names(keel_fast *f)
{
    memset(f->names_of, 0, sizeof f->names_of);
    for (uint32_t bit = 0; bit < f->fn->tracked_count; bit++)
        f->names_of[f->target->class_of[keel_place_of(f, f->fn->tracked[bit])->type]] |=
            KEEL_BIT(bit);
}
