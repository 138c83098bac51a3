/* How Unicorn runs 32-bit MIPS. docs/simulators.md says why it cannot run mips64el. */
#include "unicorn_isa.h"

/* clang-format off */
enum {
    SPECIAL = 0, COP0 = 16, JALX = 29, /* major opcodes */
    PMON = 5,    JR = 8,    JALR = 9,  /* under SPECIAL */
};
/* clang-format on */

/* Coprocessor 0; a call of the monitor, which prints on the host; and the ways into MIPS16, which
 * are jalx and a jump to an odd address. */
static bool is_refused(const candidate *c)
{
    const uint32_t word = first_word(c);
    const uint32_t major = word >> 26;
    const uint32_t function = word % 64;
    uint32_t target = 0;
    if (major == SPECIAL && (function == JR || function == JALR))
        UC.reg_read(c->uc, UC_MIPS_REG_0 + (int)(word >> 21), &target);
    return major == COP0 || (major == SPECIAL && function == PMON) || major == JALX || target % 2;
}

static bool has_slot(uint32_t word)
{
    const uint32_t major = word >> 26;
    if (major == 0)
        return (word & 0x3e) == 8; /* jr, jalr */
    if (major == 1)
        return (word >> 16 & 0xc) == 0; /* REGIMM's branches, and not its traps */
    if (major == 17)
        return (word >> 21 & 31) == 8; /* bc1 */
    return major < 8 || (major >= 20 && major < 24);
}

/* lwc1 or swc1 at 0($k0). */
static uint32_t move_float(uint32_t number, keel_use use)
{
    return (use == KEEL_USE_WRITE ? 57U : 49U) << 26 | 26 << 21 | number << 16;
}

/* clang-format off */
static const keel_bank banks[] = {
    {"r", 32, 4, UC_MIPS_REG_0}, {"hi", 0, 4, UC_MIPS_REG_HI}, {"lo", 0, 4, UC_MIPS_REG_LO},
    {"f", 32, 4, HIDDEN_FLOAT},  {NULL, 0, 0, 0},
};
/* clang-format on */

static const compiled_switch mipsel_switch = {
#include "switch_mipsel.inc"
};

static const compiled_switch mips_switch = {
#include "switch_mips.inc"
};

#define EITHER_ORDER(name)                                                                  \
    UNICORN_ENGINE(name, .banks = banks, .pc = UC_MIPS_REG_PC, .sp = UC_MIPS_REG_SP,        \
                   .link = UC_MIPS_REG_RA),                                                 \
        .arch = UC_ARCH_MIPS, .model = UC_CPU_MIPS32_24KF, .spare = UC_MIPS_REG_K0,         \
        .boot = {0x3c1a2000,  /* lui $k0, 0x2000: the FPU */                                \
                 0x375a0004,  /* ori $k0, $k0, 4: ERL, under which addresses need no TLB */ \
                 0x409a6000}, /* mtc0 $k0, Status */                                        \
        .misaligned = {12, 13}, .has_slot = has_slot, .move_float = move_float,             \
        .is_refused = is_refused

const unicorn_isa keel_unicorn_mipsel = {
    EITHER_ORDER("mipsel"),
    .mode = UC_MODE_MIPS32,
    .context_switch = &mipsel_switch,
};

const unicorn_isa keel_unicorn_mips = {
    EITHER_ORDER("mips"),
    .mode = UC_MODE_MIPS32 | UC_MODE_BIG_ENDIAN,
    .order = KEEL_BIG_ENDIAN,
    .context_switch = &mips_switch,
};
