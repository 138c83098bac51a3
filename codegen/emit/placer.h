/* The steps of placing a signature's values, for whatever has more to place than plain ones. */
#ifndef KEEL_EMIT_PLACER_H
#define KEEL_EMIT_PLACER_H

#include "emit/convention.h"

/* The parameters' way through the registers and up the stack, or the results'. */
typedef struct keel_placer {
    const keel_target *target;
    const keel_convention *convention;
    bool has_results; /* the parameters are done */
    bool has_integers;
    uint32_t words; /* by slot or by word: those taken, in registers too */
    uint8_t taken[KEEL_MAX_CLASSES];
    uint32_t spare_halves; /* a bit for each of the convention's upper halves that is left over */
    uint32_t offset;
    uint16_t upward_slot;
    keel_location *next;
    keel_passing passing;
} keel_placer;

KEEL_INLINE keel_placer keel_start_placing(const keel_target *target,
                                           const keel_convention *convention,
                                           keel_location *locations)
{
    return (keel_placer){.target = target,
                         .convention = convention,
                         .offset = convention->home_bytes,
                         .next = locations};
}

KEEL_INLINE void keel_skip_odd_register(keel_placer *p)
{
    uint8_t *taken = &p->taken[p->target->class_of[KEEL_I32]];
    *taken = (uint8_t)(*taken + *taken % 2);
}

/* Writes a location at `next` for each part of the value. */
void keel_place_value(keel_placer *p, keel_type type);

/* These two only return the location. The second is for a convention that places by class. */
keel_location keel_place_part(keel_placer *p, keel_type type, uint32_t alignment);
keel_location keel_place_on_stack(keel_placer *p, keel_type type, uint32_t alignment);

void keel_start_results(keel_placer *p);

/* `locations` is the first. */
keel_passing keel_finish_placing(keel_placer *p, keel_location *locations);

#endif
