/* Reads frames back from the host's code. */
#include "encode.h"
#include "exidx.h"

enum {
    REGISTER_LIST = 0xffff,
    FLOAT_LIST = 0xf0ff,
    OPERAND = 0xfff,
    KEPT_BY_C = (1 << IP) - (1 << R4) + (1 << LR),
};

static void read_push(uint32_t regs, keel_step *step)
{
    uint32_t offset = 4 * keel_count_bits(regs);
    step->lowers = (int32_t)offset;
    for (uint32_t reg = PC; offset > 0; reg--) {
        offset -= 4 * keel_has_bit(regs, reg);
        if (keel_has_bit(regs & KEPT_BY_C, reg))
            keel_step_saves(step, reg, offset);
    }
}

static void read_float_push(uint32_t first, uint32_t count, keel_step *step)
{
    step->lowers = (int32_t)(8 * count);
    while (count-- > 0)
        if (first + count < 16)
            keel_step_saves(step, ARM_DWARF_D0 + first + count, 8 * count);
}

static int32_t immediate_of(a32_word word)
{
    return (int32_t)keel_rotate_bits(keel_unpack(word, 0, 8), 2 * keel_unpack(word, 8, 4), 32);
}

/* A branch, a trap, or an operation or a load whose result is pc. */
static bool transfers(a32_word word)
{
    return (word & 0xfe000000) == OP_B || word == OP_UDF ||
           (word >> 27 == 0 && (word >> 12 & 15) == PC && (word & 0x06000010) != 0x06000010);
}

static void read_step(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    (void)left, (void)depth;
    const a32_word word = with_condition(keel_read_le32(at));
    const a32_word on_sp = (word ^ SP << 16 ^ SP << 12) & ~(a32_word)OPERAND;
    step->size = 4;
    if ((word & ~(a32_word)REGISTER_LIST) == OP_PUSH) {
        read_push(word & REGISTER_LIST, step);
    } else if ((word & ~(a32_word)REGISTER_LIST) == OP_POP) {
        step->lowers = -4 * (int32_t)keel_count_bits(word & REGISTER_LIST);
        step->transfers = keel_has_bit(word, PC);
    } else if ((word & ~(a32_word)FLOAT_LIST) == OP_VPUSH) {
        read_float_push(word >> 12 & 15, (word & 0xff) / 2, step);
    } else if ((word & ~(a32_word)FLOAT_LIST) == OP_VPOP) {
        step->lowers = -4 * (int32_t)(word & 0xff);
    } else if (on_sp == (OP_SUB | HAS_IMM)) {
        step->lowers = immediate_of(word);
    } else if (on_sp == (OP_ADD | HAS_IMM)) {
        step->lowers = -immediate_of(word);
    } else if ((word & ~(a32_word)UINT16_MAX) == (OP_STR | WRITES_BACK | SP << 16)) {
        *step = (keel_step){.size = 12, .probes = word & OPERAND};
    } else {
        step->takes_link = (word & 0xfd70f000) == (OP_LDR | LR << 12);
        step->transfers = transfers(word);
    }
}

const keel_frame_reader keel_host_frames = {
    .read_step = read_step,
    .sp = SP,
    .link = LR,
    .scratch = SCRATCH,
    .enrol = keel_arm_enrol_frames,
    .withdraw = keel_arm_withdraw_frames,
};
