/* Conditions, branches and their reach, jump tables, and the addresses of labels and symbols. */
#include "dialect.h"

TestSuite(control, .init = start_sparc);

/* clang-format off */
/* For integers, for floats, and for a register against zero. */
static const char *const codes[KEEL_COND_COUNT][3] = {
    [KEEL_EQ] = {"e", "e", "z"},     [KEEL_NE] = {"ne", "ne", "nz"},
    [KEEL_LT] = {"l", "l", "lz"},    [KEEL_GE] = {"ge", "ge", "gez"},
    [KEEL_GT] = {"g", "g", "gz"},    [KEEL_LE] = {"le", "le", "lez"},
    [KEEL_ULT] = {"lu", "ul"},       [KEEL_UGE] = {"geu", "uge"},
    [KEEL_UGT] = {"gu", "ug", "nz"}, [KEEL_ULE] = {"leu", "ule", "z"},
    [KEEL_NO_BITS] = {"e"},          [KEEL_ANY_BITS] = {"ne"},
};
/* clang-format on */

static bool tests_floats(void)
{
    return keel_type_is_float(o.type);
}

static const char *flags(void)
{
    return tests_floats() ? "%fcc0" : o.type == KEEL_I64 ? "%xcc" : "%icc";
}

static void expect_flags(keel_test test)
{
    const char *mnemonic = test.cond >= KEEL_NO_BITS ? "andcc" : "subcc";
    if (tests_floats())
        expect("fcmp%c {a},{b}", o.type == KEEL_F32 ? 's' : 'd');
    else if (test.rb != KEEL_NO_REG)
        expect("%s {a},{b},%%g0", mnemonic);
    else if (keel_fits_signed(test.imm, 13))
        expect("%s {a},%d,%%g0", mnemonic, (int)test.imm);
    else
        expect("sethi %%hi(%d),%%g5; %s {a},%%g5,%%g0", (int)test.imm, mnemonic);
}

static void expect_flags_for_branch(keel_test test)
{
    expect_flags(test);
    expect("%s", ARCH == V8 && tests_floats() ? "nop" : "");
}

static void check_branch(keel_test test)
{
    const keel_label after = keel_asm_label(as);
    const char *code = codes[test.cond][tests_floats()];
    fence();
    port->branch(buffer, test, after);
    keel_asm_bind(as, after);
    keel_asm_trap(as, KEEL_TRAP_USER);
    if (o.type == KEEL_I64 && test.rb == KEEL_NO_REG && !test.imm && codes[test.cond][2]) {
        expect("br%s,pn {a},.+8", codes[test.cond][2]);
    } else {
        expect_flags_for_branch(test);
        expect("%sb%s%s%s%s .+8", tests_floats() ? "f" : "", code, BY_WIDTH(",pn ", ""),
               BY_WIDTH(flags(), ""), BY_WIDTH(",", ""));
    }
    expect("nop; !unimp 0");
}

static void expect_move_if(keel_cond cond, const char *from)
{
    const char *code = codes[cond][tests_floats()];
    if (ARCH != V8) {
        const char *move = o.result == KEEL_F32 ? "fmovs" : o.result == KEEL_F64 ? "fmovd" : "mov";
        expect("%s%s %s,{%s},{d}", move, code, flags(), from);
        return;
    }
    for (const char *half = o.result == KEEL_F64 ? "eo" : "e"; *half; half++)
        expect("%sb%s,a .+8; %s {%s:%c},{d:%c}", tests_floats() ? "f" : "", code,
               keel_type_is_float(o.result) ? "fmovs" : "mov", from, *half, *half);
}

static void check_select(keel_test test)
{
    port->select(buffer, test, o.result, (const keel_reg[]){o.d, o.c, o.e});
    expect_flags_for_branch(test);
    if (o.d == o.c) {
        expect_move_if(keel_cond_negate(test.cond, test.type), "e");
        return;
    }
    if (o.d != o.e)
        expect("%s", o.result == KEEL_F64
                         ? BY_SET("fmovd {e},{d}", "fmovs {e},{d}; fmovs {e:o},{d:o}")
                     : o.result == KEEL_F32 ? "fmovs {e},{d}"
                                            : "mov {e},{d}");
    expect_move_if(test.cond, "c");
}

static void check_compare(keel_test test)
{
    const bool is_with_zero =
        o.type == KEEL_I32 && test.cond <= KEEL_NE && test.rb == KEEL_NO_REG && !test.imm;
    const char *code = codes[test.cond][tests_floats()];
    port->compare(buffer, test, o.d);
    if (is_with_zero)
        expect("cmp %%g0,{a}");
    else
        expect_flags(test);
    if (o.type == KEEL_I32 && test.cond == (is_with_zero ? KEEL_NE : KEEL_ULT))
        expect("%s", "addx %g0,%g0,{d}");
    else if (o.type == KEEL_I32 && (is_with_zero || test.cond == KEEL_UGE))
        expect("%s", "subx %g0,-1,{d}");
    else if (ARCH == V8)
        expect("clr {d}; %sb%s,a .+8; mov 1,{d}", tests_floats() ? "f" : "", code);
    else
        expect("clr {d}; mov%s %s,1,{d}", code, flags());
}

static void check_condition(keel_cond cond)
{
    static const int64_t immediates[] = {0, 4095, -4096, 4096};
    for (size_t i = 0; i <= (tests_floats() ? 0 : KEEL_COUNT(immediates)); i++) {
        const keel_test test = {cond, o.type, o.a, i ? KEEL_NO_REG : o.b,
                                i ? immediates[i - 1] : 0};
        check_branch(test);
        check_select(test);
        if (o.result == KEEL_I32)
            check_compare(test);
    }
}

Test(control, every_condition_has_its_code_in_branch_select_and_compare)
{
    static const keel_type types[] = {KEEL_I32, WORD_TYPE, KEEL_F32, KEEL_F64};
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++) {
        for (uint32_t i = 0; i < 128; i++) {
            draw(types[i % 4], types[i / 4 % 4]);
            if (keel_has_bit(keel_conds[cond].types, o.type))
                check_condition(cond);
        }
    }
    verify();
}

/* ---- Reach ---- */

typedef enum reference_kind {
    ON_FLAGS,
    ON_REGISTER,
    JUMP,
    JUMP_WITH_SLOT,
    ADDRESS,
} reference_kind;

/* A distance completes `backward` and `forward`, the short forms. The long one starts with
 * `opposite`. */
static const struct reference {
    int32_t reach, size;
    const char *before, *backward, *forward, *slot, *opposite;
} references[] = {
    [ON_FLAGS] = {BY_WIDTH(1 << 20, 1 << 23), 8, "cmp {a},1", BY_WIDTH("bg,pt %icc,", "bg "),
                  BY_WIDTH("bg,pn %icc,", "bg "), "nop", BY_WIDTH("ble,pn %icc,.+20", "ble .+20")},
    [ON_REGISTER] = {1 << 17, 8, "", "brz,pt {a},", "brz,pn {a},", "nop", "brnz,pn {a},.+20"},
    [JUMP] = {1 << 23, 4, "", "ba,a ", "ba,a ", "", ""},
    [JUMP_WITH_SLOT] = {1 << 23, 8, "", "ba ", "ba ", "mov 1,{a}", ""},
};

static void refer(reference_kind kind, keel_label label)
{
    fence();
    if (kind == JUMP_WITH_SLOT)
        keel_asm_const(as, KEEL_I32, o.a, 1);
    if (kind >= JUMP)
        keel_asm_jump(as, label);
    else if (kind == ON_FLAGS)
        keel_asm_branch_imm(as, KEEL_GT, KEEL_I32, o.a, 1, label);
    else
        keel_asm_branch_imm(as, KEEL_EQ, KEEL_I64, o.a, 0, label);
}

/* `distance` is what the short form would have to reach. The label is at a trap, which no slot can
 * take a copy of. */
static void check_reach(reference_kind kind, int32_t distance)
{
    const struct reference *r = &references[kind];
    const keel_label label = keel_asm_label(as);
    draw(KEEL_I32, KEEL_I32);
    if (distance < 0) {
        keel_asm_bind(as, label);
        pad((uint32_t)-distance - (*r->before ? 4 : 0));
    }
    refer(kind, label);
    expect("%s", r->before);
    const int32_t start = here();
    if (distance >= -r->reach && distance < r->reach) {
        expect("%s.%+d; %s", distance < 0 ? r->backward : r->forward, distance, r->slot);
    } else {
        expect("%s; %s; mov %%o7,%%g5", r->opposite, r->slot);
        expect("call .%+d", distance < 0 ? distance - (here() - start) : distance - r->size + 8);
        expect("%s", "mov %g5,%o7");
    }
    if (distance > 0) {
        pad((uint32_t)(distance - r->size));
        keel_asm_bind(as, label);
    }
}

Test(control, a_branch_is_short_exactly_when_that_reaches)
{
    for (reference_kind kind = ON_FLAGS; kind < ADDRESS; kind++) {
        for (int32_t step = 0; step <= 4 && (ARCH == V9 || kind != ON_REGISTER); step += 4) {
            check_reach(kind, -references[kind].reach - step);
            check_reach(kind, references[kind].reach - 4 + step);
        }
    }
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect("!unimp 0");
    verify();
}

/* `distance` counts from where pc is read, for the short form. */
static void check_label_address(int32_t distance)
{
    const int32_t before = BY_SET(0, 4), after = BY_SET(8, 12);
    const keel_label label = keel_asm_label(as);
    draw(KEEL_PTR, KEEL_PTR);
    if (distance < 0) {
        keel_asm_bind(as, label);
        pad((uint32_t)(-distance - before));
    }
    keel_asm_label_address(as, o.d, label);
    expect("%s", READ_PC);
    if (keel_fits_signed(distance, 13)) {
        expect("add %s,%d,{d}; %s", PC, distance, RELEASE_PC);
    } else {
        expect_distance("{d}", distance < 0 ? distance : distance + 8);
        expect("add %s,{d},{d}; %s", PC, RELEASE_PC);
    }
    if (distance > 0) {
        pad((uint32_t)(distance - after));
        keel_asm_bind(as, label);
    }
}

Test(control, the_address_of_a_label_is_one_add_exactly_when_that_reaches)
{
    for (int32_t step = -4; step <= 4; step += 4) {
        check_label_address(-4096 + step);
        check_label_address(4092 + step);
    }
    verify();
}

Test(control, a_relocation_reaches_2_gib_on_sparc64_and_anywhere_on_sparc32)
{
    const int64_t distances[] = {-(1LL << 31) - 8, 4 - (1LL << 31), (1LL << 31) - 8, 1LL << 31};
    const keel_reloc_kind *call = &port->machine->reloc_kinds[0], *far = call + 1;
    for (size_t i = 0; i < KEEL_COUNT(distances); i++) {
        const bool reaches = ARCH != V9 || keel_fits_signed(distances[i], 32);
        uint8_t site[8] = {0};
        cr_assert_eq(call->apply(site, 0, (keel_addr)distances[i]), reaches);
        cr_assert(!reaches || keel_read(site, 4, KEEL_BIG_ENDIAN) == (uint32_t)distances[i] >> 2);
        cr_assert_eq(far->apply(site, 0, (keel_addr)distances[i]), reaches);
    }
}

/* ---- Delay slots ---- */

Test(control, a_slot_takes_an_earlier_instruction_that_the_test_does_not_need)
{
    const keel_label top = bound_label();
    keel_asm_load(as, KEEL_OP_LOAD_U8, KEEL_I32, L0, keel_at(L0, 0));
    keel_asm_const(as, KEEL_I32, O0, 7);
    keel_asm_branch(as, KEEL_LT, KEEL_I32, O0, O5, top);
    expect("%s", "mov 7,%o0; cmp %o0,%o5; " BY_WIDTH("bl,pt %icc,", "bl ") ".-8; ldub [%l0+0],%l0");
    verify();
}

Test(control, or_else_it_takes_the_first_of_the_target_and_is_annulled)
{
    const keel_label top = bound_label();
    keel_asm_load(as, KEEL_OP_LOAD_U8, KEEL_I32, L0, keel_at(L0, 0));
    keel_asm_branch(as, KEEL_LT, KEEL_I32, L0, O5, top);
    expect("%s", "ldub [%l0+0],%l0; cmp %l0,%o5; " BY_WIDTH("bl,a,pt %icc,", "bl,a ") ".-4");
    expect("%s", "ldub [%l0+0],%l0");
    verify();
}

/* ---- Jumps and calls ---- */

Test(control, a_jump_table_is_of_offsets_from_where_pc_is_read)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        emit_jump_table();
        expect("%s", BY_WIDTH("clruw {a},{a}; ", "") READ_PC "; sll {a},2,{a}; add " PC ",{a},{a}");
        expect("%s", LOAD_I32 " [{a}+24],{a}; jmp " PC "+{a}; " BY_SET("nop", RELEASE_PC));
        expect(".word 36; .word %d; .word 36", ARCH == V8PLUS ? 0 : -4);
    }
    verify();
}

static void expect_symbol(const char *reg, bool is_imported)
{
    expect("%s", READ_PC);
    expect_distance(reg, (is_imported ? CELLS : 0) - (here() - 4));
    if (is_imported)
        expect("%s [%s+%s],%s; %s", LOAD_WORD, PC, reg, reg, RELEASE_PC);
    else
        expect("add %s,%s,%s; %s", PC, reg, reg, RELEASE_PC);
}

Test(control, a_callee_is_reached_directly_or_through_its_cell_or_its_register)
{
    const keel_callee self = {.reg = KEEL_NO_REG};
    const keel_callee import = {.symbol = keel_asm_import(as, "puts", "(ptr) -> i32"),
                                .reg = KEEL_NO_REG,
                                .imported = true};
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(KEEL_PTR, KEEL_PTR);
        for (uint32_t is_imported = 0; is_imported < 2; is_imported++) {
            port->symbol_address(buffer, o.a, is_imported ? import : self);
            expect_symbol("{a}", is_imported);
        }
        fence();
        port->call(buffer, self);
        port->tail_call(buffer, NULL, 0, self);
        expect("call .-%d; nop; mov %%o7,%%g5; call .-%d; mov %%g5,%%o7", here(), here() + 12);
        port->call(buffer, import);
        expect_symbol("%g1", true);
        expect("%s", "call %g1; nop");
        port->call(buffer, (keel_callee){.reg = o.a});
        keel_asm_jump_reg(as, o.a);
        expect("call {a}; nop; jmp {a}; nop");
    }
    verify();
}
