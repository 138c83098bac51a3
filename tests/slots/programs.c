/* Counts the delay slots that hold work in the real programs, for each port that has slots. */
#include "compile.h"
#include "wasi.h"

#include <keel/file.h>
#include <keel/inspect.h>
#include <keel/port.h>
#include <keel/targets.h>

#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct tally {
    uint32_t slots;
    uint32_t filled;
} tally;

static void mark_data(const keel_item *item, void *is_data)
{
    if (item->kind == KEEL_ITEM_DATA)
        memset((bool *)is_data + item->offset, true, item->size);
}

static void count_object(tally *t, const keel_delay_slots *slots, const keel_object *object)
{
    bool *is_data = calloc(object->size, sizeof *is_data);
    cr_assert_not_null(is_data);
    keel_object_walk(object, mark_data, is_data);
    const keel_byte_order order = object->machine->byte_order;
    for (uint32_t at = 0; at + 8 <= object->size; at += 4) {
        const uint32_t word = (uint32_t)keel_read(object->bytes + at, 4, order);
        if (!is_data[at] && slots->effects(word).mobility == KEEL_WORD_HAS_SLOT) {
            t->slots++;
            t->filled += keel_read(object->bytes + at + 4, 4, order) != slots->nop;
        }
    }
    free(is_data);
}

static void count_program(tally *t, const keel_target *target, const char *path)
{
    const wasm_options options = {.target = target,
                                  .tier = KEEL_TIER_FAST,
                                  .features = KEEL_BIT(target->machine->feature_count) - 1,
                                  .host = &wasi_host};
    keel_error error;
    size_t size = 0;
    uint8_t *bytes = keel_file_read(path, NULL, &size, &error);
    wasm_store *store = bytes ? wasm_store_new(&options, &error) : NULL;
    wasm_module module;
    const keel_object *object = NULL;
    cr_assert(store && wasm_compile(store, bytes, size, &module, &object, &error) == KEEL_OK, "%s",
              error.message);
    count_object(t, target->delay_slots, object);
    wasm_module_free(&module);
    wasm_store_free(store);
    keel_release(NULL, bytes);
}

Test(programs, half_of_the_slots_hold_work_on_each_port)
{
    glob_t files;
    cr_assert_eq(glob(PROGRAMS "/*.wasm", 0, NULL, &files), 0);
    uint32_t ports = 0;
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_target *target = keel_target_at(i);
        if (!target->delay_slots)
            continue;
        tally t = {0};
        for (size_t file = 0; file < files.gl_pathc; file++)
            count_program(&t, target, files.gl_pathv[file]);
        cr_assert_gt(t.slots, 0);
        printf("%s: %u of %u slots hold work, or %.1f%%\n", target->machine->name, t.filled,
               t.slots, 100.0 * t.filled / t.slots);
        cr_expect_geq(2 * t.filled, t.slots, "on %s", target->machine->name);
        ports++;
    }
    fflush(stdout);
    globfree(&files);
    if (!ports)
        cr_skip_test("no port of this build has delay slots");
}
