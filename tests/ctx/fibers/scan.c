/* What a collector finds on fibers' stacks. */
#include "hold.h"
#include "support.h"

TestSuite(scan, .init = open_pool, .fini = close_pool, .timeout = 60);

/* As a collector's must, this reads between the variables too. */
__attribute__((no_sanitize("address"))) static bool holds(keel_live_range range, uintptr_t inverted)
{
    for (void *const *word = range.start; word < range.end; word++) {
        volatile uintptr_t seen = ~(uintptr_t)*word;
        if (seen == inverted)
            return true;
    }
    return false;
}

static bool holds_all_of(keel_live_range range, uintptr_t seed)
{
    for (uintptr_t i = 0; i < HELD_WORDS; i++)
        if (!holds(range, held_word_inverted(seed, i)))
            return false;
    return true;
}

static keel_live_range range_of(const keel_fiber *fiber)
{
    keel_live_range range = {0};
    cr_assert_eq(keel_fiber_live_range(fiber, &range, NULL), KEEL_OK);
    const keel_stack *stack = keel_fiber_stack(fiber);
    const uint8_t *base = keel_stack_base(stack);
    cr_assert((const uint8_t *)range.start >= base && (uintptr_t)range.start % sizeof(void *) == 0);
    cr_assert(range.start <= range.end && (const uint8_t *)range.end <= base + STACK_SIZE);
    return range;
}

/* Each level holds words of its own. */
static void hold_and_go_deeper(void *levels)
{
    uintptr_t below = (uintptr_t)levels;
    if (below == 0)
        keel_fiber_yield(NULL, NULL, NULL);
    else if (!registers_survive(below, hold_and_go_deeper, (void *)(below - 1)))
        __builtin_trap();
}

static void *hold_at_depth(void *levels, void *first)
{
    hold_and_go_deeper(levels);
    return first;
}

Test(scan, suspended_fibers_range_has_the_registers_of_every_frame)
{
    for (uintptr_t depth = 1; depth <= 40; depth++) {
        keel_fiber *fibers[] = {new_fiber(hold_at_depth, (void *)depth),
                                new_fiber(hold_at_depth, (void *)(41 - depth))};
        resume(fibers[0], NULL);
        resume(fibers[1], NULL);
        keel_live_range range = range_of(fibers[0]);
        cr_assert(holds_all_of(range, 1) && holds_all_of(range, (depth + 1) / 2));
        cr_assert(holds_all_of(range, depth) && !holds_all_of(range, depth + 1));
        for (size_t i = 0; i < KEEL_COUNT(fibers); i++) {
            resume(fibers[i], NULL);
            keel_fiber_free(fibers[i], NULL);
        }
    }
}

Test(scan, range_has_the_arg_and_the_data)
{
    static char arg, data;
    keel_fiber *fiber = new_fiber(hold_at_depth, &arg);
    keel_fiber_set_data(fiber, &data);
    cr_assert(holds(range_of(fiber), ~(uintptr_t)&arg) &&
              holds(range_of(fiber), ~(uintptr_t)&data));
    fiber = new_fiber(hold_at_depth, NULL);
    keel_fiber_set_data(fiber, &data);
    resume(fiber, NULL);
    resume(fiber, NULL);
    cr_assert(holds(range_of(fiber), ~(uintptr_t)&data));
}

/* The thread's own stack holds the words of seed 100, and each nested fiber those of the next. */
static keel_fiber *nested[3];
static size_t visits, complete_visits;

static void check_range(keel_fiber *fiber, keel_live_range range, void *user)
{
    (void)user;
    size_t level = KEEL_COUNT(nested) - ++visits;
    complete_visits += fiber == nested[level] && holds_all_of(range, 100 + level);
}

static keel_status running_status, waiting_status, scan_status;

static void resume_or_collect(void *level)
{
    keel_fiber **next = (keel_fiber **)level + 1;
    if (next < nested + KEEL_COUNT(nested)) {
        keel_fiber_resume(*next, NULL, NULL, NULL);
        return;
    }
    scan_status = keel_fiber_scan_thread(check_range, NULL, NULL);
    keel_live_range range = {0};
    running_status = keel_fiber_live_range(nested[2], &range, NULL);
    waiting_status = keel_fiber_live_range(nested[1], &range, NULL);
    complete_visits += holds_all_of(range, 101);
}

static void *hold_and_nest(void *level, void *first)
{
    registers_survive(100 + (uintptr_t)((keel_fiber **)level - nested), resume_or_collect, level);
    return first;
}

Test(scan, from_inside_a_fiber_finds_it_its_resumers_and_the_threads_own_stack)
{
    for (size_t i = 1; i < KEEL_COUNT(nested); i++)
        nested[i] = new_fiber(hold_and_nest, &nested[i]);
    hold_and_nest(nested, NULL);
    cr_assert(scan_status == KEEL_OK && waiting_status == KEEL_OK);
    cr_assert_eq(running_status, KEEL_INVALID);
    cr_assert(visits == 3 && complete_visits == 4, "%zu of %zu", complete_visits, visits);
}

static void scan_and_yield(void *unused)
{
    scan_status = keel_fiber_scan_thread(check_range, NULL, NULL);
    yield(unused);
}

static void *call_on(void *stack, void *first)
{
    keel_stack_call(stack, scan_and_yield, NULL, NULL);
    return first;
}

Test(scan, fiber_on_another_stack_is_refused)
{
    keel_fiber *fiber = new_fiber(call_on, keel_stack_pool_take(pool, NULL));
    resume(fiber, NULL);
    keel_live_range range;
    cr_assert_eq(keel_fiber_live_range(fiber, &range, NULL), KEEL_UNSUPPORTED);
    cr_assert(scan_status == KEEL_UNSUPPORTED && visits == 0);
    resume(fiber, NULL);
}
