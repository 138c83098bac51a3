/* How Unicorn runs ARM. */
#include "machine.h"
#include "unicorn_isa.h"

/* clang-format off */
static const keel_bank banks[] = {
    {"r", 13, 4, UC_ARM_REG_R0},  {"lr", 0, 4, UC_ARM_REG_LR},     {"s", 32, 4, UC_ARM_REG_S0},
    {"d", 32, 8, UC_ARM_REG_D0},  {"cpsr", 0, 4, UC_ARM_REG_CPSR}, {"fpscr", 0, 4, UC_ARM_REG_FPSCR},
    {NULL, 0, 0, 0},
};
/* clang-format on */

static keel_addr thumb_bit(uc_engine *uc)
{
    size_t mode = 0;
    return UC.query(uc, UC_QUERY_MODE, &mode) == UC_ERR_OK && mode & UC_MODE_THUMB;
}

static const compiled_switch arm_switch = {
#include "switch_arm.inc"
};

const unicorn_isa keel_unicorn_arm = {
    UNICORN_ENGINE("arm", .features = ARM_MOVW | ARM_IDIV | ARM_VFPV3, .banks = banks,
                   .pc = UC_ARM_REG_PC, .sp = UC_ARM_REG_SP, .link = UC_ARM_REG_LR),
    .arch = UC_ARCH_ARM,
    .mode = UC_MODE_ARM,
    .model = UC_CPU_ARM_CORTEX_A15,
    .boot = {0xe3a0060f,  /* mov r0, #0xf00000 */
             0xee010f50,  /* mcr p15, 0, r0, c1, c0, 2: access to VFP */
             0xe3a00101,  /* mov r0, #0x40000000 */
             0xeee80a10,  /* vmsr fpexc, r0 */
             0xf1020010}, /* cps to user mode */
    .spare = UC_ARM_REG_R0,
    .mode_bits = thumb_bit,
    .context_switch = &arm_switch,
};
