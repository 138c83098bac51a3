/* Constant pools: equal constants merge, and each stays in reach of its load whatever follows. */
#include "padding.h"
#include "values.h"

#include <keel/patch.h>

#include <stdlib.h>

enum {
    NOMINAL_REACH = 4096,            /* swept where a load has no limit */
    MARGIN = 2 * KEEL_OP_BYTES + 64, /* a pool falls due within this of the limit */
};

static const keel_type pooled_types[] = {KEEL_PTR, KEEL_F32, KEEL_F64};

/* The constants of a function. Each goes to a cell of 8 bytes at its first argument. */
typedef struct constants {
    keel_type type; /* KEEL_VOID takes each of the types in turn */
    uint32_t count;
    uint32_t distinct;
} constants;

static keel_type type_of(constants set, uint32_t index)
{
    return set.type ? set.type : pooled_types[index % KEEL_COUNT(pooled_types)];
}

/* Begins the function, and leaves its second argument in saved(0). */
static keel_symbol begin_with(constants set)
{
    keel_asm_word_form(as, KEEL_WORD_POOL);
    const keel_symbol f = begin("constants");
    keel_asm_enter(as, KEEL_BIT(saved(0)), 0);
    keel_asm_receive(as, KEEL_REGS(temp(1), saved(0)));
    for (uint32_t i = 0; i < set.count; i++) {
        const keel_type type = type_of(set, i);
        keel_asm_const(as, type, nth(type, 0), (int64_t)awkward(i % set.distinct));
        keel_asm_store(as, KEEL_OP_STORE, type, nth(type, 0),
                       keel_at(temp(1), (int32_t)(i * sizeof(uint64_t))));
    }
    return f;
}

/* Runs the function, and returns its result. */
static uintptr_t check_constants(const keel_code *code, keel_symbol f, constants set,
                                 uintptr_t second)
{
    uint64_t *stored = calloc(set.count, sizeof *stored);
    const uintptr_t result = call(code, f, (uintptr_t)stored, second);
    for (uint32_t i = 0; i < set.count; i++) {
        const keel_type type = type_of(set, i);
        if (keel_read(&stored[i], size_of(type), KEEL_HOST_ORDER) !=
            truncated(type, awkward(i % set.distinct)))
            cr_assert_fail("constant %u of %u, of type %s", i, set.count, keel_type_name(type));
    }
    free(stored);
    return result;
}

/* The kind of a load from the pool. NULL if the port builds constants of this type instead. */
static const keel_fixup_kind *load_kind(keel_type type)
{
    begin_with((constants){type, 1, 1});
    const keel_fixup_kind *kind = buffer()->pool.count ? latest_fixup_kind() : NULL;
    keel_asm_reset(as);
    return kind;
}

static uint32_t reach_of(keel_type type)
{
    const keel_fixup_kind *kind = load_kind(type);
    return kind && kind->reach ? kind->reach / 4 * 4 : NOMINAL_REACH;
}

ASM_TEST(pools, equal_constants_share_an_aligned_entry_in_their_own_functions_pool)
{
    if (!load_kind(KEEL_F64))
        cr_skip_test("this target builds its doubles, and pools none");
    const constants sets[] = {{KEEL_F64, 40, 5}, {KEEL_F64, 41, 7}};
    keel_symbol functions[2];
    for (uint32_t i = 0; i < 2; i++) {
        functions[i] = begin_with(sets[i]);
        return_constant(0);
    }
    for (uint32_t i = 0; i < 2; i++) {
        const keel_item pool = item_of(finish(), KEEL_ITEM_DATA, i);
        const keel_item function = item_of(finish(), KEEL_ITEM_FUNCTION, i);
        cr_assert_eq(pool.size, sets[i].distinct * sizeof(uint64_t));
        cr_assert_eq(pool.offset % sizeof(uint64_t), 0);
        cr_assert_geq(pool.offset, function.offset);
        cr_assert_leq(pool.offset + pool.size, function.offset + function.size);
    }
    const keel_code *code = place();
    for (uint32_t i = 0; i < 2; i++)
        check_constants(code, functions[i], sets[i], 0);
}

ASM_TEST(pools, every_constant_of_a_large_pool_is_in_reach)
{
    const constants sets[] = {
        {KEEL_F64, 30000, 10007}, {KEEL_VOID, 30000, 10007}, {KEEL_VOID, 3000, 2}};
    for (size_t i = 0; i < KEEL_COUNT(sets); i++) {
        const keel_symbol f = begin_with(sets[i]);
        return_constant(0);
        check_constants(place(), f, sets[i], 0);
    }
}

/* The function's first `bytes` need no constant after the set's, and have no dead end. */
static void check_run(constants set, uint32_t bytes)
{
    const keel_symbol f = begin_with(set);
    pad_the_path(bytes - (uint32_t)here());
    return_constant(7);
    keel_code *code = place();
    cr_assert_eq(check_constants(code, f, set, 0), 7, "after %u bytes", bytes);
    keel_code_free(code);
}

ASM_TEST(pools, a_constant_is_in_reach_however_long_the_straight_run_after_its_load)
{
    for (size_t t = 0; t < KEEL_COUNT(pooled_types); t++) {
        const uint32_t reach = reach_of(pooled_types[t]);
        for (uint32_t bytes = reach - MARGIN; bytes <= reach + 64; bytes += 4)
            check_run((constants){pooled_types[t], 1, 1}, bytes);
        check_run((constants){pooled_types[t], 1, 1}, 3 * reach);
    }
}

/* The loads that reach least far come after others, whose entries may come before theirs. */
ASM_TEST(pools, constants_of_unlike_reaches_and_sizes_are_all_in_reach)
{
    for (size_t t = 0; t < KEEL_COUNT(pooled_types); t++) {
        const uint32_t reach = reach_of(pooled_types[t]);
        for (uint32_t step = 0; step < 64; step++)
            check_run((constants){KEEL_VOID, 2 + step % 19, 19}, reach + 64 - 4 * step);
    }
}

/* Entry i of the table returns i % 3. */
static void check_table(constants set, uint32_t count)
{
    const keel_symbol f = begin_with(set);
    const keel_label cases[] = {keel_asm_label(as), keel_asm_label(as), keel_asm_label(as)};
    keel_label *targets = calloc(count, sizeof *targets);
    for (uint32_t i = 0; i < count; i++)
        targets[i] = cases[i % 3];
    keel_asm_jump_table(as, saved(0), targets, count);
    free(targets);
    for (uint32_t i = 0; i < 3; i++) {
        keel_asm_bind(as, cases[i]);
        return_constant(i);
    }
    keel_code *code = place();
    for (uint32_t i = 0; i < count; i += i < 3 || count - i < 100 ? 1 : 97)
        if (check_constants(code, f, set, i) != i % 3)
            cr_assert_fail("entry %u of %u", i, count);
    keel_code_free(code);
}

ASM_TEST(pools, a_constant_is_in_reach_across_a_jump_table_of_any_size)
{
    for (size_t t = 0; t < KEEL_COUNT(pooled_types); t++) {
        const constants set = {pooled_types[t], 1, 1};
        const uint32_t entries = reach_of(set.type) / 4;
        /* A table of a megabyte is slow to make, and its pool is due long before its end. */
        const uint32_t step = entries > NOMINAL_REACH ? 16 : 1;
        for (uint32_t count = entries - 32; count <= entries + 4; count += step)
            check_table(set, count);
        for (uint32_t count = 50; count < 1500; count += 50)
            check_table(set, count);
        check_table(set, 2 * entries);
    }
}
