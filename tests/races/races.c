/* Generated code and C change the same words from several threads. */
#include "port.h"

#include <keel/code.h>
#include <keel/ir_atomics.h>
#include <keel/targets.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    TURNS = 100000,
    CROWD = 32, /* values that live across the atomics, to take every register */
};

typedef struct shared {
    _Atomic uintptr_t added;
    _Atomic uint32_t compared;
    _Atomic uint32_t toggled;
    _Atomic uint32_t owned;   /* each thread sets its bit, and clears it */
    _Atomic uint32_t swapped; /* what is put in is taken out once */
    uint32_t crowd[CROWD];
} shared;

/* Returns what it took by swapping, plus the crowd, plus its bit wherever that was wrong. */
typedef uint32_t turn_function(shared *words, uint32_t bit);

static uint32_t turn_in_c(shared *words, uint32_t bit)
{
    words->added += 3;
    uint32_t old = words->compared;
    while (!atomic_compare_exchange_weak(&words->compared, &old, old + 1))
        continue;
    words->toggled ^= bit;
    uint32_t sum = atomic_fetch_or(&words->owned, bit) & bit;
    sum += ~atomic_fetch_and(&words->owned, ~bit) & bit;
    return sum + atomic_exchange(&words->swapped, bit) + CROWD;
}

static void build_turn(keel_fn *fn)
{
    const keel_value words = keel_param(fn, 0);
    const keel_value bit = keel_param(fn, 1);
    keel_value crowd[CROWD];
    for (size_t i = 0; i < CROWD; i++)
        crowd[i] = keel_load(fn, KEEL_I32, words, (int64_t)(offsetof(shared, crowd) + 4 * i));
    keel_atomic(fn, KEEL_RMW_ADD, words, offsetof(shared, added), keel_ptr(fn, 3));

    const keel_block again = keel_block_new(fn);
    keel_block_start(fn, again);
    const int64_t compared = offsetof(shared, compared);
    const keel_value old = keel_atomic_load(fn, KEEL_I32, words, compared, KEEL_SEQ_CST);
    const keel_value next = keel_add(fn, old, keel_i32(fn, 1));
    keel_branch(fn, KEEL_NE, keel_compare_swap(fn, words, compared, old, next), old, again);

    keel_atomic(fn, KEEL_RMW_XOR, words, offsetof(shared, toggled), bit);
    const keel_value clear = keel_atomic(fn, KEEL_RMW_OR, words, offsetof(shared, owned), bit);
    const keel_value others = keel_xor(fn, bit, keel_i32(fn, -1));
    const keel_value set = keel_atomic(fn, KEEL_RMW_AND, words, offsetof(shared, owned), others);
    keel_value sum = keel_atomic(fn, KEEL_RMW_SWAP, words, offsetof(shared, swapped), bit);
    sum = keel_add(fn, sum, keel_and(fn, clear, bit));
    sum = keel_add(fn, sum, keel_xor(fn, keel_and(fn, set, bit), bit));
    for (size_t i = 0; i < CROWD; i++)
        sum = keel_add(fn, sum, crowd[i]);
    keel_ret(fn, &sum, 1);
}

typedef struct racer {
    pthread_t thread;
    turn_function *turn;
    uint32_t bit;
    uint32_t sum;
} racer;

static shared words;
static pthread_barrier_t start;

static void *race(void *user)
{
    racer *self = user;
    pthread_barrier_wait(&start);
    for (uint32_t i = 0; i < TURNS; i++)
        self->sum += self->turn(&words, self->bit);
    return NULL;
}

static turn_function *compile_turn(keel_heap *heap)
{
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_host_features()};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    const keel_symbol turn =
        keel_declare(compiler, "turn", keel_sig_parse(compiler, "(ptr, i32) -> i32"));
    keel_fn *fn = keel_fn_begin(compiler, turn);
    build_turn(fn);
    cr_assert_eq(keel_fn_end(fn), KEEL_OK, "%s", keel_compiler_error(compiler)->message);
    const keel_code *code = keel_heap_place(heap, keel_compiler_finish(compiler), NULL, 0, NULL);
    keel_compiler_free(compiler);
    cr_assert_not_null(code);
    return (turn_function *)keel_code_pointer(code, turn);
}

Test(races, generated_code_and_c_lose_none_of_each_others_changes)
{
    require_port();
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, NULL);
    turn_function *const turns[] = {turn_in_c, compile_turn(heap)};
    for (size_t i = 0; i < CROWD; i++)
        words.crowd[i] = 1;
    racer racers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (uint32_t i = 0; i < THREADS; i++) {
        racers[i] = (racer){.turn = turns[i % 2], .bit = 1U << i};
        cr_assert_eq(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    uint32_t sum = 0;
    for (uint32_t i = 0; i < THREADS; i++) {
        pthread_join(racers[i].thread, NULL);
        sum += racers[i].sum;
    }
    cr_expect_eq(words.added, 3 * THREADS * TURNS);
    cr_expect_eq(words.compared, THREADS * TURNS);
    cr_expect(words.toggled == 0 && words.owned == 0);
    cr_expect_eq(sum + words.swapped, TURNS * ((1 << THREADS) - 1 + THREADS * CROWD));
    keel_heap_free(heap);
}
