/* Seeded random numbers that are the same on every host (SplitMix64). Draw them in separate
 * statements: C does not say in which order a call's arguments are evaluated. */
#ifndef KEEL_FUZZ_RANDOM_H
#define KEEL_FUZZ_RANDOM_H

#include <keel/base.h>

typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t random_bits(rng *r)
{
    uint64_t z = r->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* 0 if `bound` is. */
static inline uint32_t below(rng *r, uint32_t bound)
{
    return (uint32_t)((random_bits(r) >> 32) * bound >> 32);
}

static inline bool one_in(rng *r, uint32_t n)
{
    return below(r, n) == 0;
}

#define ONE_OF(r, array) ((array)[below(r, KEEL_COUNT(array))])

#endif
