/* Tests, branches and jump tables. */
#include "emit.h"

enum {
    OP_CMOVCC = MAP_0F | 0x40,
    OP_SETCC = MAP_0F | 0x90,
};

KEEL_INLINE uint8_t *test_bits_imm(uint8_t *p, x86_code width, keel_reg ra, int32_t imm)
{
    if (imm >= 0 && imm <= UINT8_MAX && has_low_byte(ra))
        return put8(reg_reg(p, BYTE_RM | (OP_UNARY - 1), 0, ra), (uint8_t)imm);
    return put_imm(reg_reg(p, width | OP_UNARY, 0, ra), imm, 4);
}

static const uint8_t integer_codes[KEEL_COND_COUNT] = {
    [KEEL_EQ] = CC_E,  [KEEL_NE] = CC_NE,  [KEEL_LT] = CC_L,      [KEEL_GE] = CC_GE,
    [KEEL_GT] = CC_G,  [KEEL_LE] = CC_LE,  [KEEL_ULT] = CC_B,     [KEEL_UGE] = CC_AE,
    [KEEL_UGT] = CC_A, [KEEL_ULE] = CC_BE, [KEEL_NO_BITS] = CC_E, [KEEL_ANY_BITS] = CC_NE,
};

KEEL_INLINE uint8_t *test_integers(uint8_t *p, keel_test test)
{
    const x86_code width = width_of(test.type);
    const bool masks = test.cond >= KEEL_NO_BITS;
    if (test.rb == KEEL_NO_REG) {
        if (KEEL_LIKELY(!is_wide(test.imm))) {
            if (masks)
                return test_bits_imm(p, width, test.ra, (int32_t)test.imm);
            /* test sets every flag that matters as a comparison with zero does. */
            const bool is_zero = test.imm == 0;
            const uint32_t is_small = test.imm == (int8_t)test.imm;
            const uint8_t op = (uint8_t)keel_blend(is_zero, OP_TEST, OP_ALU_IMM | is_small << 1);
            p = reg_reg(p, width | op, (keel_reg)keel_blend(is_zero, test.ra, ALU_CMP), test.ra);
            return put_imm(p, test.imm, 4 - 3 * is_small - is_zero);
        }
        p = load_imm(p, REX_W, SCRATCH, test.imm);
        test.rb = SCRATCH;
    }
    return reg_reg(p, width | (uint8_t)(masks ? OP_TEST : alu_code(0, ALU_CMP)), test.ra, test.rb);
}

/* Sets the flags, and `cc` to the code that holds when the test does. */
static uint8_t *set_flags(uint8_t *p, keel_test test, x86_cc *cc)
{
    if (keel_type_is_float(test.type))
        return X86(test_floats)(p, test, cc);
    *cc = integer_codes[test.cond];
    return test_integers(p, test);
}

void X86(compare)(keel_buffer *b, keel_test test, keel_reg rd)
{
    /* Clearing rd first takes an instruction off the result's path, but only a free rd can be. */
    const bool clears = rd != test.ra && rd != test.rb && has_low_byte(rd);
    uint8_t *p = clears ? reg_reg(b->cursor, alu_code(0, ALU_XOR), rd, rd) : b->cursor;
    x86_cc cc = CC_E;
    p = set_flags(p, test, &cc);
    p = reg_reg(p, BYTE_RM | OP_SETCC | (cc & 15U), 0, byte_of(rd));
    keel_buffer_advance(b, clears ? p : reg_reg(p, BYTE_RM | OP_MOVZX8, rd, byte_of(rd)));
}

void X86(select)(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    const keel_reg rd = regs[0];
    const uint32_t negates = rd == regs[1];
    const keel_reg first = regs[2 - negates];
    const keel_reg second = regs[1 + negates];
    x86_cc cc = CC_E;
    uint8_t *p = set_flags(b->cursor, test, &cc);
    const uint32_t takes_second = (cc ^ negates) & 15U;
    if (keel_type_is_float(type)) {
        uint8_t *skipped = put8(copy_float(p, rd, first), OP_JCC_SHORT | (takes_second ^ 1)) + 1;
        p = copy_float(skipped, rd, second);
        skipped[-1] = (uint8_t)(p - skipped);
    } else {
        p = copy(p, width_of(type), rd, first);
        p = reg_reg(p, width_of(type) | OP_CMOVCC | takes_second, rd, second);
    }
    keel_buffer_advance(b, p);
}

/* Sets the overflow flag as the operation would. cmp is a subtraction that keeps no result. */
static uint8_t *try_operation(uint8_t *p, keel_test test)
{
    const x86_code width = width_of(test.type);
    const keel_op op = keel_cond_op(test.cond);
    const bool has_imm = test.rb == KEEL_NO_REG;
    if (op == KEEL_OP_SUB) {
        test.cond = KEEL_LT;
        return test_integers(p, test);
    }
    if (has_imm && op == KEEL_OP_ADD && test.imm > INT32_MIN && test.imm <= INT32_MAX)
        return alu_imm(p, width, ALU_CMP, test.ra, (int32_t)-test.imm);
    if (has_imm && op == KEEL_OP_MUL && !is_wide(test.imm))
        return imul_imm(p, width, SCRATCH, test.ra, (int32_t)test.imm);
    p = has_imm ? load_imm(p, width, SCRATCH, test.imm) : copy(p, width, SCRATCH, test.rb);
    return reg_reg(p, width | (op == KEEL_OP_ADD ? alu_code(0, ALU_ADD) : OP_IMUL), SCRATCH,
                   test.ra);
}

static __attribute__((noinline)) void branch_on_overflow(keel_buffer *b, keel_test test,
                                                         keel_label target)
{
    const x86_cc cc = keel_cond_fits(test.cond) ? CC_NO : CC_O;
    keel_buffer_advance(b, jump_on(b, try_operation(b->cursor, test), cc, target));
}

void X86(branch)(keel_buffer *b, keel_test test, keel_label target)
{
    if (KEEL_UNLIKELY(keel_type_is_float(test.type))) {
        X86(branch_on_floats)(b, test, target);
        return;
    }
    if (KEEL_UNLIKELY(test.cond >= KEEL_COND_COUNT)) {
        branch_on_overflow(b, test, target);
        return;
    }
    keel_buffer_advance(
        b, jump_on(b, test_integers(b->cursor, test), integer_codes[test.cond], target));
}

void X86(jump)(keel_buffer *b, keel_label target)
{
    uint8_t *p = b->cursor;
    keel_buffer_fixup(b, p, FIXUP_JUMP, OP_JMP_SHORT, target);
    keel_buffer_advance(b, put_imm(p, OP_JMP, 5));
}

void X86(jump_table)(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    const keel_label table = keel_buffer_label(b);
    const keel_address entry = {.base = SCRATCH, .index = index, .shift = 2};
    X86(label_address)(b, SCRATCH, table);
    uint8_t *p = reg_mem(b->cursor, IS_I386 ? OP_MOV : REX_W | OP_MOVSXD, index, entry);
    keel_buffer_advance(b, reg_reg(p, alu_code(WORD_WIDE, ALU_ADD), index, SCRATCH));
    X86(tail_call)(b, NULL, 0, (keel_callee){.reg = index});

    keel_buffer_align(b, 4);
    keel_buffer_bind(b, table);
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void X86(trap)(keel_buffer *b, keel_cause cause)
{
    keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, cause);
    keel_buffer_advance(b, opcode(b->cursor, OP_UD2, 0, 0));
}
