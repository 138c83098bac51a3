/* Where the allocator keeps values, and that its checker notices when they are not there. */
#include "support.h"

#include <keel/port.h>

TestSuite(allocator, .init = open_runner, .fini = close_runner, .timeout = 120);

#define CALLEE "func @g keel () {\n ret\n}\n"

enum {
    MANY = 40, /* values: more than any machine has registers for */
    HANDLERS = 60,
};

static void say_values(const char *type)
{
    for (int i = 0; i < MANY; i++)
        say(" %%v%d: %s = mul %%n, %d\n", i, type, 2 * i + 3);
}

/* They come to 1680 * n. */
static void say_sum(void)
{
    for (int i = 0; i < MANY; i++)
        say(" $sum = add $sum, %%v%d\n", i);
}

Test(allocator, values_that_a_loop_does_not_use_wait_outside_it)
{
    say("func @f(%%n: i32) -> i32 {\n var $i: i32, $sum: i32\n");
    say_values("i32");
    say("loop:\n %%square = mul $i, $i\n $sum = add $sum, %%square\n $i = add $i, 1\n"
        " jump_if lt $i, %%n, loop\n");
    say_sum();
    say(" ret $sum\n}\nexpect @f(3) -> 5045\n");
    optimise(said());
    EXPECT_HOT_LINES("allocate", "<-", 0);
}

Test(allocator, a_cold_call_costs_the_hot_path_nothing)
{
    optimise(CALLEE "func @f keel (%n: i32) -> i32 {\n var $i: i32, $sum: i32\nloop:\n"
                    " jump_if eq $i, 2, rare\nback:\n $sum = add $sum, $i\n $i = add $i, 1\n"
                    " jump_if lt $i, %n, loop\n ret $sum\ncold rare:\n call @g()\n jump back\n}\n"
                    "expect @f(5) -> 10\n");
    EXPECT_HOT_LINES("allocate", "<-", 0);
}

Test(allocator, a_value_is_stored_once_for_all_the_calls_of_a_loop)
{
    optimise(CALLEE "func @f keel (%n: i32) -> i32 {\n var $i: i32\nloop:\n call @g()\n"
                    " $i = add $i, %n\n call @g()\n jump_if lt $i, 10, loop\n ret $i\n}\n"
                    "expect @f(3) -> 12\n");
    EXPECT_HOT_LINES("allocate", " <- r", 1);
}

Test(allocator, values_outlast_a_call_to_c_in_the_registers_that_it_keeps)
{
    optimise("func @g() {\n ret\n}\nfunc @f(%n: i32) -> i32 {\n var $i: i32\nloop:\n call @g()\n"
             " $i = add $i, 1\n jump_if lt $i, %n, loop\n ret $i\n}\nexpect @f(3) -> 3\n");
    EXPECT_HOT_LINES("allocate", "<-", 0);
}

Test(allocator, a_constant_is_made_again_and_never_stored)
{
    optimise(CALLEE "func @f keel (%x: f64) -> f64 {\n %a = mul %x, 2.5\n call @g()\n"
                    " %b = mul %a, 2.5\n ret %b\n}\nexpect @f(4) -> 25\n");
    EXPECT_LINES("allocate", "copy bits", 1);
    EXPECT_LINES("allocate", "<- constant", 1);
}

/* The moves, loads and stores of the first block that calls. */
static uint32_t transfers_around_call(void)
{
    const char *at = strstr(shown("allocate"), " call");
    while (strncmp(at, "\nb", 2) != 0)
        at--;
    uint32_t count = 0;
    for (const char *end = strstr(at, "->"); at != end; at++)
        count += strncmp(at, "<-", 2) == 0;
    return count;
}

/* Every handler moves the pc and changes the accumulator, and each uses one of many other values.
 */
Test(allocator, an_interpreters_state_stays_in_registers_across_its_switch)
{
    say(CALLEE "func @f keel (%%n: i32) -> i32 {\n var $pc: i32, $sum: i32\n");
    say_values("i32");
    say("next:\n switch $pc, [");
    for (int i = 0; i < HANDLERS; i++)
        say("h%d, ", i);
    say("slow], done\nslow:\n call @g()\n $pc = add $pc, 1\n jump next\n");
    for (int i = 0; i < HANDLERS; i++)
        say("h%d:\n $sum = add $sum, %%v%d\n $pc = add $pc, 1\n jump next\n", i, i % MANY);
    say("done:\n ret $sum\n}\nexpect @f(1) -> 2120\n");
    optimise(said());
    EXPECT_HOT_LINES("allocate", "<-", transfers_around_call());
}

Test(allocator, variables_that_trade_places_in_memory_keep_their_values)
{
    say("func @f(%%n: i32) -> i32 {\n var $i: i32, $sum: i32\n");
    for (int i = 0; i < MANY; i++)
        say(" var $v%d: i32\n $v%d = add %%n, %d\n", i, i, i);
    say("loop:\n %%first = copy $v0\n");
    for (int i = 1; i < MANY; i++)
        say(" $v%d = $v%d\n", i - 1, i);
    say(" $v%d = %%first\n $i = add $i, 1\n jump_if lt $i, %%n, loop\n", MANY - 1);
    int sum = 0;
    for (int i = 0; i < MANY; i++) {
        say(" %%p%d = mul $v%d, %d\n $sum = add $sum, %%p%d\n", i, i, i, i);
        sum += i * (3 + (i + 3) % MANY);
    }
    say(" ret $sum\n}\nexpect @f(3) -> %d\n", sum);
    optimise(said());
}

Test(allocator, slots_whose_lives_are_apart_share_a_cell)
{
    say(CALLEE "func @f keel (%%n: i32) -> i32 {\n var $sum: i32\n $sum = %%n\n");
    for (int i = 0; i < MANY; i++)
        say(" call @g()\n $sum = add $sum, 1\n $sum = xor $sum, 64\n");
    say(" ret $sum\n}\nexpect @f(2) -> 42\n");
    optimise(said());
    EXPECT_LINES("allocate", "cell4 ", 0);
}

/* Their lists outgrow the room that there was while a call's operands are being read. */
Test(allocator, thousands_of_refs_outlast_a_call)
{
    say("func @g keel (%%a: ref) -> ref {\n ret %%a\n}\nfunc @f keel (%%r: ref) -> i32 {\n"
        " var $sum: i32\n slot &s: 8 align 8\n store [&s], %%r\n");
    for (int i = 0; i < 2000; i++)
        say(" %%r%d: ref = atomic_load [&s] relaxed\n", i);
    say(" %%a = call @g(%%r)\n %%b = call @g(%%a)\n");
    for (int i = 0; i < 2000; i++)
        say(" %%same%d = eq %%r%d, %%b\n $sum = add $sum, %%same%d\n", i, i, i);
    say(" ret $sum\n}\nexpect @f(8) -> 2000\n");
    optimise(said());
}

static void withdraw_preserved_registers(const char *pass, const char *text, void *target)
{
    if (strcmp(pass, "allocate") == 0 && strstr(text, " call"))
        ((keel_target *)target)->conventions[KEEL_CONV_C].preserved = 0;
}

Test(allocator, the_checker_finds_a_value_that_a_call_has_lost)
{
    static const char source[] =
        "func @g() {\n ret\n}\nfunc @f(%n: i32) -> i32 {\n call @g()\n ret %n\n}\n";
    keel_target target = *keel_target_host();
    keel_text_options options = {.file_name = "test", .compiler = opt_options()};
    options.compiler.target = &target;
    options.compiler.show_pass = withdraw_preserved_registers;
    options.compiler.user = &target;
    keel_error error;
    cr_assert_null(keel_text_read(source, strlen(source), &options, &error));
    cr_expect(strstr(error.message, "f: the allocation is wrong"), "%s", error.message);
}
