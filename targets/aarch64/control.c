/* Tests, branches and jump tables, and the completion of their distances. */
#include "emit.h"

enum {
    OP_TBZ = 0x36000000, /* b5 011011 op b40 imm14 Rt */

    /* Each ends in Rm cond xx Rn Rd. */
    OP_CSEL = 0x1a800000,
    OP_CSINC = 0x1a800400,
    OP_FCSEL = 0x1e200c00,

    OP_SMULL = OP_MUL | 1 << 21, /* these two with SF */
    OP_SMULH = OP_MUL | 2 << 21,
    SIGN_OF_RM = 2 << 22 | 63 << 10, /* asr 63 */

    OP_FCMP = 0x1e202000,
    OP_NOP = 0x5503201f, /* with SF */
    OP_UDF = 0,

    IMM19_REACH = 1 << 20,
    IMM14_REACH = 1 << 15,
    DISPATCH_BYTES = 24, /* before a jump table */
};

const keel_fixup_kind keel_aarch64_fixup_kinds[] = {
    [FIXUP_B_COND] = {8, 4, -IMM19_REACH, IMM19_REACH - 4, AARCH64_BRANCH_REACH},
    [FIXUP_CBZ] = {8, 4, -IMM19_REACH, IMM19_REACH - 4, AARCH64_BRANCH_REACH},
    [FIXUP_TBZ] = {8, 4, -IMM14_REACH, IMM14_REACH - 4, AARCH64_BRANCH_REACH},
    [FIXUP_JUMP] = {4, 4, 0, 0, AARCH64_BRANCH_REACH},
    [FIXUP_ADDRESS] = {12, 4, -IMM19_REACH, IMM19_REACH - 4, 0},
    [FIXUP_LITERAL] = {4, 4, 0, 0, IMM19_REACH - 4},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

static void resolve_branch(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    a64_word branch = fixup->detail;
    if (KEEL_UNLIKELY(!is_short)) {
        put(at + 4, OP_B);
        set_branch_distance(at + 4, distance - 4);
        branch ^= fixup->kind == FIXUP_B_COND ? 1 : IF_NOT_ZERO;
        distance = 8;
    }
    put(at, branch | keel_pack((uint32_t)distance >> 2, 5, fixup->kind == FIXUP_TBZ ? 14 : 19));
}

void keel_aarch64_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    if (fixup->kind < FIXUP_JUMP)
        resolve_branch(at, fixup, distance, is_short);
    else if (fixup->kind == FIXUP_JUMP)
        set_branch_distance(at, distance);
    else if (fixup->kind == FIXUP_ENTRY)
        put(at, keel_table_entry(fixup, distance));
    else if (fixup->kind == FIXUP_ADDRESS && is_short)
        put(at, keel_read_le32(at) | adr_distance((uint32_t)distance));
    else if (fixup->kind == FIXUP_ADDRESS)
        set_far_distance(at, distance);
    else
        put(at, fixup->detail | keel_pack((uint32_t)distance >> 2, 5, 19));
}

void keel_aarch64_fill_with_nops(uint8_t *at, uint32_t size)
{
    keel_fill_words(at, size, KEEL_LITTLE_ENDIAN, SF | OP_NOP);
}

/* ---- Tests ---- */

/* cmn of the negated value sets the same flags as cmp, for any value but zero. */
static uint8_t *compare_with_imm(uint8_t *p, a64_word sf, keel_reg ra, int64_t imm)
{
    uint32_t sh_imm12 = 0;
    bool is_cmn = false;
    if (keel_aarch64_add_or_sub_imm((uint64_t)imm, width_of(sf), &sh_imm12, &is_cmn))
        return two_regs(p, sf | OP_ADD_IMM | SETS_FLAGS | (is_cmn ? 0 : IS_SUB) | sh_imm12 << 10,
                        ZR, ra);
    return with_loaded(p, sf | OP_SUB | SETS_FLAGS, ZR, ra, imm);
}

KEEL_INLINE uint8_t *set_flags(uint8_t *p, keel_test test)
{
    const a64_word sf = sf_of(test.type);
    const bool masks = test.cond >= KEEL_NO_BITS;
    if (keel_type_is_float(test.type))
        return three_regs(p, ftype_of(test.type) | OP_FCMP, 0, test.ra, test.rb);
    if (test.rb != KEEL_NO_REG)
        return three_regs(p, sf | (masks ? OP_ANDS : OP_SUB | SETS_FLAGS), ZR, test.ra, test.rb);
    return masks ? keel_aarch64_logic(p, sf | OP_ANDS, ZR, test.ra, test.imm)
                 : compare_with_imm(p, sf, test.ra, test.imm);
}

void keel_aarch64_compare(keel_buffer *b, keel_test test, keel_reg rd)
{
    const a64_word cset = OP_CSINC | (cond_of(test) ^ 1U) << 12;
    keel_buffer_advance(b, three_regs(set_flags(b->cursor, test), cset, rd, ZR, ZR));
}

void keel_aarch64_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    const a64_word opcode =
        keel_type_is_float(type) ? ftype_of(type) | OP_FCSEL : sf_of(type) | OP_CSEL;
    uint8_t *p = set_flags(b->cursor, test);
    keel_buffer_advance(b, three_regs(p, opcode | cond_of(test) << 12, regs[0], regs[1], regs[2]));
}

/* ---- Branches ---- */

/* The one bit that decides a test against an immediate, as a mask. 0 if there is none. */
KEEL_INLINE uint64_t deciding_bit(keel_test test)
{
    const uint64_t sign = KEEL_BIT(width_of(sf_of(test.type)) - 1);
    if (test.cond == KEEL_LT || test.cond == KEEL_GE)
        return test.imm == 0 ? sign : 0;
    const uint64_t mask = test.cond >= KEEL_NO_BITS ? (uint64_t)test.imm & (2 * sign - 1) : 0;
    return mask & (mask - 1) ? 0 : mask;
}

/* Compares the whole product with its low half, extended. */
static uint8_t *try_product(uint8_t *p, keel_test test)
{
    if (test.rb == KEEL_NO_REG) {
        p = load_imm(p, sf_of(test.type), OWN_SCRATCH, test.imm);
        test.rb = OWN_SCRATCH;
    }
    if (test.type == KEEL_I32) {
        p = three_regs(p, SF | OP_SMULL, SCRATCH, test.ra, test.rb);
        return add_extended(p, SF | IS_SUB | SETS_FLAGS, ZR, SCRATCH, SCRATCH, EXTEND_SXTW, 0);
    }
    p = three_regs(p, SF | OP_MUL, SCRATCH, test.ra, test.rb);
    p = three_regs(p, SF | OP_SMULH, OWN_SCRATCH, test.ra, test.rb);
    return three_regs(p, SF | OP_SUB | SETS_FLAGS | SIGN_OF_RM, ZR, OWN_SCRATCH, SCRATCH);
}

/* A cmn or a cmp. */
static uint8_t *try_sum(uint8_t *p, keel_test test, bool subtracts)
{
    const a64_word sf = sf_of(test.type);
    const a64_word opcode = sf | SETS_FLAGS | (subtracts ? OP_SUB : OP_ADD);
    if (test.rb != KEEL_NO_REG)
        return three_regs(p, opcode, ZR, test.ra, test.rb);
    if (!keel_fits_signed(test.imm, 31))
        return with_loaded(p, opcode, ZR, test.ra, test.imm);
    return compare_with_imm(p, sf, test.ra, subtracts ? test.imm : -test.imm);
}

static __attribute__((noinline)) void branch_on_overflow(keel_buffer *b, keel_test test,
                                                         keel_label target)
{
    const keel_op op = keel_cond_op(test.cond);
    const uint32_t cond = (op == KEEL_OP_MUL ? COND_NE : COND_VS) ^ keel_cond_fits(test.cond);
    uint8_t *p = op == KEEL_OP_MUL ? try_product(b->cursor, test)
                                   : try_sum(b->cursor, test, op == KEEL_OP_SUB);
    keel_buffer_advance(b, branch_to(b, p, FIXUP_B_COND, OP_B_COND | cond, target));
}

void keel_aarch64_branch(keel_buffer *b, keel_test test, keel_label target)
{
    if (KEEL_UNLIKELY(test.cond >= KEEL_COND_COUNT)) {
        branch_on_overflow(b, test, target);
        return;
    }
    const bool has_imm = test.rb == KEEL_NO_REG;
    const uint64_t mask = has_imm ? deciding_bit(test) : 0;
    uint8_t *p = b->cursor;
    if (has_imm && test.imm == 0 && (test.cond == KEEL_EQ || test.cond == KEEL_NE)) {
        const a64_word opcode = OP_CBZ | (test.cond == KEEL_NE ? IF_NOT_ZERO : 0);
        p = branch_to(b, p, FIXUP_CBZ, sf_of(test.type) | opcode | test.ra, target);
    } else if (mask) {
        const uint32_t bit = keel_lowest_bit(mask);
        const bool is_set = test.cond == KEEL_LT || test.cond == KEEL_ANY_BITS;
        const a64_word opcode = OP_TBZ | (is_set ? IF_NOT_ZERO : 0);
        p = branch_to(b, p, FIXUP_TBZ, bit >> 5 << 31 | opcode | keel_pack(bit, 19, 5) | test.ra,
                      target);
    } else {
        p = branch_to(b, set_flags(p, test), FIXUP_B_COND, OP_B_COND | cond_of(test), target);
    }
    keel_buffer_advance(b, p);
}

void keel_aarch64_jump(keel_buffer *b, keel_label target)
{
    keel_buffer_fixup(b, b->cursor, FIXUP_JUMP, 0, target);
    keel_buffer_dead_end(b, put(b->cursor, OP_B));
}

void keel_aarch64_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    keel_buffer_fixup(b, b->cursor, FIXUP_ADDRESS, 0, label);
    keel_buffer_advance(b, far_address(b->cursor, rd));
}

void keel_aarch64_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets,
                             uint32_t count)
{
    const keel_label table = keel_buffer_label(b);
    keel_buffer_keep_together(b, DISPATCH_BYTES + 4 * count);
    keel_aarch64_label_address(b, SCRATCH, table);
    uint8_t *p = access_indexed(b->cursor, LOG_SIZE(2) | OP_LOAD_SIGNED_64, index, SCRATCH, index,
                                EXTEND_UXTW, true);
    p = three_regs(p, SF | OP_ADD, SCRATCH, SCRATCH, index);
    keel_buffer_advance(b, two_regs(p, SF | OP_BR, 0, SCRATCH));

    keel_buffer_bind(b, table);
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void keel_aarch64_trap(keel_buffer *b, keel_cause cause)
{
    keel_emit_trap(b, cause, KEEL_LITTLE_ENDIAN, OP_UDF);
}
