/* The simulated array. Each element works on one bit, and carries pass along a word's elements.
 * A mask has a bit for each word, and word n is in row n / 8 and column n % 8 of the mesh. */
#include "cpu.h"

typedef abacus_plane plane;
typedef uint64_t mask;

#define EACH_SLICE(k) for (uint32_t k = 0; (k) < WORD_BITS; (k)++)
#define WEST_EDGE UINT64_C(0x0101010101010101)
#define EVERY_WORD UINT64_MAX

enum {
    SIGN = WORD_BITS - 1
};

static const plane zero;

plane keel_abacus_read_plane(const uint8_t *bytes)
{
    plane out = zero;
    for (size_t word = 0; word < WORDS; word++)
        KEEL_EACH_BIT(k, keel_read(bytes + 2 * word, 2, KEEL_LITTLE_ENDIAN))
            out.slices[k] |= KEEL_BIT(word);
    return out;
}

void keel_abacus_write_plane(uint8_t *bytes, const plane *from)
{
    memset(bytes, 0, PLANE_BYTES);
    EACH_SLICE(k)
    {
        KEEL_EACH_BIT(word, from->slices[k])
            bytes[2 * word + k / 8] |= (uint8_t)(1U << k % 8);
    }
}

static plane choose(mask which, plane then, plane otherwise)
{
    EACH_SLICE(k) then.slices[k] = (then.slices[k] & which) | (otherwise.slices[k] & ~which);
    return then;
}

/* a + b, but a - b in the words of `subtracts`. */
static plane add(plane a, plane b, mask subtracts)
{
    mask carry = subtracts;
    EACH_SLICE(k)
    {
        const mask odd = a.slices[k] ^ b.slices[k] ^ subtracts;
        const mask next = (odd & carry) | (~odd & a.slices[k]);
        a.slices[k] = odd ^ carry;
        carry = next;
    }
    return a;
}

static plane shift_by(abacus_opcode opcode, plane a, uint32_t count)
{
    const mask fill = opcode == AB_PSAR ? a.slices[SIGN] : 0;
    plane out;
    EACH_SLICE(k)
    {
        const uint32_t from = opcode == AB_PSHL ? k - count : k + count;
        out.slices[k] = from < WORD_BITS ? a.slices[from] : fill;
    }
    return out;
}

static plane shift(abacus_opcode opcode, plane a, plane counts)
{
    for (uint32_t k = 0; 1U << k < WORD_BITS; k++)
        a = choose(counts.slices[k], shift_by(opcode, a, 1U << k), a);
    return a;
}

static plane multiply(plane a, plane b)
{
    plane sum = zero;
    EACH_SLICE(k) sum = add(sum, choose(b.slices[k], shift_by(AB_PSHL, a, k), zero), 0);
    return sum;
}

/* The highest element in which two words differ decides. */
static mask less(plane a, plane b, bool is_signed)
{
    mask is_less = 0;
    EACH_SLICE(k)
    {
        const mask differs = a.slices[k] ^ b.slices[k];
        is_less = (is_less & ~differs) | (differs & (is_signed && k == SIGN ? a : b).slices[k]);
    }
    return is_less;
}

static mask overlap(plane a, plane b)
{
    mask any = 0;
    EACH_SLICE(k) any |= a.slices[k] & b.slices[k];
    return any;
}

/* Each odd condition is the opposite of the one before. */
static mask test(uint32_t cond, plane a, plane b)
{
    const mask flip = cond % 2 ? EVERY_WORD : 0;
    switch (cond - cond % 2) {
    case KEEL_EQ:
        return ~(less(a, b, false) | less(b, a, false)) ^ flip;
    case KEEL_LT:
    case KEEL_ULT:
        return less(a, b, cond < KEEL_ULT) ^ flip;
    case KEEL_GT:
    case KEEL_UGT:
        return less(b, a, cond < KEEL_ULT) ^ flip;
    default:
        return ~overlap(a, b) ^ flip;
    }
}

/* clang-format off */
/* What each element does with no word from the rest of its own. */
static mask on_slice(abacus_opcode opcode, mask a, mask b)
{
    switch (opcode) {
    case AB_PAND:  return a & b;
    case AB_POR:   return a | b;
    case AB_PXOR:  return a ^ b;
    case AB_PNOT:  return ~a;
    case AB_NORTH: return a << 8;
    case AB_SOUTH: return a >> 8;
    case AB_WEST:  return a << 1 & ~WEST_EDGE;
    case AB_EAST:  return (a & ~WEST_EDGE) >> 1;
    default:       return a;
    }
}

static plane result_of(const abacus_cpu *cpu, const abacus_insn *insn, plane a, plane b)
{
    switch (insn->opcode) {
    case AB_PADD:  return add(a, b, 0);
    case AB_PSUB:  return add(a, b, EVERY_WORD);
    case AB_PNEG:  return add(zero, a, EVERY_WORD);
    case AB_PABS:  return add(zero, a, a.slices[SIGN]);
    case AB_PMUL:  return multiply(a, b);
    case AB_PSHL: case AB_PSHR:
    case AB_PSAR:  return shift(insn->opcode, a, b);
    case AB_PMIN:  return choose(less(a, b, true), a, b);
    case AB_PMAX:  return choose(less(a, b, true), b, a);
    case AB_PSEL:  return choose(overlap(a, a), b, cpu->p[insn->x % BANK_SIZE]);
    case AB_PSET:  a.slices[SIGN] = test(insn->x & X_CONDITION, a, b);
                   return shift_by(AB_PSAR, a, SIGN);
    case AB_SPLAT: EACH_SLICE(k) a.slices[k] = 0 - (mask)(second_operand(cpu, insn) >> k & 1U);
                   return a;
    default:       EACH_SLICE(k) a.slices[k] = on_slice(insn->opcode, a.slices[k], b.slices[k]);
                   return a;
    }
}
/* clang-format on */

/* How many times slice k counts. An extreme narrows down the words that may still be it. */
static uint32_t weight_of(abacus_opcode opcode, uint32_t k, mask slice, mask *candidates)
{
    if (opcode == AB_RSUM)
        return keel_count_bits(slice);
    if (opcode == AB_RAND || opcode == AB_ROR)
        return opcode == AB_RAND ? slice == EVERY_WORD : slice != 0;
    const mask better = *candidates & ((opcode == AB_RMAX) == (k != SIGN) ? slice : ~slice);
    *candidates = better ? better : *candidates;
    return (*candidates & slice) != 0;
}

static uint32_t reduce(abacus_opcode opcode, const plane *a)
{
    mask candidates = EVERY_WORD;
    uint32_t total = 0 - weight_of(opcode, SIGN, a->slices[SIGN], &candidates);
    for (uint32_t k = SIGN; k-- > 0;)
        total = 2 * total + weight_of(opcode, k, a->slices[k], &candidates);
    return total;
}

void keel_abacus_broadcast(abacus_cpu *cpu, const abacus_insn *insn)
{
    const plane *a = &cpu->p[insn->a % BANK_SIZE];
    if (insn->opcode >= AB_RSUM)
        cpu->r[insn->d] = reduce(insn->opcode, a);
    else
        cpu->p[insn->d % BANK_SIZE] = result_of(cpu, insn, *a, cpu->p[insn->b % BANK_SIZE]);
}
