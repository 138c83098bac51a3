/* The assembler and its allocator: the bytes owe nothing to what memory held, and running out of
 * memory at any point is an ordinary error. */
#include "support.h"

#include <malloc.h>
#include <stdlib.h>

typedef struct ledger {
    uint8_t junk;     /* fills new memory */
    uint32_t refused; /* the request that fails, counting from 1; 0 for none */
    uint32_t requests;
    int32_t live;
} ledger;

static void *resize(void *self, void *block, size_t size)
{
    ledger *l = self;
    if (size == 0) {
        l->live -= block != NULL;
        free(block);
        return NULL;
    }
    if (++l->requests == l->refused)
        return NULL;
    const size_t old_size = block ? malloc_usable_size(block) : 0;
    l->live += block == NULL;
    uint8_t *grown = realloc(block, size);
    if (grown && size > old_size)
        memset(grown + old_size, l->junk, size - old_size);
    return grown;
}

static void assemble_for_a_vm(keel_asm *a)
{
    const uint32_t word = sizeof(uintptr_t);
    const keel_symbol self = keel_asm_declare_as(a, "method", "keel (ref) -> ref");
    keel_asm_export(a, self);
    keel_asm_begin(a, self);
    keel_asm_header(a, "header", 6);
    keel_asm_trap(a, KEEL_TRAP_USER);
    keel_asm_entry(a, keel_asm_declare_as(a, "body", "keel (ref) -> ref"));
    const uint32_t locals = (uint32_t)keel_asm_enter(a, 0, 100 * word).offset;
    for (uint32_t i = 0; i < 70; i++) {
        const keel_label label = keel_asm_label(a);
        keel_asm_bind(a, label);
        keel_asm_position(a, i);
        keel_asm_stack_map(a, &(keel_stack_map){&(keel_ref_run){locals, i}, NULL, 1, 0});
        keel_asm_patchable_call(a, self, KEEL_REGS(temp(0), temp(0)));
        keel_asm_label_site(a, label);
        keel_asm_resumable_trap(a, KEEL_TRAP_USER);
    }
    keel_asm_tail_call(a, self, KEEL_REGS(temp(0)));
}

/* Has enough of everything that each of the assembler's tables must grow. */
static const keel_object *assemble(keel_asm *a, int64_t seed)
{
    enum {
        CASES = 300
    };
    const keel_reg word = temp(0);
    for (int function = 0; function < 20; function++) {
        const keel_symbol import = keel_asm_import(a, "an_import_with_a_long_name", "(ptr) -> ptr");
        const keel_symbol self = keel_asm_declare(a, "a_function_with_a_long_name");
        keel_asm_begin(a, self);
        const keel_address local = keel_asm_enter(a, KEEL_BIT(saved(0)), 64);
        keel_label cases[CASES];
        const uint32_t count = function == 1 ? CASES : 3;
        for (uint32_t i = 0; i < count; i++)
            cases[i] = keel_asm_label(a);
        keel_asm_jump_table(a, word, cases, count);
        for (uint32_t i = 0; i < count; i++) {
            keel_asm_bind(a, cases[i]);
            if (registers_for(KEEL_F64)->count)
                keel_asm_const(a, KEEL_F64, nth(KEEL_F64, i), seed + i / 2);
            keel_asm_binary_imm(a, KEEL_OP_MUL, KEEL_PTR, word, word, seed * i);
            keel_asm_store(a, KEEL_OP_STORE, KEEL_PTR, word, local);
            keel_asm_branch_imm(a, KEEL_LT, KEEL_PTR, word, i, cases[i * i % count]);
            keel_asm_jump_table(a, word, cases, 1);
            keel_asm_call(a, self);
            keel_asm_call_with(a, import, KEEL_REGS(word, word));
            keel_asm_trap(a, KEEL_TRAP_USER + i);
        }
        keel_asm_ret(a);
    }
    assemble_for_a_vm(a);
    return keel_asm_finish(a);
}

static void check_same(const keel_object *found, const keel_object *expected)
{
    cr_assert(found && expected);
    cr_assert_eq(found->size, expected->size);
    cr_assert_arr_eq(found->bytes, expected->bytes, expected->size);
    cr_assert_eq(found->reloc_count, expected->reloc_count);
    cr_assert_arr_eq(found->relocs, expected->relocs, expected->reloc_count * sizeof(keel_reloc));
    cr_assert_eq(found->section_count, expected->section_count);
    for (uint32_t i = 0; i < expected->section_count; i++) {
        const keel_section *section = &expected->sections[i];
        cr_assert_eq(found->sections[i].tag, section->tag);
        cr_assert_eq(found->sections[i].size, section->size);
        cr_assert_arr_eq(found->sections[i].bytes, section->bytes, section->size);
    }
}

ASM_TEST(allocation, the_same_input_gives_the_same_object_whatever_came_before)
{
    const keel_object *expected = assemble(as, 1000);
    cr_assert_not_null(expected, "%s", keel_asm_error(as)->message);
    for (uint32_t junk = 0; junk <= UINT8_MAX; junk += 0x55) {
        ledger l = {.junk = (uint8_t)junk};
        const keel_allocator allocator = {resize, &l};
        keel_asm *a = keel_asm_new(keel_target_host(), expected->features, &allocator, NULL);
        check_same(assemble(a, 1000), expected);
        keel_asm_reset(a);
        cr_assert_not_null(assemble(a, 1050));
        keel_asm_reset(a);
        check_same(assemble(a, 1000), expected);
        keel_asm_free(a);
    }
}

ASM_TEST(allocation, each_allocation_that_fails_is_an_error_that_a_reset_clears)
{
    const keel_object *expected = assemble(as, 1000);
    cr_assert_not_null(expected, "%s", keel_asm_error(as)->message);
    for (uint32_t refused = 1;; refused++) {
        ledger l = {.junk = 0xa5, .refused = refused};
        const keel_allocator allocator = {resize, &l};
        keel_error error = {0};
        keel_asm *a = keel_asm_new(keel_target_host(), expected->features, &allocator, &error);
        const keel_object *object = a ? assemble(a, 1000) : NULL;
        if (l.requests < refused) {
            cr_assert_gt(refused, 20);
            check_same(object, expected);
            keel_asm_free(a);
            return;
        }
        cr_assert_null(object, "request %u failed unnoticed", refused);
        if (a) {
            error = *keel_asm_error(a);
            keel_asm_reset(a);
            check_same(assemble(a, 1000), expected);
        }
        cr_assert_eq(error.status, KEEL_NO_MEMORY, "request %u: %s", refused, error.message);
        cr_assert_not_null(strstr(error.message, "out of memory"), "%s", error.message);
        keel_asm_free(a);
        cr_assert_eq(l.live, 0, "a leak after request %u failed", refused);
    }
}
