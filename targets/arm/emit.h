/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_ARM_EMIT_H
#define KEEL_ARM_EMIT_H

#include "encode.h"

#define A32(name) keel_arm_##name
KEEL_DECLARE_HOOKS(A32)
extern const struct keel_c_abi A32(c_abi);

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

/* float.c */
keel_rule keel_arm_float_rule(keel_op op, keel_type type);
keel_rule keel_arm_to_float_rule(keel_op op);
void keel_arm_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);

/* memory.c */
keel_rule keel_arm_memory_rule(keel_op op, keel_type type);

/* atomic.c */
uint32_t keel_arm_atomics(keel_features features);
keel_hook_atomic keel_arm_atomic;
keel_hook_fence keel_arm_fence;

/* control.c */
extern const keel_fixup_kind keel_arm_fixup_kinds[];
keel_hook_resolve keel_arm_resolve;
keel_hook_fill_with_nops keel_arm_fill_with_nops;

#endif
