/* A test emits code and says what it expects; objdump is then asked what the code really is. */
#ifndef KEEL_TESTS_X86_EXPECT_H
#define KEEL_TESTS_X86_EXPECT_H

#include "listing.h"
#include "rules.h"

#include <keel/asm.h>
#include <keel/targets.h>

#include <criterion/criterion.h>

enum {
    ALL_FEATURES = X86_SSE41 | X86_POPCNT | X86_LZCNT | X86_BMI1 | X86_BMI2 | X86_AVX
};

#define PORT_NAME (IS_I386 ? "i386" : "x86_64")
#define WORD_TYPE (IS_I386 ? KEEL_I32 : KEEL_I64)

/* Between start and verify, `as` has an open function. What only the compiler emits goes straight
 * from the port into the assembler's buffer. */
extern keel_asm *as;
extern keel_buffer *buffer;
extern const keel_target *port;

void start(keel_features features);

/* Finishes the object and frees the assembler. */
listing finish(void);

/* The same, and the listing must be just what was expected. */
void verify(void);

/* Adds instructions, separated by "; ", to those expected. */
void expect(const char *format, ...) KEEL_PRINTF(1, 2);

/* A register that an operation does not have is KEEL_NO_REG. */
typedef struct operands {
    keel_type type;
    keel_cond cond;
    keel_reg d, a, b, then, otherwise;
    int64_t imm;
    keel_address at;
} operands;

operands no_operands(keel_type type);

/* Adds the text of the rule for `name` in that form. */
void expect_rule(form f, const char *name, const operands *o);

/* Adds text that has blanks for fixed registers alone, such as {rsp} and {scratch}. */
void expect_words(const char *format, ...) KEEL_PRINTF(1, 2);

/* `bits` is 8, 16, 32 or 64, and means nothing for an xmm register. */
const char *reg_name(keel_reg reg, uint32_t bits);

#endif
