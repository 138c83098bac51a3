/* Holds the port's account of C's convention against the C compiler's, one register at a time. */
#include "checks.h"
#include "hold.h"
#include "probe.h"

#define PRESERVED "conventions[KEEL_CONV_C].preserved"

static keel_regs registers(const trial *t, bool floats)
{
    return floats ? probe_registers(t, true) & ~probe_registers(t, false)
                  : probe_registers(t, false);
}

static void try_changing(trial *t, bool floats)
{
    const keel_regs preserved = t->port->conventions[KEEL_CONV_C].preserved;
    KEEL_EACH_BIT(reg, trial_is_native(t, "C's convention") ? registers(t, floats) : 0) {
        const bool is_saved = keel_has_bit(preserved, reg);
        probe *p = probe_begin(t, is_saved ? "the hook `enter` or `leave`" : PRESERVED,
                               "changing register %d, which is %s", (int)reg,
                               is_saved ? "saved in the frame" : "not listed as preserved");
        const keel_type type = probe_type_of(t, (keel_reg)reg);
        keel_asm_enter(p->a, preserved & KEEL_BIT(reg), 0);
        keel_asm_const(p->a, type, (keel_reg)reg, (int64_t)probe_pattern(t, type, 0));
        keel_asm_ret(p->a);
        if (probe_place(p))
            trial_require(
                t,
                registers_survive(1, (void (*)(void *))keel_code_pointer(p->code, p->entry), NULL),
                "expected the C caller's registers to be kept, but one has changed");
    }
}

static void try_keeping(trial *t, bool floats)
{
    const keel_regs preserved = t->port->conventions[KEEL_CONV_C].preserved;
    KEEL_EACH_BIT(reg, t->is_native ? registers(t, floats) & preserved : 0) {
        probe *p = probe_begin(t, PRESERVED, "keeping register %d across a call to C", (int)reg);
        const keel_type type = probe_type_of(t, (keel_reg)reg);
        const uint64_t bits = probe_pattern(t, type, 0);
        const keel_symbol callee = keel_asm_import(p->a, "host_clobber", "()");
        keel_asm_enter(p->a, KEEL_BIT(reg), 0);
        keel_asm_const(p->a, type, (keel_reg)reg, (int64_t)bits);
        keel_asm_call(p->a, callee);
        keel_asm_const(p->a, KEEL_PTR, p->x, (int64_t)p->memory);
        keel_asm_store(p->a, KEEL_OP_STORE, type, (keel_reg)reg, keel_at(p->x, 0));
        keel_asm_return(p->a, KEEL_REGS(p->x));
        if (probe_expect(p, 0, 0, p->memory))
            trial_require_equal(t, "the register", bits,
                                probe_read(p, 0, keel_type_size(type, p->word_size)));
    }
}

#define TEN(x) x, x, x, x, x, x, x, x, x, x
#define COUNTING 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
#define TEXT_OF(...) #__VA_ARGS__
#define SIGNATURE_OF(params, result) "(" TEXT_OF(params) ") -> " #result

/* C passes 1 to 10, and the function returns one of them. */
static void try_arguments(trial *t, bool floats)
{
    for (uint32_t n = 0; t->is_native && n < 10; n++) {
        probe *p =
            probe_begin(t, "conventions[KEEL_CONV_C], for its args or results",
                        "returning %s argument %u of 10 to C", floats ? "float" : "word", n + 1);
        keel_reg regs[] = {TEN(KEEL_NO_REG)};
        regs[n] = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, floats ? KEEL_F64 : KEEL_PTR, 0);
        const keel_symbol chooser = keel_asm_declare_as(
            p->a, "choose", floats ? SIGNATURE_OF(TEN(f64), f64) : SIGNATURE_OF(TEN(ptr), ptr));
        keel_asm_ret(p->a);
        keel_asm_begin(p->a, chooser);
        keel_asm_receive(p->a, regs, KEEL_COUNT(regs));
        keel_asm_return(p->a, &regs[n], 1);
        if (!probe_place(p))
            return;
        keel_c_function *choose = keel_code_pointer(p->code, chooser);
        const double result = floats ? ((double (*)(TEN(double)))choose)(COUNTING)
                                     : (double)((intptr_t(*)(TEN(intptr_t)))choose)(COUNTING);
        trial_require(t, result == n + 1, "expected %u, got %g", n + 1, result);
    }
}

void check_convention(trial *t)
{
    try_arguments(t, false);
    try_changing(t, false);
}

void check_kept_by_c(trial *t)
{
    try_keeping(t, false);
}

void check_float_convention(trial *t)
{
    try_arguments(t, true);
    try_changing(t, true);
    try_keeping(t, true);
}

static void try_return_address(trial *t, bool by_register)
{
    probe *p = probe_begin(t, "the hook `lay_out_frame`, for return_depth, or `call`",
                           "finding the return address in a frame, after a call %s",
                           by_register ? "through a register" : "by symbol");
    const keel_symbol callee = keel_asm_declare_as(p->a, "callee", "() -> ptr");
    const keel_label after = keel_asm_label(p->a);
    const keel_reg result = keel_asm_reg(p->a, KEEL_ROLE_RESULT, KEEL_PTR, 0);
    const keel_reg other = result == p->x ? p->y : p->x;
    keel_asm_enter(p->a, 0, 0);
    if (by_register) {
        keel_asm_symbol_address(p->a, other, callee);
        keel_asm_call_reg(p->a, other);
    } else {
        keel_asm_call(p->a, callee);
    }
    keel_asm_bind(p->a, after);
    keel_asm_label_address(p->a, other, after);
    keel_asm_binary(p->a, KEEL_OP_SUB, KEEL_PTR, result, result, other);
    keel_asm_ret(p->a);

    keel_asm_begin(p->a, callee);
    keel_asm_enter(p->a, keel_asm_all_saved(p->a) & registers(t, false), 24);
    const keel_frame *frame = &t->ledger->seen.frame;
    keel_asm_load(p->a, KEEL_OP_LOAD, KEEL_PTR, result,
                  keel_at(t->port->sp, (int32_t)(frame->depth - frame->return_depth)));
    keel_asm_ret(p->a);
    if (probe_place(p))
        trial_require_equal(t, "the word at return_depth, less the end of the call", 0,
                            probe_call(p, 0, 0));
}

/* Walking the stack depends on this. A window is written to the stack only on demand. */
void check_return_address(trial *t)
{
    if (!t->port->window.own) {
        try_return_address(t, false);
        try_return_address(t, true);
    }
}
