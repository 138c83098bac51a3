/* Recognises the instructions that Unicorn must not be given. It runs code with the system's
 * rights, and its x86 translator ends the process at some encodings that no processor has. */
#include "isa.h"
#include "library.h"

/* ---- x86 ---- */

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
bool keel_unicorn_x86_is_fatal(const candidate *c)
{
    const x86_head head = read_head(c);
    if (head.is_locked)
        return !head.names_memory || !may_be_locked(head);
    return is_far_and_indirect(head) && !head.names_memory;
}

bool keel_unicorn_x86_is_refused(const candidate *c)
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

/* ---- AArch64 ---- */

/* The system's registers and eret; and dc zva, whose writes no hook sees. */
bool keel_unicorn_aarch64_is_refused(const candidate *c)
{
    const uint32_t word = first_word(c);
    const bool is_for_system = word >> 22 == 0x354 && (word >> 16 & 7) != 3;
    return is_for_system || word == 0xd69f03e0 || word >> 5 == 0xd50b7420 >> 5;
}

/* ---- MIPS ---- */

/* clang-format off */
enum {
    SPECIAL = 0, COP0 = 16, JALX = 29, /* major opcodes */
    PMON = 5,    JR = 8,    JALR = 9,  /* under SPECIAL */
};
/* clang-format on */

/* Coprocessor 0; a call of the monitor, which prints on the host; and the ways into MIPS16, which
 * are jalx and a jump to an odd address. */
bool keel_unicorn_mips_is_refused(const candidate *c)
{
    const uint32_t word = first_word(c);
    const uint32_t major = word >> 26;
    const uint32_t function = word % 64;
    uint32_t target = 0;
    if (major == SPECIAL && (function == JR || function == JALR))
        UC.reg_read(c->uc, UC_MIPS_REG_0 + (int)(word >> 21), &target);
    return major == COP0 || (major == SPECIAL && function == PMON) || major == JALX || target % 2;
}
