/* Functions of Keel's convention, tail calls, pins, and entering through keel_invoke. */
#include "support.h"
#include "values.h"

#include <keel/compiler.h>
#include <keel/registers.h>

#include <stdio.h>

enum {
    MANY = 24, /* more than any target passes in registers */
    TEXT_BYTES = 16 + 10 * MANY,
};

#define KEEL_WORDS "keel " WORDS_TO_WORD

/* `count` times the type, between brackets. */
static int write_list(char *text, const char *type, uint32_t count)
{
    int length = 0;
    for (uint32_t i = 0; i < count; i++)
        length += sprintf(text + length, "%s%s", i ? ", " : "(", type);
    return length + sprintf(text + length, ")");
}

static const char *words_to_words(char text[TEXT_BYTES], uint32_t params, uint32_t results)
{
    int length = sprintf(text, "keel ");
    length += write_list(text + length, "ptr", params);
    length += sprintf(text + length, " -> ");
    write_list(text + length, "ptr", results);
    return text;
}

static keel_status try_invoke(keel_code *code, keel_symbol function, keel_invocation *invocation)
{
    invocation->function = keel_code_address(code, function);
    return keel_invoke(heap, invocation, NULL);
}

/* Returns its last parameter, of `count` in parts, which takes `parts` registers. */
static void return_last(const keel_reg *regs, uint32_t parts, uint32_t count)
{
    keel_reg received[2 * MANY];
    memset(received, KEEL_NO_REG, sizeof received);
    memcpy(received + count - parts, regs, parts);
    keel_asm_receive(as, received, count);
    keel_asm_return(as, regs, parts);
}

static void check_invoking(const char *convention, keel_type type, uint32_t count)
{
    char text[TEXT_BYTES];
    int length = sprintf(text, "%s", convention);
    length += write_list(text + length, keel_type_name(type), count);
    sprintf(text + length, " -> %s", keel_type_name(type));
    const uint32_t parts = registers_for(type)->count ? 1 : 2;
    const keel_symbol f = begin_exported("last", text);
    return_last((const keel_reg[]){parts == 1 ? nth(type, 0) : temp(0), temp(1)}, parts,
                count * parts);

    uint64_t args[MANY];
    for (uint32_t i = 0; i < count; i++)
        args[i] = truncated(type, awkward(i)) & ~(KEEL_BIT(30) | KEEL_BIT(62)); /* not a NaN */
    uint64_t result = UINT64_MAX;
    cr_assert_eq(try_invoke(place(), f, &(keel_invocation){.args = args, .results = &result}),
                 KEEL_OK);
    cr_assert_eq(result, args[count - 1], "%s", text);
}

ASM_TEST(conventions, invoke_passes_each_type_in_registers_and_on_the_stack)
{
    static const uint32_t counts[] = {1, 2, 3, 5, 7, 9, MANY};
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        for (uint32_t i = 0; i < KEEL_COUNT(counts); i++) {
            check_invoking("", type, counts[i]);
            check_invoking("keel ", type, counts[i]);
        }
    }
}

static uint32_t is_large(uint32_t number)
{
    return (uint64_t)number >> 31 == 1 ? number : 0;
}

ASM_TEST(conventions, a_u32_passes_as_c_has_it)
{
    static const keel_binding binding = {"is_large", "(u32) -> u32", (void (*)(void))is_large, 0};
    const keel_symbol f = begin_exported("f", binding.signature);
    keel_asm_enter(as, 0, 0);
    keel_asm_receive(as, KEEL_REGS(temp(0)));
    keel_asm_call_with(as, keel_asm_import(as, binding.name, binding.signature),
                       KEEL_REGS(temp(0), temp(1)));
    return_register(temp(1));
    cr_assert_eq(invoke(place_with(&binding, 1), f, 0x80000001, 0), 0x80000001);
}

/* Its results are its first parameter and its last, in turn. */
static keel_symbol define_spreader(uint32_t params, uint32_t results)
{
    char text[TEXT_BYTES];
    keel_reg regs[MANY];
    const keel_symbol f = begin_exported("spread", words_to_words(text, params, results));
    memset(regs, KEEL_NO_REG, sizeof regs);
    regs[0] = temp(0);
    regs[params - 1] = temp(1);
    keel_asm_receive(as, regs, params);
    for (uint32_t i = 0; i < results; i++)
        regs[i] = temp(i % 2);
    keel_asm_return(as, regs, results);
    return f;
}

ASM_TEST(conventions, invoke_takes_results_that_fill_the_registers_and_the_stack)
{
    keel_asm_use_pins(as, 2);
    const keel_symbol f = define_spreader(MANY, MANY);
    uint64_t args[MANY] = {[0] = 7, [MANY - 1] = 9};
    uint64_t results[MANY];
    uint64_t pins[] = {3, 4};
    cr_assert_eq(
        try_invoke(place(), f, &(keel_invocation){.args = args, .results = results, .pins = pins}),
        KEEL_OK);
    for (uint32_t i = 0; i < MANY; i++)
        cr_assert_eq(results[i], i % 2 ? 9U : 7U, "result %u", i);
    cr_assert(pins[0] == 3 && pins[1] == 4);
}

/* The arguments of a call: temp(0) first, and temp(1) for the rest. */
static void fill_arguments(keel_reg *regs, uint32_t count)
{
    memset(regs, temp(1), count);
    regs[0] = temp(0);
}

ASM_TEST(conventions, c_calls_a_callee_that_pops_and_keeps_its_own_locals)
{
    for (uint32_t count = 2; count <= MANY; count += 3) {
        const keel_symbol spread = define_spreader(count, count);
        const keel_symbol f = begin("caller");
        const keel_address local = keel_asm_enter(as, keel_asm_all_saved(as), 8);
        keel_asm_receive(as, KEEL_REGS(temp(0), temp(1)));
        keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, temp(0), local);
        keel_reg regs[2 * MANY];
        memset(regs, KEEL_NO_REG, sizeof regs);
        fill_arguments(regs, count);
        regs[2 * count - 1 - count % 2] = temp(0);
        keel_asm_call_with(as, spread, regs, 2 * count);
        keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, temp(1), local);
        keel_asm_binary(as, KEEL_OP_SUB, KEEL_PTR, temp(0), temp(0), temp(1));
        return_register(temp(0));
        cr_assert_eq(call(place(), f, 5, 47), 42, "%u values", count);
    }
}

typedef enum way {
    BY_SYMBOL,
    BY_SITE,
    BY_REGISTER, /* and each register after */
} way;

/* f(n, ..., sum) is next(n - 1, ..., sum + 3), or the sum when n is 0. */
static void define_bouncer(keel_symbol f, uint32_t count, keel_symbol next, uint32_t next_count,
                           uint32_t how, bool has_frame)
{
    char text[TEXT_BYTES];
    keel_reg regs[MANY];
    keel_asm_begin(as, f);
    if (has_frame)
        keel_asm_enter(as, 0, 24);
    memset(regs, KEEL_NO_REG, sizeof regs);
    regs[0] = temp(0);
    regs[count - 1] = temp(1);
    keel_asm_receive(as, regs, count);
    const keel_label done = keel_asm_label(as);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, temp(0), 0, done);
    keel_asm_binary_imm(as, KEEL_OP_SUB, KEEL_PTR, temp(0), temp(0), 1);
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, temp(1), temp(1), 3);
    fill_arguments(regs, next_count);
    if (how == BY_SYMBOL) {
        keel_asm_tail_call(as, next, regs, next_count);
    } else if (how == BY_SITE) {
        keel_asm_patchable_tail_call(as, next, regs, next_count);
    } else {
        keel_asm_symbol_address(as, nth(KEEL_PTR, how), next);
        keel_asm_tail_call_reg(as, nth(KEEL_PTR, how), words_to_words(text, next_count, 1), regs,
                               next_count);
    }
    keel_asm_bind(as, done);
    return_register(temp(1));
}

static void check_bouncing(uint32_t count, uint32_t how, bool has_frame, uint64_t bounces)
{
    char text[TEXT_BYTES];
    const keel_symbol few = keel_asm_declare_as(as, "few", KEEL_WORDS);
    const keel_symbol other = keel_asm_declare_as(as, "other", words_to_words(text, count, 1));
    keel_asm_export(as, few);
    define_bouncer(few, 2, other, count, how, true);
    define_bouncer(other, count, few, 2, how, has_frame);
    cr_assert_eq(invoke(place(), few, bounces, 1), 1 + 3 * bounces, "%u words, way %u", count, how);
}

ASM_TEST(conventions, tail_calls_between_any_counts_of_arguments_use_no_stack)
{
    check_bouncing(MANY, BY_SYMBOL, true, 200001); /* as calls, 19 MB or more */
    for (uint32_t count = 2; count <= MANY; count += count < 10 ? 1 : 7)
        for (uint32_t how = BY_SYMBOL; how <= BY_REGISTER; how++)
            check_bouncing(count, how, true, 5);
    check_bouncing(2, BY_SYMBOL, false, 5);
    check_bouncing(2, BY_SITE, false, 5);
    check_bouncing(MANY, BY_SYMBOL, false, 6);
}

ASM_TEST(conventions, a_tail_call_takes_its_callee_in_any_register)
{
    for (uint32_t how = BY_REGISTER; how < registers_for(KEEL_PTR)->count; how++) {
        check_bouncing(2, how, true, 4);
        check_bouncing(MANY, how, true, 4);
    }
}

/* It passes everything on the stack, and preserves all that it can. */
static keel_target *derive_stack_machine(void)
{
    const keel_target *host = keel_target_host();
    const keel_register_use use = {.preserved =
                                       keel_target_candidates(host, KEEL_DUTY_PRESERVED, KEEL_PTR)};
    keel_error error;
    keel_target *target = keel_target_derive(host, &use, NULL, &error);
    cr_assert_not_null(target, "%s", error.message);
    return target;
}

ASM_TEST(conventions, a_vms_own_convention_keeps_what_it_preserves_across_a_tail_call)
{
    keel_asm *const usual = as;
    keel_target *target = derive_stack_machine();
    as = keel_asm_new(target, keel_asm_head_of(usual)->buffer.features, NULL, NULL);
    check_bouncing(5, BY_SYMBOL, true, 7);

    const keel_regs preserved = keel_target_register_use(target).preserved;
    const keel_reg kept = (keel_reg)keel_lowest_bit(preserved & ~KEEL_BIT(target->call_target));
    const keel_symbol last = begin_as("last", KEEL_WORDS);
    receive(temp(0));
    return_register(temp(0));
    const keel_symbol middle = begin_as("middle", "keel (ptr) -> ptr");
    keel_asm_enter(as, KEEL_BIT(kept), 0);
    keel_asm_receive(as, KEEL_REGS(temp(0)));
    keel_asm_symbol_address(as, kept, last);
    keel_asm_tail_call_reg(as, kept, KEEL_WORDS, KEEL_REGS(temp(0), kept));
    const keel_symbol f = begin("f");
    keel_asm_enter(as, keel_asm_all_saved(as), 0);
    keel_asm_receive(as, KEEL_REGS(kept, temp(0)));
    keel_asm_call_with(as, middle, KEEL_REGS(temp(0), temp(0)));
    keel_asm_binary(as, KEEL_OP_SUB, KEEL_PTR, temp(0), kept, temp(0));
    return_register(temp(0));
    cr_assert_eq(call(place(), f, 50, 8), 42);

    keel_asm_free(as);
    keel_target_free(target);
    as = usual;
}

/* Changes every register that C lets it. */
static keel_symbol define_vandal(void)
{
    const keel_symbol f = begin_as("vandal", "()");
    for (uint32_t i = 0; temp(i) != KEEL_NO_REG; i++)
        keel_asm_const(as, KEEL_PTR, temp(i), -1);
    keel_asm_ret(as);
    return f;
}

ASM_TEST(conventions, pins_have_no_other_role_and_outlive_a_call_of_c)
{
    const keel_symbol vandal = define_vandal();
    const keel_binding binding = {"vandal", "()", keel_code_pointer(place(), vandal), 0};
    const uint32_t count = keel_target_host()->pins.count;
    keel_asm_use_pins(as, count);
    cr_assert_eq(keel_count_bits(registers_in(KEEL_ROLE_PIN)), count);
    cr_assert_not(registers_in(KEEL_ROLE_PIN) &
                  (registers_in(KEEL_ROLE_TEMPORARY) | registers_in(KEEL_ROLE_SAVED)));

    const keel_symbol f = begin_exported("f", "keel ()");
    keel_asm_enter(as, 0, 0);
    keel_asm_call_with(as, keel_asm_import(as, "vandal", "()"), NULL, 0);
    for (uint32_t i = 0; i < count; i++) {
        const keel_reg pin = keel_asm_reg(as, KEEL_ROLE_PIN, KEEL_PTR, i);
        keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, pin, pin, i);
    }
    keel_asm_ret(as);
    uint64_t pins[] = {10, 20, 30, 40};
    cr_assert_eq(try_invoke(place_with(&binding, 1), f, &(keel_invocation){.pins = pins}), KEEL_OK);
    for (uint32_t i = 0; i < count; i++)
        cr_assert_eq(pins[i], 10 + 11 * i);
}

ASM_TEST(conventions, compiled_code_calls_an_assembled_function)
{
    char text[TEXT_BYTES];
    const keel_symbol spread = define_spreader(MANY, MANY);
    const keel_addr address = keel_code_address(place(), spread);

    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.target = keel_target_host()}, NULL);
    const keel_symbol f = keel_declare(compiler, "f", keel_sig_parse(compiler, WORDS_TO_WORD));
    const keel_sig sig = keel_sig_parse(compiler, words_to_words(text, MANY, MANY));
    keel_fn *fn = keel_fn_begin(compiler, f);
    keel_value args[MANY];
    keel_value results[MANY];
    for (uint32_t i = 0; i < MANY; i++)
        args[i] = keel_param(fn, i != 0);
    keel_call_indirect(fn, sig, keel_ptr(fn, address), args, results);
    const keel_value difference = keel_sub(fn, results[MANY - 1], results[0]);
    keel_ret(fn, &difference, 1);
    keel_fn_end(fn);
    const keel_code *code = keel_heap_place(heap, keel_compiler_finish(compiler), NULL, 0, NULL);
    cr_assert_not_null(code, "%s", keel_compiler_error(compiler)->message);
    cr_assert_eq(call(code, f, 8, 50), 42);
    keel_compiler_free(compiler);
}

static void check_trap(keel_code *code, keel_symbol f, uint64_t first, keel_cause cause,
                       const char *where)
{
    uint64_t result = 0;
    keel_invocation invocation = {.args = (const uint64_t[MANY]){first}, .results = &result};
    cr_assert_eq(try_invoke(code, f, &invocation), KEEL_TRAPPED);
    cr_assert_eq(invocation.cause, cause);
    keel_function_info info;
    cr_assert(keel_heap_lookup(heap, invocation.trap_pc, &info));
    cr_assert_str_eq(info.name, where);
}

/* Calls `callee` with its own first word, and MANY - 1 more. */
static keel_symbol define_wide_caller(const char *signature, keel_symbol callee)
{
    keel_reg regs[MANY + 1];
    const keel_symbol f = begin_exported("caller", signature);
    keel_asm_enter(as, keel_asm_all_saved(as), 40);
    receive(temp(0));
    memset(regs, temp(0), sizeof regs);
    keel_asm_call_with(as, callee, regs, MANY + 1);
    return_register(temp(0));
    return f;
}

ASM_TEST(conventions, a_trap_unwinds_through_frames_of_either_convention)
{
    char text[TEXT_BYTES];
    const keel_symbol load = begin_exported("load", words_to_words(text, MANY, 1));
    keel_asm_guarded(as, KEEL_OP_LOAD, KEEL_PTR, temp(0), keel_at(keel_asm_param_reg(as, 0), 0));
    return_register(temp(0));
    const keel_symbol callers[] = {define_wide_caller(WORDS_TO_WORD, load),
                                   define_wide_caller(KEEL_WORDS, load)};
    keel_code *code = place();
    check_trap(code, load, 0, KEEL_TRAP_MEMORY, "load");
    const uintptr_t word = 77;
    for (uint32_t i = 0; i < KEEL_COUNT(callers); i++) {
        check_trap(code, callers[i], 0, KEEL_TRAP_MEMORY, "load");
        cr_assert_eq(invoke(code, callers[i], (uintptr_t)&word, 0), word);
    }
}

ASM_TEST(conventions, entries_share_a_body_and_trap_before_and_after_their_frames)
{
    const keel_symbol checked = begin_exported("checked", KEEL_WORDS);
    const keel_symbol plain = keel_asm_declare_as(as, "plain", KEEL_WORDS);
    const keel_symbol doubling = keel_asm_declare_as(as, "doubling", KEEL_WORDS);
    const keel_label passed = keel_asm_label(as);
    const keel_label body = keel_asm_label(as);
    const keel_label fits = keel_asm_label(as);
    const keel_label late = keel_asm_label(as);
    const keel_reg first = keel_asm_param_reg(as, 0);
    keel_asm_branch_imm(as, KEEL_NE, KEEL_PTR, first, 0, passed);
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_asm_bind(as, passed);
    keel_asm_entry(as, plain);
    const keel_address local = keel_asm_enter(as, 0, 64);
    receive(temp(0));
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, temp(0), local);
    keel_asm_bind(as, body);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, temp(1), local);
    keel_asm_branch_imm(as, KEEL_ULT, KEEL_PTR, temp(1), 100, fits);
    keel_asm_trap(as, KEEL_TRAP_USER + 1);
    keel_asm_bind(as, fits);
    return_register(temp(1));

    keel_asm_entry(as, doubling);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, first, 13, late);
    keel_asm_entry(as, keel_asm_declare_as(as, "framed", KEEL_WORDS));
    keel_asm_enter(as, 0, 64);
    receive(temp(0));
    keel_asm_binary(as, KEEL_OP_ADD, KEEL_PTR, temp(0), temp(0), temp(0));
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, temp(0), local);
    keel_asm_jump(as, body);
    keel_asm_entry(as, keel_asm_declare_as(as, "late", KEEL_WORDS));
    keel_asm_bind(as, late);
    keel_asm_trap(as, KEEL_TRAP_USER + 2);
    keel_asm_export(as, plain);
    keel_asm_export(as, doubling);

    cr_assert_eq(count_items(finish(), KEEL_ITEM_FUNCTION), 5 + 1, "one stub serves them all");
    keel_code *code = place();
    cr_assert_eq(invoke(code, checked, 7, 0), 7);
    cr_assert_eq(invoke(code, plain, 0, 0), 0);
    cr_assert_eq(invoke(code, doubling, 7, 0), 14);
    check_trap(code, checked, 0, KEEL_TRAP_USER, "checked");
    check_trap(code, doubling, 50, KEEL_TRAP_USER + 1, "plain");
    check_trap(code, doubling, 13, KEEL_TRAP_USER + 2, "late");
}

ASM_TEST(conventions, a_poll_compares_the_stack_with_its_word)
{
    const keel_symbol f = begin("poll");
    const keel_address local = keel_asm_enter(as, 0, 8);
    const keel_label slow = keel_asm_label(as);
    keel_asm_receive(as, KEEL_REGS(temp(0), temp(1)));
    keel_asm_poll(as, temp(0), keel_at(temp(0), sizeof(uintptr_t)), slow);
    keel_asm_load_address(as, temp(0), keel_at(local.base, 0));
    return_register(temp(0));
    keel_asm_bind(as, slow);
    return_register(temp(1));
    const keel_code *code = place();

    /* One call serves every limit, since C's stack may stand elsewhere at another. */
    uintptr_t sp = 0;
    for (volatile uint32_t i = 0; i < 4; i++) {
        const uintptr_t limits[] = {0, sp, sp + 1, UINTPTR_MAX};
        const uintptr_t words[] = {UINTPTR_MAX, limits[i]};
        const uintptr_t result = call(code, f, (uintptr_t)words, 1);
        sp = i ? sp : result;
        cr_assert(sp != 1 && result == (i < 2 ? sp : 1), "limit %u", i);
    }
}
