/* What a thread keeps across a switch: registers, locals, controls, and its view of memory. */
#include "../emulator.h"
#include "hold.h"
#include "pair.h"

#include <criterion/criterion.h>

#include <fenv.h>
#include <signal.h>

TestSuite(state, .timeout = 60);

typedef enum way {
    FULL,
    LEAN,
    FULL_BY_SYMBOL,
    LEAN_BY_SYMBOL,
    WAY_COUNT,
    NO_SWITCH = WAY_COUNT,
} way;

KEEL_INLINE void switch_by(way how, keel_ctx *to, keel_ctx **slot)
{
    if (how == FULL)
        keel_ctx_switch(to, park, slot, NULL);
    else if (how == LEAN)
        keel_ctx_switch_lean(to, park, slot, NULL);
    else if (how == FULL_BY_SYMBOL)
        (keel_ctx_switch)(to, park, slot, NULL);
    else if (how == LEAN_BY_SYMBOL)
        (keel_ctx_switch_lean)(to, park, slot, NULL);
}

/* clang-format off */
#define EACH_VALUE(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)
#define DECLARE(n) uintptr_t word##n = seed * (2 * (n) + 3); double real##n = (double)seed / ((n) + 2);
#define STIR(n) word##n = word##n * 31 + mix; real##n += (double)(mix & 0xff); mix ^= word##n;
#define COLLECT(n) mix = mix * 33 + word##n + (uintptr_t)(real##n * 64);
/* clang-format on */

/* Keeps more values live across its switches than there are registers for. */
static NOINLINE uintptr_t churn(uintptr_t seed, way how, keel_ctx *const *to, keel_ctx **slot)
{
    EACH_VALUE(DECLARE)
    long double wide = (long double)seed / 7;
    uintptr_t mix = seed;
    for (int round = 0; round < 10; round++) {
        EACH_VALUE(STIR)
        wide += (long double)(mix & 0xff);
        switch_by(how, *to, slot);
    }
    EACH_VALUE(COLLECT)
    return mix + (uintptr_t)(wide * 64);
}

static way partner_way;
static uintptr_t partner_result;

static void churn_in_partner(void *arg, void *first)
{
    pair *p = arg;
    partner_result = churn(777, partner_way, &p->main, &p->partner);
    keel_ctx_abort(p->main, park, &p->partner, first);
}

Test(state, every_live_value_survives_every_mix_of_switches)
{
    for (way main_way = FULL; main_way < WAY_COUNT; main_way++) {
        for (partner_way = FULL; partner_way < WAY_COUNT; partner_way++) {
            pair p;
            pair_start(&p, churn_in_partner);
            uintptr_t result = churn(1234, main_way, &p.partner, &p.main);
            resume(&p, NULL);
            cr_assert_eq(result, churn(1234, NO_SWITCH, &p.partner, NULL));
            cr_assert_eq(partner_result, churn(777, NO_SWITCH, &p.partner, NULL));
        }
    }
}

typedef struct passage {
    way how;
    keel_ctx *const *to;
    keel_ctx **slot;
} passage;

static void pass(void *arg)
{
    const passage *p = arg;
    switch_by(p->how, *p->to, p->slot);
}

static void hold_in_partner(void *arg, void *first)
{
    pair *p = arg;
    partner_result = registers_survive(777, pass, &(passage){partner_way, &p->main, &p->partner});
    keel_ctx_abort(p->main, park, &p->partner, first);
}

Test(state, every_callee_saved_register_survives_a_function_that_switches)
{
    for (way main_way = FULL; main_way < WAY_COUNT; main_way++) {
        for (partner_way = FULL; partner_way < WAY_COUNT; partner_way++) {
            pair p;
            pair_start(&p, hold_in_partner);
            cr_assert(registers_survive(1234, pass, &(passage){main_way, &p.partner, &p.main}));
            resume(&p, NULL);
            cr_assert(partner_result);
        }
    }
}

/* Asks the C library and the arithmetic, since a machine can keep two sets of controls. */
static NOINLINE bool rounds(int mode)
{
    volatile double one = 1, tiny = 1e-30;
    bool up = one + tiny > one, down = one - tiny < one;
    return fegetround() == mode && up == (mode == FE_UPWARD) && down == (mode == FE_DOWNWARD);
}

static bool partner_saw_upward, partner_kept_downward;

static void round_downward(void *arg, void *first)
{
    pair *p = arg;
    partner_saw_upward = rounds(FE_UPWARD);
    fesetround(FE_DOWNWARD);
    switch_by(partner_way, p->main, &p->partner);
    partner_kept_downward = rounds(FE_DOWNWARD);
    keel_ctx_abort(p->main, park, &p->partner, first);
}

static bool is_full(way how)
{
    return how == FULL || how == FULL_BY_SYMBOL;
}

Test(state, suspending_call_decides_whether_the_rounding_mode_comes_back)
{
    require_rounding_modes();
    for (way main_way = FULL; main_way < WAY_COUNT; main_way++) {
        for (partner_way = FULL; partner_way < WAY_COUNT; partner_way++) {
            pair p;
            fesetround(FE_TONEAREST);
            pair_start(&p, round_downward);
            fesetround(FE_UPWARD);
            switch_by(main_way, p.partner, &p.main);
            cr_assert(partner_saw_upward, "a new thread takes the current mode");
            cr_assert(rounds(is_full(main_way) ? FE_UPWARD : FE_DOWNWARD));

            fesetround(FE_TONEAREST);
            switch_by(main_way, p.partner, &p.main);
            cr_assert_eq(partner_kept_downward, is_full(partner_way));
        }
    }
    fesetround(FE_TONEAREST);
}

/* Its address is never taken, so GCC believes that it knows every function that touches it. */
static int turns;
static pair taking_turns;

static NOINLINE void pass_turn(keel_ctx *to, keel_ctx **slot)
{
    keel_ctx_switch_lean(to, park, slot, NULL);
}

static void count_turns(void *arg, void *first)
{
    (void)arg;
    (void)first;
    for (;;) {
        turns++;
        pass_turn(taking_turns.main, &taking_turns.partner);
    }
}

Test(state, static_variable_is_not_cached_across_a_function_that_switches)
{
    pair_start(&taking_turns, count_turns);
    for (int i = 0; i < 100; i++) {
        turns += 10;
        pass_turn(taking_turns.partner, &taking_turns.main);
    }
    cr_assert_eq(turns, 1100);
}

static void ignore(int number)
{
    (void)number;
}

static void *park_and_use_the_stack(keel_ctx *from, void *slot, void *value)
{
    raise(SIGUSR1);
    return park(from, slot, value);
}

static void come_back_noisily(void *arg, void *first)
{
    pair *p = arg;
    keel_ctx_abort(p->main, park_and_use_the_stack, &p->partner, first);
}

/* It makes no call, so a compiler may keep `locals` below the stack pointer. */
static NOINLINE uint32_t sum_locals_after_switch(pair *p)
{
    volatile uint32_t locals[24];
    for (uint32_t i = 0; i < KEEL_COUNT(locals); i++)
        locals[i] = i + 1;
    resume(p, NULL);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < KEEL_COUNT(locals); i++)
        sum += locals[i];
    return sum;
}

Test(state, leaf_functions_locals_survive_a_helper_and_a_signal_on_its_stack)
{
    pair p;
    signal(SIGUSR1, ignore);
    pair_start(&p, come_back_noisily);
    cr_assert_eq(sum_locals_after_switch(&p), 24 * 25 / 2);
}
