/* Values to try, and what fields stand for, worked out the slow way that the manuals give. */
#ifndef KEEL_TEST_IMM_VALUES_H
#define KEEL_TEST_IMM_VALUES_H

#include "../fuzz/random.h"

uint64_t low_bits(uint32_t count);
uint32_t field(uint32_t word, uint32_t lowest, uint32_t size);

uint32_t rotated_value(uint32_t rot_imm8);

/* 0 for fields that are reserved, or that rotate by a whole element or more. */
uint64_t bitmask_value(uint32_t n_immr_imms, uint32_t width);

double float_value(uint32_t imm8);
uint64_t float_bits(double value, uint32_t width);

/* Samples that take every length of sequence, as uniform ones would not. */
uint32_t arm_sample(rng *r);
uint64_t wide_sample(rng *r);

#endif
