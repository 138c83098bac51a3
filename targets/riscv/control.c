/* Tests, branches and jump tables, and the completion of their distances. */
#include "emit.h"

enum {
    TABLE_AHEAD = 24 /* from a jump table's auipc */
};

const keel_fixup_kind PORT(fixup_kinds)[FIXUP_KINDS] = {
    [FIXUP_BRANCH] = {8, 4, -4096, 4092, BRANCH_REACH},
    [FIXUP_JUMP] = {4, 4, 0, 0, BRANCH_REACH},
    [FIXUP_FAR] = {8, 8, 0, 0, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

void PORT(resolve)(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    if (fixup->kind == FIXUP_BRANCH && is_short)
        put(at, fixup->detail | b_imm(distance));
    else if (fixup->kind == FIXUP_BRANCH)
        put(at + 4, JAL | j_imm(distance - 4));
    else if (fixup->kind == FIXUP_JUMP)
        put(at, JAL | j_imm(distance));
    else if (fixup->kind == FIXUP_FAR)
        set_far_distance(at, (uint32_t)distance);
    else
        put(at, keel_table_entry(fixup, distance));
}

void PORT(fill_with_nops)(uint8_t *at, uint32_t size)
{
    keel_fill_words(at, size, ORDER, i_type(ADDI, ZERO, ZERO, 0));
}

/* ---- Tests ---- */

/* How an instruction makes a test: with its operands exchanged or not, and perhaps its opposite. */
typedef struct form {
    uint32_t opcode;
    bool exchanges;
    bool inverts;
} form;

/* clang-format off */
static const form on_floats[] = {
    [KEEL_EQ] = {FEQ, false, false}, [KEEL_NE]  = {FEQ, false, true},
    [KEEL_LT] = {FLT, false, false}, [KEEL_UGE] = {FLT, false, true},
    [KEEL_LE] = {FLE, false, false}, [KEEL_UGT] = {FLE, false, true},
    [KEEL_GT] = {FLT, true,  false}, [KEEL_ULE] = {FLT, true,  true},
    [KEEL_GE] = {FLE, true,  false}, [KEEL_ULT] = {FLE, true,  true},
};

/* A result that is not zero stands for true. */
static const form on_integers[] = {
    [KEEL_NE]       = {XOR,  false, false}, [KEEL_EQ]      = {XOR,  false, true},
    [KEEL_LT]       = {SLT,  false, false}, [KEEL_GE]      = {SLT,  false, true},
    [KEEL_GT]       = {SLT,  true,  false}, [KEEL_LE]      = {SLT,  true,  true},
    [KEEL_ULT]      = {SLTU, false, false}, [KEEL_UGE]     = {SLTU, false, true},
    [KEEL_UGT]      = {SLTU, true,  false}, [KEEL_ULE]     = {SLTU, true,  true},
    [KEEL_ANY_BITS] = {AND,  false, false}, [KEEL_NO_BITS] = {AND,  false, true},
};
/* clang-format on */

KEEL_INLINE form form_of(keel_test test)
{
    if (!keel_type_is_float(test.type))
        return on_integers[test.cond];
    form f = on_floats[test.cond];
    f.opcode |= double_if(test.type == KEEL_F64);
    return f;
}

KEEL_INLINE keel_reg second_operand(keel_buffer *b, uint8_t **p, keel_test test)
{
    return test.rb == KEEL_NO_REG ? holder_of(b, p, OWN_SCRATCH, test.imm) : test.rb;
}

KEEL_INLINE uint8_t *evaluate(keel_buffer *b, uint8_t *p, keel_test test, form f, keel_reg rd)
{
    if (test.rb == KEEL_NO_REG && !f.exchanges)
        return PORT(with_imm)(b, p, f.opcode, rd, test.ra, test.imm);
    const keel_reg rb = second_operand(b, &p, test);
    return put_r(p, f.opcode, rd, f.exchanges ? rb : test.ra, f.exchanges ? test.ra : rb);
}

void PORT(compare)(keel_buffer *b, keel_test test, keel_reg rd)
{
    form f = form_of(test);
    /* a > k is !(a < k + 1), unless k is the greatest unsigned value. */
    if (test.rb == KEEL_NO_REG && f.exchanges && test.imm > 0 && test.imm < INT64_MAX) {
        f = (form){f.opcode, false, !f.inverts};
        test.imm++;
    }
    const bool needs_nothing = f.opcode == XOR && test.rb == KEEL_NO_REG && test.imm == 0;
    const keel_reg outcome = needs_nothing ? test.ra : rd;
    uint8_t *p = needs_nothing ? b->cursor : evaluate(b, b->cursor, test, f, rd);
    if (f.inverts)
        p = put_i(p, SLTIU, rd, outcome, 1);
    else if (f.opcode == XOR || f.opcode == AND)
        p = put_r(p, SLTU, rd, ZERO, outcome);
    keel_buffer_advance(b, p);
}

/* Writes what must come first, and returns the branch that is taken if the test holds. */
KEEL_INLINE uint32_t branch_for(keel_buffer *b, uint8_t **p, keel_test test)
{
    const form f = form_of(test);
    const uint32_t sense = f.inverts ? IS_OPPOSITE : 0;
    if (keel_type_is_float(test.type) || f.opcode == AND) {
        *p = evaluate(b, *p, test, f, OWN_SCRATCH);
        return b_type(BNE ^ sense, OWN_SCRATCH, ZERO, 0);
    }
    const uint32_t opcode = f.opcode == XOR ? BNE : f.opcode == SLT ? BLT : BLTU;
    const keel_reg rb = second_operand(b, p, test);
    return b_type(opcode ^ sense, f.exchanges ? rb : test.ra, f.exchanges ? test.ra : rb, 0);
}

static uint8_t *put_move(uint8_t *p, keel_reg rd, keel_reg rs)
{
    return rd < FIRST_FLOAT ? put_i(p, ADDI, rd, rs, 0) : put_r(p, FSGNJ | IS_DOUBLE, rd, rs, rs);
}

/* rd takes one value, and a branch passes over the move of the other. */
void PORT(select)(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    (void)type;
    const keel_reg rd = regs[0];
    uint8_t *p = b->cursor;
    const uint32_t branch = branch_for(b, &p, test);
    if (rd == regs[2]) {
        p = put_move(put(p, (branch ^ IS_OPPOSITE) | b_imm(8)), rd, regs[1]);
    } else if (rd == regs[1]) {
        p = put_move(put(p, branch | b_imm(8)), rd, regs[2]);
    } else if (rd != keel_unpack(branch, 15, 5) && rd != keel_unpack(branch, 20, 5)) {
        p = put_move(put(put_move(p, rd, regs[1]), branch | b_imm(8)), rd, regs[2]);
    } else {
        p = put_move(put(p, branch | b_imm(12)), rd, regs[2]);
        p = put_move(put(p, JAL | j_imm(8)), rd, regs[1]);
    }
    keel_buffer_advance(b, p);
}

/* ---- Branches ---- */

/* Leaves the two scratch registers different just when the operation overflows. The true result of
 * two i32s fits a register. Of i64s, a sum falls or a difference rises just when rb is negative. */
static uint8_t *try_operation(uint8_t *p, keel_op op, keel_type type, keel_reg ra, keel_reg rb)
{
    const keel_reg first = rb == OWN_SCRATCH ? SCRATCH : OWN_SCRATCH;
    const keel_reg second = rb == OWN_SCRATCH ? OWN_SCRATCH : SCRATCH;
    p = put_r(p, op == KEEL_OP_ADD ? ADD : op == KEEL_OP_SUB ? SUB : MUL, first, ra, rb);
    if (type == KEEL_I32)
        return put_i(p, ADDI | IS_NARROW, second, first, 0);
    if (op == KEEL_OP_MUL)
        return put_i(put_r(p, MULH, second, ra, rb), SRAI, first, first, 63);
    p = op == KEEL_OP_ADD ? put_r(p, SLT, first, first, ra) : put_r(p, SLT, first, ra, first);
    return put_r(p, SLT, second, rb, ZERO);
}

/* As branch_for. With a constant, a sum that overflows lies on a known side of ra. */
static uint32_t branch_for_overflow(keel_buffer *b, uint8_t **p, keel_test test)
{
    const keel_op op = keel_cond_op(test.cond);
    const uint32_t sense = keel_cond_fits(test.cond) ? IS_OPPOSITE : 0;
    if (test.rb == KEEL_NO_REG && op != KEEL_OP_MUL && test.imm != INT64_MIN) {
        const int64_t step = op == KEEL_OP_ADD ? test.imm : -test.imm;
        const uint32_t add = test.type == KEEL_I32 ? ADD | IS_NARROW : ADD;
        *p = PORT(with_imm)(b, *p, add, OWN_SCRATCH, test.ra, step);
        return step < 0 ? b_type(BLT ^ sense, test.ra, OWN_SCRATCH, 0)
                        : b_type(BLT ^ sense, OWN_SCRATCH, test.ra, 0);
    }
    const keel_reg rb = second_operand(b, p, test);
    *p = try_operation(*p, op, test.type, test.ra, rb);
    return b_type(BNE ^ sense, SCRATCH, OWN_SCRATCH, 0);
}

void PORT(branch)(keel_buffer *b, keel_test test, keel_label target)
{
    uint8_t *p = b->cursor;
    const uint32_t branch = KEEL_LIKELY(test.cond < KEEL_COND_COUNT)
                                ? branch_for(b, &p, test)
                                : branch_for_overflow(b, &p, test);
    keel_buffer_advance(b, branch_to(b, p, branch, target));
}

void PORT(jump)(keel_buffer *b, keel_label target)
{
    keel_buffer_fixup(b, b->cursor, FIXUP_JUMP, 0, target);
    keel_buffer_dead_end(b, put(b->cursor, JAL));
}

void PORT(jump_table)(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    keel_buffer_keep_together(b, TABLE_AHEAD + 4 * count);
    uint8_t *p = put_i(put_r(b->cursor, AUIPC, OWN_SCRATCH, ZERO, ZERO), SLLI, index, index, 2);
    p = put_i(put_r(p, ADD, index, index, OWN_SCRATCH), LW, index, index, TABLE_AHEAD);
    p = put_i(put_r(p, ADD, OWN_SCRATCH, OWN_SCRATCH, index), JALR, ZERO, OWN_SCRATCH, TABLE_AHEAD);
    keel_buffer_advance(b, p);
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void PORT(trap)(keel_buffer *b, keel_cause cause)
{
    keel_emit_trap(b, cause, ORDER, r_type(UNIMP, ZERO, ZERO, ZERO));
}
