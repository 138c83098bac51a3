/* The encoder's two tables, which the C compiler fills in from the rules here. */
#include "encode.h"

#define TIMES_4(row, n) row(n), row((n) + 1), row((n) + 2), row((n) + 3)
#define TIMES_32(row, n)                                                                   \
    TIMES_4(row, n), TIMES_4(row, (n) + 4), TIMES_4(row, (n) + 8), TIMES_4(row, (n) + 12), \
        TIMES_4(row, (n) + 16), TIMES_4(row, (n) + 20), TIMES_4(row, (n) + 24),            \
        TIMES_4(row, (n) + 28)
#define TIMES_128(row, n) \
    TIMES_32(row, n), TIMES_32(row, (n) + 32), TIMES_32(row, (n) + 64), TIMES_32(row, (n) + 96)
#define TIMES_512(row, n)                                                    \
    TIMES_128(row, n), TIMES_128(row, (n) + 128), TIMES_128(row, (n) + 256), \
        TIMES_128(row, (n) + 384)

/* The fourth bit of a register's number goes in REX. */
#define HIGH(reg) ((reg) >> 3 & 1)
#define LOW(reg) ((reg)&7)

/* A move between xmm registers has a longer opcode. */
#define PAIR_WITH(wrb, reg, rm)                                                               \
    {                                                                                         \
        .rex = 0x40 | (wrb), .rex_size = (wrb) != 0, .modrm = 0xc0 | LOW(reg) << 3 | LOW(rm), \
        .mov_size = ((reg) != (rm)) * (2 + ((wrb) != 0) + ((reg) >= XMM0))                    \
    }
#define PAIR_OF(w, reg, rm) PAIR_WITH((w) << 3 | HIGH(reg) << 2 | HIGH(rm), reg, rm)
#define PAIR(n) PAIR_OF((n) >> 10, (n) >> 5 & 31, (n)&31)

const x86_pair keel_x86_pairs[] = {TIMES_512(PAIR, 0), TIMES_512(PAIR, 512), TIMES_512(PAIR, 1024),
                                   TIMES_512(PAIR, 1536)};

/* In ModRM, rsp says that a SIB follows, so a base of rsp or r12 needs one; in a SIB it stands for
 * no index. With no offset, rbp means something else, so a base of rbp or r13 needs one. */
#define OPERAND_WITH(has_sib, index, base)                                              \
    {                                                                                   \
        .modrm_sib = ((has_sib) ? RSP : LOW(base)) | LOW(index) << 11 | LOW(base) << 8, \
        .size = 1 + (has_sib), .rex_xb = HIGH(index) << 1 | HIGH(base),                 \
        .needs_offset = LOW(base) == RBP                                                \
    }
#define OPERAND_OF(index, base) \
    OPERAND_WITH((index) < XMM0 || LOW(base) == RSP, (index) < XMM0 ? (index) : RSP, base)
#define OPERAND(n) OPERAND_OF((n) >> 4, (n)&15)

const x86_operand keel_x86_operands[] = {TIMES_512(OPERAND, 0)};
