/* The scalar unit's tests, branches and jump tables. */
#include "emit.h"

enum {
    TABLE_AHEAD = 36 /* from a jump table's adr to the table */
};

void keel_abacus_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    (void)is_short;
    if (fixup->kind == FIXUP_ENTRY)
        keel_write_le32(at, (uint32_t)distance);
    else
        keel_write_le32(at + 4, (uint32_t)distance);
}

void keel_abacus_fill_with_nops(uint8_t *at, uint32_t size)
{
    for (const uint8_t *end = at + size; end - at >= 4;)
        at = encode(at, (abacus_insn){.opcode = AB_NOP});
}

void keel_abacus_compare(keel_buffer *b, keel_test test, keel_reg rd)
{
    const abacus_opcode opcode = keel_type_is_float(test.type) ? AB_FSET : AB_SET;
    emit(b, with_x(test.rb == KEEL_NO_REG ? on_imm(opcode, rd, test.ra, test.imm)
                                          : on_regs(opcode, rd, test.ra, test.rb),
                   test.cond | (test.type == KEEL_F64 ? X_DOUBLE : 0U)));
}

void keel_abacus_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    (void)type;
    const bool starts_true = regs[0] == regs[1];
    keel_abacus_compare(b, test, OWN_SCRATCH);
    if (!starts_true && regs[0] != regs[2])
        emit(b, move_of(regs[0], regs[2]));
    emit(b, on_imm(starts_true ? AB_BNZ : AB_BZ, ZERO, OWN_SCRATCH, 12));
    emit(b, move_of(regs[0], regs[starts_true ? 2 : 1]));
}

void keel_abacus_branch(keel_buffer *b, keel_test test, keel_label target)
{
    if (test.rb != KEEL_NO_REG || test.imm != 0 || test.cond > KEEL_NE) {
        keel_abacus_compare(b, test, OWN_SCRATCH);
        test = (keel_test){.cond = KEEL_NE, .ra = OWN_SCRATCH};
    }
    emit_to_label(b, on_imm(test.cond == KEEL_EQ ? AB_BZ : AB_BNZ, ZERO, test.ra, 0), target);
}

void keel_abacus_jump(keel_buffer *b, keel_label target)
{
    emit_to_label(b, on_imm(AB_BZ, ZERO, ZERO, 0), target);
}

/* An entry is the distance from itself to its case. */
void keel_abacus_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets,
                            uint32_t count)
{
    emit(b, on_imm(AB_ADR, OWN_SCRATCH, ZERO, TABLE_AHEAD));
    emit(b, on_imm(AB_SHL, index, index, 2));
    emit(b, on_regs(AB_ADD, OWN_SCRATCH, OWN_SCRATCH, index));
    emit(b, on_imm(AB_LDW, index, OWN_SCRATCH, 0));
    emit(b, on_regs(AB_ADD, index, OWN_SCRATCH, index));
    emit(b, on_regs(AB_JMP, ZERO, index, ZERO));
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void keel_abacus_trap(keel_buffer *b, keel_cause cause)
{
    keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, cause);
    emit(b, (abacus_insn){.opcode = AB_TRAP});
}
