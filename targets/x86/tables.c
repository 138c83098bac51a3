/* The encoder's tables, which the C compiler fills in from the rules here. */
#include "format.h"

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

#define TIMES_2048(row) \
    TIMES_512(row, 0), TIMES_512(row, 512), TIMES_512(row, 1024), TIMES_512(row, 1536)

/* Row n is for a width and two registers. */
#define REG(n) ((n) >> 5 & 31)
#define RM(n) ((n)&31)
#define WRB(n) ((n) >> 10 << 3 | HIGH(REG(n)) << 2 | HIGH(RM(n)))
#define HAS_REX(n) (WRB(n) != 0)
#define MODRM(n) (0xc0 | LOW(REG(n)) << 3 | LOW(RM(n)))

/* REX, if it says anything, and then `bytes`. */
#define AFTER_REX(n, bytes) \
    ((uint64_t)(bytes) << 8 * HAS_REX(n) | (uint64_t)(HAS_REX(n) * (0x40 | WRB(n))))

#define PAIR(n)                                                                          \
    {                                                                                    \
        0x40 | WRB(n), HAS_REX(n), MODRM(n), 2 + HAS_REX(n), AFTER_REX(n, MODRM(n) << 8) \
    }
const x86_pair keel_x86_pairs[] = {TIMES_2048(PAIR)};

#define IS_XMM(n) (REG(n) >= XMM0)
#define MOVE_BYTES(n) (IS_XMM(n) ? 0x280f | MODRM(n) << 16 : OP_MOV | MODRM(n) << 8)
#define MOVE(n)                                                                                 \
    (AFTER_REX(n, MOVE_BYTES(n)) | (uint64_t)((REG(n) != RM(n)) * (2 + HAS_REX(n) + IS_XMM(n))) \
                                       << 56)
const uint64_t keel_x86_moves[] = {TIMES_2048(MOVE)};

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
