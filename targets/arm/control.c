/* Tests, branches and jump tables, and the completion of their distances. */
#include "emit.h"

enum {
    OP_VMRS_FLAGS = 0x0ef1fa10,
    OP_NOP = OP_MOV,        /* mov r0, r0: the hint came after ARMv6 */
    OP_SMMULR = 0x0750f030, /* cond 0111 0101 Rd 1111 Rm 0011 Rn */

    /* From pc. Every multiple of 4 up to 1020 is a rotated immediate. */
    ADR_REACH = 1020,
    LDR_REACH = 4092,
    VLDR_REACH = 1020,
};

const keel_fixup_kind keel_arm_fixup_kinds[] = {
    [FIXUP_BRANCH] = {4, 4, 0, 0, ARM_BRANCH_REACH},
    [FIXUP_FAR_BYTES] = {16, 4, PC_AHEAD - ADR_REACH, PC_AHEAD + ADR_REACH, 0},
    [FIXUP_FAR_HALVES] = {12, 4, PC_AHEAD - ADR_REACH, PC_AHEAD + ADR_REACH, 0},
    [FIXUP_LDR] = {4, 4, 0, 0, LDR_REACH - PC_AHEAD},
    [FIXUP_VLDR] = {4, 4, 0, 0, VLDR_REACH - PC_AHEAD},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

static void resolve_literal(uint8_t *at, arm_fixup kind, int32_t from_pc)
{
    const uint32_t offset = magnitude(from_pc) >> (kind == FIXUP_VLDR ? 2 : 0);
    keel_write_le32(at, keel_read_le32(at) | (from_pc < 0 ? 0 : ADDS_OFFSET) | offset);
}

void keel_arm_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    if (KEEL_LIKELY(fixup->kind == FIXUP_BRANCH))
        set_imm24_distance(at, (uint32_t)distance);
    else if (fixup->kind == FIXUP_ENTRY)
        keel_write_le32(at, keel_table_entry(fixup, distance) - 4);
    else if (fixup->kind >= FIXUP_LDR)
        resolve_literal(at, (arm_fixup)fixup->kind, distance - PC_AHEAD);
    else if (is_short)
        keel_arm_add(at, (keel_reg)fixup->detail, PC, distance - PC_AHEAD);
    else if (fixup->kind == FIXUP_FAR_HALVES)
        set_far_halves(at, (uint32_t)distance);
    else
        set_far_bytes(at, (uint32_t)distance);
}

void keel_arm_fill_with_nops(uint8_t *at, uint32_t size)
{
    keel_fill_words(at, size, KEEL_LITTLE_ENDIAN, with_condition(OP_NOP));
}

/* ---- Tests ---- */

KEEL_INLINE uint8_t *test_integers(keel_buffer *b, a32_word opcode, keel_test test)
{
    if (test.rb != KEEL_NO_REG)
        return put_rn_rd(b->cursor, opcode, 0, test.ra, test.rb);
    return keel_arm_with_value(b, b->cursor, opcode, 0, test.ra, (uint32_t)test.imm);
}

KEEL_INLINE uint8_t *set_flags(keel_buffer *b, keel_test test)
{
    if (keel_type_is_float(test.type))
        return put(put_vfp(b->cursor, OP_VCMP | size_of(test.type), test.ra, D0, test.rb),
                   OP_VMRS_FLAGS);
    return test_integers(b, test.cond >= KEEL_NO_BITS ? OP_TST : OP_CMP, test);
}

void keel_arm_compare(keel_buffer *b, keel_test test, keel_reg rd)
{
    uint8_t *p = put_rn_rd(set_flags(b, test), OP_MOV | HAS_IMM, rd, 0, 0);
    keel_buffer_advance(b, put_rn_rd(p, only_if(cond_of(test)) | OP_MOV | HAS_IMM, rd, 0, 1));
}

/* An integer move has its registers where a float's does. */
void keel_arm_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    const a32_word move = keel_type_is_float(type) ? OP_VMOV | size_of(type) : OP_MOV;
    const bool has_then = regs[0] == regs[1];
    uint8_t *p = set_flags(b, test);
    if (!has_then && regs[0] != regs[2])
        p = put_vfp(p, move, regs[0], D0, regs[2]);
    p = put_vfp(p, only_if(cond_of(test) ^ has_then) | move, regs[0], D0, regs[1 + has_then]);
    keel_buffer_advance(b, p);
}

/* ---- Branches ---- */

/* smmulr gives the high half of the product plus 2^31, which is zero just when the product fits. */
static uint8_t *try_product(keel_buffer *b, keel_test test)
{
    uint8_t *p = b->cursor;
    if (test.rb == KEEL_NO_REG) {
        p = keel_arm_load_word(b, p, SCRATCH, (uint32_t)test.imm);
        test.rb = SCRATCH;
    }
    p = put_rn_rd(p, OP_SMMULR, 0, SCRATCH, (uint32_t)test.rb << 8 | test.ra);
    return put_rn_rd(p, OP_CMP | HAS_IMM, 0, SCRATCH, 0);
}

static __attribute__((noinline)) void branch_on_overflow(keel_buffer *b, keel_test test,
                                                         keel_label target)
{
    const keel_op op = keel_cond_op(test.cond);
    const arm_cond overflows = op == KEEL_OP_MUL ? COND_NE : COND_VS;
    uint8_t *p = op == KEEL_OP_MUL ? try_product(b, test)
                                   : test_integers(b, op == KEEL_OP_ADD ? OP_CMN : OP_CMP, test);
    keel_buffer_advance(b, branch_to(b, p, overflows ^ keel_cond_fits(test.cond), target));
}

void keel_arm_branch(keel_buffer *b, keel_test test, keel_label target)
{
    if (KEEL_UNLIKELY(test.cond >= KEEL_COND_COUNT)) {
        branch_on_overflow(b, test, target);
        return;
    }
    keel_buffer_advance(b, branch_to(b, set_flags(b, test), cond_of(test), target));
}

void keel_arm_jump(keel_buffer *b, keel_label target)
{
    keel_buffer_dead_end(b, branch_to(b, b->cursor, COND_ALWAYS, target));
}

void keel_arm_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    const bool in_halves = b->features & ARM_MOVW;
    keel_buffer_fixup(b, b->cursor, in_halves ? FIXUP_FAR_HALVES : FIXUP_FAR_BYTES, rd, label);
    keel_buffer_advance(b, keel_arm_far_address(b->cursor, in_halves, rd, false));
}

/* The ldr reads pc as the table's start, and the add as its second entry. */
void keel_arm_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    keel_buffer_keep_together(b, 8 + 4 * count);
    uint8_t *p = keel_arm_access(b->cursor, OP_LDR, SCRATCH, keel_at_index(PC, index, 2, false, 0));
    keel_buffer_advance(b, put_rn_rd(p, OP_ADD, PC, PC, SCRATCH));
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void keel_arm_trap(keel_buffer *b, keel_cause cause)
{
    keel_emit_trap(b, cause, KEEL_LITTLE_ENDIAN, with_condition(OP_UDF));
}
