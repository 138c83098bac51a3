/* A heap with the chain in it, for each test. */
#ifndef KEEL_TESTS_DEBUG_FIXTURE_H
#define KEEL_TESTS_DEBUG_FIXTURE_H

#include "chain.h"
#include "port.h"

static const int32_t zeros[CHAIN_VALUES];

static inline keel_heap *heap_with(keel_debug_options options)
{
    keel_error error;
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    cr_assert(heap && (!options.tools || keel_debug_start(heap, &options, &error) == KEEL_OK), "%s",
              error.message);
    return heap;
}

static inline chain chain_in(keel_heap *heap, keel_tier tier, void (*last)(void),
                             const keel_code_block *block)
{
    keel_error error;
    if (tier != KEEL_TIER_INTERP)
        require_port();
    const chain placed = place_chain(heap, tier, last, block, &error);
    cr_assert_not_null(placed.compiled, "%s", error.message);
    return placed;
}

#endif
