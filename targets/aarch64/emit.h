/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_AARCH64_EMIT_H
#define KEEL_AARCH64_EMIT_H

#include "encode.h"

#define A64(name) keel_aarch64_##name
KEEL_DECLARE_HOOKS(A64)
extern const struct keel_c_abi A64(c_abi);

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, a64_word opcode)
{
    return (keel_rule){.regs = emit, .encoding = encoding_of(opcode)};
}

/* integer.c */
keel_rule keel_aarch64_integer_rule(keel_op op, keel_type type);
keel_emit_regs keel_aarch64_unary;
keel_emit_regs keel_aarch64_binary;

/* float.c */
keel_rule keel_aarch64_float_rule(keel_op op, keel_type type);
keel_rule keel_aarch64_to_float_rule(keel_op op, keel_type type);
void keel_aarch64_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);

/* memory.c */
keel_rule keel_aarch64_memory_rule(keel_op op, keel_type type);

/* atomic.c */
uint32_t keel_aarch64_atomics(keel_features features);
keel_hook_atomic keel_aarch64_atomic;
keel_hook_fence keel_aarch64_fence;

/* control.c */
extern const keel_fixup_kind keel_aarch64_fixup_kinds[];
keel_hook_resolve keel_aarch64_resolve;
keel_hook_fill_with_nops keel_aarch64_fill_with_nops;

#endif
