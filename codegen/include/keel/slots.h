/* Delay slots, for a machine of 4-byte instructions that runs the one after a branch before it
 * takes the branch. The port says what its words do, and shared code finds work for the slots.
 *
 * A slot is filled as its branch is emitted, with an instruction from shortly before it. One that
 * is still a nop when the labels are resolved gives way to the next instruction, if that does no
 * harm where the branch leads. Failing that, it takes a copy of the instruction that is there.
 * Threads and errors are as in keel/buffer.h. */
#ifndef KEEL_SLOTS_H
#define KEEL_SLOTS_H

#include <keel/buffer.h>

KEEL_BEGIN_DECLS

typedef enum keel_mobility {
    KEEL_WORD_FIXED,    /* it never moves, and nothing moves past it: right for any unknown word */
    KEEL_WORD_MOVABLE,  /* it can run in a slot, and does nothing but what its effects say */
    KEEL_WORD_HAS_SLOT, /* it is fixed, and so is the next */
} keel_mobility;

/* An allocatable integer register has the bit of its number. The rest are the port's own, for other
 * registers, flags, memory and any other state, and several things may share one. What changes sp
 * writes memory too, as a signal may take what lies below it. */
typedef struct keel_effects {
    uint64_t reads;
    uint64_t writes;
    keel_mobility mobility;
} keel_effects;

/* What keel_target.delay_slots points to. A word is an instruction, as a number. */
typedef struct keel_delay_slots {
    uint32_t nop; /* never moved, so it can keep two instructions apart */
    keel_effects (*effects)(uint32_t word);
    uint64_t memory;  /* its bit */
    uint64_t scratch; /* the bits of what is never live at a label: scratch registers and flags */

    /* These two are asked of the first word of a fixup that resolves to two, the second a nop.
     * Whether it is a branch that may not be taken, and runs its slot either way. If the nop then
     * gives way, the fixup is resolved as short, whatever its kind. */
    bool (*is_conditional)(uint32_t word);
    /* The same branch to one instruction further on, in a form that runs its slot only if
     * it is taken; 0 if there is none, or `word` is no such branch. */
    uint32_t (*skip_first)(uint32_t word);
} keel_delay_slots;

/* Returns the word for the slot of a branch, call or return that is about to be written at `*at`:
 * a nop, or an instruction that is taken out of the code before, which moves `*at` back. `reads`
 * and `writes` are those of the branch alone, without its compare and its callee. Call this once
 * the compare is written, and before recording the branch's fixup, relocation or notes.
 *
 * Nothing moves that has a label after it, or a fixup, a note or a patch site at or after it. */
KEEL_API uint32_t keel_buffer_fill_slot(keel_buffer *b, uint8_t **at, uint64_t reads,
                                        uint64_t writes);

/* Nothing before `at` will move. An emitter that branches without a label calls this where its
 * paths meet, and one that counts from the pc without a record calls it after the last use. */
KEEL_INLINE void keel_buffer_fence(keel_buffer *b, const uint8_t *at)
{
    b->fence = (uint32_t)(at - b->bytes.items);
}

KEEL_END_DECLS

#endif
