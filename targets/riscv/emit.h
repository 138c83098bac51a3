/* The emitters that target.c gathers into the port, and what they share. An i32 is kept
 * sign-extended, and an f32 with ones above it, as the machine's instructions leave them. */
#ifndef KEEL_RISCV64_EMIT_H
#define KEEL_RISCV64_EMIT_H

#include "encode.h"

#include <keel/imm_riscv64.h>
#include <keel/port_parts.h>

#define PORT(name) keel_riscv64_##name
KEEL_DECLARE_HOOKS(PORT)

keel_rule PORT(integer_rule)(keel_op op, keel_type type, keel_features features);
keel_rule PORT(memory_rule)(keel_op op, keel_type type);
keel_rule PORT(float_rule)(keel_op op, keel_type type);
keel_rule PORT(to_float_rule)(keel_op op, keel_type type);

enum {
    FIXUP_BRANCH,
    FIXUP_JUMP,
    FIXUP_FAR,   /* as RELOC_FAR */
    FIXUP_ENTRY, /* of a jump table */
    FIXUP_KINDS
};

extern const keel_fixup_kind PORT(fixup_kinds)[FIXUP_KINDS];
keel_hook_resolve PORT(resolve);
keel_hook_fill_with_nops PORT(fill_with_nops);

uint32_t PORT(atomics)(keel_features features);
keel_hook_atomic PORT(atomic);
keel_hook_fence PORT(fence);

extern const struct keel_c_abi PORT(c_abi);

/* The emitters of rules that are one instruction, whose opcode is the encoding. */
keel_emit_regs PORT(unary);
keel_emit_regs PORT(binary);

/* rd = value. The first never uses the pool. */
uint8_t *PORT(spell_out)(uint8_t *p, keel_reg rd, int64_t value);
uint8_t *PORT(load)(keel_buffer *b, uint8_t *p, keel_reg rd, int64_t value);

/* A load or a store of the frame's own, which may change OWN_SCRATCH, and with an index SCRATCH. */
uint8_t *PORT(access)(uint8_t *p, uint32_t opcode, keel_reg reg, keel_address at);

/* rd = ra op imm, for the opcode of add, slt, sltu, and, or or xor. It may change OWN_SCRATCH. */
uint8_t *PORT(with_imm)(keel_buffer *b, uint8_t *p, uint32_t opcode, keel_reg rd, keel_reg ra,
                        int64_t imm);

KEEL_INLINE uint32_t double_if(bool is_double)
{
    return is_double ? IS_DOUBLE : 0;
}

/* A register that holds `value`: ZERO, or else `spare`. */
KEEL_INLINE keel_reg holder_of(keel_buffer *b, uint8_t **p, keel_reg spare, int64_t value)
{
    if (value == 0)
        return ZERO;
    *p = PORT(load)(b, *p, spare, value);
    return spare;
}

/* `branch` has its registers. The long form is its opposite, over a jump. */
KEEL_INLINE uint8_t *branch_to(keel_buffer *b, uint8_t *p, uint32_t branch, keel_label target)
{
    keel_buffer_fixup(b, p, FIXUP_BRANCH, branch, target);
    return put(put(p, (branch ^ IS_OPPOSITE) | b_imm(8)), JAL);
}

#endif
