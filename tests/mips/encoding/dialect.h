/* The port's numbers for the registers that the tests name, and what depends on its width. */
#ifndef KEEL_TESTS_MIPS_DIALECT_H
#define KEEL_TESTS_MIPS_DIALECT_H

#include "assembly/expect.h"

enum {
    AT = 1,
    V0,
    V1,
    A0,
    S0 = 16,
    T9 = 25,
    SP = 29,
    S8,
    RA,
    F0,
};

#if IS_WIDE
#define BY_WIDTH(wide, narrow) wide
#else
#define BY_WIDTH(wide, narrow) narrow
#endif

#define WORD_TYPE BY_WIDTH(KEEL_I64, KEEL_I32)
#define D BY_WIDTH("d", "") /* starts an operation on words */
#define LOAD_WORD BY_WIDTH("ld", "lw")
#define STORE_WORD BY_WIDTH("sd", "sw")

/* Expects the far form, which leads from its own start. `adds` is false for a load. */
void expect_far(const char *reg, int32_t distance, bool adds);

/* Delay slots are filled by what the port says of the words from `start` on. They must be free to
 * move, read the `sources`, and change `changed` and nothing else that holds a value. */
void check_effects(uint32_t start, keel_regs sources, keel_regs changed);

#endif
