/* Constant pools on the tiny port, whose every distance is checked as it is resolved. */
#include "watched.h"

enum {
    NEAR = 0x1235, /* odd and even, so of the short reach and of the long */
    FAR = 0x5678,
};

static uintptr_t run(keel_symbol function, uintptr_t argument)
{
    keel_code *code = place();
    const uintptr_t found = call(code, function, argument, 0);
    keel_code_free(code);
    return found;
}

static keel_symbol begin_sum(void)
{
    const keel_symbol function = declare_unary();
    begin_unary(function, nth(KEEL_PTR, 0));
    return function;
}

static void add_pooled(keel_type type, int64_t value)
{
    const keel_reg addend = nth(KEEL_PTR, 1);
    keel_asm_const(as, type, addend, value);
    keel_asm_binary(as, KEEL_OP_ADD, KEEL_PTR, nth(KEEL_PTR, 0), nth(KEEL_PTR, 0), addend);
}

static void return_sum(void)
{
    return_word(nth(KEEL_PTR, 0));
}

TINY_TEST(pools, a_constant_survives_any_length_of_code_after_it)
{
    static const uint32_t steps[] = {4, 44, KEEL_OP_BYTES - 8};
    for (uint32_t gap = 0; gap < TINY_LONG_LOAD_REACH + 200; gap += 4) {
        for (uint32_t i = 0; i < 2 * KEEL_COUNT(steps); i++) {
            const uint32_t value = i % 2 ? NEAR : FAR;
            const keel_symbol function = begin_sum();
            add_pooled(KEEL_PTR, value);
            fill_by(gap, steps[i / 2]);
            return_sum();
            cr_assert_eq(run(function, 0), value, "after %u bytes", gap);
        }
    }
    cr_assert_gt(watched.farthest_load, TINY_LONG_LOAD_REACH - 2 * KEEL_OP_BYTES);
}

TINY_TEST(pools, the_pool_goes_before_a_jump_table_that_is_longer_than_any_reach)
{
    enum {
        CASES = 1500,
        TARGETS = 7
    };
    static keel_label table[CASES];
    const keel_reg index = nth(KEEL_PTR, 2);
    const keel_symbol function = begin_sum();
    keel_asm_move(as, KEEL_PTR, index, nth(KEEL_PTR, 0));
    add_pooled(KEEL_PTR, FAR);
    for (uint32_t i = 0; i < CASES; i++)
        table[i] = i < TARGETS ? keel_asm_label(as) : table[i % TARGETS];
    keel_asm_jump_table(as, index, table, CASES);
    for (uint32_t i = 0; i < TARGETS; i++) {
        keel_asm_bind(as, table[i]);
        add_pooled(KEEL_PTR, i << 16);
        return_sum();
    }
    cr_assert_eq(item_of(finish(), KEEL_ITEM_DATA, 0).value, KEEL_DATA_POOL);
    cr_assert_eq(item_of(finish(), KEEL_ITEM_DATA, 1).size, 4 * CASES);
    const keel_code *code = place();
    for (uint32_t i = 0; i < CASES; i++)
        cr_assert_eq(call(code, function, i, 0), i + FAR + (i % TARGETS << 16));
}

TINY_TEST(pools, a_short_load_reaches_however_much_is_queued)
{
    keel_buffer *b = &keel_asm_head_of(as)->buffer;
    for (uint32_t queued = 0; queued < 2 * TINY_SHORT_LOAD_REACH / 8; queued++) {
        const keel_symbol function = begin_sum();
        for (uint32_t i = 0; i < queued; i++)
            keel_buffer_constant(b, UINT64_C(1) << 40 | i);
        add_pooled(KEEL_PTR, FAR);
        add_pooled(KEEL_PTR, NEAR);
        fill(TINY_SHORT_LOAD_REACH);
        return_sum();
        cr_assert_eq(run(function, 0), FAR + NEAR, "behind %u entries", queued);
    }
}

TINY_TEST(pools, equal_constants_share_an_entry_and_mixed_sizes_waste_at_most_one_gap)
{
    const uint32_t word_size = keel_host_machine()->word_size;
    const keel_symbol function = begin_sum();
    uintptr_t sum = 0;
    for (uint32_t i = 0; i < 24; i++) {
        const uint32_t value = FAR + 2 * (i % 8);
        add_pooled(i % 2 ? KEEL_PTR : KEEL_I32, value);
        sum += value;
    }
    return_sum();
    const data_count pools = count_data(finish(), KEEL_DATA_POOL);
    cr_assert_eq(pools.items, 1);
    cr_assert_eq(pools.bytes, 4 * 4 + 4 * word_size);
    cr_assert_eq(item_of(finish(), KEEL_ITEM_DATA, 0).offset % word_size, 0);
    cr_assert_eq(run(function, 0), sum);
}

TINY_TEST(pools, a_pool_takes_a_dead_end_when_there_is_one_near_its_deadline)
{
    for (uint32_t has_dead_ends = 0; has_dead_ends < 2; has_dead_ends++) {
        const keel_symbol function = begin_sum();
        watched.jumps = 0;
        for (uint32_t i = 0; i < 100; i++) {
            add_pooled(KEEL_PTR, FAR);
            fill(200);
            const keel_label next = keel_asm_label(as);
            if (has_dead_ends)
                keel_asm_jump(as, next);
            keel_asm_bind(as, next);
        }
        return_sum();
        const uint32_t pools = count_data(finish(), KEEL_DATA_POOL).items;
        cr_assert(pools > 10 && pools < 40, "%u pools", pools);
        if (has_dead_ends)
            cr_assert_eq(watched.jumps, 100);
        else
            cr_assert_geq(watched.jumps + 1, pools);
        cr_assert_eq(run(function, 0), 100 * FAR);
    }
}

TINY_TEST(pools, nothing_comes_between_bytes_that_are_kept_together)
{
    keel_buffer *b = &keel_asm_head_of(as)->buffer;
    for (uint32_t gap = 0; gap < TINY_LONG_LOAD_REACH; gap += 12) {
        for (uint32_t kept = 4; kept < 2 * TINY_BRANCH_REACH; kept *= 3) {
            const keel_symbol function = begin_sum();
            add_pooled(KEEL_PTR, FAR);
            fill(gap);
            keel_buffer_keep_together(b, kept);
            const uint32_t start = keel_buffer_mark(b, b->cursor).offset;
            fill(kept);
            cr_assert_eq(keel_buffer_mark(b, b->cursor).offset, start + kept);
            return_sum();
            cr_assert_eq(run(function, 0), FAR);
        }
    }
}

TINY_TEST(pools, runs_that_are_kept_together_do_not_add_up_to_one)
{
    const keel_symbol function = begin_sum();
    add_pooled(KEEL_PTR, NEAR);
    for (uint32_t i = 0; i < TINY_BRANCH_REACH; i++) {
        keel_buffer_keep_together(&keel_asm_head_of(as)->buffer, 16);
        fill(4);
    }
    return_sum();
    cr_assert_eq(run(function, 0), NEAR);
}
