/* An engine on top of Unicorn. Unicorn protects only whole pages, and leaves an instruction half
 * done at a fault. So it is given the block with every right, hooks check each instruction and each
 * access, and what a faulting instruction has done is undone. */
#include "engine.h"

#include <keel/library.h>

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

KEEL_INLINE candidate candidate_at(unicorn *u, keel_addr address)
{
    const size_t left = address < u->core->size ? u->core->size - (size_t)address : 0;
    if (KEEL_LIKELY(left >= CANDIDATE_BYTES))
        return (candidate){u->isa, u->uc, u->core->memory + address};
    memset(u->last_code, 0, CANDIDATE_BYTES);
    memcpy(u->last_code, u->core->memory + u->core->size - left, left);
    return (candidate){u->isa, u->uc, u->last_code};
}

static bool is_caught(unicorn *u, unicorn_screen *screen, keel_addr address)
{
    if (!screen)
        return false;
    const candidate c = candidate_at(u, address);
    return screen(&c);
}

static void keep_registers(unicorn *u)
{
    if (!u->has_before)
        u->has_before = UC.context_save(u->uc, u->before) == UC_ERR_OK;
}

static void set_exits(unicorn *u, uint64_t *exits, size_t count)
{
    UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_UC_EXITS, 2), exits, count);
}

static void end_screening(unicorn *u)
{
    if (u->is_screened)
        set_exits(u, NULL, 0);
    u->is_screened = false;
}

static void undo_changes(unicorn *u, bool all)
{
    while (u->change_count > 0) {
        const change *c = &u->changes[--u->change_count];
        if (all || c->is_pretence)
            UC.mem_write(u->uc, c->address, c->old, c->size);
    }
}

static void check_instruction(unicorn *u, keel_addr address, uint32_t size)
{
    if (!may_use(u, KEEL_USE_EXECUTE, address, size))
        halt(u, KEEL_STOP_EXECUTE, address, size);
    else if (is_caught(u, u->isa->is_refused, address))
        halt(u, KEEL_STOP_REFUSED, 0, 0);
}

static bool has_slot(unicorn *u, keel_addr address)
{
    if (!u->isa->has_slot)
        return false;
    const candidate c = candidate_at(u, address);
    return u->isa->has_slot(first_word(&c));
}

/* Unicorn cannot stop between a branch and its slot, so the slot is checked with the branch. If the
 * slot faults, only the registers from before the branch are free of its pending jump. */
static bool begin_step(unicorn *u, keel_addr address, uint32_t size)
{
    undo_changes(u, false);
    u->pc = address;
    u->counted = 0;
    u->has_before = false;
    if (u->left == 0)
        halt(u, KEEL_STOP_LIMIT, 0, 0);
    else
        check_instruction(u, address, size);
    if (!u->has_stopped && has_slot(u, address)) {
        u->slot = address + size;
        check_instruction(u, u->slot, size);
        if (has_slot(u, u->slot))
            halt(u, KEEL_STOP_REFUSED, 0, 0); /* a branch there is undefined */
        keep_registers(u);
    }
    return !u->has_stopped;
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    unicorn *u = user;
    const bool must_end = u->has_stopped || u->has_abandoned;
    if (!u->stop || must_end) {
        if (must_end || u->left-- == 0)
            UC.emu_stop(uc);
        return;
    }
    end_screening(u);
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

/* An access at the very top goes on at address 0. */
static void note_access(unicorn *u, keel_addr address, uint32_t size, bool is_pretence)
{
    const keel_addr top = u->isa->is_wide ? UINT64_MAX : UINT32_MAX;
    const uint32_t below = top - address < size ? (uint32_t)(top - address) + 1 : size;
    note_change(u, address, below, is_pretence);
    if (below < size)
        note_change(u, 0, size - below, is_pretence);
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
    if (!is_far_from_bounds)
        keep_registers(u);
    const bool is_allowed = is_far_from_bounds || may_use(u, use, address, size);
    const uint8_t *stand_in = is_allowed ? NULL : keel_sim_stand_in(u->core, use, address, size);
    if (use == KEEL_USE_WRITE || stand_in)
        note_access(u, address, size, !is_allowed);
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

/* Unicorn translates ahead of what runs, and shows here each byte that it reads to do so. It does
 * not say where instructions start, so a byte that could start a fatal one abandons the attempt. */
static bool on_translation(uc_engine *uc, uc_mem_type type, uint64_t address, int size,
                           int64_t value, void *user)
{
    (void)uc, (void)type, (void)value;
    unicorn *u = user;
    if (size == 1 && !u->is_screened && is_caught(u, u->isa->is_fatal, address))
        u->has_abandoned = true;
    return !u->has_abandoned;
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

static keel_addr read_pc(const unicorn *u)
{
    uint8_t value[8] = {0};
    UC.reg_read(u->uc, (int)u->isa->engine.pc, value);
    return keel_read(value, u->isa->is_wide ? 8 : 4, KEEL_HOST_ORDER);
}

/* Has the next translation, which is a page long at most, end before any fatal instruction. */
static void screen(unicorn *u)
{
    uint64_t exits[PAGE];
    size_t count = 0;
    for (keel_addr offset = 0; offset < PAGE; offset++)
        if (is_caught(u, u->isa->is_fatal, u->pc + offset))
            exits[count++] = u->pc + offset;
    set_exits(u, exits, count);
    u->is_screened = true;
}

/* After an abandoned translation, or at an exit. False if the run has ended otherwise. */
static bool can_go_on(unicorn *u, uc_err failure)
{
    const bool is_between_steps =
        u->has_abandoned || (u->isa->is_fatal && !failure && !u->has_stopped);
    if (!is_between_steps || u->is_screened)
        return false;
    const keel_addr pc = read_pc(u);
    /* Unicorn delivers no exception, so x86 takes the third for a triple fault, and halts. */
    if (!u->has_abandoned && u->counted && pc == u->pc)
        halt(u, KEEL_STOP_TRAP, 0, 0);
    keel_unicorn_forget_code(u->core, (keel_range){pc, 1});
    u->has_abandoned = false;
    if (u->has_stopped || !begin_step(u, pc, 1))
        return false;
    if (is_caught(u, u->isa->is_fatal, pc))
        halt(u, KEEL_STOP_TRAP, 0, 0);
    else
        screen(u);
    return !u->has_stopped;
}

void keel_unicorn_run(keel_sim_core *core, uint64_t limit, keel_stop *stop)
{
    unicorn *u = core->cpu;
    u->stop = stop;
    u->left = limit;
    u->has_before = false;
    u->slot = u->counted = 0;
    uc_err failure = UC_ERR_OK;
    do
        failure = UC.emu_start(u->uc, u->pc, 0, 0, 0);
    while (can_go_on(u, failure));
    end_screening(u);
    if (!u->has_stopped)
        *stop = (keel_stop){.kind = failure == UC_ERR_INSN_INVALID ? KEEL_STOP_TRAP
                                                                   : KEEL_STOP_REFUSED};
    undo_changes(u, true);
    if (u->has_before)
        UC.context_restore(u->uc, u->before);
    core->counts.instructions -= u->counted;
    while (u->stray_count > 0)
        UC.mem_unmap(u->uc, u->strays[--u->stray_count], PAGE);

    if (u->isa->mode_bits)
        u->pc |= u->isa->mode_bits(u->uc);
    stop->pc = u->pc;
    u->stop = NULL;
    u->has_stopped = false;
}

void keel_unicorn_forget_code(keel_sim_core *core, keel_range range)
{
    const unicorn *u = core->cpu;
    UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_TB_REMOVE_CACHE, 2), range.start, range.start + range.size);
}

uc_err keel_unicorn_run_private(unicorn *u, const uint32_t *words, uint32_t count)
{
    uint8_t code[sizeof u->isa->boot + 4 * sizeof *words] = {0};
    for (uint32_t i = 0; i < count; i++)
        keel_write(code + i * sizeof *words, sizeof *words, u->isa->order, words[i]);
    UC.mem_write(u->uc, PRIVATE_CODE, code, sizeof code);
    keel_unicorn_forget_code(u->core, (keel_range){PRIVATE_CODE, sizeof code});
    u->left = count;
    return UC.emu_start(u->uc, PRIVATE_CODE, 0, 0, 0);
}

void keel_unicorn_write_switch(const keel_engine *engine, keel_addr address, keel_switch_code *code)
{
    const unicorn_isa *isa = (const unicorn_isa *)engine;
    const compiled_switch *compiled = isa->context_switch;
    if (!compiled)
        return;
    memcpy(code->bytes, compiled->bytes, sizeof code->bytes);
    memcpy(code->entries, compiled->entries, sizeof code->entries);
    if (compiled->upper_half >= 0)
        keel_write(code->bytes + compiled->upper_half, 2, isa->order, address >> 16);
}

/* ---- Opening ---- */

unicorn_library keel_unicorn_library;

#define UNICORN_NAME(name) "uc_" #name,
static keel_library library = {
    .title = "Unicorn",
    .file = "libunicorn.so.2",
    .names = (const char *const[]){UNICORN_FUNCTIONS(UNICORN_NAME) NULL},
    .functions = &UC,
};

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
    const uc_err failure = count ? keel_unicorn_run_private(u, u->isa->boot, count) : UC_ERR_OK;
    return failure || !u->isa->spare ? failure : UC.reg_write(u->uc, (int)u->isa->spare, &zero);
}

/* Unicorn reads ahead of the instruction that runs, so a page follows the block. It calls
 * on_translation only for memory that lacks the right to execute. */
static uc_err start(unicorn *u)
{
    const unicorn_isa *isa = u->isa;
    const keel_sim_core *core = u->core;
    const uint32_t rights = isa->is_fatal ? UC_PROT_READ | UC_PROT_WRITE : UC_PROT_ALL;
    uc_err failure = UC.open(isa->arch, isa->mode, &u->uc);
    if (!failure && isa->model != DEFAULT_MODEL)
        failure = UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_CPU_MODEL, 1), isa->model);
    if (failure || (failure = UC.ctl(u->uc, UC_CTL_WRITE(UC_CTL_UC_USE_EXITS, 1), 1)) ||
        (failure = UC.mem_map_ptr(u->uc, 0, core->size, rights, core->memory)) ||
        (failure = UC.mem_map(u->uc, core->size, PAGE, UC_PROT_ALL)) ||
        (failure = UC.mem_map(u->uc, KEEL_SIM_GATE, (size_t)2 * PAGE, UC_PROT_ALL)) ||
        (failure = UC.context_alloc(u->uc, &u->before)) ||
        (failure = add_hook(u, UC_HOOK_CODE, (void (*)(void))on_instruction)) ||
        (failure = add_hook(u, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, (void (*)(void))on_access)) ||
        (failure = add_hook(u, UC_HOOK_MEM_UNMAPPED, (void (*)(void))on_unmapped)) ||
        (failure = add_hook(u, UC_HOOK_MEM_FETCH_PROT, (void (*)(void))on_translation)) ||
        (failure = add_hook(u, UC_HOOK_INTR, (void (*)(void))on_exception)))
        return failure;
    return boot(u);
}

keel_status keel_unicorn_open(const keel_engine *engine, keel_sim_core *core, keel_error *error)
{
    if (keel_library_load(&library, error) != KEEL_OK)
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
