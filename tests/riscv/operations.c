/* The port's rules for operations on registers and immediates. */
#include "dialect.h"

#define ON_INTEGERS(name) name "{a:w} {d},{a},{b}"
#define ON_FLOATS(name) name ".{a:f} {d},{a},{b}"
#define EXTREME(name)                                                                     \
    "feq.{a:f} t6,{a},{a}; feq.{a:f} t5,{b},{b}; and t6,t6,t5; bnez t6,.+12; " ON_FLOATS( \
        "fadd") "; j .+8; " ON_FLOATS(name)
#define ROUND(mode, bits, fraction, exponent, limit)                                               \
    "fmv.x." bits " t6,{a}; fmin.{a:f} {d},{a},{a}; srli t6,t6," fraction "; andi t6,t6," exponent \
    "; sltiu t6,t6," limit "; beqz t6,.+16; fcvt.l.{a:f} t6,{d}," mode                             \
    "; fcvt.{a:f}.l ft11,t6; fsgnj.{a:f} {d},ft11,{d}"
#define ROUNDS(mode) ROUND(mode, "w", "23", "255", "150"), ROUND(mode, "d", "52", "2047", "1075")
#define SATURATE(to) \
    "feq.{a:f} t6,{a},{a}; fcvt." to ".{a:f} {d},{a},rtz; neg t6,t6; and {d},{d},t6"

/* clang-format off */
/* By type, from i32 to f64. A wide type with no text of its own has the narrow one's. */
static const char *const texts[KEEL_OP_COUNT][4] = {
    [KEEL_OP_ADD] =        {ON_INTEGERS("add"), NULL, ON_FLOATS("fadd")},
    [KEEL_OP_SUB] =        {ON_INTEGERS("sub"), NULL, ON_FLOATS("fsub")},
    [KEEL_OP_MUL] =        {ON_INTEGERS("mul"), NULL, ON_FLOATS("fmul")},
    [KEEL_OP_COPY] =       {"?mv {d},{a}", NULL, "fmv.{a:f} {d},{a}"},
    [KEEL_OP_NEG] =        {"neg{a:w} {d},{a}", NULL, "fneg.{a:f} {d},{a}"},
    [KEEL_OP_BITCAST] =    {"fmv.w.x {d},{a}", "fmv.d.x {d},{a}", "fmv.x.w {d},{a}", "fmv.x.d {d},{a}"},
    [KEEL_OP_AND] =        {"and {d},{a},{b}"},
    [KEEL_OP_OR] =         {"or {d},{a},{b}"},
    [KEEL_OP_XOR] =        {"xor {d},{a},{b}"},
    [KEEL_OP_SHL] =        {ON_INTEGERS("sll")},
    [KEEL_OP_USHR] =       {ON_INTEGERS("srl")},
    [KEEL_OP_SSHR] =       {ON_INTEGERS("sra")},
    [KEEL_OP_ROTL] =       {ON_INTEGERS("rol")},
    [KEEL_OP_ROTR] =       {ON_INTEGERS("ror")},
    [KEEL_OP_RAW_SDIV] =   {ON_INTEGERS("div")},
    [KEEL_OP_RAW_UDIV] =   {ON_INTEGERS("divu")},
    [KEEL_OP_RAW_SREM] =   {ON_INTEGERS("rem")},
    [KEEL_OP_RAW_UREM] =   {ON_INTEGERS("remu")},
    [KEEL_OP_NOT] =        {"not {d},{a}"},
    [KEEL_OP_CLZ] =        {"clz{a:w} {d},{a}"},
    [KEEL_OP_CTZ] =        {"ctz{a:w} {d},{a}"},
    [KEEL_OP_POPCNT] =     {"cpop{a:w} {d},{a}"},
    [KEEL_OP_BSWAP] =      {"rev8 {d},{a}; srai {d},{d},32", "rev8 {d},{a}"},
    [KEEL_OP_SEXT8] =      {"sext.b {d},{a}"},
    [KEEL_OP_SEXT16] =     {"sext.h {d},{a}"},
    [KEEL_OP_SEXT32] =     {"sext.w {d},{a}"},
    [KEEL_OP_WRAP] =       {"sext.w {d},{a}"},
    [KEEL_OP_S_TO_I64] =   {"?mv {d},{a}"},
    [KEEL_OP_S_TO_PTR] =   {"?mv {d},{a}"},
    [KEEL_OP_U_TO_I64] =   {"zext.w {d},{a}", "?mv {d},{a}"},
    [KEEL_OP_U_TO_PTR] =   {"zext.w {d},{a}", "?mv {d},{a}"},
    [KEEL_OP_S_TO_F32] =   {"fcvt.s.w {d},{a}", "fcvt.s.l {d},{a}"},
    [KEEL_OP_U_TO_F32] =   {"fcvt.s.wu {d},{a}", "fcvt.s.lu {d},{a}"},
    [KEEL_OP_S_TO_F64] =   {"fcvt.d.w {d},{a}", "fcvt.d.l {d},{a}"},
    [KEEL_OP_U_TO_F64] =   {"fcvt.d.wu {d},{a}", "fcvt.d.lu {d},{a}"},
    [KEEL_OP_FDIV] =       {[2] = ON_FLOATS("fdiv")},
    [KEEL_OP_COPYSIGN] =   {[2] = ON_FLOATS("fsgnj")},
    [KEEL_OP_FMIN] =       {[2] = EXTREME("fmin")},
    [KEEL_OP_FMAX] =       {[2] = EXTREME("fmax")},
    [KEEL_OP_ABS] =        {[2] = "fabs.{a:f} {d},{a}"},
    [KEEL_OP_SQRT] =       {[2] = "fsqrt.{a:f} {d},{a}"},
    [KEEL_OP_CEIL] =       {[2] = ROUNDS("rup")},
    [KEEL_OP_FLOOR] =      {[2] = ROUNDS("rdn")},
    [KEEL_OP_TRUNC] =      {[2] = ROUNDS("rtz")},
    [KEEL_OP_NEAREST] =    {[2] = ROUNDS("rne")},
    [KEEL_OP_PROMOTE] =    {[2] = "fcvt.d.s {d},{a}"},
    [KEEL_OP_DEMOTE] =     {[2] = "fcvt.s.d {d},{a}"},
    [KEEL_OP_RAW_TO_S32] = {[2] = "fcvt.w.{a:f} {d},{a},rtz"},
    [KEEL_OP_RAW_TO_S64] = {[2] = "fcvt.l.{a:f} {d},{a},rtz"},
    [KEEL_OP_TO_S32_SAT] = {[2] = SATURATE("w")},
    [KEEL_OP_TO_U32_SAT] = {[2] = SATURATE("wu")},
    [KEEL_OP_TO_S64_SAT] = {[2] = SATURATE("l")},
    [KEEL_OP_TO_U64_SAT] = {[2] = SATURATE("lu")},
};

/* A row whose type is void holds for both i32 and i64. */
static const struct {
    keel_op op;
    keel_type type;
    keel_features features;
    int64_t imm;
    const char *text;
} immediates[] = {
    {KEEL_OP_ADD,  KEEL_VOID, 0,   2047,       "addi{a:w} {d},{a},2047"},
    {KEEL_OP_ADD,  KEEL_VOID, 0,   -2048,      "addi{a:w} {d},{a},-2048"},
    {KEEL_OP_ADD,  KEEL_VOID, 0,   2049,       "addi {d},{a},1024; addi{a:w} {d},{d},1025"},
    {KEEL_OP_ADD,  KEEL_VOID, 0,   -4096,      "addi {d},{a},-2048; addi{a:w} {d},{d},-2048"},
    {KEEL_OP_ADD,  KEEL_VOID, 0,   4095,       "lui t6,1; addiw t6,t6,-1; add{a:w} {d},{a},t6"},
    {KEEL_OP_SUB,  KEEL_VOID, 0,   2048,       "addi{a:w} {d},{a},-2048"},
    {KEEL_OP_SUB,  KEEL_I64,  0,   INT64_MIN,  "li t6,-1; slli t6,t6,63; add {d},{a},t6"},
    {KEEL_OP_AND,  KEEL_VOID, 0,   -16,        "andi {d},{a},-16"},
    {KEEL_OP_AND,  KEEL_VOID, 0,   0xffff,     "slli {d},{a},48; srli {d},{d},48"},
    {KEEL_OP_AND,  KEEL_VOID, ZBB, 0xffff,     "zext.h {d},{a}"},
    {KEEL_OP_AND,  KEEL_I64,  0,   UINT32_MAX, "slli {d},{a},32; srli {d},{d},32"},
    {KEEL_OP_AND,  KEEL_I64,  ZBA, UINT32_MAX, "zext.w {d},{a}"},
    {KEEL_OP_AND,  KEEL_VOID, 0,   0xf000,     "lui t6,15; and {d},{a},t6"},
    {KEEL_OP_OR,   KEEL_VOID, 0,   5,          "ori {d},{a},5"},
    {KEEL_OP_XOR,  KEEL_VOID, 0,   INT32_MIN,  "lui t6,0x80000; xor {d},{a},t6"},
    {KEEL_OP_SHL,  KEEL_I32,  0,   33,         "slliw {d},{a},1"},
    {KEEL_OP_SHL,  KEEL_I64,  0,   97,         "slli {d},{a},33"},
    {KEEL_OP_USHR, KEEL_VOID, 0,   31,         "srli{a:w} {d},{a},31"},
    {KEEL_OP_SSHR, KEEL_I64,  0,   -1,         "srai {d},{a},63"},
    {KEEL_OP_ROTR, KEEL_VOID, ZBB, 7,          "rori{a:w} {d},{a},7"},
    {KEEL_OP_ROTL, KEEL_I32,  ZBB, 7,          "roriw {d},{a},25"},
    {KEEL_OP_ROTL, KEEL_I64,  ZBB, 7,          "rori {d},{a},57"},
};
/* clang-format on */

static void check_rule(keel_op op, keel_type type)
{
    const uint32_t column = (uint32_t)type - KEEL_I32;
    const char *text = texts[op][column] ? texts[op][column] : texts[op][column & 2];
    cr_assert_not_null(text, "nothing is expected of %s", keel_ops[op].name);
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(type, keel_ops[op].results[type]);
        rule_of(op, type)->regs(buffer, rule_of(op, type)->encoding, o.d, o.a, o.b);
        expect("%s", text);
    }
}

Test(operations, every_rule_has_the_instructions_of_its_operation)
{
    start_with(ZBA | ZBB, KEEL_WORD_DEFAULT);
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
            if (keel_family_of(op) < KEEL_FAMILY_LOAD && keel_asm_supports(as, op, type))
                check_rule(op, type);
    verify();
}

Test(operations, an_immediate_takes_the_fewest_instructions_that_the_features_allow)
{
    for (keel_features features = 0; features <= ZBB; features++) {
        start_with(features, KEEL_WORD_DEFAULT);
        for (size_t i = 0; i < KEEL_COUNT(immediates) * DRAWS; i++) {
            const size_t row = i / DRAWS;
            const keel_type either = i % 2 ? KEEL_I32 : KEEL_I64;
            const keel_type type = immediates[row].type ? immediates[row].type : either;
            const keel_rule *rule = rule_of(immediates[row].op, type);
            if (immediates[row].features != features)
                continue;
            draw(type, type);
            rule->imm(buffer, rule->encoding, o.d, o.a, immediates[row].imm);
            expect("%s", immediates[row].text);
        }
        verify();
    }
}

Test(operations, a_machine_without_zbb_gets_none_of_it)
{
    static const keel_op of_zbb[] = {KEEL_OP_ROTL,   KEEL_OP_ROTR,  KEEL_OP_CLZ,   KEEL_OP_CTZ,
                                     KEEL_OP_POPCNT, KEEL_OP_BSWAP, KEEL_OP_SEXT8, KEEL_OP_SEXT16};
    start_with(ZBA, KEEL_WORD_DEFAULT);
    for (size_t i = 0; i < KEEL_COUNT(of_zbb); i++)
        cr_expect_not(keel_asm_supports(as, of_zbb[i], KEEL_I64), "%s", keel_ops[of_zbb[i]].name);
    keel_asm_free(as);
}
