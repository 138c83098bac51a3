/* How GNU as spells SPARC. */
#include "dialect.h"

#include <stdio.h>

static int name_reg(char *to, size_t size, keel_reg reg, keel_type type, char letter)
{
    if (reg < D0)
        return snprintf(to, size, "%%%c%d", "goli"[reg / 8], reg % 8);
    const bool is_single = letter ? letter == 's' : type == KEEL_F32;
    return snprintf(to, size, "%%f%d",
                    2 * (reg - D0) + (letter == 'o' || (is_single && ARCH == V9)));
}

const dialect isa = {BY_WIDTH("sparc64", "sparc32"),
                     BY_WIDTH(".register %g2,#scratch; .register %g3,#scratch", ""), G5, name_reg};

void start_sparc(void)
{
    start_with(ARCH == V8PLUS, KEEL_WORD_DEFAULT);
}

void fence(void)
{
    bound_label();
}

void expect_tidy(void)
{
    if (ARCH == V9 && o.result == KEEL_I32)
        expect("sra {d},%%g0,{d}");
}

void expect_distance(const char *reg, int32_t distance)
{
    expect("sethi %%hi(%d),%s; xor %s,%d,%s", distance < 0 ? ~distance : distance, reg, reg,
           (distance & 0x3ff) - (distance < 0 ? 0x400 : 0), reg);
}
