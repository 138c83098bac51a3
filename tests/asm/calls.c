/* Calls between functions and to imports, the addresses of symbols, and traps. */
#include "support.h"

#include <keel/invoke.h>
#include <keel/ir.h>

/* is_even and is_odd call each other, so one call goes forwards and one backwards. */
static void emit_parity(keel_symbol self, keel_symbol other, int64_t of_zero)
{
    const keel_reg n = temp(0);
    keel_asm_begin(as, self);
    const keel_label zero = keel_asm_label(as);
    keel_asm_enter(as, 0, 0);
    keel_asm_receive(as, KEEL_REGS(n));
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, n, 0, zero);
    keel_asm_binary_imm(as, KEEL_OP_SUB, KEEL_PTR, n, n, 1);
    keel_asm_call_with(as, other, KEEL_REGS(n, n));
    return_register(n);
    keel_asm_bind(as, zero);
    return_constant(of_zero);
}

ASM_TEST(calls, functions_call_each_other_in_either_order)
{
    const keel_symbol is_even = keel_asm_declare_as(as, "is_even", "(ptr) -> ptr");
    const keel_symbol is_odd = keel_asm_declare_as(as, "is_odd", "(ptr) -> ptr");
    emit_parity(is_odd, is_even, 0);
    emit_parity(is_even, is_odd, 1);
    const keel_code *code = place();
    cr_assert_eq(keel_code_find(code, "is_odd"), keel_code_address(code, is_odd));
    for (uintptr_t n = 0; n < 10; n++) {
        cr_assert_eq(call(code, is_even, n, 0), n % 2 == 0);
        cr_assert_eq(call(code, is_odd, n, 0), n % 2 == 1);
    }
}

static double weigh(intptr_t a, double x, intptr_t b, double y)
{
    return (double)a + 10 * x + 100 * (double)b + 1000 * y;
}

ASM_TEST(calls, the_roles_name_the_registers_of_arguments_and_results)
{
    const keel_reg x = keel_asm_reg(as, KEEL_ROLE_ARGUMENT, KEEL_F64, 0);
    const keel_reg y = keel_asm_reg(as, KEEL_ROLE_ARGUMENT, KEEL_F64, 1);
    if (y == KEEL_NO_REG)
        cr_skip_test("on this target a float argument has no register of its own");
    const keel_binding binding = {"weigh", "(ptr,f64,ptr,f64)->f64", (void (*)(void))weigh, 0};
    const keel_symbol import = keel_asm_import(as, "weigh", "(ptr, f64, ptr, f64) -> f64");
    const keel_symbol f = begin("f");
    keel_asm_enter(as, 0, 0);
    keel_asm_const(as, KEEL_F64, x, 0x4000000000000000); /* 2 */
    keel_asm_const(as, KEEL_F64, y, 0x4010000000000000); /* 4 */
    keel_asm_call(as, import);
    keel_asm_unary(as, KEEL_OP_RAW_TO_S32, KEEL_F64,
                   keel_asm_reg(as, KEEL_ROLE_RESULT, KEEL_I32, 0),
                   keel_asm_reg(as, KEEL_ROLE_RESULT, KEEL_F64, 0));
    keel_asm_ret(as);
    cr_assert_eq((uint32_t)call(place_with(&binding, 1), f, 1, 3), 4321);
}

static uintptr_t seven(void)
{
    return 7;
}

static const keel_binding seven_binding = {"seven", "() -> ptr", (void (*)(void))seven, 0};

ASM_TEST(calls, any_register_can_hold_the_callee)
{
    for (uint32_t i = 0; i < registers_for(KEEL_PTR)->count; i++) {
        const keel_symbol import = keel_asm_import(as, "seven", seven_binding.signature);
        const keel_symbol eight = begin("eight");
        return_constant(8);
        keel_symbol callers[2];
        for (uint32_t own = 0; own < 2; own++) {
            callers[own] = begin("caller");
            keel_asm_enter(as, registers_in(KEEL_ROLE_SAVED), 0);
            keel_asm_symbol_address(as, nth(KEEL_PTR, i), own ? eight : import);
            keel_asm_call_reg(as, nth(KEEL_PTR, i));
            keel_asm_ret(as);
        }
        const keel_code *code = place_with(&seven_binding, 1);
        cr_assert_eq(call(code, callers[0], 0, 0), 7);
        cr_assert_eq(call(code, callers[1], 0, 0), 8);
    }
}

ASM_TEST(calls, a_function_without_a_frame_can_jump_to_another)
{
    const keel_symbol import = keel_asm_import(as, "seven", seven_binding.signature);
    const keel_symbol f = begin("f");
    keel_asm_symbol_address(as, temp(1), import);
    keel_asm_jump_reg(as, temp(1));
    cr_assert_eq(call(place_with(&seven_binding, 1), f, 0, 0), 7);
}

static keel_symbol emit_address_of(keel_symbol symbol)
{
    const keel_symbol f = begin("address_of");
    keel_asm_symbol_address(as, temp(0), symbol);
    return_register(temp(0));
    return f;
}

ASM_TEST(calls, a_symbols_address_is_where_it_was_placed_or_bound)
{
    static const uint64_t data = 1;
    const keel_binding binding = {"data", NULL, NULL, (uintptr_t)&data};
    const keel_symbol later = keel_asm_declare(as, "later");
    const keel_symbol of_data = emit_address_of(keel_asm_import(as, "data", NULL));
    const keel_symbol of_earlier = emit_address_of(of_data);
    const keel_symbol of_later = emit_address_of(later);
    keel_asm_begin(as, later);
    keel_asm_ret(as);
    const keel_code *code = place_with(&binding, 1);
    cr_assert_eq(call(code, of_data, 0, 0), (uintptr_t)&data);
    cr_assert_eq(call(code, of_earlier, 0, 0), keel_code_address(code, of_data));
    cr_assert_eq(call(code, of_later, 0, 0), keel_code_address(code, later));
}

/* ---- Traps ---- */

enum {
    TRAPS = 100
};

/* Traps with the cause KEEL_TRAP_USER + n, or returns 5 if there is no such trap. The branch before
 * each trap shrinks, and so moves it. */
static keel_symbol emit_traps(bool has_frame)
{
    const keel_symbol f = begin("traps");
    if (has_frame)
        keel_asm_enter(as, registers_in(KEEL_ROLE_SAVED), 200);
    receive(temp(0));
    for (uint32_t i = 0; has_frame && saved(i) != KEEL_NO_REG; i++)
        keel_asm_const(as, KEEL_PTR, saved(i), -1);
    for (uint32_t n = 0; n < TRAPS; n++) {
        const keel_label next = keel_asm_label(as);
        keel_asm_branch_imm(as, KEEL_NE, KEEL_PTR, temp(0), n, next);
        keel_asm_trap(as, KEEL_TRAP_USER + n);
        keel_asm_bind(as, next);
    }
    return_constant(5);
    return f;
}

/* Passes its argument on, with so many copies that some are on the stack. */
static keel_symbol emit_relay(keel_symbol callee)
{
    const keel_reg n = temp(0);
    const keel_symbol f = begin("relay");
    keel_asm_enter(as, 0, 0);
    receive(n);
    keel_asm_symbol_address(as, temp(1), callee);
    keel_asm_call_reg_with(as, temp(1), "(ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr) -> ptr",
                           KEEL_REGS(n, n, n, n, n, n, n, n, n, n, n));
    return_register(n);
    return f;
}

/* keel_invoke enters only compiled functions. This one calls its first argument on its second. */
static keel_addr compile_gateway(void)
{
    keel_compiler *c =
        keel_compiler_new(&(keel_compiler_options){.target = keel_target_host()}, NULL);
    const keel_symbol gateway = keel_declare(c, "gateway", keel_sig_parse(c, "(ptr, ptr) -> ptr"));
    const keel_sig callee = keel_sig_parse(c, "(ptr, ptr) -> ptr");
    keel_export(c, gateway);
    keel_fn *fn = keel_fn_begin(c, gateway);
    keel_value value = keel_param(fn, 1);
    keel_call_indirect(fn, callee, keel_param(fn, 0), (const keel_value[]){value, value}, &value);
    keel_ret(fn, &value, 1);
    cr_assert_eq(keel_fn_end(fn), KEEL_OK, "%s", keel_compiler_error(c)->message);
    const keel_code *code = keel_heap_place(heap, keel_compiler_finish(c), NULL, 0, NULL);
    keel_compiler_free(c);
    return keel_code_address(code, gateway);
}

ASM_TEST(calls, a_trap_is_in_the_table_and_ends_the_invocation_with_its_cause)
{
    const keel_addr gateway = compile_gateway();
    keel_symbol functions[4];
    for (uint32_t f = 0; f < KEEL_COUNT(functions); f++)
        functions[f] = f < 2 ? emit_traps(f) : emit_relay(functions[f - 2]);
    const keel_object *object = finish();
    const keel_code *code = keel_heap_place(heap, object, NULL, 0, NULL);
    for (uint32_t f = 0; f < KEEL_COUNT(functions); f++) {
        uint64_t args[] = {keel_code_address(code, functions[f]), 0};
        uint64_t value = 0;
        keel_invocation invocation = {.function = gateway, .args = args, .results = &value};
        for (uint32_t n = 0; n < TRAPS; n++) {
            const keel_item row = item_of(object, KEEL_ITEM_TRAP, f % 2 * TRAPS + n);
            args[1] = n;
            cr_assert_eq(keel_invoke(heap, &invocation, NULL), KEEL_TRAPPED);
            cr_assert_eq(invocation.cause, KEEL_TRAP_USER + n);
            cr_assert_eq(invocation.trap_pc, keel_code_start(code) + row.offset);
            cr_assert_eq(keel_code_trap_at(code, invocation.trap_pc), row.value);
        }
        args[1] = TRAPS;
        cr_assert_eq(keel_invoke(heap, &invocation, NULL), KEEL_OK);
        cr_assert_eq(value, 5);
        cr_assert_eq(keel_code_trap_at(code, args[0]), KEEL_TRAP_NONE);
    }
}
