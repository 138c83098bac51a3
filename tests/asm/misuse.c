/* Misuse of the assembler gives an error that names the function, the operation and the cause. */
#include "support.h"

static void check_refused(int line, const char *place, const char *cause)
{
    const keel_error *error = keel_asm_error(as);
    cr_assert_null(keel_asm_finish(as), "line %d: accepted", line);
    cr_assert_neq(error->status, KEEL_OK);
    cr_assert(strncmp(error->message, place, strlen(place)) == 0 && strstr(error->message, cause),
              "line %d: \"%s\" is not \"%s...%s\"", line, error->message, place, cause);
    keel_asm_reset(as);
}

/* The statements must end in an error whose message starts with `place` and holds `cause`. */
#define REFUSED(place, cause, ...)             \
    do {                                       \
        __VA_ARGS__;                           \
        check_refused(__LINE__, place, cause); \
    } while (0)

/* The same within a function "f" that has a frame and a bound `label`. */
#define REFUSED_IN_F(place, cause, ...) \
    REFUSED("f: " place ": ", cause, const keel_label label = open_f(); (void)label; __VA_ARGS__)

static keel_label open_f(void)
{
    begin("f");
    keel_asm_enter(as, 0, 0);
    const keel_label label = keel_asm_label(as);
    keel_asm_bind(as, label);
    return label;
}

static bool holds_words(uint32_t reg)
{
    for (uint32_t i = 0; i < registers_for(KEEL_PTR)->count; i++)
        if (nth(KEEL_PTR, i) == reg)
            return true;
    return false;
}

static void check_bad_register(keel_reg bad)
{
    const keel_reg r = temp(0);
    const keel_type t = KEEL_PTR;
    const char *const why = "register";
    REFUSED_IN_F("copy", why, keel_asm_move(as, t, bad, r));
    REFUSED_IN_F("copy", why, keel_asm_move(as, t, r, bad));
    REFUSED_IN_F("const", why, keel_asm_const(as, t, bad, 1));
    REFUSED_IN_F("neg", why, keel_asm_unary(as, KEEL_OP_NEG, t, bad, r));
    REFUSED_IN_F("neg", why, keel_asm_unary(as, KEEL_OP_NEG, t, r, bad));
    REFUSED_IN_F("add", why, keel_asm_binary(as, KEEL_OP_ADD, t, bad, r, r));
    REFUSED_IN_F("add", why, keel_asm_binary(as, KEEL_OP_ADD, t, r, bad, r));
    REFUSED_IN_F("add", why, keel_asm_binary(as, KEEL_OP_ADD, t, r, r, bad));
    REFUSED_IN_F("add", why, keel_asm_binary_imm(as, KEEL_OP_ADD, t, bad, r, 1));
    REFUSED_IN_F("add", why, keel_asm_binary_imm(as, KEEL_OP_ADD, t, r, bad, 1));
    REFUSED_IN_F("load", why, keel_asm_load(as, KEEL_OP_LOAD, t, bad, keel_at(r, 0)));
    REFUSED_IN_F("store", why, keel_asm_store(as, KEEL_OP_STORE, t, bad, keel_at(r, 0)));
    REFUSED_IN_F("load_address", why, keel_asm_load_address(as, bad, keel_at(r, 0)));
    REFUSED_IN_F("symbol_address", why, keel_asm_symbol_address(as, bad, (keel_symbol){0}));
    REFUSED_IN_F("label_address", why, keel_asm_label_address(as, bad, label));
    REFUSED_IN_F("compare", why, keel_asm_compare(as, KEEL_EQ, t, bad, r, r));
    REFUSED_IN_F("compare", why, keel_asm_compare(as, KEEL_EQ, t, r, bad, r));
    REFUSED_IN_F("compare", why, keel_asm_compare(as, KEEL_EQ, t, r, r, bad));
    REFUSED_IN_F("select", why, keel_asm_select(as, t, bad, r, r, r));
    REFUSED_IN_F("select", why, keel_asm_select(as, t, r, bad, r, r));
    REFUSED_IN_F("select", why, keel_asm_select(as, t, r, r, bad, r));
    REFUSED_IN_F("select", why, keel_asm_select(as, t, r, r, r, bad));
    REFUSED_IN_F("branch", why, keel_asm_branch(as, KEEL_EQ, t, bad, r, label));
    REFUSED_IN_F("branch", why, keel_asm_branch(as, KEEL_EQ, t, r, bad, label));
    REFUSED_IN_F("branch", why, keel_asm_branch_imm(as, KEEL_EQ, t, bad, 1, label));
    REFUSED_IN_F("jump_reg", why, keel_asm_jump_reg(as, bad));
    REFUSED_IN_F("jump_table", why, keel_asm_jump_table(as, bad, &label, 1));
    REFUSED_IN_F("call", why, keel_asm_call_reg(as, bad));
    REFUSED_IN_F("call", why, keel_asm_call_reg_with(as, bad, "()", NULL, 0));
    REFUSED_IN_F("call", why, keel_asm_call_reg_with(as, r, "(ptr, ptr)", KEEL_REGS(r, bad)));
    REFUSED_IN_F("return", why, keel_asm_return(as, KEEL_REGS(bad)));
    if (bad != KEEL_NO_REG) {
        REFUSED_IN_F("call", why, keel_asm_call_with(as, (keel_symbol){0}, KEEL_REGS(r, r, bad)));
        REFUSED_IN_F("receive", why, keel_asm_receive(as, KEEL_REGS(r, bad)));
    }
}

ASM_TEST(misuse, a_register_that_is_missing_reserved_or_of_another_class_is_refused_everywhere)
{
    for (uint32_t reg = 0; reg <= UINT8_MAX; reg++)
        if (!holds_words(reg))
            check_bad_register((keel_reg)reg);
}

ASM_TEST(misuse, a_conversion_checks_each_register_against_its_own_type)
{
    if (!keel_asm_supports(as, KEEL_OP_S_TO_F64, KEEL_I32))
        cr_skip_test("this target has no floats");
    const keel_reg r = temp(0);
    const keel_reg x = nth(KEEL_F64, 0);
    REFUSED_IN_F("s_to_f64", "class", keel_asm_unary(as, KEEL_OP_S_TO_F64, KEEL_I32, r, r));
    REFUSED_IN_F("s_to_f64", "class", keel_asm_unary(as, KEEL_OP_S_TO_F64, KEEL_I32, x, x));
    REFUSED_IN_F("compare", "class", keel_asm_compare(as, KEEL_LT, KEEL_F64, x, x, x));
}

static void check_bad_address(keel_address at)
{
    const keel_reg r = temp(0);
    REFUSED_IN_F("load", "address", keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, r, at));
    REFUSED_IN_F("store", "address", keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, r, at));
    REFUSED_IN_F("load_address", "or address", keel_asm_load_address(as, r, at));
}

ASM_TEST(misuse, a_bad_base_index_or_shift_is_refused)
{
    const keel_reg r = temp(0);
    for (uint32_t n = 0; n <= UINT8_MAX; n++) {
        if (!holds_words(n) && n != keel_asm_reg(as, KEEL_ROLE_STACK, KEEL_PTR, 0))
            check_bad_address(keel_at((keel_reg)n, 0));
        if (!holds_words(n) && n != KEEL_NO_REG)
            check_bad_address((keel_address){.base = r, .index = (keel_reg)n});
        if (n > KEEL_MAX_INDEX_SHIFT)
            check_bad_address((keel_address){.base = r, .index = r, .shift = (uint8_t)n});
    }
}

static keel_reg any_register_for(keel_type type)
{
    return type < KEEL_TYPE_COUNT && registers_for(type)->count ? nth(type, 0) : temp(0);
}

/* The calls that take an operation: one for each family, and the binary one with an immediate. */
static void operate(uint32_t which, keel_op op, keel_type type)
{
    const keel_reg r = any_register_for(type);
    if (which == KEEL_FAMILY_UNARY)
        keel_asm_unary(as, op, type, r, r);
    else if (which == KEEL_FAMILY_BINARY)
        keel_asm_binary(as, op, type, r, r, r);
    else if (which == KEEL_FAMILY_LOAD)
        keel_asm_load(as, op, type, r, keel_at(temp(0), 0));
    else if (which == KEEL_FAMILY_STORE)
        keel_asm_store(as, op, type, r, keel_at(temp(0), 0));
    else
        keel_asm_binary_imm(as, op, type, r, r, 1);
}

/* Every type, and some bytes that are none. */
static const uint8_t types[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 33, 65, 255};

ASM_TEST(misuse, an_operation_is_refused_by_the_wrong_call_or_for_a_type_without_support)
{
    for (uint32_t which = 0; which <= KEEL_FAMILY_COUNT; which++) {
        const keel_family family = which == KEEL_FAMILY_COUNT ? KEEL_FAMILY_BINARY : which;
        for (uint32_t n = 0; n <= UINT8_MAX; n++) {
            const keel_op op = (keel_op)n;
            for (size_t t = 0; t < KEEL_COUNT(types); t++) {
                if (op >= KEEL_OP_COUNT || keel_family_of(op) != family)
                    REFUSED("f: ", "not one for this call", open_f(); operate(which, op, types[t]));
                else if (!keel_asm_supports(as, op, types[t]))
                    REFUSED("f: ", "for this type", open_f(); operate(which, op, types[t]));
            }
        }
    }
}

ASM_TEST(misuse, a_condition_is_refused_for_a_type_that_it_does_not_apply_to)
{
    const char *const why = "the condition does not apply";
    for (uint32_t n = 0; n <= UINT8_MAX; n++) {
        const keel_cond cond = (keel_cond)n;
        for (size_t t = 0; t < KEEL_COUNT(types); t++) {
            const keel_type type = types[t];
            const keel_reg r = any_register_for(type);
            if (cond < KEEL_COND_COUNT && type < KEEL_TYPE_COUNT &&
                (keel_conds[cond].types & KEEL_BIT(type)))
                continue;
            REFUSED_IN_F("compare", why, keel_asm_compare(as, cond, type, temp(0), r, r));
            REFUSED_IN_F("branch", why, keel_asm_branch(as, cond, type, r, r, label));
            REFUSED_IN_F("branch", why, keel_asm_branch_imm(as, cond, type, r, 1, label));
        }
    }
}

ASM_TEST(misuse, what_is_no_type_has_no_registers_operations_or_constants)
{
    const keel_reg r = temp(0);
    for (size_t t = 0; t < KEEL_COUNT(types); t++) {
        const keel_type type = types[t];
        if (type != KEEL_VOID && type < KEEL_TYPE_COUNT)
            continue;
        cr_assert_eq(keel_asm_reg(as, KEEL_ROLE_TEMPORARY, type, 0), KEEL_NO_REG);
        cr_assert_not(keel_asm_supports(as, KEEL_OP_COPY, type));
        REFUSED_IN_F("const", "type", keel_asm_const(as, type, r, 1));
        REFUSED_IN_F("select", "type", keel_asm_select(as, type, r, r, r, r));
    }
    cr_assert_not(keel_asm_supports(as, KEEL_OP_COUNT, KEEL_PTR));
    cr_assert_eq(keel_asm_reg(as, KEEL_ROLE_STACK + 1, KEEL_PTR, 0), KEEL_NO_REG);
    cr_assert_eq(keel_asm_reg(as, KEEL_ROLE_ARGUMENT, KEEL_PTR, UINT32_MAX), KEEL_NO_REG);
}

ASM_TEST(misuse, a_32_bit_target_has_an_i64_only_as_the_two_halves_of_a_value_that_passes)
{
    if (sizeof(void *) == 8)
        cr_skip_test("this target has 64-bit registers");
    const keel_type t = KEEL_I64;
    const keel_reg r = temp(0);
    const char *const why = "the target has no registers for this type";
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if (type == t || keel_ops[op].results[type] == t || op >= KEEL_OP_FIRST_HALF)
                cr_assert_not(keel_asm_supports(as, op, type), "%s", keel_ops[op].name);
    for (keel_role role = KEEL_ROLE_TEMPORARY; role <= KEEL_ROLE_STACK; role++)
        cr_assert_eq(keel_asm_reg(as, role, t, 0), KEEL_NO_REG);
    REFUSED_IN_F("const", why, keel_asm_const(as, t, r, 1));
    REFUSED_IN_F("select", why, keel_asm_select(as, t, r, r, r, r));
    REFUSED_IN_F("compare", why, keel_asm_compare(as, KEEL_EQ, t, r, r, r));
    REFUSED_IN_F("branch", why, keel_asm_branch(as, KEEL_EQ, t, r, r, label));
    REFUSED_IN_F("branch", why, keel_asm_branch_imm(as, KEEL_EQ, t, r, 1, label));
    REFUSED_IN_F("call", "two for an i64", keel_asm_call_reg_with(as, r, "(i64)", KEEL_REGS(r)));
    REFUSED_IN_F("call", "two values go to one register",
                 keel_asm_call_reg_with(as, r, "() -> i64", KEEL_REGS(r, r)));
}

ASM_TEST(misuse, values_pass_only_by_a_signature_with_a_register_for_each)
{
    const keel_reg r = temp(0);
    const keel_symbol f = {0};
    const char *const each = "a register for each value";
    REFUSED_IN_F("receive", each, keel_asm_receive(as, KEEL_REGS(r)));
    REFUSED_IN_F("return", each, keel_asm_return(as, NULL, 0));
    REFUSED_IN_F("call", each, keel_asm_call_with(as, f, KEEL_REGS(r, r)));
    REFUSED_IN_F("call", each, keel_asm_call_reg_with(as, r, "()", KEEL_REGS(r)));
    REFUSED_IN_F("call", "class", keel_asm_call_reg_with(as, r, "(f64)", KEEL_REGS(r)));
    REFUSED_IN_F("receive", "two values go to one register", keel_asm_receive(as, KEEL_REGS(r, r)));
    REFUSED_IN_F("param_address", "no such parameter", keel_asm_param_address(as, 2));

    const char *const none = "has no signature";
    REFUSED("f: receive: ", none, begin_as("f", NULL); keel_asm_receive(as, NULL, 0));
    REFUSED("f: return: ", none, begin_as("f", NULL); keel_asm_return(as, NULL, 0));
    REFUSED_IN_F("call", none, keel_asm_call_with(as, keel_asm_import(as, "g", NULL), NULL, 0));
    REFUSED_IN_F("call", none, keel_asm_call_reg_with(as, r, NULL, NULL, 0));
    REFUSED_IN_F("call", "i33", keel_asm_call_reg_with(as, r, "(i33)", KEEL_REGS(r)));
    REFUSED("", "i33", begin_as("f", "(i33)"));

    static const char *const unfit[] = {"({i8[100]})", "(u8)", "(ptr, ..., f64)", "() -> bool"};
    for (uint32_t i = 0; i < KEEL_COUNT(unfit); i++) {
        const char *const why = "only the IR passes structs";
        REFUSED_IN_F("call", why, keel_asm_call_reg_with(as, r, unfit[i], KEEL_REGS(r)));
        REFUSED("f: receive: ", why, begin_as("f", unfit[i]); keel_asm_receive(as, KEEL_REGS(r)));
        REFUSED("f: export: ", why, begin_exported("f", unfit[i]); keel_asm_ret(as));
    }

    if (!(keel_asm_all_saved(as) & ~keel_target_host()->conventions[KEEL_CONV_KEEL].preserved))
        return;
    REFUSED_IN_F("call", "must save every register",
                 keel_asm_call_with(as, keel_asm_import(as, "g", "keel ()"), NULL, 0));
}

ASM_TEST(misuse, parameters_are_received_before_anything_can_overwrite_them)
{
    const keel_reg r = temp(0);
    const char *const why = "only keel_asm_enter may come before it";
    REFUSED_IN_F("receive", why, keel_asm_const(as, KEEL_PTR, r, 1); receive(r));
    REFUSED("f: receive: ", why, begin("f"); keel_asm_const(as, KEEL_PTR, r, 1); receive(r));
}

ASM_TEST(misuse, a_label_that_the_function_did_not_make_is_refused)
{
    static const uint32_t strangers[] = {0, 2, 1000, UINT32_MAX};
    const keel_reg r = temp(0);
    const char *const why = "the label is not one of this function's";
    for (size_t i = 0; i < KEEL_COUNT(strangers); i++) {
        const keel_label bad = {strangers[i]};
        REFUSED_IN_F("bind", why, keel_asm_bind(as, bad));
        REFUSED_IN_F("jump", why, keel_asm_jump(as, bad));
        REFUSED_IN_F("branch", why, keel_asm_branch(as, KEEL_EQ, KEEL_PTR, r, r, bad));
        REFUSED_IN_F("branch", why, keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, r, 1, bad));
        REFUSED_IN_F("label_address", why, keel_asm_label_address(as, r, bad));
        REFUSED_IN_F("jump_table", why, keel_asm_jump_table(as, r, (keel_label[]){label, bad}, 2));
    }
    REFUSED("g: jump: ", why, const keel_label label = open_f(); begin("g");
            keel_asm_jump(as, label));
}

ASM_TEST(misuse, a_label_that_is_used_is_bound_exactly_once)
{
    const keel_reg r = temp(0);
    const char *const why = "a label is used but never bound";
    REFUSED_IN_F("bind", "bound already", keel_asm_bind(as, label));
    REFUSED("f: ", why, open_f(); keel_asm_jump(as, keel_asm_label(as)));
    REFUSED("f: ", why, open_f(); keel_asm_branch(as, KEEL_EQ, KEEL_PTR, r, r, keel_asm_label(as)));
    REFUSED("f: ", why, open_f(); keel_asm_label_address(as, r, keel_asm_label(as)));
    REFUSED("f: ", why, open_f();
            keel_asm_jump_table(as, r, (keel_label[]){keel_asm_label(as)}, 1));
}

ASM_TEST(misuse, a_jump_table_has_targets_and_a_trap_has_a_cause)
{
    const keel_reg r = temp(0);
    REFUSED_IN_F("jump_table", "targets", keel_asm_jump_table(as, r, NULL, 0));
    REFUSED_IN_F("jump_table", "targets", keel_asm_jump_table(as, r, &label, UINT32_MAX));
    REFUSED_IN_F("trap", "the cause is 0", keel_asm_trap(as, KEEL_TRAP_NONE));
}

ASM_TEST(misuse, a_frame_comes_first_and_before_any_call)
{
    const keel_reg r = temp(0);
    REFUSED_IN_F("enter", "must come first", keel_asm_enter(as, 0, 0));
    REFUSED("f: enter: ", "must come first", begin("f"); keel_asm_const(as, KEEL_PTR, r, 1);
            keel_asm_enter(as, 0, 0));
    REFUSED("f: enter: ", "that C calls keep", begin("f"); keel_asm_enter(as, KEEL_BIT(r), 0));
    REFUSED("f: enter: ", "256 MiB", begin("f"); keel_asm_enter(as, 0, UINT32_MAX));
    REFUSED("f: call: ", "keel_asm_enter", keel_asm_call(as, begin("f")));
    REFUSED("g: call: ", "keel_asm_enter", open_f(); begin("g"); keel_asm_call_reg(as, r));
    REFUSED("f: call: ", "keel_asm_enter", keel_asm_call_with(as, begin_as("f", "()"), NULL, 0));
}

ASM_TEST(misuse, an_operation_needs_an_open_function)
{
    const keel_reg r = temp(0);
    const char *const why = "no function is open";
    REFUSED("", why, keel_asm_const(as, KEEL_PTR, r, 1));
    REFUSED("", why, keel_asm_binary(as, KEEL_OP_ADD, KEEL_PTR, r, r, r); open_f());
    REFUSED("", why, keel_asm_bind(as, keel_asm_label(as)); open_f());
    REFUSED("enter: ", why, keel_asm_enter(as, 0, 0));
    REFUSED("ret: ", why, keel_asm_ret(as));
    REFUSED("trap: ", why, keel_asm_trap(as, KEEL_TRAP_USER));
    REFUSED("call: ", why, keel_asm_call_reg(as, r));
    REFUSED("receive: ", why, receive(r));
    REFUSED("return: ", why, return_register(r));
    REFUSED("param_address: ", why, keel_asm_param_address(as, 0));
}

ASM_TEST(misuse, each_function_is_declared_and_then_defined_once)
{
    const keel_symbol stranger = {9};
    REFUSED("symbol 9 ", "not declared", keel_asm_begin(as, stranger));
    REFUSED_IN_F("call", "not declared", keel_asm_call(as, stranger));
    REFUSED_IN_F("symbol_address", "not declared", keel_asm_symbol_address(as, temp(0), stranger));
    REFUSED("g: ", "never defined", open_f(); keel_asm_call(as, keel_asm_declare(as, "g")));
    REFUSED("f: ", "defined twice", keel_asm_begin(as, begin("f")));
    REFUSED("g: ", "an import has no body", keel_asm_begin(as, keel_asm_import(as, "g", "()")));
    REFUSED("", "i33", keel_asm_import(as, "g", "(i33)"));
}

ASM_TEST(misuse, a_finished_object_takes_nothing_more)
{
    REFUSED("", "the object is finished", open_f(); finish(); keel_asm_declare(as, "g"));
    REFUSED("", "the object is finished", open_f(); finish(); keel_asm_import(as, "g", "()"));
    REFUSED("f: ", "defined twice", const keel_symbol f = begin("f"); finish();
            keel_asm_begin(as, f));
    REFUSED("ret: ", "no function is open", open_f(); finish(); keel_asm_ret(as));
    REFUSED("", "no function is open", open_f(); finish();
            keel_asm_const(as, KEEL_PTR, temp(0), 1));
}

ASM_TEST(misuse, an_object_survives_what_is_emitted_after_it_is_finished)
{
    const keel_symbol f = begin("f");
    return_constant(9);
    const keel_object *object = finish();
    cr_assert_eq(finish(), object);
    for (int i = 0; i < 10000; i++)
        keel_asm_const(as, KEEL_PTR, temp(0), i);
    begin("g");
    return_constant(10);
    cr_assert_null(keel_asm_finish(as));
    cr_assert_eq(call(keel_heap_place(heap, object, NULL, 0, NULL), f, 0, 0), 9);
}

static void emit_much(void)
{
    for (int i = 0; i < 10000; i++) {
        const keel_label label = keel_asm_label(as);
        keel_asm_jump_table(as, temp(0), &label, 1);
        keel_asm_bind(as, label);
        keel_asm_const(as, KEEL_F64, any_register_for(KEEL_F64), i);
        keel_asm_call(as, (keel_symbol){0});
        keel_asm_trap(as, KEEL_TRAP_USER);
    }
}

ASM_TEST(misuse, the_first_error_stays_until_a_reset)
{
    REFUSED_IN_F("trap", "the cause is 0", keel_asm_trap(as, 0); keel_asm_bind(as, label);
                 emit_much(); begin("g"); emit_much());
    cr_assert_eq(keel_asm_error(as)->status, KEEL_OK);
    const keel_symbol f = begin("f");
    return_constant(4);
    cr_assert_eq(call(place(), f, 0, 0), 4);
}

Test(misuse, an_assembler_needs_a_target)
{
    keel_error error = {0};
    cr_assert_null(keel_asm_new(NULL, 0, NULL, &error));
    cr_assert_eq(error.status, KEEL_UNSUPPORTED);
    cr_assert_str_eq(error.message, "the assembler needs a target");
}

static void give_map(uint32_t run_count, const uint32_t *words, uint32_t derived_count)
{
    begin("f");
    const uint32_t locals = (uint32_t)keel_asm_enter(as, 0, 4 * sizeof(uintptr_t)).offset;
    const uint32_t word = sizeof(uintptr_t);
    const keel_ref_run runs[] = {{locals + words[0] * word / 2, 2}, {locals + words[1] * word, 1}};
    const keel_derived_word derived = {locals + words[2] * word, locals + words[3] * word};
    keel_asm_stack_map(as, &(keel_stack_map){runs, &derived, run_count, derived_count});
}

ASM_TEST(misuse, a_map_names_each_word_of_the_frame_once_at_most)
{
    const char *const place = "f: stack_map: ";
    REFUSED(place, "enter must come first", begin("f"); keel_asm_stack_map(as, NULL));
    REFUSED(place, "not aligned", give_map(1, (const uint32_t[4]){1}, 0));
    REFUSED(place, "neither a local", give_map(1, (const uint32_t[4]){6}, 0));
    REFUSED(place, "overlap", give_map(2, (const uint32_t[4]){0, 1}, 0));
    REFUSED(place, "derived word is a ref", give_map(1, (const uint32_t[]){0, 0, 1, 0}, 1));
    REFUSED(place, "base of a derived", give_map(1, (const uint32_t[]){0, 0, 2, 3}, 1));
    REFUSED(place, "neither a local", give_map(1, (const uint32_t[]){0, 0, 4, 1}, 1));
}

ASM_TEST(misuse, the_calls_for_a_runtime_name_what_is_wrong)
{
    const keel_reg r = temp(0);
    const keel_address at = keel_at(r, 0);
    REFUSED_IN_F("header", "has one already", keel_asm_header(as, "a", 1);
                 keel_asm_header(as, "b", 1));
    REFUSED_IN_F("header", "64 KiB", keel_asm_header(as, "", 1 << 17));
    REFUSED_IN_F("entry", "another signature", keel_asm_entry(as, keel_asm_declare(as, "g")));
    REFUSED("f: ", "defined twice", keel_asm_entry(as, begin("f")));
    REFUSED_IN_F("enter", "another frame",
                 keel_asm_entry(as, keel_asm_declare_as(as, "g", WORDS_TO_WORD));
                 keel_asm_enter(as, 0, 8));
    REFUSED_IN_F("link_exit", "no call follows", keel_asm_link_exit(as, at));
    REFUSED_IN_F("link_exit", "address", keel_asm_link_exit(as, keel_at_index(r, r, 0, false, 0)));
    REFUSED_IN_F("poll", "register", keel_asm_poll(as, KEEL_NO_REG, at, label));
    REFUSED_IN_F("tail_call", "Keel's convention",
                 keel_asm_tail_call_reg(as, r, "keel ()", NULL, 0));
    REFUSED("f: tail_call: ", "other results", begin_as("f", "keel ()");
            keel_asm_tail_call_reg(as, r, "keel () -> i32", NULL, 0));
    REFUSED("f: ", "never bound", begin("f"); keel_asm_patchable_jump(as, keel_asm_label(as)));
    REFUSED_IN_F("patchable", "not declared", keel_asm_patchable_jump_symbol(as, (keel_symbol){9}));
    REFUSED("g: ", "no signature", keel_asm_export(as, keel_asm_declare(as, "g")));
    REFUSED("export: ", "not a function", keel_asm_export(as, keel_asm_import(as, "g", "()")));
    REFUSED("g: ", "never defined", keel_asm_export(as, keel_asm_declare_as(as, "g", "()")));
    REFUSED("use_pins: ", "after a function", begin("f"); keel_asm_use_pins(as, 1));
    REFUSED("9 pins", "at most", keel_asm_use_pins(as, 9));
    REFUSED_IN_F("checked", "is an operand",
                 keel_asm_checked(as, KEEL_OP_ADD, KEEL_PTR, r, r, r, label));
    REFUSED_IN_F("checked", "add, sub or mul",
                 keel_asm_checked_imm(as, KEEL_OP_XOR, KEEL_PTR, r, r, 1, label));
    REFUSED_IN_F("checked", "not an integer",
                 keel_asm_checked_imm(as, KEEL_OP_ADD, KEEL_F64, r, r, 1, label));
    REFUSED_IN_F("fence", "order", keel_asm_fence(as, KEEL_RELAXED));
    REFUSED_IN_F("atomic_load", "order", keel_asm_atomic_load(as, KEEL_PTR, r, at, KEEL_RELEASE));
    REFUSED_IN_F("atomic_add", "only be swapped",
                 keel_asm_atomic(as, KEEL_RMW_ADD, KEEL_REF, r, r, r));
    REFUSED_IN_F("add", "not one for this call",
                 keel_asm_guarded(as, KEEL_OP_ADD, KEEL_PTR, r, at));
}
