/* The port's rules for operations on registers and immediates. */
#include "dialect.h"

#define FROM_INTEGER(conversion) "vmov {d:s},{a}; vcvt." conversion " {d},{d:s}"
#define SHIFT(mnemonic) "and ip,{b},#31; " mnemonic " {d},{a},ip"

/* clang-format off */
/* For integers, and for floats, where %s is f32 or f64. */
static const char *const texts[KEEL_OP_COUNT][2] = {
    [KEEL_OP_ADD] =         {"add {d},{a},{b}", "vadd.%s {d},{a},{b}"},
    [KEEL_OP_SUB] =         {"sub {d},{a},{b}", "vsub.%s {d},{a},{b}"},
    [KEEL_OP_MUL] =         {"mul {d},{a},{b}", "vmul.%s {d},{a},{b}"},
    [KEEL_OP_COPY] =        {"?mov {d},{a}",    "?vmov.%s {d},{a}"},
    [KEEL_OP_NEG] =         {"rsb {d},{a},#0",  "vneg.%s {d},{a}"},
    [KEEL_OP_BITCAST] =     {"vmov {d},{a}",    "vmov {d},{a}"},
    [KEEL_OP_AND] =         {"and {d},{a},{b}"},
    [KEEL_OP_OR] =          {"orr {d},{a},{b}"},
    [KEEL_OP_XOR] =         {"eor {d},{a},{b}"},
    [KEEL_OP_SHL] =         {SHIFT("lsl")},
    [KEEL_OP_USHR] =        {SHIFT("lsr")},
    [KEEL_OP_SSHR] =        {SHIFT("asr")},
    [KEEL_OP_ROTR] =        {"ror {d},{a},{b}"},
    [KEEL_OP_ROTL] =        {"rsb ip,{b},#0; ror {d},{a},ip"},
    [KEEL_OP_RAW_SDIV] =    {"sdiv {d},{a},{b}"},
    [KEEL_OP_RAW_UDIV] =    {"udiv {d},{a},{b}"},
    [KEEL_OP_ADD_LOW] =     {"adds {d},{a},{b}"},
    [KEEL_OP_SUB_LOW] =     {"subs {d},{a},{b}"},
    [KEEL_OP_ADD_HIGH] =    {"adc {d},{a},{b}"},
    [KEEL_OP_SUB_HIGH] =    {"sbc {d},{a},{b}"},
    [KEEL_OP_MUL_HIGH] =    {"umull ip,{d},{a},{b}"},
    [KEEL_OP_JOIN_F64] =    {"vmov {d},{a},{b}"},
    [KEEL_OP_NOT] =         {"mvn {d},{a}"},
    [KEEL_OP_CLZ] =         {"clz {d},{a}"},
    [KEEL_OP_CTZ] =         {"rbit {d},{a}; clz {d},{d}"},
    [KEEL_OP_BSWAP] =       {"rev {d},{a}"},
    [KEEL_OP_SEXT8] =       {"sxtb {d},{a}"},
    [KEEL_OP_SEXT16] =      {"sxth {d},{a}"},
    [KEEL_OP_WRAP] =        {"?mov {d},{a}"},
    [KEEL_OP_S_TO_PTR] =    {"?mov {d},{a}"},
    [KEEL_OP_U_TO_PTR] =    {"?mov {d},{a}"},
    [KEEL_OP_S_TO_F32] =    {FROM_INTEGER("f32.s32")},
    [KEEL_OP_U_TO_F32] =    {FROM_INTEGER("f32.u32")},
    [KEEL_OP_S_TO_F64] =    {FROM_INTEGER("f64.s32")},
    [KEEL_OP_U_TO_F64] =    {FROM_INTEGER("f64.u32")},
    [KEEL_OP_FDIV] =        {NULL, "vdiv.%s {d},{a},{b}"},
    [KEEL_OP_COPYSIGN] =    {NULL, "cmp ip,#0; vabs.%s {d},{a}; vneglt.%s {d},{d}"},
    [KEEL_OP_ABS] =         {NULL, "vabs.%s {d},{a}"},
    [KEEL_OP_SQRT] =        {NULL, "vsqrt.%s {d},{a}"},
    [KEEL_OP_PROMOTE] =     {NULL, "vcvt.f64.f32 {d},{a}"},
    [KEEL_OP_DEMOTE] =      {NULL, "vcvt.f32.f64 {d},{a}"},
    [KEEL_OP_RAW_TO_S32] =  {NULL, "vcvt.s32.%s s14,{a}; vmov {d},s14"},
    [KEEL_OP_TO_S32_SAT] =  {NULL, "vcvt.s32.%s s14,{a}; vmov {d},s14"},
    [KEEL_OP_TO_U32_SAT] =  {NULL, "vcvt.u32.%s s14,{a}; vmov {d},s14"},
    [KEEL_OP_LOW_OF_F64] =  {NULL, "vmov {d},{a:s}"},
    [KEEL_OP_HIGH_OF_F64] = {NULL, "vmov {d},{a:h}"},
};

#define LOADED "movw ip,#0x5678; movt ip,#0x1234; "

static const struct {
    keel_op op;
    uint32_t imm;
    const char *text;
} immediates[] = {
    {KEEL_OP_ADD,      0,          "add {d},{a},#0"},
    {KEEL_OP_ADD,      0xff,       "add {d},{a},#0xff"},
    {KEEL_OP_ADD,      0xf000000f, "add {d},{a},#0xf000000f"},
    {KEEL_OP_ADD,      0xffffffff, "sub {d},{a},#1"},
    {KEEL_OP_ADD,      0x100001,   "add {d},{a},#1; add {d},{d},#0x100000"},
    {KEEL_OP_ADD,      0xfffffeff, "sub {d},{a},#1; sub {d},{d},#0x100"},
    {KEEL_OP_ADD,      0x12345678, LOADED "add {d},{a},ip"},
    {KEEL_OP_SUB,      0x3fc,      "sub {d},{a},#0x3fc"},
    {KEEL_OP_SUB,      0x80000000, "sub {d},{a},#0x80000000"},
    {KEEL_OP_SUB,      0xffffff00, "add {d},{a},#0x100"},
    {KEEL_OP_SUB,      0xffff,     "sub {d},{a},#0xff; sub {d},{d},#0xff00"},
    {KEEL_OP_SUB,      0xffff0001, "add {d},{a},#0xff; add {d},{d},#0xff00"},
    {KEEL_OP_SUB,      0x12345678, LOADED "sub {d},{a},ip"},
    {KEEL_OP_AND,      0xff00,     "and {d},{a},#0xff00"},
    {KEEL_OP_AND,      0xfffffff8, "bic {d},{a},#7"},
    {KEEL_OP_AND,      0xffff,     "uxth {d},{a}"},
    {KEEL_OP_AND,      0x1ff,      "ubfx {d},{a},#0,#9"},
    {KEEL_OP_AND,      0x7fffff,   "ubfx {d},{a},#0,#23"},
    {KEEL_OP_AND,      0xffff0000, "bic {d},{a},#0xff; bic {d},{d},#0xff00"},
    {KEEL_OP_AND,      0x1001,     "movw ip,#0x1001; and {d},{a},ip"},
    {KEEL_OP_OR,       0x3c0,      "orr {d},{a},#0x3c0"},
    {KEEL_OP_OR,       0x7ff00000, "orr {d},{a},#0xff00000; orr {d},{d},#0x70000000"},
    {KEEL_OP_OR,       0xfffffffe, "mvn ip,#1; orr {d},{a},ip"},
    {KEEL_OP_XOR,      0x80000000, "eor {d},{a},#0x80000000"},
    {KEEL_OP_XOR,      0xffffffff, "mvn {d},{a}"},
    {KEEL_OP_XOR,      0x1001,     "eor {d},{a},#1; eor {d},{d},#0x1000"},
    {KEEL_OP_XOR,      0x12345678, LOADED "eor {d},{a},ip"},
    {KEEL_OP_MUL,      0,          "rsb {d},{a},{a}"},
    {KEEL_OP_MUL,      1,          "mov {d},{a}"},
    {KEEL_OP_MUL,      0x80000000, "lsl {d},{a},#31"},
    {KEEL_OP_MUL,      9,          "add {d},{a},{a},lsl #3"},
    {KEEL_OP_MUL,      31,         "rsb {d},{a},{a},lsl #5"},
    {KEEL_OP_MUL,      10,         "mov ip,#10; mul {d},{a},ip"},
    {KEEL_OP_MUL,      0xffffffff, "mvn ip,#0; mul {d},{a},ip"},
    {KEEL_OP_ADD_LOW,  0,          "adds {d},{a},#0"},
    {KEEL_OP_ADD_LOW,  0xffffffff, "subs {d},{a},#1"},
    {KEEL_OP_ADD_LOW,  0x101,      "movw ip,#0x101; adds {d},{a},ip"},
    {KEEL_OP_SUB_LOW,  0,          "subs {d},{a},#0"},
    {KEEL_OP_SUB_LOW,  0xfffffff0, "adds {d},{a},#16"},
    {KEEL_OP_SUB_LOW,  0x12345678, LOADED "subs {d},{a},ip"},
    {KEEL_OP_ADD_HIGH, 0,          "adc {d},{a},#0"},
    {KEEL_OP_ADD_HIGH, 0xffffffff, "sbc {d},{a},#0"},
    {KEEL_OP_ADD_HIGH, 0x12345678, LOADED "adc {d},{a},ip"},
    {KEEL_OP_SUB_HIGH, 0,          "sbc {d},{a},#0"},
    {KEEL_OP_SUB_HIGH, 0xfffffffe, "adc {d},{a},#1"},
    {KEEL_OP_SUB_HIGH, 0x101,      "movw ip,#0x101; sbc {d},{a},ip"},
};

static const char *const shifts[KEEL_OP_COUNT] = {
    [KEEL_OP_SHL] = "lsl",  [KEEL_OP_USHR] = "lsr", [KEEL_OP_SSHR] = "asr",
    [KEEL_OP_ROTL] = "ror", [KEEL_OP_ROTR] = "ror",
};
/* clang-format on */

static const char *text_of(keel_op op, keel_type type)
{
    if (op == KEEL_OP_CTZ && !(buffer->features & MOVW))
        return "sub ip,{a},#1; bic {d},ip,{a}; clz {d},{d}; rsb {d},{d},#32";
    const bool only_renames = op == KEEL_OP_BITCAST && type >= KEEL_PTR;
    return texts[only_renames ? KEEL_OP_COPY : op][keel_type_is_float(type)];
}

static void check_rule(keel_op op, keel_type type)
{
    const keel_rule *rule = rule_of(op, type);
    const char *text = text_of(op, type);
    cr_assert(text && !rule->mem, "nothing is expected of %s", keel_ops[op].name);
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(type, keel_ops[op].results[type]);
        if (i == 0 && keel_family_of(op) == KEEL_FAMILY_BINARY && !rule->imm)
            o.b = port->classes[port->class_of[type]].scratch;
        rule->regs(buffer, rule->encoding, o.d, o.a, o.b);
        if (op == KEEL_OP_COPYSIGN)
            expect("vmov ip,%s", type == KEEL_F64 ? "{b:h}" : "{b}");
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        expect(text, keel_type_name(type), keel_type_name(type));
    }
}

Test(operations, every_rule_on_registers_is_its_instruction_with_any_features)
{
    for (keel_features features = 0; features <= ALL_FEATURES; features++) {
        start_arm(features, KEEL_WORD_DEFAULT);
        for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
            for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
                if (keel_family_of(op) <= KEEL_FAMILY_BINARY && rule_of(op, type)->regs)
                    check_rule(op, type);
        cr_expect_eq(keel_asm_supports(as, KEEL_OP_RAW_SDIV, KEEL_I32), (features & IDIV) != 0);
        verify();
    }
}

static void emit_with_imm(keel_op op, uint32_t imm)
{
    const keel_rule *rule = rule_of(op, KEEL_I32);
    draw(KEEL_I32, KEEL_I32);
    rule->imm(buffer, rule->encoding, o.d, o.a, (int32_t)imm);
}

static void check_shifts(keel_op op)
{
    for (int32_t imm = -65; imm <= 65; imm++) {
        const uint32_t count = (uint32_t)(op == KEEL_OP_ROTL ? -imm : imm) % 32;
        emit_with_imm(op, (uint32_t)imm);
        expect("%s {d},{a},#%u", count ? shifts[op] : "lsl", count);
    }
}

static void check_immediates(keel_op op)
{
    const int32_t before = here();
    for (size_t row = 0; row < KEEL_COUNT(immediates); row++) {
        for (uint32_t i = 0; i < DRAWS && immediates[row].op == op; i++) {
            emit_with_imm(op, immediates[row].imm);
            expect("%s", immediates[row].text);
        }
    }
    cr_assert_gt(here(), before, "nothing is expected of %s", keel_ops[op].name);
}

Test(operations, an_immediate_is_in_one_or_two_instructions_or_else_in_ip)
{
    start_arm(ALL_FEATURES, KEEL_WORD_HALVES);
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        if (keel_family_of(op) <= KEEL_FAMILY_BINARY && rule_of(op, KEEL_I32)->imm)
            (shifts[op] ? check_shifts : check_immediates)(op);
    verify();
}

Test(operations, a_mask_of_low_bits_needs_no_ubfx)
{
    start_arm(0, KEEL_WORD_BYTES);
    emit_with_imm(KEEL_OP_AND, 0x7fffff);
    expect("bic {d},{a},#0x3f800000; bic {d},{d},#0xc0000000");
    emit_with_imm(KEEL_OP_AND, 0x1ff);
    expect("mov ip,#0xff; orr ip,ip,#0x100; and {d},{a},ip");
    verify();
}
