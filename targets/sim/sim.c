/* Making a simulator, running it, and going on after a stop. */
#include "state.h"

#include <keel/inspect.h>

#include <inttypes.h>

keel_features keel_engine_features(const keel_engine *engine)
{
    return engine->features;
}

static keel_status check_engine(const keel_target *target, const keel_engine *engine,
                                keel_error *error)
{
    if (!target)
        return keel_fail(error, KEEL_INVALID, "a simulator needs a target");
    const char *name = keel_target_describe(target).name;
    if (!engine)
        return keel_fail(error, KEEL_UNSUPPORTED, "there is no engine that simulates %s", name);
    if (strcmp(engine->target, name) != 0)
        return keel_fail(error, KEEL_INVALID, "the engine runs %s, not %s", engine->target, name);
    return KEEL_OK;
}

keel_sim *keel_sim_new(const keel_sim_options *options, keel_error *error)
{
    const keel_engine *engine =
        options->engine ? options->engine : keel_own_engine(options->target);
    if (check_engine(options->target, engine, error) != KEEL_OK)
        return NULL;
    keel_sim *sim = keel_allocate(options->allocator, sizeof *sim);
    if (!sim) {
        sim_out_of_memory(error);
        return NULL;
    }
    sim->core.allocator = options->allocator;
    sim->target = options->target;
    sim->engine = engine;
    sim->space.machine = keel_target_describe(options->target).machine;
    sim->space.features = engine->features;
    keel_sim_open_calls(sim);
    if (keel_sim_open_memory(sim, options, error) != KEEL_OK ||
        engine->open(engine, &sim->core, error) != KEEL_OK) {
        keel_sim_free(sim);
        return NULL;
    }
    keel_sim_set_word(sim, engine->sp, sim->core.size);
    return sim;
}

void keel_sim_free(keel_sim *sim)
{
    if (!sim)
        return;
    if (sim->end_trace)
        sim->end_trace(sim);
    keel_sim_close_calls(sim);
    if (sim->core.cpu)
        sim->engine->close(&sim->core);
    keel_sim_close_memory(sim);
    keel_release(sim->core.allocator, sim->emulated.items);
    keel_release(sim->core.allocator, sim);
}

keel_space *keel_sim_space(keel_sim *sim)
{
    return &sim->space;
}

keel_range keel_sim_stack(const keel_sim *sim)
{
    return sim->stack;
}

keel_sim_counts keel_sim_count(const keel_sim *sim)
{
    return sim->core.counts;
}

/* ---- Running ---- */

/* What the host has emulated holds for one instruction, which may stop for more of it first. */
static void run_engine(keel_sim *sim, uint64_t limit, keel_stop *stop)
{
    if (sim->emulated.count && sim->emulated.items[0].pc != keel_sim_word(sim, sim->engine->pc))
        sim->emulated.count = 0;
    sim->engine->run(&sim->core, sim->emulated.count ? 1 : limit, stop);
    if (stop->kind == KEEL_STOP_LIMIT)
        sim->emulated.count = 0;
}

void keel_sim_resume(keel_sim *sim, uint64_t limit, keel_stop *stop)
{
    while (limit > 0) {
        const uint64_t before = sim->core.counts.instructions;
        run_engine(sim, limit, stop);
        const uint64_t done = sim->core.counts.instructions - before;
        limit -= done < limit ? done : limit;
        const bool is_at_gate = stop->kind == KEEL_STOP_EXECUTE && stop->pc == KEEL_SIM_GATE;
        if (is_at_gate ? !keel_sim_pass_gate(sim) : stop->kind != KEEL_STOP_LIMIT)
            return;
        /* A gate that returns to itself must use up the limit too. */
        limit -= limit && !done;
    }
    *stop = (keel_stop){.kind = KEEL_STOP_LIMIT, .pc = keel_sim_word(sim, sim->engine->pc)};
}

keel_stop keel_sim_run(keel_sim *sim, uint64_t limit)
{
    keel_stop stop = {0};
    keel_sim_forget_own_code(sim);
    keel_sim_resume(sim, limit, &stop);
    return stop;
}

keel_status keel_sim_emulate(keel_sim *sim, const keel_stop *stop, const void *bytes,
                             keel_error *error)
{
    const bool reads = stop->kind == KEEL_STOP_READ;
    if ((reads ? !bytes : stop->kind != KEEL_STOP_WRITE) || stop->size > sizeof stop->bytes)
        return keel_fail(error, KEEL_INVALID,
                         "only a write, or a read with its bytes, is emulated");
    if (sim->emulated.count && sim->emulated.items[0].pc != stop->pc)
        sim->emulated.count = 0;
    if (!KEEL_PUSH(sim->core.allocator, sim->emulated, *stop))
        return sim_out_of_memory(error);
    if (reads)
        memcpy(sim->emulated.items[sim->emulated.count - 1].bytes, bytes, stop->size);
    return KEEL_OK;
}

uint8_t *keel_sim_stand_in(keel_sim_core *core, keel_use use, keel_addr address, uint32_t size)
{
    keel_sim *sim = (keel_sim *)core;
    for (uint32_t i = sim->emulated.count; i-- > 0;) {
        keel_stop *access = &sim->emulated.items[i];
        if ((keel_use)access->kind == use && access->address == address && access->size == size)
            return access->bytes;
    }
    return NULL;
}

keel_status keel_sim_return(keel_sim *sim, keel_error *error)
{
    const keel_engine *engine = sim->engine;
    if (engine->link != KEEL_NO_LINK) {
        const keel_addr link = keel_sim_word(sim, (uint32_t)engine->link);
        keel_sim_set_word(sim, engine->pc, link);
        return KEEL_OK;
    }
    const uint32_t word = sim->space.machine->word_size;
    const keel_addr sp = keel_sim_word(sim, engine->sp);
    if (!keel_sim_allows(&sim->core, KEEL_USE_READ, sp, word))
        return keel_fail(error, KEEL_INVALID, "no return address can be read at %#" PRIx64, sp);
    keel_sim_set_word(sim, engine->pc, keel_sim_peek(sim, sp, KEEL_PTR));
    keel_sim_set_word(sim, engine->sp, sp + word);
    return KEEL_OK;
}

keel_status keel_stop_explain(const keel_stop *stop, keel_error *error)
{
    keel_status status = KEEL_INVALID;
    switch (stop->kind) {
    case KEEL_STOP_READ:
    case KEEL_STOP_WRITE:
        keel_fail(error, status, "a %s of %" PRIu32 " bytes at 0x%" PRIx64 " is out of bounds",
                  stop->kind == KEEL_STOP_READ ? "read" : "write", stop->size, stop->address);
        break;
    case KEEL_STOP_EXECUTE:
        keel_fail(error, status, "executing 0x%" PRIx64 " is out of bounds", stop->address);
        break;
    case KEEL_STOP_MISALIGNED:
        keel_fail(error, status, "the address 0x%" PRIx64 " is misaligned", stop->address);
        break;
    case KEEL_STOP_TRAP:
        keel_fail(error, status, "the instruction traps");
        break;
    case KEEL_STOP_REFUSED:
        status = keel_fail(error, KEEL_UNSUPPORTED, "the simulator does not model the instruction");
        break;
    default:
        status = keel_fail(error, KEEL_LIMIT, "the limit of instructions is reached");
    }
    keel_error_locate(error, "pc 0x%" PRIx64, stop->pc);
    return status;
}
