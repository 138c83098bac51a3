/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_AARCH64_EMIT_H
#define KEEL_AARCH64_EMIT_H

#include "encode.h"

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, a64_word opcode)
{
    return (keel_rule){.regs = emit, .encoding = encoding_of(opcode)};
}

/* integer.c */
keel_rule keel_aarch64_integer_rule(keel_op op, keel_type type);
keel_emit_regs keel_aarch64_unary;
keel_emit_regs keel_aarch64_binary;
void keel_aarch64_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
void keel_aarch64_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits);

/* float.c */
keel_rule keel_aarch64_float_rule(keel_op op, keel_type type);
keel_rule keel_aarch64_to_float_rule(keel_op op, keel_type type);
void keel_aarch64_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);

/* memory.c */
keel_rule keel_aarch64_memory_rule(keel_op op, keel_type type);
void keel_aarch64_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at);

/* control.c */
extern const keel_fixup_kind keel_aarch64_fixup_kinds[];
void keel_aarch64_compare(keel_buffer *b, keel_test test, keel_reg rd);
void keel_aarch64_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3]);
void keel_aarch64_branch(keel_buffer *b, keel_test test, keel_label target);
void keel_aarch64_jump(keel_buffer *b, keel_label target);
void keel_aarch64_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets,
                             uint32_t count);
void keel_aarch64_label_address(keel_buffer *b, keel_reg rd, keel_label label);
void keel_aarch64_trap(keel_buffer *b, keel_cause cause);
void keel_aarch64_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short);
void keel_aarch64_fill_with_nops(uint8_t *at, uint32_t size);

/* abi.c */
void keel_aarch64_lay_out_frame(keel_frame *frame);
void keel_aarch64_enter(keel_buffer *b, const keel_frame *frame);
void keel_aarch64_leave(keel_buffer *b, const keel_frame *frame);
void keel_aarch64_call(keel_buffer *b, keel_callee callee);
void keel_aarch64_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                            keel_callee callee);
void keel_aarch64_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol);

#endif
