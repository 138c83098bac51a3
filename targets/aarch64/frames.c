/* Reads frames back from the host's code. */
#include "encode.h"

#include <keel/host_frames.h>

enum {
    DWARF_V0 = 64,
    PAIR_OPERANDS = 31 << 10 | 31,
};

static bool is_pair(a64_word word, a64_word opcode, a64_word base)
{
    const a64_word rest = word & ~(a64_word)PAIR_OPERANDS & ~(SF | PAIR_OF_DOUBLES);
    return rest == (opcode | base << 5);
}

/* Register 31 only pads a pair. */
static void read_push(a64_word word, keel_step *step)
{
    const uint32_t first = word & IS_VECTOR ? DWARF_V0 : 0;
    step->lowers = 16;
    keel_step_saves(step, first + (word >> 10 & 31), 8);
    if ((word & 31) != 31)
        keel_step_saves(step, first + (word & 31), 0);
}

/* A b or a bl, a br or one of its kin, or a udf. */
static bool transfers(a64_word word)
{
    return (word & 0x7c000000) == OP_B || (word & 0xff9ffc1f) == (SF | OP_BR) || word == 0;
}

static void read_step(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    (void)left, (void)depth;
    const a64_word word = keel_read_le32(at);
    const a64_word adding = word & ~(a64_word)IS_SUB;
    const a64_word sp_to_sp = SF | SP << 5 | SP;
    step->size = 4;
    if (is_pair(word, OP_STP_PUSH, SP)) {
        read_push(word, step);
    } else if (is_pair(word, OP_LDP_POP, SP)) {
        step->lowers = -16;
    } else if (is_pair(word, OP_LDP_POP, SCRATCH)) {
        step->takes_link = !(word & IS_VECTOR) && (word >> 10 & 31) == LR;
    } else if ((adding & 0xff8003ff) == (OP_ADD_IMM | sp_to_sp)) {
        const int32_t bytes = (int32_t)((word >> 10 & 0xfff) << (word & 1 << 22 ? 12 : 0));
        step->lowers = word & IS_SUB ? bytes : -bytes;
    } else {
        step->moves_far = (adding & 0xffe003ff) == (OP_ADD_EXTENDED | sp_to_sp);
        step->transfers = transfers(word);
    }
}

const keel_frame_reader keel_host_frames = {
    .read_step = read_step,
    .sp = SP,
    .link = LR,
    KEEL_LIBGCC_FRAMES,
};
