/* What a VM does to code that is already placed: patches it, unwinds it, and handles its traps. */
#include "checks.h"
#include "probe.h"

#include <keel/debug.h>
#include <keel/fault.h>
#include <keel/trap.h>

#include <execinfo.h>

#define NOINLINE __attribute__((noinline))

/* ---- Sites ---- */

static void try_site(trial *t, keel_word_form form, keel_patching patching)
{
    probe *p = probe_begin(t, "the hook `patchable_word`, or `apply` and `read` of its relocation",
                           "patching a %s site in word form %d",
                           patching == KEEL_PATCH_LIVE ? "live" : "stopped", form);
    keel_asm_word_form(p->a, form);
    const keel_site site = keel_asm_patchable_word(p->a, p->y, 1, patching);
    keel_asm_return(p->a, KEEL_REGS(p->y));
    probe_expect(p, 0, 0, 1);
    /* Wherever a word is split, the sign of one part may carry into the next. */
    for (uint32_t i = 0; i < 2 * 8 * p->word_size && trial_is_passing(t); i++) {
        const uint64_t bits =
            keel_low_word(t->port->machine, i % 2 ? ~KEEL_BIT(i / 2) : KEEL_BIT(i / 2));
        uint64_t read = 0;
        keel_error error = {0};
        if (trial_require(t,
                          keel_code_patch(p->code, site, bits, &error) == KEEL_OK &&
                              keel_code_read(p->code, site, &read, &error) == KEEL_OK,
                          "%s", error.message) &&
            probe_expect(p, 0, 0, bits))
            trial_require_equal(t, "the word read back", bits, read);
    }
}

void check_sites(trial *t)
{
    for (keel_word_form form = KEEL_WORD_DEFAULT; form < KEEL_WORD_FORMS; form++) {
        try_site(t, form, KEEL_PATCH_LIVE);
        try_site(t, form, KEEL_PATCH_STOPPED);
    }
}

/* ---- Backtraces ---- */

enum {
    MAX_FRAMES = 64
};

typedef struct trace {
    void *frames[MAX_FRAMES];
    int count;
} trace;

static NOINLINE void take_trace(trace *into)
{
    into->count = backtrace(into->frames, MAX_FRAMES);
}

static void try_backtrace(trial *t, uint32_t local_bytes, bool saves)
{
    probe *p = probe_begin(t, "frames.c, which must know each instruction of `enter` and `leave`",
                           "a backtrace through %u bytes of locals and %s saved registers",
                           local_bytes, saves ? "all the" : "no");
    keel_asm_enter(p->a, saves ? keel_asm_all_saved(p->a) : 0, local_bytes);
    keel_asm_receive(p->a, KEEL_REGS(p->x, p->y));
    keel_asm_call_reg_with(p->a, p->y, "(ptr)", KEEL_REGS(p->x));
    keel_asm_ret(p->a);
    if (!probe_place(p))
        return;
    trace direct;
    trace through;
    take_trace(&direct);
    probe_call(p, (uintptr_t)&through, (uintptr_t)take_trace);
    /* The first two are take_trace's and this function's own. */
    const size_t outer = direct.count > 2 ? (size_t)direct.count - 2 : 0;
    trial_require(t, outer, "expected a backtrace of C alone to work, got %d frames", direct.count);
    trial_require(
        t,
        through.count > direct.count && memcmp(through.frames + (size_t)through.count - outer,
                                               direct.frames + 2, outer * sizeof(void *)) == 0,
        "expected the %zu frames of the C callers, got %d frames in all", outer, through.count);
}

void check_backtraces(trial *t)
{
    if (!trial_is_native(t, "backtraces"))
        return;
    keel_error error = {0};
    trial_begin(t, "frames.c", "showing code to the unwinder");
    const keel_debug_options options = {.tools = KEEL_DEBUG_UNWINDER};
    if (!trial_require(t, keel_debug_start(t->runner.heap, &options, &error) == KEEL_OK, "%s",
                       error.message))
        return;
    static const uint32_t sizes[] = {0, 40, 1000, 3000, 40000, 1 << 20};
    for (size_t i = 0; i < KEEL_COUNT(sizes); i++) {
        try_backtrace(t, sizes[i], false);
        try_backtrace(t, sizes[i], true);
    }
}

/* ---- Registers at a signal ---- */

static struct {
    keel_type type;
    keel_reg reg;
    uint64_t found;
    uint64_t replacement;
    bool has_found_sp;
} wanted;

static keel_trap_answer exchange(keel_trapped *trap, void *t)
{
    uint64_t sp = 0;
    wanted.has_found_sp = keel_trapped_get(trap, KEEL_PTR, ((const trial *)t)->port->sp, &sp);
    if (keel_trapped_get(trap, wanted.type, wanted.reg, &wanted.found))
        keel_trapped_set(trap, wanted.type, wanted.reg, wanted.replacement);
    return KEEL_SKIP;
}

static void try_register(trial *t, keel_reg reg, bool by_access)
{
    probe *p = probe_begin(t,
                           by_access ? "keel_host_after_access, in host.c"
                                     : "keel_host_find_register or a context routine, in host.c",
                           "reading and changing register %d at %s", reg,
                           by_access ? "a load that faults" : "a trap");
    const keel_type type = probe_type_of(t, reg);
    const keel_reg base = reg == p->x ? p->y : p->x;
    wanted.type = type;
    wanted.reg = reg;
    wanted.found = 0;
    wanted.replacement = probe_pattern(t, type, 1);
    keel_asm_enter(p->a, keel_asm_all_saved(p->a) & KEEL_BIT(reg), 0);
    keel_asm_const(p->a, type, reg, (int64_t)probe_pattern(t, type, 0));
    keel_asm_const(p->a, KEEL_PTR, base, 0);
    if (by_access)
        keel_asm_guarded(p->a, KEEL_OP_LOAD, type, reg, keel_at(base, 8));
    else
        keel_asm_resumable_trap(p->a, KEEL_TRAP_USER);
    keel_asm_const(p->a, KEEL_PTR, base, (int64_t)p->memory);
    keel_asm_store(p->a, KEEL_OP_STORE, type, reg, keel_at(base, 0));
    keel_asm_return(p->a, KEEL_REGS(base));
    if (!probe_expect(p, 0, 0, p->memory))
        return;
    trial_require(t, !wanted.has_found_sp, "expected sp to have no place, but it was given one");
    trial_require_equal(t, "what the handler read", probe_pattern(t, type, 0), wanted.found);
    trial_require_equal(t, "the register afterwards", wanted.replacement,
                        probe_read(p, 0, keel_type_size(type, p->word_size)));
}

/* Some machines compute with an f32 only if the rest of its register is right. */
static void try_narrower_float(trial *t)
{
    enum {
        ONE_AND_A_HALF = 0x3fc00000,
        THREE = 0x40400000
    };
    probe *p = probe_begin(t, "keel_host_find_register, in host.c",
                           "setting an f32 where an f64 was, and doubling it");
    wanted.type = KEEL_F32;
    wanted.reg = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, KEEL_F32, 0);
    wanted.replacement = ONE_AND_A_HALF;
    keel_asm_const(p->a, KEEL_F64, wanted.reg, (int64_t)probe_pattern(t, KEEL_F64, 0));
    keel_asm_resumable_trap(p->a, KEEL_TRAP_USER);
    keel_asm_binary(p->a, KEEL_OP_ADD, KEEL_F32, wanted.reg, wanted.reg, wanted.reg);
    keel_asm_const(p->a, KEEL_PTR, p->x, (int64_t)p->memory);
    keel_asm_store(p->a, KEEL_OP_STORE, KEEL_F32, wanted.reg, keel_at(p->x, 0));
    keel_asm_return(p->a, KEEL_REGS(p->x));
    if (probe_expect(p, 0, 0, p->memory))
        trial_require_equal(t, "the sum's bits", THREE, probe_read(p, 0, sizeof(float)));
}

void check_signals(trial *t)
{
    if (!trial_is_native(t, "registers at a signal"))
        return;
    keel_error error = {0};
    trial_begin(t, "host.c", "handling traps");
    if (!trial_require(t,
                       keel_fault_prepare_thread(&error) == KEEL_OK &&
                           keel_heap_on_trap(t->runner.heap, exchange, t, &error) == KEEL_OK,
                       "%s", error.message))
        return;
    for (int by_access = 0; by_access < 2; by_access++)
        KEEL_EACH_BIT(reg, probe_registers(t, true))
            try_register(t, (keel_reg)reg, by_access);
    if (probe_has_floats(t))
        try_narrower_float(t);
}
