/* The input is machine code for TARGET. It is disassembled, and then runs in two simulators that
 * must agree. One has it in sealed pages, which an engine may translate, and runs it in long
 * slices. The other has it in a plain block and takes single steps, none of which may leave a mark
 * if it stops. */
#include "fuzz/random.h"
#include "guided/fuzzer.h"
#include "guided/insist.h"

#include <keel/disassemble.h>
#include <keel/sim_engine.h>
#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    PAGE = KEEL_SIM_PAGE,
    CODE = PAGE,
    DATA = 2 * PAGE,
    BLOCK = 4 * PAGE,
    SPACE = 272 * PAGE, /* whatever an engine maps for itself goes above the first 256 */
    STATES = 4,         /* of the registers, from which each input runs */
    WARM_UPS = 41,      /* enough for an engine to find the code hot */
    SLICE = 150,
    STOPS = 3, /* that a run steps over */
};

/* Registers go through the engine's hooks, since finding each by name would take most of the time.
 */
typedef struct machine {
    keel_sim *sim;
    keel_sim_core *core;
} machine;

static const keel_target *target;
static keel_engine engine;
static keel_sim_core *last_opened;
static keel_disassembler disassembler;
static void *states[STATES];
static uint8_t first_data[PAGE];

static keel_status open_and_note(const keel_engine *opened, keel_sim_core *core, keel_error *error)
{
    last_opened = core;
    return keel_own_engine(target)->open(opened, core, error);
}

static machine open_machine(void *block)
{
    const keel_sim_options options = {.target = target,
                                      .engine = &engine,
                                      .memory = block,
                                      .size = block ? BLOCK : SPACE,
                                      .stack_size = block ? 0 : PAGE};
    keel_sim *sim = keel_sim_new(&options, NULL);
    INSIST(sim);
    keel_sim_bound(sim, KEEL_USE_EXECUTE, (keel_range){CODE, PAGE});
    keel_sim_bound(sim, KEEL_USE_READ, (keel_range){CODE, DATA + PAGE - CODE});
    keel_sim_bound(sim, KEEL_USE_WRITE, (keel_range){DATA, PAGE});
    return (machine){sim, last_opened};
}

static machine open_sealed(void)
{
    const machine m = open_machine(NULL);
    keel_space *space = keel_sim_space(m.sim);
    INSIST(space->guest->map_at(space, CODE, DATA + PAGE - CODE, NULL) == KEEL_OK);
    INSIST(space->protect(space, DATA, PAGE, KEEL_ACCESS_WRITE, NULL) == KEEL_OK);
    INSIST(space->guest->seal_code(space, CODE, PAGE, NULL) == KEEL_OK);
    return m;
}

/* ---- The starting states, which are the same for every input ---- */

static void fill_with_words(uint8_t *bytes, size_t size, rng *seed)
{
    static const uint32_t odd[] = {0,          1,          31,         0x7fffffff, 0x80000000,
                                   0xffffffff, 0x3ff00000, 0x7ff00000, 0x7fa00000, 0x41e00000};
    for (size_t at = 0; at + 4 <= size; at += 4) {
        const uint32_t near = 16 * below(seed, 16);
        const uint32_t special = ONE_OF(seed, odd);
        const uint32_t words[] = {
            DATA + PAGE / 2 + near,     DATA + near, CODE + near / 4, special, special,
            (uint32_t)random_bits(seed)};
        keel_write_le32(bytes + at, ONE_OF(seed, words));
    }
}

/* The registers that stand alone, such as flags and controls, start as the engine has them. */
static void make_state(const machine *m, void **state, rng *seed)
{
    uint8_t bytes[KEEL_SIM_MAX_REGISTER];
    for (const keel_bank *bank = engine.banks; bank->name; bank++) {
        for (uint32_t i = 0; i < bank->count; i++) {
            fill_with_words(bytes, bank->size, seed);
            engine.write(m->core, bank->id + i, bytes, bank->size);
        }
    }
    INSIST(keel_sim_set(m->sim, "pc", CODE, NULL) == KEEL_OK);
    INSIST(keel_sim_set(m->sim, "sp", DATA + PAGE / 2, NULL) == KEEL_OK);
    INSIST(engine.save(m->core, state));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    target = keel_target_named(TARGET);
    engine = *keel_own_engine(target);
    engine.open = open_and_note;
    keel_disassembler_open(&disassembler, target);
    rng seed = {1};
    fill_with_words(first_data, PAGE, &seed);
    const machine m = open_sealed();
    for (size_t i = 0; i < STATES; i++)
        make_state(&m, &states[i], &seed);
    keel_sim_free(m.sim);
    return 0;
}

/* ---- Disassembly ---- */

/* An instruction depends on no byte past its size, and is not understood if it is cut short. */
static void disassemble(const uint8_t *code, size_t size)
{
    for (size_t at = 0; at < size;) {
        const keel_instruction whole = keel_disassemble(&disassembler, code + at, size - at, at);
        INSIST(whole.size <= size - at && strlen(whole.text) < sizeof whole.text - 1);
        if (whole.size) {
            const keel_instruction alone =
                keel_disassemble(&disassembler, code + at, whole.size, at);
            INSIST(*whole.text && strcmp(whole.text, alone.text) == 0);
            INSIST(!keel_disassemble(&disassembler, code + at, whole.size - 1, at).size);
        }
        at += whole.size ? whole.size : 4;
    }
}

/* ---- Running ---- */

static __attribute__((no_sanitize("coverage"))) uint64_t digest_of_registers(const machine *m)
{
    uint64_t sum = 0;
    for (const keel_bank *bank = engine.banks; bank->name; bank++) {
        for (uint32_t i = 0; i < bank->count + !bank->count; i++) {
            static uint8_t bytes[KEEL_SIM_MAX_REGISTER];
            engine.read(m->core, bank->id + i, bytes, bank->size);
            for (uint32_t at = 0; at < bank->size; at += 4)
                sum = 31 * sum + keel_read_le32(bytes + at);
        }
    }
    return sum;
}

static keel_stop step_through_slice(const machine *m)
{
    const uint64_t end = m->core->counts.instructions + SLICE;
    keel_stop stop;
    do
        stop = keel_sim_run(m->sim, 1);
    while (stop.kind == KEEL_STOP_LIMIT && m->core->counts.instructions < end);
    return stop;
}

static bool is_same_stop(const keel_stop *a, const keel_stop *b)
{
    const bool has_address = a->kind <= KEEL_STOP_MISALIGNED;
    return a->kind == b->kind && a->pc == b->pc &&
           (!has_address || (a->address == b->address && a->size == b->size)) &&
           (a->kind != KEEL_STOP_WRITE || memcmp(a->bytes, b->bytes, a->size) == 0);
}

static void start(const machine *m, size_t state)
{
    engine.restore(m->core, states[state]);
    memcpy(m->core->memory + DATA, first_data, PAGE);
    m->core->counts = (keel_sim_counts){0};
}

/* The stepped one tries an instruction that stops twice, so any mark that it left would show. */
static void compare_runs(const machine *sealed, const machine *stepped)
{
    for (int stops = 0; stops < STOPS; stops++) {
        const keel_stop stop = keel_sim_run(sealed->sim, SLICE);
        keel_stop other = step_through_slice(stepped);
        if (other.kind != KEEL_STOP_LIMIT)
            other = keel_sim_run(stepped->sim, 1);
        INSIST(is_same_stop(&stop, &other));
        INSIST(sealed->core->counts.instructions == stepped->core->counts.instructions);
        INSIST(sealed->core->counts.cycles == stepped->core->counts.cycles);
        if (stop.kind == KEEL_STOP_LIMIT || stop.kind == KEEL_STOP_EXECUTE)
            break;
        keel_sim_set(sealed->sim, "pc", (stop.pc & ~3U) + 4, NULL);
        keel_sim_set(stepped->sim, "pc", (stop.pc & ~3U) + 4, NULL);
    }
    INSIST(digest_of_registers(sealed) == digest_of_registers(stepped));
    INSIST(memcmp(sealed->core->memory, stepped->core->memory, DATA + 2 * PAGE) == 0);
}

/* What follows the code is no instruction, or else one that soon stops. */
static void put_code(const machine *m, const uint8_t *code, size_t size)
{
    memset(m->core->memory + CODE, 0x1b, PAGE);
    memcpy(m->core->memory + CODE, code, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static _Alignas(PAGE) uint8_t block[BLOCK];
    size = size < PAGE ? size : PAGE;
    disassemble(data, size);

    const machine sealed = open_sealed();
    const machine stepped = open_machine(block);
    put_code(&sealed, data, size);
    put_code(&stepped, data, size);
    for (size_t i = 0; engine.forget_code && i < WARM_UPS; i++) {
        engine.restore(sealed.core, states[0]);
        keel_sim_run(sealed.sim, SLICE / 4);
    }
    for (size_t state = 0; state < STATES; state++) {
        start(&sealed, state);
        start(&stepped, state);
        compare_runs(&sealed, &stepped);
    }
    INSIST(memcmp(block + CODE, data, size) == 0);
    keel_sim_free(sealed.sim);
    keel_sim_free(stepped.sim);
    return 0;
}
