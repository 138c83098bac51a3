/* Shows ports and side tables to tools. */
#include <keel/inspect.h>

#include "code/tables.h"

#include <keel/port.h>

keel_target_info keel_target_describe(const keel_target *target)
{
    return (keel_target_info){
        .name = target->machine->name,
        .machine = target->machine,
        .summary = target->summary,
        .tested = target->tested,
        .capstone_arch = target->capstone_arch,
        .capstone_mode = target->capstone_mode,
    };
}

static void walk_functions(const keel_object *object, keel_item_visitor *visit, void *user)
{
    const char *strings = (const char *)keel_object_table(object, KEEL_TABLE_STRINGS).bytes;
    const keel_section functions = keel_object_table(object, KEEL_TABLE_FUNCTIONS);
    for (uint32_t at = 0; at < functions.size; at += 4 * KEEL_FUNCTION_COLUMNS) {
        const uint8_t *row = functions.bytes + at;
        visit(
            &(keel_item){
                .kind = KEEL_ITEM_FUNCTION,
                .offset = keel_column(row, KEEL_FUNCTION_OFFSET),
                .size = keel_column(row, KEEL_FUNCTION_SIZE),
                .value = keel_column(row, KEEL_FUNCTION_DEPTH),
                .name = strings + keel_column(row, KEEL_FUNCTION_NAME),
                .signature = strings + keel_column(row, KEEL_FUNCTION_SIGNATURE),
                .detail = !!(keel_column(row, KEEL_FUNCTION_FLAGS) & KEEL_FUNCTION_IS_LATER_ENTRY),
            },
            user);
    }
}

static void walk_map(const keel_object *object, keel_item at, keel_item_visitor *visit, void *user)
{
    keel_map_reader map;
    if (!keel_map_open(keel_object_table(object, KEEL_TABLE_MAP_PARTS), at.value, &map))
        return;
    keel_item refs = {.kind = KEEL_ITEM_REFS, .offset = at.offset};
    for (keel_ref_run run; keel_map_next_run(&map, &run); refs.size += run.count) {
        if (run.offset == refs.value + refs.size * object->machine->word_size)
            continue;
        if (refs.size)
            visit(&refs, user);
        refs.value = run.offset;
        refs.size = 0;
    }
    if (refs.size)
        visit(&refs, user);
    for (keel_derived_word word; keel_map_next_derived(&map, &word);)
        visit(&(keel_item){.kind = KEEL_ITEM_DERIVED,
                           .offset = at.offset,
                           .value = word.offset,
                           .detail = word.base},
              user);
}

static void walk_pairs(const keel_object *object, keel_item_kind kind, keel_table table,
                       keel_item_visitor *visit, void *user)
{
    const keel_section pairs = keel_object_table(object, table);
    for (uint32_t at = 0; at < pairs.size; at += KEEL_PAIR_BYTES) {
        keel_item item = {.kind = kind,
                          .offset = keel_column(pairs.bytes + at, 0),
                          .value = keel_column(pairs.bytes + at, 1)};
        if (kind == KEEL_ITEM_DATA) {
            item.size = item.value - item.value % 4;
            item.value %= 4;
        } else if (kind == KEEL_ITEM_HEADER) {
            item =
                (keel_item){.kind = kind, .offset = item.offset - item.value, .size = item.value};
        }
        if (kind == KEEL_ITEM_REFS)
            walk_map(object, item, visit, user);
        else
            visit(&item, user);
    }
}

static void walk_sites(const keel_object *object, keel_item_visitor *visit, void *user)
{
    const keel_section sites = keel_object_table(object, KEEL_TABLE_SITES);
    const keel_section uses = keel_object_table(object, KEEL_TABLE_SITE_USES);
    for (uint32_t i = 0; i < sites.size / KEEL_SITE_BYTES; i++) {
        const keel_item item = {
            .kind = KEEL_ITEM_SITE,
            .offset = keel_column(sites.bytes + (size_t)i * KEEL_SITE_BYTES, KEEL_SITE_START),
            .value = i,
            .detail = keel_site_use_at(uses, i).use,
        };
        visit(&item, user);
    }
}

void keel_object_walk(const keel_object *object, keel_item_visitor *visit, void *user)
{
    static const keel_table tables[] = {
        [KEEL_ITEM_TRAP] = KEEL_TABLE_TRAPS,         [KEEL_ITEM_DEPTH] = KEEL_TABLE_DEPTHS,
        [KEEL_ITEM_DATA] = KEEL_TABLE_DATA,          [KEEL_ITEM_HEADER] = KEEL_TABLE_HEADERS,
        [KEEL_ITEM_POSITION] = KEEL_TABLE_POSITIONS, [KEEL_ITEM_RESUME] = KEEL_TABLE_RESUMES,
        [KEEL_ITEM_REFS] = KEEL_TABLE_MAPS,
    };
    walk_functions(object, visit, user);
    for (keel_item_kind kind = KEEL_ITEM_TRAP; kind <= KEEL_ITEM_REFS; kind++)
        walk_pairs(object, kind, tables[kind], visit, user);
    walk_sites(object, visit, user);
}
