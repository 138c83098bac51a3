/* Conditions, branches and their reach, jump tables, and the addresses of labels and symbols. */
#include "dialect.h"

TestSuite(control, .init = start);

#define FLOATS(name, operands) name ".{a:f} t6," operands

/* clang-format off */
/* For integers and for floats: what works the test out in t6, and the branch on it. */
static const struct condition {
    const char *value, *branch;
} conditions[KEEL_COND_COUNT][2] = {
    [KEEL_EQ] = {{"xor t6,{a},{b}; seqz t6,t6", "beq {a},{b}"},   {FLOATS("feq", "{a},{b}"), "bnez"}},
    [KEEL_NE] = {{"xor t6,{a},{b}; snez t6,t6", "bne {a},{b}"},   {FLOATS("feq", "{a},{b}"), "beqz"}},
    [KEEL_LT] = {{"slt t6,{a},{b}", "blt {a},{b}"},               {FLOATS("flt", "{a},{b}"), "bnez"}},
    [KEEL_GE] = {{"slt t6,{a},{b}; seqz t6,t6", "bge {a},{b}"},   {FLOATS("fge", "{a},{b}"), "bnez"}},
    [KEEL_GT] = {{"sgt t6,{a},{b}", "bgt {a},{b}"},               {FLOATS("fgt", "{a},{b}"), "bnez"}},
    [KEEL_LE] = {{"sgt t6,{a},{b}; seqz t6,t6", "ble {a},{b}"},   {FLOATS("fle", "{a},{b}"), "bnez"}},
    [KEEL_ULT] = {{"sltu t6,{a},{b}", "bltu {a},{b}"},            {FLOATS("fge", "{a},{b}"), "beqz"}},
    [KEEL_UGE] = {{"sltu t6,{a},{b}; seqz t6,t6", "bgeu {a},{b}"}, {FLOATS("flt", "{a},{b}"), "beqz"}},
    [KEEL_UGT] = {{"sgtu t6,{a},{b}", "bgtu {a},{b}"},            {FLOATS("fle", "{a},{b}"), "beqz"}},
    [KEEL_ULE] = {{"sgtu t6,{a},{b}; seqz t6,t6", "bleu {a},{b}"}, {FLOATS("fgt", "{a},{b}"), "beqz"}},
    [KEEL_NO_BITS] = {{"and t6,{a},{b}; seqz t6,t6", "and t6,{a},{b}; beqz t6"}},
    [KEEL_ANY_BITS] = {{"and t6,{a},{b}; snez t6,t6", "and t6,{a},{b}; bnez t6"}},
};

static const struct {
    keel_cond cond;
    int64_t imm;
    const char *value, *branch;
} immediates[] = {
    {KEEL_EQ,       0,      "seqz {d},{a}",                      "beqz {a}"},
    {KEEL_NE,       -5,     "xori {d},{a},-5; snez {d},{d}",     "li t6,-5; bne {a},t6"},
    {KEEL_LT,       2047,   "slti {d},{a},2047",                 "li t6,2047; blt {a},t6"},
    {KEEL_GT,       0,      "sgtz {d},{a}",                      "bgtz {a}"},
    {KEEL_LE,       9,      "slti {d},{a},10",                   "li t6,9; ble {a},t6"},
    {KEEL_UGT,      -1,     "li t6,-1; sgtu {d},{a},t6",         "li t6,-1; bgtu {a},t6"},
    {KEEL_ULT,      0x1000, "lui t6,1; sltu {d},{a},t6",         "lui t6,1; bltu {a},t6"},
    {KEEL_ANY_BITS, 7,      "andi {d},{a},7; snez {d},{d}",      "andi t6,{a},7; bnez t6"},
};
/* clang-format on */

static void check_condition(keel_cond cond, keel_type type)
{
    const bool is_float = keel_type_is_float(type);
    const struct condition *c = &conditions[cond][is_float];
    draw(type, KEEL_I32);
    const keel_test test = {cond, type, o.a, o.b, 0};
    const keel_label top = bound_label();
    port->compare(buffer, test, T6);
    port->branch(buffer, test, top);
    if (is_float)
        expect("1: %s; %s; %s; %s t6,1b", c->value, strcmp(c->branch, "beqz") ? "" : "seqz t6,t6",
               c->value, c->branch);
    else
        expect("1: %s; %s,1b", c->value, c->branch);
}

Test(control, every_condition_has_its_instructions_in_compare_and_branch)
{
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++)
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
            for (uint32_t i = 0; i < 16 && (keel_conds[cond].types & KEEL_BIT(type)); i++)
                check_condition(cond, type);
    for (size_t i = 0; i < KEEL_COUNT(immediates); i++) {
        draw(KEEL_I64, KEEL_I32);
        const keel_test test = {immediates[i].cond, o.type, o.a, KEEL_NO_REG, immediates[i].imm};
        const keel_label top = bound_label();
        port->compare(buffer, test, o.d);
        port->branch(buffer, test, top);
        expect("1: %s; %s,1b", immediates[i].value, immediates[i].branch);
    }
    verify();
}

Test(control, a_select_needs_a_jump_only_if_it_overwrites_what_it_tests)
{
    for (uint32_t i = 0; i < 4 * DRAWS; i++) {
        const char *move = i % 2 ? "mv" : "fmv.d";
        draw(KEEL_I64, i % 2 ? KEEL_I32 : KEEL_F32);
        port->select(buffer, (keel_test){KEEL_LT, o.type, o.a, o.b, 0}, o.result,
                     (const keel_reg[]){o.d, o.c, o.e});
        if (o.d == o.e)
            expect("bge {a},{b},.+8; %s {d},{c}", move);
        else if (o.d == o.c)
            expect("blt {a},{b},.+8; %s {d},{e}", move);
        else if (o.d == o.a || o.d == o.b)
            expect("blt {a},{b},.+12; mv {d},{e}; j .+8; mv {d},{c}");
        else
            expect("%s {d},{c}; blt {a},{b},.+8; %s {d},{e}", move, move);
    }
    verify();
}

/* ---- Reach ---- */

/* `distance` is what the short form would have to reach. */
static void check_reach(int32_t distance)
{
    const keel_label label = keel_asm_label(as);
    draw(KEEL_I64, KEEL_I64);
    if (distance < 0) {
        keel_asm_bind(as, label);
        pad((uint32_t)-distance);
    }
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_I64, o.a, 0, label);
    if (keel_fits_signed(distance, 13))
        expect("beqz {a},.%+d", distance);
    else
        expect("bnez {a},.+8; j .%+d", distance < 0 ? distance - 4 : distance);
    if (distance > 0) {
        pad((uint32_t)distance - 4);
        keel_asm_bind(as, label);
    }
}

Test(control, a_branch_is_short_exactly_when_that_reaches)
{
    for (int32_t step = -4; step <= 4; step += 4) {
        check_reach(-4096 + step);
        check_reach(4092 + step);
    }
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect("!unimp");
    verify();
}

Test(control, each_relocation_reaches_as_far_as_its_instructions_and_no_further)
{
    static const int64_t ends[][2] = {{-(1 << 20), (1 << 20) - 2},
                                      {INT32_MIN - INT64_C(0x800), INT32_MAX - 0x800}};
    for (uint32_t i = 0; i < 4; i++) {
        const keel_reloc_kind *kind = &port->machine->reloc_kinds[i / 2];
        const int64_t end = ends[i / 2][i % 2];
        keel_write_le32(buffer->cursor, i < 2 ? 0x000000ef : 0x00000097); /* jal ra; auipc ra */
        keel_write_le32(buffer->cursor + 4, 0x00008093);                  /* mv ra, ra */
        cr_assert(kind->apply(buffer->cursor, 0, (keel_addr)end));
        cr_assert_not(kind->apply(buffer->cursor, 0, (keel_addr)(end < 0 ? end - 2 : end + 2)));
        keel_buffer_advance(buffer, buffer->cursor + kind->size);
    }
    expect("jal .-0x100000; jal .+0xffffe");
    expect("auipc ra,0x80000; addi ra,ra,-2048; auipc ra,0x7ffff; addi ra,ra,2047");
    verify();
}

/* ---- Jumps and calls ---- */

Test(control, a_jump_table_is_of_offsets_from_its_own_start)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        emit_jump_table();
        expect("auipc t6,0; slli {a},{a},2; add {a},{a},t6; lw {a},24({a}); add t6,t6,{a}");
        expect("jr 24(t6); .word 12; .word -24; .word 12");
    }
    verify();
}

static void expect_far(const char *reg, bool loads, int32_t distance)
{
    expect("auipc %s,(%d+0x800)>>12&0xfffff", reg, distance);
    if (loads)
        expect("ld %s,%%lo(%d)(%s)", reg, distance, reg);
    else
        expect("addi %s,%s,%%lo(%d)", reg, reg, distance);
}

Test(control, a_callee_is_reached_directly_or_through_its_cell_or_its_register)
{
    const keel_label top = bound_label();
    const keel_callee self = {.reg = KEEL_NO_REG};
    const keel_callee import = {.symbol = keel_asm_import(as, "puts", "(ptr) -> i32"),
                                .reg = KEEL_NO_REG,
                                .imported = true};
    for (uint32_t i = 0; i < 2 * DRAWS; i++) {
        draw(KEEL_PTR, KEEL_PTR);
        port->label_address(buffer, o.a, top);
        expect_far("{a}", false, -here());
        port->symbol_address(buffer, o.a, self);
        expect_far("{a}", false, -here());
        port->symbol_address(buffer, o.a, import);
        expect_far("{a}", true, CELLS - here());
        port->call(buffer, self);
        port->tail_call(buffer, NULL, 0, self);
        expect("jal .-%d; j .-%d", here(), here() + 4);
        port->call(buffer, import);
        expect_far("t6", true, CELLS - here());
        port->call(buffer, (keel_callee){.reg = o.a});
        keel_asm_jump_reg(as, o.a);
        expect("jalr t6; jalr {a}; jr {a}");
    }
    verify();
}
