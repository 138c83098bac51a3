/* What Abacus's emitters share: its registers as Keel numbers them, and single instructions. */
#ifndef KEEL_ABACUS_EMIT_H
#define KEEL_ABACUS_EMIT_H

#include "encode.h"
#include "machine.h"

#include <keel/c_abi.h>
#include <keel/port_parts.h>

/* clang-format off */
enum {
    ZERO, LINK, SP, R3, R4, R12 = 12, R15 = 15, R16, R29 = 29,
    SCRATCH,     /* shared code's */
    OWN_SCRATCH, /* the emitters', as R3 is */
    F0, F8 = F0 + 8, FLOAT_SCRATCH = F0 + 15,
    P0, ARRAY_SCRATCH = P0 + 14,
};
/* clang-format on */

typedef enum abacus_fixup {
    FIXUP_DISTANCE,
    FIXUP_ENTRY, /* of a jump table */
    FIXUP_KINDS
} abacus_fixup;

#define ABACUS(name) keel_abacus_##name
KEEL_DECLARE_HOOKS(ABACUS)
keel_hook_resolve keel_abacus_resolve;
keel_hook_fill_with_nops keel_abacus_fill_with_nops;
keel_hook_parallel keel_abacus_parallel;

keel_rule keel_abacus_rule(keel_op op, keel_type type, keel_features features);
keel_emit_access keel_abacus_access_plane;
void keel_abacus_recover_pmar(keel_buffer *b, const keel_frame *frame);

/* Adds to the PMAR and to the scalar unit's copy of it. */
void keel_abacus_adjust_pmar(keel_buffer *b, int32_t planes);

/* Gives both of them the register's value. */
void keel_abacus_set_pmar(keel_buffer *b, keel_reg from);

KEEL_INLINE uint32_t number_of(keel_reg reg)
{
    return reg < F0 ? reg : reg % 16U;
}

KEEL_INLINE abacus_insn on_regs(abacus_opcode opcode, keel_reg d, keel_reg a, keel_reg b)
{
    return (abacus_insn){.opcode = opcode, .d = number_of(d), .a = number_of(a), .b = number_of(b)};
}

KEEL_INLINE abacus_insn on_imm(abacus_opcode opcode, keel_reg d, keel_reg a, int64_t imm)
{
    abacus_insn insn = on_regs(opcode, d, a, ZERO);
    insn.has_imm = true;
    insn.imm = (uint32_t)imm;
    return insn;
}

KEEL_INLINE abacus_insn with_x(abacus_insn insn, uint32_t x)
{
    insn.x = x;
    return insn;
}

/* Of any class. */
KEEL_INLINE abacus_insn move_of(keel_reg to, keel_reg from)
{
    return on_regs(to < F0 ? AB_OR : to < P0 ? AB_FMOV : AB_PMOV, to, from, ZERO);
}

/* A whole scalar or float register, to or from the stack. */
KEEL_INLINE abacus_insn transfer_of(bool stores, keel_reg reg, int64_t offset)
{
    return reg < F0 ? on_imm(stores ? AB_STW : AB_LDW, reg, SP, offset)
                    : with_x(on_imm(stores ? AB_FST : AB_FLD, reg, SP, offset), X_DOUBLE);
}

/* Everything reaches any distance, so no island ever comes between two of these. */
KEEL_INLINE void emit(keel_buffer *b, abacus_insn insn)
{
    keel_buffer_advance(b, encode(b->cursor, insn));
}

KEEL_INLINE void emit_to_label(keel_buffer *b, abacus_insn insn, keel_label label)
{
    keel_buffer_fixup(b, b->cursor, FIXUP_DISTANCE, 0, label);
    emit(b, insn);
}

/* The register that holds all of the address but its offset. */
KEEL_INLINE keel_reg base_of(keel_buffer *b, keel_address at)
{
    if (at.index == KEEL_NO_REG)
        return at.base;
    if (at.shift)
        emit(b, on_imm(AB_SHL, OWN_SCRATCH, at.index, at.shift));
    emit(b, on_regs(AB_ADD, OWN_SCRATCH, at.base, at.shift ? OWN_SCRATCH : at.index));
    return OWN_SCRATCH;
}

#endif
