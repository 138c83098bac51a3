/* A heap with the chain in it, for each test. */
#ifndef KEEL_TESTS_DEBUG_FIXTURE_H
#define KEEL_TESTS_DEBUG_FIXTURE_H

#include "chain.h"
#include "port.h"

#include <keel/image.h>
#include <keel/saving.h>

#include <stdlib.h>
#include <unistd.h>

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

/* An image of the chain, whose root is "outer". */
static inline keel_image *chain_image(void (*last)(void))
{
    char path[] = "/tmp/keel-chain-XXXXXX";
    cr_assert_eq(close(mkstemp(path)), 0);
    keel_error error = {0};
    keel_heap *heap = heap_with((keel_debug_options){0});
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
    keel_image_add_root(writer, "outer", chain_in(heap, KEEL_TIER_FAST, last, NULL).outer);
    keel_heap_each_snapshot(heap, keel_image_add_snapshot, writer, &error);
    const keel_status status = keel_image_save(writer, path, &error);
    keel_image_writer_free(writer);
    keel_heap_free(heap);

    const keel_image_options options = {.bindings = &(keel_binding){"next", "()", last, 0},
                                        .binding_count = 1};
    keel_image *image = status == KEEL_OK ? keel_image_load(path, &options, &error) : NULL;
    unlink(path);
    cr_assert_not_null(image, "%s", error.message);
    return image;
}

#endif
