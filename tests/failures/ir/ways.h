/* What the scenarios share: the ways to compile, and what each makes when nothing fails. */
#ifndef KEEL_TEST_IR_WAYS_H
#define KEEL_TEST_IR_WAYS_H

#include "failing.h"

#include <criterion/criterion.h>
#include <keel/registers.h>
#include <keel/targets.h>

typedef struct way {
    keel_compiler_options options;
    const keel_object *expected;
} way;

/* There an i64 is a pair, which takes other paths through the builder. NULL if there is none. */
static inline const keel_target *narrow_target(void)
{
    for (size_t i = 0; keel_target_at(i); i++)
        if (keel_target_data_model(keel_target_at(i)).word_size == 4)
            return keel_target_at(i);
    return NULL;
}

/* tests/failures/back_end has the opt tier. */
static inline void for_each_way(void (*check)(way *w))
{
    check(&(way){.options = {.tier = KEEL_TIER_INTERP, .pin_count = 1}});
    const keel_target *const targets[] = {keel_target_host(), narrow_target()};
    for (size_t i = 0; i < KEEL_COUNT(targets); i++)
        if (targets[i])
            check(&(way){
                .options = {.target = targets[i], .features = ~(keel_features)0, .pin_count = 1}});
}

#endif
