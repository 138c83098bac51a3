/* A test emits code and writes the assembly that it expects. GNU as must make the same bytes of it.
 *
 * Instructions are separated by "; ", and these stand for the operands:
 *     {a} to {e}         a register, as wide as its type; {d:w} gives its letter instead
 *     {t}                x17, the emitters' scratch register, as wide as a
 * An instruction may start with a sign:
 *     ?                  it is left out when d is a
 *     !                  the trap table has a row for it, and for no instruction without this */
#ifndef KEEL_TESTS_AARCH64_EXPECT_H
#define KEEL_TESTS_AARCH64_EXPECT_H

#include <keel/asm.h>

#include <criterion/criterion.h>

enum {
    SP = 31,
    V0 = 32,
    CELLS = 0x12345678, /* how far the imports' cells are from the code */
    DRAWS = 48,         /* how many sets of registers each form is tried with */
};

typedef struct operands {
    keel_type type;   /* of a and b */
    keel_type result; /* of c, d and e */
    keel_reg a, b, c, d, e;
} operands;

/* During a test `as` has an open function, and the port's emitters write straight to its buffer. */
extern keel_asm *as;
extern keel_buffer *buffer;
extern const keel_target *port;

/* Those that the expected text refers to. */
extern operands o;

void start(void);
void verify(void);

/* Draws new operands, which often coincide. */
void draw(keel_type type, keel_type result);

void expect(const char *format, ...) KEEL_PRINTF(1, 2);

/* Emits zeros, and expects them. */
void pad(uint32_t bytes);

/* The offset of the next instruction to be expected. */
int32_t here(void);

#endif
