/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_ARM_EMIT_H
#define KEEL_ARM_EMIT_H

#include "encode.h"

/* An optional operation's rule is there only if `is_had`. */
KEEL_INLINE keel_rule rule_if(bool is_had, keel_emit_regs *emit, a32_word opcode)
{
    return is_had ? (keel_rule){.regs = emit, .encoding = opcode} : (keel_rule){0};
}

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, a32_word opcode)
{
    return rule_if(true, emit, opcode);
}

/* integer.c */
keel_rule keel_arm_integer_rule(keel_op op, keel_features features);

/* word.c */
void keel_arm_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
void keel_arm_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits);

/* float.c */
keel_rule keel_arm_float_rule(keel_op op, keel_type type);
keel_rule keel_arm_to_float_rule(keel_op op);
void keel_arm_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);

/* memory.c */
keel_rule keel_arm_memory_rule(keel_op op, keel_type type);
void keel_arm_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at);

/* control.c */
extern const keel_fixup_kind keel_arm_fixup_kinds[];
void keel_arm_compare(keel_buffer *b, keel_test test, keel_reg rd);
void keel_arm_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3]);
void keel_arm_branch(keel_buffer *b, keel_test test, keel_label target);
void keel_arm_jump(keel_buffer *b, keel_label target);
void keel_arm_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count);
void keel_arm_label_address(keel_buffer *b, keel_reg rd, keel_label label);
void keel_arm_trap(keel_buffer *b, keel_cause cause);
void keel_arm_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short);
void keel_arm_fill_with_nops(uint8_t *at, uint32_t size);

/* abi.c */
void keel_arm_lay_out_frame(keel_frame *frame);
void keel_arm_enter(keel_buffer *b, const keel_frame *frame);
void keel_arm_leave(keel_buffer *b, const keel_frame *frame);
void keel_arm_call(keel_buffer *b, keel_callee callee);
void keel_arm_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                        keel_callee callee);
void keel_arm_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol);

#endif
