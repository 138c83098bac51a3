/* System V's calling convention, with the host in the place of C: it sets and reads the registers
 * that the ABI names. */
#include "guest.h"

#include "i860/encode.h"

#include <keel/trap.h>

enum {
    RETURN = 0x500000,
    CALLEE = 0x600000,
    F32_ONE = 0x3f800000,
    F64_TWO_HIGH = 0x40000000,
};

TestSuite(convention, .timeout = 120);

static const char *named(char bank, int number)
{
    static char name[16];
    snprintf(name, sizeof name, "%c%d", bank, number);
    return name;
}

static void run_to(const guest *g, keel_addr address)
{
    set(g, "r1", RETURN);
    cr_assert_eq(keel_sim_run(g->sim, 10000).pc, address);
}

Test(convention, a_caller_fills_the_registers_of_each_class_in_turn)
{
    guest g = open_block("i860");
    put_source(&g, "func @f() {\n call 0x600000:ptr(7, 1, 1, 1, 2, 1, 0x900000008, 2, 2, 1) as"
                   " (i32, f32, f32, f32, f64, f32, i64, f64, f64, f32)\n ret\n}");
    run_to(&g, CALLEE);
    cr_assert(get(&g, "r16") == 7 && get(&g, "r18") == 8 && get(&g, "r19") == 9);
    cr_assert(get(&g, "f8") == F32_ONE && get(&g, "f9") == F32_ONE && get(&g, "f10") == F32_ONE);
    cr_assert(get(&g, "f12") == 0 && get(&g, "f13") == F64_TWO_HIGH);
    cr_assert_eq(get(&g, "f14"), F32_ONE, "the odd register that a double skips is not reused");
    const keel_addr sp = get(&g, "sp");
    cr_assert(sp % 16 == 0 && get(&g, "r28") == sp);
    cr_assert(peek(&g, sp + 4) == F64_TWO_HIGH && peek(&g, sp + 12) == F64_TWO_HIGH);
    cr_assert_eq(peek(&g, sp + 16), F32_ONE, "nor is f15, once a double has passed it over");
    close_guest(&g);
}

Test(convention, a_callee_finds_its_memory_arguments_through_r28)
{
    const keel_addr stack = BLOCK_SIZE - 32;
    const keel_addr places[] = {stack, DATA};
    for (size_t i = 0; i < KEEL_COUNT(places); i++) {
        guest g = open_block("i860");
        put_source(&g, "func @f(i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, %last: i32,"
                       " %a: i32, %b: i64) -> i64 {\n %x = add %last, %a\n %y = u_to_i64 %x\n"
                       " %r = add %y, %b\n ret %r\n}");
        set(&g, "sp", stack);
        set(&g, "r28", places[i]);
        set(&g, "r27", 1);
        poke(&g, places[i], 20);
        poke(&g, places[i] + 8, 300);
        poke(&g, places[i] + 12, 4);
        run_to(&g, RETURN);
        cr_assert(get(&g, "r16") == 321 && get(&g, "r17") == 4 && get(&g, "sp") == stack);
        close_guest(&g);
    }
}

Test(convention, structs_travel_in_memory)
{
    guest g = open_block("i860");
    put_source(&g, "func @f() {\n call 0x600000:ptr(5, 0x8000, 6, 0x8100) as"
                   " (i32, {i32, f64}, i32) -> {i32}\n ret\n}");
    poke(&g, DATA, 77);
    poke(&g, DATA + 12, F64_TWO_HIGH);
    run_to(&g, CALLEE);
    cr_assert(get(&g, "r16") == 0x8100 && get(&g, "r17") == 5 && get(&g, "r18") == 6);
    cr_assert(peek(&g, get(&g, "r28")) == 77 && peek(&g, get(&g, "r28") + 12) == F64_TWO_HIGH);
    close_guest(&g);
}

static double weigh(int32_t a, float b, double c, double d, double e, double f, int64_t g)
{
    return a + (double)b + 10 * c + 100 * d + 1000 * e + 10000 * f + (double)g;
}

/* No code of Keel's passes these arguments: they are where the ABI says. */
Test(convention, a_host_function_is_called_as_c_would_be)
{
    guest g = open_space("i860");
    keel_addr function = 0;
    cr_assert_eq(g.space->bind(g.space, (void (*)(void))weigh,
                               "(i32, f32, f64, f64, f64, f64, i64) -> f64", &function, NULL),
                 KEEL_OK);
    const keel_addr in_memory = keel_sim_stack(g.sim).start;
    set(&g, "pc", function);
    set(&g, "r16", 3);
    set(&g, "f8", F32_ONE);
    for (int high = 11; high < 16; high += 2)
        set(&g, named('f', high), F64_TWO_HIGH);
    set(&g, "r28", in_memory);
    poke(&g, in_memory + 4, F64_TWO_HIGH);
    set(&g, "r18", 5);
    run_to(&g, RETURN);
    const double expected = 22229;
    cr_assert_eq(get(&g, "f9") << 32 | get(&g, "f8"), keel_read(&expected, 8, KEEL_HOST_ORDER));
    close_guest(&g);
}

/* f0 and f1 are zero, and r1 and r2 are the call's own. */
static void each_kept_register(const guest *g, bool sets)
{
    for (int i = 3; i < 16 + 6; i++) {
        const char *name = i < 16 ? named('r', i) : named('f', i - 14);
        if (sets)
            set(g, name, 1000 + (uint64_t)i);
        cr_assert_eq(get(g, name), 1000 + (uint64_t)i, "%s", name);
    }
}

static void change_every_register(const guest *g)
{
    for (int i = 3; i < 32; i++) {
        set(g, named('r', i), 0xbad);
        set(g, named('f', i - 1), 0xbad);
    }
}

/* A callee of Keel's convention keeps nothing, so C's must be saved around it. */
Test(convention, a_callee_keeps_what_c_does)
{
    guest g = open_block("i860");
    put_source(&g, "func @f() -> f64 {\n call 0x600000:ptr() as keel ()\n ret 2\n}");
    each_kept_register(&g, true);
    run_to(&g, CALLEE);
    const uint64_t frame_pointer = get(&g, "r3");
    change_every_register(&g);
    set(&g, "r3", frame_pointer);
    keel_sim_return(g.sim, NULL);
    run_to(&g, RETURN);
    each_kept_register(&g, false);
    cr_assert(get(&g, "f8") == 0 && get(&g, "f9") == F64_TWO_HIGH);
    close_guest(&g);
}

static void start_switch(const guest *g, const keel_binding *routine, keel_addr to)
{
    set(g, "pc", routine->address);
    set(g, "r16", to);
    set(g, "r17", CALLEE);
    set(g, "r18", 11);
    set(g, "r19", 12);
    run_to(g, CALLEE);
    cr_assert(get(g, "r17") == 11 && get(g, "r18") == 12 && get(g, "sp") == to);
}

/* The host is the helper, and the other thread. */
Test(convention, a_switch_keeps_the_same_and_only_a_full_one_the_rounding_mode)
{
    for (size_t kind = 1; kind <= 2; kind++) {
        guest g = open_space("i860");
        keel_binding routines[KEEL_SWITCH_ROUTINES];
        cr_assert_eq(keel_sim_switch(g.sim, routines, NULL), KEEL_OK);
        uint64_t thread = 0;
        cr_assert_eq(keel_sim_call(g.sim, routines[0].address, routines[0].signature,
                                   ARGS(keel_sim_stack(g.sim).start, 4096, CALLEE + 4, 13), &thread,
                                   NULL),
                     KEEL_OK);
        const uint64_t sp = get(&g, "sp");
        each_kept_register(&g, true);
        set(&g, "fsr", 1 << 2);
        start_switch(&g, &routines[kind], thread);
        const keel_addr suspended = get(&g, "r16");
        set(&g, "r16", 14);
        keel_sim_return(g.sim, NULL);
        run_to(&g, CALLEE + 4);
        cr_assert(get(&g, "r16") == 13 && get(&g, "r17") == 14 && get(&g, "sp") % 16 == 0);

        change_every_register(&g);
        set(&g, "fsr", 2 << 2);
        start_switch(&g, &routines[3], suspended);
        cr_assert_eq(get(&g, "r16"), 0);
        set(&g, "r16", 15);
        keel_sim_return(g.sim, NULL);
        run_to(&g, RETURN);
        each_kept_register(&g, false);
        cr_assert(get(&g, "r16") == 15 && get(&g, "sp") == sp && get(&g, "fsr") == kind << 2);
        close_guest(&g);
    }
}

static keel_trap_answer supply_a_value(keel_trapped *trap, void *user)
{
    enum {
        R16 = 16,
        F8 = 32 + 4
    };
    (void)user;
    uint64_t address = 0;
    cr_assert(keel_trapped_get(trap, KEEL_PTR, R16, &address) && address == trap->address);
    cr_assert(keel_trapped_set(trap, KEEL_F64, F8, (uint64_t)F64_TWO_HIGH << 32));
    return KEEL_SKIP;
}

Test(convention, a_trap_handler_reaches_the_registers)
{
    guest g = open_space("i860");
    cr_assert_eq(keel_heap_on_trap(g.heap, supply_a_value, NULL, NULL), KEEL_OK);
    load_source(&g, "func @f(%p: ptr, %x: f64) -> f64 {\n store [%p], 1:i32 may_trap\n ret %x\n}",
                NULL, 0);
    cr_assert_eq(result_of(&g, "f", ARGS(16, 0)), (uint64_t)F64_TWO_HIGH << 32);
    close_guest(&g);
}
