/* What the tests that call the engine share. */
#ifndef WASM_TEST_ENGINE_H
#define WASM_TEST_ENGINE_H

#include "compile.h"
#include "emulator.h"
#include "port.h"

#include <keel/targets.h>

#include <criterion/criterion.h>

static inline wasm_store *new_store(keel_tier tier, const wasm_host *host)
{
    if (tier != KEEL_TIER_INTERP)
        require_port();
    keel_space *space = keel_host_space();
    /* qemu-user keeps 48 MB for every memory that ever had guards, and these tests make thousands.
     * The real kernel runs them with guards. */
    const wasm_options options = {.target = keel_target_host(),
                                  .space = space,
                                  .tier = tier,
                                  .features = space->features,
                                  .explicit_checks = user_emulator() != NULL,
                                  .host = host};
    keel_error error;
    wasm_store *store = wasm_store_new(&options, &error);
    cr_assert(store, "%s", error.message);
    return store;
}

#endif
