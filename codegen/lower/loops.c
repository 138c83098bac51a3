/* Chooses which names are in registers at the start of a loop. */
#include "lower/edges.h"

enum {
    MAX_WEIGHED_SEGMENTS = 1024, /* so that deep nests stay linear */
    SPARE_REGS = 1,              /* for the values that never leave their block */
};

/* The `budget` names that the loop uses most. One that it writes costs a store too if left out. */
static keel_live busiest(const keel_fast *f, const keel_loop *loop, keel_live names,
                         uint32_t budget)
{
    uint32_t weights[KEEL_TRACKED_BITS] = {0};
    const keel_segment *segment = f->segment;
    for (uint32_t i = 0; i < MAX_WEIGHED_SEGMENTS; i++, segment++) {
        KEEL_EACH_BIT(bit, segment->reads & names)
            weights[bit]++;
        KEEL_EACH_BIT(bit, segment->writes & names)
            weights[bit]++;
        if (segment == loop->last)
            break;
    }
    for (uint32_t count = keel_count_bits(names); count > budget; count--) {
        /* Of equals, the one that is needed last goes. */
        uint64_t least = UINT64_MAX;
        KEEL_EACH_BIT(bit, names) {
            const uint32_t next = keel_place_of(f, f->fn->tracked[bit])->next;
            const uint64_t ranked = (uint64_t)weights[bit] << 38 | (uint64_t)~next << 6 | bit;
            least = ranked < least ? ranked : least;
        }
        names &= ~KEEL_BIT(least & 63U);
    }
    return names;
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
    keel_live names[KEEL_MAX_CLASSES] = {0};
    KEEL_EACH_BIT(bit, node->live_in | loop->touches)
        names[f->target->class_of[keel_place_of(f, f->fn->tracked[bit])->type]] |= KEEL_BIT(bit);
    for (uint32_t class = 0; class < f->target->class_count; class ++)
        if (names[class])
            plan_class(f, node, f->target->classes[class].allocatable & f->allocatable,
                       names[class], start);
    KEEL_EACH_BIT(reg, start->used)
        start->dirty |= (loop->writes >> start->bits[reg] & 1U) << reg;
}
