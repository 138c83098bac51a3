/* The emitters that target.c gathers into the port. keel/port.h has their contracts. */
#ifndef KEEL_SPARC_EMIT_H
#define KEEL_SPARC_EMIT_H

#include "encode.h"

KEEL_DECLARE_HOOKS(SPARC)
extern const struct keel_c_abi SPARC(c_abi);

KEEL_INLINE keel_rule plain(keel_emit_regs *emit, sparc_word opcode)
{
    return (keel_rule){.regs = emit, .encoding = opcode};
}

/* integer.c */
keel_rule SPARC(integer_rule)(keel_op op, keel_type type);

/* word.c */
uint8_t *SPARC(find_symbol)(keel_buffer *b, keel_reg rd, keel_callee symbol);

/* float.c */
keel_rule SPARC(float_rule)(keel_op op, keel_type type);
keel_rule SPARC(to_float_rule)(keel_op op, keel_type type);
uint8_t *SPARC(move_float)(const keel_buffer *b, uint8_t *p, sparc_word size, keel_reg rd,
                           keel_reg ra);

/* memory.c */
keel_rule SPARC(memory_rule)(keel_op op, keel_type type, keel_features features);
uint8_t *SPARC(access)(uint8_t *p, sparc_word opcode, uint32_t rd, keel_address at);

/* unaligned.c */
void SPARC(access_unaligned)(keel_buffer *b, uint32_t encoding, uint32_t rd);

/* atomic.c */
uint32_t SPARC(atomics)(keel_features features);
keel_hook_atomic SPARC(atomic);
keel_hook_fence SPARC(fence);

/* abi.c */
keel_hook_throw_to SPARC(throw_to);

/* control.c */
extern const keel_fixup_kind SPARC(fixup_kinds)[];
keel_hook_resolve SPARC(resolve);
keel_hook_fill_with_nops SPARC(fill_with_nops);
/* Branches if the last subtraction of words borrowed. `slot` runs either way. */
uint8_t *SPARC(branch_if_below)(keel_buffer *b, uint8_t *p, keel_label target, sparc_word slot);
/* Branches on the last test of i32s to a label within 8 MiB. `slot` runs only if it does. */
uint8_t *SPARC(branch_annulling)(keel_buffer *b, uint8_t *p, keel_cond cond, keel_label target,
                                 sparc_word slot);
/* A branch within an operation, after a test of i32s. */
sparc_word SPARC(near_branch)(keel_cond cond, int32_t distance);
uint32_t SPARC(skip_first)(uint32_t word);

/* slots.c */
extern const keel_delay_slots SPARC(delay_slots);

#endif
