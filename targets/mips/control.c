/* Tests, branches and jump tables, and the completion of their distances. */
#include "emit.h"

enum {
    TABLE_AHEAD = 20, /* from what a jump table's nal leaves in ra, to the table */
};

const keel_fixup_kind MIPS(fixup_kinds)[] = {
    [FIXUP_BRANCH] = {8, 8, 0, 0, MIPS_BRANCH_REACH},
    [FIXUP_FAR] = {16, 8, LINK_AHEAD + INT16_MIN, LINK_AHEAD + INT16_MAX, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

/* A delay slot sees the ra that its branch has set. */
static void shorten_far(uint8_t *at, int32_t distance)
{
    put(at + 4, word_at(at + 12) | i_type(0, 0, RA, (uint32_t)distance - LINK_AHEAD));
}

void MIPS(resolve)(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    if (KEEL_LIKELY(fixup->kind == FIXUP_BRANCH))
        set_branch_distance(at, ORDER, (uint32_t)distance);
    else if (fixup->kind == FIXUP_ENTRY)
        put(at, keel_table_entry(fixup, distance) + TABLE_AHEAD);
    else if (is_short)
        shorten_far(at, distance);
    else
        set_far_distance(at, ORDER, (uint32_t)distance);
}

void MIPS(fill_with_nops)(uint8_t *at, uint32_t size)
{
    memset(at, OP_NOP, size);
}

/* ---- Tests ---- */

/* A test holds if `reg` is not zero, or the other way round. */
typedef struct outcome {
    keel_reg reg;
    bool is_inverted;
} outcome;

KEEL_INLINE bool is_order(keel_cond cond)
{
    return cond >= KEEL_LT && cond <= KEEL_ULE;
}

/* Every order is a "less than", inverted or exchanged. With a constant, a > k is !(a < k + 1). The
 * outcome is 0 or 1. */
KEEL_INLINE outcome test_order(uint8_t **p, keel_test test, keel_reg rd)
{
    const bool is_unsigned = test.cond >= KEEL_ULT;
    const uint32_t form = (test.cond - KEEL_LT) & 3U; /* lt, ge, gt, le */
    const bool is_inverted = form & 1;
    const bool exchanges = form & 2;
    if (test.rb == KEEL_NO_REG) {
        const int64_t bound = (int64_t)((uint64_t)test.imm + exchanges);
        if (fits_imm16(SLTI, bound) && !(is_unsigned && exchanges && bound == 0)) {
            *p = put_i(*p, is_unsigned ? SLTIU : SLTI, rd, test.ra, bound);
            return (outcome){rd, is_inverted != exchanges};
        }
        test.rb = holder_of(p, OWN_SCRATCH, test.imm);
    }
    *p = put_r(*p, is_unsigned ? OP_SLTU : OP_SLT, rd, exchanges ? test.rb : test.ra,
               exchanges ? test.ra : test.rb);
    return (outcome){rd, is_inverted};
}

/* A register that is zero just when the operands are equal. */
KEEL_INLINE keel_reg difference(uint8_t **p, keel_test test, keel_reg rd)
{
    if (test.rb != KEEL_NO_REG)
        *p = put_r(*p, OP_XOR, rd, test.ra, test.rb);
    else if (test.imm == 0)
        return test.ra;
    else if (fits_imm16(XORI, test.imm))
        *p = put_i(*p, XORI, rd, test.ra, test.imm);
    else
        *p = MIPS(add)(*p, IS_WIDE, rd, test.ra, extended(0 - (uint64_t)test.imm, MIPS_BITS));
    return rd;
}

/* It may use `rd` for the outcome. */
KEEL_INLINE outcome test_integers(uint8_t **p, keel_test test, keel_reg rd)
{
    if (is_order(test.cond))
        return test_order(p, test, rd);
    if (test.cond <= KEEL_NE)
        return (outcome){difference(p, test, rd), test.cond == KEEL_EQ};
    *p = test.rb == KEEL_NO_REG ? MIPS(mask)(*p, rd, test.ra, test.imm)
                                : put_r(*p, OP_AND, rd, test.ra, test.rb);
    return (outcome){rd, test.cond == KEEL_NO_BITS};
}

/* Sets the FPU's condition. Returns IF_TRUE if the test holds when that does, and otherwise 0. */
static mips_word test_floats(uint8_t **p, keel_test test)
{
    enum {
        UNORDERED = 1,
        EQUAL = 2,
        LESS = 4
    };
    /* clang-format off */
    static const struct {
        uint8_t asked;
        bool holds;
    } forms[] = {
        [KEEL_EQ]  = {EQUAL, true},                    [KEEL_NE]  = {EQUAL, false},
        [KEEL_LT]  = {LESS, true},                     [KEEL_UGE] = {LESS, false},
        [KEEL_LE]  = {LESS | EQUAL, true},             [KEEL_UGT] = {LESS | EQUAL, false},
        [KEEL_ULT] = {LESS | UNORDERED, true},         [KEEL_GE]  = {LESS | UNORDERED, false},
        [KEEL_ULE] = {LESS | EQUAL | UNORDERED, true}, [KEEL_GT]  = {LESS | EQUAL | UNORDERED, false},
    };
    /* clang-format on */
    const mips_word opcode = OP_FCOMPARE | format_of(test.type) | forms[test.cond].asked;
    *p = put_float(*p, opcode, ZERO, test.ra, test.rb);
    return forms[test.cond].holds ? IF_TRUE : 0;
}

void MIPS(compare)(keel_buffer *b, keel_test test, keel_reg rd)
{
    uint8_t *p = b->cursor;
    if (keel_type_is_float(test.type)) {
        const mips_word sense = test_floats(&p, test);
        p = put_r(load_imm(p, rd, 1), OP_MOVF | (sense ^ IF_TRUE), rd, ZERO, ZERO);
    } else {
        const outcome o = test_integers(&p, test, rd);
        if (o.is_inverted)
            p = put_i(p, SLTIU, rd, o.reg, 1);
        else if (!is_order(test.cond))
            p = put_r(p, OP_SLTU, rd, ZERO, o.reg);
    }
    keel_buffer_advance(b, p);
}

/* The move that is made only if the test holds, or with `inverts` only if it does not. It has its
 * rt already, which is not `rd`. */
static mips_word conditional_move(uint8_t **p, keel_test test, bool inverts, keel_reg rd)
{
    const bool moves_float = rd >= F0;
    if (keel_type_is_float(test.type))
        return (moves_float ? OP_FMOVF : OP_MOVF) |
               (test_floats(p, test) ^ (inverts ? IF_TRUE : 0));
    outcome o = test_integers(p, test, OWN_SCRATCH);
    if (o.reg == rd) {
        *p = put_move(*p, OWN_SCRATCH, rd);
        o.reg = OWN_SCRATCH;
    }
    const mips_word if_zero = moves_float ? OP_FMOVZ : OP_MOVZ;
    return r_type(if_zero | (o.is_inverted == inverts), ZERO, ZERO, o.reg);
}

void MIPS(select)(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    const keel_reg rd = regs[0];
    const bool has_then = rd == regs[1];
    const keel_reg kept = regs[2 - has_then];
    const keel_reg moved = regs[1 + has_then];
    uint8_t *p = b->cursor;
    const mips_word move = conditional_move(&p, test, has_then, rd);
    if (keel_type_is_float(type)) {
        if (rd != kept)
            p = put_float(p, OP_FMOV | format_of(type), rd, kept, ZERO);
        p = put_float(p, move | format_of(type), rd, moved, ZERO);
    } else {
        p = put_r(put_move(p, rd, kept), move, rd, moved, ZERO);
    }
    keel_buffer_advance(b, p);
}

/* ---- Branches ---- */

/* Writes what must come before the branch, which compares two registers or one with zero. */
KEEL_INLINE mips_word integer_branch(uint8_t **p, keel_test test)
{
    static const mips_word on_sign[] = {
        [KEEL_LT] = OP_BLTZ,
        [KEEL_GE] = OP_BGEZ,
        [KEEL_GT] = BGTZ << MAJOR_SHIFT,
        [KEEL_LE] = BLEZ << MAJOR_SHIFT,
    };
    if (test.cond <= KEEL_NE) {
        const keel_reg rb = test.rb == KEEL_NO_REG ? holder_of(p, OWN_SCRATCH, test.imm) : test.rb;
        return i_type(test.cond == KEEL_EQ ? BEQ : BNE, rb, test.ra, 0);
    }
    if (test.cond <= KEEL_LE && test.rb == KEEL_NO_REG && test.imm == 0)
        return r_type(on_sign[test.cond], ZERO, test.ra, ZERO);
    const outcome o = test_integers(p, test, OWN_SCRATCH);
    return i_type(o.is_inverted ? BEQ : BNE, ZERO, o.reg, 0);
}

/* The next three leave OWN_SCRATCH different from the register that they return, just when the
 * operation overflows. */

static keel_reg try_product(uint8_t **p, keel_test test)
{
    const bool is_wide = is_wide_type(test.type);
    const keel_reg rb = test.rb == KEEL_NO_REG ? holder_of(p, OWN_SCRATCH, test.imm) : test.rb;
    *p = put_r(*p, is_wide ? OP_DMULT : OP_MULT, ZERO, test.ra, rb);
    *p = put_r(put_r(*p, OP_MFLO, OWN_SCRATCH, ZERO, ZERO), OP_MFHI, SCRATCH, ZERO, ZERO);
    *p = put_shift(*p, is_wide ? OP_DSRA : OP_SRA, OWN_SCRATCH, OWN_SCRATCH, is_wide ? 63 : 31);
    return SCRATCH;
}

/* The result lies on the wrong side of ra. */
static keel_reg try_constant_sum(uint8_t **p, keel_test test, bool subtracts)
{
    const bool is_wide = is_wide_type(test.type);
    const bool rises = (test.imm < 0) == subtracts;
    const uint64_t step = subtracts ? 0 - (uint64_t)test.imm : (uint64_t)test.imm;
    *p = MIPS(add)(*p, is_wide, OWN_SCRATCH, test.ra, extended(step, is_wide ? 64 : 32));
    *p = put_r(*p, OP_SLT, OWN_SCRATCH, rises ? OWN_SCRATCH : test.ra,
               rises ? test.ra : OWN_SCRATCH);
    return ZERO;
}

/* A wide register holds the true sum of two i32s. Otherwise a sum is below ra just when rb is
 * negative, and a difference is negative just when ra is below rb. */
static keel_reg try_sum(uint8_t **p, keel_test test, bool subtracts)
{
    const mips_word narrow = subtracts ? OP_SUBU : OP_ADDU;
    const mips_word whole = !IS_WIDE ? narrow : subtracts ? OP_DSUBU : OP_DADDU;
    *p = put_r(*p, whole, OWN_SCRATCH, test.ra, test.rb);
    if (test.type != WORD_TYPE) {
        *p = put_r(*p, narrow, SCRATCH, test.ra, test.rb);
    } else {
        *p = put_r(*p, OP_SLT, OWN_SCRATCH, OWN_SCRATCH, subtracts ? ZERO : test.ra);
        *p = put_r(*p, OP_SLT, SCRATCH, subtracts ? test.ra : test.rb, subtracts ? test.rb : ZERO);
    }
    return SCRATCH;
}

static __attribute__((noinline)) void branch_on_overflow(keel_buffer *b, keel_test test,
                                                         keel_label target)
{
    const keel_op op = keel_cond_op(test.cond);
    uint8_t *p = b->cursor;
    const keel_reg other = op == KEEL_OP_MUL        ? try_product(&p, test)
                           : test.rb == KEEL_NO_REG ? try_constant_sum(&p, test, op == KEEL_OP_SUB)
                                                    : try_sum(&p, test, op == KEEL_OP_SUB);
    const mips_word branch = i_type(keel_cond_fits(test.cond) ? BEQ : BNE, other, OWN_SCRATCH, 0);
    keel_buffer_advance(b,
                        branch_to(b, p, branch, KEEL_BIT(OWN_SCRATCH) | KEEL_BIT(other), target));
}

void MIPS(branch)(keel_buffer *b, keel_test test, keel_label target)
{
    if (KEEL_UNLIKELY(test.cond >= KEEL_COND_COUNT)) {
        branch_on_overflow(b, test, target);
        return;
    }
    uint8_t *p = b->cursor;
    mips_word branch = 0;
    keel_regs reads = FLOAT_CONDITION;
    if (keel_type_is_float(test.type)) {
        branch = OP_BC1F | test_floats(&p, test);
    } else {
        branch = integer_branch(&p, test);
        reads = KEEL_BIT(branch >> RS_SHIFT & 31) | KEEL_BIT(branch >> RT_SHIFT & 31);
    }
    keel_buffer_advance(b, branch_to(b, p, branch, reads, target));
}

void MIPS(jump)(keel_buffer *b, keel_label target)
{
    keel_buffer_dead_end(b, branch_to(b, b->cursor, OP_B, 0, target));
}

void MIPS(jump_table)(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    keel_buffer_keep_together(b, 4 + LINK_AHEAD + TABLE_AHEAD + 4 * count);
    uint8_t *p = put_shift(put(borrow_link(b->cursor), OP_NAL), OP_SLL, index, index, 2);
    p = put_i(put_r(p, OP_ADD_WORD, index, index, RA), LW, index, index, TABLE_AHEAD);
    p = put_r(put_r(p, OP_ADD_WORD, index, index, RA), OP_JR, ZERO, index, ZERO);
    keel_buffer_advance(b, restore_link(p));
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void MIPS(trap)(keel_buffer *b, keel_cause cause)
{
    keel_emit_trap(b, cause, ORDER, OP_SIGRIE);
}
