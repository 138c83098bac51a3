/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_SPARC_EMIT_H
#define KEEL_SPARC_EMIT_H

#include "encode.h"

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, sparc_word opcode)
{
    return (keel_rule){.regs = emit, .encoding = opcode};
}

/* integer.c */
keel_rule SPARC(integer_rule)(keel_op op, keel_type type);

/* word.c */
void SPARC(constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
void SPARC(patchable_word)(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits);
void SPARC(label_address)(keel_buffer *b, keel_reg rd, keel_label label);
void SPARC(symbol_address)(keel_buffer *b, keel_reg rd, keel_callee symbol);
uint8_t *SPARC(find_symbol)(keel_buffer *b, keel_reg rd, keel_callee symbol);

/* float.c */
keel_rule SPARC(float_rule)(keel_op op, keel_type type);
keel_rule SPARC(to_float_rule)(keel_op op, keel_type type);
uint8_t *SPARC(move_float)(const keel_buffer *b, uint8_t *p, sparc_word size, keel_reg rd,
                           keel_reg ra);

/* memory.c */
keel_rule SPARC(memory_rule)(keel_op op, keel_type type, keel_features features);
void SPARC(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at);
uint8_t *SPARC(access)(uint8_t *p, sparc_word opcode, uint32_t rd, keel_address at);

/* unaligned.c */
void SPARC(load_unaligned)(keel_buffer *b, uint32_t encoding, keel_reg rd);
void SPARC(store_unaligned)(keel_buffer *b, uint32_t encoding, keel_reg rs, int64_t imm);

/* control.c */
extern const keel_fixup_kind SPARC(fixup_kinds)[];
void SPARC(compare)(keel_buffer *b, keel_test test, keel_reg rd);
void SPARC(select)(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3]);
void SPARC(branch)(keel_buffer *b, keel_test test, keel_label target);
void SPARC(jump)(keel_buffer *b, keel_label target);
void SPARC(jump_table)(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count);
void SPARC(trap)(keel_buffer *b, keel_cause cause);
void SPARC(resolve)(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short);
void SPARC(fill_with_nops)(uint8_t *at, uint32_t size);
/* Branches if the last subtraction of words borrowed. `slot` runs either way. */
uint8_t *SPARC(branch_if_below)(keel_buffer *b, uint8_t *p, keel_label target, sparc_word slot);
/* A branch within an operation, after a test of integers. */
sparc_word SPARC(near_branch)(keel_type type, keel_cond cond, bool annuls, int32_t distance);
uint32_t SPARC(skip_first)(uint32_t word);

/* slots.c */
extern const keel_delay_slots SPARC(delay_slots);

/* abi.c */
void SPARC(lay_out_frame)(keel_frame *frame);
void SPARC(enter)(keel_buffer *b, const keel_frame *frame);
void SPARC(leave)(keel_buffer *b, const keel_frame *frame);
void SPARC(call)(keel_buffer *b, keel_callee callee);
void SPARC(tail_call)(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                      keel_callee callee);

#endif
