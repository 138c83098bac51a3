/* How GNU as spells ARM. */
#include "dialect.h"

#include <stdio.h>

static char preamble[128];

/* The letter h asks for the upper half of a d register. */
static int name_reg(char *to, size_t size, keel_reg reg, keel_type type, char letter)
{
    if (reg < D0)
        return snprintf(to, size, "r%d", reg);
    if (!letter && type == KEEL_F64)
        return snprintf(to, size, "d%d", reg - D0);
    return snprintf(to, size, "s%d", 2 * (reg % D0) + (reg >= S1 || letter == 'h'));
}

const dialect isa = {"arm", preamble, IP, name_reg};

void start_arm(keel_features features, keel_word_form word_form)
{
    const char *without_idiv = features & MOVW ? "armv6t2" : "armv6";
    snprintf(preamble, sizeof preamble, ".syntax unified; .arm; .arch %s; .fpu %s",
             features & IDIV ? "armv7ve" : without_idiv, features & VFPV3 ? "vfpv3-d16" : "vfpv2");
    start_with(features, word_form);
}

void start_with_all(void)
{
    start_arm(ALL_FEATURES, KEEL_WORD_DEFAULT);
}
