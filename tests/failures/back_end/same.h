/* What the scenarios of the assembler and of the tiers share. */
#ifndef KEEL_TEST_FAILURES_SAME_H
#define KEEL_TEST_FAILURES_SAME_H

#include <keel/object.h>
#include <keel/port.h>
#include <keel/targets.h>

#include <stdlib.h>

/* What is empty may have no address. */
static inline bool are_same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

static inline bool are_same_objects(const keel_object *a, const keel_object *b)
{
    bool are_same = a->size == b->size && a->section_count == b->section_count &&
                    a->reloc_count == b->reloc_count && are_same_bytes(a->bytes, b->bytes, a->size);
    for (uint32_t i = 0; are_same && i < a->section_count; i++)
        are_same = a->sections[i].size == b->sections[i].size &&
                   are_same_bytes(a->sections[i].bytes, b->sections[i].bytes, a->sections[i].size);
    return are_same;
}

/* Whether to fail the allocations for this port. Each costs seconds under a sanitizer, so it is
 * only the first that has veneers, delay slots and split i64s, or the first for which `is_special`
 * holds. With KEEL_EVERY_PORT in the environment, it is all of them. */
static inline bool is_chosen(size_t nth, bool (*is_special)(const keel_target *target))
{
    size_t richest = SIZE_MAX;
    size_t special = SIZE_MAX;
    for (size_t i = 0; i <= nth; i++) {
        const keel_target *t = keel_target_at(i);
        if (richest == SIZE_MAX && t->branch_reach && t->delay_slots && t->machine->word_size == 4)
            richest = i;
        if (special == SIZE_MAX && is_special && is_special(t))
            special = i;
    }
    return nth == richest || nth == special || !keel_target_at(1) || getenv("KEEL_EVERY_PORT");
}

#endif
