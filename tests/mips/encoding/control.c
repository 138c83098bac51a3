/* Conditions, branches and their slots, jump tables, and the addresses of labels and symbols. */
#include "dialect.h"

TestSuite(control, .init = start);

/* ---- Tests ---- */

/* What leaves an outcome in the register %s, and whether the test holds when that is zero. */
typedef struct integer_case {
    keel_cond cond;
    bool has_imm;
    bool holds_if_zero;
    int64_t imm;
    const char *before, *mnemonic, *operands;
    const char *branch; /* if it needs no outcome */
} integer_case;

/* clang-format off */
static const integer_case integer_cases[] = {
    {KEEL_EQ,  false, true,  0,      "", "xor", "{a},{b}", "beq {a},{b},"},
    {KEEL_NE,  false, false, 0,      "", "xor", "{a},{b}", "bne {a},{b},"},
    {KEEL_EQ,  true,  true,  65535,  "", "xori", "{a},65535", "li $1,65535; beq {a},$1,"},
    {KEEL_NE,  true,  false, -1,     "", D "addiu", "{a},1", "li $1,-1; bne {a},$1,"},
    {KEEL_NE,  true,  false, 65536,  "lui $1,0xffff", D "addu", "{a},$1", "lui $1,1; bne {a},$1,"},
    {KEEL_LT,  false, false, 0,      "", "slt", "{a},{b}", NULL},
    {KEEL_GE,  false, true,  0,      "", "slt", "{a},{b}", NULL},
    {KEEL_GT,  false, false, 0,      "", "slt", "{b},{a}", NULL},
    {KEEL_LE,  false, true,  0,      "", "slt", "{b},{a}", NULL},
    {KEEL_ULT, false, false, 0,      "", "sltu", "{a},{b}", NULL},
    {KEEL_UGE, false, true,  0,      "", "sltu", "{a},{b}", NULL},
    {KEEL_UGT, false, false, 0,      "", "sltu", "{b},{a}", NULL},
    {KEEL_ULE, false, true,  0,      "", "sltu", "{b},{a}", NULL},
    {KEEL_LT,  true,  false, 0,      "", "slti", "{a},0", "bltz {a},"},
    {KEEL_GE,  true,  true,  0,      "", "slti", "{a},0", "bgez {a},"},
    {KEEL_GT,  true,  true,  0,      "", "slti", "{a},1", "bgtz {a},"},
    {KEEL_LE,  true,  false, 0,      "", "slti", "{a},1", "blez {a},"},
    {KEEL_LT,  true,  false, -32768, "", "slti", "{a},-32768", NULL},
    {KEEL_GE,  true,  true,  32768,  "li $1,32768", "slt", "{a},$1", NULL},
    {KEEL_GT,  true,  false, 32767,  "li $1,32767", "slt", "$1,{a}", NULL},
    {KEEL_LE,  true,  false, -1,     "", "slti", "{a},0", NULL},
    {KEEL_UGE, true,  true,  -1,     "", "sltiu", "{a},-1", NULL},
    {KEEL_UGT, true,  true,  32766,  "", "sltiu", "{a},32767", NULL},
    {KEEL_ULE, true,  true,  -1,     "li $1,-1", "sltu", "$1,{a}", NULL},
    {KEEL_NO_BITS,  false, true,  0,       "", "and", "{a},{b}", NULL},
    {KEEL_ANY_BITS, true,  false, 0x8001,  "", "andi", "{a},0x8001", NULL},
    {KEEL_NO_BITS,  true,  true,  0x1ffff, "", D "ext", "{a},0,17", NULL},
    {KEEL_ANY_BITS, true,  false, -2,      "li $1,-2", "and", "{a},$1", NULL},
};

/* The comparison, and whether the test holds when it does. */
static const struct {
    const char *name;
    bool holds;
} float_cases[] = {
    [KEEL_EQ] = {"eq", true},    [KEEL_NE] = {"eq", false},   [KEEL_LT] = {"olt", true},
    [KEEL_GE] = {"ult", false},  [KEEL_GT] = {"ule", false},  [KEEL_LE] = {"ole", true},
    [KEEL_ULT] = {"ult", true},  [KEEL_UGE] = {"olt", false}, [KEEL_UGT] = {"ole", false},
    [KEEL_ULE] = {"ule", true},
};
/* clang-format on */

static const char *suffix_of(keel_type type)
{
    return type == KEEL_F32 ? ".s" : type == KEEL_F64 ? ".d" : "";
}

/* Between a label and a trap, so that its slot finds nothing. */
static void branch_over_slot(keel_test test)
{
    const keel_label after = keel_asm_label(as);
    bound_label();
    port->branch(buffer, test, after);
    keel_asm_bind(as, after);
    keel_asm_trap(as, KEEL_TRAP_USER);
}

/* `letters` end the moves for when the test holds, and for when it does not. */
static void expect_select(const char *letters, const char *outcome)
{
    if (o.d != o.c && o.d != o.e)
        expect("mov%s {d},{e}", keel_type_is_float(o.result) ? suffix_of(o.result) : "e");
    expect("mov%c%s {d},{%c},%s", letters[o.d == o.c], suffix_of(o.result), o.d == o.c ? 'e' : 'c',
           outcome);
}

static void emit_select(keel_test test)
{
    const uint32_t before = keel_buffer_size(buffer);
    port->select(buffer, test, o.result, (const keel_reg[]){o.d, o.c, o.e});
    check_effects(before, KEEL_BIT(o.a) | KEEL_BIT(o.c) | KEEL_BIT(o.e), KEEL_BIT(o.d));
}

static void expect_outcome(const integer_case *c, const char *reg)
{
    expect("%s; %s %s,%s", c->before, c->mnemonic, reg, c->operands);
}

static void check_integers(const integer_case *c)
{
    const keel_test test = {c->cond, o.type, o.a, c->has_imm ? KEEL_NO_REG : o.b, c->imm};
    branch_over_slot(test);
    if (!c->branch)
        expect_outcome(c, "$1");
    expect("%s.+8; nop; !trap", c->branch ? c->branch : c->holds_if_zero ? "beqz $1," : "bnez $1,");

    emit_select(test);
    expect_outcome(c, "$1");
    expect_select(c->holds_if_zero ? "zn" : "nz", "$1");
    if (o.result != KEEL_I32)
        return;

    port->compare(buffer, test, o.d);
    expect_outcome(c, "{d}");
    if (c->holds_if_zero || strncmp(c->mnemonic, "slt", 3) != 0)
        expect("%s", c->holds_if_zero ? "sltiu {d},{d},1" : "sltu {d},$0,{d}");
}

static void check_against_zero(keel_cond cond)
{
    const keel_test test = {cond, o.type, o.a, KEEL_NO_REG, 0};
    branch_over_slot(test);
    expect("%s {a},.+8; nop; !trap", cond == KEEL_EQ ? "beqz" : "bnez");
    emit_select(test);
    expect("%s", o.a == o.d ? "move $1,{a}" : "");
    expect_select(cond == KEEL_EQ ? "zn" : "nz", o.a == o.d ? "$1" : "{a}");
    if (o.result != KEEL_I32)
        return;
    port->compare(buffer, test, o.d);
    expect("%s", cond == KEEL_EQ ? "sltiu {d},{a},1" : "sltu {d},$0,{a}");
}

static void check_floats(keel_cond cond)
{
    const keel_test test = {cond, o.type, o.a, o.b, 0};
    const char *name = float_cases[cond].name;
    const char *letters = float_cases[cond].holds ? "tf" : "ft";
    branch_over_slot(test);
    expect("c.%s%s {a},{b}; bc1%c .+8; nop; !trap", name, suffix_of(o.type), letters[0]);
    emit_select(test);
    expect("c.%s%s {a},{b}", name, suffix_of(o.type));
    expect_select(letters, "$fcc0");
    if (o.result != KEEL_I32)
        return;
    port->compare(buffer, test, o.d);
    expect("c.%s%s {a},{b}; li {d},1; mov%c {d},$0,$fcc0", name, suffix_of(o.type), letters[1]);
}

Test(control, every_condition_has_its_instructions_in_branch_select_and_compare)
{
    static const keel_type types[] = {KEEL_I32, WORD_TYPE, KEEL_F32, KEEL_F64};
    for (uint32_t i = 0; i < 128; i++) {
        draw(types[i % 4], types[i / 4 % 4]);
        if (keel_type_is_float(o.type)) {
            for (keel_cond cond = 0; cond <= KEEL_ULE; cond++)
                check_floats(cond);
            continue;
        }
        for (size_t row = 0; row < KEEL_COUNT(integer_cases); row++)
            check_integers(&integer_cases[row]);
        check_against_zero(KEEL_EQ);
        check_against_zero(KEEL_NE);
    }
    verify();
}

/* ---- Delay slots ---- */

Test(control, a_slot_takes_an_earlier_instruction_that_the_test_does_not_need)
{
    const keel_label top = bound_label();
    keel_asm_load(as, KEEL_OP_LOAD_U8, KEEL_I32, S0, keel_at(S0, 0));
    keel_asm_const(as, KEEL_I32, V0, 7);
    keel_asm_branch(as, KEEL_LT, KEEL_I32, V0, V1, top);
    expect("li $2,7; slt $1,$2,$3; bnez $1,.-8; lbu $16,0($16)");
    verify();
}

Test(control, nothing_moves_that_shares_hi_and_lo_or_memory_with_what_the_test_needs)
{
    const keel_label top = bound_label();
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_asm_binary(as, KEEL_OP_RAW_UDIV, KEEL_I32, S0, S0, S0);
    keel_asm_binary(as, KEEL_OP_MUL, KEEL_I32, V0, V0, V0);
    keel_asm_branch_imm(as, KEEL_NE, KEEL_I32, V0, 0, top);
    expect("!trap; divu $0,$16,$16; mflo $16; mul $2,$2,$2; bnez $2,.-16; nop");
    keel_asm_store(as, KEEL_OP_STORE8, KEEL_I32, S0, keel_at(S0, 0));
    keel_asm_load(as, KEEL_OP_LOAD_U8, KEEL_I32, V0, keel_at(A0, 0));
    keel_asm_branch_imm(as, KEEL_NE, KEEL_I32, V0, 0, top);
    expect("sb $16,0($16); lbu $2,0($4); bnez $2,.-32; nop");
    verify();
}

Test(control, or_else_it_takes_the_first_of_the_target_and_the_branch_is_likely)
{
    static const char *const names[] = {"beqzl", "bnezl", "bltzl", "bgezl", "bgtzl", "blezl"};
    const keel_label top = bound_label();
    keel_asm_const(as, KEEL_I32, V0, 7);
    expect("li $2,7");
    for (keel_cond cond = 0; cond < KEEL_COUNT(names); cond++) {
        keel_asm_branch_imm(as, cond, KEEL_I32, V0, 0, top);
        expect("%s $2,.%+d; li $2,7", names[cond], 4 - here());
    }
    for (keel_cond cond = KEEL_EQ; cond <= KEEL_NE; cond++) {
        keel_asm_branch(as, cond, KEEL_F32, F0, F0, top);
        expect("c.eq.s $f0,$f0; bc1%cl .%+d; li $2,7", "tf"[cond], -here());
    }
    keel_asm_jump(as, top);
    expect("b .%+d; li $2,7", 4 - here());
    verify();
}

/* ---- Reach ---- */

/* A jump backwards over `distance`, which starts with a trap. */
static void check_jump(int32_t distance)
{
    const keel_label top = bound_label();
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect("!trap");
    pad((uint32_t)distance - 4);
    bound_label();
    keel_asm_jump(as, top);
}

Test(control, a_jump_beyond_its_reach_goes_through_a_veneer)
{
    const int32_t reach = (1 << 17) - 8;
    check_jump(reach);
    expect("b .%+d; nop", -reach);
    verify();

    start();
    check_jump(reach + 4);
    expect("b .+8; nop; move $1,$31");
    expect_far("$25", -here(), true);
    expect("jr $25; move $31,$1");
    verify();
}

/* `distance` counts from what the nal leaves in ra. */
static void check_label_address(int32_t distance)
{
    const keel_label label = keel_asm_label(as);
    draw(KEEL_PTR, KEEL_PTR);
    if (distance < 0) {
        keel_asm_bind(as, label);
        pad((uint32_t)-distance - 12);
    }
    keel_asm_label_address(as, o.d, label);
    expect("move $1,$31");
    if (keel_fits_signed(distance, 16))
        expect("nal; " D "addiu {d},$31,%d", distance);
    else
        expect_far("{d}", distance + (distance < 0 ? 8 : 16), true);
    expect("move $31,$1");
    if (distance > 0) {
        pad((uint32_t)distance - 4);
        keel_asm_bind(as, label);
    }
}

Test(control, the_address_of_a_label_is_one_add_exactly_when_that_reaches)
{
    for (int32_t step = -4; step <= 4; step += 4) {
        check_label_address(-32768 + step);
        check_label_address(32764 + step);
        verify();
        start();
    }
    keel_asm_free(as);
}

Test(control, a_relocation_refuses_what_it_cannot_reach)
{
    const keel_reloc_kind *branch = &port->machine->reloc_kinds[0], *far = branch + 1;
    const keel_addr site = 0x80010000;
    uint8_t bytes[16] = {0};
    cr_assert(branch->apply(bytes, site, site + 0x20000) &&
              branch->apply(bytes, site, site - 0x1fffc));
    cr_assert_not(branch->apply(bytes, site, site + 0x20004));
    cr_assert_not(branch->apply(bytes, site, site - 0x20000));
    cr_assert(far->apply(bytes, site, site + 0x7fff8004) &&
              far->apply(bytes, site, site - 0x80007ff8));
    cr_assert_eq(far->apply(bytes, site, site + 0x7fff8008), !IS_WIDE);
    cr_assert_eq(far->apply(bytes, site, site - 0x80007ffc), !IS_WIDE);
}

/* ---- Jumps and calls ---- */

Test(control, a_jump_table_is_of_offsets_from_where_pc_is_read)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        emit_jump_table();
        expect("move $1,$31; nal; sll {a},{a},2; " D "addu {a},{a},$31; lw {a},20({a})");
        expect(D "addu {a},{a},$31; jr {a}; move $31,$1; .word 32; .word -12; .word 32");
    }
    verify();
}

Test(control, a_callee_is_reached_directly_or_with_its_address_in_t9)
{
    const keel_callee self = {.reg = KEEL_NO_REG};
    const keel_callee import = {.symbol = keel_asm_import(as, "puts", "(ptr) -> i32"),
                                .reg = KEEL_NO_REG,
                                .imported = true};
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(KEEL_PTR, KEEL_PTR);
        port->symbol_address(buffer, o.a, i % 2 ? import : self);
        expect("move $1,$31");
        expect_far("{a}", (i % 2 ? CELLS : 0) - here(), i % 2 == 0);
        port->call(buffer, self);
        port->tail_call(buffer, NULL, 0, self);
        expect("move $31,$1; bal .-%d; nop; b .-%d; nop", here() + 4, here() + 12);

        keel_asm_const(as, KEEL_I32, A0, 7);
        port->call(buffer, import);
        expect_far("$25", CELLS - here(), false);
        port->tail_call(buffer, NULL, 0, import);
        expect("jalr $25; li $4,7; move $1,$31");
        expect_far("$25", CELLS - here(), false);
        expect("jr $25; move $31,$1");

        port->call(buffer, (keel_callee){.reg = o.a});
        keel_asm_jump_reg(as, o.a);
        expect("jalr {a}; move $25,{a}; jr {a}; move $25,{a}");
    }
    verify();
}
