/* Loads, stores and addresses. */
#include "dialect.h"

TestSuite(memory, .init = start_sparc);

/* clang-format off */
/* For i32, i64, f32 and f64. */
static const char *const mnemonics[KEEL_OP_COUNT][4] = {
    [KEEL_OP_LOAD] = {LOAD_I32, "ldx", "ld", "ldd"}, [KEEL_OP_STORE] = {"st", "stx", "st", "std"},
    [KEEL_OP_LOAD_U8] = {"ldub", "ldub"},  [KEEL_OP_LOAD_S8] = {"ldsb", "ldsb"},
    [KEEL_OP_LOAD_U16] = {"lduh", "lduh"}, [KEEL_OP_LOAD_S16] = {"ldsh", "ldsh"},
    [KEEL_OP_LOAD_U32] = {NULL, "lduw"},   [KEEL_OP_LOAD_S32] = {NULL, "ldsw"},
    [KEEL_OP_STORE8] = {"stb", "stb"},     [KEEL_OP_STORE16] = {"sth", "sth"},
    [KEEL_OP_STORE32] = {NULL, "st"},
};

typedef enum index_kind { NONE, WIDE, NARROW } index_kind;

#define SLL BY_WIDTH("sllx", "sll")

/* The base is a, and the index is b. */
static const struct address_form {
    int32_t offset;
    index_kind index;
    uint8_t shift;
    const char *before;
    const char *rs1, *operand;
} forms[] = {
    {0,         NONE,   0, "",                                     "{a}", "0"},
    {4095,      NONE,   0, "",                                     "{a}", "4095"},
    {-4096,     NONE,   0, "",                                     "{a}", "-4096"},
    {4096,      NONE,   0, "sethi %hi(4096),%g5",                  "{a}", "%g5"},
    {INT32_MAX, NONE,   0, "sethi 0x1fffff,%g5; or %g5,0x3ff,%g5", "{a}", "%g5"},
    {INT32_MIN, NONE,   0, BY_WIDTH("sethi 0x1fffff,%g5; xor %g5,-1024,%g5", "sethi 0x200000,%g5"),
                                                                   "{a}", "%g5"},
    {0,         WIDE,   0, "",                                     "{a}", "{b}"},
    {0,         WIDE,   3, SLL " {b},3,%g5",                       "{a}", "%g5"},
    {-8,        WIDE,   0, "add {a},{b},%g5",                      "%g5", "-8"},
    {0,         NARROW, 0, BY_WIDTH("clruw {b},%g5", ""),          "{a}", BY_WIDTH("%g5", "{b}")},
    {8,         NARROW, 1, BY_WIDTH("clruw {b},%g5; sllx %g5,1,%g5", "sll {b},1,%g5")
                           "; add {a},%g5,%g5",                    "%g5", "8"},
    {0x10000,   WIDE,   2, SLL " {b},2,%g5; add {a},%g5,%g5; sethi %hi(0x10000),%g1",
                                                                   "%g5", "%g1"},
};
/* clang-format on */

static keel_address address_of(const struct address_form *form)
{
    return keel_at_index(o.a, form->index == NONE ? KEEL_NO_REG : o.b, form->shift,
                         form->index == NARROW, form->offset);
}

/* The value of a store takes %g1, so its address cannot. */
static void check_store_imm(const keel_rule *rule, const char *mnemonic,
                            const struct address_form *form, int32_t imm)
{
    const bool is_summed = imm && strcmp(form->operand, "%g1") == 0;
    rule->store_imm(buffer, rule->encoding | KEEL_MAY_TRAP, imm, address_of(form));
    expect("%s; %s", form->before, is_summed ? "add %g5,%g1,%g5" : "");
    if (imm)
        expect("mov %d,%%g1", imm);
    expect("!%s %%g%d,[%s+%s]", mnemonic, imm != 0, form->rs1, is_summed ? "%g0" : form->operand);
}

static void check_access(keel_op op, keel_type type, const struct address_form *form, bool traps)
{
    const keel_rule *rule = rule_of(op, type);
    const char *mnemonic = mnemonics[op][keel_asm_machine_type(keel_asm_head_of(as), type) - 1];
    cr_assert_not_null(mnemonic, "nothing is expected of %s", keel_ops[op].name);
    draw(KEEL_PTR, type);
    rule->access(buffer, rule->encoding | (traps ? KEEL_MAY_TRAP : 0), o.d, address_of(form));
    expect("%s", form->before);
    expect(keel_family_of(op) == KEEL_FAMILY_LOAD ? "%s%s [%s+%s],{d}" : "%s%s {d},[%s+%s]",
           traps ? "!" : "", mnemonic, form->rs1, form->operand);
    if (rule->store_imm)
        check_store_imm(rule, mnemonic, form, traps ? 0 : -2);
}

#if ARCH != V8
static void check_swapped(keel_op op, keel_type type, const char *mnemonic)
{
    const keel_rule *rule = rule_of(op, type);
    const char *const addresses[] = {"{a}", "%g5", "{a}+{b}"};
    cr_assert(rule->takes & KEEL_SWAPPED);
    for (int32_t i = 0; i < 3; i++) {
        draw(KEEL_PTR, type);
        rule->access(buffer, rule->encoding | KEEL_SWAPPED | KEEL_MAY_TRAP, o.d,
                     keel_at_index(o.a, i == 2 ? o.b : KEEL_NO_REG, 0, false, i == 1 ? -8 : 0));
        expect("%s", i == 1 ? "add {a},-8,%g5" : "");
        expect(keel_family_of(op) == KEEL_FAMILY_LOAD ? "!%sa [%s]0x88,{d}" : "!%sa {d},[%s]0x88",
               mnemonic, addresses[i]);
    }
}

Test(memory, a_swapped_access_goes_through_the_little_endian_address_space)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_PTR; type++)
            if (keel_family_of(op) >= KEEL_FAMILY_LOAD && keel_asm_supports(as, op, type) &&
                keel_access_size(op, type, 8) > 1)
                check_swapped(op, type, mnemonics[op][type - KEEL_I32]);
    verify();
}

#define TEST_ADDRESS(mask) "add %l0,8,%g5; btst " #mask ",%g5; "
#define ENTER_COPIER BY_WIDTH("stx", "st") " %g1,[" CROSSING "+8]"
#define LEAVE_COPIER \
    LOAD_WORD " [" CROSSING "+8],%g1; jmp %g1+4; add %sp," BY_WIDTH("2207", "72") ",%g5"

static void emit_unaligned(keel_op op, keel_type type, keel_reg reg, uint32_t flags)
{
    const keel_rule *rule = rule_of(op, type);
    cr_assert(rule->takes & KEEL_UNALIGNED);
    rule->access(buffer, rule->encoding | KEEL_UNALIGNED | flags, reg, keel_at(L0, 8));
}

Test(memory, unaligned_loads_share_what_copies_their_bytes)
{
    emit_unaligned(KEEL_OP_LOAD, KEEL_I32, O0, KEEL_SWAPPED | KEEL_MAY_TRAP);
    expect("%s", TEST_ADDRESS(3) "be,a .+72; !" LOAD_I32 "a [%g5]0x88,%o0");
    expect("%s", "bne,a .+16; rd %pc,%g1; !" LOAD_I32 "a [%g5]0x88,%o0; ba,a .+52");
    const int32_t copier = here();
    expect("%s", ENTER_COPIER);
    for (int at = 0; at < 4; at++)
        expect("!ldub [%%g5+%d],%%g1; stb %%g1,[%s+%d]", at, CROSSING, at);
    expect("%s", LEAVE_COPIER);

    emit_unaligned(KEEL_OP_LOAD, KEEL_F32, D0, KEEL_MAY_TRAP);
    expect("%s", TEST_ADDRESS(3));
    expect("bne,a .%d; rd %%pc,%%g1; !ld [%%g5],%%f%d", copier - here(), BY_WIDTH(1, 0));
    verify();
}

Test(memory, unaligned_stores_share_what_writes_the_last_byte_first)
{
    emit_unaligned(KEEL_OP_STORE, KEEL_F64, D0, KEEL_SWAPPED | KEEL_MAY_TRAP);
    expect("%s", TEST_ADDRESS(7) "be,a .+112; !stda %f0,[%g5]0x88; std %f0,[" CROSSING "]");
    expect("%s", "bne,a .+12; rd %pc,%g1; ba,a .+92");
    const int32_t copier = here();
    expect("%s", ENTER_COPIER "; !ldub [%g5+0],%g1; !stb %g1,[%g5+0]");
    for (int at = 7; at >= 0; at--)
        expect("ldub [%s+%d],%%g1; !stb %%g1,[%%g5+%d]", CROSSING, 7 - at, at);
    expect("%s", LEAVE_COPIER);

    emit_unaligned(KEEL_OP_STORE, KEEL_F64, D0 + 1, KEEL_SWAPPED | KEEL_MAY_TRAP);
    expect("%s", TEST_ADDRESS(7) "be,a .+20; !stda %f2,[%g5]0x88; std %f2,[" CROSSING "]");
    expect("bne,a .%d; rd %%pc,%%g1", copier - here());
    verify();
}
#endif

Test(memory, every_access_takes_every_address_and_traps_at_its_last_instruction)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if (keel_family_of(op) >= KEEL_FAMILY_LOAD && keel_asm_supports(as, op, type))
                for (size_t i = 0; i < 4 * KEEL_COUNT(forms); i++)
                    check_access(op, type, &forms[i / 4], i % 2);
    verify();
}

Test(memory, an_address_is_the_sum_that_an_access_would_take)
{
    for (size_t i = 0; i < KEEL_COUNT(forms); i++) {
        draw(KEEL_PTR, KEEL_PTR);
        keel_asm_load_address(as, o.d, address_of(&forms[i]));
        expect("%s; add %s,%s,{d}", forms[i].before, forms[i].rs1, forms[i].operand);
    }
    draw(KEEL_I32, KEEL_I32);
    port->address(buffer, KEEL_I32, o.d, keel_at_index(o.a, o.b, 0, true, 0));
    expect("add {a},{b},{d}");
    expect_tidy();
    verify();
}

Test(memory, sp_stands_above_the_bias_and_the_reserved_bytes)
{
    keel_asm_load(as, KEEL_OP_LOAD_U8, KEEL_I32, O0, keel_at(SP, 3));
    keel_asm_load_address(as, O0, keel_at(SP, 4096 - SP_OFFSET));
    port->address(buffer, WORD_TYPE, SP, keel_at(SP, -16));
    expect("ldub [%%sp+%d],%%o0", SP_OFFSET + 3);
    expect("%s", "sethi %hi(4096),%g5; add %sp,%g5,%o0; add %sp,-16,%sp");
    verify();
}

Test(memory, the_scratch_register_can_be_stored_at_any_address)
{
    const keel_rule *store = rule_of(KEEL_OP_STORE, KEEL_I32);
    store->access(buffer, store->encoding, G1, keel_at_index(O0, L0, 0, false, 0x10000));
    expect("%s", BY_WIDTH("stx", "st") " %g1,[" CROSSING "]; add %o0,%l0,%g5");
    expect("%s", "sethi %hi(0x10000),%g1; add %g5,%g1,%g5");
    expect("%s", LOAD_WORD " [" CROSSING "],%g1; st %g1,[%g5]");
    verify();
}

#if ARCH != V9
Test(memory, a_double_at_an_odd_word_of_the_stack_moves_in_halves)
{
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_F64, D0 + 1, keel_at(SP, 4));
    keel_asm_store(as, KEEL_OP_STORE, KEEL_F64, D0 + 2, keel_at(SP, 12));
    keel_asm_store(as, KEEL_OP_STORE, KEEL_F64, D0 + 2, keel_at(SP, 16));
    expect("%s", "ld [%sp+92],%f2; ld [%sp+96],%f3; st %f4,[%sp+100]; st %f5,[%sp+104]");
    expect("%s", "std %f4,[%sp+104]");
    verify();
}
#endif
