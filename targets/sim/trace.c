/* Tracing. It is a file of its own, so that only a program that traces links a disassembler. */
#include "state.h"

#include <keel/disassemble.h>

enum {
    LONGEST_INSTRUCTION = 16
};

typedef struct tracing {
    keel_disassembler disassembler;
    keel_tracer *tracer;
    void *user;
} tracing;

static void show(keel_sim_core *core, keel_addr pc)
{
    keel_sim *sim = (keel_sim *)core;
    const tracing *t = sim->tracing;
    const size_t left = pc < core->size ? core->size - (size_t)pc : 0;
    keel_instruction instruction = {0};
    if (left)
        instruction = keel_disassemble(&t->disassembler, core->memory + pc,
                                       left < LONGEST_INSTRUCTION ? left : LONGEST_INSTRUCTION, pc);
    t->tracer(sim, pc, instruction.text, t->user);
}

static void end_trace(keel_sim *sim)
{
    tracing *t = sim->tracing;
    if (t)
        keel_disassembler_close(&t->disassembler);
    keel_release(sim->core.allocator, t);
    sim->tracing = NULL;
    sim->core.trace = NULL;
}

keel_status keel_sim_trace(keel_sim *sim, keel_tracer *tracer, void *user, keel_error *error)
{
    end_trace(sim);
    if (!tracer)
        return KEEL_OK;
    tracing *t = keel_allocate(sim->core.allocator, sizeof *t);
    if (!t)
        return sim_out_of_memory(error);
    *t = (tracing){.tracer = tracer, .user = user};
    keel_disassembler_open(&t->disassembler, sim->target);
    sim->tracing = t;
    sim->end_trace = end_trace;
    sim->core.trace = show;
    return KEEL_OK;
}
