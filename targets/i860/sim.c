/* The engine that simulates an i860: its registers, and the turns of its interpreter and its
 * traces. */
#include "switch.h"
#include "translate.h"

#include <fenv.h>

#define ID(field) (offsetof(i860_cpu, field) / sizeof(uint32_t))

typedef struct engine_state {
    i860_cpu cpu; /* first, so that the core's `cpu` leads to either */
    i860_traces *traces;
} engine_state;

static __attribute__((noinline)) void run_until_stop(keel_sim_core *core, uint64_t limit,
                                                     keel_stop *stop)
{
    engine_state *state = core->cpu;
    i860_cpu *cpu = &state->cpu;
    i860_traces *traces = core->trace ? NULL : state->traces;
    uint64_t *count = &core->counts.instructions;
    const uint64_t start = *count;
    do {
        if (traces && !cpu->is_in_slot && !(cpu->fsr & FSR_ROUNDING))
            *count += keel_i860_run_traces(traces, cpu, limit - (*count - start));
        keel_i860_interpret(core, limit - (*count - start), traces, stop);
    } while (stop->kind == KEEL_STOP_LIMIT && *count - start < limit);
}

static void forget_code(keel_sim_core *core, keel_range range)
{
    keel_i860_forget_traces(((engine_state *)core->cpu)->traces, range);
}

/* The guest's rounding is its own, whatever the host's is. */
static void run_engine(keel_sim_core *core, uint64_t limit, keel_stop *stop)
{
    const int rounding = fegetround();
    if (rounding != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    run_until_stop(core, limit, stop);
    if (rounding != FE_TONEAREST)
        fesetround(rounding);
}

static keel_status open_engine(const keel_engine *engine, keel_sim_core *core, keel_error *error)
{
    (void)engine;
    engine_state *state = core->cpu = keel_allocate(core->allocator, sizeof *state);
    if (!state)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory for an i860");
    state->traces = keel_i860_traces_new(core);
    return KEEL_OK;
}

static void discard(keel_sim_core *core, void *cpu)
{
    keel_release(core->allocator, cpu);
}

static void close_engine(keel_sim_core *core)
{
    keel_i860_traces_free(((engine_state *)core->cpu)->traces);
    discard(core, core->cpu);
}

static uint32_t *register_at(i860_cpu *cpu, uint32_t id)
{
    return id >= ID(f) && id < ID(pc) ? &FLOAT_REG(cpu, id - ID(f)) : (uint32_t *)cpu + id;
}

static void read_register(keel_sim_core *core, uint32_t id, uint8_t *bytes, uint32_t size)
{
    keel_write(bytes, size, KEEL_LITTLE_ENDIAN, *register_at(core->cpu, id));
}

static void write_register(keel_sim_core *core, uint32_t id, const uint8_t *bytes, uint32_t size)
{
    i860_cpu *cpu = core->cpu;
    *register_at(cpu, id) = (uint32_t)keel_read(bytes, size, KEEL_LITTLE_ENDIAN);
    cpu->r[0] = cpu->f[0] = cpu->f[1] = 0;
    cpu->cc &= 1;
    cpu->lcc &= 1;
    cpu->of &= 1;
    cpu->sc &= 31;
    cpu->is_in_slot &= id != ID(pc);
}

static bool save(keel_sim_core *core, void **saved)
{
    if (!*saved)
        *saved = keel_allocate(core->allocator, sizeof(i860_cpu));
    return *saved && memcpy(*saved, core->cpu, sizeof(i860_cpu));
}

static void restore(keel_sim_core *core, void *saved)
{
    memcpy(core->cpu, saved, sizeof(i860_cpu));
}

/* For a trap handler, which has the port's numbers: a pair for each float. */
static keel_saved_register find_register(void *context, uint32_t reg, keel_type type)
{
    i860_cpu *cpu = context;
    const uint32_t pair = reg - (uint32_t)KEEL_COUNT(cpu->r);
    if (type == KEEL_I32 && reg > 0 && reg < KEEL_COUNT(cpu->r))
        return (keel_saved_register){.bytes = &cpu->r[reg], .size = 4};
    if (!keel_type_is_float(type) || pair == 0 || pair >= KEEL_COUNT(cpu->f) / 2)
        return (keel_saved_register){0};
    if (type == KEEL_F32)
        return (keel_saved_register){.bytes = &FLOAT_REG(cpu, 2 * pair), .size = 4};
    return (keel_saved_register){.bytes = &cpu->f[2 * (size_t)pair], .size = 8};
}

static keel_addr after_access(keel_addr pc)
{
    return pc + sizeof(i860_word);
}

static const keel_context_hooks context_hooks = {find_register, after_access, NULL};

static const keel_bank banks[] = {
    {"r", 32, 4, ID(r)},  {"f", 32, 4, ID(f)},  {"cc", 0, 4, ID(cc)},   {"lcc", 0, 4, ID(lcc)},
    {"sc", 0, 4, ID(sc)}, {"of", 0, 4, ID(of)}, {"fsr", 0, 4, ID(fsr)}, {NULL, 0, 0, 0},
};

const keel_engine keel_engine_i860 = {
    .target = "i860",
    .banks = banks,
    .pc = ID(pc),
    .sp = ID(r) + 2,
    .link = ID(r) + 1,
    .open = open_engine,
    .close = close_engine,
    .run = run_engine,
    .read = read_register,
    .write = write_register,
    .save = save,
    .restore = restore,
    .discard = discard,
    .context_hooks = &context_hooks,
    .forget_code = forget_code,
    .write_switch = keel_i860_write_switch,
};
