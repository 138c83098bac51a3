/* What each port offers a VM, and what it refuses. */
#include "uses.h"

#include <keel/ir.h>
#include <keel/targets.h>

#include <criterion/criterion.h>

#define EACH_TARGET(target)                                                    \
    const keel_target *target = NULL; /* NOLINT(bugprone-macro-parentheses) */ \
    for (size_t index = 0; ((target) = keel_target_at(index)); index++)

static void expect_refusal(const keel_target *target, const keel_register_use *use,
                           keel_status status, const char *cause)
{
    keel_error error;
    cr_assert_null(keel_target_derive(target, use, NULL, &error), "%s", cause);
    cr_expect_eq(error.status, status, "%s", error.message);
    cr_expect(strstr(error.message, cause), "%s", error.message);
}

static keel_reg first(const keel_target *target, keel_duty duty)
{
    return (keel_reg)keel_lowest_bit(keel_target_candidates(target, duty, KEEL_PTR));
}

/* A function that adds its parameter to the first pin. */
static uint64_t digest_of_code(const keel_target *target)
{
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.target = target, .pin_count = 1}, NULL);
    const keel_sig sig = keel_sig_parse(compiler, "keel (ptr) -> ptr");
    keel_fn *fn = keel_fn_begin(compiler, keel_declare(compiler, "f", sig));
    const keel_value sum = keel_add(fn, keel_param(fn, 0), keel_get(fn, keel_pin(fn, 0)));
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s", keel_compiler_error(compiler)->message);
    uint64_t digest = 0;
    for (size_t i = 0; i < object->size; i++)
        digest = 257 * digest + object->bytes[i];
    keel_compiler_free(compiler);
    return digest;
}

Test(deriving, the_use_that_a_port_has_gives_its_own_code_and_another_gives_other_code)
{
    EACH_TARGET(target)
    {
        keel_error error;
        keel_register_use use = keel_target_register_use(target);
        keel_target *same = keel_target_derive(target, &use, NULL, &error);
        cr_assert_not_null(same, "%s", error.message);
        use.pins.regs[0] = use.pins.regs[--use.pins.count];
        keel_target *other = keel_target_derive(same, &use, NULL, &error);
        cr_assert_not_null(other, "%s", error.message);
        cr_expect_eq(digest_of_code(same), digest_of_code(target));
        keel_target_free(same);
        cr_expect_neq(digest_of_code(other), digest_of_code(target));
        keel_target_free(other);
    }
}

Test(deriving, a_register_is_taken_for_a_duty_exactly_if_it_is_a_candidate)
{
    EACH_TARGET(target)
    {
        for (keel_duty duty = 0; duty < KEEL_DUTY_COUNT; duty++) {
            const keel_regs able = keel_target_candidates(target, duty, KEEL_PTR) |
                                   keel_target_candidates(target, duty, KEEL_F64);
            cr_assert_neq(able, 0);
            for (keel_reg reg = 0; reg <= KEEL_NO_REG; reg++) {
                const keel_register_use use = {.args = {duty == KEEL_DUTY_ARGUMENT, {reg}},
                                               .results = {duty == KEEL_DUTY_RESULT, {reg}},
                                               .preserved = (keel_regs)(duty == KEEL_DUTY_PRESERVED)
                                                            << reg,
                                               .pins = {duty == KEEL_DUTY_PIN, {reg}}};
                keel_target *derived = keel_target_derive(target, &use, NULL, NULL);
                cr_assert_eq(derived != NULL, keel_has_bit(able, reg));
                keel_target_free(derived);
            }
        }
    }
}

Test(deriving, a_bad_use_is_refused_with_its_cause)
{
    EACH_TARGET(target)
    {
        const keel_reg arg = first(target, KEEL_DUTY_ARGUMENT);
        const keel_reg pin = first(target, KEEL_DUTY_PIN);
        expect_refusal(target, &(keel_register_use){.args = {2, {arg, arg}}}, KEEL_INVALID,
                       "is an argument already");
        expect_refusal(target, &(keel_register_use){.results = {1, {pin}}, .pins = {1, {pin}}},
                       KEEL_INVALID, "is a result already, so it cannot be a pin");
        expect_refusal(target, &(keel_register_use){.pins = {1, {200}}}, KEEL_INVALID,
                       "register 200 cannot be a pin");
        expect_refusal(target, &(keel_register_use){.args = {.count = 1000}}, KEEL_LIMIT,
                       "more than 32");
        const keel_register_use greedy = choose_use(target, (appetite){.pins = 5}, 1);
        if (greedy.pins.count > KEEL_MAX_PINS)
            expect_refusal(target, &greedy, KEEL_LIMIT, "4 of its kind are already");
        expect_refusal(target, NULL, KEEL_INVALID, "needs a target");
    }
    const keel_target *small = keel_target_named("i386");
    const keel_register_use three = choose_use(small, (appetite){.pins = 3}, 1);
    expect_refusal(small, &three, KEEL_LIMIT, "i386: 3 pins leave fewer than 4 integer registers");
}
