/* Operands at the edges of arithmetic and of instruction encodings. A value is its bits. */
#ifndef KEEL_TESTS_ASM_VALUES_H
#define KEEL_TESTS_ASM_VALUES_H

#include <keel/type.h>

uint32_t edge_count(keel_type type);

/* `index` wraps around. */
uint64_t edge(keel_type type, uint32_t index);

/* Bits that no instruction could hold, and other ones for each index. */
uint64_t awkward(uint32_t index);

uint32_t size_of(keel_type type);

/* The low bits that a value of `type` has. */
uint64_t truncated(keel_type type, uint64_t bits);

bool is_quiet_nan(keel_type type, uint64_t bits);

#endif
