/* What each instruction reads and writes, so that shared code can fill the delay slots. It knows
 * the instructions that the emitters write, and no others. */
#include "emit.h"

/* The fields that name an instruction's operands, and what else it touches. */
enum {
    READS_RS = 1 << 0,
    READS_RT = 1 << 1,
    READS_FT = 1 << 2,
    READS_FS = 1 << 3,
    WRITES_RT = 1 << 4,
    WRITES_RD = 1 << 5,
    WRITES_FT = 1 << 6,
    WRITES_FS = 1 << 7,
    WRITES_FD = 1 << 8,
    HAS_SLOT = 1 << 9,
    /* From here up: MEMORY and the like as they are for a read, and moved down for a write. */
    WRITTEN = 8,
    OTHERS = MEMORY | HI_AND_LO | FLOAT_CONDITION,

    IMMEDIATE = READS_RS | WRITES_RT,
    REGISTERS = READS_RS | READS_RT | WRITES_RD,
    SHIFT = READS_RT | WRITES_RD,
    PRODUCT = READS_RS | READS_RT | HI_AND_LO >> WRITTEN,
    LOAD = READS_RS | MEMORY,
    STORE = READS_RS | MEMORY >> WRITTEN,
};

/* A write counts as a read too wherever order matters. So an instruction that keeps a part of its
 * destination, as movn and lwl do, needs no more than this. */
static uint32_t uses_of_special(uint32_t function)
{
    /* clang-format off */
    switch (function) {
    case OP_JR: case OP_JALR & 63:                 return HAS_SLOT;
    case OP_MOVF:                                  return READS_RS | FLOAT_CONDITION | WRITES_RD;
    case OP_MFHI: case OP_MFLO:                    return HI_AND_LO | WRITES_RD;
    case OP_SYNC:                                  return 0;
    case OP_MTLO:                                  return PRODUCT;
    default:
        if (function >= OP_MULT && function <= OP_DDIVU)
            return PRODUCT;
        return function <= OP_SRA || function >= OP_DSLL ? SHIFT : REGISTERS;
    }
    /* clang-format on */
}

static uint32_t uses_of_cop1(mips_word word)
{
    const mips_word opcode = word & (OP_COP1 | 63);
    if (!(word & FMT_S)) {
        if ((word & OP_BC1F) == OP_BC1F)
            return HAS_SLOT;
        return word & TO_FLOAT ? READS_RT | WRITES_FS : READS_FS | WRITES_RT;
    }
    if (opcode >= OP_FCOMPARE)
        return READS_FS | READS_FT | FLOAT_CONDITION >> WRITTEN;
    if (opcode == OP_FMOVF)
        return READS_FS | FLOAT_CONDITION | WRITES_FD;
    if (opcode == OP_FMOVZ || opcode == OP_FMOVN)
        return READS_FS | READS_RT | WRITES_FD;
    return READS_FS | WRITES_FD | (opcode < OP_FSQRT ? READS_FT : 0);
}

static uint32_t uses_of(mips_word word)
{
    const uint32_t major = word >> MAJOR_SHIFT;
    /* clang-format off */
    switch (major) {
    case SPECIAL:  return uses_of_special(word & 63);
    case SPECIAL2: return REGISTERS | PRODUCT;
    case SPECIAL3: return word & 0x20 ? SHIFT : IMMEDIATE;
    case COP1:     return uses_of_cop1(word);
    case REGIMM:   return word == OP_SIGRIE ? 0 : HAS_SLOT;
    case BEQ: case BNE: case BLEZ: case BGTZ: return HAS_SLOT;
    case LL: case LLD: case SC: case SCD:     return 0;
    case LDL: case LDR:   return LOAD | WRITES_RT;
    case LWC1: case LDC1: return LOAD | WRITES_FT;
    case SWC1: case SDC1: return STORE | READS_FT;
    default:
        if (major < LB)
            return IMMEDIATE;
        return major & IS_STORE ? STORE | READS_RT : LOAD | WRITES_RT;
    }
    /* clang-format on */
}

KEEL_INLINE uint64_t named(uint32_t uses, uint32_t use, mips_word field, keel_reg first)
{
    return (uint64_t)((uses & use) != 0) << (first + (field & 31));
}

static keel_effects effects(mips_word word)
{
    const uint32_t uses = uses_of(word);
    if (!uses || uses == HAS_SLOT)
        return (keel_effects){.mobility = uses ? KEEL_WORD_HAS_SLOT : KEEL_WORD_FIXED};
    const mips_word rt = word >> RT_SHIFT;
    const mips_word rd = word >> RD_SHIFT;
    const uint64_t reads = named(uses, READS_RS, word >> RS_SHIFT, ZERO) |
                           named(uses, READS_RT, rt, ZERO) | named(uses, READS_FT, rt, F0) |
                           named(uses, READS_FS, rd, F0) | (uses & OTHERS);
    const uint64_t writes = named(uses, WRITES_RT, rt, ZERO) | named(uses, WRITES_RD, rd, ZERO) |
                            named(uses, WRITES_FT, rt, F0) | named(uses, WRITES_FS, rd, F0) |
                            named(uses, WRITES_FD, word >> SA_SHIFT, F0) |
                            (uses << WRITTEN & OTHERS);
    return (keel_effects){reads, writes | (keel_has_bit(writes, SP) ? MEMORY : 0),
                          KEEL_WORD_MOVABLE};
}

/* A branch-likely runs its slot only if it is taken. */
static mips_word skip_first(mips_word word)
{
    const uint32_t major = word >> MAJOR_SHIFT;
    const mips_word opcode = word & ~0xffffU;
    const mips_word further = opcode | (uint16_t)(word + 1);
    if (opcode == OP_B)
        return further;
    if (major >= BEQ && major <= BGTZ)
        return further | (BEQL - BEQ) << MAJOR_SHIFT;
    return (major == REGIMM && !(word & LINKS)) || major == COP1 ? further | IS_LIKELY : 0;
}

static bool is_conditional(mips_word word)
{
    return (word & ~0xffffU) != OP_B && skip_first(word);
}

const keel_delay_slots MIPS(delay_slots) = {
    .nop = OP_NOP,
    .effects = effects,
    .memory = MEMORY,
    .scratch = 1 << SCRATCH | 1 << OWN_SCRATCH | HI_AND_LO | FLOAT_CONDITION,
    .is_conditional = is_conditional,
    .skip_first = skip_first,
};
