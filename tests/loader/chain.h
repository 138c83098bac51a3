/* A heap of any size whose every word can be checked: each `step`th points to the next such. */
#ifndef TEST_LOADER_CHAIN_H
#define TEST_LOADER_CHAIN_H

#include "support.h"

typedef struct chain {
    keel_region_kind kind;
    size_t words;
    size_t step;
} chain;

/* A writer for the host that has the chain, under the root "chain". */
keel_image_writer *chain_writer(chain c);

/* Returns its words. */
uintptr_t *chain_check(const keel_image *image, chain c);

#endif
