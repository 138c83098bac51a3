/* How GNU as spells AArch64. */
#include "dialect.h"

#include <stdio.h>

static int name_reg(char *to, size_t size, keel_reg reg, keel_type type, char letter)
{
    static const char letters[KEEL_TYPE_COUNT] = {
        [KEEL_I32] = 'w', [KEEL_I64] = 'x', [KEEL_F32] = 's',
        [KEEL_F64] = 'd', [KEEL_PTR] = 'x', [KEEL_REF] = 'x',
    };
    if (reg == SP)
        return snprintf(to, size, "sp");
    return snprintf(to, size, "%c%d", letter ? letter : letters[type], reg % V0);
}

const dialect isa = {"aarch64", ".arch armv8-a", X17, name_reg};
