/* Loads, stores and addresses, aligned or not. */
#include "dialect.h"

TestSuite(memory, .init = start);

/* clang-format off */
/* For i32, i64, f32 and f64. */
static const char *const mnemonics[KEEL_OP_COUNT][4] = {
    [KEEL_OP_LOAD] = {"lw", "ld", "lwc1", "ldc1"},  [KEEL_OP_STORE] = {"sw", "sd", "swc1", "sdc1"},
    [KEEL_OP_LOAD_U8] = {"lbu", "lbu"},             [KEEL_OP_LOAD_S8] = {"lb", "lb"},
    [KEEL_OP_LOAD_U16] = {"lhu", "lhu"},            [KEEL_OP_LOAD_S16] = {"lh", "lh"},
    [KEEL_OP_LOAD_U32] = {NULL, "lwu"},             [KEEL_OP_LOAD_S32] = {NULL, "lw"},
    [KEEL_OP_STORE8] = {"sb", "sb"},                [KEEL_OP_STORE16] = {"sh", "sh"},
    [KEEL_OP_STORE32] = {NULL, "sw"},
};

/* An address, what works it out, and the offset and the base that are left. */
static const struct form {
    bool has_index;
    uint8_t shift;
    bool is_narrow;
    int32_t offset;
    const char *before;
    int32_t kept;
    const char *base;
} forms[] = {
    {false, 0, false, 0,          "", 0, "{a}"},
    {false, 0, false, 32760,      "", 32760, "{a}"},
    {false, 0, false, -32768,     "", -32768, "{a}"},
    {false, 0, false, 32768,      "lui $1,1; " D "addu $1,$1,{a}", -32768, "$1"},
    {false, 0, false, INT32_MIN,  "lui $1,0x8000; " D "addu $1,$1,{a}", 0, "$1"},
    {false, 0, false, 0x7ffffff8, BY_WIDTH("li $1,1; dsll $1,$1,31; d", "lui $1,0x8000; ") "addu $1,$1,{a}", -8, "$1"},
    {true,  0, false, 8,          D "addu $1,{a},{b}", 8, "$1"},
    {true,  3, false, 0,          D "sll $1,{b},3; " D "addu $1,{a},$1", 0, "$1"},
    {true,  0, true,  0,          BY_WIDTH("dext $1,{b},0,32; daddu $1,{a},$1", "addu $1,{a},{b}"), 0, "$1"},
    {true,  2, true,  0x10008,    "lui $1,1; " D "addu $1,$1,{a}; "
                                  BY_WIDTH("dext $25,{b},0,32; dsll $25,$25,2; d", "sll $25,{b},2; ") "addu $1,$1,$25", 8, "$1"},
};
/* clang-format on */

static keel_address address_of(const struct form *f)
{
    return keel_at_index(o.a, f->has_index ? o.b : KEEL_NO_REG, f->shift, f->is_narrow, f->offset);
}

static void expect_access(const struct form *f, const char *mnemonic, const char *reg)
{
    expect("!%s %s,%d(%s)", mnemonic, reg, f->kept, f->base);
}

/* The part with the last byte comes first. */
static void expect_parts(const struct form *f, const char *mnemonic, const char *reg)
{
    expect("!%.2s%c %s,%d(%s)", mnemonic, "lr"[IS_BIG], reg,
           f -> kept + (mnemonic[1] == 'd' ? 7 : 3), f -> base);
    expect("!%.2s%c %s,%d(%s)", mnemonic, "rl"[IS_BIG], reg, f -> kept, f -> base);
}

static void check_aligned(const keel_rule *rule, const char *mnemonic, const struct form *f)
{
    const uint32_t before = keel_buffer_size(buffer);
    rule->access(buffer, rule->encoding | KEEL_MAY_TRAP, o.d, address_of(f));
    expect("%s", f->before);
    expect_access(f, mnemonic, "{d}");
    check_effects(before, KEEL_BIT(o.a) | KEEL_BIT(o.d), *mnemonic == 'l' ? KEEL_BIT(o.d) : 0);
    for (int64_t imm = 0; rule->store_imm && imm < 2; imm++) {
        rule->store_imm(buffer, rule->encoding | KEEL_MAY_TRAP, imm, address_of(f));
        expect("%s; %s", f->before, imm ? "li $25,1" : "");
        expect_access(f, mnemonic, imm ? "$25" : "$0");
    }
}

static void check_unaligned(const keel_rule *rule, const char *mnemonic, const struct form *f)
{
    const uint32_t before = keel_buffer_size(buffer);
    const bool loads = *mnemonic == 'l';
    const char *gathered = loads && o.d == o.a && !*f->before ? "$25" : "{d}";
    rule->access(buffer, rule->encoding | KEEL_MAY_TRAP | KEEL_UNALIGNED, o.d, address_of(f));
    expect("%s", f->before);
    if (!loads) {
        expect_access(f, "lbu", "$25");
        expect_access(f, "sb", "$25");
    }
    expect_parts(f, mnemonic, gathered);
    if (strcmp(mnemonic, "lwu") == 0)
        expect("dext {d},%s,0,32", gathered);
    else if (*gathered == '$')
        expect("move {d},$25");
    check_effects(before, KEEL_BIT(o.a) | KEEL_BIT(o.d), loads ? KEEL_BIT(o.d) : 0);
}

static void check_rule(keel_op op, keel_type type)
{
    const keel_rule rule = port->rule(op, type, 0);
    const bool has_parts = !keel_type_is_float(type) && keel_access_size(op, type, 8) >= 4;
    cr_assert_eq(rule.takes, has_parts ? KEEL_UNALIGNED : 0);
    for (size_t i = 0; i < KEEL_COUNT(forms) * DRAWS / 4; i++) {
        const struct form *f = &forms[i % KEEL_COUNT(forms)];
        draw(KEEL_PTR, type);
        check_aligned(&rule, mnemonics[op][type - KEEL_I32], f);
        if (has_parts)
            check_unaligned(&rule, mnemonics[op][type - KEEL_I32], f);
    }
}

Test(memory, every_access_takes_every_form_of_address)
{
    for (keel_op op = KEEL_OP_LOAD; op <= KEEL_OP_STORE32; op++)
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
            if (rule_of(op, type)->access)
                check_rule(op, type);
    verify();
}

Test(memory, the_last_byte_of_an_unaligned_word_is_in_reach_too)
{
    const keel_rule *rule = rule_of(KEEL_OP_STORE, KEEL_I32);
    rule->store_imm(buffer, rule->encoding | KEEL_UNALIGNED, 0, keel_at(A0, 32765));
    expect("li $1,32765; " D "addu $1,$1,$4; sw%c $0,3($1); sw%c $0,0($1)", "lr"[IS_BIG],
           "rl"[IS_BIG]);
    verify();
}

Test(memory, the_scratch_register_waits_in_lo_if_its_own_store_may_need_it)
{
    const keel_rule *rule = rule_of(KEEL_OP_STORE, KEEL_I32);
    rule->access(buffer, rule->encoding, T9, keel_at(SP, 0x10000));
    expect("lui $1,1; " D "addu $1,$1,$29; sw $25,0($1)");
    rule->access(buffer, rule->encoding, T9, keel_at_index(A0, V0, 1, false, 0x10000));
    expect("mtlo $25; lui $1,1; " D "addu $1,$1,$4; " D "sll $25,$2,1; " D "addu $1,$1,$25");
    expect("mflo $25; sw $25,0($1)");
    verify();
}

Test(memory, an_address_is_summed_in_its_own_type)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(KEEL_PTR, KEEL_PTR);
        port->address(buffer, WORD_TYPE, o.d, keel_at(o.a, 0));
        expect("?move {d},{a}");
        port->address(buffer, WORD_TYPE, o.d, keel_at_index(o.a, o.b, 0, false, -4));
        expect(D "addu {d},{a},{b}; " D "addiu {d},{d},-4");
        port->address(buffer, KEEL_I32, o.d, keel_at_index(o.a, o.b, 2, true, 0x10000));
        expect("sll $1,{b},2; addu {d},{a},$1; lui $1,1; addu {d},{d},$1");
    }
    verify();
}
