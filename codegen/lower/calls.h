/* Frames, calls and returns in the fast tier. */
#ifndef KEEL_LOWER_CALLS_H
#define KEEL_LOWER_CALLS_H

#include "lower/registers.h"

/* In lower/frame.c: chooses the registers and the frame, and emits the function's entry. */
void keel_open_frame(keel_fast *f, bool may_be_roomy);

/* Records that a name has come in a register, from a caller or a callee of convention `conv`. */
void keel_receive(keel_fast *f, keel_name name, uint32_t next, keel_reg reg, keel_conv conv);

void keel_lower_link_exit(keel_fast *f, const keel_insn *insn, const keel_step *step);
void keel_lower_call(keel_fast *f, const keel_insn *insn, const keel_step *step);
void keel_lower_tail_call(keel_fast *f, const keel_insn *insn, const keel_step *step);
void keel_lower_return(keel_fast *f, const keel_insn *insn);

#endif
