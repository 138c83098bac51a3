/* Running code in the caller's block: steps, bounds, registers, traces, and going on after a stop.
 */
#include "guest.h"

#include <keel/sim_engine.h>

TestSuite(stepping, .timeout = 120);

static void expect_stop(const guest *g, keel_stop stop, keel_stop_kind kind, keel_addr address)
{
    keel_error error;
    keel_stop_explain(&stop, &error);
    keel_error_locate(&error, "expected %d at %#x", kind, (unsigned)address);
    cr_assert(stop.kind == kind && (kind > KEEL_STOP_EXECUTE || stop.address == address), "%s: %s",
              g->name, error.message);
    cr_assert_eq(get(g, "pc"), stop.pc);
}

static keel_stop run(const guest *g)
{
    return keel_sim_run(g->sim, KEEL_NO_LIMIT);
}

/* Sums the numbers below the one at DATA, into the next word. */
static const char summing[] =
    "func @f() {\n var $n: i32\n $n = load [0x8000:ptr]\n var $sum: i32\n $sum = 0\n"
    "more:\n $n = sub $n, 1\n $sum = add $sum, $n\n jump_if $n, more\n"
    " store [0x8004:ptr], $sum\n trap 16\n}";

static void count_line(keel_sim *sim, keel_addr pc, const char *text, void *lines)
{
    (void)sim;
    cr_assert(pc >= CODE && pc < DATA);
    *(uint64_t *)lines += 1 + (*text ? 1U << 16 : 0);
}

EACH_ENGINE(stepping, steps_and_a_traced_run_do_the_same)
{
    guest g = open_block(isa);
    put_source(&g, summing);
    poke(&g, DATA, 10);
    keel_stop stop;
    for (uint64_t done = 0; (stop = keel_sim_run(g.sim, 1)).kind == KEEL_STOP_LIMIT;) {
        const uint64_t step = keel_sim_count(g.sim).instructions - done;
        cr_assert(step == 1 || step == 2, "%s", isa);
        done += step;
    }
    expect_stop(&g, stop, KEEL_STOP_TRAP, 0);
    cr_assert_eq(peek(&g, DATA + 4), 45, "%s", isa);

    const uint64_t stepped = keel_sim_count(g.sim).instructions;
    uint64_t lines = 0;
    cr_assert_eq(keel_sim_trace(g.sim, count_line, &lines, NULL), KEEL_OK);
    set(&g, "pc", CODE);
    cr_assert_eq(run(&g).pc, stop.pc);
    cr_assert_eq(keel_sim_count(g.sim).instructions, 2 * stepped, "%s", isa);
    cr_assert_eq(lines & 0xffff, stepped + 1, "%s: the trap is shown too", isa);
    cr_assert(lines >> 16 >= stepped || !keel_own_engine(g.target));
    close_guest(&g);
}

EACH_ENGINE(stepping, an_endless_loop_stops_at_the_limit)
{
    guest g = open_block(isa);
    put_source(&g, "func @f() {\nagain:\n jump again\n}");
    expect_stop(&g, keel_sim_run(g.sim, 0), KEEL_STOP_LIMIT, 0);
    expect_stop(&g, keel_sim_run(g.sim, 1000), KEEL_STOP_LIMIT, 0);
    cr_assert_leq(keel_sim_count(g.sim).instructions - 1000, 1, "%s", isa);
    close_guest(&g);
}

EACH_ENGINE(stepping, each_use_has_its_own_bounds_to_the_byte)
{
    guest g = open_block(isa);
    put_source(&g, summing);
    poke(&g, DATA, 4);
    poke(&g, DATA + 4, 99);
    keel_sim_bound(g.sim, KEEL_USE_READ, (keel_range){0, DATA + 3});
    keel_sim_bound(g.sim, KEEL_USE_WRITE, (keel_range){DATA + 5, BLOCK_SIZE});
    keel_sim_bound(g.sim, KEEL_USE_EXECUTE, (keel_range){CODE + 1, BLOCK_SIZE});
    expect_stop(&g, run(&g), KEEL_STOP_EXECUTE, CODE);
    keel_sim_bound(g.sim, KEEL_USE_EXECUTE, (keel_range){CODE, BLOCK_SIZE});
    expect_stop(&g, run(&g), KEEL_STOP_READ, DATA);
    keel_sim_bound(g.sim, KEEL_USE_READ, (keel_range){0, DATA + 4});
    expect_stop(&g, run(&g), KEEL_STOP_WRITE, DATA + 4);
    cr_assert_eq(peek(&g, DATA + 4), 99, "%s", isa);
    keel_sim_bound(g.sim, KEEL_USE_WRITE, (keel_range){DATA + 4, 4});
    expect_stop(&g, run(&g), KEEL_STOP_TRAP, 0);
    cr_assert_eq(peek(&g, DATA + 4), 6, "%s", isa);
    close_guest(&g);
}

/* Both at a bound and at the very end of the block, past which nothing can be read ahead. */
EACH_ENGINE(stepping, the_last_instruction_before_the_bound_runs)
{
    guest g = open_block(isa);
    put_source(&g, "func @f() {\n store [0x8000:ptr], 7:i32\n trap 16\n}");
    set(&g, "sp", DATA - 16);
    const uint32_t size = (uint32_t)(run(&g).pc - CODE);
    memcpy(g.block + BLOCK_SIZE - size, g.block + CODE, size);
    const keel_addr starts[] = {BLOCK_SIZE - size, CODE};
    for (size_t i = 0; i < KEEL_COUNT(starts); i++) {
        keel_sim_bound(g.sim, KEEL_USE_EXECUTE, (keel_range){0, starts[i] + size});
        poke(&g, DATA, 0);
        set(&g, "pc", starts[i]);
        expect_stop(&g, run(&g), KEEL_STOP_EXECUTE, starts[i] + size);
        cr_assert_eq(peek(&g, DATA), 7, "%s", isa);
    }
    close_guest(&g);
}

EACH_ENGINE(stepping, the_host_emulates_accesses_outside_the_block)
{
    static const uint32_t devices[] = {BLOCK_SIZE, 0x40000000, 0x7ff01000, 0xa0008000, 0xfffffff0};
    const bool needs_tlb_for_last = strstr(isa, "mips");
    for (size_t i = 0; i < KEEL_COUNT(devices) - needs_tlb_for_last; i++) {
        guest g = open_block(isa);
        char source[200];
        snprintf(source, sizeof source,
                 "func @f() {\n %%x: i32 = load [%#x:ptr]\n %%y = add %%x, 1\n"
                 " store [%#x:ptr + 4], %%y\n store [0x8008:ptr], %%y\n trap 16\n}",
                 devices[i], devices[i]);
        put_source(&g, source);
        keel_stop stop = run(&g);
        expect_stop(&g, stop, KEEL_STOP_READ, devices[i]);
        uint8_t bytes[4];
        keel_write(bytes, 4, g.machine->byte_order, 0x1234);
        cr_assert_eq(keel_sim_emulate(g.sim, &stop, bytes, NULL), KEEL_OK);

        expect_stop(&g, stop = run(&g), KEEL_STOP_WRITE, devices[i] + 4);
        cr_assert_eq(keel_read(stop.bytes, stop.size, g.machine->byte_order), 0x1235, "%s %x", isa,
                     devices[i]);
        cr_assert_eq(keel_sim_emulate(g.sim, &stop, NULL, NULL), KEEL_OK);
        expect_stop(&g, stop = run(&g), KEEL_STOP_TRAP, 0);
        cr_assert(peek(&g, DATA) == 0 && peek(&g, DATA + 4) == 0 && peek(&g, DATA + 8) == 0x1235);
        cr_assert_eq(keel_sim_emulate(g.sim, &stop, bytes, NULL), KEEL_INVALID);

        set(&g, "pc", CODE);
        expect_stop(&g, run(&g), KEEL_STOP_READ, devices[i]);
        close_guest(&g);
    }
}

EACH_ENGINE(stepping, the_host_emulates_a_call_outside_the_block)
{
    guest g = open_block(isa);
    put_source(&g,
               "func @f() {\n call 0x500000:ptr() as ()\n store [0x8000:ptr], 7:i32\n trap 16\n}");
    expect_stop(&g, run(&g), KEEL_STOP_EXECUTE, 0x500000);
    cr_assert_eq(peek(&g, DATA), 0);
    cr_assert_eq(keel_sim_return(g.sim, NULL), KEEL_OK);
    expect_stop(&g, run(&g), KEEL_STOP_TRAP, 0);
    cr_assert_eq(peek(&g, DATA), 7, "%s", isa);
    close_guest(&g);
}

/* The value is in a register, and the store in the slot of the return where there is one. */
EACH_ENGINE(stepping, a_stop_in_a_delay_slot_keeps_its_branch)
{
    guest g = open_block(isa);
    put_source(&g, "func @f() {\n %x: i32 = load [0x8000:ptr]\n jump_if %x, other\n"
                   " store [0x40000:ptr], %x\n jump done\nother:\n trap 17\n"
                   "done:\n store [0x8004:ptr], 7:i32\n trap 16\n}");
    keel_stop stop = run(&g);
    expect_stop(&g, stop, KEEL_STOP_WRITE, 0x40000);
    keel_sim_emulate(g.sim, &stop, NULL, NULL);
    expect_stop(&g, run(&g), KEEL_STOP_TRAP, 0);
    cr_assert_eq(peek(&g, DATA + 4), 7, "%s", isa);
    close_guest(&g);
}

/* Each compares 1 with 2, stores outside the block, and then branches on the outcome: so it ends at
 * `end`. The machines that have a delay slot store in that of the branch. */
Test(stepping, a_stop_keeps_the_flags_and_the_branch_under_way)
{
    static const struct {
        const char *isa, *one, *base;
        uint32_t words[3];
        uint32_t end;
    } cases[] = {
        {"i860", "r4", "r5", {0x9482fffe, 0x7400000e, 0x1ca02001}, 64},   /* adds; bc.t; st.l */
        {"i386", "eax", "ebx", {0x9002f883, 0x387c0389}, 64},             /* cmp; mov; jl */
        {"x86_64", "rax", "rbx", {0x9002f883, 0x38720301}, 8},            /* cmp; add; jb */
        {"x86_64", "rax", "rbx", {0x9002f883, 0x38720389}, 64},           /* cmp; mov; jb */
        {"arm", "r0", "r1", {0xe3500002, 0xe5810000, 0xba00000c}, 64},    /* cmp; str; blt */
        {"mips", "r4", "r5", {0x28860002, 0x14c0000e, 0xaca40000}, 64},   /* slti; bnez; sw */
        {"mipsel", "r4", "r5", {0x28860002, 0x10c0000e, 0xaca40000}, 12}, /* slti; beqz; sw */
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        if (!keel_any_engine(keel_target_named(cases[i].isa)))
            continue;
        guest g = open_block(cases[i].isa);
        put_words(&g, cases[i].words, 3);
        set(&g, cases[i].one, 1);
        set(&g, cases[i].base, 0x40000);
        keel_sim_bound(g.sim, KEEL_USE_EXECUTE, (keel_range){CODE, cases[i].words[2] ? 12 : 8});
        keel_stop stop = run(&g);
        cr_assert_eq(stop.address, 0x40000, "case %zu", i);
        for (int n = 0; n < 2 && keel_sim_emulate(g.sim, &stop, (uint8_t[4]){0}, NULL) == KEEL_OK;
             n++)
            stop = run(&g);
        expect_stop(&g, stop, KEEL_STOP_EXECUTE, CODE + cases[i].end);
        close_guest(&g);
    }
}

EACH_ENGINE(stepping, code_that_the_host_rewrites_is_what_runs)
{
    guest g = open_block(isa);
    put_source(&g, "func @f() {\n store [0x8000:ptr], 7:i32\n trap 16\n}");
    run(&g);
    put_source(&g, "func @f() {\n store [0x8000:ptr], 8:i32\n trap 16\n}");
    run(&g);
    cr_assert_eq(peek(&g, DATA), 8, "%s", isa);
    close_guest(&g);
}

EACH_ENGINE(stepping, the_last_register_of_each_numbered_bank_keeps_its_bytes)
{
    guest g = open_block(isa);
    for (const keel_bank *bank = keel_sim_banks(g.sim); bank->name; bank++) {
        static const uint8_t written[KEEL_PAR_BYTES] = {"some of sixteen"};
        uint8_t read[sizeof written];
        char name[16];
        if (!bank->count)
            continue;
        snprintf(name, sizeof name, "%s%u", bank->name, bank->count - 1);
        cr_assert_eq(keel_sim_set_bytes(g.sim, name, written, bank->size, NULL), KEEL_OK);
        cr_assert_eq(keel_sim_get_bytes(g.sim, name, read, bank->size, NULL), KEEL_OK);
        cr_assert_arr_eq(read, written, bank->size, "%s: %s", isa, name);
    }
    cr_assert_eq(get(&g, "pc"), CODE);
    cr_assert_eq(get(&g, "sp"), BLOCK_SIZE);
    cr_assert_eq(keel_sim_set(g.sim, "r99", 0, NULL), KEEL_NOT_FOUND);
    close_guest(&g);
}

/* Each instruction moves 16 bytes between the base and registers from `first` on. */
Test(stepping, an_access_of_several_words_is_checked_whole)
{
    static const struct {
        const char *isa, *base, *first;
        uint32_t store, load;
    } cases[] = {
        {"i860", "r4", "f8", 0x2c880004, 0x24880004},      /* fst.q, fld.q */
        {"arm", "r0", "r1", 0xe8a0001e, 0xe8b0001e},       /* stm r0!, ldm r0! */
        {"aarch64", "x0", "x1", 0xa8810801, 0xa8c10801},   /* stp, ldp, which add 16 after */
        {"x86_64", "rax", "xmm0", 0x9000110f, 0x9000100f}, /* movups */
    };
    for (size_t i = 0; i < 2 * KEEL_COUNT(cases); i++) {
        const keel_use use = i % 2 ? KEEL_USE_WRITE : KEEL_USE_READ;
        if (!keel_any_engine(keel_target_named(cases[i / 2].isa)))
            continue;
        guest g = open_block(cases[i / 2].isa);
        PUT_WORDS(&g, use == KEEL_USE_WRITE ? cases[i / 2].store : cases[i / 2].load);
        set(&g, cases[i / 2].base, DATA);
        set(&g, cases[i / 2].first, 1);
        poke(&g, DATA, 2);
        keel_sim_bound(g.sim, use, (keel_range){0, DATA + 15});
        const keel_stop stop = keel_sim_run(g.sim, 1);
        cr_assert(stop.kind == (keel_stop_kind)use && stop.pc == CODE, "%s", g.name);
        cr_assert_eq(stop.address + stop.size, DATA + 16, "%s", g.name);
        cr_assert(peek(&g, DATA) == 2 && get(&g, cases[i / 2].first) == 1, "%s", g.name);
        cr_assert_eq(get(&g, cases[i / 2].base), DATA, "%s", g.name);

        keel_sim_bound(g.sim, use, (keel_range){0, DATA + 16});
        cr_assert_eq(keel_sim_run(g.sim, 1).kind, KEEL_STOP_LIMIT);
        cr_assert_eq(peek(&g, DATA), get(&g, cases[i / 2].first), "%s", g.name);
        close_guest(&g);
    }
}

EACH_ENGINE(stepping, bad_options_are_refused_by_name)
{
    static uint8_t block[KEEL_SIM_PAGE];
    const keel_target *target = keel_target_named(isa);
    const keel_engine *engine = keel_any_engine(target);
    keel_engine another = *engine;
    another.target = "vax";
    const struct {
        keel_sim_options options;
        const char *cause;
    } cases[] = {
        {{.target = NULL}, "needs a target"},
        {{.target = target, .engine = &another}, "vax, not"},
        {{.target = target, .engine = engine, .memory = block, .size = 100}, "multiples"},
        {{.target = target, .engine = engine, .memory = block}, "too small"},
        {{.target = target, .engine = engine, .size = (size_t)KEEL_SIM_MAX_MEMORY + KEEL_SIM_PAGE},
         "at most"},
        {{.target = target, .engine = engine, .size = 1 << 16, .stack_size = 1 << 20}, "no room"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_error error;
        cr_assert_null(keel_sim_new(&cases[i].options, &error));
        cr_assert(strstr(error.message, cases[i].cause), "%s", error.message);
    }
}

Test(stepping, a_target_with_no_engine_is_refused)
{
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_sim_options options = {.target = keel_target_at(i)};
        keel_error error;
        if (keel_own_engine(options.target))
            continue;
        cr_assert_null(keel_sim_new(&options, &error));
        cr_assert(strstr(error.message, "no engine"), "%s", error.message);
    }
}
