/* Floating point, in SSE2's registers, with AVX's three-address forms where there are any. */
#include "emit.h"

enum {
    OP_UNPCKLPS = MAP_0F | 0x14,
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
    OP_PSHUFD = PREFIX_66 | MAP_0F | 0x70,
    OP_SHIFT_32S = PREFIX_66 | MAP_0F | 0x72,
    OP_SHIFT_64S = PREFIX_66 | MAP_0F | 0x73,
    OP_PCMPEQD = PREFIX_66 | MAP_0F | 0x76,
    OP_X87_SINGLE = 0xd9,
    OP_X87_DOUBLE = 0xdd,
    OP_ROUNDSS = PREFIX_66 | MAP_0F3A | 0x0a,
    COMMUTES = 1 << 20,
    IS_DOUBLE = 1 << 21,
};

/* The /digit of the shifts of lanes, and of the x87's opcodes. */
enum {
    LANES_RIGHT = 2,
    LANES_LEFT = 6,
    X87_FLD = 0,
    X87_FSTP = 3,
};

/* The immediate of roundss and roundsd. */
enum {
    ROUND_NEAREST,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_TO_ZERO,
    ROUND_QUIETLY = 8,
};

/* ---- Constants. i386 cannot reach a pool from the pc, so it builds them in registers. ---- */

static uint8_t *load_from_pool(keel_buffer *b, uint8_t *p, keel_reg rd, uint64_t bits)
{
    const keel_label entry = keel_buffer_constant(b, bits);
    p = reg_rip(p, PREFIX_F2 | OP_MOVS, rd);
    keel_buffer_fixup(b, p, FIXUP_REL32, 0, entry);
    return p + 4;
}

static uint8_t *set_low_half(uint8_t *p, keel_reg rd, uint32_t half)
{
    return reg_reg(load_imm(p, 0, SCRATCH, half), OP_MOVD_TO_XMM, rd, SCRATCH);
}

static uint8_t *set_high_half(uint8_t *p, keel_reg rd, keel_reg half)
{
    p = reg_reg(p, OP_MOVD_TO_XMM, OWN_FLOAT_SCRATCH, half);
    return reg_reg(p, OP_UNPCKLPS, rd, OWN_FLOAT_SCRATCH);
}

static uint8_t *build_constant(uint8_t *p, keel_reg rd, uint64_t bits)
{
    const uint32_t low = (uint32_t)bits;
    const uint32_t high = (uint32_t)(bits >> 32);
    if (!low)
        return put8(reg_reg(set_low_half(p, rd, high), OP_SHIFT_64S, LANES_LEFT, rd), 32);
    p = set_low_half(p, rd, low);
    return high ? set_high_half(load_imm(p, 0, SCRATCH, high), rd, SCRATCH) : p;
}

void X86(float_constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const uint64_t value = type == KEEL_F32 ? (uint32_t)bits : (uint64_t)bits;
    if (!bits)
        keel_buffer_advance(b, reg_reg(b->cursor, OP_XORPS, rd, rd));
    else if (IS_I386)
        keel_buffer_advance(b, build_constant(b->cursor, rd, value));
    else
        keel_buffer_advance(b, load_from_pool(b, b->cursor, rd, value));
}

/* rd = the sign bit, or else all the others. */
KEEL_INLINE uint8_t *load_mask(keel_buffer *b, keel_reg rd, bool is_double, bool wants_sign)
{
    const uint32_t sign = is_double ? 63 : 31;
    if (!IS_I386)
        return load_from_pool(b, b->cursor, rd, KEEL_BIT(sign) - !wants_sign);
    uint8_t *p = reg_reg(b->cursor, OP_PCMPEQD, rd, rd);
    p = reg_reg(p, is_double ? OP_SHIFT_64S : OP_SHIFT_32S, wants_sign ? LANES_LEFT : LANES_RIGHT,
                rd);
    return put8(p, wants_sign ? sign : 1);
}

/* ---- Arithmetic ---- */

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
    uint8_t *p = load_mask(b, OWN_FLOAT_SCRATCH, code & IS_DOUBLE, (uint16_t)code == OP_XORPS);
    keel_buffer_advance(b, three_address(b, p, code, rd, ra, OWN_FLOAT_SCRATCH));
}

/* ---- To and from integers and memory ---- */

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

static void join_halves(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg low, keel_reg high)
{
    keel_buffer_advance(b, set_high_half(reg_reg(b->cursor, code, rd, low), rd, high));
}

static void high_half(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = put8(reg_reg(b->cursor, OP_PSHUFD, OWN_FLOAT_SCRATCH, ra), 1);
    keel_buffer_advance(b, reg_reg(p, code, OWN_FLOAT_SCRATCH, rd));
}

/* C's result on i386 is in st0, which a load pushes and a store pops. */
static void access_xmm_or_st0(keel_buffer *b, uint32_t code, keel_reg reg, keel_address at)
{
    if (KEEL_UNLIKELY(reg == ST0)) {
        const bool is_double = (code & PREFIX_F2) == PREFIX_F2;
        reg = (uint8_t)code == (uint8_t)OP_MOVS ? X87_FLD : X87_FSTP;
        code = (code & KEEL_MAY_TRAP) | (is_double ? OP_X87_DOUBLE : OP_X87_SINGLE);
    }
    X86(access)(b, code, reg, at);
}

/* ---- Tests ---- */

uint8_t *X86(test_floats)(uint8_t *p, keel_test test, x86_cc *cc)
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

void X86(branch_on_floats)(keel_buffer *b, keel_test test, keel_label target)
{
    x86_cc cc = CC_E;
    uint8_t *p = X86(test_floats)(b->cursor, test, &cc);
    keel_buffer_advance(b, jump_on(b, p, cc, target));
}

/* ---- The rules ---- */

static keel_rule load(x86_code code)
{
    return (keel_rule){.access = IS_I386 ? access_xmm_or_st0 : X86(access), .encoding = code};
}

/* An immediate is stored as an integer is, so it must fit a word. */
static keel_rule store(x86_code code, uint32_t log_size)
{
    keel_rule rule = load(code | DIGIT(log_size));
    rule.store_imm = 1 << log_size <= WORD ? X86(store_imm) : NULL;
    return rule;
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

keel_rule X86(float_rule)(keel_op op, keel_type type, keel_features features)
{
    const x86_code s = scalar(type);
    const bool is_double = type == KEEL_F64;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:         return arithmetic(s | OP_ADDS | COMMUTES);
    case KEEL_OP_SUB:         return arithmetic(s | OP_SUBS);
    case KEEL_OP_MUL:         return arithmetic(s | OP_MULS | COMMUTES);
    case KEEL_OP_FDIV:        return arithmetic(s | OP_DIVS);
    case KEEL_OP_COPY:        return plain(X86(move), 0);
    case KEEL_OP_NEG:         return plain(change_sign, OP_XORPS | (is_double ? IS_DOUBLE : 0));
    case KEEL_OP_ABS:         return plain(change_sign, OP_ANDPS | (is_double ? IS_DOUBLE : 0));
    case KEEL_OP_SQRT:        return plain(unary, s | OP_SQRTS);
    case KEEL_OP_CEIL:        return rounding(type, features, ROUND_UP);
    case KEEL_OP_FLOOR:       return rounding(type, features, ROUND_DOWN);
    case KEEL_OP_TRUNC:       return rounding(type, features, ROUND_TO_ZERO);
    case KEEL_OP_NEAREST:     return rounding(type, features, ROUND_NEAREST);
    case KEEL_OP_PROMOTE:
    case KEEL_OP_DEMOTE:      return plain(unary, s | OP_CVTS2S);
    case KEEL_OP_RAW_TO_S32:  return plain(X86(unary), s | OP_CVTTS2SI);
    case KEEL_OP_RAW_TO_S64:  return plain(X86(unary), s | REX_W | OP_CVTTS2SI);
    case KEEL_OP_BITCAST:     return plain(to_bits, OP_MOVD_FROM_XMM | (is_double ? REX_W : 0));
    case KEEL_OP_LOW_OF_F64:  return plain(to_bits, OP_MOVD_FROM_XMM);
    case KEEL_OP_HIGH_OF_F64: return plain(high_half, OP_MOVD_FROM_XMM);
    case KEEL_OP_LOAD:        return load(s | OP_MOVS);
    case KEEL_OP_STORE:       return store(s | OP_MOVS_STORE, 2 + is_double);
    default:                  return (keel_rule){0};
    }
    /* clang-format on */
}

keel_rule X86(to_float_rule)(keel_op op, keel_type type)
{
    switch (op) {
    case KEEL_OP_S_TO_F32:
        return plain(from_integer, scalar(KEEL_F32) | width_of(type) | OP_CVTSI2S);
    case KEEL_OP_S_TO_F64:
        return plain(from_integer, scalar(KEEL_F64) | width_of(type) | OP_CVTSI2S);
    case KEEL_OP_BITCAST:
        return plain(X86(unary), width_of(type) | OP_MOVD_TO_XMM);
    case KEEL_OP_JOIN_F64:
        return plain(join_halves, OP_MOVD_TO_XMM);
    default:
        return (keel_rule){0};
    }
}
