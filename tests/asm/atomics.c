/* Atomics: their results however the registers coincide, and their use from several threads. */
#include "probe.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 2,
    ROUNDS = 20000,
};

static uint64_t changed(keel_rmw rmw, uint64_t old, uint64_t value, uint64_t expected)
{
    const uint64_t results[] = {
        [KEEL_RMW_COMPARE_SWAP] = old == expected ? value : old,
        [KEEL_RMW_SWAP] = value,
        [KEEL_RMW_ADD] = old + value,
        [KEEL_RMW_AND] = old & value,
        [KEEL_RMW_OR] = old | value,
        [KEEL_RMW_XOR] = old ^ value,
    };
    return results[rmw];
}

/* The operands are three registers in a row from `first`, and rd is `place` further on. */
static void check_change(keel_rmw rmw, keel_type type, uint32_t first, uint32_t place)
{
    const keel_reg address = nth(KEEL_PTR, first);
    const keel_reg value = nth(KEEL_PTR, first + 1);
    const keel_reg expected = nth(KEEL_PTR, first + 2);
    const keel_reg rd = nth(KEEL_PTR, first + place);
    const uint64_t old = truncated(type, awkward(first));
    const uint64_t operand = truncated(type, awkward(first + 1));
    const uint64_t guess = old ^ (first + place) % 2;
    uint64_t word = 0;
    keel_write(&word, size_of(type), KEEL_HOST_ORDER, old);

    probe_begin(type);
    if (rmw == KEEL_RMW_COMPARE_SWAP)
        keel_asm_compare_swap(as, type, rd, address, expected, value);
    else
        keel_asm_atomic(as, rmw, type, rd, address, value);
    probe_end(type, rd);
    probe_set(KEEL_PTR, address, (uintptr_t)&word);
    probe_set(type, value, operand);
    probe_set(type, expected, guess);
    const char *flaw = probe_run(old, false);
    cr_assert_null(flaw, "%s from register %u to +%u: %s", keel_rmw_names[rmw], first, place, flaw);
    cr_assert_eq(keel_read(&word, size_of(type), KEEL_HOST_ORDER),
                 truncated(type, changed(rmw, old, operand, guess)));
}

ASM_TEST(atomics, a_change_touches_only_its_word_and_its_destination)
{
    for (keel_rmw rmw = 0; rmw < KEEL_RMW_COUNT; rmw++) {
        if (!keel_asm_has_atomic(as, rmw)) {
            begin("f");
            keel_asm_compare_swap(as, KEEL_PTR, temp(0), temp(1), temp(1), temp(1));
            cr_assert_eq(keel_asm_error(as)->status, KEEL_UNSUPPORTED);
            keel_asm_reset(as);
            continue;
        }
        for (uint32_t i = 0; i < 4 * 6; i++)
            check_change(rmw, i / 4 % 3 ? KEEL_PTR : KEEL_I32, i / 4, i % 4);
    }
}

typedef struct counters {
    atomic_uintptr_t sum;
    atomic_uintptr_t flips;
    atomic_uintptr_t lock;
    uintptr_t guarded;
} counters;

/* Counts once in each way. The one that a lock guards has a plain load and store. */
static keel_symbol define_counter(void)
{
    const keel_reg base = temp(0);
    const keel_reg value = temp(1);
    const keel_reg old = saved(0);
    const keel_reg address = saved(1);
    const keel_symbol f = begin("count");
    const keel_label wait = keel_asm_label(as);
    keel_asm_enter(as, KEEL_BIT(old) | KEEL_BIT(address), 0);
    keel_asm_receive(as, KEEL_REGS(base, value));
    keel_asm_load_address(as, address, keel_at(base, offsetof(counters, flips)));
    keel_asm_atomic(as, KEEL_RMW_XOR, KEEL_PTR, old, address, value);
    keel_asm_atomic(as, KEEL_RMW_ADD, KEEL_PTR, old, base, value);

    keel_asm_load_address(as, address, keel_at(base, offsetof(counters, lock)));
    keel_asm_bind(as, wait);
    keel_asm_atomic_load(as, KEEL_PTR, old, keel_at(address, 0), KEEL_ACQUIRE);
    keel_asm_branch_imm(as, KEEL_NE, KEEL_PTR, old, 0, wait);
    keel_asm_compare_swap(as, KEEL_PTR, old, address, old, value);
    keel_asm_branch_imm(as, KEEL_NE, KEEL_PTR, old, 0, wait);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, value, keel_at(base, offsetof(counters, guarded)));
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, value, value, 1);
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, value, keel_at(base, offsetof(counters, guarded)));
    keel_asm_fence(as, KEEL_SEQ_CST);
    keel_asm_atomic_store(as, KEEL_PTR, old, keel_at(address, 0), KEEL_RELEASE);
    return_register(value);
    return f;
}

static counters shared;

static void *count_up(void *function)
{
    uintptr_t (*const *count)(counters *, uintptr_t) = function;
    for (uintptr_t i = 1; i <= ROUNDS; i++)
        (*count)(&shared, i);
    return NULL;
}

static void check_threads(void)
{
    if (!keel_asm_has_atomic(as, KEEL_RMW_COMPARE_SWAP))
        cr_skip_test("the host has no compare-and-swap");
    const keel_symbol f = define_counter();
    uintptr_t (*count)(counters *, uintptr_t) =
        (uintptr_t(*)(counters *, uintptr_t))keel_code_pointer(place(), f);
    pthread_t threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, count_up, (void *)&count), 0);
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cr_assert_eq(shared.sum, (uintptr_t)THREADS * ROUNDS * (ROUNDS + 1) / 2);
    cr_assert_eq(shared.flips, 0);
    cr_assert_eq(shared.guarded, (uintptr_t)THREADS * ROUNDS);
}

Test(atomics, threads_lose_no_update)
{
    with_features(keel_host_features(), check_threads);
}
