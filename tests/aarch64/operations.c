/* The port's rules for operations on registers and immediates, and its constants. */
#include "dialect.h"

TestSuite(operations, .init = start);

/* clang-format off */
/* For integers, and for floats. */
static const char *const texts[KEEL_OP_COUNT][2] = {
    [KEEL_OP_ADD] =        {"add {d},{a},{b}", "fadd {d},{a},{b}"},
    [KEEL_OP_SUB] =        {"sub {d},{a},{b}", "fsub {d},{a},{b}"},
    [KEEL_OP_MUL] =        {"mul {d},{a},{b}", "fmul {d},{a},{b}"},
    [KEEL_OP_COPY] =       {"?mov {d},{a}",    "?fmov {d},{a}"},
    [KEEL_OP_NEG] =        {"neg {d},{a}",     "fneg {d},{a}"},
    [KEEL_OP_BITCAST] =    {"fmov {d},{a}",    "fmov {d},{a}"},
    [KEEL_OP_AND] =        {"and {d},{a},{b}"},
    [KEEL_OP_OR] =         {"orr {d},{a},{b}"},
    [KEEL_OP_XOR] =        {"eor {d},{a},{b}"},
    [KEEL_OP_SHL] =        {"lsl {d},{a},{b}"},
    [KEEL_OP_USHR] =       {"lsr {d},{a},{b}"},
    [KEEL_OP_SSHR] =       {"asr {d},{a},{b}"},
    [KEEL_OP_ROTR] =       {"ror {d},{a},{b}"},
    [KEEL_OP_ROTL] =       {"neg w17,{b:w}; ror {d},{a},{t}"},
    [KEEL_OP_RAW_SDIV] =   {"sdiv {d},{a},{b}"},
    [KEEL_OP_RAW_UDIV] =   {"udiv {d},{a},{b}"},
    [KEEL_OP_RAW_SREM] =   {"sdiv {t},{a},{b}; msub {d},{t},{b},{a}"},
    [KEEL_OP_RAW_UREM] =   {"udiv {t},{a},{b}; msub {d},{t},{b},{a}"},
    [KEEL_OP_NOT] =        {"mvn {d},{a}"},
    [KEEL_OP_CLZ] =        {"clz {d},{a}"},
    [KEEL_OP_CTZ] =        {"rbit {d},{a}; clz {d},{d}"},
    [KEEL_OP_BSWAP] =      {"rev {d},{a}"},
    [KEEL_OP_POPCNT] =     {"cnt v31.8b,v31.8b; addv b31,v31.8b; fmov {d:w},s31"},
    [KEEL_OP_SEXT8] =      {"sxtb {d},{a:w}"},
    [KEEL_OP_SEXT16] =     {"sxth {d},{a:w}"},
    [KEEL_OP_SEXT32] =     {"sxtw {d},{a:w}"},
    [KEEL_OP_S_TO_I64] =   {"sxtw {d},{a}"},
    [KEEL_OP_S_TO_PTR] =   {"sxtw {d},{a}"},
    [KEEL_OP_U_TO_I64] =   {"mov {d:w},{a}"},
    [KEEL_OP_U_TO_PTR] =   {"mov {d:w},{a}"},
    [KEEL_OP_WRAP] =       {"mov {d},{a:w}"},
    [KEEL_OP_S_TO_F32] =   {"scvtf {d},{a}"},
    [KEEL_OP_S_TO_F64] =   {"scvtf {d},{a}"},
    [KEEL_OP_U_TO_F32] =   {"ucvtf {d},{a}"},
    [KEEL_OP_U_TO_F64] =   {"ucvtf {d},{a}"},
    [KEEL_OP_FDIV] =       {NULL, "fdiv {d},{a},{b}"},
    [KEEL_OP_FMIN] =       {NULL, "fmin {d},{a},{b}"},
    [KEEL_OP_FMAX] =       {NULL, "fmax {d},{a},{b}"},
    [KEEL_OP_ABS] =        {NULL, "fabs {d},{a}"},
    [KEEL_OP_SQRT] =       {NULL, "fsqrt {d},{a}"},
    [KEEL_OP_CEIL] =       {NULL, "frintp {d},{a}"},
    [KEEL_OP_FLOOR] =      {NULL, "frintm {d},{a}"},
    [KEEL_OP_TRUNC] =      {NULL, "frintz {d},{a}"},
    [KEEL_OP_NEAREST] =    {NULL, "frintn {d},{a}"},
    [KEEL_OP_PROMOTE] =    {NULL, "fcvt {d},{a}"},
    [KEEL_OP_DEMOTE] =     {NULL, "fcvt {d},{a}"},
    [KEEL_OP_RAW_TO_S32] = {NULL, "fcvtzs {d},{a}"},
    [KEEL_OP_RAW_TO_S64] = {NULL, "fcvtzs {d},{a}"},
    [KEEL_OP_TO_S32_SAT] = {NULL, "fcvtzs {d},{a}"},
    [KEEL_OP_TO_S64_SAT] = {NULL, "fcvtzs {d},{a}"},
    [KEEL_OP_TO_U32_SAT] = {NULL, "fcvtzu {d},{a}"},
    [KEEL_OP_TO_U64_SAT] = {NULL, "fcvtzu {d},{a}"},
};

/* A row whose type is void holds for both i32 and i64. */
static const struct {
    keel_op op;
    keel_type type;
    int64_t imm;
    const char *text;
} immediates[] = {
    {KEEL_OP_ADD,  KEEL_VOID, 0,          "?add {d},{a},0"},
    {KEEL_OP_ADD,  KEEL_VOID, 0xfff,      "add {d},{a},0xfff"},
    {KEEL_OP_ADD,  KEEL_VOID, 0x1000,     "add {d},{a},0x1000"},
    {KEEL_OP_ADD,  KEEL_VOID, 0xffffff,   "add {d},{a},0xfff000; add {d},{d},0xfff"},
    {KEEL_OP_ADD,  KEEL_VOID, -1,         "sub {d},{a},1"},
    {KEEL_OP_ADD,  KEEL_VOID, -0x1001,    "sub {d},{a},0x1000; sub {d},{d},1"},
    {KEEL_OP_ADD,  KEEL_I32,  0x1000000,  "mov w17,0x1000000; add {d},{a},w17,uxtw"},
    {KEEL_OP_ADD,  KEEL_I64,  0x1000000,  "mov w17,0x1000000; add {d},{a},x17,uxtx"},
    {KEEL_OP_SUB,  KEEL_VOID, 0xfff,      "sub {d},{a},0xfff"},
    {KEEL_OP_SUB,  KEEL_VOID, -0xfff000,  "add {d},{a},0xfff000"},
    {KEEL_OP_SUB,  KEEL_I32,  INT32_MIN,  "mov w17,1<<31; add {d},{a},w17,uxtw"},
    {KEEL_OP_SUB,  KEEL_I64,  0x1000000,  "mov x17,-0x1000000; add {d},{a},x17,uxtx"},
    {KEEL_OP_SUB,  KEEL_I64,  INT64_MIN,  "mov x17,1<<63; add {d},{a},x17,uxtx"},
    {KEEL_OP_MUL,  KEEL_VOID, 10,         "mov w17,10; mul {d},{a},{t}"},
    {KEEL_OP_AND,  KEEL_VOID, 0xff,       "and {d},{a},0xff"},
    {KEEL_OP_AND,  KEEL_VOID, -16,        "and {d},{a},-16"},
    {KEEL_OP_AND,  KEEL_VOID, 0,          "mov w17,0; and {d},{a},{t}"},
    {KEEL_OP_AND,  KEEL_I64,  0xffffffff, "and {d},{a},0xffffffff"},
    {KEEL_OP_OR,   KEEL_VOID, 0x3c0,      "orr {d},{a},0x3c0"},
    {KEEL_OP_OR,   KEEL_VOID, 5,          "mov w17,5; orr {d},{a},{t}"},
    {KEEL_OP_XOR,  KEEL_VOID, -1,         "mov {t},-1; eor {d},{a},{t}"},
    {KEEL_OP_XOR,  KEEL_I32,  0x55555555, "eor {d},{a},0x55555555"},
    {KEEL_OP_XOR,  KEEL_I64,  0x55555555, "mov w17,0x55555555; eor {d},{a},x17"},
    {KEEL_OP_XOR,  KEEL_I64,  INT64_MIN,  "eor {d},{a},1<<63"},
};

static const char *const shifts[KEEL_OP_COUNT] = {
    [KEEL_OP_SHL] = "lsl",  [KEEL_OP_USHR] = "lsr", [KEEL_OP_SSHR] = "asr",
    [KEEL_OP_ROTL] = "ror", [KEEL_OP_ROTR] = "ror",
};

static const struct {
    keel_type type;
    uint64_t bits;
    const char *text;
} constants[] = {
    {KEEL_I32, 0,                  "mov {d},0"},
    {KEEL_I32, 0xffff0000,         "mov {d},0xffff0000"},
    {KEEL_I32, 0xffffedcb,         "mov {d},0xffffedcb"},
    {KEEL_I32, 0x0f0f0f0f,         "mov {d},0x0f0f0f0f"},
    {KEEL_I32, 0x89abcdef,         "mov {d},0xcdef; movk {d},0x89ab,lsl 16"},
    {KEEL_I64, 0xffff,             "mov {d:w},0xffff"},
    {KEEL_I64, 0xfffffffe,         "mov {d:w},0xfffffffe"},
    {KEEL_I64, 0x123400000000,     "mov {d},0x123400000000"},
    {KEEL_I64, UINT64_MAX,         "mov {d},-1"},
    {KEEL_I64, 0x00ff00ff00ff00ff, "mov {d},0x00ff00ff00ff00ff"},
    {KEEL_I64, 0x1234ffffffff5678, "mov {d},0xffffffffffff5678; movk {d},0x1234,lsl 48"},
    {KEEL_I64, 0x5555123455555555, "mov {d},0x5555555555555555; movk {d},0x1234,lsl 32"},
    {KEEL_I64, 0x123456789abcdef5, "mov {d:w},0xdef5; movk {d},0x9abc,lsl 16; "
                                   "movk {d},0x5678,lsl 32; movk {d},0x1234,lsl 48"},
    {KEEL_F32, 0,                  "movi {d:d},0"},
    {KEEL_F32, 0x3e000000,         "fmov {d},0.125"},
    {KEEL_F32, 0xc1f80000,         "fmov {d},-31.0"},
    {KEEL_F32, 0x80000000,         "mov w17,1<<31; fmov {d},w17"},
    {KEEL_F32, 0x3f800001,         "mov w17,1; movk w17,0x3f80,lsl 16; fmov {d},w17"},
    {KEEL_F64, 0,                  "movi {d},0"},
    {KEEL_F64, 0x3ff0000000000000, "fmov {d},1.0"},
    {KEEL_F64, 0xc03f000000000000, "fmov {d},-31.0"},
    {KEEL_F64, 0x4040000000000000, "mov x17,0x4040<<48; fmov {d},x17"},
    {KEEL_F64, 0x8000000000000000, "mov x17,1<<63; fmov {d},x17"},
};
/* clang-format on */

static bool only_renames(keel_op op, keel_type type)
{
    return (op == KEEL_OP_BITCAST && type >= KEEL_PTR) ||
           (op >= KEEL_OP_S_TO_I64 && op <= KEEL_OP_U_TO_PTR && type != KEEL_I32);
}

static void check_rule(keel_op op, keel_type type)
{
    const keel_rule *rule = rule_of(op, type);
    const char *text = texts[only_renames(op, type) ? KEEL_OP_COPY : op][keel_type_is_float(type)];
    cr_assert(text && !rule->mem, "nothing is expected of %s", keel_ops[op].name);
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(type, keel_ops[op].results[type]);
        rule->regs(buffer, rule->encoding, o.d, o.a, o.b);
        if (op == KEEL_OP_POPCNT)
            expect("fmov %c31,{a}", type == KEEL_I32 ? 's' : 'd');
        expect("%s", text);
    }
}

Test(operations, every_rule_on_registers_is_its_instruction)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if (keel_family_of(op) <= KEEL_FAMILY_BINARY && rule_of(op, type)->regs)
                check_rule(op, type);
    verify();
}

static void check_shifts(keel_op op, keel_type type)
{
    const uint32_t width = 8 * keel_type_size(type, 8);
    for (int32_t count = -65; count <= 65; count++) {
        draw(type, type);
        keel_asm_binary_imm(as, op, type, o.d, o.a, count);
        expect("%s {d},{a},%u", shifts[op],
               (uint32_t)(op == KEEL_OP_ROTL ? -count : count) % width);
    }
}

static void check_immediates(keel_op op, keel_type type)
{
    const keel_type machine_type = keel_asm_machine_type(keel_asm_head_of(as), type);
    const int32_t before = here();
    for (size_t row = 0; row < KEEL_COUNT(immediates); row++) {
        if (immediates[row].op != op ||
            (immediates[row].type != KEEL_VOID && immediates[row].type != machine_type))
            continue;
        for (uint32_t i = 0; i < DRAWS; i++) {
            draw(type, type);
            keel_asm_binary_imm(as, op, type, o.d, o.a, immediates[row].imm);
            expect("%s", immediates[row].text);
        }
    }
    cr_assert_gt(here(), before, "nothing is expected of %s", keel_ops[op].name);
}

Test(operations, an_immediate_is_in_the_instruction_or_else_in_x17)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if (keel_family_of(op) <= KEEL_FAMILY_BINARY && rule_of(op, type)->imm)
                (shifts[op] ? check_shifts : check_immediates)(op, type);
    verify();
}

Test(operations, a_constant_takes_the_fewest_instructions)
{
    for (size_t row = 0; row < KEEL_COUNT(constants); row++) {
        for (uint32_t i = 0; i < DRAWS; i++) {
            draw(constants[row].type, constants[row].type);
            keel_asm_const(as, o.type, o.d, (int64_t)constants[row].bits);
            expect("%s", constants[row].text);
        }
    }
    verify();
}

Test(operations, an_awkward_double_is_loaded_from_a_pool)
{
    const int64_t bits = 0x4009000054442d18;
    port->constant(buffer, KEEL_F64, V0 + 5, bits);
    port->constant(buffer, KEEL_F64, V0 + 29, bits);
    expect("ldr d5,.+8; ldr d29,.+4; .word 0x54442d18; .word 0x40090000");
    verify();
}
