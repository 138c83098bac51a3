/* Changes keel-wasm's own state on its way into a snapshot, so that the image is well formed and
 * its checksums hold. Restoring must refuse it by name, or give a program that runs or fails
 * cleanly.
 *
 * An input is a list of changes. The program reads no state, since its code would trust that. */
#include "compile.h"
#include "failures/support/wrap.h"
#include "guided/fuzzer.h"
#include "guided/insist.h"
#include "snapshot.h"

#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* (memory 1) (table 1 funcref) (func (export "")) */
static const uint8_t module_bytes[] = "\0asm\1\0\0\0\1\4\1\x60\0\0\3\2\1\0\4\4\1\x70\0\1\5\3\1\0\1"
                                      "\7\4\1\0\0\0\x0a\4\1\2\0\x0b";

typedef struct change {
    int8_t word;   /* of the record, or if negative from its end; INT8_MIN for the root */
    uint8_t shift; /* of the amount */
    int8_t amount; /* to add */
} change;

static const change *changes;
static size_t change_count;

static wasm_store *original;
static wasm_module module;
static wasm_instance instance;
static const keel_object *object;
static char path[64];

static uint64_t amount_of(change c)
{
    return (uint64_t)c.amount << c.shift % 64;
}

WRAP(void, keel_image_add_region, keel_image_writer *writer, const keel_region *region)
{
    uintptr_t *words = memcpy(malloc(region->size), region->bytes, region->size);
    const size_t count = region->size / sizeof *words;
    for (size_t i = 0; i < change_count && region->address == instance.record; i++)
        if (changes[i].word != INT8_MIN)
            words[(count + (size_t)changes[i].word) % count] += amount_of(changes[i]);
    keel_region changed = *region;
    changed.bytes = words;
    __real_keel_image_add_region(writer, &changed);
    free(words);
}

WRAP(void, keel_image_add_root, keel_image_writer *writer, const char *name, keel_addr address)
{
    for (size_t i = 0; i < change_count; i++)
        address += changes[i].word == INT8_MIN ? amount_of(changes[i]) : 0;
    __real_keel_image_add_root(writer, name, address);
}

static wasm_store *new_store(keel_error *error)
{
    const wasm_options options = {.target = keel_target_host(),
                                  .space = keel_host_space(),
                                  .tier = KEEL_TIER_FAST,
                                  .explicit_checks = true};
    wasm_store *store = wasm_store_new(&options, error);
    insist(store, error->message);
    return store;
}

static void remove_image(void)
{
    unlink(path);
}

static void prepare(void)
{
    keel_error error = {0};
    original = new_store(&error);
    const size_t size = sizeof module_bytes - 1;
    insist(wasm_compile(original, module_bytes, size, &module, &object, &error) == KEEL_OK &&
               wasm_instantiate(original, &module, NULL, NULL, &instance, &error) == KEEL_OK,
           error.message);
    /* Saving waits for the disk, and this folder has none. */
    snprintf(path, sizeof path, "/dev/shm/keel-fuzz-snapshot-%d.img", (int)getpid());
    atexit(remove_image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!original)
        prepare();
    changes = (const change *)data;
    change_count = size / sizeof *changes;
    keel_error error = {0};
    const keel_addr entry = wasm_address_of(original, &instance, WASM_FUNCTION, 0);
    keel_status status = wasm_snapshot(original, &instance, object, entry, path, &error);
    if (status == KEEL_OK) {
        wasm_store *store = new_store(&error);
        wasm_restored restored;
        status = wasm_restore(store, path, &restored, &error);
        insist(status == KEEL_OK || strstr(error.message, path), error.message);
        if (status == KEEL_OK)
            status = wasm_call(store, restored.entry, NULL, NULL, &error);
        wasm_store_free(store);
        if (restored.image)
            keel_image_unload(restored.image);
    }
    insist(status == KEEL_OK || change_count > 0, error.message);
    return 0;
}
