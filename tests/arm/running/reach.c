/* Sweeps across the reaches of ldr (4 KiB), vldr (1 KiB) and b (32 MiB). */
#include "asm/support.h"

#include <keel/patch.h>

enum {
    R0,
    R1,
    R2,
    D0 = 16,

    WORD = 0x12345678,
    SLACK = 96, /* instructions: more than a deadline may be early by */
};

/* A kind of load from the pool, and its reach in instructions. */
typedef struct literal {
    keel_type type;
    uint32_t reach;
} literal;

static const literal literals[] = {{KEEL_I32, 1024}, {KEEL_F32, 256}, {KEEL_F64, 256}};

/* Adds a constant from the pool to r0. A double has it in both halves, and gives the upper one. */
static void add_pooled(keel_type type, uint32_t word)
{
    keel_asm_head *head = keel_asm_head_of(as);
    keel_asm_word_form(as, KEEL_WORD_POOL);
    keel_asm_const(as, type, type == KEEL_I32 ? R2 : D0, (int64_t)(word * UINT64_C(0x100000001)));
    if (type != KEEL_I32) {
        const keel_rule *bits =
            &head->rules.of[type == KEEL_F64 ? KEEL_OP_HIGH_OF_F64 : KEEL_OP_BITCAST][type];
        bits->regs(&head->buffer, bits->encoding, R2, D0, D0);
    }
    keel_asm_binary(as, KEEL_OP_ADD, KEEL_I32, R0, R0, R2);
}

/* Each instruction adds 1 to r0. */
static void count(uint32_t instructions)
{
    for (uint32_t i = 0; i < instructions; i++)
        keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_I32, R0, R0, 1);
}

static uint32_t run_once(keel_symbol function)
{
    keel_asm_ret(as);
    keel_code *code = place();
    const uintptr_t sum = call(code, function, 0, 0);
    keel_code_free(code);
    return sum;
}

static void sweep(void (*check)(keel_type type, uint32_t padding))
{
    for (size_t i = 0; i < KEEL_COUNT(literals); i++)
        for (uint32_t padding = literals[i].reach - SLACK; padding < literals[i].reach + 16;
             padding++)
            check(literals[i].type, padding);
}

/* The pool must come in mid-function, and not long before it has to. */
static void check_straight_code(keel_type type, uint32_t padding)
{
    const keel_symbol f = begin("f");
    add_pooled(type, WORD);
    count(padding);
    keel_asm_ret(as);
    const keel_item pool = item_of(finish(), KEEL_ITEM_DATA, 0);
    cr_assert_geq(pool.offset, (type == KEEL_I32 ? 4096 : 1024) - 4 * SLACK);
    keel_code *code = place();
    cr_assert_eq(call(code, f, 0, 0), WORD + padding, "type %d, padding %u", type, padding);
    keel_code_free(code);
}

ASM_TEST(reach, a_constant_is_in_reach_after_any_length_of_straight_code)
{
    sweep(check_straight_code);
}

/* Entries of every size and reach queue up behind the first. */
static void check_crowded_pool(keel_type type, uint32_t padding)
{
    const keel_symbol f = begin("f");
    uint32_t sum = WORD + padding - 64;
    add_pooled(type, WORD);
    count(padding - 64);
    for (uint32_t i = 0; i < 400; i++) {
        add_pooled(literals[(i + padding) / 7 % 3].type, WORD + i % 300);
        sum += WORD + i % 300;
    }
    cr_assert_eq(run_once(f), sum, "type %d, padding %u", type, padding);
}

ASM_TEST(reach, the_entries_of_a_crowded_pool_push_none_out_of_reach)
{
    sweep(check_crowded_pool);
}

/* The first and the last entry lead to cases of their own. */
static void check_jump_table(keel_type type, uint32_t entries)
{
    static keel_label targets[2048];
    const keel_symbol f = begin("f");
    const keel_label cases[] = {keel_asm_label(as), keel_asm_label(as), keel_asm_label(as)};
    for (uint32_t i = 0; i < entries; i++)
        targets[i] = cases[(i > 0) + (i == entries - 1)];
    add_pooled(type, WORD);
    keel_asm_jump_table(as, R1, targets, entries);
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_asm_bind(as, cases[i]);
        count(1);
    }
    keel_asm_ret(as);
    keel_code *code = place();
    cr_assert_eq(call(code, f, 0, 0), WORD + 3, "type %d, %u entries", type, entries);
    cr_assert_eq(call(code, f, 0, entries - 2), WORD + 2, "type %d, %u entries", type, entries);
    cr_assert_eq(call(code, f, 0, entries - 1), WORD + 1, "type %d, %u entries", type, entries);
    keel_code_free(code);
}

ASM_TEST(reach, the_pool_goes_out_before_a_jump_table_that_would_pass_its_deadline)
{
    sweep(check_jump_table);
}

static void check_sites(keel_type type, uint32_t padding)
{
    const keel_symbol f = begin("f");
    add_pooled(type, WORD);
    count(padding);
    for (keel_word_form form = KEEL_WORD_POOL; form < KEEL_WORD_FORMS; form++) {
        keel_asm_word_form(as, form);
        keel_asm_patchable_word(as, R2, WORD, KEEL_PATCH_STOPPED);
        keel_asm_binary(as, KEEL_OP_ADD, KEEL_I32, R0, R0, R2);
    }
    keel_asm_ret(as);
    keel_code *code = place();
    for (uint32_t site = 0; site < 3; site++)
        cr_assert_eq(keel_code_patch(code, (keel_site){site}, 0x01010101U << site, NULL), KEEL_OK);
    cr_assert_eq(call(code, f, 0, 0), WORD + padding + 0x07070707, "padding %u", padding);
    keel_code_free(code);
}

ASM_TEST(reach, a_pool_that_falls_due_at_a_patchable_word_neither_splits_nor_moves_it)
{
    sweep(check_sites);
}

/* ---- Branches ---- */

enum {
    BRANCH_REACH = 1 << 25,
    RUN = 64,
};

/* Instructions that must not run. */
static void pad_with_traps(uint32_t bytes)
{
    keel_buffer *b = &keel_asm_head_of(as)->buffer;
    for (uint32_t done = 0; done < bytes; done += RUN) {
        for (uint32_t i = 0; i < RUN; i += 4)
            keel_write_le32(b->cursor + i, 0xe7f000f0);
        keel_buffer_advance(b, b->cursor + (bytes - done < RUN ? bytes - done : RUN));
    }
}

/* A branch goes forwards over the padding, another comes back, and a call goes over it again. */
static void check_branches(uint32_t padding)
{
    const keel_symbol f = begin("f");
    const keel_symbol callee = keel_asm_declare(as, "callee");
    const keel_label far = keel_asm_label(as), back = keel_asm_label(as);
    keel_asm_enter(as, 0, 0);
    add_pooled(KEEL_F64, WORD);
    keel_asm_branch_imm(as, KEEL_NE, KEEL_I32, R1, 0, far);
    keel_asm_bind(as, back);
    keel_asm_call(as, callee);
    keel_asm_ret(as);
    pad_with_traps(padding);
    keel_asm_bind(as, far);
    count(1);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_I32, R1, 1, back);
    keel_asm_ret(as);
    keel_asm_begin(as, callee);
    count(10);
    keel_asm_ret(as);

    keel_code *code = place();
    cr_assert_eq(call(code, f, 0, 0), WORD + 10, "padding %u", padding);
    cr_assert_eq(call(code, f, 0, 1), WORD + 11, "padding %u", padding);
    cr_assert_eq(call(code, f, 0, 2), WORD + 1, "padding %u", padding);
    keel_code_free(code);
}

ASM_TEST(reach, branches_and_calls_arrive_from_either_side_of_32_mib)
{
    for (uint32_t padding = BRANCH_REACH - 64; padding <= BRANCH_REACH; padding += 4)
        check_branches(padding);
    check_branches(2 * BRANCH_REACH + 4096);
}
