/* Tests, branches and jump tables, and the completion of their displacements. */
#include "emit.h"

enum {
    OP_JMP_SHORT = 0xeb,
    OP_CMOVCC = MAP_0F | 0x40,
    OP_SETCC = MAP_0F | 0x90,
    OP_UD2 = MAP_0F | 0x0b,
    SHORT_SIZE = 2,
    LONGEST_NOP = 8,
};

const keel_fixup_kind keel_x86_fixup_kinds[] = {
    [FIXUP_BRANCH] = {6, SHORT_SIZE, INT8_MIN + SHORT_SIZE, INT8_MAX + SHORT_SIZE},
    [FIXUP_JUMP] = {5, SHORT_SIZE, INT8_MIN + SHORT_SIZE, INT8_MAX + SHORT_SIZE},
    [FIXUP_REL32] = {4, 4, 0, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0},
};

void keel_x86_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    const int32_t size = fixup->size;
    const int32_t bias = fixup->kind == FIXUP_ENTRY ? 4 * (int32_t)fixup->detail : -size;
    keel_write_le32(at + size - 4, (uint32_t)(distance + bias));
    /* The long form's short twin goes where the next bytes will cover it, which saves a branch. */
    keel_write(at + KEEL_CHOOSE(is_short, 0, size), SHORT_SIZE, KEEL_LITTLE_ENDIAN,
               fixup->detail | (uint32_t)(distance - SHORT_SIZE) << 8);
}

/* The manual's recommended no-ops, by length. */
void keel_x86_fill_with_nops(uint8_t *at, uint32_t size)
{
    static const uint8_t nops[LONGEST_NOP][LONGEST_NOP] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
    };
    while (size) {
        const uint32_t length = size < LONGEST_NOP ? size : LONGEST_NOP;
        memcpy(at, nops[length - 1], LONGEST_NOP);
        at += length;
        size -= length;
    }
}

KEEL_INLINE uint8_t *test_bits_imm(uint8_t *p, x86_code width, keel_reg ra, int32_t imm)
{
    if (imm >= 0 && imm <= UINT8_MAX)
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
        if (KEEL_LIKELY(test.imm == (int32_t)test.imm)) {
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
        return keel_x86_test_floats(p, test, cc);
    *cc = integer_codes[test.cond];
    return test_integers(p, test);
}

void keel_x86_compare(keel_buffer *b, keel_test test, keel_reg rd)
{
    /* Clearing rd first takes an instruction off the result's path, but only a free rd can be. */
    const bool clears = rd != test.ra && rd != test.rb;
    uint8_t *p = clears ? reg_reg(b->cursor, alu_code(0, ALU_XOR), rd, rd) : b->cursor;
    x86_cc cc = CC_E;
    p = set_flags(p, test, &cc);
    p = reg_reg(p, BYTE_RM | OP_SETCC | (cc & 15U), 0, rd);
    keel_buffer_advance(b, clears ? p : reg_reg(p, BYTE_RM | OP_MOVZX8, rd, rd));
}

void keel_x86_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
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

void keel_x86_branch(keel_buffer *b, keel_test test, keel_label target)
{
    if (KEEL_UNLIKELY(keel_type_is_float(test.type))) {
        keel_x86_branch_on_floats(b, test, target);
        return;
    }
    keel_buffer_advance(
        b, jump_on(b, test_integers(b->cursor, test), integer_codes[test.cond], target));
}

void keel_x86_jump(keel_buffer *b, keel_label target)
{
    uint8_t *p = b->cursor;
    keel_buffer_fixup(b, p, FIXUP_JUMP, OP_JMP_SHORT, target);
    keel_buffer_advance(b, put_imm(p, OP_JMP, 5));
}

void keel_x86_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    keel_buffer_advance(b, reg_label(b, b->cursor, REX_W | OP_LEA, rd, label));
}

void keel_x86_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    const keel_label table = keel_buffer_label(b);
    const keel_address entry = {.base = SCRATCH, .index = index, .shift = 2};
    keel_x86_label_address(b, SCRATCH, table);
    uint8_t *p = reg_mem(b->cursor, REX_W | OP_MOVSXD, index, entry);
    keel_buffer_advance(b, reg_reg(p, alu_code(REX_W, ALU_ADD), index, SCRATCH));
    keel_x86_tail_call(b, NULL, 0, (keel_callee){.reg = index});

    keel_buffer_align(b, 4);
    keel_buffer_bind(b, table);
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

void keel_x86_trap(keel_buffer *b, keel_cause cause)
{
    keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, cause);
    keel_buffer_advance(b, opcode(b->cursor, OP_UD2, 0, 0));
}
