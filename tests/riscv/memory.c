/* Loads, stores and addresses. */
#include "dialect.h"

typedef enum index_kind {
    NONE,
    WIDE,
    NARROW
} index_kind;

/* clang-format off */
static const char *const mnemonics[KEEL_OP_COUNT][4] = {
    [KEEL_OP_LOAD] = {"lw", "ld", "flw", "fld"}, [KEEL_OP_STORE] = {"sw", "sd", "fsw", "fsd"},
    [KEEL_OP_LOAD_U8] = {"lbu", "lbu"},  [KEEL_OP_LOAD_S8] = {"lb", "lb"},  [KEEL_OP_STORE8] = {"sb", "sb"},
    [KEEL_OP_LOAD_U16] = {"lhu", "lhu"}, [KEEL_OP_LOAD_S16] = {"lh", "lh"}, [KEEL_OP_STORE16] = {"sh", "sh"},
    [KEEL_OP_LOAD_U32] = {NULL, "lwu"},  [KEEL_OP_LOAD_S32] = {NULL, "lw"}, [KEEL_OP_STORE32] = {NULL, "sw"},
};

/* The base is a, and the index is b. */
static const struct address_form {
    keel_features features;
    int32_t offset;
    index_kind index;
    uint8_t shift;
    const char *before;
    const char *operand;
} forms[] = {
    {0,   2047,      NONE,   0, "",                                                  "2047({a})"},
    {0,   -2048,     NONE,   0, "",                                                  "-2048({a})"},
    {0,   2048,      NONE,   0, "lui t6,1; add t6,t6,{a}",                           "-2048(t6)"},
    {0,   INT32_MIN, NONE,   0, "lui t6,0x80000; add t6,t6,{a}",                     "(t6)"},
    {0,   INT32_MAX, NONE,   0, "li t6,1; slli t6,t6,31; add t6,t6,{a}",             "-1(t6)"},
    {0,   8,         WIDE,   0, "add t6,{b},{a}",                                    "8(t6)"},
    {0,   0,         WIDE,   3, "slli t6,{b},3; add t6,t6,{a}",                      "(t6)"},
    {0,   -4,        NARROW, 2, "slli t6,{b},32; srli t6,t6,30; add t6,t6,{a}",      "-4(t6)"},
    {0,   0x3004,    WIDE,   0, "add t5,{b},{a}; lui t6,3; add t6,t6,t5",            "4(t6)"},
    {ZBA, 0,         WIDE,   1, "sh1add t6,{b},{a}",                                 "(t6)"},
    {ZBA, 0,         WIDE,   2, "sh2add t6,{b},{a}",                                 "(t6)"},
    {ZBA, 0,         WIDE,   3, "sh3add t6,{b},{a}",                                 "(t6)"},
    {ZBA, 0,         NARROW, 0, "add.uw t6,{b},{a}",                                 "(t6)"},
    {ZBA, 0,         NARROW, 1, "sh1add.uw t6,{b},{a}",                              "(t6)"},
    {ZBA, 0,         NARROW, 2, "sh2add.uw t6,{b},{a}",                              "(t6)"},
    {ZBA, 0x1000,    NARROW, 3, "sh3add.uw t5,{b},{a}; lui t6,1; add t6,t6,t5",      "(t6)"},
};
/* clang-format on */

static void check_access(keel_op op, keel_type type, const struct address_form *form, bool traps)
{
    const keel_rule *rule = rule_of(op, type);
    const uint32_t encoding = rule->encoding | (traps ? KEEL_MAY_TRAP : 0);
    const char *sign = traps ? "!" : "";
    const char *name = mnemonics[op][type - KEEL_I32];
    cr_assert_not_null(name, "nothing is expected of %s", keel_ops[op].name);
    draw(KEEL_PTR, type);
    const keel_address at = keel_at_index(o.a, form->index == NONE ? KEEL_NO_REG : o.b, form->shift,
                                          form->index == NARROW, form->offset);
    rule->access(buffer, encoding, o.d, at);
    expect("%s; %s%s {d},%s", form->before, sign, name, form->operand);
    if (!rule->store_imm)
        return;

    name += keel_type_is_float(type);
    rule->store_imm(buffer, encoding, 0, at);
    expect("%s; %s%s zero,%s", form->before, sign, name, form->operand);
    rule->store_imm(buffer, encoding, -2, at);
    expect("%s; li t5,-2; %s%s t5,%s", form->before, sign, name, form->operand);
}

static void check_rule(keel_op op, keel_type type)
{
    for (size_t i = 0; i < 4 * KEEL_COUNT(forms); i++)
        if (forms[i / 4].features == buffer->features)
            check_access(op, type, &forms[i / 4], i % 2);
}

Test(memory, every_access_takes_every_address_and_traps_at_its_last_instruction)
{
    for (keel_features features = 0; features <= ZBA; features++) {
        start_with(features, KEEL_WORD_DEFAULT);
        for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
            for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
                if (keel_family_of(op) >= KEEL_FAMILY_LOAD && keel_asm_supports(as, op, type))
                    check_rule(op, type);
        verify();
    }
}

Test(memory, the_scratch_register_outlasts_an_address_that_needs_it, .init = start)
{
    const keel_rule *store = rule_of(KEEL_OP_STORE, KEEL_I64);
    draw(KEEL_PTR, KEEL_PTR);
    store->access(buffer, store->encoding, T5, keel_at_index(o.a, o.b, 0, false, 0x1000));
    expect("fmv.d.x ft11,t5; add t5,{b},{a}; lui t6,1; add t6,t6,t5; fmv.x.d t5,ft11; sd t5,(t6)");
    verify();
}

Test(memory, an_address_writes_its_destination_once, .init = start)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(KEEL_I64, KEEL_I64);
        port->address(buffer, KEEL_I64, o.d, keel_at(o.a, 0));
        expect("?mv {d},{a}");
        port->address(buffer, KEEL_I64, o.d, keel_at_index(o.a, o.b, 3, false, 0));
        expect("slli t6,{b},3; add {d},t6,{a}");
        port->address(buffer, KEEL_I32, o.d, keel_at_index(o.a, o.b, 0, true, 0));
        expect("add t6,{b},{a}; sext.w {d},t6");
        port->address(buffer, KEEL_I64, SP, keel_at(o.a, 0x1010));
        expect("lui t6,1; add t6,t6,{a}; addi sp,t6,16");
    }
    verify();
}
