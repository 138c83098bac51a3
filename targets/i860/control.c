/* Tests, branches and jump tables, and the completion of their distances. */
#include "emit.h"

enum {
    TABLE_AHEAD = 28, /* from a jump table's ld.c to the table */
    OFF16_REACH = 1 << 17,
    SMALL_CONSTANTS = 32, /* those that bte and btne take */
};

const keel_fixup_kind keel_i860_fixup_kinds[FIXUP_KINDS] = {
    [FIXUP_BRANCH] = {4, 4, 0, 0, I860_BRANCH_REACH},
    [FIXUP_JUMP] = {8, 8, 0, 0, I860_BRANCH_REACH},
    [FIXUP_EQUALITY] = {8, 4, 4 - OFF16_REACH, OFF16_REACH, I860_BRANCH_REACH},
    [FIXUP_FAR] = {16, 8, INT16_MIN, INT16_MAX, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

void keel_i860_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    switch (fixup->kind) {
    case FIXUP_EQUALITY:
        if (is_short)
            put(at, split_form(fixup->detail, 0, 0, distance / 4 - 1));
        else
            set_off26_distance(at + 4, (uint32_t)distance - 4);
        break;
    case FIXUP_FAR:
        set_far_distance(at, (uint32_t)distance);
        if (is_short)
            put(at + 4, keel_read_le32(at + 12));
        break;
    case FIXUP_ENTRY:
        put(at, keel_table_entry(fixup, distance) + TABLE_AHEAD);
        break;
    default:
        set_off26_distance(at, (uint32_t)distance);
    }
}

void keel_i860_fill_with_nops(uint8_t *at, uint32_t size)
{
    keel_fill_words(at, size, KEEL_LITTLE_ENDIAN, NOP);
}

/* ---- Tests. Each sets CC, and returns the value that it has if the test holds. ---- */

/* pfle sets CC unless a <= b, so with a NaN too. */
static bool test_floats(uint8_t **p, keel_test test)
{
    enum {
        PFLE = PFGT | DOUBLE_RESULT
    };
    /* clang-format off */
    static const struct {
        uint8_t op;
        bool exchanges, cc;
    } forms[] = {
        [KEEL_EQ]  = {PFEQ, false, true}, [KEEL_NE]  = {PFEQ, false, false},
        [KEEL_GT]  = {PFGT, false, true}, [KEEL_ULE] = {PFGT, false, false},
        [KEEL_LT]  = {PFGT, true, true},  [KEEL_UGE] = {PFGT, true, false},
        [KEEL_UGT] = {PFLE, false, true}, [KEEL_LE]  = {PFLE, false, false},
        [KEEL_ULT] = {PFLE, true, true},  [KEEL_GE]  = {PFLE, true, false},
    };
    /* clang-format on */
    const uint32_t op =
        forms[test.cond].op | PIPELINED | (test.type == KEEL_F64 ? DOUBLE_SOURCES : 0U);
    const bool exchanges = forms[test.cond].exchanges;
    *p = put_float(*p, op, exchanges ? test.rb : test.ra, exchanges ? test.ra : test.rb, F0);
    return forms[test.cond].cc;
}

/* subs sets CC if its first operand is the less, and subu if it is not. Only the first can be a
 * constant, so a < k is asked as !(k - 1 < a). */
static bool test_order(uint8_t **p, keel_test test)
{
    const bool is_unsigned = test.cond >= KEEL_ULT;
    const uint32_t form = (test.cond - KEEL_LT) & 3U; /* lt, ge, gt, le */
    const bool is_inverted = (form & 1) != is_unsigned;
    const bool exchanges = form & 2;
    const i860_major major = is_unsigned ? SUBU : SUBS;
    if (test.rb == KEEL_NO_REG) {
        const int64_t bound = test.imm - !exchanges;
        if (test.imm != 0 && fits_simm(bound)) {
            *p = put_imm(*p, major, bound, test.ra, ZERO);
            return is_inverted != exchanges;
        }
        test.rb = holder_of(p, OWN_SCRATCH, (uint32_t)test.imm);
    }
    *p = put_regs(*p, major, exchanges ? test.rb : test.ra, exchanges ? test.ra : test.rb, ZERO);
    return !is_inverted;
}

/* A logical operation sets CC if its result is zero. */
static bool test_bits(uint8_t **p, keel_test test)
{
    const i860_major major = test.cond <= KEEL_NE ? XOR : AND;
    const uint32_t bits = (uint32_t)test.imm;
    if (test.rb != KEEL_NO_REG)
        *p = put_regs(*p, major, test.rb, test.ra, ZERO);
    else if (bits <= UINT16_MAX)
        *p = put_imm(*p, major, bits, test.ra, ZERO);
    else if (bits << 16 == 0)
        *p = put_imm(*p, major + (XORH - XOR), bits >> 16, test.ra, ZERO);
    else
        *p = put_regs(load_imm(*p, OWN_SCRATCH, bits), major, OWN_SCRATCH, test.ra, ZERO);
    return test.cond == KEEL_EQ || test.cond == KEEL_NO_BITS;
}

static bool set_cc(uint8_t **p, keel_test test)
{
    if (keel_type_is_float(test.type))
        return test_floats(p, test);
    return test.cond >= KEEL_LT && test.cond <= KEEL_ULE ? test_order(p, test) : test_bits(p, test);
}

/* Runs `then` only if CC is `cc`. */
static uint8_t *only_if(uint8_t *p, bool cc, i860_word then)
{
    return put(put(p, branch_form(OP(cc ? BNC : BC), 1)), then);
}

void keel_i860_compare(keel_buffer *b, keel_test test, keel_reg rd)
{
    uint8_t *p = b->cursor;
    const bool cc = set_cc(&p, test);
    finish_with_fence(b, only_if(put_move(p, ZERO, rd), cc, imm_form(OP(OR), 1, ZERO, rd)));
}

void keel_i860_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    (void)type;
    const keel_reg rd = regs[0];
    const bool has_then = rd == regs[1];
    uint8_t *p = b->cursor;
    const bool cc = set_cc(&p, test);
    p = put_move(p, regs[2 - has_then], rd);
    finish_with_fence(b, only_if(p, cc != has_then, move_word(regs[1 + has_then], rd)));
}

/* ---- Branches. Those on a condition have no slot. ---- */

void keel_i860_branch(keel_buffer *b, keel_test test, keel_label target)
{
    const bool has_imm = test.rb == KEEL_NO_REG;
    uint8_t *p = b->cursor;
    const bool cc = set_cc(&p, test);
    if (test.cond > KEEL_NE || keel_type_is_float(test.type) ||
        (has_imm && (uint32_t)test.imm >= SMALL_CONSTANTS)) {
        keel_buffer_advance(b, branch_to(b, p, cc ? BC : BNC, target));
        return;
    }
    const i860_word near = reg_form(OP(cc ? BTE : BTNE) | (has_imm ? HAS_IMM : 0U),
                                    has_imm ? (uint32_t)test.imm : test.rb, test.ra, 0);
    keel_buffer_fixup(b, b->cursor, FIXUP_EQUALITY, near, target);
    keel_buffer_advance(b, put(p, OP(cc ? BC : BNC)));
}

void keel_i860_jump(keel_buffer *b, keel_label target)
{
    uint8_t *p = b->cursor;
    const i860_word slot = keel_buffer_fill_slot(b, &p, 0, 0);
    keel_buffer_fixup(b, p, FIXUP_JUMP, 0, target);
    keel_buffer_dead_end(b, put(put(p, OP(BR)), slot));
}

void keel_i860_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    keel_buffer_keep_together(b, TABLE_AHEAD + 4 * count);
    uint8_t *p = put_imm(put_regs(b->cursor, LD_C, 0, FIR, OWN_SCRATCH), SHL, 2, index, index);
    p = put(put_regs(p, ADDU, OWN_SCRATCH, index, index),
            access_word(OP_LD_L, index, index, TABLE_AHEAD));
    p = put_regs(put_regs(p, ADDU, OWN_SCRATCH, index, index), BRI, index, ZERO, ZERO);
    keel_buffer_advance(b, put(p, NOP));
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void keel_i860_trap(keel_buffer *b, keel_cause cause)
{
    keel_emit_trap(b, cause, KEEL_LITTLE_ENDIAN, OP(TRAP));
}
