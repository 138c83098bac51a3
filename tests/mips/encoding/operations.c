/* The port's rules for operations on registers and immediates, its constants and its words. */
#include "dialect.h"

#include <keel/patch.h>

TestSuite(operations, .init = start);

/* clang-format off */
#define THREE(name) {name "u {d},{a},{b}", "d" name "u {d},{a},{b}", name ".s {d},{a},{b}", name ".d {d},{a},{b}"}
#define ON_INTEGERS(text) {text, text}
#define AND_WIDE(text) {text, "d" text}
#define SINGLE_SIGN(change) "mfc1 $1,{a}; " change "; mtc1 $1,{d}"
#define DOUBLE_SIGN(change) "mfhc1 $1,{a}; " change "; ?mov.d {d},{a}; mthc1 $1,{d}"
#define FLIP "lui $25,0x8000; xor $1,$1,$25"

/* For i32, i64, f32 and f64. */
static const char *const texts[KEEL_OP_COUNT][4] = {
    [KEEL_OP_ADD] = THREE("add"),
    [KEEL_OP_SUB] = THREE("sub"),
    [KEEL_OP_MUL] = {"mul {d},{a},{b}", "dmult {a},{b}; mflo {d}", "mul.s {d},{a},{b}", "mul.d {d},{a},{b}"},
    [KEEL_OP_COPY] = {"?move {d},{a}", "?move {d},{a}", "?mov.s {d},{a}", "?mov.d {d},{a}"},
    [KEEL_OP_NEG] = {"negu {d},{a}", "dnegu {d},{a}", SINGLE_SIGN(FLIP), DOUBLE_SIGN(FLIP)},
    [KEEL_OP_BITCAST] = {"mtc1 {a},{d}", "dmtc1 {a},{d}", "mfc1 {d},{a}", "dmfc1 {d},{a}"},
    [KEEL_OP_AND] =      ON_INTEGERS("and {d},{a},{b}"),
    [KEEL_OP_OR] =       ON_INTEGERS("or {d},{a},{b}"),
    [KEEL_OP_XOR] =      ON_INTEGERS("xor {d},{a},{b}"),
    [KEEL_OP_NOT] =      ON_INTEGERS("nor {d},$0,{a}"),
    [KEEL_OP_SHL] =      AND_WIDE("sllv {d},{a},{b}"),
    [KEEL_OP_USHR] =     AND_WIDE("srlv {d},{a},{b}"),
    [KEEL_OP_SSHR] =     AND_WIDE("srav {d},{a},{b}"),
    [KEEL_OP_ROTR] =     AND_WIDE("rotrv {d},{a},{b}"),
    [KEEL_OP_ROTL] =     {D "negu $1,{b}; rotrv {d},{a},$1", "dnegu $1,{b}; drotrv {d},{a},$1"},
    [KEEL_OP_CLZ] =      AND_WIDE("clz {d},{a}"),
    [KEEL_OP_BSWAP] =    {"wsbh {d},{a}; rotr {d},{d},16", "dsbh {d},{a}; dshd {d},{d}"},
    [KEEL_OP_SEXT8] =    {"seb {d},{a}", "sll {d},{a},0; seb {d},{d}"},
    [KEEL_OP_SEXT16] =   {"seh {d},{a}", "sll {d},{a},0; seh {d},{d}"},
    [KEEL_OP_SEXT32] =   {NULL, "sll {d},{a},0"},
    [KEEL_OP_WRAP] =     ON_INTEGERS(BY_WIDTH("sll {d},{a},0", "?move {d},{a}")),
    [KEEL_OP_S_TO_I64] = {"?move {d},{a}"},
    [KEEL_OP_U_TO_I64] = {"dext {d},{a},0,32"},
    [KEEL_OP_S_TO_F32] = {"mtc1 {a},{d}; cvt.s.w {d},{d}", "dmtc1 {a},{d}; cvt.s.l {d},{d}"},
    [KEEL_OP_S_TO_F64] = {"mtc1 {a},{d}; cvt.d.w {d},{d}", "dmtc1 {a},{d}; cvt.d.l {d},{d}"},
    [KEEL_OP_RAW_SDIV] = AND_WIDE("div $0,{a},{b}; mflo {d}"),
    [KEEL_OP_RAW_UDIV] = AND_WIDE("divu $0,{a},{b}; mflo {d}"),
    [KEEL_OP_RAW_SREM] = AND_WIDE("div $0,{a},{b}; mfhi {d}"),
    [KEEL_OP_RAW_UREM] = AND_WIDE("divu $0,{a},{b}; mfhi {d}"),
    [KEEL_OP_MUL_HIGH] = {"multu {a},{b}; mfhi {d}"},
    [KEEL_OP_JOIN_F64] = {"mtc1 {a},{d}; mthc1 {b},{d}"},
    [KEEL_OP_FDIV] =        {[2] = "div.s {d},{a},{b}", "div.d {d},{a},{b}"},
    [KEEL_OP_SQRT] =        {[2] = "sqrt.s {d},{a}", "sqrt.d {d},{a}"},
    [KEEL_OP_ABS] =         {[2] = SINGLE_SIGN(D "ext $1,$1,0,31"), DOUBLE_SIGN(D "ext $1,$1,0,31")},
    [KEEL_OP_COPYSIGN] =    {[2] = "mfc1 $25,{a}; mfc1 $1,{b}; ins $1,$25,0,31; mtc1 $1,{d}",
                             "mfhc1 $25,{a}; mfhc1 $1,{b}; ins $1,$25,0,31; ?mov.d {d},{a}; mthc1 $1,{d}"},
    [KEEL_OP_PROMOTE] =     {[2] = "cvt.d.s {d},{a}"},
    [KEEL_OP_DEMOTE] =      {[3] = "cvt.s.d {d},{a}"},
    [KEEL_OP_RAW_TO_S32] =  {[2] = "trunc.w.s $f10,{a}; mfc1 {d},$f10", "trunc.w.d $f10,{a}; mfc1 {d},$f10"},
    [KEEL_OP_RAW_TO_S64] =  {[2] = "trunc.l.s $f10,{a}; dmfc1 {d},$f10", "trunc.l.d $f10,{a}; dmfc1 {d},$f10"},
    [KEEL_OP_LOW_OF_F64] =  {[3] = "mfc1 {d},{a}"},
    [KEEL_OP_HIGH_OF_F64] = {[3] = "mfhc1 {d},{a}"},
};

#define LARGE "lui $1,0x1234; ori $1,$1,0x5678; "

/* For i32 and for i64. */
static const struct {
    keel_op op;
    int64_t imm;
    const char *texts[2];
} immediates[] = {
    {KEEL_OP_ADD, 32767,      AND_WIDE("addiu {d},{a},32767")},
    {KEEL_OP_ADD, -32768,     AND_WIDE("addiu {d},{a},-32768")},
    {KEEL_OP_ADD, 32768,      {"ori $1,$0,32768; addu {d},{a},$1", "ori $1,$0,32768; daddu {d},{a},$1"}},
    {KEEL_OP_SUB, 32768,      AND_WIDE("addiu {d},{a},-32768")},
    {KEEL_OP_SUB, INT32_MIN,  {"lui $1,0x8000; addu {d},{a},$1", "li $1,1; dsll $1,$1,31; daddu {d},{a},$1"}},
    {KEEL_OP_AND, 0xffff,     ON_INTEGERS("andi {d},{a},0xffff")},
    {KEEL_OP_AND, INT32_MAX,  ON_INTEGERS(D "ext {d},{a},0,31")},
    {KEEL_OP_AND, UINT32_MAX, {NULL, "dext {d},{a},0,32"}},
    {KEEL_OP_AND, INT64_MAX,  {NULL, "dextm {d},{a},0,63"}},
    {KEEL_OP_AND, -8,         ON_INTEGERS("li $1,-8; and {d},{a},$1")},
    {KEEL_OP_OR,  0xffff,     ON_INTEGERS("ori {d},{a},0xffff")},
    {KEEL_OP_OR,  -1,         ON_INTEGERS("li $1,-1; or {d},{a},$1")},
    {KEEL_OP_XOR, 0x8000,     ON_INTEGERS("xori {d},{a},0x8000")},
    {KEEL_OP_XOR, -1,         ON_INTEGERS("nor {d},$0,{a}")},
    {KEEL_OP_XOR, 0x12345678, ON_INTEGERS(LARGE "xor {d},{a},$1")},
    {KEEL_OP_MUL, 1 << 30,    AND_WIDE("sll {d},{a},30")},
    {KEEL_OP_MUL, 1LL << 62,  {NULL, "dsll32 {d},{a},30"}},
    {KEEL_OP_MUL, 0x12345678, {LARGE "mul {d},{a},$1", LARGE "dmult {a},$1; mflo {d}"}},
    {KEEL_OP_SHL,  33,        {"sll {d},{a},1", "dsll32 {d},{a},1"}},
    {KEEL_OP_USHR, 31,        AND_WIDE("srl {d},{a},31")},
    {KEEL_OP_USHR, -1,        {"srl {d},{a},31", "dsrl32 {d},{a},31"}},
    {KEEL_OP_SSHR, 65,        AND_WIDE("sra {d},{a},1")},
    {KEEL_OP_SSHR, 32,        {"sra {d},{a},0", "dsra32 {d},{a},0"}},
    {KEEL_OP_ROTR, 5,         AND_WIDE("rotr {d},{a},5")},
    {KEEL_OP_ROTL, 5,         {"rotr {d},{a},27", "drotr32 {d},{a},27"}},
};

static const struct {
    keel_type type;
    int64_t bits;
    const char *text;
} constants[] = {
    {KEEL_I32, 0,          "li {d},0"},
    {KEEL_I32, -32768,     "li {d},-32768"},
    {KEEL_I32, 65535,      "li {d},65535"},
    {KEEL_I32, INT32_MIN,  "lui {d},0x8000"},
    {KEEL_I32, -32769,     "lui {d},0xffff; ori {d},{d},0x7fff"},
    {KEEL_I64, UINT32_MAX, "li {d},-1; dsrl32 {d},{d},0"},
    {KEEL_I64, INT64_MIN,  "li {d},-1; dsll32 {d},{d},31"},
    {KEEL_I64, 0x5555555555555555, "lui {d},0x5555; ori {d},{d},0x5555; dinsu {d},{d},32,32"},
    {KEEL_I64, 0x123556799abddef1, "lui {d},0x1235; ori {d},{d},0x5679; dsll {d},{d},16; "
                                   "ori {d},{d},0x9abd; dsll {d},{d},16; ori {d},{d},0xdef1"},
    {KEEL_F32, 0,          "mtc1 $0,{d}"},
    {KEEL_F32, 0x12345678, LARGE "mtc1 $1,{d}"},
    {KEEL_F64, 0,          BY_WIDTH("dmtc1 $0,{d}", "mtc1 $0,{d}; mthc1 $0,{d}")},
    {KEEL_F64, 0x3ff0LL << 48, BY_WIDTH("li $1,0x3ff; dsll32 $1,$1,20; dmtc1 $1,{d}",
                                        "mtc1 $0,{d}; lui $1,0x3ff0; mthc1 $1,{d}")},
};
/* clang-format on */

/* The port's own, as the assembler's rules for floats go on to replace NaNs. */
static void check_rule(keel_op op, keel_type type)
{
    const keel_rule rule = port->rule(op, type, 0);
    const char *text = texts[op][type - KEEL_I32];
    cr_assert(!rule.regs == !text && !rule.mem, "%s is not as expected", keel_ops[op].name);
    for (uint32_t i = 0; text && i < DRAWS; i++) {
        const uint32_t before = keel_buffer_size(buffer);
        draw(type, keel_ops[op].results[type]);
        rule.regs(buffer, rule.encoding, o.d, o.a, o.b);
        expect("%s", text);
        check_effects(before, KEEL_BIT(o.a) | (keel_family_of(op) ? KEEL_BIT(o.b) : 0),
                      KEEL_BIT(o.d));
    }
}

static void check_immediates(keel_op op, keel_type type)
{
    const keel_rule *rule = rule_of(op, type);
    const int32_t first = here();
    for (size_t row = 0; row < KEEL_COUNT(immediates); row++) {
        const char *text =
            immediates[row].op == op ? immediates[row].texts[type == KEEL_I64] : NULL;
        for (uint32_t i = 0; text && i < DRAWS; i++) {
            const uint32_t before = keel_buffer_size(buffer);
            draw(type, type);
            rule->imm(buffer, rule->encoding, o.d, o.a, immediates[row].imm);
            expect("%s", text);
            check_effects(before, KEEL_BIT(o.a), KEEL_BIT(o.d));
        }
    }
    cr_assert_gt(here(), first, "nothing is expected of %s", keel_ops[op].name);
}

/* Shared code puts these in terms of other operations before it asks the port. */
static bool is_renamed(keel_op op, keel_type type)
{
    return op >= KEEL_OP_S_TO_I64 && op <= KEEL_OP_U_TO_PTR &&
           (op >= KEEL_OP_S_TO_PTR || type == KEEL_I64);
}

Test(operations, every_rule_is_its_instructions_on_registers_and_on_immediates)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++) {
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++) {
            if (keel_family_of(op) >= KEEL_FAMILY_LOAD || is_renamed(op, type))
                continue;
            if (rule_of(op, type)->regs)
                check_rule(op, type);
            if (rule_of(op, type)->imm && !keel_type_is_float(type))
                check_immediates(op, type);
        }
    }
    verify();
}

Test(operations, a_constant_is_made_in_its_own_register)
{
    for (size_t i = 0; i < KEEL_COUNT(constants) * DRAWS; i++) {
        const keel_type type = constants[i / DRAWS].type;
        if (type == KEEL_I64 && !IS_WIDE)
            continue;
        draw(type, type);
        keel_asm_const(as, type, o.d, constants[i / DRAWS].bits);
        expect("%s", constants[i / DRAWS].text);
    }
    verify();
}

Test(operations, a_stopped_word_has_16_bits_in_each_piece_and_can_be_rewritten)
{
    const keel_reloc_kind *halves = &port->machine->reloc_kinds[2];
    draw(KEEL_PTR, KEEL_PTR);
    keel_asm_patchable_word(as, o.d, 1, KEEL_PATCH_STOPPED);
    cr_assert_eq(halves->read(buffer->bytes.items, 0), 1);
    cr_assert(halves->apply(buffer->bytes.items, 0, BY_WIDTH(0x8001800280038004, 0x80018002)));
    cr_assert_eq(halves->apply(buffer->cursor, 0, KEEL_BIT(32)), IS_WIDE);
    expect("lui {d},0x8001; ori {d},{d},0x8002" BY_WIDTH(
        "; dsll {d},{d},16; ori {d},{d},0x8003; dsll {d},{d},16; ori {d},{d},0x8004", ""));
    verify();
}

Test(operations, a_live_word_and_a_constant_that_asks_for_it_come_from_the_pool)
{
    draw(KEEL_PTR, KEEL_PTR);
    keel_asm_patchable_word(as, o.d, 7, KEEL_PATCH_LIVE);
    keel_asm_word_form(as, KEEL_WORD_POOL);
    keel_asm_const(as, KEEL_I32, o.d, 0x12345678);
    keel_asm_const(as, KEEL_I32, o.d, 0x10000);
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect("move $1,$31; nal; " LOAD_WORD " {d},28($31); move $31,$1");
    expect("move $1,$31; nal; lw {d},%d($31); move $31,$1", BY_WIDTH(20, 16));
    expect("lui {d},1; !trap; .word 7; " BY_WIDTH(".word 0; ", "") ".word 0x12345678");
    verify();
}
