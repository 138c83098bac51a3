/* Conditions, branches, jump tables, and the addresses of labels and symbols. */
#include "dialect.h"

#include <stdio.h>

/* clang-format off */
static const struct {
    uint32_t imm;
    const char *order;
    const char *mask;
} immediates[] = {
    {0,          "cmp {a},#0",                 "tst {a},#0"},
    {0x3fc,      "cmp {a},#0x3fc",             "tst {a},#0x3fc"},
    {0x80000000, "cmp {a},#0x80000000",        "tst {a},#0x80000000"},
    {0x101,      "movw ip,#0x101; cmp {a},ip", "movw ip,#0x101; tst {a},ip"},
    {0xffffffff, "cmn {a},#1",                 "mvn ip,#0; tst {a},ip"},
    {0xfffffeff, "mvn ip,#0x100; cmp {a},ip",  "mvn ip,#0x100; tst {a},ip"},
};
/* clang-format on */

static void expect_select(keel_test test)
{
    const bool is_float = keel_type_is_float(o.result);
    const char *move = is_float ? "vmov" : "mov";
    char size[8] = "";
    if (is_float)
        snprintf(size, sizeof size, ".%s", keel_type_name(o.result));
    if (o.d == o.c) {
        const keel_cond opposite = keel_cond_negate(test.cond, test.type);
        expect("%s%s%s {d},{e}", move, condition_code(opposite, test.type), size);
        return;
    }
    if (o.d != o.e)
        expect("%s%s {d},{e}", move, size);
    expect("%s%s%s {d},{c}", move, condition_code(test.cond, test.type), size);
}

static void check_uses(keel_test test, const char *flags)
{
    const char *code = condition_code(test.cond, test.type);
    const int32_t top = here();
    port->branch(buffer, test, bound_label());
    expect("%s", flags);
    expect("b%s .%+d", code, top - here());

    port->select(buffer, test, o.result, (const keel_reg[]){o.d, o.c, o.e});
    expect("%s", flags);
    expect_select(test);
    if (o.result == KEEL_I32) {
        port->compare(buffer, test, o.d);
        expect("%s; mov {d},#0; mov%s {d},#1", flags, code);
    }
}

static void check_condition(keel_cond cond)
{
    const keel_test on_regs = {cond, o.type, o.a, o.b, 0};
    const bool masks = cond >= KEEL_NO_BITS;
    if (o.type == KEEL_F32)
        check_uses(on_regs, "vcmp.f32 {a},{b}; vmrs APSR_nzcv,fpscr");
    else if (o.type == KEEL_F64)
        check_uses(on_regs, "vcmp.f64 {a},{b}; vmrs APSR_nzcv,fpscr");
    else
        check_uses(on_regs, masks ? "tst {a},{b}" : "cmp {a},{b}");
    for (size_t i = 0; o.type == KEEL_I32 && i < KEEL_COUNT(immediates); i++)
        check_uses((keel_test){cond, o.type, o.a, KEEL_NO_REG, (int32_t)immediates[i].imm},
                   masks ? immediates[i].mask : immediates[i].order);
}

Test(control, every_condition_has_its_code_in_branch_select_and_compare, .init = start_with_all)
{
    static const keel_type types[] = {KEEL_I32, KEEL_F32, KEEL_F64};
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++) {
        for (uint32_t i = 0; i < 3 * DRAWS; i++) {
            draw(types[i % 3], types[i / 3 % 3]);
            if (keel_has_bit(keel_conds[cond].types, o.type))
                check_condition(cond);
        }
    }
    verify();
}

/* ---- Addresses ---- */

/* `distance` is from the first instruction. With `loads`, the word there is the result. */
static void expect_far(const char *reg, int32_t distance, bool loads)
{
    if (buffer->features & MOVW) {
        const uint32_t word = (uint32_t)distance - 16;
        expect("movw %s,#%u; movt %s,#%u", reg, word & 0xffff, reg, word >> 16);
        expect(loads ? "ldr %s,[pc,%s]" : "add %s,pc,%s", reg, reg);
        return;
    }
    /* Given a negative value to add to pc, the assembler would choose a sub. */
    const uint32_t word = (uint32_t)distance - 8;
    uint32_t top = word >> 24, rotation = top ? 8 : 0;
    for (; top && top % 4 == 0; top /= 4)
        rotation -= 2;
    expect("add %s,pc,#%u,%u", reg, top, rotation);
    expect("add %s,%s,#%u; add %s,%s,#%u", reg, reg, word & 0xff0000, reg, reg, word & 0xff00);
    expect(loads ? "ldr %s,[%s,#%u]" : "add %s,%s,#%u", reg, reg, word & 0xff);
}

/* `distance` is what an adr would have to reach. */
static void check_label_address(int32_t distance)
{
    const int32_t growth = buffer->features & MOVW ? 8 : 12;
    const keel_label label = keel_asm_label(as);
    draw(KEEL_I32, KEEL_I32);
    if (distance <= 0) {
        keel_asm_bind(as, label);
        pad((uint32_t)-distance);
    }
    keel_asm_label_address(as, o.a, label);
    if (distance == 8)
        expect("mov {a},pc");
    else if (distance >= 8 - 1020 && distance <= 8 + 1020)
        expect("adr {a},.%+d", distance);
    else
        expect_far("{a}", distance < 0 ? distance : distance + growth, false);
    if (distance > 0) {
        pad((uint32_t)distance - 4);
        keel_asm_bind(as, label);
    }
}

Test(control, the_address_of_a_label_is_an_adr_exactly_when_that_reaches)
{
    for (keel_features features = 0; features <= MOVW; features++) {
        start_arm(features, KEEL_WORD_DEFAULT);
        for (int32_t distance = -1040; distance <= 1040; distance += 4)
            check_label_address(distance);
        check_label_address(0x123454);
        check_label_address(-0x123454);
        verify();
    }
}

/* ---- Jumps and calls ---- */

Test(control, a_direct_call_reaches_32_mib_and_only_arm_code, .init = start_with_all)
{
    const keel_reloc_kind *kind = &port->machine->reloc_kinds[0];
    const int32_t back = 8 - (1 << 25), ahead = 4 + (1 << 25);
    const int32_t distances[] = {back - 4, back, back + 4, 5, 6, ahead - 4, ahead, ahead + 4};
    cr_assert_str_eq(kind->name, "branch24");
    cr_assert_eq(kind->reach, (uint32_t)-back);
    for (size_t i = 0; i < KEEL_COUNT(distances); i++) {
        keel_write_le32(buffer->cursor, 0xebfffffe); /* bl . */
        const bool reaches = distances[i] >= back && distances[i] <= ahead && distances[i] % 4 == 0;
        cr_assert_eq(kind->apply(buffer->cursor, 0, (keel_addr)distances[i]), reaches);
        keel_buffer_advance(buffer, buffer->cursor + 4);
        expect("bl .%+d", reaches ? distances[i] : 0);
    }
    verify();
}

Test(control, jumps_and_traps_follow_the_code_that_shrinks_before_them)
{
    start_arm(0, KEEL_WORD_DEFAULT);
    const keel_label top = bound_label();
    const keel_label end = keel_asm_label(as);
    keel_asm_label_address(as, 0, end);
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_buffer_align(buffer, 16);
    keel_asm_jump(as, top);
    keel_asm_jump(as, end);
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_asm_bind(as, end);
    expect("adr r0,.+28; !udf #0; nop; nop; b .-16; b .+8; !udf #0");
    verify();
}

Test(control, a_jump_table_is_of_offsets_from_its_second_entry, .init = start_with_all)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        emit_jump_table();
        expect("ldr ip,[pc,{a},lsl #2]; add pc,pc,ip; .word 8; .word -12; .word 8");
    }
    verify();
}

static void check_callees(keel_callee self, keel_callee import)
{
    draw(KEEL_PTR, KEEL_PTR);
    port->symbol_address(buffer, o.a, self);
    expect_far("{a}", -here(), false);
    port->symbol_address(buffer, o.a, import);
    expect_far("{a}", CELLS - here(), true);
    const keel_callee callees[] = {self, import, {.reg = o.a}};
    for (uint32_t i = 0; i < 2 * KEEL_COUNT(callees); i++) {
        const keel_callee callee = callees[i / 2];
        const char *branch = i % 2 ? "bl" : "b";
        if (i % 2)
            port->call(buffer, callee);
        else
            port->tail_call(buffer, NULL, 0, callee);
        if (callee.imported)
            expect_far("ip", CELLS - here(), true);
        if (callee.reg == KEEL_NO_REG && !callee.imported)
            expect("%s .-%d", branch, here());
        else
            expect("%sx %s", branch, callee.imported ? "ip" : "{a}");
    }
}

Test(control, a_callee_is_reached_directly_or_through_its_cell_or_its_register)
{
    for (keel_features features = 0; features <= MOVW; features++) {
        start_arm(features, KEEL_WORD_DEFAULT);
        const keel_symbol puts = keel_asm_import(as, "puts", "(ptr) -> i32");
        for (uint32_t i = 0; i < DRAWS; i++)
            check_callees((keel_callee){.reg = KEEL_NO_REG},
                          (keel_callee){.symbol = puts, .reg = KEEL_NO_REG, .imported = true});
        verify();
    }
}
