/* The emitters that make up each of the two ports. keel/port.h has their contracts. */
#ifndef KEEL_X86_EMIT_H
#define KEEL_X86_EMIT_H

#include "encode.h"

KEEL_DECLARE_HOOKS(X86)
extern const struct keel_c_abi X86(c_abi);

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, x86_code code)
{
    return (keel_rule){.regs = emit, .encoding = code};
}

/* integer.c */
keel_rule X86(rule)(keel_op op, keel_type type, keel_features features);
keel_emit_regs X86(move);
keel_emit_regs X86(unary);
keel_emit_access X86(access);
keel_emit_store_imm X86(store_imm);

/* float.c */
keel_rule X86(float_rule)(keel_op op, keel_type type, keel_features features);
keel_rule X86(to_float_rule)(keel_op op, keel_type type);
void X86(float_constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
/* Sets the flags, and `cc` to the code that holds when the test does. */
uint8_t *X86(test_floats)(uint8_t *p, keel_test test, x86_cc *cc);
void X86(branch_on_floats)(keel_buffer *b, keel_test test, keel_label target);

/* atomic.c */
uint32_t X86(atomics)(keel_features features);
keel_hook_atomic X86(atomic);
keel_hook_fence X86(fence);

KEEL_INLINE uint8_t *jump_on(keel_buffer *b, uint8_t *p, x86_cc cc, keel_label target)
{
    keel_buffer_fixup(b, p, FIXUP_BRANCH, OP_JCC_SHORT | cc, target);
    return put_imm(p, 0x800f | cc << 8, 6);
}

KEEL_INLINE void end_with_symbol(keel_buffer *b, uint8_t *p, x86_reloc kind, keel_symbol symbol)
{
    keel_buffer_reloc(b, p, kind, symbol);
    keel_buffer_advance(b, put_imm(p, 0, 4));
}

/* A whole instruction whose memory operand is the cell of an import. */
KEEL_INLINE void reg_cell(keel_buffer *b, x86_code code, keel_reg reg, keel_symbol import)
{
    const x86_reloc kind = IS_I386 ? X86_RELOC_ABS32 : X86_RELOC_REL32;
    end_with_symbol(b, reg_rip(b->cursor, code, reg), kind, import);
}

/* The register classes. */
enum {
    INTEGERS,
    FLOATS,
};

enum {
    INTEGER_TYPES = 1 << KEEL_I32 | !IS_I386 << KEEL_I64
};

/* The part of a keel_target that reads the same at both widths. */
/* clang-format off */
#define X86_COMMON_FIELDS                                                                   \
    .capstone_arch = "x86",                                                                 \
    .classes[FLOATS] = {KEEL_BIT(FLOAT_SCRATCH) - KEEL_BIT(XMM0), FLOAT_SCRATCH, KEEL_F64}, \
    .class_count = 2,                                                                       \
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},                                 \
    .sp = RSP,                                                                              \
    .call_target = RAX,                                                                     \
    .function_alignment = 16,                                                               \
    .loop_alignment = 16,                                                                   \
    .fixup_kinds = keel_x86_fixup_kinds,                                                    \
    .fixup_kind_count = FIXUP_KINDS,                                                        \
    .c_abi = &X86(c_abi),                                                                   \
    .rule = X86(rule),                                                                      \
    .overflow_types = {INTEGER_TYPES, INTEGER_TYPES, INTEGER_TYPES},                        \
    .atomics = X86(atomics),                                                                \
    .atomic = X86(atomic),                                                                  \
    .fence = X86(fence),                                                                    \
    KEEL_HOOKS(X86)                                                                         \
    .resolve = keel_x86_resolve,                                                            \
    .fill_with_nops = keel_x86_fill_with_nops
/* clang-format on */

#endif
