/* What SPARC's instructions read and write, so that shared code can move them into delay slots. */
#include "emit.h"

enum {
    OP2_SETHI = 4,
    FPOP_IS_BINARY = 0x40, /* of opf's top two bits */
};

static uint32_t rd_of(sparc_word word)
{
    return word >> 25 & 31;
}

static uint32_t rs1_of(sparc_word word)
{
    return word >> 14 & 31;
}

static uint64_t integer(uint32_t field)
{
    return KEEL_BIT(field) & ~KEEL_BIT(G0);
}

static uint64_t float_pair(uint32_t field)
{
    return KEEL_BIT(D0 + field / 2);
}

static uint64_t second_operand(sparc_word word)
{
    return word & HAS_IMM ? 0 : integer(word & 31);
}

static keel_effects movable(uint64_t reads, uint64_t writes)
{
    return (keel_effects){reads, writes | (writes & KEEL_BIT(SP) ? MEMORY_STATE : 0),
                          KEEL_WORD_MOVABLE};
}

static keel_effects of_access(sparc_word word)
{
    const sparc_word opcode = word & (IS_MEMORY | OP3_MASK);
    if (opcode == OP_LDSTUB || opcode == OP_SWAP || opcode == OP_CASA || opcode == OP_CASXA)
        return (keel_effects){.mobility = KEEL_WORD_FIXED};
    const uint64_t address = integer(rs1_of(word)) | second_operand(word);
    const uint64_t value = word & IS_FLOAT ? float_pair(rd_of(word)) : integer(rd_of(word));
    return word & IS_STORE ? movable(address | value, MEMORY_STATE)
                           : movable(address | MEMORY_STATE, value);
}

/* Division and the state registers stay where they are, as %y is slow to change and pc is exact. */
static keel_effects of_arithmetic(sparc_word word)
{
    const uint64_t sources = integer(rs1_of(word)) | second_operand(word);
    const uint64_t rd = integer(rd_of(word));
    const uint64_t float_rs2 = float_pair(word & 31);
    const uint64_t float_rd = float_pair(rd_of(word));
    switch (word & OP3_MASK) {
    case OP_ADD ... OP_XNOR:
    case OP_SLL ... OP_SRA:
    case OP_MULX:
    case OP_SMUL: /* %y never lives from one operation to the next */
        return movable(sources, rd);
    case SETS_CC | OP_ADD... SETS_CC | OP_XNOR:
        return movable(sources, rd | FLAGS);
    case OP_ADDX:
    case OP_SUBX:
        return movable(sources | FLAGS, rd);
    case OP_MOVCC:
        return movable(second_operand(word) | rd | FLAGS, rd);
    case OP_FPOP1:
        return movable(float_rs2 |
                           ((word >> 5 & 0xc0) == FPOP_IS_BINARY ? float_pair(rs1_of(word)) : 0),
                       float_rd);
    case OP_FPOP2: /* a comparison or a conditional move */
        return movable(float_pair(rs1_of(word)) | float_rs2 | float_rd | FLAGS, float_rd | FLAGS);
    default:
        return (keel_effects){.mobility = (word & OP3_MASK) == OP_JMPL ? KEEL_WORD_HAS_SLOT
                                                                       : KEEL_WORD_FIXED};
    }
}

static keel_effects effects(uint32_t word)
{
    if (word >> 31)
        return word & IS_MEMORY ? of_access(word) : of_arithmetic(word);
    if (word < CALL && (word >> 22 & 7) == OP2_SETHI)
        return movable(0, integer(rd_of(word)));
    return (keel_effects){.mobility = word == ILLTRAP ? KEEL_WORD_FIXED : KEEL_WORD_HAS_SLOT};
}

static bool is_conditional(uint32_t word)
{
    return SPARC(skip_first)(word) != 0;
}

const keel_delay_slots SPARC(delay_slots) = {
    .nop = NOP,
    .effects = effects,
    .memory = MEMORY_STATE,
    .scratch = 1 << SCRATCH | 1 << OWN_SCRATCH | FLAGS,
    .is_conditional = is_conditional,
    .skip_first = SPARC(skip_first),
};
