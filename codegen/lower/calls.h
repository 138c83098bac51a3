/* Frames, calls and returns in the fast tier. */
#ifndef KEEL_LOWER_CALLS_H
#define KEEL_LOWER_CALLS_H

#include "lower/registers.h"

/* In lower/frame.c: chooses the registers and the frame, and emits the function's entry. With no
 * `spill_slots`, it guesses how many there should be. */
void keel_open_frame(keel_fast *f, uint32_t spill_slots);

/* In lower/frame.c: emits the entry again. */
void keel_lower_entry(keel_fast *f);

/* Records that a name has come in a register, from a caller or a callee of convention `conv`. */
void keel_receive(keel_fast *f, keel_name name, uint32_t use, keel_reg reg, keel_conv conv);

void keel_lower_link(keel_fast *f, const keel_insn *insn);
void keel_lower_throw(keel_fast *f, const keel_insn *insn);
void keel_lower_call(keel_fast *f, const keel_insn *insn);
void keel_lower_tail_call(keel_fast *f, const keel_insn *insn);
void keel_lower_return(keel_fast *f, const keel_insn *insn);

#endif
