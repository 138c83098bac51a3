/* Guests that misbehave. None may harm the host, get past its bounds, or spoil the next run. */
#include "guest.h"

#include "fuzz/random.h"

enum {
    PROGRAMS = 300,
    GARBAGE_BYTES = 16,
    WRITABLE_BYTES = 0x100,
};

TestSuite(hostile, .timeout = 120);

static void scatter_registers(const guest *g, rng *seed)
{
    const uint64_t values[] = {0,          CODE,           DATA - 4,       DATA,
                               DATA + 254, BLOCK_SIZE - 2, 0x7ff01000,     0x7ff02000,
                               0x80000000, UINT64_MAX,     UINT64_MAX - 7, random_bits(seed)};
    for (const keel_bank *bank = keel_sim_banks(g->sim); bank->name; bank++) {
        const bool is_general = strchr("rxe", *bank->name) && strcmp(bank->name, "eflags") != 0;
        for (uint32_t i = 0; is_general && i < (bank->count ? bank->count : 1); i++) {
            char name[16];
            snprintf(name, sizeof name, "%s%.*u", bank->name, bank->count != 0, i);
            set(g, name, ONE_OF(seed, values));
        }
    }
}

EACH_ENGINE(hostile, garbage_stays_within_its_bounds)
{
    static uint8_t expected[BLOCK_SIZE];
    const keel_addr garbage = CODE + KEEL_SIM_PAGE;
    guest g = open_block(isa);
    put_source(&g, "func @f() {\n store [0x8000:ptr], 7:i32\n trap 16\n}");
    keel_sim_bound(g.sim, KEEL_USE_WRITE, (keel_range){DATA, WRITABLE_BYTES});
    keel_sim_bound(g.sim, KEEL_USE_EXECUTE, (keel_range){CODE, KEEL_SIM_PAGE + GARBAGE_BYTES});
    for (uint64_t n = 1; n <= PROGRAMS * batch_count(); n++) {
        rng seed = {n};
        for (size_t i = 0; i < GARBAGE_BYTES; i++)
            g.block[garbage + i] = (uint8_t)random_bits(&seed);
        memcpy(expected, g.block, BLOCK_SIZE);
        scatter_registers(&g, &seed);
        set(&g, "pc", garbage);
        keel_sim_run(g.sim, 20);
        memcpy(expected + DATA, g.block + DATA, WRITABLE_BYTES);
        cr_assert_eq(memcmp(expected, g.block, BLOCK_SIZE), 0, "%s: seed %d", isa, (int)n);

        keel_sim_set(g.sim, "eflags", 0, NULL);
        keel_sim_set(g.sim, "cpsr", 0x10, NULL);
        poke(&g, DATA, 0);
        set(&g, "pc", CODE);
        set(&g, "sp", DATA + WRITABLE_BYTES);
        const keel_stop stop = keel_sim_run(g.sim, 20);
        cr_assert(stop.kind == KEEL_STOP_TRAP && peek(&g, DATA) == 7,
                  "%s: after seed %d, it stops with %d at %#x", isa, (int)n, stop.kind,
                  (unsigned)stop.pc);
    }
    close_guest(&g);
}

/* x86's bytes are in the words from the lowest up. */
Test(hostile, what_would_escape_the_engine_stops_where_it_is)
{
    static const struct {
        const char *isa;
        uint32_t words[2];
        uint32_t offset;
        keel_stop_kind kind;
    } cases[] = {
        {"x86_64", {0xa7f0}, 0, KEEL_STOP_TRAP},                  /* lock cmpsd */
        {"x86_64", {0x90909090, 0xeaff48}, 4, KEEL_STOP_TRAP},    /* ljmp *%rdx */
        {"x86_64", {0xe8ffc083, 0}, 8, KEEL_STOP_LIMIT},          /* add $-1; call: it has ff e8 */
        {"i386", {0x90f390f3, 0xdeff}, 4, KEEL_STOP_TRAP},        /* pause; pause; lcall *%esi */
        {"i386", {0xf8230f90}, 1, KEEL_STOP_REFUSED},             /* mov %eax, %dr7 */
        {"i386", {0xf490}, 1, KEEL_STOP_REFUSED},                 /* hlt */
        {"arm", {0xee010f10}, 0, KEEL_STOP_TRAP},                 /* mcr to SCTLR */
        {"aarch64", {0xd5181000}, 0, KEEL_STOP_REFUSED},          /* msr sctlr_el1, x0 */
        {"aarch64", {0xd50b7420}, 0, KEEL_STOP_REFUSED},          /* dc zva, x0 */
        {"mips", {0x15ce0004, 0x08000400}, 0, KEEL_STOP_REFUSED}, /* bne; j */
        {"mips", {0x00000185}, 0, KEEL_STOP_REFUSED},             /* pmon, to print */
        {"x86_64", {0xcf}, 0, KEEL_STOP_REFUSED},                 /* iret */
        {"mips", {0x74000400}, 0, KEEL_STOP_REFUSED},             /* jalx */
        {"mipsel", {0x10000004, 0x40806000}, 0, KEEL_STOP_REFUSED}, /* b; mtc0 $0, Status */
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        if (!keel_any_engine(keel_target_named(cases[i].isa)))
            continue;
        guest g = open_block(cases[i].isa);
        put_words(&g, cases[i].words, 2);
        const keel_stop stop = keel_sim_run(g.sim, cases[i].kind == KEEL_STOP_LIMIT ? 2 : 10);
        cr_expect(stop.kind == cases[i].kind && stop.pc == CODE + cases[i].offset,
                  "case %zu stops with %d at %#x", i, stop.kind, (unsigned)stop.pc);
        close_guest(&g);
    }
}

Test(hostile, the_fifth_fault_stops_as_the_first_does)
{
    if (!keel_any_engine(keel_target_named("i386")))
        cr_skip_test("the build cannot simulate i386");
    guest g = open_block("i386");
    PUT_WORDS(&g, 0xf1f7); /* div %ecx */
    for (int i = 0; i < 5; i++) {
        const keel_stop stop = keel_sim_run(g.sim, KEEL_NO_LIMIT);
        cr_assert(stop.kind == KEEL_STOP_TRAP && stop.pc == CODE, "fault %d", i);
    }
    close_guest(&g);
}

EACH_ENGINE(hostile, a_write_that_wraps_around_changes_nothing)
{
    guest g = open_block(isa);
    put_source(&g, "func @f() {\n store [-1:ptr], -1:i32\n trap 16\n}");
    const keel_stop stop = keel_sim_run(g.sim, 100);
    cr_assert(stop.kind == KEEL_STOP_WRITE || stop.kind == KEEL_STOP_MISALIGNED, "%s", isa);
    cr_assert_eq(peek(&g, 0), 0, "%s", isa);
    close_guest(&g);
}

/* The second routine is copied over the first, which has run by then. */
EACH_ENGINE(hostile, code_that_the_guest_rewrites_is_what_runs)
{
    guest g = open_block(isa);
    for (int i = 0; i < 2; i++) {
        put_source(&g, i ? "func @f() -> i32 {\n ret 20\n}" : "func @f() -> i32 {\n ret 1\n}");
        memcpy(g.block + 0x4000 + (size_t)0x1000 * (size_t)i, g.block + CODE, 64);
    }
    put_source(&g, "func @f() {\n %a = call 0x4000:ptr() as () -> i32\n var $at: ptr\n $at = 0\n"
                   "more:\n %x: i32 = load [$at + 0x5000]\n store [$at + 0x4000], %x\n"
                   " $at = add $at, 4\n jump_if ult $at, 64, more\n"
                   " %b = call 0x4000:ptr() as () -> i32\n %r = add %a, %b\n"
                   " store [0x8000:ptr], %r\n trap 16\n}");
    cr_assert_eq(keel_sim_run(g.sim, 1000).kind, KEEL_STOP_TRAP, "%s", isa);
    cr_assert_eq(peek(&g, DATA), 21, "%s", isa);
    close_guest(&g);
}

static guest current;
static uint32_t depth;

static void call_again(uintptr_t function)
{
    depth++;
    keel_error error;
    if (keel_sim_call(current.sim, function, "()", NULL, NULL, &error) != KEEL_OK)
        cr_assert(error.status == KEEL_LIMIT && strstr(error.message, "nest"), "%s", error.message);
}

/* Each turn takes more of the host's stack than of the guest's. */
EACH_ENGINE(hostile, endless_calls_through_the_host_end_in_an_error)
{
    current = open_space(isa);
    depth = 0;
    load_source(&current, "import @again(ptr)\nfunc @f() {\n call @again(@f)\n ret\n}",
                &(keel_binding){"again", "(ptr)", (void (*)(void))call_again, 0}, 1);
    result_of(&current, "f", NULL);
    cr_assert_eq(depth, KEEL_SIM_MAX_DEPTH, "%s", isa);
    close_guest(&current);
}
