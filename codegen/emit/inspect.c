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

static keel_section table_of(const keel_object *object, keel_table table)
{
    for (uint32_t i = 0; i < object->section_count; i++)
        if (object->sections[i].tag == KEEL_TABLE_TAG(table))
            return object->sections[i];
    return (keel_section){0};
}

static uint32_t column(const uint8_t *row, size_t index)
{
    return keel_read_le32(row + 4 * index);
}

void keel_object_walk(const keel_object *object, keel_item_visitor *visit, void *user)
{
    const char *strings = (const char *)table_of(object, KEEL_TABLE_STRINGS).bytes;
    const keel_section functions = table_of(object, KEEL_TABLE_FUNCTIONS);
    for (uint32_t at = 0; at < functions.size; at += 4 * KEEL_FUNCTION_COLUMNS) {
        const uint8_t *row = functions.bytes + at;
        visit(
            &(keel_item){
                .kind = KEEL_ITEM_FUNCTION,
                .offset = column(row, KEEL_FUNCTION_OFFSET),
                .size = column(row, KEEL_FUNCTION_SIZE),
                .value = column(row, KEEL_FUNCTION_DEPTH),
                .name = strings + column(row, KEEL_FUNCTION_NAME),
                .signature = strings + column(row, KEEL_FUNCTION_SIGNATURE),
            },
            user);
    }

    static const keel_table tables[] = {
        [KEEL_ITEM_TRAP] = KEEL_TABLE_TRAPS,
        [KEEL_ITEM_DEPTH] = KEEL_TABLE_DEPTHS,
        [KEEL_ITEM_DATA] = KEEL_TABLE_DATA,
    };
    for (keel_item_kind kind = KEEL_ITEM_TRAP; kind <= KEEL_ITEM_DATA; kind++) {
        const keel_section pairs = table_of(object, tables[kind]);
        for (uint32_t at = 0; at < pairs.size; at += 8) {
            keel_item item = {.kind = kind, .offset = column(pairs.bytes + at, 0)};
            item.value = column(pairs.bytes + at, 1);
            if (kind == KEEL_ITEM_DATA) {
                item.size = item.value & ~(uint32_t)KEEL_DATA_KIND_MASK;
                item.value &= KEEL_DATA_KIND_MASK;
            }
            visit(&item, user);
        }
    }
}
