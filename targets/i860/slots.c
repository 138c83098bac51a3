/* What each instruction reads and writes, so that shared code can fill the delay slots. It knows
 * the instructions that the emitters write, and no others. */
#include "emit.h"

/* Above the bits of the integer registers and of the pairs. */
#define CC KEEL_BIT(48)
#define SHIFT_COUNT KEEL_BIT(49)
#define MEMORY KEEL_BIT(50)

static uint64_t pair(uint32_t number)
{
    return KEEL_BIT(F0 + number / 2);
}

static keel_effects movable(uint64_t reads, uint64_t writes)
{
    return (keel_effects){reads, writes | (keel_has_bit(writes, SP) ? MEMORY : 0),
                          KEEL_WORD_MOVABLE};
}

/* A write counts as a read too wherever order matters, so half a pair can stand for all of it. */
static keel_effects effects_of_float(i860_word word)
{
    const uint64_t reads = pair(src1_of(word)) | pair(src2_of(word));
    if (word & PIPELINED)
        return movable(reads, CC);
    return movable(reads,
                   (word & FLOAT_OP_MASK) == FXFR ? KEEL_BIT(dest_of(word)) : pair(dest_of(word)));
}

static keel_effects effects(i860_word word)
{
    const uint64_t src1 = KEEL_BIT(src1_of(word));
    const uint64_t sources = KEEL_BIT(src2_of(word)) | (word & HAS_IMM ? 0 : src1);
    const uint64_t dest = KEEL_BIT(dest_of(word));
    /* clang-format off */
    switch ((uint32_t)major_of(word)) {
    case LD_B: case LD_B + 1:
    case LD_SL: case LD_SL + 1: return movable(sources | MEMORY, dest);
    case ST_B: case ST_SL:      return movable(sources | src1, MEMORY);
    case FLD: case FLD + 1:     return movable(sources | MEMORY, pair(dest_of(word)));
    case FST: case FST + 1:     return movable(sources | pair(dest_of(word)), MEMORY);
    case IXFR:                  return movable(src1, pair(dest_of(word)));
    case FLOAT:                 return effects_of_float(word);
    case SHL: case SHL + 1:
    case SHRA: case SHRA + 1:   return movable(sources, dest);
    case SHR: case SHR + 1:     return movable(sources, dest | SHIFT_COUNT);
    case SHRD:                  return movable(sources | SHIFT_COUNT, dest);
    case BR: case CALL: case BRI: case BC_T: case BNC_T: case BLA: case ESCAPE:
        return (keel_effects){.mobility = KEEL_WORD_HAS_SLOT};
    default:
        return major_of(word) >= ADDU ? movable(sources, dest | CC)
                                      : (keel_effects){.mobility = KEEL_WORD_FIXED};
    }
    /* clang-format on */
}

static i860_word skip_first(i860_word word)
{
    return major_of(word) == BR ? branch_form(OP(BR), off26_of(word) + 1) : 0;
}

static bool is_conditional(i860_word word)
{
    (void)word;
    return false;
}

const keel_delay_slots keel_i860_delay_slots = {
    .nop = NOP,
    .effects = effects,
    .memory = MEMORY,
    .scratch = CC | SHIFT_COUNT,
    .is_conditional = is_conditional,
    .skip_first = skip_first,
};
