/* ARM's immediates, and the sequences that load a constant. */
#include <keel/imm_arm.h>

#include "float_imm.h"
#include "rotated_imm.h"

enum {
    ALWAYS = 14,
    MOVW = 0x30,
    MOVT = 0x34
};

bool keel_arm_rotated_imm(uint32_t value, uint32_t *rot_imm8)
{
    return rotated_imm(value, rot_imm8);
}

bool keel_arm_alu_imm(uint32_t value, keel_arm_op *op, uint32_t *rot_imm8)
{
    /* The inverse takes ~value + addend. */
    static const struct {
        bool exists;
        uint8_t op;
        uint8_t addend;
    } inverses[] = {
        [KEEL_ARM_MOV] = {true, KEEL_ARM_MVN, 0}, [KEEL_ARM_MVN] = {true, KEEL_ARM_MOV, 0},
        [KEEL_ARM_AND] = {true, KEEL_ARM_BIC, 0}, [KEEL_ARM_BIC] = {true, KEEL_ARM_AND, 0},
        [KEEL_ARM_ADC] = {true, KEEL_ARM_SBC, 0}, [KEEL_ARM_SBC] = {true, KEEL_ARM_ADC, 0},
        [KEEL_ARM_ADD] = {true, KEEL_ARM_SUB, 1}, [KEEL_ARM_SUB] = {true, KEEL_ARM_ADD, 1},
        [KEEL_ARM_CMP] = {true, KEEL_ARM_CMN, 1}, [KEEL_ARM_CMN] = {true, KEEL_ARM_CMP, 1},
    };
    if (rotated_imm(value, rot_imm8))
        return true;
    if (!inverses[*op].exists || !rotated_imm(~value + inverses[*op].addend, rot_imm8))
        return false;
    *op = (keel_arm_op)inverses[*op].op;
    return true;
}

bool keel_arm_float_imm(uint64_t bits, uint32_t width, uint32_t *imm8)
{
    return vfp_imm8(bits, width, imm8);
}

/* Data processing with an immediate: cond 001 opcode S Rn Rd rot:imm8. */
static uint32_t alu(keel_arm_op op, uint32_t rd, uint32_t rn, uint32_t rot_imm8)
{
    return (uint32_t)ALWAYS << 28 | 1U << 25 | (uint32_t)op << 21 | rn << 16 | rd << 12 | rot_imm8;
}

/* movw and movt: cond opcode imm4 Rd imm12. */
static uint32_t move_half(uint32_t opcode, uint32_t rd, uint32_t half)
{
    return (uint32_t)ALWAYS << 28 | opcode << 20 | half >> 12 << 16 | rd << 12 | (half & 0xfff);
}

/* Values that each fit a rotated immediate, and together hold a value's bits. */
typedef struct pieces {
    uint32_t count;
    uint32_t bits[KEEL_ARM_MAX_LOAD];
} pieces;

/* Takes the byte at `start`, then each next byte as high as it can be. */
static pieces split_from(uint32_t value, uint32_t start)
{
    pieces p = {0};
    uint32_t rest = rotate_right(value, start);
    for (uint32_t at = 0; rest; at = rest ? lowest_pair(rest) : 0) {
        uint32_t piece = rest & 0xffU << at;
        p.bits[p.count++] = rotate_right(piece, 0 - start);
        rest ^= piece;
    }
    return p;
}

/* Some byte holds the lowest bit, and it can start in four places; the best split follows from
 * that start. `value` is not 0. */
static pieces split(uint32_t value)
{
    pieces best = split_from(value, lowest_pair(value));
    for (uint32_t below = 2; below < 8 && best.count > 2; below += 2) {
        pieces other = split_from(value, lowest_pair(value) - below);
        if (other.count < best.count)
            best = other;
    }
    return best;
}

/* Mixing orr and bic never helps: after mov each one needs a mov or orr that covers it, and after
 * mvn each zero needs a mvn or bic. */
static uint32_t load_in_pieces(uint32_t value, uint32_t rd, uint32_t *words)
{
    pieces ones = split(value);
    pieces zeros = split(~value);
    bool inverted = zeros.count < ones.count;
    const pieces *p = inverted ? &zeros : &ones;
    for (uint32_t i = 0; i < p->count; i++) {
        uint32_t rot_imm8 = 0;
        rotated_imm(p->bits[i], &rot_imm8);
        words[i] = i == 0 ? alu(inverted ? KEEL_ARM_MVN : KEEL_ARM_MOV, rd, 0, rot_imm8)
                          : alu(inverted ? KEEL_ARM_BIC : KEEL_ARM_ORR, rd, rd, rot_imm8);
    }
    return p->count;
}

uint32_t keel_arm_load_imm(uint32_t value, bool has_movw, uint32_t rd,
                           uint32_t words[KEEL_ARM_MAX_LOAD])
{
    keel_arm_op op = KEEL_ARM_MOV;
    uint32_t rot_imm8 = 0;
    if (keel_arm_alu_imm(value, &op, &rot_imm8)) {
        words[0] = alu(op, rd, 0, rot_imm8);
        return 1;
    }
    if (!has_movw)
        return load_in_pieces(value, rd, words);
    words[0] = move_half(MOVW, rd, value & 0xffff);
    if (value <= 0xffff)
        return 1;
    words[1] = move_half(MOVT, rd, value >> 16);
    return 2;
}
