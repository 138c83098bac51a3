/* Branches and calls on the tiny port, whose every distance is checked as it is resolved. */
#include "watched.h"

#include <stdlib.h>

enum {
    REACH = TINY_BRANCH_REACH
};

static void add(keel_reg reg, int64_t value)
{
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, reg, reg, value);
}

/* f(0) = 1 by the branch and f(x) = x + 3 otherwise, with `constants` loaded in the gap. */
static keel_symbol branch_forwards(uint32_t gap, uint32_t constants)
{
    const keel_reg x = nth(KEEL_PTR, 0);
    const keel_symbol function = declare_unary();
    begin_unary(function, x);
    const keel_label end = keel_asm_label(as);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, x, 0, end);
    add(x, 2);
    fill(gap);
    for (uint32_t i = 0; i < constants; i++)
        keel_asm_const(as, KEEL_PTR, nth(KEEL_PTR, 1), 2 * (int64_t)i);
    keel_asm_bind(as, end);
    add(x, 1);
    return_word(x);
    return function;
}

TINY_TEST(veneers, a_branch_reaches_forwards_however_many_constants_are_queued)
{
    for (uint32_t gap = 0; gap < REACH + 400; gap += 4) {
        const keel_symbol function = branch_forwards(gap, gap / 4 % 3 * 30);
        const uint32_t veneers = count_data(finish(), KEEL_DATA_VENEER).items;
        cr_assert(gap < REACH || veneers == 1, "%u veneers over %u bytes", veneers, gap);
        cr_assert(gap > REACH / 2 || gap / 4 % 3 || veneers == 0, "a veneer over %u bytes", gap);
        keel_code *code = place();
        cr_assert_eq(call(code, function, 0, 0), 1);
        cr_assert_eq(call(code, function, 7, 0), 10);
        keel_code_free(code);
    }
}

/* A site that nothing loads queues a word with no deadline, so only the branch bounds this pool. */
TINY_TEST(veneers, a_pool_as_long_as_a_branch_reaches_does_not_push_its_veneer_away)
{
    const keel_reg x = nth(KEEL_PTR, 0);
    for (uint32_t bytes = REACH / 8; bytes <= 2 * REACH; bytes += REACH / 8) {
        const keel_symbol function = declare_unary();
        begin_unary(function, x);
        const keel_label end = keel_asm_label(as);
        keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, x, 0, end);
        for (uint32_t i = 0; i < bytes / sizeof(uintptr_t); i++)
            keel_asm_label_site(as, end);
        add(x, 2);
        fill(REACH);
        keel_asm_bind(as, end);
        return_word(x);
        keel_code *code = place();
        cr_assert_eq(call(code, function, 0, 0), 0);
        cr_assert_eq(call(code, function, 7, 0), 9);
        keel_code_free(code);
    }
}

TINY_TEST(veneers, a_branch_reaches_backwards_from_anywhere_in_a_function)
{
    const keel_reg x = nth(KEEL_PTR, 0);
    for (uint32_t gap = REACH - 200; gap < REACH + 200; gap += 4) {
        for (uint32_t tail = 0; tail <= 2 * REACH; tail += REACH / 2) {
            const keel_symbol function = declare_unary();
            begin_unary(function, x);
            const keel_label top = keel_asm_label(as);
            keel_asm_bind(as, top);
            add(x, 10);
            fill(gap);
            keel_asm_branch_imm(as, KEEL_LT, KEEL_PTR, x, 30, top);
            fill(tail);
            return_word(x);
            keel_code *code = place();
            cr_assert_eq(call(code, function, 1, 0), 31);
            cr_assert_eq(call(code, function, 50, 0), 60);
            keel_code_free(code);
        }
    }
    cr_assert_gt(watched.farthest_branch, REACH - 16);
}

/* The worst case: nothing but branches that share no veneer, after a call whose veneer comes last.
 */
TINY_TEST(veneers, every_instruction_may_need_one)
{
    enum {
        COUNT = 3000
    };
    static keel_label there[COUNT];
    static keel_label back[COUNT + 1];
    const keel_reg x = nth(KEEL_PTR, 0);
    const keel_symbol function = declare_unary();
    const keel_symbol identity = declare_unary();
    begin_unary(function, x);
    keel_asm_call_with(as, identity, KEEL_REGS(x, x));
    for (uint32_t i = 0; i < COUNT; i++) {
        there[i] = keel_asm_label(as);
        back[i] = keel_asm_label(as);
        keel_asm_bind(as, back[i]);
        keel_asm_branch(as, KEEL_EQ, KEEL_PTR, x, x, there[i]);
    }
    back[COUNT] = keel_asm_label(as);
    keel_asm_bind(as, back[COUNT]);
    return_word(x);
    for (uint32_t i = 0; i < COUNT; i++) {
        keel_asm_bind(as, there[i]);
        keel_asm_binary_imm(as, KEEL_OP_XOR, KEEL_PTR, x, x, i % 256);
        add(x, 1);
        keel_asm_jump(as, back[i + 1]);
    }
    begin_unary(identity, x);
    return_word(x);
    cr_assert_geq(count_data(finish(), KEEL_DATA_VENEER).items, 2 * COUNT);
    uintptr_t expected = 5;
    for (uint32_t i = 0; i < COUNT; i++)
        expected = (expected ^ i % 256) + 1;
    cr_assert_eq(call(place(), function, 5, 0), expected);
}

TINY_TEST(veneers, branches_to_one_label_share_theirs)
{
    const keel_reg x = nth(KEEL_PTR, 0);
    const keel_symbol function = declare_unary();
    begin_unary(function, x);
    const keel_label end = keel_asm_label(as);
    for (uint32_t i = 0; i < 10; i++)
        keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, x, i, end);
    add(x, 100);
    fill(2 * REACH);
    keel_asm_bind(as, end);
    return_word(x);
    cr_assert_eq(count_data(finish(), KEEL_DATA_VENEER).items, 1);
    const keel_code *code = place();
    for (uint32_t i = 0; i <= 10; i++)
        cr_assert_eq(call(code, function, i, 0), i < 10 ? i : 110);
}

TINY_TEST(veneers, a_far_label_that_is_never_bound_is_an_error)
{
    begin("lost");
    keel_asm_jump(as, keel_asm_label(as));
    fill(2 * REACH);
    cr_assert_null(keel_asm_finish(as));
    cr_assert_str_eq(keel_asm_error(as)->message, "lost: a label is used but never bound");
}

/* ---- Calls ---- */

enum {
    FUNCTIONS = 40
};

typedef struct chain_shape {
    uint32_t before; /* the bytes before each function's calls, and after them */
    uint32_t after;
    uint32_t stride; /* how far apart in the object a caller and its callee are */
} chain_shape;

/* Short branches, which give back most of their bytes when the function is laid out. */
static void fill_with_what_shrinks(uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes / 8; i++) {
        const keel_label next = keel_asm_label(as);
        keel_asm_branch(as, KEEL_NE, KEEL_PTR, nth(KEEL_PTR, 0), nth(KEEL_PTR, 0), next);
        keel_asm_bind(as, next);
    }
}

/* Each function adds its place in the object, and all but one call another. Returns the first. */
static keel_symbol build_chain(chain_shape shape)
{
    const keel_reg x = nth(KEEL_PTR, 0);
    keel_symbol functions[FUNCTIONS];
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        functions[i] = declare_unary();
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        const uint32_t next = (i + shape.stride) % FUNCTIONS;
        begin_unary(functions[i], x);
        fill_with_what_shrinks(i % 8 ? 0 : shape.before);
        if (next)
            keel_asm_call_with(as, functions[next], KEEL_REGS(x, x));
        add(x, i);
        return_word(x);
        for (uint32_t unreached = 0; unreached < i % 4 * 5; unreached++)
            keel_asm_call(as, functions[(i + 7 * unreached) % FUNCTIONS]);
        fill(i % 3 ? 0 : shape.after);
    }
    return functions[0];
}

static void run_chains(uint32_t after)
{
    static const uint32_t strides[] = {1, 17, FUNCTIONS - 1};
    for (uint32_t i = 0; i < 3 * KEEL_COUNT(strides); i++) {
        const keel_symbol first = build_chain((chain_shape){i / 3 * REACH, after, strides[i % 3]});
        cr_assert_eq(finish()->reloc_count, 0);
        keel_code *code = place();
        cr_assert_eq(call(code, first, 1000, 0), 1000 + FUNCTIONS * (FUNCTIONS - 1) / 2);
        keel_code_free(code);
    }
}

TINY_TEST(veneers, a_call_reaches_a_function_that_is_defined_earlier_or_later)
{
    for (uint32_t after = 0; after < 2 * REACH; after += IS_EMULATED ? 1396 : 52)
        run_chains(after);
    /* Long steps may miss the end of the reach, by the sizes of the port's code. */
    for (uint32_t after = 52; after < 2 * REACH && watched.farthest_call <= REACH - 256;
         after += 52)
        run_chains(after);
    cr_assert_gt(watched.farthest_call, REACH - 256);
}

static void find_veneer(const keel_item *item, void *user)
{
    if (item->kind == KEEL_ITEM_DATA && item->value == KEEL_DATA_VENEER)
        *(uint32_t *)user = item->offset;
}

TINY_TEST(veneers, those_between_functions_have_a_name_and_no_symbol)
{
    const keel_reg x = nth(KEEL_PTR, 0);
    const keel_symbol callee = declare_unary();
    begin_unary(callee, x);
    return_word(x);
    fill(REACH);
    const keel_symbol caller = declare_unary();
    begin_unary(caller, x);
    keel_asm_call_with(as, callee, KEEL_REGS(x, x));
    return_word(x);
    uint32_t offset = 0;
    keel_object_walk(finish(), find_veneer, &offset);

    const keel_code *code = place();
    keel_function_info info;
    cr_assert(keel_heap_lookup(heap, keel_code_start(code) + offset, &info));
    cr_assert_str_eq(info.name, "(veneers)");
    cr_assert_eq(keel_code_find(code, info.name), 0);
    cr_assert_eq(call(code, caller, 9, 0), 9);
}

/* ---- Memory ---- */

static void *resize_until(void *self, void *block, size_t size)
{
    uint32_t *requests_left = self;
    if (size == 0) {
        free(block);
        return NULL;
    }
    return --*requests_left == 0 ? NULL : realloc(block, size);
}

TINY_TEST(veneers, running_out_of_memory_in_an_island_is_an_ordinary_error)
{
    keel_asm *own = as;
    for (uint32_t refused = 1, requests_left = 0; requests_left - 1 >= refused; refused++) {
        requests_left = refused;
        const keel_allocator allocator = {resize_until, &requests_left};
        as = keel_asm_new(watched_port(), 0, &allocator, NULL);
        if (!as)
            continue;
        build_chain((chain_shape){REACH, REACH, 17});
        branch_forwards(4 * REACH, 3000);
        const bool was_refused = !keel_asm_finish(as);
        cr_assert_eq(keel_asm_error(as)->status, was_refused ? KEEL_NO_MEMORY : KEEL_OK);
        cr_assert_eq(was_refused, requests_left - 1 >= refused, "request %u", refused);
        keel_asm_free(as);
    }
    as = own;
}
