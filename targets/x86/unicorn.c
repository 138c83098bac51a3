/* How Unicorn runs x86. It gives code the system's rights, and its translator ends the process at
 * some encodings that no processor has, so both kinds of instruction are recognised here. */
#include "machine.h"
#include "unicorn_isa.h"

enum {
    LOCK = 0xf0,
    ESCAPE = 0x0f,
};

typedef struct x86_head {
    bool is_locked;
    uint32_t opcode; /* with ESCAPE above it, if it has that */
    uint32_t digit;  /* the middle field of the ModR/M byte */
    bool names_memory;
} x86_head;

static bool is_prefix(uint8_t byte, bool has_rex)
{
    return byte == LOCK || (byte | 1) == 0xf3 || (byte | 3) == 0x67 || (byte | 0x18) == 0x3e ||
           (has_rex && byte >> 4 == 4);
}

static x86_head read_head(const candidate *c)
{
    const uint8_t *at = c->code;
    x86_head head = {0};
    for (; at < c->code + LONGEST_INSTRUCTION - 1 && is_prefix(*at, c->isa->is_wide); at++)
        head.is_locked |= *at == LOCK;
    head.opcode = *at++;
    if (head.opcode == ESCAPE)
        head.opcode = ESCAPE << 8 | *at++;
    head.digit = *at >> 3 & 7;
    head.names_memory = *at >> 6 != 3;
    return head;
}

static bool may_be_locked(x86_head head)
{
    /* clang-format off */
    switch (head.opcode) {
    case 0x80: case 0x81: case 0x82: case 0x83:     return head.digit != 7;     /* all but cmp */
    case 0xf6: case 0xf7:                           return head.digit / 2 == 1; /* not, neg */
    case 0xfe: case 0xff:                           return head.digit < 2;      /* inc, dec */
    case 0x0fba:                                    return head.digit > 4;      /* bts, btr, btc */
    case 0x0fab: case 0x0fb3: case 0x0fbb:          return true;
    case 0x0fc7:                                    return head.digit == 1;     /* cmpxchg8b */
    case 0x0fb0: case 0x0fb1:                                                   /* cmpxchg */
    case 0x0fc0: case 0x0fc1: case 0x86: case 0x87: return true;                /* xadd, xchg */
    default:                                        return head.opcode < 0x38 && head.opcode % 8 < 2;
    }
    /* clang-format on */
}

static bool is_far_and_indirect(x86_head head)
{
    return head.opcode == 0xff && (head.digit == 3 || head.digit == 5);
}

/* A lock on what cannot have one, or a far call or jump through a register. */
static bool is_fatal(const candidate *c)
{
    const x86_head head = read_head(c);
    if (head.is_locked)
        return !head.names_memory || !may_be_locked(head);
    return is_far_and_indirect(head) && !head.names_memory;
}

static bool is_refused(const candidate *c)
{
    const x86_head head = read_head(c);
    /* clang-format off */
    switch (head.opcode) {
    case 0x9a: case 0xea: case 0xca: case 0xcb: case 0xcf:  /* far transfers */
    case 0x0f07: case 0x0f35:                               /* sysret, sysexit */
    case 0x8e: case 0x07: case 0x17: case 0x1f:             /* to a segment register */
    case 0x0fa1: case 0x0fa9: case 0x0fb2: case 0x0fb4: case 0x0fb5:
    case 0x0f00: case 0x0f01:                               /* the tables of segments, and the like */
    case 0x0f22: case 0x0f23: case 0x0f30:                  /* to a system register */
    case 0xf4:                                              /* hlt */
        return true;
    default:
        return is_far_and_indirect(head) && head.names_memory;
    }
    /* clang-format on */
}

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
/* clang-format on */

static const compiled_switch x86_64_switch = {
#include "switch_x86_64.inc"
};

static const compiled_switch i386_switch = {
#include "i386/switch_i386.inc"
};

/* Unicorn has neither AVX nor popcnt. */
#define FEATURES (X86_SSE41 | X86_LZCNT | X86_BMI1 | X86_BMI2)

#define EITHER_WIDTH \
    .arch = UC_ARCH_X86, .model = UC_CPU_X86_HASWELL, .is_refused = is_refused, .is_fatal = is_fatal

const unicorn_isa keel_unicorn_x86_64 = {
    UNICORN_ENGINE("x86_64", .features = FEATURES, .banks = x86_64_banks, .pc = UC_X86_REG_RIP,
                   .sp = UC_X86_REG_RSP, .link = KEEL_NO_LINK),
    EITHER_WIDTH,
    .mode = UC_MODE_64,
    .is_wide = true,
    .context_switch = &x86_64_switch,
};

const unicorn_isa keel_unicorn_i386 = {
    UNICORN_ENGINE("i386", .features = FEATURES, .banks = i386_banks, .pc = UC_X86_REG_EIP,
                   .sp = UC_X86_REG_ESP, .link = KEEL_NO_LINK),
    EITHER_WIDTH,
    .mode = UC_MODE_32,
    .boot = {0x9090e3db}, /* fninit */
    .context_switch = &i386_switch,
};
