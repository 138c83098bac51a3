/* The emitters that target.c gathers into each port. keel/port.h has their contracts. */
#ifndef KEEL_MIPS_EMIT_H
#define KEEL_MIPS_EMIT_H

#include "encode.h"

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, mips_word opcode)
{
    return (keel_rule){.regs = emit, .encoding = opcode};
}

KEEL_INLINE bool is_wide_type(keel_type type)
{
    return IS_WIDE && type == KEEL_I64;
}

/* integer.c */
keel_rule MIPS(integer_rule)(keel_op op, keel_type type);

/* word.c */
void MIPS(constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
void MIPS(patchable_word)(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits);
void MIPS(label_address)(keel_buffer *b, keel_reg rd, keel_label label);
void MIPS(symbol_address)(keel_buffer *b, keel_reg rd, keel_callee symbol);

/* float.c */
keel_rule MIPS(float_rule)(keel_op op, keel_type type);
keel_rule MIPS(to_float_rule)(keel_op op, keel_type type);
void MIPS(float_constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);

/* memory.c */
keel_rule MIPS(memory_rule)(keel_op op, keel_type type);
void MIPS(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at);

/* control.c */
extern const keel_fixup_kind MIPS(fixup_kinds)[];
void MIPS(compare)(keel_buffer *b, keel_test test, keel_reg rd);
void MIPS(select)(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3]);
void MIPS(branch)(keel_buffer *b, keel_test test, keel_label target);
void MIPS(jump)(keel_buffer *b, keel_label target);
void MIPS(jump_table)(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count);
void MIPS(trap)(keel_buffer *b, keel_cause cause);
void MIPS(resolve)(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short);
void MIPS(fill_with_nops)(uint8_t *at, uint32_t size);

/* abi.c */
void MIPS(lay_out_frame)(keel_frame *frame);
void MIPS(enter)(keel_buffer *b, const keel_frame *frame);
void MIPS(leave)(keel_buffer *b, const keel_frame *frame);
void MIPS(call)(keel_buffer *b, keel_callee callee);
void MIPS(tail_call)(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                     keel_callee callee);

/* slots.c */
extern const keel_delay_slots MIPS(delay_slots);

#endif
