/* Loads, stores and addresses. The assembler makes ldur of an ldr whose offset needs it. */
#include "dialect.h"

TestSuite(memory, .init = start);

enum {
    ANY_SIZE = 1 | 2 | 4 | 8
};

/* clang-format off */
static const char *const mnemonics[KEEL_OP_COUNT] = {
    [KEEL_OP_LOAD] = "ldr",      [KEEL_OP_STORE] = "str",
    [KEEL_OP_LOAD_U8] = "ldrb",  [KEEL_OP_LOAD_S8] = "ldrsb",  [KEEL_OP_STORE8] = "strb",
    [KEEL_OP_LOAD_U16] = "ldrh", [KEEL_OP_LOAD_S16] = "ldrsh", [KEEL_OP_STORE16] = "strh",
    [KEEL_OP_LOAD_U32] = "ldr",  [KEEL_OP_LOAD_S32] = "ldrsw", [KEEL_OP_STORE32] = "str",
};

typedef enum index_kind { NONE, WIDE, NARROW } index_kind;

/* The base is a, and the index is b. */
static const struct address_form {
    uint8_t sizes;
    int32_t offset;
    index_kind index;
    uint8_t shift;
    const char *before;
    const char *operand;
} forms[] = {
    {ANY_SIZE,  0,         NONE,   0, "",                          "{a}"},
    {ANY_SIZE,  -1,        NONE,   0, "",                          "{a},-1"},
    {ANY_SIZE,  -256,      NONE,   0, "",                          "{a},-256"},
    {1,         -257,      NONE,   0, "sub x17,{a},4096",          "x17,3839"},
    {2 | 4 | 8, -257,      NONE,   0, "sub x17,{a},257",           "x17"},
    {ANY_SIZE,  -264,      NONE,   0, "sub x17,{a},4096",          "x17,3832"},
    {ANY_SIZE,  255,       NONE,   0, "",                          "{a},255"},
    {ANY_SIZE,  256,       NONE,   0, "",                          "{a},256"},
    {2 | 4 | 8, 257,       NONE,   0, "add x17,{a},257",           "x17"},
    {1,         4095,      NONE,   0, "",                          "{a},4095"},
    {1,         4096,      NONE,   0, "add x17,{a},4096",          "x17"},
    {2,         8190,      NONE,   0, "",                          "{a},8190"},
    {1 | 2,     8192,      NONE,   0, "add x17,{a},8192",          "x17"},
    {4,         16380,     NONE,   0, "",                          "{a},16380"},
    {1 | 2 | 4, 16384,     NONE,   0, "add x17,{a},16384",         "x17"},
    {8,         32760,     NONE,   0, "",                          "{a},32760"},
    {ANY_SIZE,  32768,     NONE,   0, "add x17,{a},32768",         "x17"},
    {ANY_SIZE,  0x10001,   NONE,   0, "add x17,{a},0x10000",       "x17,1"},
    {ANY_SIZE,  0xfffff8,  NONE,   0, "add x17,{a},0xfff000",      "x17,0xff8"},
    {ANY_SIZE,  0x1000008, NONE,   0, "mov w17,1<<24; add x17,{a},x17,uxtx",      "x17,8"},
    {2 | 4 | 8, INT32_MAX, NONE,   0, "mov w17,0x7fffffff; add x17,{a},x17,uxtx", "x17"},
    {ANY_SIZE,  INT32_MIN, NONE,   0, "mov x17,-0x80000000; add x17,{a},x17,uxtx", "x17"},
    {ANY_SIZE,  0,         WIDE,   0, "",                          "{a},{b}"},
    {ANY_SIZE,  0,         NARROW, 0, "",                          "{a},{b:w},uxtw"},
    {2,         0,         WIDE,   1, "",                          "{a},{b},lsl 1"},
    {4,         0,         NARROW, 2, "",                          "{a},{b:w},uxtw 2"},
    {8,         0,         WIDE,   3, "",                          "{a},{b},lsl 3"},
    {1 | 4 | 8, 0,         WIDE,   1, "add x17,{a},{b},uxtx 1",    "x17"},
    {1 | 2 | 8, 0,         NARROW, 2, "add x17,{a},{b:w},uxtw 2",  "x17"},
    {1 | 2 | 4, 0,         WIDE,   3, "add x17,{a},{b},uxtx 3",    "x17"},
    {ANY_SIZE,  4088,      NARROW, 0, "add x17,{a},{b:w},uxtw",    "x17,4088"},
    {ANY_SIZE,  -256,      WIDE,   3, "add x17,{a},{b},uxtx 3",    "x17,-256"},
    {ANY_SIZE,  -257,      NARROW, 0, "sub x17,{a},257",           "x17,{b:w},uxtw"},
    {1 | 2 | 4, 0x10008,   WIDE,   3, "add x17,{a},0x10000; add x17,x17,8; "
                                      "add x17,x17,{b},uxtx 3",    "x17"},
};
/* clang-format on */

/* Writing a w clears the upper half, so only a sign extension needs the x. */
static bool takes_w(keel_op op)
{
    return op != KEEL_OP_LOAD && op != KEEL_OP_STORE && strncmp(mnemonics[op], "ldrs", 4) != 0;
}

static void check_access(keel_op op, keel_type type, const struct address_form *form, uint32_t turn)
{
    const keel_rule *rule = rule_of(op, type);
    const bool traps = turn % 2;
    const uint32_t encoding = rule->encoding | (traps ? KEEL_MAY_TRAP : 0);
    const char *sign = traps ? "!" : "";
    draw(KEEL_PTR, type);
    if (turn % 3 == 0)
        o.a = SP;
    const keel_address at = keel_at_index(o.a, form->index == NONE ? KEEL_NO_REG : o.b, form->shift,
                                          form->index == NARROW, form->offset);
    rule->access(buffer, encoding, o.d, at);
    expect("%s; %s%s %s,[%s]", form->before, sign, mnemonics[op], takes_w(op) ? "{d:w}" : "{d}",
           form->operand);
    if (!rule->store_imm)
        return;

    const char letter = keel_access_size(op, type, 8) == 8 ? 'x' : 'w';
    rule->store_imm(buffer, encoding, 0, at);
    expect("%s; %s%s %czr,[%s]", form->before, sign, mnemonics[op], letter, form->operand);
    rule->store_imm(buffer, encoding, -2, at);
    expect("mov %c16,-2", letter);
    expect("%s; %s%s %c16,[%s]", form->before, sign, mnemonics[op], letter, form->operand);
}

static void check_rule(keel_op op, keel_type type)
{
    cr_assert_not_null(mnemonics[op], "nothing is expected of %s", keel_ops[op].name);
    for (size_t i = 0; i < KEEL_COUNT(forms); i++)
        if (forms[i].sizes & keel_access_size(op, type, 8))
            for (uint32_t turn = 0; turn < 6; turn++)
                check_access(op, type, &forms[i], turn);
}

Test(memory, every_access_takes_every_address_and_traps_at_its_last_instruction)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if (keel_family_of(op) >= KEEL_FAMILY_LOAD && keel_asm_supports(as, op, type))
                check_rule(op, type);
    verify();
}

Test(memory, an_address_adds_its_index_and_then_its_offset)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        const keel_type type = i % 2 ? KEEL_I32 : KEEL_I64;
        draw(type, type);
        port->address(buffer, type, o.d, keel_at(o.a, 0));
        expect("?add {d},{a},0");
        port->address(buffer, type, o.d, keel_at_index(o.a, o.b, 3, false, -8));
        expect("add {d},{a},{b},%s 3; sub {d},{d},8", type == KEEL_I32 ? "uxtw" : "uxtx");
        port->address(buffer, type, o.d, keel_at_index(o.a, o.b, 1, true, 0));
        expect("add {d},{a},{b:w},uxtw 1");
        port->address(buffer, KEEL_I64, o.d, keel_at(SP, 0x1008));
        expect("add {d:x},sp,0x1000; add {d:x},{d:x},8");
    }
    port->address(buffer, KEEL_I64, SP, keel_at(SP, -16));
    expect("sub sp,sp,16");
    verify();
}
