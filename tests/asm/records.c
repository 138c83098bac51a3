/* What the assembler records for a VM: stack maps, positions, headers and patch sites. */
#include "support.h"

#include <keel/roots.h>
#include <keel/trap.h>

enum {
    WORD = sizeof(uintptr_t),
    LOCAL_WORDS = 400,
    MAP_COUNT = 300,
};

static uint32_t table_bytes(const keel_object *object)
{
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < object->section_count; i++)
        bytes += object->sections[i].size;
    return bytes;
}

/* A function with a call under each of `count` maps, from small ones to large and derived ones.
 * Returns the offset of the locals. */
static uint32_t define_mapped(uint32_t count)
{
    const keel_symbol f = begin_as(NULL, NULL);
    const uint32_t locals = (uint32_t)keel_asm_enter(as, 0, LOCAL_WORDS * WORD).offset;
    for (uint32_t i = 0; i < count; i++) {
        const keel_ref_run runs[] = {{locals + i / 2 * WORD, 1},
                                     {locals + (i + 3) * WORD, 1 + i % 30}};
        const keel_derived_word derived = {runs[0].offset + WORD, runs[1].offset};
        keel_asm_stack_map(as, &(keel_stack_map){runs, &derived, 2, i % 7 == 6});
        keel_asm_call(as, f);
    }
    keel_asm_stack_map(as, NULL);
    keel_asm_call(as, f);
    keel_asm_ret(as);
    return locals;
}

typedef struct seen_maps {
    uint32_t locals;
    uint32_t count;
    uint32_t offset;
    char words[MAP_COUNT][LOCAL_WORDS];
} seen_maps;

static void see_map(const keel_item *item, void *user)
{
    seen_maps *seen = user;
    if (item->kind != KEEL_ITEM_REFS && item->kind != KEEL_ITEM_DERIVED)
        return;
    seen->count += item->offset != seen->offset;
    seen->offset = item->offset;
    cr_assert_leq(seen->count, MAP_COUNT);
    char *words = seen->words[seen->count - 1];
    if (item->kind == KEEL_ITEM_REFS) {
        memset(words + (item->value - seen->locals) / WORD, 'r', item->size);
    } else {
        words[(item->value - seen->locals) / WORD] = 'd';
        words[(item->detail - seen->locals) / WORD] = 'b';
    }
}

ASM_TEST(records, each_call_has_the_map_that_was_given_last)
{
    static seen_maps seen;
    seen.locals = define_mapped(MAP_COUNT);
    keel_object_walk(finish(), see_map, &seen);
    cr_assert_eq(seen.count, MAP_COUNT);
    for (uint32_t i = 0; i < MAP_COUNT; i++) {
        char words[LOCAL_WORDS] = {0};
        words[i / 2] = 'r';
        memset(words + i + 3, 'r', 1 + i % 30);
        if (i % 7 == 6) {
            words[i / 2 + 1] = 'd';
            words[i + 3] = 'b';
        }
        cr_assert_arr_eq(seen.words[i], words, sizeof words, "call %u", i);
    }
}

static uint32_t table_bytes_of_maps(uint32_t functions, uint32_t count)
{
    uint32_t bytes[2];
    for (uint32_t with = 0; with < 2; with++) {
        for (uint32_t i = 0; i < functions; i++)
            define_mapped(with * count);
        bytes[with] = table_bytes(finish());
        keel_asm_reset(as);
    }
    return bytes[1] - bytes[0];
}

ASM_TEST(records, a_small_map_or_one_seen_before_takes_eight_bytes)
{
    cr_assert_eq(table_bytes_of_maps(1, 6), 6 * 8);
    const uint32_t first = table_bytes_of_maps(1, MAP_COUNT);
    cr_assert_eq(table_bytes_of_maps(3, MAP_COUNT), first + 2 * MAP_COUNT * 8);
}

/* ---- A collector that moves every ref by the same distance ---- */

enum {
    DISTANCE = 0x1000,
    ARGUMENTS = 12,
};

#define TWELVE_REFS "keel (ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref) -> ptr"

static keel_anchor anchor;

static keel_addr move_ref(keel_addr ref, void *user)
{
    (void)user;
    return ref + DISTANCE;
}

static void collect(void)
{
    cr_assert_eq(keel_visit_stack(&anchor, move_ref, NULL, NULL), KEEL_OK);
}

static keel_trap_answer collect_at_trap(keel_trapped *trap, void *user)
{
    (void)user;
    const bool has_collected = keel_trapped_link(trap, &anchor) &&
                               keel_visit_stack(&anchor, move_ref, NULL, NULL) == KEEL_OK;
    return has_collected ? KEEL_SKIP : KEEL_UNWIND;
}

/* Collects twice, and returns its last parameter, which is on the stack. */
static keel_symbol define_collector(void)
{
    const keel_symbol f = begin_as("collector", TWELVE_REFS);
    keel_asm_enter(as, 0, 0);
    const keel_address last = keel_asm_param_address(as, ARGUMENTS - 1);
    const keel_ref_run run = {(uint32_t)last.offset, 1};
    keel_asm_stack_map(as, &(keel_stack_map){.runs = &run, .run_count = 1});
    keel_asm_const(as, KEEL_PTR, temp(0), (intptr_t)&anchor);
    keel_asm_link_exit(as, keel_at(temp(0), 0));
    keel_asm_call_with(as, keel_asm_import(as, "collect", "()"), NULL, 0);
    keel_asm_resumable_trap(as, KEEL_TRAP_USER);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, temp(0), last);
    return_register(temp(0));
    return f;
}

ASM_TEST(records, a_collection_at_a_call_or_a_trap_moves_refs_and_derived_words)
{
    static const keel_binding binding = {"collect", "()", collect, 0};
    const keel_symbol collector = define_collector();

    /* Its locals are a ref, a plain word and a derived one. It writes them out, and the result. */
    const keel_symbol f = begin_exported("holder", "keel (ref, ptr)");
    const keel_address locals = keel_asm_enter(as, 0, 4 * WORD);
    const uint32_t first = (uint32_t)locals.offset;
    keel_asm_receive(as, KEEL_REGS(temp(0), temp(1)));
    for (int32_t i = 0; i < 4; i++) {
        keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, temp(i == 3),
                       keel_at(locals.base, locals.offset + i * WORD));
        keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, temp(0), temp(0), 1);
    }
    keel_asm_stack_map(as, &(keel_stack_map){&(keel_ref_run){first, 1},
                                             &(keel_derived_word){first + 2 * WORD, first}, 1, 1});
    keel_reg regs[ARGUMENTS + 1];
    memset(regs, temp(0), sizeof regs);
    keel_asm_call_with(as, collector, regs, ARGUMENTS + 1);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, temp(1),
                  keel_at(locals.base, locals.offset + 3 * WORD));
    for (int32_t i = 0; i < 4; i++) {
        keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, temp(0), keel_at(temp(1), i * WORD));
        keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, temp(0),
                      keel_at(locals.base, locals.offset + i * WORD));
    }
    keel_asm_ret(as);

    uintptr_t found[4];
    keel_invocation invocation = {.function = keel_code_address(place_with(&binding, 1), f),
                                  .args = (const uint64_t[]){0x100, (uintptr_t)found},
                                  .anchor = &anchor};
    cr_assert_eq(keel_heap_on_trap(heap, collect_at_trap, NULL, NULL), KEEL_OK);
    cr_assert_eq(keel_invoke(heap, &invocation, NULL), KEEL_OK);
    const uintptr_t expected[] = {0x104 + 2 * DISTANCE, 0x100 + 2 * DISTANCE, 0x101,
                                  0x102 + 2 * DISTANCE};
    cr_assert_arr_eq(found, expected, sizeof found);
}

/* ---- Headers, positions and sites ---- */

ASM_TEST(records, a_header_ends_where_its_function_starts)
{
    static const char text[] = "any bytes of the VM's own, of any count";
    keel_symbol functions[sizeof text];
    for (uint32_t size = 0; size < sizeof text; size++) {
        functions[size] = begin("f");
        keel_asm_header(as, text, size);
        return_constant(size);
    }
    cr_assert_eq(count_items(finish(), KEEL_ITEM_HEADER), sizeof text - 1);
    const keel_code *code = place();
    for (uint32_t size = 0; size < sizeof text; size++) {
        const uintptr_t address = (uintptr_t)keel_code_address(code, functions[size]);
        cr_assert(size == 0 || address % 16 == 0);
        cr_assert_arr_eq((const char *)address - size, text, size);
        cr_assert_eq(call(code, functions[size], 0, 0), size);
    }
}

ASM_TEST(records, a_position_has_a_row_only_where_it_changes)
{
    static const uint32_t positions[] = {0, 5, 5, UINT32_MAX};
    begin("f");
    for (uint32_t i = 0; i < KEEL_COUNT(positions); i++) {
        keel_asm_position(as, 99);
        keel_asm_position(as, positions[i]);
        keel_asm_trap(as, KEEL_TRAP_USER);
    }
    begin("g");
    keel_asm_ret(as);
    const keel_object *object = finish();
    cr_assert_eq(count_items(object, KEEL_ITEM_POSITION), 3);
    for (uint32_t i = 0; i < 2; i++) {
        const keel_item row = item_of(object, KEEL_ITEM_POSITION, i);
        cr_assert_eq(row.offset, item_of(object, KEEL_ITEM_TRAP, 1 + 2 * i).offset);
        cr_assert_eq(row.value, positions[1 + 2 * i]);
    }
    const keel_item end = item_of(object, KEEL_ITEM_POSITION, 2);
    cr_assert(end.value == 0 && end.offset == item_of(object, KEEL_ITEM_FUNCTION, 0).size);
}

static uintptr_t difference(uintptr_t first, uintptr_t second)
{
    return first - second;
}

static uint64_t word_of(const keel_code *code, keel_site site)
{
    uint64_t word;
    cr_assert_eq(keel_code_read(code, site, &word, NULL), KEEL_OK);
    return word;
}

ASM_TEST(records, a_site_starts_as_its_function_its_import_or_its_label)
{
    static const keel_binding binding = {"difference", WORDS_TO_WORD, (void (*)(void))difference,
                                         0};
    const keel_symbol import = keel_asm_import(as, binding.name, binding.signature);
    const keel_symbol later = keel_asm_declare_as(as, "later", WORDS_TO_WORD);
    const keel_symbol jumper = begin("jumper");
    const keel_site jump = keel_asm_patchable_jump_symbol(as, import);
    const keel_symbol caller = begin("caller");
    keel_asm_enter(as, 0, 0);
    keel_asm_receive(as, KEEL_REGS(temp(0), temp(1)));
    const keel_site site =
        keel_asm_patchable_call(as, import, KEEL_REGS(temp(1), temp(0), temp(0)));
    return_register(temp(0));
    keel_asm_begin(as, later);
    const keel_label start = keel_asm_label(as);
    keel_asm_bind(as, start);
    const keel_site label = keel_asm_patchable_label(as, temp(1), start);
    keel_asm_patchable_address(as, temp(0), later);
    keel_asm_binary(as, KEEL_OP_SUB, KEEL_PTR, temp(0), temp(0), temp(1));
    return_register(temp(0));
    const keel_symbol plain = begin("plain");
    keel_asm_jump_symbol(as, import);

    keel_code *code = place_with(&binding, 1);
    cr_assert_eq(word_of(code, label), keel_code_address(code, later));
    cr_assert_eq(call(code, plain, 9, 2), 7);
    cr_assert_eq(call(code, jumper, 9, 2), 7);
    cr_assert_eq(call(code, caller, 2, 9), 7);
    cr_assert_eq(keel_code_patch(code, jump, word_of(code, label), NULL), KEEL_OK);
    cr_assert_eq(keel_code_patch(code, site, word_of(code, label), NULL), KEEL_OK);
    cr_assert_eq(call(code, jumper, 9, 2), 0);
    cr_assert_eq(call(code, caller, 2, 9), 0);
}

Test(records, on_every_port_a_live_word_is_aligned_wherever_its_site_is)
{
    for (size_t port = 0; keel_target_at(port); port++) {
        as = keel_asm_new(keel_target_at(port), 0, NULL, NULL);
        for (uint32_t before = 0; before < 64; before++) {
            const keel_symbol f = begin_as("f", "keel ()");
            const keel_label label = keel_asm_label(as);
            keel_asm_header(as, "odd", before % 4);
            keel_asm_enter(as, 0, 0);
            keel_asm_bind(as, label);
            for (uint32_t i = 0; i < before; i++)
                keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_I32, temp(0), temp(0), 1);
            keel_asm_const(as, KEEL_F32, keel_asm_reg(as, KEEL_ROLE_TEMPORARY, KEEL_F32, 0),
                           0x12345);
            keel_asm_patchable_call(as, f, NULL, 0);
            keel_asm_embedded_ref(as, temp(0), 0, KEEL_PATCH_LIVE);
            keel_asm_label_site(as, label);
            keel_asm_patchable_jump(as, label);
            keel_asm_patchable_tail_call(as, f, NULL, 0);
        }
        const keel_object *object = finish();
        cr_assert_eq(count_items(object, KEEL_ITEM_SITE), 5 * 64);
        for (uint32_t i = 0; i < 5 * 64; i++) {
            keel_site_info info;
            cr_assert_eq(keel_object_site(object, (keel_site){i}, &info, NULL), KEEL_OK);
            cr_assert(!info.kind && info.size == object->machine->word_size &&
                          info.offset % info.size == 0 && object->alignment % info.size == 0,
                      "%s: site %u", object->machine->name, i);
        }
        cr_assert_eq(item_of(object, KEEL_ITEM_SITE, 1).detail, KEEL_SITE_REF);
        keel_asm_free(as);
    }
}
