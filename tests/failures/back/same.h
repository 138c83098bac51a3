/* What the scenarios of the assembler and of the tiers share. */
#ifndef KEEL_TEST_FAILURES_SAME_H
#define KEEL_TEST_FAILURES_SAME_H

#include <keel/object.h>
#include <keel/port.h>
#include <keel/targets.h>

#include <stdlib.h>

static inline bool are_same_objects(const keel_object *a, const keel_object *b)
{
    bool are_same = a->size == b->size && a->section_count == b->section_count &&
                    a->reloc_count == b->reloc_count && !memcmp(a->bytes, b->bytes, a->size);
    for (uint32_t i = 0; are_same && i < a->section_count; i++)
        are_same = a->sections[i].size == b->sections[i].size &&
                   !memcmp(a->sections[i].bytes, b->sections[i].bytes, a->sections[i].size);
    return are_same;
}

/* A bit for each thing that makes shared code allocate. */
static inline uint32_t traits_of_port(const keel_target *target)
{
    const bool traits[] = {true, target->machine->word_size == 4, target->branch_reach != 0,
                           target->delay_slots != NULL, target->parallel != NULL};
    uint32_t bits = 0;
    for (uint32_t i = 0; i < KEEL_COUNT(traits); i++)
        bits |= (uint32_t)traits[i] << i;
    return bits;
}

/* The first port from `nth` on with a trait that none before it has, or SIZE_MAX. With
 * KEEL_EVERY_PORT in the environment, any port. */
static inline size_t next_unlike_port(size_t nth)
{
    uint32_t seen = 0;
    for (size_t i = 0; keel_target_at(i); seen |= traits_of_port(keel_target_at(i++)))
        if (i >= nth && (traits_of_port(keel_target_at(i)) & ~seen || getenv("KEEL_EVERY_PORT")))
            return i;
    return SIZE_MAX;
}

#endif
