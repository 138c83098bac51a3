/* The emitters that target.c gathers into each port. keel/port.h has their contracts. */
#ifndef KEEL_MIPS_EMIT_H
#define KEEL_MIPS_EMIT_H

#include "encode.h"

KEEL_DECLARE_HOOKS(MIPS)
extern const struct keel_c_abi MIPS(c_abi);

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

/* float.c */
keel_rule MIPS(float_rule)(keel_op op, keel_type type);
keel_rule MIPS(to_float_rule)(keel_op op, keel_type type);
void MIPS(float_constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);

/* memory.c */
keel_rule MIPS(memory_rule)(keel_op op, keel_type type);

/* atomic.c */
uint32_t MIPS(atomics)(keel_features features);
keel_hook_atomic MIPS(atomic);
keel_hook_fence MIPS(fence);

/* control.c */
extern const keel_fixup_kind MIPS(fixup_kinds)[];
keel_hook_resolve MIPS(resolve);
keel_hook_fill_with_nops MIPS(fill_with_nops);

/* slots.c */
extern const keel_delay_slots MIPS(delay_slots);

#endif
