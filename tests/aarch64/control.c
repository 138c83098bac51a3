/* Conditions, branches and their reach, jump tables, and the addresses of labels and symbols. */
#include "dialect.h"

TestSuite(control, .init = start);

/* clang-format off */
static const struct {
    int64_t imm;
    const char *order;
    const char *mask;
} immediates[] = {
    {0,         "cmp {a},0",                   "mov w17,0; tst {a},{t}"},
    {0xfff,     "cmp {a},0xfff",               "tst {a},0xfff"},
    {0x3000,    "cmp {a},0x3000",              "tst {a},0x3000"},
    {0x1001,    "mov w17,0x1001; cmp {a},{t}", "mov w17,0x1001; tst {a},{t}"},
    {0xfff000,  "cmp {a},0xfff000",            "tst {a},0xfff000"},
    {0x3000000, "mov w17,3<<24; cmp {a},{t}",  "tst {a},3<<24"},
    {-1,        "cmn {a},1",                   "mov {t},-1; tst {a},{t}"},
    {-0x1000,   "cmn {a},0x1000",              "tst {a},-0x1000"},
    {-0x1001,   "mov {t},-0x1001; cmp {a},{t}", "tst {a},-0x1001"},
};
/* clang-format on */

/* The branch that needs no flags, when a test against zero has one. */
static const char *branch_on_zero(keel_cond cond)
{
    static const char *const texts[KEEL_COND_COUNT][2] = {
        [KEEL_EQ] = {"cbz {a},.", "cbz {a},."},
        [KEEL_NE] = {"cbnz {a},.", "cbnz {a},."},
        [KEEL_LT] = {"tbnz {a},31,.", "tbnz {a},63,."},
        [KEEL_GE] = {"tbz {a},31,.", "tbz {a},63,."},
    };
    return texts[cond][o.type == KEEL_I64];
}

static void check_uses(keel_test test, const char *flags)
{
    const char *code = condition_code(test.cond, test.type);
    const int32_t top = here();
    port->branch(buffer, test, bound_label());
    if (test.rb == KEEL_NO_REG && test.imm == 0 && branch_on_zero(test.cond)) {
        expect("%s", branch_on_zero(test.cond));
    } else {
        expect("%s", flags);
        expect("b.%s .%+d", code, top - here());
    }

    port->select(buffer, test, o.result, (const keel_reg[]){o.d, o.c, o.e});
    expect("%s; %s {d},{c},{e},%s", flags, keel_type_is_float(o.result) ? "fcsel" : "csel", code);
    if (o.result == KEEL_I32) {
        port->compare(buffer, test, o.d);
        expect("%s; cset {d},%s", flags, code);
    }
}

static void check_condition(keel_cond cond)
{
    const bool masks = cond == KEEL_NO_BITS || cond == KEEL_ANY_BITS;
    const keel_test on_regs = {cond, o.type, o.a, o.b, 0};
    if (keel_type_is_float(o.type)) {
        check_uses(on_regs, "fcmp {a},{b}");
        return;
    }
    check_uses(on_regs, masks ? "tst {a},{b}" : "cmp {a},{b}");
    for (size_t i = 0; i < KEEL_COUNT(immediates); i++)
        check_uses((keel_test){cond, o.type, o.a, KEEL_NO_REG, immediates[i].imm},
                   masks ? immediates[i].mask : immediates[i].order);
}

Test(control, every_condition_has_its_code_in_branch_select_and_compare)
{
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++) {
        for (keel_type type = KEEL_I32; type < KEEL_PTR; type++) {
            for (uint32_t i = 0; i < 16 && (keel_conds[cond].types & KEEL_BIT(type)); i++) {
                draw(type, (keel_type)(KEEL_I32 + i % 4));
                check_condition(cond);
            }
        }
    }
    verify();
}

Test(control, a_branch_on_one_bit_is_a_tbz)
{
    for (keel_type type = KEEL_I32; type <= KEEL_I64; type++) {
        for (uint32_t bit = 0; bit < 8 * keel_type_size(type, 8); bit++) {
            const int64_t mask = (int64_t)KEEL_BIT(bit);
            draw(type, type);
            keel_asm_branch_imm(as, KEEL_NO_BITS, type, o.a, mask, bound_label());
            keel_asm_branch_imm(as, KEEL_ANY_BITS, type, o.a, mask, bound_label());
            expect("tbz {a},%u,.; tbnz {a},%u,.", bit, bit);
        }
    }
    verify();
}

/* ---- Reach ---- */

static void expect_far(const char *reg, int32_t distance)
{
    expect("adr %s,.+%u; movz w17,%u,lsl 16", reg, (uint32_t)distance & 0xffff,
           (uint32_t)distance >> 16);
}

static void expect_far_address(const char *reg, int32_t distance)
{
    expect_far(reg, distance);
    expect("add %s,%s,w17,sxtw", reg, reg);
}

typedef struct reference {
    keel_cond cond; /* KEEL_COND_COUNT for the label's address */
    int32_t imm;
    int32_t reach;
    const char *flags, *taken, *opposite;
} reference;

static const reference references[] = {
    {KEEL_GT, 1, 1 << 20, "cmp {a},1", "b.gt ", "b.le "},
    {KEEL_EQ, 0, 1 << 20, "", "cbz {a},", "cbnz {a},"},
    {KEEL_NE, 0, 1 << 20, "", "cbnz {a},", "cbz {a},"},
    {KEEL_LT, 0, 1 << 15, "", "tbnz {a},63,", "tbz {a},63,"},
    {KEEL_NO_BITS, 4, 1 << 15, "", "tbz {a},2,", "tbnz {a},2,"},
    {KEEL_COND_COUNT, 0, 1 << 20, "", "adr {a},", NULL},
};

/* `distance` is what the short form would have to reach. */
static void check_reach(const reference *r, int32_t distance)
{
    const keel_label label = keel_asm_label(as);
    draw(KEEL_I64, KEEL_I64);
    if (distance < 0) {
        keel_asm_bind(as, label);
        pad((uint32_t)-distance - (*r->flags ? 4 : 0));
    }
    if (r->opposite)
        keel_asm_branch_imm(as, r->cond, KEEL_I64, o.a, r->imm, label);
    else
        keel_asm_label_address(as, o.a, label);

    expect("%s", r->flags);
    if (distance >= -r->reach && distance < r->reach)
        expect("%s.%+d", r->taken, distance);
    else if (r->opposite)
        expect("%s.+8; b .%+d", r->opposite, distance < 0 ? distance - 4 : distance);
    else
        expect_far_address("{a}", distance < 0 ? distance : distance + 8);
    if (distance > 0) {
        pad((uint32_t)distance - 4);
        keel_asm_bind(as, label);
    }
}

Test(control, a_reference_to_a_label_is_short_exactly_when_that_reaches)
{
    for (size_t i = 0; i < KEEL_COUNT(references); i++) {
        for (int32_t step = -4; step <= 4; step += 4) {
            check_reach(&references[i], -references[i].reach + step);
            check_reach(&references[i], references[i].reach - 4 + step);
        }
    }
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect("!udf 0");
    verify();
}

Test(control, a_direct_call_reaches_128_mib_and_no_further)
{
    const keel_reloc_kind *kind = &port->machine->reloc_kinds[0];
    const int32_t reach = 1 << 27;
    const int32_t distances[] = {-reach - 4, -reach, 4 - reach, reach - 8, reach - 4, reach};
    cr_assert_str_eq(kind->name, "branch26");
    for (size_t i = 0; i < KEEL_COUNT(distances); i++) {
        keel_write_le32(buffer->cursor, 0x94000000); /* bl . */
        const bool reaches = distances[i] >= -reach && distances[i] < reach;
        cr_assert_eq(kind->apply(buffer->cursor, 0, (keel_addr)distances[i]), reaches);
        keel_buffer_advance(buffer, buffer->cursor + 4);
        expect("bl .%+d", reaches ? distances[i] : 0);
    }
    verify();
}

/* ---- Jumps and calls ---- */

Test(control, jumps_and_traps_follow_the_code_that_shrinks_before_them)
{
    const keel_label top = bound_label();
    const keel_label end = keel_asm_label(as);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_I32, 0, 0, end);
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_buffer_align(buffer, 16);
    keel_asm_jump(as, top);
    keel_asm_jump(as, end);
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_asm_bind(as, end);
    expect("cbz w0,.+28; !udf 0; nop; nop; b .-16; b .+8; !udf 0");
    verify();
}

Test(control, a_jump_table_is_of_offsets_from_its_own_start)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        emit_jump_table();
        expect("adr x16,.+16; ldrsw {a:x},[x16,{a},uxtw 2]; add x16,x16,{a:x}; br x16");
        expect(".word 12; .word -16; .word 12");
    }
    verify();
}

static void expect_import(const char *reg)
{
    expect_far(reg, CELLS - here());
    expect("ldr %s,[%s,w17,sxtw]", reg, reg);
}

Test(control, a_callee_is_reached_directly_or_through_its_cell_or_its_register)
{
    const keel_callee self = {.reg = KEEL_NO_REG};
    const keel_callee import = {.symbol = keel_asm_import(as, "puts", "(ptr) -> i32"),
                                .reg = KEEL_NO_REG,
                                .imported = true};
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(KEEL_PTR, KEEL_PTR);
        port->symbol_address(buffer, o.a, self);
        expect_far_address("{a}", -here());
        port->symbol_address(buffer, o.a, import);
        expect_import("{a}");
        port->call(buffer, self);
        port->tail_call(buffer, NULL, 0, self);
        expect("bl .-%d; b .-%d", here(), here() + 4);
        port->call(buffer, import);
        expect_import("x16");
        expect("blr x16");
        port->tail_call(buffer, NULL, 0, import);
        expect_import("x16");
        expect("br x16");
        port->call(buffer, (keel_callee){.reg = o.a});
        keel_asm_jump_reg(as, o.a);
        expect("blr {a}; br {a}");
    }
    verify();
}
