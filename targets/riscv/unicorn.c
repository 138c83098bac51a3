/* How Unicorn runs RV64GC. It has neither Zba nor Zbb. */
#include "unicorn_isa.h"

static const keel_bank banks[] = {
    {"x", 32, 8, UC_RISCV_REG_X0},
    {"f", 32, 8, UC_RISCV_REG_F0},
    {"fcsr", 0, 4, UC_RISCV_REG_FCSR},
    {NULL, 0, 0, 0},
};

/* All of the major opcode SYSTEM but ecall, ebreak, unimp, and the registers of floating point. */
static bool is_refused(const candidate *c)
{
    const uint32_t word = first_word(c);
    return (word & 0x7f) == 0x73 && word >> 20 > 3 && word != 0xc0001073;
}

static const compiled_switch context_switch = {
#include "switch_riscv64.inc"
};

const unicorn_isa keel_unicorn_riscv64 = {
    UNICORN_ENGINE("riscv64", .banks = banks, .pc = UC_RISCV_REG_PC, .sp = UC_RISCV_REG_SP,
                   .link = UC_RISCV_REG_RA),
    .arch = UC_ARCH_RISCV,
    .mode = UC_MODE_RISCV64,
    .model = DEFAULT_MODEL,
    .order = KEEL_LITTLE_ENDIAN,
    .is_wide = true,
    .boot = {0x000062b7, 0x3002a073}, /* lui t0, 6; csrs mstatus, t0: the FPU is on */
    .spare = UC_RISCV_REG_T0,
    .misaligned = {4, 6},
    .is_refused = is_refused,
    .context_switch = &context_switch,
};
