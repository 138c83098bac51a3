/* Floating point, in SSE2's registers, with AVX's three-address forms where there are any. */
#include "emit.h"

enum {
    OP_MOVS = MAP_0F | 0x10,
    OP_MOVS_STORE = MAP_0F | 0x11,
    OP_CVTSI2S = MAP_0F | 0x2a,
    OP_CVTTS2SI = MAP_0F | 0x2c,
    OP_UCOMIS = MAP_0F | 0x2e,
    OP_SQRTS = MAP_0F | 0x51,
    OP_ANDPS = MAP_0F | 0x54,
    OP_XORPS = MAP_0F | 0x57,
    OP_ADDS = MAP_0F | 0x58,
    OP_MULS = MAP_0F | 0x59,
    OP_CVTS2S = MAP_0F | 0x5a,
    OP_SUBS = MAP_0F | 0x5c,
    OP_DIVS = MAP_0F | 0x5e,
    OP_CMPS = MAP_0F | 0xc2,
    OP_MOVD_TO_XMM = PREFIX_66 | MAP_0F | 0x6e,
    OP_ROUNDSS = PREFIX_66 | MAP_0F3A | 0x0a,
    COMMUTES = 1 << 20,
    IS_DOUBLE = 1 << 21,
};

/* The immediate of roundss and roundsd. */
enum {
    ROUND_NEAREST,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_TO_ZERO,
    ROUND_QUIETLY = 8,
};

static x86_code scalar(keel_type type)
{
    return type == KEEL_F64 ? PREFIX_F2 : PREFIX_F3;
}

static uint8_t *load_from_pool(keel_buffer *b, uint8_t *p, keel_reg rd, uint64_t bits)
{
    return reg_label(b, p, PREFIX_F2 | OP_MOVS, rd, keel_buffer_constant(b, bits));
}

void keel_x86_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const uint64_t pooled = type == KEEL_F32 ? (uint32_t)bits : (uint64_t)bits;
    keel_buffer_advance(b, bits ? load_from_pool(b, b->cursor, rd, pooled)
                                : reg_reg(b->cursor, OP_XORPS, rd, rd));
}

static uint8_t *three_address(const keel_buffer *b, uint8_t *p, x86_code code, keel_reg rd,
                              keel_reg ra, keel_reg rb)
{
    if (b->features & X86_AVX)
        return vex_reg_reg(p, code, rd, ra, rb);
    if (rd == rb && (code & COMMUTES))
        return reg_reg(p, code, rd, ra);
    if (rd == rb && rd != ra) {
        p = copy_float(p, OWN_FLOAT_SCRATCH, rb);
        rb = OWN_FLOAT_SCRATCH;
    }
    return reg_reg(copy_float(p, rd, ra), code, rd, rb);
}

static void binary(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, three_address(b, b->cursor, code, rd, ra, rb));
}

static void binary_with_memory(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra,
                               keel_address at)
{
    const bool has_avx = b->features & X86_AVX;
    uint8_t *p = has_avx ? b->cursor : copy_float(b->cursor, rd, ra);
    note_access(b, p, code);
    keel_buffer_advance(b, has_avx ? vex_reg_mem(p, code, rd, ra, at) : reg_mem(p, code, rd, at));
}

/* These keep the rest of their destination. Taking that from ra avoids a wait for the old rd. */
static void unary(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, code, rd, ra, ra);
}

static void round_to_integer(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra,
                             keel_reg unused)
{
    (void)unused;
    uint8_t *p = three_address(b, b->cursor, code, rd, ra, ra);
    keel_buffer_advance(b, put8(p, ROUND_QUIETLY | digit_of(code)));
}

/* xorps flips the sign, and andps clears it. */
static void change_sign(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    const uint64_t sign = KEEL_BIT(code & IS_DOUBLE ? 63 : 31);
    const bool flips = (uint16_t)code == OP_XORPS;
    uint8_t *p = load_from_pool(b, b->cursor, OWN_FLOAT_SCRATCH, flips ? sign : sign - 1);
    keel_buffer_advance(b, three_address(b, p, code, rd, ra, OWN_FLOAT_SCRATCH));
}

static void from_integer(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, reg_reg(reg_reg(b->cursor, OP_XORPS, rd, rd), code, rd, ra));
}

static void to_bits(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, reg_reg(b->cursor, code, ra, rd));
}

uint8_t *keel_x86_test_floats(uint8_t *p, keel_test test, x86_cc *cc)
{
    if (test.cond == KEEL_EQ || test.cond == KEEL_NE) {
        /* No one flag says "equal and ordered", but cmpeq's mask does. */
        p = copy_float(p, OWN_FLOAT_SCRATCH, test.ra);
        p = put8(reg_reg(p, scalar(test.type) | OP_CMPS, OWN_FLOAT_SCRATCH, test.rb), 0);
        p = reg_reg(p, OP_MOVD_FROM_XMM, OWN_FLOAT_SCRATCH, SCRATCH);
        *cc = test.cond == KEEL_EQ ? CC_NE : CC_E;
        return reg_reg(p, OP_TEST, SCRATCH, SCRATCH);
    }
    /* A NaN compares as "below", so each test is turned until that is the right answer. */
    static const struct {
        x86_cc cc;
        bool swaps;
    } forms[KEEL_COND_COUNT] = {
        [KEEL_GT] = {CC_A, false}, [KEEL_GE] = {CC_AE, false}, [KEEL_LT] = {CC_A, true},
        [KEEL_LE] = {CC_AE, true}, [KEEL_ULT] = {CC_B, false}, [KEEL_ULE] = {CC_BE, false},
        [KEEL_UGT] = {CC_B, true}, [KEEL_UGE] = {CC_BE, true},
    };
    const x86_code code = (test.type == KEEL_F64 ? PREFIX_66 : 0) | OP_UCOMIS;
    *cc = forms[test.cond].cc;
    return forms[test.cond].swaps ? reg_reg(p, code, test.rb, test.ra)
                                  : reg_reg(p, code, test.ra, test.rb);
}

void keel_x86_branch_on_floats(keel_buffer *b, keel_test test, keel_label target)
{
    x86_cc cc = CC_E;
    uint8_t *p = keel_x86_test_floats(b->cursor, test, &cc);
    keel_buffer_advance(b, jump_on(b, p, cc, target));
}

static keel_rule arithmetic(x86_code code)
{
    return (keel_rule){.regs = binary, .mem = binary_with_memory, .encoding = code};
}

static keel_rule rounding(keel_type type, keel_features features, uint32_t mode)
{
    const x86_code code = (type == KEEL_F64 ? OP_ROUNDSS + 1 : OP_ROUNDSS) | DIGIT(mode);
    return features & X86_SSE41 ? plain(round_to_integer, code) : (keel_rule){0};
}

keel_rule keel_x86_float_rule(keel_op op, keel_type type, keel_features features)
{
    const x86_code s = scalar(type);
    const bool is_double = type == KEEL_F64;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:        return arithmetic(s | OP_ADDS | COMMUTES);
    case KEEL_OP_SUB:        return arithmetic(s | OP_SUBS);
    case KEEL_OP_MUL:        return arithmetic(s | OP_MULS | COMMUTES);
    case KEEL_OP_FDIV:       return arithmetic(s | OP_DIVS);
    case KEEL_OP_COPY:       return plain(keel_x86_move, 0);
    case KEEL_OP_NEG:        return plain(change_sign, OP_XORPS | (is_double ? IS_DOUBLE : 0));
    case KEEL_OP_ABS:        return plain(change_sign, OP_ANDPS | (is_double ? IS_DOUBLE : 0));
    case KEEL_OP_SQRT:       return plain(unary, s | OP_SQRTS);
    case KEEL_OP_CEIL:       return rounding(type, features, ROUND_UP);
    case KEEL_OP_FLOOR:      return rounding(type, features, ROUND_DOWN);
    case KEEL_OP_TRUNC:      return rounding(type, features, ROUND_TO_ZERO);
    case KEEL_OP_NEAREST:    return rounding(type, features, ROUND_NEAREST);
    case KEEL_OP_PROMOTE:
    case KEEL_OP_DEMOTE:     return plain(unary, s | OP_CVTS2S);
    case KEEL_OP_RAW_TO_S32: return plain(keel_x86_unary, s | OP_CVTTS2SI);
    case KEEL_OP_RAW_TO_S64: return plain(keel_x86_unary, s | REX_W | OP_CVTTS2SI);
    case KEEL_OP_BITCAST:    return plain(to_bits, OP_MOVD_FROM_XMM | (is_double ? REX_W : 0));
    case KEEL_OP_LOAD:       return (keel_rule){.access = keel_x86_access, .encoding = s | OP_MOVS};
    case KEEL_OP_STORE:      return (keel_rule){.access = keel_x86_access,
                                                .store_imm = keel_x86_store_imm,
                                                .encoding = s | OP_MOVS_STORE | DIGIT(2 + is_double)};
    default:                 return (keel_rule){0};
    }
    /* clang-format on */
}

keel_rule keel_x86_to_float_rule(keel_op op, keel_type type)
{
    switch (op) {
    case KEEL_OP_S_TO_F32:
        return plain(from_integer, scalar(KEEL_F32) | width_of(type) | OP_CVTSI2S);
    case KEEL_OP_S_TO_F64:
        return plain(from_integer, scalar(KEEL_F64) | width_of(type) | OP_CVTSI2S);
    case KEEL_OP_BITCAST:
        return plain(keel_x86_unary, width_of(type) | OP_MOVD_TO_XMM);
    default:
        return (keel_rule){0};
    }
}
