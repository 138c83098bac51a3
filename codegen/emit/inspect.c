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

void keel_object_walk(const keel_object *object, keel_item_visitor *visit, void *user)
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
            },
            user);
    }

    static const keel_table tables[] = {
        [KEEL_ITEM_TRAP] = KEEL_TABLE_TRAPS,
        [KEEL_ITEM_DEPTH] = KEEL_TABLE_DEPTHS,
        [KEEL_ITEM_DATA] = KEEL_TABLE_DATA,
    };
    for (keel_item_kind kind = KEEL_ITEM_TRAP; kind <= KEEL_ITEM_DATA; kind++) {
        const keel_section pairs = keel_object_table(object, tables[kind]);
        for (uint32_t at = 0; at < pairs.size; at += 8) {
            keel_item item = {.kind = kind, .offset = keel_column(pairs.bytes + at, 0)};
            item.value = keel_column(pairs.bytes + at, 1);
            if (kind == KEEL_ITEM_DATA) {
                item.size = item.value - item.value % 4;
                item.value %= 4;
            }
            visit(&item, user);
        }
    }
}
