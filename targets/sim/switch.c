/* Puts a port's context switch in a simulator. */
#include "state.h"

static keel_status load(keel_sim *sim, keel_error *error)
{
    const keel_engine *engine = sim->engine;
    keel_switch_code code = {0};
    if (engine->write_switch)
        engine->write_switch(engine, 0, &code);
    if (code.entries[0] == code.entries[1])
        return keel_fail(error, KEEL_UNSUPPORTED, "the engine has no switch for %s",
                         engine->target);
    keel_code_block block;
    const keel_status status =
        sim->space.map_code(&sim->space, KEEL_SWITCH_ALIGNMENT, &block, error);
    if (status != KEEL_OK)
        return status;
    const keel_addr address = keel_align_up(block.address, KEEL_SWITCH_ALIGNMENT);
    engine->write_switch(engine, address, &code);
    memcpy(block.writable + (address - block.address), code.bytes, sizeof code.bytes);
    for (size_t i = 0; i < KEEL_SWITCH_ROUTINES; i++)
        sim->switch_routines[i] = address + code.entries[i];
    return KEEL_OK;
}

keel_status keel_sim_switch(keel_sim *sim, keel_binding bindings[KEEL_SWITCH_ROUTINES],
                            keel_error *error)
{
    static const keel_binding routines[KEEL_SWITCH_ROUTINES] = {
        {"keel_ctx_make", "(ptr, ptr, ptr, ptr) -> ptr", NULL, 0},
        {"keel_ctx_switch", "(ptr, ptr, ptr, ptr) -> ptr", NULL, 0},
        {"keel_ctx_switch_lean", "(ptr, ptr, ptr, ptr) -> ptr", NULL, 0},
        {"keel_ctx_abort", "(ptr, ptr, ptr, ptr)", NULL, 0},
    };
    const keel_status status = sim->switch_routines[0] ? KEEL_OK : load(sim, error);
    for (size_t i = 0; status == KEEL_OK && i < KEEL_SWITCH_ROUTINES; i++) {
        bindings[i] = routines[i];
        bindings[i].address = sim->switch_routines[i];
    }
    return status;
}
