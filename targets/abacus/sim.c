/* The engine that simulates Abacus, one instruction at a time, and counts its cycles. */
#include "cpu.h"
#include "machine.h"

#include <fenv.h>

enum {
    R_ID = 0,
    F_ID = 32,
    P_ID = F_ID + BANK_SIZE,
    PC_ID = P_ID + BANK_SIZE,
    PMAR_ID,
    PMAR_MEM_ID,
    PMAR_END_ID,
    LINK = 1,
    SP = 2,
};

typedef struct machine {
    keel_sim_core *core;
    abacus_cpu *cpu;
    keel_stop *stop;
} machine;

static bool halt(const machine *m, keel_stop_kind kind, keel_addr address, uint32_t size)
{
    *m->stop = (keel_stop){.kind = kind, .address = address, .size = size};
    return false;
}

/* Moves `size` bytes to or from memory. False once it has stopped the run, as are those below. */
KEEL_INLINE bool transfer(const machine *m, keel_use use, keel_addr at, uint8_t *bytes,
                          uint32_t size)
{
    const bool is_open =
        at % KEEL_SIM_PAGE + size <= KEEL_SIM_PAGE && keel_sim_is_open(m->core, use, at);
    uint8_t *memory = is_open || keel_sim_allows(m->core, use, at, size)
                          ? m->core->memory + at
                          : keel_sim_stand_in(m->core, use, at, size);
    const bool writes = use == KEEL_USE_WRITE;
    if (memory) {
        memcpy(writes ? memory : bytes, writes ? bytes : memory, size);
        return true;
    }
    halt(m, (keel_stop_kind)use, at, size);
    if (writes)
        memcpy(m->stop->bytes, bytes, size);
    return false;
}

KEEL_INLINE bool access_sized(const machine *m, const abacus_insn *insn, uint32_t size)
{
    const bool is_float = insn->opcode == AB_FLD || insn->opcode == AB_FST;
    const bool is_signed = insn->opcode == AB_LDB || insn->opcode == AB_LDH;
    const uint32_t at = m->cpu->r[insn->a] + insn->imm;
    uint64_t *f = &m->cpu->f[insn->d % BANK_SIZE];
    uint32_t *r = &m->cpu->r[insn->d];
    uint8_t bytes[8];
    if (insn->opcode >= AB_STB) {
        keel_write(bytes, size, KEEL_LITTLE_ENDIAN, is_float ? *f : *r);
        return transfer(m, KEEL_USE_WRITE, at, bytes, size);
    }
    if (!transfer(m, KEEL_USE_READ, at, bytes, size))
        return false;
    const uint64_t bits = keel_read(bytes, size, KEEL_LITTLE_ENDIAN);
    const uint64_t sign = is_signed ? KEEL_BIT(8 * size - 1) : 0;
    if (is_float)
        *f = bits;
    else
        *r = (uint32_t)((bits ^ sign) - sign);
    return true;
}

/* Each size is a constant, so that no access is a call of memcpy. */
static bool access_scalar(const machine *m, const abacus_insn *insn)
{
    /* clang-format off */
    switch (insn->opcode) {
    case AB_LDBU: case AB_LDB: case AB_STB: return access_sized(m, insn, 1);
    case AB_LDHU: case AB_LDH: case AB_STH: return access_sized(m, insn, 2);
    case AB_FLD: case AB_FST:
        return insn->x & X_DOUBLE ? access_sized(m, insn, 8) : access_sized(m, insn, 4);
    default:                                return access_sized(m, insn, 4);
    }
    /* clang-format on */
}

/* d is the word that is expected, and becomes the one that was found. */
static bool compare_and_swap(const machine *m, const abacus_insn *insn)
{
    uint32_t *r = m->cpu->r;
    uint8_t found[4];
    uint8_t desired[4];
    keel_write_le32(desired, second_operand(m->cpu, insn));
    if (!transfer(m, KEEL_USE_READ, r[insn->a], found, 4) ||
        (keel_read_le32(found) == r[insn->d] &&
         !transfer(m, KEEL_USE_WRITE, r[insn->a], desired, 4)))
        return false;
    r[insn->d] = keel_read_le32(found);
    return true;
}

static bool starts_plane(const machine *m, keel_addr at)
{
    return at % PLANE_BYTES == 0 || halt(m, KEEL_STOP_MISALIGNED, at, PLANE_BYTES);
}

static bool access_plane(const machine *m, const abacus_insn *insn, keel_addr at)
{
    const bool stores = insn->opcode == AB_STORE || insn->opcode == AB_STORE_AT;
    abacus_plane *p = &m->cpu->p[insn->d % BANK_SIZE];
    uint8_t bytes[PLANE_BYTES];
    if (stores)
        keel_abacus_write_plane(bytes, p);
    if (!starts_plane(m, at) ||
        !transfer(m, stores ? KEEL_USE_WRITE : KEEL_USE_READ, at, bytes, sizeof bytes))
        return false;
    if (!stores)
        *p = keel_abacus_read_plane(bytes);
    return true;
}

static void set_pmar(abacus_cpu *cpu, uint32_t plane)
{
    cpu->pmar = plane;
    cpu->is_on_stack = plane == cpu->pmar_mem;
}

/* A guard page would not do for the stack, since a call need not touch its frame. */
static bool access_behind_pmar(const machine *m, const abacus_insn *insn)
{
    const abacus_cpu *cpu = m->cpu;
    const uint32_t plane = cpu->pmar + insn->imm;
    const keel_addr at = (keel_addr)plane * PLANE_BYTES;
    if (cpu->pmar_end && plane >= cpu->pmar_end && cpu->is_on_stack)
        return halt(m, insn->opcode == AB_STORE ? KEEL_STOP_WRITE : KEEL_STOP_READ, at,
                    PLANE_BYTES);
    return access_plane(m, insn, at);
}

/* It may change `next`, which is where control goes on. */
static bool execute(const machine *m, const abacus_insn *insn, uint32_t *next)
{
    abacus_cpu *cpu = m->cpu;
    const uint32_t a = cpu->r[insn->a];
    const uint32_t target = cpu->pc + insn->imm;
    /* clang-format off */
    switch (insn->opcode) {
    case AB_NOP:              break;
    case AB_ADD ... AB_SET:   keel_abacus_compute(cpu, insn); break;
    case AB_FMOV ... AB_FSET: keel_abacus_compute_float(cpu, insn); break;
    case AB_PMOV ... AB_ROR:  keel_abacus_broadcast(cpu, insn); break;
    case AB_LDBU ... AB_FST:  return access_scalar(m, insn);
    case AB_CAS:              return compare_and_swap(m, insn);
    case AB_ADR:              cpu->r[insn->d] = target; break;
    case AB_BZ:               *next = a ? *next : target; break;
    case AB_BNZ:              *next = a ? target : *next; break;
    case AB_JMP:              *next = a; break;
    case AB_JSR:              cpu->r[LINK] = *next; *next = target; break;
    case AB_JSRI:             cpu->r[LINK] = *next; *next = a; break;
    case AB_RTS:              *next = cpu->r[LINK]; break;
    case AB_GET_COPY:         cpu->r[insn->d] = cpu->pmar_mem; break;
    case AB_PUT_COPY:         cpu->pmar_mem = a; break;
    case AB_GET_END:          cpu->r[insn->d] = cpu->pmar_end; break;
    case AB_PUT_END:          cpu->pmar_end = a; break;
    case AB_LOAD_PMAR:        set_pmar(cpu, a); break;
    case AB_ADD_PMAR:         set_pmar(cpu, cpu->pmar_mem += insn->imm); break;
    case AB_POINT_PMAR:       if (!starts_plane(m, a + insn->imm))
                                  return false;
                              cpu->is_on_stack = false;
                              cpu->pmar = (a + insn->imm) / PLANE_BYTES; break;
    case AB_LOAD:
    case AB_STORE:            return access_behind_pmar(m, insn);
    case AB_LOAD_AT:
    case AB_STORE_AT:         return access_plane(m, insn, a + insn->imm);
    default:                  return halt(m, KEEL_STOP_TRAP, 0, 0);
    }
    /* clang-format on */
    return true;
}

KEEL_INLINE bool fetch(const machine *m, uint32_t at, uint32_t *word)
{
    if (at % 4 != 0)
        return halt(m, KEEL_STOP_MISALIGNED, at, 4);
    if (!keel_sim_is_open(m->core, KEEL_USE_EXECUTE, at) &&
        !keel_sim_allows(m->core, KEEL_USE_EXECUTE, at, 4))
        return halt(m, KEEL_STOP_EXECUTE, at, 4);
    *word = keel_read_le32(m->core->memory + at);
    return true;
}

static bool step(const machine *m)
{
#define CYCLES(name, mnemonic, operands, cycles) cycles,
    static const uint8_t cycles[AB_OPCODE_COUNT] = {ABACUS_FORMS(CYCLES)};
    abacus_cpu *cpu = m->cpu;
    uint32_t word = 0;
    if (!fetch(m, cpu->pc, &word))
        return false;
    abacus_insn insn = decode(word);
    if (insn.has_imm && !fetch(m, cpu->pc + 4, &insn.imm))
        return false;
    if (m->core->trace)
        m->core->trace(m->core, cpu->pc);
    uint32_t next = cpu->pc + size_of(insn);
    if (!execute(m, &insn, &next))
        return false;
    cpu->r[0] = 0;
    cpu->pc = next;
    m->core->counts.instructions++;
    m->core->counts.cycles += cycles[insn.opcode];
    return true;
}

static void run(keel_sim_core *core, uint64_t limit, keel_stop *stop)
{
    const machine m = {core, core->cpu, stop};
    const int hosts_rounding = fegetround();
    fesetround(FE_TONEAREST);
    while (limit > 0 && step(&m))
        limit--;
    fesetround(hosts_rounding);
    if (limit == 0)
        halt(&m, KEEL_STOP_LIMIT, 0, 0);
    stop->pc = m.cpu->pc;
}

/* ---- Registers ---- */

static uint32_t *word_at(abacus_cpu *cpu, uint32_t id)
{
    return id < F_ID           ? &cpu->r[id]
           : id == PC_ID       ? &cpu->pc
           : id == PMAR_ID     ? &cpu->pmar
           : id == PMAR_END_ID ? &cpu->pmar_end
                               : &cpu->pmar_mem;
}

static void read_register(keel_sim_core *core, uint32_t id, uint8_t *bytes, uint32_t size)
{
    abacus_cpu *cpu = core->cpu;
    if (size == PLANE_BYTES)
        keel_abacus_write_plane(bytes, &cpu->p[id - P_ID]);
    else
        keel_write(bytes, size, KEEL_LITTLE_ENDIAN,
                   size == 8 ? cpu->f[id - F_ID] : *word_at(cpu, id));
}

static void move_stack(abacus_cpu *cpu, uint32_t start, uint32_t end)
{
    set_pmar(cpu, cpu->pmar_mem = start);
    cpu->pmar_end = end;
}

/* A host that sets the PMAR moves the stack, so the copy follows, and the old end is forgotten. */
static void write_register(keel_sim_core *core, uint32_t id, const uint8_t *bytes, uint32_t size)
{
    abacus_cpu *cpu = core->cpu;
    if (size == PLANE_BYTES)
        cpu->p[id - P_ID] = keel_abacus_read_plane(bytes);
    else if (size == 8)
        cpu->f[id - F_ID] = keel_read(bytes, size, KEEL_LITTLE_ENDIAN);
    else if (id != R_ID)
        *word_at(cpu, id) = keel_read_le32(bytes);
    if (id == PMAR_ID)
        move_stack(cpu, cpu->pmar, 0);
}

static keel_saved_register find_register(void *context, uint32_t reg, keel_type type)
{
    abacus_cpu *cpu = context;
    if (type == KEEL_I32 && reg > R_ID && reg < F_ID)
        return (keel_saved_register){.bytes = &cpu->r[reg], .size = 4};
    if (keel_type_is_float(type) && reg >= F_ID && reg < P_ID)
        return (keel_saved_register){.bytes = &cpu->f[reg - F_ID], .size = 8};
    return (keel_saved_register){0};
}

static keel_addr after_access(keel_addr pc)
{
    return pc + size_of((abacus_insn){.has_imm = true});
}

static bool save(keel_sim_core *core, void **saved)
{
    abacus_cpu *copy = *saved = *saved ? *saved : keel_allocate(core->allocator, sizeof *copy);
    if (copy)
        *copy = *(const abacus_cpu *)core->cpu;
    return copy;
}

static void restore(keel_sim_core *core, void *saved)
{
    *(abacus_cpu *)core->cpu = *(const abacus_cpu *)saved;
}

static void discard(keel_sim_core *core, void *saved)
{
    keel_release(core->allocator, saved);
}

/* The PMAR stack is a quarter of the size of the scalar one. */
static keel_status map_pmar_stack(keel_sim *sim, abacus_cpu *cpu, keel_error *error)
{
    const uint64_t size = keel_align_up(keel_sim_stack(sim).size / 4, KEEL_SIM_PAGE);
    keel_space *space = keel_sim_space(sim);
    keel_addr start = 0;
    if (size == 0)
        return KEEL_OK;
    const keel_status status = space->map(space, size, KEEL_ACCESS_WRITE, &start, error);
    move_stack(cpu, (uint32_t)(start / PLANE_BYTES), (uint32_t)((start + size) / PLANE_BYTES));
    return status;
}

static keel_status open_engine(const keel_engine *engine, keel_sim_core *core, keel_error *error)
{
    (void)engine;
    core->cpu = keel_allocate(core->allocator, sizeof(abacus_cpu));
    return core->cpu ? map_pmar_stack((keel_sim *)core, core->cpu, error)
                     : keel_fail(error, KEEL_NO_MEMORY, "out of memory for an Abacus");
}

static void close_engine(keel_sim_core *core)
{
    discard(core, core->cpu);
}

static const keel_bank banks[] = {
    {"r", 32, 4, R_ID},      {"f", BANK_SIZE, 8, F_ID},       {"p", BANK_SIZE, PLANE_BYTES, P_ID},
    {"pmar", 0, 4, PMAR_ID}, {"pmar_mem", 0, 4, PMAR_MEM_ID}, {"pmar_end", 0, 4, PMAR_END_ID},
    {NULL, 0, 0, 0},
};

const keel_engine keel_engine_abacus = {
    .target = "abacus",
    .features = ABACUS_PMAR_ARITHMETIC,
    .banks = banks,
    .pc = PC_ID,
    .sp = SP,
    .link = LINK,
    .open = open_engine,
    .close = close_engine,
    .run = run,
    .read = read_register,
    .write = write_register,
    .save = save,
    .restore = restore,
    .discard = discard,
    .context_hooks = &(const keel_context_hooks){find_register, after_access, NULL},
    .write_switch = keel_abacus_write_switch,
};
