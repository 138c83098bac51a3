/* The targets that Unicorn 2.0 runs. docs/simulators.md says why it cannot run the others. */
#include "isa.h"

#include "../../arm/machine.h"
#include "../../x86/machine.h"

#include <keel/inspect.h>
#include <keel/sim_unicorn.h>

#define ENGINE(name, ...)                                 \
    .engine = {.target = (name),                          \
               .open = keel_unicorn_open,                 \
               .close = keel_unicorn_close,               \
               .run = keel_unicorn_run,                   \
               .read = keel_unicorn_read,                 \
               .write = keel_unicorn_write,               \
               .save = keel_unicorn_save,                 \
               .restore = keel_unicorn_restore,           \
               .discard = keel_unicorn_discard,           \
               .forget_code = keel_unicorn_forget_code,   \
               .write_switch = keel_unicorn_write_switch, \
               __VA_ARGS__}

/* ---- x86 ---- */

/* Unicorn has neither AVX nor popcnt. */
#define X86_FEATURES (X86_SSE41 | X86_LZCNT | X86_BMI1 | X86_BMI2)

#define X86_ISA                                                                                  \
    .arch = UC_ARCH_X86, .model = UC_CPU_X86_HASWELL, .is_refused = keel_unicorn_x86_is_refused, \
    .is_fatal = keel_unicorn_x86_is_fatal

/* clang-format off */
static const keel_bank x86_64_banks[] = {
    {"rax", 0, 8, UC_X86_REG_RAX}, {"rcx", 0, 8, UC_X86_REG_RCX}, {"rdx", 0, 8, UC_X86_REG_RDX},
    {"rbx", 0, 8, UC_X86_REG_RBX}, {"rsp", 0, 8, UC_X86_REG_RSP}, {"rbp", 0, 8, UC_X86_REG_RBP},
    {"rsi", 0, 8, UC_X86_REG_RSI}, {"rdi", 0, 8, UC_X86_REG_RDI}, {"r8", 0, 8, UC_X86_REG_R8},
    {"r9", 0, 8, UC_X86_REG_R9},   {"r10", 0, 8, UC_X86_REG_R10}, {"r11", 0, 8, UC_X86_REG_R11},
    {"r12", 0, 8, UC_X86_REG_R12}, {"r13", 0, 8, UC_X86_REG_R13}, {"r14", 0, 8, UC_X86_REG_R14},
    {"r15", 0, 8, UC_X86_REG_R15}, {"rip", 0, 8, UC_X86_REG_RIP}, {"xmm", 16, 16, UC_X86_REG_XMM0},
    {"eflags", 0, 4, UC_X86_REG_EFLAGS}, {"mxcsr", 0, 4, UC_X86_REG_MXCSR}, {NULL, 0, 0, 0},
};

static const keel_bank i386_banks[] = {
    {"eax", 0, 4, UC_X86_REG_EAX}, {"ecx", 0, 4, UC_X86_REG_ECX}, {"edx", 0, 4, UC_X86_REG_EDX},
    {"ebx", 0, 4, UC_X86_REG_EBX}, {"esp", 0, 4, UC_X86_REG_ESP}, {"ebp", 0, 4, UC_X86_REG_EBP},
    {"esi", 0, 4, UC_X86_REG_ESI}, {"edi", 0, 4, UC_X86_REG_EDI}, {"eip", 0, 4, UC_X86_REG_EIP},
    {"xmm", 8, 16, UC_X86_REG_XMM0}, {"st", 8, 10, UC_X86_REG_ST0},
    {"eflags", 0, 4, UC_X86_REG_EFLAGS}, {"mxcsr", 0, 4, UC_X86_REG_MXCSR}, {NULL, 0, 0, 0},
};

/* ---- ARM ---- */

static const keel_bank arm_banks[] = {
    {"r", 13, 4, UC_ARM_REG_R0},  {"lr", 0, 4, UC_ARM_REG_LR},     {"s", 32, 4, UC_ARM_REG_S0},
    {"d", 32, 8, UC_ARM_REG_D0},  {"cpsr", 0, 4, UC_ARM_REG_CPSR}, {"fpscr", 0, 4, UC_ARM_REG_FPSCR},
    {NULL, 0, 0, 0},
};

static const keel_bank aarch64_banks[] = {
    {"x", 29, 8, UC_ARM64_REG_X0},     {"x29", 0, 8, UC_ARM64_REG_X29},
    {"x30", 0, 8, UC_ARM64_REG_X30},   {"q", 32, 16, UC_ARM64_REG_Q0},
    {"d", 32, 8, UC_ARM64_REG_D0},     {"nzcv", 0, 4, UC_ARM64_REG_NZCV},
    {"fpcr", 0, 4, UC_ARM64_REG_FPCR}, {NULL, 0, 0, 0},
};

/* ---- MIPS ---- */

static const keel_bank mips_banks[] = {
    {"r", 32, 4, UC_MIPS_REG_0}, {"hi", 0, 4, UC_MIPS_REG_HI}, {"lo", 0, 4, UC_MIPS_REG_LO},
    {"f", 32, 4, HIDDEN_FLOAT},  {NULL, 0, 0, 0},
};
/* clang-format on */

static bool mips_has_slot(uint32_t word)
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
static uint32_t mips_move_float(uint32_t number, keel_use use)
{
    return (use == KEEL_USE_WRITE ? 57U : 49U) << 26 | 26 << 21 | number << 16;
}

#define MIPS_ISA(name)                                                                      \
    ENGINE(name, .banks = mips_banks, .pc = UC_MIPS_REG_PC, .sp = UC_MIPS_REG_SP,           \
           .link = UC_MIPS_REG_RA),                                                         \
        .arch = UC_ARCH_MIPS, .model = UC_CPU_MIPS32_24KF, .spare = UC_MIPS_REG_K0,         \
        .boot = {0x3c1a2000,  /* lui $k0, 0x2000: the FPU */                                \
                 0x375a0004,  /* ori $k0, $k0, 4: ERL, under which addresses need no TLB */ \
                 0x409a6000}, /* mtc0 $k0, Status */                                        \
        .misaligned = {12, 13}, .has_slot = mips_has_slot, .move_float = mips_move_float,   \
        .is_refused = keel_unicorn_mips_is_refused

static const unicorn_isa isas[] = {
    {ENGINE("x86_64", .features = X86_FEATURES, .banks = x86_64_banks, .pc = UC_X86_REG_RIP,
            .sp = UC_X86_REG_RSP, .link = KEEL_NO_LINK),
     X86_ISA, .mode = UC_MODE_64, .is_wide = true},
    {ENGINE("i386", .features = X86_FEATURES, .banks = i386_banks, .pc = UC_X86_REG_EIP,
            .sp = UC_X86_REG_ESP, .link = KEEL_NO_LINK),
     X86_ISA, .mode = UC_MODE_32, .boot = {0x9090e3db}}, /* fninit */
    {ENGINE("arm", .features = ARM_MOVW | ARM_IDIV | ARM_VFPV3, .banks = arm_banks,
            .pc = UC_ARM_REG_PC, .sp = UC_ARM_REG_SP, .link = UC_ARM_REG_LR),
     .arch = UC_ARCH_ARM, .mode = UC_MODE_ARM, .model = UC_CPU_ARM_CORTEX_A15,
     .boot = {0xe3a0060f,  /* mov r0, #0xf00000 */
              0xee010f50,  /* mcr p15, 0, r0, c1, c0, 2: access to VFP */
              0xe3a00101,  /* mov r0, #0x40000000 */
              0xeee80a10,  /* vmsr fpexc, r0 */
              0xf1020010}, /* cps to user mode */
     .spare = UC_ARM_REG_R0},
    {ENGINE("aarch64", .banks = aarch64_banks, .pc = UC_ARM64_REG_PC, .sp = UC_ARM64_REG_SP,
            .link = UC_ARM64_REG_X30),
     .arch = UC_ARCH_ARM64, .mode = UC_MODE_ARM, .model = DEFAULT_MODEL, .is_wide = true,
     .is_refused = keel_unicorn_aarch64_is_refused},
    {MIPS_ISA("mipsel"), .mode = UC_MODE_MIPS32},
    {MIPS_ISA("mips"), .mode = UC_MODE_MIPS32 | UC_MODE_BIG_ENDIAN, .order = KEEL_BIG_ENDIAN},
};

const keel_engine *keel_any_engine(const keel_target *target)
{
    const keel_engine *engine = keel_own_engine(target);
    for (size_t i = 0; target && !engine && i < KEEL_COUNT(isas); i++)
        if (strcmp(isas[i].engine.target, keel_target_describe(target).name) == 0)
            engine = &isas[i].engine;
    return engine;
}
