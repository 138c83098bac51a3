/* Jump tables, the addresses of labels, and a function of several megabytes. */
#include "padding.h"
#include "probe.h"

#include <stdlib.h>

ASM_TEST(labels, a_jump_table_reaches_cases_before_and_after_it)
{
    static const uint32_t sizes[] = {1, 2, 3, 33, 5000};
    for (size_t s = 0; s < KEEL_COUNT(sizes); s++) {
        const uint32_t count = sizes[s];
        keel_label *cases = calloc(count, sizeof *cases);
        const keel_symbol f = begin("f");
        const keel_label dispatch = keel_asm_label(as);
        receive(temp(0));
        for (uint32_t i = 0; i < count; i++)
            cases[i] = keel_asm_label(as);

        /* The table lies among its cases, and a constant is waiting for the pool all the while. */
        if (registers_for(KEEL_F64)->count)
            keel_asm_const(as, KEEL_F64, nth(KEEL_F64, 0), 12345);
        keel_asm_jump(as, dispatch);
        for (uint32_t i = 0; i < count; i++) {
            if (i == count / 2) {
                keel_asm_bind(as, dispatch);
                keel_asm_jump_table(as, temp(0), cases, count);
            }
            keel_asm_bind(as, cases[i]);
            return_constant(7 * i + 1);
        }
        const keel_code *code = place();
        for (uint32_t i = 0; i < count; i++)
            cr_assert_eq(call(code, f, i, 0), 7 * i + 1, "case %u of %u", i, count);
        /* C may leave anything above an i32 argument. */
        cr_assert_eq(call(code, f, (uintptr_t)UINT64_C(0xdead00000000), 0), 1);
        free(cases);
    }
}

ASM_TEST(labels, a_jump_table_changes_only_its_index_register)
{
    for (uint32_t i = 0; i < registers_for(KEEL_I32)->count; i++) {
        const keel_reg index = nth(KEEL_I32, i);
        probe_begin(KEEL_I32);
        const keel_label even = keel_asm_label(as);
        const keel_label odd = keel_asm_label(as);
        const keel_label done = keel_asm_label(as);
        keel_asm_jump_table(as, index, (const keel_label[]){even, odd, even, odd}, 4);
        keel_asm_bind(as, odd);
        keel_asm_const(as, KEEL_I32, index, 11);
        keel_asm_jump(as, done);
        keel_asm_bind(as, even);
        keel_asm_const(as, KEEL_I32, index, 10);
        keel_asm_bind(as, done);
        probe_end(KEEL_I32, index);
        for (uint32_t value = 0; value < 4; value++) {
            probe_set(KEEL_I32, index, value);
            const char *why = probe_run(10 + value % 2, false);
            cr_assert_null(why, "%s", why);
        }
    }
}

ASM_TEST(labels, any_register_can_take_a_labels_address_and_jump_to_it)
{
    for (uint32_t i = 0; i < registers_for(KEEL_PTR)->count; i++) {
        const keel_reg reg = nth(KEEL_PTR, i);
        probe_begin(KEEL_PTR);
        const keel_label behind = keel_asm_label(as);
        const keel_label ahead = keel_asm_label(as);
        const keel_label done = keel_asm_label(as);
        keel_asm_label_address(as, reg, ahead);
        keel_asm_jump_reg(as, reg);
        keel_asm_bind(as, behind);
        keel_asm_const(as, KEEL_PTR, reg, 42);
        keel_asm_jump(as, done);
        keel_asm_bind(as, ahead);
        keel_asm_label_address(as, reg, behind);
        keel_asm_jump_reg(as, reg);
        keel_asm_bind(as, done);
        probe_end(KEEL_PTR, reg);
        const char *why = probe_run(42, false);
        cr_assert_null(why, "%s", why);
    }
}

ASM_TEST(labels, a_label_that_nothing_uses_need_not_be_bound)
{
    const keel_symbol f = begin("f");
    keel_asm_label(as);
    return_constant(3);
    cr_assert_eq(call(place(), f, 0, 0), 3);
}

/* A loop whose body is a long run of skippable steps, with a way round it from end to end. */
ASM_TEST(labels, a_function_of_several_megabytes_runs)
{
    enum {
        STEPS = 80000,
        NOPS = 56, /* bytes in each, which cost an emulator less than more steps would */
    };
    const keel_reg rest = temp(0);
    const keel_reg sum = temp(1);
    const keel_symbol f = begin("large");
    receive(rest);
    const keel_label top = keel_asm_label(as);
    const keel_label done = keel_asm_label(as);
    keel_asm_const(as, KEEL_PTR, sum, 0);
    keel_asm_bind(as, top);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, rest, 0, done);
    for (int64_t i = 0; i < STEPS; i++) {
        const keel_label skip = keel_asm_label(as);
        keel_asm_branch_imm(as, KEEL_NO_BITS, KEEL_PTR, rest, i % 4, skip);
        keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, sum, sum, 5 * i);
        pad(NOPS);
        keel_asm_bind(as, skip);
    }
    keel_asm_binary_imm(as, KEEL_OP_SUB, KEEL_PTR, rest, rest, 1);
    keel_asm_jump(as, top);
    keel_asm_bind(as, done);
    return_register(sum);
    cr_assert_gt(finish()->size, 4 << 20);

    const keel_code *code = place();
    uintptr_t expected = 0;
    for (uintptr_t rounds = 0; rounds < 4; rounds++) {
        for (uintptr_t i = 0; i < STEPS; i++)
            expected += rounds & i % 4 ? 5 * i : 0;
        cr_assert_eq(call(code, f, rounds, 0), expected);
    }
}
