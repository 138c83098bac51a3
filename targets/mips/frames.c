/* Reads frames back from the host's code. */
#define MIPS_BITS (__SIZEOF_POINTER__ * 8)
#define MIPS_IS_BIG (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#include "encode.h"

#include <keel/host_frames.h>

enum {
    DWARF_F0 = 32,
    FIRST_KEPT_FLOAT = IS_WIDE ? 24 : 20,
};

static uint32_t rt_of(mips_word word)
{
    return word >> RT_SHIFT & 31;
}

static bool is_from_sp(mips_word word, mips_major major)
{
    return word >> RS_SHIFT == i_type(major, ZERO, SP, 0) >> RS_SHIFT;
}

/* A b, a bal, a jr or a jalr. */
static bool transfers(mips_word word)
{
    const mips_word opcode = word & ~(mips_word)UINT16_MAX;
    return opcode == OP_B || opcode == OP_BAL || (word & 0xfc00003e) == OP_JR;
}

static bool is_likely(mips_word word)
{
    const uint32_t major = word >> MAJOR_SHIFT;
    const bool has_bit = major == REGIMM || word >> RS_SHIFT == OP_BC1F >> RS_SHIFT;
    return has_bit ? (word & IS_LIKELY) != 0 : (major & ~3U) == BEQL;
}

/* Unlike any other stores, the saves run up to the top of the frame. A stack check may branch among
 * them. */
static bool saves_integer(const uint8_t *at, uint32_t left, uint32_t depth)
{
    uint32_t offset = (uint16_t)word_at(at);
    for (uint32_t done = 0; done + 4 <= left && offset < depth; done += 4) {
        const mips_word word = word_at(at + done);
        if (done > 0 && word >> MAJOR_SHIFT == BNE)
            continue;
        if (!is_from_sp(word, STORE_WORD) || (uint16_t)word != offset || rt_of(word) < S0)
            return false;
        offset += WORD;
    }
    return offset == depth;
}

/* Under o32, DWARF has a number for each half of a double. */
static void read_save(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    const mips_word word = word_at(at);
    const uint32_t offset = (uint16_t)word;
    if (is_from_sp(word, STORE_WORD) && rt_of(word) >= S0 && saves_integer(at, left, depth)) {
        keel_step_saves(step, rt_of(word), offset);
    } else if (is_from_sp(word, SDC1) && rt_of(word) >= FIRST_KEPT_FLOAT) {
        if (!IS_WIDE)
            keel_step_saves(step, DWARF_F0 + rt_of(word) + !MIPS_IS_BIG, offset + 4);
        keel_step_saves(step, DWARF_F0 + rt_of(word) + MIPS_IS_BIG, offset);
    }
}

static void read_step(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    const mips_word word = word_at(at);
    step->size = 4;
    if (word == OP_SIGRIE) {
        step->transfers = true;
    } else if (left >= 8 && (transfers(word) || is_likely(word))) {
        step->size = 8;
        step->transfers = transfers(word);
        if (step->transfers)
            read_save(at + 4, left - 4, depth, step);
    } else if (is_from_sp(word, ADD_IMM_WORD) && rt_of(word) == SP) {
        step->lowers = -(int16_t)word;
        if (left >= 12 && word_at(at + 4) == i_type(BNE, SCRATCH, SP, (uint16_t)-2))
            *step = (keel_step){.size = 12, .probes = KEEL_PROBE_STEP};
    } else {
        step->moves_far = word == r_type(OP_ADD_WORD, SP, SP, OWN_SCRATCH);
        step->takes_link = word >> MAJOR_SHIFT == LOAD_WORD && rt_of(word) == RA;
        read_save(at, left, depth, step);
    }
}

const keel_frame_reader keel_host_frames = {
    .read_step = read_step,
    .sp = SP,
    .link = RA,
    .scratch = SCRATCH,
    KEEL_LIBGCC_FRAMES,
};
