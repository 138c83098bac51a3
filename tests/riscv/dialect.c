/* How GNU as spells RISC-V. */
#include "dialect.h"

#include <stdio.h>

static int name_reg(char *to, size_t size, keel_reg reg, keel_type type, char letter)
{
    if (letter == 'w')
        return snprintf(to, size, "%s", type == KEEL_I32 ? "w" : "");
    if (letter == 'f')
        return snprintf(to, size, "%s", type == KEEL_F32 ? "s" : "d");
    return snprintf(to, size, "%c%d", reg < F0 ? 'x' : 'f', reg % F0);
}

const dialect isa = {"riscv64", ".attribute arch, \"rv64g_zba_zbb\"; .option norelax", T6,
                     name_reg};
