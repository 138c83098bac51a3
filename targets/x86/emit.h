/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_X86_EMIT_H
#define KEEL_X86_EMIT_H

#include "encode.h"

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, x86_code code)
{
    return (keel_rule){.regs = emit, .encoding = code};
}

/* integer.c */
keel_rule keel_x86_integer_rule(keel_op op, keel_type type, keel_features features);
keel_emit_regs keel_x86_move;
keel_emit_regs keel_x86_unary;
keel_emit_access keel_x86_access;
keel_emit_store_imm keel_x86_store_imm;
void keel_x86_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
void keel_x86_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at);

/* float.c */
keel_rule keel_x86_float_rule(keel_op op, keel_type type, keel_features features);
keel_rule keel_x86_to_float_rule(keel_op op, keel_type type);
void keel_x86_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
/* Sets the flags, and `cc` to the code that holds when the test does. */
uint8_t *keel_x86_test_floats(uint8_t *p, keel_test test, x86_cc *cc);
void keel_x86_branch_on_floats(keel_buffer *b, keel_test test, keel_label target);

/* control.c */
extern const keel_fixup_kind keel_x86_fixup_kinds[];
void keel_x86_compare(keel_buffer *b, keel_test test, keel_reg rd);
void keel_x86_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3]);
void keel_x86_branch(keel_buffer *b, keel_test test, keel_label target);
void keel_x86_jump(keel_buffer *b, keel_label target);
void keel_x86_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count);
void keel_x86_label_address(keel_buffer *b, keel_reg rd, keel_label label);
void keel_x86_trap(keel_buffer *b, keel_cause cause);
void keel_x86_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short);
void keel_x86_fill_with_nops(uint8_t *at, uint32_t size);

KEEL_INLINE uint8_t *jump_on(keel_buffer *b, uint8_t *p, x86_cc cc, keel_label target)
{
    keel_buffer_fixup(b, p, FIXUP_BRANCH, OP_JCC_SHORT | cc, target);
    return put_imm(p, 0x800f | cc << 8, 6);
}

/* abi.c */
void keel_x86_lay_out_frame(keel_frame *frame);
void keel_x86_enter(keel_buffer *b, const keel_frame *frame);
void keel_x86_leave(keel_buffer *b, const keel_frame *frame);
void keel_x86_call(keel_buffer *b, keel_callee callee);
void keel_x86_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                        keel_callee callee);
void keel_x86_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol);

#endif
