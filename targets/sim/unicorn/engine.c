/* An engine on top of Unicorn. Unicorn protects only whole pages, and leaves an instruction half
 * done at a fault. So it is given the block with every right, hooks check each instruction and each
 * access, and what a faulting instruction has done is undone. */
#include "isa.h"
#include "library.h"

enum {
    PAGE = KEEL_SIM_PAGE,
    /* A page for the engine's own code and data, after the one with the gate. */
    PRIVATE_CODE = KEEL_SIM_GATE + PAGE,
    PRIVATE_DATA = PRIVATE_CODE + PAGE / 2,
    LONGEST_INSTRUCTION = 15,
    LONGEST_TRANSFER = 256, /* what one instruction may touch from its first access on */
    MOST_CHANGES = 160,
    MOST_STRAY_PAGES = 8,
};

/* Bytes that the current instruction has changed. */
typedef struct change {
    keel_addr address;
    uint8_t old[8];
    uint8_t size;
    bool is_pretence; /* for an access that the host emulates, so it is undone in any case */
} change;

typedef struct unicorn {
    const unicorn_isa *isa;
    keel_sim_core *core;
    uc_engine *uc;
    keel_addr pc; /* between runs; during one, that of the current instruction or its branch */

    keel_stop *stop; /* NULL while the engine runs its own code */
    bool has_stopped;
    uint64_t left;
    uint64_t counted; /* for the current instruction, with its slot */
    keel_addr slot;   /* of the branch that has just run, or 0 */
    keel_addr last_access;
    uc_context *before; /* the registers, if the current instruction might fault */
    bool has_before;
    change changes[MOST_CHANGES];
    uint32_t change_count;
    keel_addr strays[MOST_STRAY_PAGES]; /* mapped so that an access outside the block can end */
    uint32_t stray_count;
} unicorn;

static void halt(unicorn *u, keel_stop_kind kind, keel_addr address, uint32_t size)
{
    if (!u->has_stopped)
        *u->stop = (keel_stop){.kind = kind, .address = address, .size = size};
    u->has_stopped = true;
    UC.emu_stop(u->uc);
}

/* ---- Hooks ---- */

static bool may_use(const unicorn *u, keel_use use, keel_addr address, uint32_t size)
{
    return (address % PAGE + size <= PAGE && keel_sim_is_open(u->core, use, address)) ||
           keel_sim_allows(u->core, use, address, size);
}

static uint32_t word_at(const unicorn *u, keel_addr address)
{
    return (uint32_t)keel_read(u->core->memory + address, 4, u->isa->order);
}

static void undo_changes(unicorn *u, bool all)
{
    while (u->change_count > 0) {
        const change *c = &u->changes[--u->change_count];
        if (all || c->is_pretence)
            UC.mem_write(u->uc, c->address, c->old, c->size);
    }
}

/* Unicorn cannot stop between a branch and its slot, so the slot is checked with the branch. */
static bool begin_step(unicorn *u, keel_addr address, uint32_t size)
{
    undo_changes(u, false);
    u->pc = address;
    u->counted = 0;
    u->has_before = false;
    if (u->left == 0)
        halt(u, KEEL_STOP_LIMIT, 0, 0);
    else if (!may_use(u, KEEL_USE_EXECUTE, address, size))
        halt(u, KEEL_STOP_EXECUTE, address, size);
    else if (u->isa->has_slot && u->isa->has_slot(word_at(u, address)))
        u->slot = address + size;
    if (u->slot && !may_use(u, KEEL_USE_EXECUTE, u->slot, size))
        halt(u, KEEL_STOP_EXECUTE, u->slot, size);
    return !u->has_stopped;
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    unicorn *u = user;
    if (!u->stop || u->has_stopped) {
        if (u->has_stopped || u->left-- == 0)
            UC.emu_stop(uc);
        return;
    }
    const bool is_slot = u->slot && address == u->slot;
    u->slot = 0;
    /* An instruction that Unicorn cannot decode has no true size. */
    if (!is_slot && !begin_step(u, address, size && size <= LONGEST_INSTRUCTION ? size : 1))
        return;
    if (u->core->trace)
        u->core->trace(u->core, address);
    u->left -= u->left > 0;
    u->counted++;
    u->core->counts.instructions++;
}

static void note_change(unicorn *u, keel_addr address, uint32_t size, bool is_pretence)
{
    if (u->change_count == MOST_CHANGES || size > sizeof u->changes->old)
        return;
    change *c = &u->changes[u->change_count++];
    *c = (change){.address = address, .size = (uint8_t)size, .is_pretence = is_pretence};
    if (address < u->core->size && address + size <= u->core->size)
        memcpy(c->old, u->core->memory + address, size);
    else
        UC.mem_read(u->uc, address, c->old, size);
}

static void on_access(uc_engine *uc, uc_mem_type type, uint64_t address, int length, int64_t value,
                      void *user)
{
    unicorn *u = user;
    const keel_use use = type == UC_MEM_WRITE ? KEEL_USE_WRITE : KEEL_USE_READ;
    const uint32_t size = (uint32_t)length;
    if (!u->stop)
        return;
    u->last_access = address;
    const bool is_far_from_bounds = may_use(u, use, address, LONGEST_TRANSFER);
    if (!is_far_from_bounds && !u->has_before)
        u->has_before = UC.context_save(uc, u->before) == UC_ERR_OK;
    const bool is_allowed = is_far_from_bounds || may_use(u, use, address, size);
    const uint8_t *stand_in = is_allowed ? NULL : keel_sim_stand_in(u->core, use, address, size);
    if (use == KEEL_USE_WRITE || stand_in)
        note_change(u, address, size, !is_allowed);
    if (stand_in && use == KEEL_USE_READ)
        UC.mem_write(uc, address, stand_in, size);
    if (is_allowed || stand_in || u->has_stopped)
        return;
    halt(u, (keel_stop_kind)use, address, size);
    if (use == KEEL_USE_WRITE)
        keel_write(u->stop->bytes, size, u->isa->order, (uint64_t)value);
}

static bool on_unmapped(uc_engine *uc, uc_mem_type type, uint64_t address, int size, int64_t value,
                        void *user)
{
    (void)size, (void)value;
    unicorn *u = user;
    const keel_addr page = address - address % PAGE;
    if (type == UC_MEM_FETCH_UNMAPPED && u->stop && !u->has_stopped) {
        /* The step before is complete, and the next one has no instruction to hook. */
        u->slot = 0;
        begin_step(u, address, 1);
        return false;
    }
    if (u->stray_count == MOST_STRAY_PAGES ||
        UC.mem_map(uc, page, PAGE, UC_PROT_READ | UC_PROT_WRITE) != UC_ERR_OK)
        return false;
    u->strays[u->stray_count++] = page;
    return true;
}

static void on_exception(uc_engine *uc, uint32_t number, void *user)
{
    unicorn *u = user;
    const uint32_t *misaligned = u->isa->misaligned;
    if (!u->stop)
        UC.emu_stop(uc);
    else if (number && (number == misaligned[0] || number == misaligned[1]))
        halt(u, KEEL_STOP_MISALIGNED, u->last_access, 0);
    else
        halt(u, KEEL_STOP_TRAP, 0, 0);
}

/* ---- Running ---- */

void keel_unicorn_run(keel_sim_core *core, uint64_t limit, keel_stop *stop)
{
    unicorn *u = core->cpu;
    u->stop = stop;
    u->left = limit;
    u->has_before = false;
    u->slot = u->counted = 0;
    const uc_err failure = UC.emu_start(u->uc, u->pc, 0, 0, 0);
    if (!u->has_stopped)
        *stop = (keel_stop){.kind = failure == UC_ERR_INSN_INVALID ? KEEL_STOP_TRAP
                                                                   : KEEL_STOP_REFUSED};
    undo_changes(u, true);
    if (u->has_before)
        UC.context_restore(u->uc, u->before);
    core->counts.instructions -= u->counted;
    while (u->stray_count > 0)
        UC.mem_unmap(u->uc, u->strays[--u->stray_count], PAGE);

    size_t mode = 0;
    if (u->isa->arch == UC_ARCH_ARM && UC.query(u->uc, UC_QUERY_MODE, &mode) == UC_ERR_OK)
        u->pc |= (mode & UC_MODE_THUMB) != 0;
    stop->pc = u->pc;
    u->stop = NULL;
    u->has_stopped = false;
}

void keel_unicorn_forget_code(keel_sim_core *core, keel_range range)
{
    const unicorn *u = core->cpu;
    UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_TB_REMOVE_CACHE, 2), range.start, range.start + range.size);
}

static uc_err run_private(unicorn *u, const uint32_t *words, uint32_t count)
{
    uint8_t code[sizeof u->isa->boot + 4 * sizeof *words] = {0};
    for (uint32_t i = 0; i < count; i++)
        keel_write(code + i * sizeof *words, sizeof *words, u->isa->order, words[i]);
    UC.mem_write(u->uc, PRIVATE_CODE, code, sizeof code);
    keel_unicorn_forget_code(u->core, (keel_range){PRIVATE_CODE, sizeof code});
    u->left = count;
    return UC.emu_start(u->uc, PRIVATE_CODE, 0, 0, 0);
}

/* ---- Registers ---- */

/* Unicorn's values are integers of the host, and wide ones are arrays of them, the lowest first. */
static void reorder(uint8_t *to, keel_byte_order to_order, const uint8_t *from,
                    keel_byte_order from_order, uint32_t size)
{
    for (uint32_t at = 0; at < size; at += 8) {
        const uint32_t piece = size - at < 8 ? size - at : 8;
        keel_write(to + at, piece, to_order, keel_read(from + at, piece, from_order));
    }
}

static void move_hidden(unicorn *u, uint32_t id, keel_use use)
{
    uint32_t old = 0;
    UC.reg_read(u->uc, (int)u->isa->spare, &old);
    const uint32_t address = PRIVATE_DATA;
    const uint32_t word = u->isa->move_float(id - HIDDEN_FLOAT, use);
    UC.reg_write(u->uc, (int)u->isa->spare, &address);
    run_private(u, &word, 1);
    UC.reg_write(u->uc, (int)u->isa->spare, &old);
}

void keel_unicorn_read(keel_sim_core *core, uint32_t id, uint8_t *bytes, uint32_t size)
{
    unicorn *u = core->cpu;
    _Alignas(16) uint8_t value[32] = {0};
    if (id == u->isa->engine.pc) {
        keel_write(bytes, size, KEEL_LITTLE_ENDIAN, u->pc);
    } else if (id >= HIDDEN_FLOAT) {
        if (!u->stop) {
            move_hidden(u, id, KEEL_USE_WRITE);
            UC.mem_read(u->uc, PRIVATE_DATA, value, size);
        }
        reorder(bytes, KEEL_LITTLE_ENDIAN, value, u->isa->order, size);
    } else {
        UC.reg_read(u->uc, (int)id, value);
        reorder(bytes, KEEL_LITTLE_ENDIAN, value, KEEL_HOST_ORDER, size);
    }
}

void keel_unicorn_write(keel_sim_core *core, uint32_t id, const uint8_t *bytes, uint32_t size)
{
    unicorn *u = core->cpu;
    _Alignas(16) uint8_t value[32] = {0};
    if (id == u->isa->engine.pc) {
        u->pc = keel_read(bytes, size, KEEL_LITTLE_ENDIAN);
    } else if (id < HIDDEN_FLOAT) {
        reorder(value, KEEL_HOST_ORDER, bytes, KEEL_LITTLE_ENDIAN, size);
        UC.reg_write(u->uc, (int)id, value);
    } else if (!u->stop) {
        reorder(value, u->isa->order, bytes, KEEL_LITTLE_ENDIAN, size);
        UC.mem_write(u->uc, PRIVATE_DATA, value, size);
        move_hidden(u, id, KEEL_USE_READ);
    }
}

typedef struct saved_registers {
    uc_context *context;
    keel_addr pc;
} saved_registers;

bool keel_unicorn_save(keel_sim_core *core, void **saved)
{
    const unicorn *u = core->cpu;
    if (!*saved)
        *saved = keel_allocate(core->allocator, sizeof(saved_registers));
    saved_registers *s = *saved;
    if (!s || (!s->context && UC.context_alloc(u->uc, &s->context) != UC_ERR_OK))
        return false;
    s->pc = u->pc;
    return UC.context_save(u->uc, s->context) == UC_ERR_OK;
}

void keel_unicorn_restore(keel_sim_core *core, void *saved)
{
    unicorn *u = core->cpu;
    const saved_registers *s = saved;
    UC.context_restore(u->uc, s->context);
    u->pc = s->pc;
}

void keel_unicorn_discard(keel_sim_core *core, void *saved)
{
    saved_registers *s = saved;
    if (s->context)
        UC.context_free(s->context);
    keel_release(core->allocator, s);
}

/* ---- Opening ---- */

/* Unicorn takes each kind of callback as a pointer to data. */
static uc_err add_hook(unicorn *u, int type, void (*callback)(void))
{
    uc_hook hook;
    return UC.hook_add(u->uc, &hook, type, (void *)(uintptr_t)callback, u, 1, 0);
}

static uc_err boot(unicorn *u)
{
    uint32_t count = 0;
    while (count < KEEL_COUNT(u->isa->boot) && u->isa->boot[count])
        count++;
    const uint64_t zero = 0;
    const uc_err failure = count ? run_private(u, u->isa->boot, count) : UC_ERR_OK;
    return failure || !u->isa->spare ? failure : UC.reg_write(u->uc, (int)u->isa->spare, &zero);
}

/* Unicorn reads ahead of the instruction that runs, so a page follows the block. */
static uc_err start(unicorn *u)
{
    const unicorn_isa *isa = u->isa;
    const keel_sim_core *core = u->core;
    uc_err failure = UC.open(isa->arch, isa->mode, &u->uc);
    if (!failure && isa->model != DEFAULT_MODEL)
        failure = UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_CPU_MODEL, 1), isa->model);
    if (failure || (failure = UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_UC_USE_EXITS, 1), 1)) ||
        (failure = UC.mem_map_ptr(u->uc, 0, core->size, UC_PROT_ALL, core->memory)) ||
        (failure = UC.mem_map(u->uc, core->size, PAGE, UC_PROT_ALL)) ||
        (failure = UC.mem_map(u->uc, KEEL_SIM_GATE, (size_t)2 * PAGE, UC_PROT_ALL)) ||
        (failure = UC.context_alloc(u->uc, &u->before)) ||
        (failure = add_hook(u, UC_HOOK_CODE, (void (*)(void))on_instruction)) ||
        (failure = add_hook(u, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, (void (*)(void))on_access)) ||
        (failure = add_hook(u, UC_HOOK_MEM_UNMAPPED, (void (*)(void))on_unmapped)) ||
        (failure = add_hook(u, UC_HOOK_INTR, (void (*)(void))on_exception)))
        return failure;
    return boot(u);
}

keel_status keel_unicorn_open(const keel_engine *engine, keel_sim_core *core, keel_error *error)
{
    if (keel_unicorn_load(error) != KEEL_OK)
        return KEEL_UNSUPPORTED;
    unicorn *u = core->cpu = keel_allocate(core->allocator, sizeof *u);
    if (u)
        *u = (unicorn){.isa = (const unicorn_isa *)engine, .core = core};
    const uc_err failure = u ? start(u) : UC_ERR_NOMEM;
    if (failure)
        return keel_fail(error, failure == UC_ERR_NOMEM ? KEEL_NO_MEMORY : KEEL_UNSUPPORTED,
                         "Unicorn cannot run %s: %s", engine->target, UC.strerror(failure));
    return KEEL_OK;
}

void keel_unicorn_close(keel_sim_core *core)
{
    unicorn *u = core->cpu;
    if (u->before)
        UC.context_free(u->before);
    if (u->uc)
        UC.close(u->uc);
    keel_release(core->allocator, u);
}
