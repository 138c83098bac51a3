/* The tests are compiled once for each architecture, which ARCH names.
 *
 * A float is named as its type is, or with a letter: s for where an f32 would be, and e and o for
 * the even and the odd half of its pair. */
#ifndef KEEL_TESTS_SPARC_DIALECT_H
#define KEEL_TESTS_SPARC_DIALECT_H

#include "assembly/expect.h"

#define V8 0
#define V8PLUS 1
#define V9 2

#if ARCH == V9
#define BY_WIDTH(of_64, of_32) of_64
#else
#define BY_WIDTH(of_64, of_32) of_32
#endif

#if ARCH == V8
#define BY_SET(of_v9, of_v8) of_v8
#else
#define BY_SET(of_v9, of_v8) of_v9
#endif

/* The port's numbers for the registers that the tests name. */
enum {
    G1 = 1,
    G4 = 4,
    G5,
    O0 = 8,
    O5 = 13,
    SP,
    L0 = 16,
    D0 = 32,
};

#define SP_OFFSET BY_WIDTH(2223, 88)
#define CROSSING BY_WIDTH("%sp+2207", "%sp+72")
#define LOAD_I32 BY_WIDTH("ldsw", "ld")
#define LOAD_WORD BY_WIDTH("ldx", "ld")
#define WORD_TYPE BY_WIDTH(KEEL_I64, KEEL_I32)

/* What comes before and after a use of pc, and the register that has it meanwhile. */
#define READ_PC BY_SET("rd %pc,%g5", "mov %o7,%g5; call .+8")
#define RELEASE_PC BY_SET("", "mov %g5,%o7")
#define PC BY_SET("%g5", "%o7")

void start_sparc(void);

/* Keeps what has been emitted out of the next delay slot. */
void fence(void);

/* Expects what sign-extends {d}, if that is an i32 in a wider register. */
void expect_tidy(void);

/* Expects the two instructions that put a signed distance in `reg`. */
void expect_distance(const char *reg, int32_t distance);

#endif
