/* Reads frames back from the host's code. All that matters is whether a window is open. */
#include "format.h"
#include "machine.h"

#include <keel/host_frames.h>

static void read_step(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    (void)left;
    const sparc_word word = word_at(at);
    const sparc_word opcode = word & format3(IS_MEMORY | OP3_MASK, 0, 0, 0);
    const bool is_jump = (word & ~(sparc_word)ANNULS) >> 22 == OP_BA >> 22;
    const bool has_slot = word >> 30 == CALL >> 30 || opcode == format3(OP_JMPL, 0, 0, 0) ||
                          (is_jump && !(word & ANNULS));
    step->size = has_slot ? 8 : 4;
    step->transfers = has_slot || is_jump || word == ILLTRAP;
    step->moves_far = opcode == format3(OP_SAVE, 0, 0, 0);
    step->lowers = opcode == format3(OP_RESTORE, 0, 0, 0) ? -(int32_t)depth : 0;
}

const keel_frame_reader keel_host_frames = {
    .read_step = read_step,
    .sp = SP,
    .link = O7,
    .window = {.fp = FP, .link = I7, .bias = sizeof(void *) == 8 ? SPARC64_STACK_BIAS : 0},
    KEEL_LIBGCC_FRAMES,
};
