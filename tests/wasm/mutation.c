/* Damages good modules at random. Each result compiles, or is refused with its offset, and the code
 * generator never finds a fault that validation let through. */
#include "../fuzz/random.h"
#include "engine.h"
#include "instance.h"
#include "wasi.h"

#include <keel/file.h>

#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 20000,
    ROUNDS_PER_STORE = 100, /* making a store costs more than a round does */
    HEADER_BYTES = 8,
};

static void mutate(rng *r, uint8_t *bytes, size_t *size)
{
    static const uint8_t edges[] = {0x00, 0x01, 0x0b, 0x40, 0x6f, 0x70, 0x7c, 0x7f, 0x80, 0xff};
    const uint32_t span = (uint32_t)*size - HEADER_BYTES;
    uint8_t *at = bytes + HEADER_BYTES + below(r, span);
    switch (below(r, 16)) {
    case 0:
        *size = (size_t)(at - bytes) + 1;
        break;
    case 1 ... 3:
        *at = ONE_OF(r, edges);
        break;
    case 4 ... 6:
        *at = bytes[HEADER_BYTES + below(r, span)];
        break;
    case 7 ... 11:
        *at = (uint8_t)(*at + (one_in(r, 2) ? 1 : -1));
        break;
    default:
        *at = (uint8_t)random_bits(r);
    }
}

/* Instantiates too, unless that would run code, which might never end. */
static keel_status load(wasm_store *store, const uint8_t *bytes, size_t size, keel_error *error)
{
    wasm_module module;
    const keel_status status = wasm_compile(store, bytes, size, &module, NULL, error);
    if (status == KEEL_OK && !module.has_start) {
        wasm_instance instance;
        const keel_status linked = wasm_instantiate(store, &module, NULL, NULL, &instance, error);
        cr_assert(linked == KEEL_OK || linked == KEEL_NOT_FOUND || linked == KEEL_TRAPPED ||
                      linked == KEEL_LIMIT || linked == KEEL_NO_MEMORY,
                  "%s", error->message);
    }
    wasm_module_free(&module);
    return status;
}

static wasm_store *fast_store, *interp_store;

static void free_stores(void)
{
    wasm_store_free(fast_store);
    wasm_store_free(interp_store);
}

static void renew_stores(void)
{
    free_stores();
    fast_store = new_store(KEEL_TIER_FAST, &wasi_host);
    interp_store = new_store(KEEL_TIER_INTERP, &wasi_host);
}

TestSuite(mutation, .init = renew_stores, .fini = free_stores);

/* Whether the mutant compiles. It gets a block of its own size, so that ASan sees an overrun. */
static bool try_mutant(const uint8_t *bytes, size_t size, uint64_t seed)
{
    uint8_t *exact = memcpy(malloc(size), bytes, size);
    keel_error error;
    const keel_status status = load(fast_store, exact, size, &error);
    const bool is_refusal = status == KEEL_MALFORMED || status == KEEL_INVALID ||
                            status == KEEL_LIMIT || status == KEEL_NOT_FOUND;
    if (status == KEEL_OK && load(interp_store, exact, size, &error) != KEEL_OK)
        cr_assert_fail("seed %u: only the interpreter says: %s", (unsigned)seed, error.message);
    if (status != KEEL_OK && !(is_refusal && strstr(error.message, "offset 0x")))
        cr_assert_fail("seed %u: %s", (unsigned)seed, error.message);
    free(exact);
    return status == KEEL_OK;
}

static void mutate_module(const char *path)
{
    keel_error error;
    size_t size = 0;
    uint8_t *original = keel_file_read(path, NULL, &size, &error);
    cr_assert(original, "%s", error.message);
    cr_assert(try_mutant(original, size, 0), "the original does not compile");

    uint8_t *bytes = malloc(size);
    uint32_t compiled = 0;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        if (seed % ROUNDS_PER_STORE == 0)
            renew_stores();
        rng r = {seed};
        size_t mutant_size = size;
        memcpy(bytes, original, size);
        for (uint32_t count = 1 + below(&r, 3); count > 0; count--)
            mutate(&r, bytes, &mutant_size);
        compiled += try_mutant(bytes, mutant_size, seed);
    }
    cr_expect(compiled > ROUNDS / 50 && compiled < ROUNDS / 2, "%u compiled", compiled);
    free(bytes);
    keel_release(NULL, original);
}

Test(mutation, of_every_shape_of_instruction_never_crashes)
{
    mutate_module(MODULES "/shapes.wasm");
}

Test(mutation, of_a_wasi_program_never_crashes)
{
    mutate_module(MODULES "/traps.wasm");
}
