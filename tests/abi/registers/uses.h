/* Uses of a target's registers, chosen through the public interface alone. */
#ifndef KEEL_TESTS_ABI_USES_H
#define KEEL_TESTS_ABI_USES_H

#include <keel/registers.h>

/* The most registers of each class that get each duty. The pins choose first, and then the
 * preserved registers. */
typedef struct appetite {
    uint32_t pins;
    uint32_t preserved;
    uint32_t args;
    uint32_t results;
} appetite;

keel_register_use choose_use(const keel_target *target, appetite wanted, uint64_t seed);

#endif
