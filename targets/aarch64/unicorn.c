/* How Unicorn runs AArch64. */
#include "unicorn_isa.h"

/* clang-format off */
static const keel_bank banks[] = {
    {"x", 29, 8, UC_ARM64_REG_X0},     {"x29", 0, 8, UC_ARM64_REG_X29},
    {"x30", 0, 8, UC_ARM64_REG_X30},   {"q", 32, 16, UC_ARM64_REG_Q0},
    {"d", 32, 8, UC_ARM64_REG_D0},     {"nzcv", 0, 4, UC_ARM64_REG_NZCV},
    {"fpcr", 0, 4, UC_ARM64_REG_FPCR}, {NULL, 0, 0, 0},
};
/* clang-format on */

/* The system's registers and eret; and dc zva, whose writes no hook sees. */
static bool is_refused(const candidate *c)
{
    const uint32_t word = first_word(c);
    const bool is_for_system = word >> 22 == 0x354 && (word >> 16 & 7) != 3;
    return is_for_system || word == 0xd69f03e0 || word >> 5 == 0xd50b7420 >> 5;
}

static const compiled_switch aarch64_switch = {
#include "switch_aarch64.inc"
};

const unicorn_isa keel_unicorn_aarch64 = {
    UNICORN_ENGINE("aarch64", .banks = banks, .pc = UC_ARM64_REG_PC, .sp = UC_ARM64_REG_SP,
                   .link = UC_ARM64_REG_X30),
    .arch = UC_ARCH_ARM64,
    .mode = UC_MODE_ARM,
    .model = DEFAULT_MODEL,
    .is_wide = true,
    .is_refused = is_refused,
    .context_switch = &aarch64_switch,
};
