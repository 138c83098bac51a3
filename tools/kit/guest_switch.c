/* The switch of a machine that only its own simulator runs, between two assembled threads. */
#include "checks.h"
#include "probe.h"

enum {
    MAKE,
    SWITCH,
    SWITCH_LEAN,
    ABORT,
    PARKED = 8 * 64, /* the offset of the word for a context, after the registers' */
    STACK_SIZE = PROBE_MEMORY_SIZE / 2,
    PASSED = 42,
};

/* Calls a routine with the context in x, the helper, the place to park in, and `value`. */
static void emit_transfer(probe *p, const keel_binding *routine, keel_symbol helper, int64_t value)
{
    keel_reg regs[5] = {p->x, [4] = p->x};
    for (uint32_t i = 1; i < 4; i++)
        regs[i] = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, KEEL_PTR, i);
    const keel_reg callee = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 4);
    keel_asm_symbol_address(p->a, regs[1], helper);
    keel_asm_const(p->a, KEEL_PTR, regs[2], (int64_t)p->memory + PARKED);
    keel_asm_const(p->a, KEEL_PTR, regs[3], value);
    keel_asm_const(p->a, KEEL_PTR, callee, (int64_t)routine->address);
    keel_asm_call_reg_with(p->a, callee, "(ptr, ptr, ptr, ptr) -> ptr", regs, KEEL_COUNT(regs));
}

static void fill_registers(probe *p, keel_regs regs, uint32_t seed)
{
    KEEL_EACH_BIT(reg, regs) {
        const keel_type type = probe_type_of(p->t, (keel_reg)reg);
        keel_asm_const(p->a, type, (keel_reg)reg,
                       (int64_t)probe_pattern(p->t, type, seed + (uint32_t)reg));
    }
}

/* The entry resumes its argument with the saved registers full, and stores them on its return. The
 * other thread overwrites them, and aborts. */
static keel_symbol emit_threads(probe *p, const keel_binding *routines, int how, keel_regs saved)
{
    const keel_symbol helper = keel_asm_declare_as(p->a, "helper", "(ptr, ptr, ptr) -> ptr");
    const keel_symbol other = keel_asm_declare_as(p->a, "other", "(ptr, ptr)");
    const keel_reg third = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 2);
    keel_asm_enter(p->a, saved, 0);
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    fill_registers(p, saved, 0);
    emit_transfer(p, &routines[how], helper, 0);
    keel_asm_const(p->a, KEEL_PTR, p->y, (int64_t)p->memory);
    KEEL_EACH_BIT(reg, saved)
        keel_asm_store(p->a, KEEL_OP_STORE, probe_type_of(p->t, (keel_reg)reg), (keel_reg)reg,
                       keel_at(p->y, 8 * (int32_t)reg));
    keel_asm_return(p->a, KEEL_REGS(p->x));

    keel_asm_begin(p->a, other);
    keel_asm_enter(p->a, saved, 0);
    keel_asm_receive(p->a, KEEL_REGS(p->y, KEEL_NO_REG));
    keel_asm_load(p->a, KEEL_OP_LOAD, KEEL_PTR, p->x, keel_at(p->y, PARKED));
    fill_registers(p, saved, KEEL_NO_REG);
    emit_transfer(p, &routines[ABORT], helper, PASSED);
    keel_asm_ret(p->a);

    keel_asm_begin(p->a, helper);
    keel_asm_receive(p->a, KEEL_REGS(p->x, p->y, third));
    keel_asm_store(p->a, KEEL_OP_STORE, KEEL_PTR, p->x, keel_at(p->y, 0));
    keel_asm_return(p->a, KEEL_REGS(third));
    return other;
}

static void try_switch(trial *t, int how)
{
    probe *p =
        probe_begin(t, "the switch that the port's engine writes",
                    "a %s switch to a new thread, which aborts", how == SWITCH ? "full" : "lean");
    keel_binding routines[KEEL_SWITCH_ROUTINES];
    keel_error error = {0};
    if (!trial_require(t, keel_sim_switch(t->runner.sim, routines, &error) == KEEL_OK, "%s",
                       error.message))
        return;
    const keel_regs saved = keel_asm_all_saved(p->a) & t->port->conventions[KEEL_CONV_C].preserved;
    const keel_symbol other = emit_threads(p, routines, how, saved);
    if (!probe_place(p))
        return;
    const uint64_t args[] = {p->memory + STACK_SIZE, STACK_SIZE, keel_code_address(p->code, other),
                             p->memory};
    uint64_t context = 0;
    if (!trial_require(t,
                       keel_sim_call(t->runner.sim, routines[MAKE].address,
                                     routines[MAKE].signature, args, &context, &error) == KEEL_OK,
                       "%s", error.message) ||
        !probe_expect(p, context, 0, PASSED))
        return;
    trial_require_equal(t, "the helper's `from` after an abort", 0,
                        probe_read(p, PARKED, p->word_size));
    KEEL_EACH_BIT(reg, saved) {
        const keel_type type = probe_type_of(t, (keel_reg)reg);
        trial_require_equal(t, "a callee-saved register", probe_pattern(t, type, (uint32_t)reg),
                            probe_read(p, 8 * (uint32_t)reg, keel_type_size(type, p->word_size)));
    }
}

void check_guest_switch(trial *t)
{
    if (keel_own_engine(t->port)) {
        try_switch(t, SWITCH);
        try_switch(t, SWITCH_LEAN);
    }
}
