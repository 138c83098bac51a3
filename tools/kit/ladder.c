/* The first code that a port runs. Each case adds one hook to those before it, until there are all
 * that the stub of keel_invoke needs. */
#include "checks.h"
#include "probe.h"

#include <inttypes.h>

static void try_constant(trial *t, uint64_t bits)
{
    probe *p = probe_begin(t, "the hook `constant`", "returning the word 0x%" PRIx64, bits);
    const keel_reg result = keel_asm_reg(p->a, KEEL_ROLE_RESULT, KEEL_PTR, 0);
    keel_asm_const(p->a, KEEL_PTR, result, (int64_t)bits);
    keel_asm_ret(p->a);
    probe_expect(p, 0, 0, bits);
}

void check_constants(trial *t)
{
    probe *p = probe_begin(t, "the hook `leave`", "returning from a function with no frame");
    keel_asm_ret(p->a);
    if (!probe_place(p))
        return;
    probe_call(p, 0, 0);

    try_constant(t, 42);
    /* An immediate of any width ends at one of these. */
    const keel_machine *machine = t->port->machine;
    for (uint32_t bit = 0; bit < 8 * machine->word_size; bit++) {
        const uint64_t edges[] = {KEEL_BIT(bit), KEEL_BIT(bit) - 1, 0 - KEEL_BIT(bit),
                                  ~KEEL_BIT(bit), UINT64_C(0x9e3779b97f4a7c15) >> bit};
        for (size_t i = 0; i < KEEL_COUNT(edges); i++)
            try_constant(t, keel_low_word(machine, edges[i]));
    }
}

static void try_access(trial *t, keel_type type)
{
    const uint32_t size = keel_type_size(type, t->port->machine->word_size);
    const uint64_t bits = probe_pattern(t, type, 0);
    probe *p = probe_begin(t, "the rule for `store`", "storing %s", keel_type_name(type));
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    keel_asm_const(p->a, type, p->y, (int64_t)bits);
    keel_asm_store(p->a, KEEL_OP_STORE, type, p->y, keel_at(p->x, 8));
    keel_asm_return(p->a, KEEL_REGS(p->x));
    if (probe_expect(p, p->memory, 0, p->memory)) {
        trial_require_equal(t, "the value stored", bits, probe_read(p, 8, size));
        trial_require_equal(t, "the next bytes", 0, probe_read(p, 8 + size, 8));
    }

    p = probe_begin(t, "the rule for `load`", "loading %s", keel_type_name(type));
    keel_write(p->bytes + 16, size, t->port->machine->byte_order, bits);
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    keel_asm_load(p->a, KEEL_OP_LOAD, type, p->y, keel_at(p->x, 16));
    keel_asm_store(p->a, KEEL_OP_STORE, type, p->y, keel_at(p->x, 0));
    keel_asm_return(p->a, KEEL_REGS(p->x));
    if (probe_expect(p, p->memory, 0, p->memory))
        trial_require_equal(t, "the value loaded", bits, probe_read(p, 0, size));
}

void check_moves(trial *t)
{
    const uint64_t bits = probe_pattern(t, KEEL_PTR, 0);
    probe *p = probe_begin(t, "the rule for `copy`", "moving a constant");
    keel_asm_const(p->a, KEEL_PTR, p->x, (int64_t)bits);
    keel_asm_move(p->a, KEEL_PTR, p->y, p->x);
    keel_asm_return(p->a, KEEL_REGS(p->y));
    probe_expect(p, 0, 0, bits);

    p = probe_begin(t, "conventions[KEEL_CONV_C].args", "returning the second argument");
    keel_asm_receive(p->a, KEEL_REGS(p->x, p->y));
    keel_asm_return(p->a, KEEL_REGS(p->y));
    probe_expect(p, 1, bits, bits);

    try_access(t, KEEL_PTR);
    try_access(t, KEEL_I32);

    p = probe_begin(t, "the hook `address`", "adding an offset to an address");
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    keel_asm_load_address(p->a, p->y, keel_at(p->x, -24));
    keel_asm_return(p->a, KEEL_REGS(p->y));
    probe_expect(p, bits, 0, bits - 24);
}

static void try_locals(trial *t, uint32_t local_bytes, bool saves)
{
    probe *p = probe_begin(t, "the hook `enter`, `leave` or `lay_out_frame`",
                           "a frame with %u bytes of locals and %s saved registers", local_bytes,
                           saves ? "all the" : "no");
    const keel_regs saved = saves ? keel_asm_all_saved(p->a) & probe_registers(t, false) : 0;
    const keel_address locals = keel_asm_enter(p->a, saved, local_bytes);
    keel_asm_const(p->a, KEEL_PTR, p->x, -1);
    for (uint32_t at = 0; at < local_bytes; at += p->word_size)
        keel_asm_store(p->a, KEEL_OP_STORE, KEEL_PTR, p->x,
                       keel_at(locals.base, locals.offset + (int32_t)at));
    keel_asm_load_address(p->a, p->x, locals);
    keel_asm_return(p->a, KEEL_REGS(p->x));
    if (probe_place(p))
        trial_require_equal(t, "the locals' address, modulo stack_alignment", 0,
                            probe_call(p, 0, 0) % t->port->machine->stack_alignment);
}

/* Each function of the two notes its sp. */
static void try_call(trial *t, bool has_frame)
{
    probe *p =
        probe_begin(t, has_frame ? "the hook `lay_out_frame`" : "the hook `call`",
                    "calling a function with %s frame, through a register", has_frame ? "a" : "no");
    const keel_address sp = keel_at(t->port->sp, 0);
    const keel_symbol callee = keel_asm_declare_as(p->a, "callee", "() -> ptr");
    keel_asm_enter(p->a, 0, 0);
    keel_asm_receive(p->a, KEEL_REGS(p->x, p->y));
    keel_asm_store(p->a, KEEL_OP_STORE, KEEL_PTR, p->y, keel_at(p->x, 8));
    keel_asm_load_address(p->a, p->y, sp);
    keel_asm_store(p->a, KEEL_OP_STORE, KEEL_PTR, p->y, keel_at(p->x, 0));
    keel_asm_load(p->a, KEEL_OP_LOAD, KEEL_PTR, p->y, keel_at(p->x, 8));
    keel_asm_call_reg_with(p->a, p->y, "() -> ptr", KEEL_REGS(p->x));
    keel_asm_return(p->a, KEEL_REGS(p->x));

    keel_asm_begin(p->a, callee);
    if (has_frame) {
        keel_asm_enter(p->a, 0, 40);
        keel_asm_load_address(p->a, p->x, sp);
    } else {
        keel_asm_const(p->a, KEEL_PTR, p->x, 42);
    }
    keel_asm_return(p->a, KEEL_REGS(p->x));
    if (!probe_place(p))
        return;
    const uint64_t result = probe_call(p, p->memory, keel_code_address(p->code, callee));
    if (has_frame)
        trial_require_equal(t, "the frame's depth, against the distance that sp moved",
                            probe_read(p, 0, p->word_size) - result, t->ledger->seen.frame.depth);
    else
        trial_require_equal(t, "the result", 42, result);
}

void check_frames(trial *t)
{
    for (uint32_t local_bytes = 8; local_bytes <= 40; local_bytes += 8) {
        try_locals(t, local_bytes, false);
        try_locals(t, local_bytes, true);
    }
    try_call(t, false);
    try_call(t, true);
}

void check_first_branch(trial *t)
{
    probe *p = probe_begin(t, "the hook `branch`, or `resolve`", "branching if an i32 is not zero");
    const keel_label done = keel_asm_label(p->a);
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    keel_asm_const(p->a, KEEL_PTR, p->y, 1);
    keel_asm_branch_imm(p->a, KEEL_NE, KEEL_I32, p->x, 0, done);
    keel_asm_const(p->a, KEEL_PTR, p->y, 2);
    keel_asm_bind(p->a, done);
    keel_asm_return(p->a, KEEL_REGS(p->y));
    if (probe_expect(p, 0, 0, 2))
        probe_expect(p, 5, 0, 1);
}
