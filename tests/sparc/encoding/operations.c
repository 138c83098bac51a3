/* The port's rules for operations on registers and immediates, and its constants. */
#include "dialect.h"

#include <keel/patch.h>

TestSuite(operations, .init = start_sparc);

/* clang-format off */
#define CROSS(store, load) store ",[" CROSSING "]; " load
#define BACK(to) " [" CROSSING "]," to
#define FROM_I32 CROSS("st {a}", "ld" BACK("{d:s}"))
#define FROM_I64 CROSS("stx {a}", "ldd" BACK("{d:e}"))
#define TO_I32(from) CROSS("st " from, LOAD_I32 BACK("{d}"))
#define TO_I64(from) CROSS("std " from, "ldx" BACK("{d}"))
#define ROTATE(way, back) "neg {b},%g5; " back " {a},%g5,%g5; " way " {a},{b},{d}; or {d},%g5,{d}"
#define SWAP(store, load) \
    "add %sp," BY_WIDTH("2207", "72") ",%g5; " store " {a},[%g5]; " load " [%g5]0x88,{d}"
#define V8_SWAP                                                                     \
    "sethi %hi(0xff00ff),%g5; or %g5,0xff,%g5; and {a},%g5,%g1; andn {a},%g5,{d}; " \
    "srl {d},24,%g5; sll {d},8,{d}; or {d},%g5,{d}; "                               \
    "sll %g1,24,%g5; or {d},%g5,{d}; srl %g1,8,%g1; or {d},%g1,{d}"
#define DIVIDE_64(extend, divide) extend " {b},%g0,%g5; " extend " {a},%g0,{d}; " divide " {d},%g5,{d}"
#define Y_DELAY BY_SET("", "nop; nop; nop; ")
#define ON_SIGN(op) BY_SET(op "d {a},{d}", op "s {a},{d}; ?fmovs {a:o},{d:o}")

/* For i32, i64, f32 and f64. A text that starts with ~ leaves an i32 to be tidied. */
static const char *const texts[KEEL_OP_COUNT][4] = {
    [KEEL_OP_ADD] =  {"~add {a},{b},{d}", "add {a},{b},{d}", "fadds {a},{b},{d}", "faddd {a},{b},{d}"},
    [KEEL_OP_SUB] =  {"~sub {a},{b},{d}", "sub {a},{b},{d}", "fsubs {a},{b},{d}", "fsubd {a},{b},{d}"},
    [KEEL_OP_MUL] =  {BY_WIDTH("~mulx", "smul") " {a},{b},{d}", "mulx {a},{b},{d}",
                      "fmuls {a},{b},{d}", "fmuld {a},{b},{d}"},
    [KEEL_OP_COPY] = {"?mov {a},{d}", "?mov {a},{d}", "?fmovs {a},{d}", "?" ON_SIGN("fmov")},
    [KEEL_OP_NEG] =  {"~neg {a},{d}", "neg {a},{d}", "fnegs {a},{d}", ON_SIGN("fneg")},
    [KEEL_OP_BITCAST] = {FROM_I32, FROM_I64, TO_I32("{a}"), TO_I64("{a}")},
    [KEEL_OP_AND] =      {"and {a},{b},{d}", "and {a},{b},{d}"},
    [KEEL_OP_OR] =       {"or {a},{b},{d}", "or {a},{b},{d}"},
    [KEEL_OP_XOR] =      {"xor {a},{b},{d}", "xor {a},{b},{d}"},
    [KEEL_OP_NOT] =      {"not {a},{d}", "not {a},{d}"},
    [KEEL_OP_SHL] =      {"~sll {a},{b},{d}", "sllx {a},{b},{d}"},
    [KEEL_OP_USHR] =     {"~srl {a},{b},{d}", "srlx {a},{b},{d}"},
    [KEEL_OP_SSHR] =     {"sra {a},{b},{d}", "srax {a},{b},{d}"},
    [KEEL_OP_ROTL] =     {"~" ROTATE("sll", "srl"), ROTATE("sllx", "srlx")},
    [KEEL_OP_ROTR] =     {"~" ROTATE("srl", "sll"), ROTATE("srlx", "sllx")},
    [KEEL_OP_BSWAP] =    {"~" BY_SET(SWAP("st", "lduwa"), V8_SWAP), SWAP("stx", "ldxa")},
    [KEEL_OP_SEXT8] =    {"sll {a},24,{d}; sra {d},24,{d}", "sllx {a},56,{d}; srax {d},56,{d}"},
    [KEEL_OP_SEXT16] =   {"sll {a},16,{d}; sra {d},16,{d}", "sllx {a},48,{d}; srax {d},48,{d}"},
    [KEEL_OP_SEXT32] =   {NULL, "signx {a},{d}"},
    [KEEL_OP_WRAP] =     {BY_WIDTH("signx", "?mov") " {a},{d}", "signx {a},{d}"},
    [KEEL_OP_S_TO_I64] = {"signx {a},{d}", "?mov {a},{d}"},
    [KEEL_OP_U_TO_I64] = {"clruw {a},{d}", "?mov {a},{d}"},
    [KEEL_OP_S_TO_PTR] = {BY_WIDTH("signx", "?mov") " {a},{d}", "?mov {a},{d}"},
    [KEEL_OP_U_TO_PTR] = {BY_WIDTH("clruw", "?mov") " {a},{d}", "?mov {a},{d}"},
    [KEEL_OP_S_TO_F32] = {FROM_I32 "; fitos {d:s},{d}", FROM_I64 "; fxtos {d:e},{d}"},
    [KEEL_OP_S_TO_F64] = {FROM_I32 "; fitod {d:s},{d}", FROM_I64 "; fxtod {d:e},{d}"},
    [KEEL_OP_RAW_SDIV] = {BY_WIDTH("~" DIVIDE_64("sra", "sdivx"),
                                   "sra {a},31,%g5; wr %g5,%g0,%y; " Y_DELAY "sdiv {a},{b},{d}"),
                          "sdivx {a},{b},{d}"},
    [KEEL_OP_RAW_UDIV] = {BY_WIDTH("~" DIVIDE_64("srl", "udivx"),
                                   "wr %g0,%g0,%y; " Y_DELAY "udiv {a},{b},{d}"),
                          "udivx {a},{b},{d}"},
    [KEEL_OP_ADD_LOW] =  {"addcc {a},{b},{d}"},
    [KEEL_OP_SUB_LOW] =  {"subcc {a},{b},{d}"},
    [KEEL_OP_ADD_HIGH] = {"addx {a},{b},{d}"},
    [KEEL_OP_SUB_HIGH] = {"subx {a},{b},{d}"},
    [KEEL_OP_MUL_HIGH] = {"umul {a},{b},%g0; rd %y,{d}"},
    [KEEL_OP_JOIN_F64] = {"st {a},[%sp+76]; " CROSS("st {b}", "ldd" BACK("{d}"))},
    [KEEL_OP_FDIV] =        {[2] = "fdivs {a},{b},{d}", "fdivd {a},{b},{d}"},
    [KEEL_OP_ABS] =         {[2] = "fabss {a},{d}", ON_SIGN("fabs")},
    [KEEL_OP_SQRT] =        {[2] = "fsqrts {a},{d}", "fsqrtd {a},{d}"},
    [KEEL_OP_PROMOTE] =     {[2] = "fstod {a},{d}"},
    [KEEL_OP_DEMOTE] =      {[3] = "fdtos {a},{d}"},
    [KEEL_OP_RAW_TO_S32] =  {[2] = "fstoi {a},%f30; " TO_I32("%f30"), "fdtoi {a},%f30; " TO_I32("%f30")},
    [KEEL_OP_RAW_TO_S64] =  {[2] = "fstox {a},%f30; " TO_I64("%f30"), "fdtox {a},%f30; " TO_I64("%f30")},
    [KEEL_OP_LOW_OF_F64] =  {[3] = TO_I32("{a:o}")},
    [KEEL_OP_HIGH_OF_F64] = {[3] = TO_I32("{a:e}")},
};

#define WIDE "sethi %hi(0x12345678),%g5; or %g5,0x278,%g5; "

/* A row whose type is void holds for both i32 and i64. */
static const struct {
    keel_op op;
    keel_type type;
    int64_t imm;
    const char *text;
} immediates[] = {
    {KEEL_OP_ADD, KEEL_VOID, 4095,       "~add {a},4095,{d}"},
    {KEEL_OP_ADD, KEEL_VOID, -4096,      "~add {a},-4096,{d}"},
    {KEEL_OP_ADD, KEEL_VOID, 4096,       "~sub {a},-4096,{d}"},
    {KEEL_OP_ADD, KEEL_VOID, 0x12345678, "~" WIDE "add {a},%g5,{d}"},
    {KEEL_OP_ADD, KEEL_I64,  -0x10000,   "sethi %hi(0x10000),%g5; sub {a},%g5,{d}"},
    {KEEL_OP_ADD, KEEL_I64,  0x123456789abcdef0,
     WIDE "sethi %hi(0x9abcdef0),%g1; or %g1,0x2f0,%g1; sllx %g5,32,%g5; or %g5,%g1,%g5; "
     "add {a},%g5,{d}"},
    {KEEL_OP_SUB, KEEL_VOID, 1,          "~sub {a},1,{d}"},
    {KEEL_OP_SUB, KEEL_VOID, 4096,       "~add {a},-4096,{d}"},
    {KEEL_OP_SUB, KEEL_I32,  INT32_MIN,  "~sethi %hi(1<<31),%g5; sub {a},%g5,{d}"},
    {KEEL_OP_AND, KEEL_VOID, -8,         "and {a},-8,{d}"},
    {KEEL_OP_AND, KEEL_I32,  0xffff,     "~sethi %hi(0xffff0000),%g5; andn {a},%g5,{d}"},
    {KEEL_OP_AND, KEEL_VOID, 0xff00,     "~sethi %hi(0xff00),%g5; or %g5,0x300,%g5; and {a},%g5,{d}"},
    {KEEL_OP_OR,  KEEL_VOID, 4095,       "or {a},4095,{d}"},
    {KEEL_OP_OR,  KEEL_VOID, ~0x10000,   "~sethi %hi(0x10000),%g5; orn {a},%g5,{d}"},
    {KEEL_OP_XOR, KEEL_VOID, -1,         "xor {a},-1,{d}"},
    {KEEL_OP_XOR, KEEL_VOID, ~0x10000,   "~sethi %hi(0x10000),%g5; xnor {a},%g5,{d}"},
    {KEEL_OP_MUL, KEEL_VOID, -3,         BY_WIDTH("~mulx", "smul") " {a},-3,{d}"},
    {KEEL_OP_MUL, KEEL_VOID, 0x12345678, "~" WIDE BY_WIDTH("mulx", "smul") " {a},%g5,{d}"},
    {KEEL_OP_MUL, KEEL_I32,  1 << 30,    "~sll {a},30,{d}"},
    {KEEL_OP_MUL, KEEL_I64,  1LL << 62,  "sllx {a},62,{d}"},
    {KEEL_OP_SHL,  KEEL_I32, 33,         "~sll {a},1,{d}"},
    {KEEL_OP_SHL,  KEEL_I64, -1,         "sllx {a},63,{d}"},
    {KEEL_OP_USHR, KEEL_I32, -1,         "~srl {a},31,{d}"},
    {KEEL_OP_USHR, KEEL_I64, 33,         "srlx {a},33,{d}"},
    {KEEL_OP_SSHR, KEEL_I32, 32,         "sra {a},0,{d}"},
    {KEEL_OP_SSHR, KEEL_I64, 96,         "srax {a},32,{d}"},
    {KEEL_OP_ROTL, KEEL_I32, 5,          "~srl {a},27,%g5; sll {a},5,{d}; or {d},%g5,{d}"},
    {KEEL_OP_ROTL, KEEL_I64, 0,          "srlx {a},0,%g5; sllx {a},0,{d}; or {d},%g5,{d}"},
    {KEEL_OP_ROTR, KEEL_I32, -5,         "~sll {a},5,%g5; srl {a},27,{d}; or {d},%g5,{d}"},
    {KEEL_OP_ROTR, KEEL_I64, 5,          "sllx {a},59,%g5; srlx {a},5,{d}; or {d},%g5,{d}"},
    {KEEL_OP_RAW_SDIV, KEEL_I64, -7,     "sdivx {a},-7,{d}"},
    {KEEL_OP_RAW_UDIV, KEEL_I64, 0x12345678, WIDE "udivx {a},%g5,{d}"},
    /* The inverse would have another carry. */
    {KEEL_OP_ADD_LOW,  KEEL_I32, 4096,   "sethi %hi(4096),%g5; addcc {a},%g5,{d}"},
    {KEEL_OP_SUB_LOW,  KEEL_I32, -1,     "subcc {a},-1,{d}"},
    {KEEL_OP_ADD_HIGH, KEEL_I32, 0,      "addx {a},0,{d}"},
    {KEEL_OP_SUB_HIGH, KEEL_I32, 0x12345678, WIDE "subx {a},%g5,{d}"},
};

static const struct {
    keel_type type;
    int64_t bits;
    const char *text;
} constants[] = {
    {KEEL_I32, 0,          "mov 0,{d}"},
    {KEEL_I32, -4096,      "mov -4096,{d}"},
    {KEEL_I32, 4096,       "sethi %hi(4096),{d}"},
    {KEEL_I32, INT32_MAX,  "sethi %hi(0x7fffffff),{d}; or {d},0x3ff,{d}"},
    {KEEL_I32, INT32_MIN,  BY_WIDTH("sethi %hi(0x7fffffff),{d}; xor {d},-1024,{d}", "sethi %hi(1<<31),{d}")},
    {KEEL_I64, UINT32_MAX, "sethi %hi(0xffffffff),{d}; or {d},0x3ff,{d}"},
    {KEEL_I64, INT64_MIN,  "mov -1,{d}; sllx {d},63,{d}"},
    {KEEL_I64, INT64_MAX,  "mov -1,{d}; srlx {d},1,{d}"},
    {KEEL_I64, 0x100000005, "mov 1,{d}; sllx {d},32,{d}; add {d},5,{d}"},
};
/* clang-format on */

static void expect_operation(const char *text)
{
    expect("%s", text + (*text == '~'));
    if (*text == '~')
        expect_tidy();
}

static keel_type machine_type(keel_type type)
{
    return keel_asm_machine_type(keel_asm_head_of(as), type);
}

/* The assembler's rules for floats go on to replace NaNs, so those are taken from the port. */
static void check_rule(keel_op op, keel_type type)
{
    const keel_rule rule =
        keel_type_is_float(type) ? port->rule(op, type, buffer->features) : *rule_of(op, type);
    const bool only_renames = op == KEEL_OP_BITCAST && type >= KEEL_PTR;
    const char *text = texts[only_renames ? KEEL_OP_COPY : op][machine_type(type) - KEEL_I32];
    cr_assert(text && !rule.mem, "nothing is expected of %s", keel_ops[op].name);
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(type, keel_ops[op].results[type]);
        rule.regs(buffer, rule.encoding, o.d, o.a, o.b);
        expect_operation(text);
    }
}

static void check_immediates(keel_op op, keel_type type)
{
    const keel_rule *rule = rule_of(op, type);
    const int32_t before = here();
    for (size_t row = 0; row < KEEL_COUNT(immediates); row++) {
        if (immediates[row].op != op ||
            (immediates[row].type != KEEL_VOID && immediates[row].type != machine_type(type)))
            continue;
        for (uint32_t i = 0; i < DRAWS; i++) {
            draw(type, type);
            rule->imm(buffer, rule->encoding, o.d, o.a, immediates[row].imm);
            expect_operation(immediates[row].text);
        }
    }
    cr_assert_gt(here(), before, "nothing is expected of %s", keel_ops[op].name);
}

Test(operations, every_rule_is_its_instructions_on_registers_and_on_immediates)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++) {
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
            if (keel_family_of(op) <= KEEL_FAMILY_BINARY && rule_of(op, type)->regs)
                check_rule(op, type);
            if (keel_family_of(op) <= KEEL_FAMILY_BINARY && rule_of(op, type)->imm)
                check_immediates(op, type);
        }
    }
    verify();
}

Test(operations, an_i32_that_may_be_loose_is_not_tidied)
{
    buffer->i32s_may_be_loose = true;
    keel_asm_binary(as, KEEL_OP_ADD, KEEL_I32, O0, O0, L0);
    keel_asm_unary(as, KEEL_OP_WRAP, KEEL_PTR, O0, O0);
    keel_asm_const(as, KEEL_I32, O0, INT32_MIN);
    expect("%s", "add %o0,%l0,%o0; sethi %hi(1<<31),%o0");
    verify();
}

Test(operations, an_integer_constant_is_made_in_its_register)
{
    for (size_t row = 0; row < KEEL_COUNT(constants); row++) {
        for (uint32_t i = 0; i < DRAWS && constants[row].type <= WORD_TYPE; i++) {
            draw(constants[row].type, constants[row].type);
            keel_asm_const(as, o.type, o.d, constants[row].bits);
            expect("%s", constants[row].text);
        }
    }
    verify();
}

/* Expects a load from a pool that is at `pool`. */
static void expect_pooled(const char *load, int32_t pool)
{
    expect("%s", READ_PC);
    expect("%s [%s+%d],{d}; %s", load, PC, pool - (here() - 4), RELEASE_PC);
}

Test(operations, floats_come_from_a_pool_and_so_do_words_that_are_asked_to)
{
    const int32_t pool = 3 * BY_SET(8, 16);
    draw(KEEL_F64, KEEL_F64);
    keel_asm_const(as, KEEL_F64, o.d, 0x4009000054442d18);
    expect_pooled("ldd", pool);
    draw(KEEL_PTR, KEEL_PTR);
    keel_asm_word_form(as, KEEL_WORD_POOL);
    keel_asm_const(as, KEEL_PTR, o.d, 0x12345678);
    expect_pooled(LOAD_WORD, pool + 8);
    draw(KEEL_F32, KEEL_F32);
    keel_asm_const(as, KEEL_F32, o.d, 0x3f800001);
    expect_pooled("ld", pool + BY_WIDTH(16, 12));
    expect(".word 0x40090000; .word 0x54442d18; " BY_WIDTH(".word 0; ", "") ".word 0x12345678");
    expect(".word 0x3f800001");
    verify();
}

Test(operations, a_patchable_word_has_the_same_instructions_for_any_value)
{
    const int32_t pool = 2 * 8 + BY_SET(0, 8);
    draw(KEEL_PTR, KEEL_PTR);
    keel_asm_patchable_word(as, o.d, 1, KEEL_PATCH_LIVE);
    expect_pooled(LOAD_WORD, pool);
    keel_asm_patchable_word(as, o.d, 2, KEEL_PATCH_STOPPED);
    if (ARCH == V9) {
        expect_pooled("ldx", pool + 8);
        expect(".word 0; .word 1; .word 0; .word 2");
    } else {
        expect("sethi 0,{d}; or {d},2,{d}; .word 1");
    }
    verify();
}
