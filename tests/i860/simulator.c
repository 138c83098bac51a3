/* What the simulator refuses, what the vectors leave out, and that its traces change nothing. */
#include "guest.h"

#include "fuzz/random.h"

#include "i860/disassemble.h"

enum {
    PROGRAMS = 150,
    BODY = 40, /* instructions */
    STEPS = 6000,
    REGS = 8, /* that a random program uses, of each class */
};

TestSuite(simulator, .timeout = 120);

Test(simulator, what_is_not_modelled_is_refused)
{
    const i860_word words[] = {
        FLOAT_OP(FADD | PIPELINED),                    /* pfadd */
        FLOAT_OP(FADD | DUAL),                         /* d.fadd */
        OP(SHRD) | DUAL,                               /* d.fnop */
        FLOAT_OP(PIPELINED),                           /* r2p1 */
        FLOAT_OP(0x5a | DD),                           /* form */
        FLOAT_OP(FADD | DOUBLE_SOURCES),               /* .ds */
        reg_form(FLOAT_OP(FADD | DD), 3, 4, 6),        /* an odd pair */
        reg_form(FLOAT_OP(PFEQ | PIPELINED), 2, 4, 6), /* a result from the pipeline */
        reg_form(OP(FLD) | IS_QUAD, 0, 0, 6),
        reg_form(OP(FLD) | INCREMENTS, 4, 4, 6),
        reg_form(OP(ESCAPE) | CALLI, 1, 0, 0),
        reg_form(OP(LD_C), 0, DIRBASE, 4),
        reg_form(OP(ST_C), 4, FSR, 0), /* which enables traps */
        reg_form(OP(BLA), 4, 4, 0),
        OP(PFLD),
        OP(PST),
        OP(FLUSH),
        OP(ESCAPE) | 8,
        OP(6),
    };
    guest g = open_block("i860");
    set(&g, "r4", 1 << 5);
    for (size_t i = 0; i < KEEL_COUNT(words); i++) {
        PUT_WORDS(&g, words[i]);
        const keel_stop stop = keel_sim_run(g.sim, 1);
        cr_assert(stop.kind == KEEL_STOP_REFUSED && stop.pc == CODE, "%08x", words[i]);
    }
    PUT_WORDS(&g, OP(BR), OP(BC));
    cr_assert_eq(keel_sim_run(g.sim, 1).kind, KEEL_STOP_REFUSED, "a branch in a slot");
    close_guest(&g);
}

/* The emulators that the vectors come from have these wrong, or lack them. */
Test(simulator, overflow_counts_and_alignment_are_as_the_manual_has_them)
{
    guest g = open_block("i860");
    set(&g, "r4", 0x80000000);
    set(&g, "r5", 0x7fffffff);
    PUT_WORDS(&g, reg_form(OP(ADDS), 4, 5, 6), OP(ESCAPE) | INTOVR, imm_form(OP(SHL), 33, 5, 7),
              reg_form(OP(ADDS), 5, 5, 0), OP(ESCAPE) | INTOVR);
    keel_sim_run(g.sim, 1);
    cr_assert(get(&g, "cc") == 1 && get(&g, "of") == 0 && get(&g, "r6") == UINT32_MAX);
    const keel_stop stop = keel_sim_run(g.sim, 10);
    cr_assert(stop.kind == KEEL_STOP_TRAP && stop.pc == CODE + 16 && get(&g, "cc") == 0);
    cr_assert_eq(get(&g, "r7"), 0xfffffffe);

    set(&g, "r4", DATA + 2);
    PUT_WORDS(&g, split_form(OP(ST_SL) | IS_LONG, 5, 4, 0));
    cr_assert(keel_sim_run(g.sim, 1).kind == KEEL_STOP_MISALIGNED && peek(&g, DATA) == 0);
    PUT_WORDS(&g, reg_form(OP(BRI), 4, 0, 0), NOP);
    cr_assert_eq(keel_sim_run(g.sim, 10).kind, KEEL_STOP_MISALIGNED);
    close_guest(&g);
}

/* ---- Random programs, with traces and without ---- */

static uint32_t odd_word(rng *seed)
{
    static const uint32_t words[] = {0,          1,          31,         0x7fffffff, 0x80000000,
                                     0xffffffff, 0x3ff00000, 0x7ff00000, 0x7fa00000, 0x41e00000};
    const uint64_t choice = random_bits(seed);
    return choice % 3 ? words[(choice >> 8) % KEEL_COUNT(words)] : (uint32_t)(choice >> 32);
}

/* Accesses go through r20, which leads to the data, and jumps through r21, to the start. */
static i860_word random_instruction(rng *seed)
{
    if (one_in(seed, 16))
        return (i860_word)random_bits(seed) & ~reg_form(0, 0, 16, 16);
    uint32_t count = 1;
    while (keel_i860_forms[count].name)
        count++;
    const i860_form *form = &keel_i860_forms[below(seed, count)];
    const char *operands = form->operands;
    const bool is_access = strchr(operands, '(');
    uint32_t regs[3];
    for (size_t i = 0; i < 3; i++)
        regs[i] = (uint32_t)(random_bits(seed) % REGS) &
                  (strchr(form->name, 'd') && *form->name == 'f' ? 6U : 7U);
    regs[1] = is_access ? 20 : regs[1];
    regs[2] = form->opcode & PIPELINED ? 0 : regs[2];
    const int32_t ahead = (int32_t)(random_bits(seed) % 4);
    if (strchr(operands, 'l'))
        return branch_form(form->opcode, ahead + 1);
    if (strchr(operands, 'b') || strchr(operands, 's'))
        return split_form(form->opcode, regs[0], regs[1], is_access ? 16 * ahead : ahead);
    if (strpbrk(operands, "iuo"))
        return imm_form(form->opcode, is_access ? 16 * ahead : (int16_t)odd_word(seed), regs[1],
                        regs[2]);
    return strcmp(operands, "1") == 0 ? reg_form(form->opcode, 21, 0, 0)
                                      : reg_form(form->opcode, regs[0], regs[1], regs[2]);
}

static uint64_t digest(const guest *g)
{
    uint64_t sum = get(g, "pc") + keel_sim_count(g->sim).instructions;
    for (const keel_bank *bank = keel_sim_banks(g->sim); bank->name; bank++)
        for (uint32_t i = 0; i < (bank->count ? REGS + 4 : 1); i++) {
            char name[16];
            snprintf(name, sizeof name, "%s%.*u", bank->name, bank->count != 0, i);
            sum = 31 * sum + get(g, name);
        }
    for (keel_addr at = DATA; at < DATA + 64; at += 4)
        sum = 31 * sum + peek(g, at);
    return sum;
}

/* A loop whose turns each take new operands from the data. */
static void write_program(const guest *g, rng seed)
{
    keel_addr at = CODE;
    for (uint32_t i = 0; i < KEEL_SIM_PAGE; i += 4)
        poke(g, DATA + i, odd_word(&seed));
    const i860_word start[] = {imm_form(OP(ADDU), 32, 22, 22),
                               imm_form(OP(AND), KEEL_SIM_PAGE - 32, 22, 22),
                               reg_form(OP(FLD), 22, 20, 2),
                               reg_form(OP(LD_SL) | IS_LONG, 22, 20, 2),
                               reg_form(OP(ADDU), 22, 20, 23),
                               imm_form(OP(FLD), 8, 23, 4),
                               imm_form(OP(LD_SL) | IS_LONG, 16, 23, 4)};
    for (size_t i = 0; i < KEEL_COUNT(start) + BODY + 6; i++, at += 4)
        poke(g, at,
             i < KEEL_COUNT(start)          ? start[i]
             : i < KEEL_COUNT(start) + BODY ? random_instruction(&seed)
                                            : NOP);
    poke(g, at, reg_form(OP(BRI), 21, 0, 0));
    poke(g, at + 4, NOP);
    set(g, "r20", DATA);
    set(g, "r21", CODE);
    set(g, "pc", CODE);
    set(g, "fsr", 0);
}

/* It runs in slices of any length. Whatever stops it is stepped over. */
static uint64_t run_program(const guest *g, uint64_t seed)
{
    write_program(g, (rng){seed});
    const uint64_t end = keel_sim_count(g->sim).instructions + STEPS;
    uint64_t sum = 0;
    rng slices = {seed};
    for (int stops = 0; stops < STEPS && keel_sim_count(g->sim).instructions < end; stops++) {
        const keel_stop stop = keel_sim_run(g->sim, 1 + below(&slices, 1000));
        sum = 31 * sum + stop.kind + stop.pc + keel_sim_count(g->sim).instructions;
        if (stop.kind != KEEL_STOP_LIMIT)
            set(g, "pc", stop.kind == KEEL_STOP_EXECUTE ? CODE : (stop.pc & ~3U) + 4);
    }
    return sum + digest(g);
}

/* Code that the guest could write is never traced, and a block of the caller's is all such. */
Test(simulator, traces_do_what_the_interpreter_does)
{
    guest traced = open_space("i860");
    guest plain = open_block("i860");
    keel_space *space = traced.space;
    cr_assert_eq(space->guest->map_at(space, DATA, KEEL_SIM_PAGE, NULL), KEEL_OK);
    cr_assert_eq(space->guest->map_at(space, CODE, KEEL_SIM_PAGE, NULL), KEEL_OK);
    space->protect(space, DATA, KEEL_SIM_PAGE, KEEL_ACCESS_WRITE, NULL);
    keel_sim_bound(plain.sim, KEEL_USE_EXECUTE, (keel_range){CODE, KEEL_SIM_PAGE});
    keel_sim_bound(plain.sim, KEEL_USE_READ, (keel_range){DATA, KEEL_SIM_PAGE});
    keel_sim_bound(traced.sim, KEEL_USE_READ, (keel_range){DATA, KEEL_SIM_PAGE});
    keel_sim_bound(plain.sim, KEEL_USE_WRITE, (keel_range){DATA, KEEL_SIM_PAGE});
    keel_sim_bound(traced.sim, KEEL_USE_WRITE, (keel_range){DATA, KEEL_SIM_PAGE});
    for (uint64_t seed = 1; seed <= PROGRAMS * batch_count(); seed++) {
        space->guest->seal_code(space, CODE, KEEL_SIM_PAGE, NULL);
        cr_assert_eq(run_program(&traced, seed), run_program(&plain, seed), "seed %d", (int)seed);
    }
    close_guest(&traced);
    close_guest(&plain);
}
