/* Reads the frames that abi.c makes back from the host's code. */
#include "encode.h"

#include <keel/host_frames.h>

static uint32_t word_at(const uint8_t *at)
{
    return keel_get_word(at, ORDER);
}

/* An sd or an fsd. */
static bool stores_at_sp(uint32_t word, uint32_t offset)
{
    const uint32_t ignored = IS_FLOAT_ACCESS | r_type(0, ZERO, ZERO, T6);
    return (word & ~ignored) == (r_type(SD, ZERO, SP, ZERO) | s_imm((int32_t)offset));
}

/* Unlike spills, the saves come straight after the first step, and run down from the top. */
static bool is_save(const uint8_t *at, uint32_t offset, uint32_t depth)
{
    for (; offset < depth && stores_at_sp(word_at(at), offset); offset += WORD)
        at -= 4;
    return depth > 0 && offset == depth && word_at(at) == i_type(ADDI, SP, SP, -(int64_t)depth);
}

static void read_store(const uint8_t *at, uint32_t depth, keel_step *step)
{
    const uint32_t word = word_at(at);
    const uint32_t reg = keel_unpack(word, 20, 5) + (word & IS_FLOAT_ACCESS ? FT0 : 0);
    const uint32_t offset = (uint32_t)s_imm_of(word);
    if (keel_has_bit(PRESERVED | KEEL_BIT(RA), reg) && is_save(at, offset, depth))
        keel_step_saves(step, reg, offset);
}

static void read_step(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    const uint32_t word = word_at(at);
    const uint32_t major = word & MAJOR;
    step->size = 4;
    if (major == JAL || major == JALR || word == r_type(UNIMP, ZERO, ZERO, ZERO)) {
        step->transfers = true;
    } else if (major == BEQ) {
        /* A far branch passes over its jump, which is therefore not always taken. */
        if (left >= 8 && (word & b_imm(-1)) == b_imm(8) && (word_at(at + 4) & 0xfff) == JAL)
            step->size = 8;
    } else if ((word & ~i_imm(-1)) == i_type(ADDI, SP, SP, 0)) {
        step->lowers = -keel_unpack_signed(word, 20, 12);
        if (left >= 12 && word_at(at + 8) == b_type(BNE, SP, SCRATCH, -8))
            *step = (keel_step){.size = 12, .probes = (uint32_t)step->lowers};
    } else if ((major | IS_FLOAT_ACCESS) == (FSD & MAJOR)) {
        read_store(at, depth, step);
    } else {
        step->moves_far = word == r_type(ADD, SP, SP, OWN_SCRATCH);
        step->takes_link = (word & 0x7fff) == i_type(LD, RA, ZERO, 0);
    }
}

const keel_frame_reader keel_host_frames = {
    .read_step = read_step,
    .sp = SP,
    .link = RA,
    .scratch = SCRATCH,
    KEEL_LIBGCC_FRAMES,
};
