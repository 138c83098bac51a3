/* An island that falls due at a site, a call, an entry or a trap leaves each record where it is. */
#include "watched.h"

typedef enum kind {
    JUMP,
    CALL,
    TAIL_CALL,
    REF,
    LABEL,
    KIND_COUNT
} kind;

#define SIGNATURE "keel (ptr, ptr) -> ptr"

/* The first constant makes a pool due within TINY_SHORT_LOAD_REACH. */
static void approach_island(uint32_t gap)
{
    keel_asm_const(as, KEEL_PTR, temp(0), 1);
    fill(gap);
}

static keel_symbol define_constant(int64_t value)
{
    const keel_symbol f = begin_as("constant", SIGNATURE);
    return_constant(value);
    return f;
}

/* With the site as it starts the function returns 1, and with the word of `other`, 2. */
static keel_site emit_site(kind k, keel_symbol one, keel_symbol two, keel_site *other)
{
    const keel_label first = keel_asm_label(as);
    const keel_label second = keel_asm_label(as);
    const keel_reg r = temp(0);
    keel_site site;
    if (k == JUMP) {
        site = keel_asm_patchable_jump(as, first);
    } else if (k == CALL) {
        site = keel_asm_patchable_call(as, one, KEEL_REGS(r, r, r));
    } else if (k == TAIL_CALL) {
        site = keel_asm_patchable_tail_call(as, one, KEEL_REGS(r, r));
    } else if (k == REF) {
        site = keel_asm_embedded_ref(as, r, 1, KEEL_PATCH_STOPPED);
    } else {
        *other = keel_asm_label_site(as, second);
        site = keel_asm_patchable_label(as, r, first);
        keel_asm_jump_reg(as, r);
    }
    return_register(r);
    keel_asm_bind(as, first);
    return_constant(1);
    keel_asm_bind(as, second);
    return_constant(2);
    if (k == JUMP)
        *other = keel_asm_label_site(as, second);
    else if (k == REF)
        *other = keel_asm_patchable_word(as, r, 2, KEEL_PATCH_LIVE);
    else if (k != LABEL)
        *other = keel_asm_patchable_address(as, r, two);
    return site;
}

TINY_TEST(records, each_kind_of_site_is_whole_wherever_a_pool_falls_due)
{
    for (uint32_t gap = 0; gap < TINY_SHORT_LOAD_REACH; gap += 4) {
        const keel_symbol one = define_constant(1);
        const keel_symbol two = define_constant(2);
        keel_symbol functions[KIND_COUNT];
        keel_site sites[KIND_COUNT];
        keel_site others[KIND_COUNT];
        for (kind k = 0; k < KIND_COUNT; k++) {
            functions[k] = begin_exported("f", SIGNATURE);
            keel_asm_enter(as, 0, 0);
            approach_island(gap);
            sites[k] = emit_site(k, one, two, &others[k]);
        }
        keel_code *code = place();
        for (kind k = 0; k < KIND_COUNT; k++) {
            uint64_t word;
            cr_assert_eq(invoke(code, functions[k], 0, 0), 1, "kind %d, gap %u", k, gap);
            cr_assert_eq(keel_code_read(code, others[k], &word, NULL), KEEL_OK);
            cr_assert_eq(keel_code_patch(code, sites[k], word, NULL), KEEL_OK);
            cr_assert_eq(invoke(code, functions[k], 0, 0), 2, "kind %d, gap %u", k, gap);
        }
        keel_code_free(code);
    }
}

static keel_anchor anchor;
static keel_addr walked[2];
static uint32_t walked_count;

static bool note_pc(const keel_function_info *function, keel_addr pc, void *user)
{
    (void)user;
    cr_assert_lt(walked_count, KEEL_COUNT(walked));
    walked[walked_count++] = pc - keel_code_start(function->code);
    return true;
}

static void walk(void)
{
    walked_count = 0;
    keel_walk(&anchor, note_pc, NULL);
}

/* Its one call has a map. */
static void begin_mapped(uint32_t gap)
{
    const keel_ref_run run = {(uint32_t)keel_asm_enter(as, 0, 8).offset, 1};
    keel_asm_stack_map(as, &(keel_stack_map){.runs = &run, .run_count = 1});
    approach_island(gap);
}

TINY_TEST(records, a_map_is_at_the_return_address_wherever_a_pool_falls_due)
{
    static const keel_binding binding = {"walk", "()", walk, 0};
    for (uint32_t gap = 0; gap < TINY_SHORT_LOAD_REACH; gap += 4) {
        const keel_symbol inner = begin_as("inner", "keel ()");
        begin_mapped(gap);
        keel_asm_const(as, KEEL_PTR, temp(0), (intptr_t)&anchor);
        keel_asm_link_exit(as, keel_at(temp(0), 0));
        keel_asm_call_with(as, keel_asm_import(as, "walk", "()"), NULL, 0);
        keel_asm_ret(as);

        begin_as("first_entry", "keel ()");
        approach_island(gap);
        const keel_symbol outer = keel_asm_declare_as(as, "outer", "keel ()");
        keel_asm_export(as, outer);
        keel_asm_entry(as, outer);
        begin_mapped(gap);
        keel_asm_call_with(as, inner, NULL, 0);
        keel_asm_ret(as);

        const uint32_t maps[] = {item_of(finish(), KEEL_ITEM_REFS, 0).offset,
                                 item_of(finish(), KEEL_ITEM_REFS, 1).offset};
        keel_code *code = place_with(&binding, 1);
        keel_invocation invocation = {.function = keel_code_address(code, outer),
                                      .anchor = &anchor};
        cr_assert_eq(keel_invoke(heap, &invocation, NULL), KEEL_OK);
        cr_assert(walked_count == 2 && walked[0] == maps[0] && walked[1] == maps[1], "gap %u", gap);
        keel_code_free(code);
    }
}

TINY_TEST(records, a_resumable_trap_is_at_its_rows_wherever_a_pool_falls_due)
{
    for (uint32_t gap = 0; gap < TINY_SHORT_LOAD_REACH; gap += 4) {
        begin("f");
        begin_mapped(gap);
        keel_asm_resumable_trap(as, KEEL_TRAP_USER);
        keel_asm_trap(as, KEEL_TRAP_USER + 1);
        const keel_object *object = finish();
        const uint32_t trap = item_of(object, KEEL_ITEM_TRAP, 0).offset;
        cr_assert_eq(item_of(object, KEEL_ITEM_REFS, 0).offset, trap);
        cr_assert_eq(item_of(object, KEEL_ITEM_RESUME, 0).offset, trap);
        cr_assert_eq(item_of(object, KEEL_ITEM_RESUME, 0).value,
                     item_of(object, KEEL_ITEM_TRAP, 1).offset);
        keel_asm_reset(as);
    }
}
