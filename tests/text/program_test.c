/* The program `keel`, as a user at a shell meets it. */
#include "emulator.h"
#include "port.h"

#include <criterion/criterion.h>
#include <keel/base.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/keel-test-XXXXXX";
static const char *const files[][2] = {
    {"good.kir", "import @host_clobber()\n"
                 "func @main() -> f64 { ret 2.5 }\n"
                 "func @divide keel (%a: i32, %b: i32) -> (i32, i32) {\n"
                 "    %q = sdiv %a, %b\n    %r = srem %a, %b\n    ret %q, %r\n}\n"
                 "func @forever() {\n    call @forever()\n    call @host_clobber()\n    ret\n}\n"
                 "func @pick(%i: i32) {\n    switch %i, [a, b, a, b, a, b, b, a], b\n"
                 "a:  ret\nb:  trap 17\n}\n"
                 "expect @divide(7, 2) -> (3, 1)\n"
                 "expect @divide(7, 0) traps divide_by_zero\n"},
    {"wrong.kir", "func @f keel (%a: i32) -> (i32, i32) {\n"
                  "    trap_if %a, 16\n    ret 1, 2\n}\n"
                  "expect @f(0) -> (1, 3)\nexpect @f(1) -> (1, 2)\n"
                  "expect @f(0) traps 16\nexpect @f(1) traps 17\nexpect @f(0) -> (_, 2)\n"},
    {"broken.kir", "func @f() {\n    frob\n}\n"},
    {"unbound.kir", "import @nowhere()\nfunc @f() {\n    call @nowhere()\n    ret\n}\n"},
    {"only.kir", "func @f() -> i32 { ret -1 }\n"},
};

static void write_files(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    for (size_t i = 0; i < KEEL_COUNT(files); i++) {
        FILE *file = fopen(files[i][0], "w");
        cr_assert(file && fputs(files[i][1], file) >= 0 && fclose(file) == 0);
    }
}

static void remove_files(void)
{
    for (size_t i = 0; i < KEEL_COUNT(files); i++)
        remove(files[i][0]);
    remove(folder);
}

TestSuite(program, .init = write_files, .fini = remove_files);

/* `redirect` chooses the stream that is looked at. */
static void check(const char *args, const char *redirect, int code, const char *part)
{
    char command[1024];
    const char *emulator = user_emulator() ? user_emulator() : "";
    snprintf(command, sizeof command, "%s '%s' %s %s", emulator, KEEL_PROGRAM, args, redirect);
    FILE *pipe = popen(command, "r"); // NOLINT(cert-env33-c): a shell is what is being imitated
    cr_assert_not_null(pipe);
    static char output[1 << 16];
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    int status = pclose(pipe);
    cr_expect(WIFEXITED(status) && WEXITSTATUS(status) == code && strstr(output, part),
              "keel %s: status %#x, expected exit %d and \"%s\" in:\n%s", args, status, code, part,
              output);
}

static void prints(const char *args, int code, const char *part)
{
    check(args, "2>/dev/null", code, part);
}

static void complains(const char *args, int code, const char *part)
{
    check(args, "2>&1 >/dev/null", code, part);
}

Test(program, help_and_version_succeed)
{
    prints("--help", 0, "usage: keel COMMAND");
    prints("run --help", 0, "--tier TIER");
    prints("--version", 0, "keel " KEEL_VERSION "\n");
    prints("test --version", 0, "keel " KEEL_VERSION "\n");
}

Test(program, wrong_usage_exits_with_2)
{
    complains("", 2, "a command is missing");
    complains("frob", 2, "there is no command 'frob'");
    complains("test", 2, "needs FILE.kir");
    complains("asm good.kir good.kir", 2, "no use for 'good.kir'");
    complains("run --frob good.kir", 2, "no option '--frob'");
    complains("run good.kir --tier", 2, "--tier needs a value");
    complains("run --tier=slow good.kir", 2, "there is no tier 'slow'");
    complains("run --target vax good.kir", 2, "no target 'vax'");
    complains("asm --target arm --features none,warp good.kir", 2, "no feature 'warp'");
    complains("run good.kir divide 1", 2, "takes 2 arguments, not 1");
    complains("run good.kir divide 1 1.5", 2, "argument 2: '1.5' is not a constant of type i32");
}

Test(program, a_failure_exits_with_1_and_names_its_cause)
{
    complains("run absent.kir", 1, "absent.kir");
    complains("run broken.kir", 1, "broken.kir:2:5: there is no instruction 'frob'");
    complains("run unbound.kir", 1, "nowhere");
    complains("run good.kir absent", 1, "no function 'absent'");
    complains("asm --tier interp good.kir", 1, "no machine code");
    check("print good.kir", "2>&1 >/dev/full", 1, "cannot write the output");
}

Test(program, run_prints_a_line_for_each_result)
{
    prints("run good.kir", 0, "2.5\n");
    prints("run only.kir", 0, "-1\n");
    prints("run good.kir divide -7 2", 0, "-3\n-1\n");
    prints("run good.kir @divide 0x10 3 --tier interp", 0, "5\n1\n");
}

Test(program, run_reports_traps_and_stack_overflow_on_each_tier)
{
    complains("run --tier interp good.kir divide 1 0", 1, "divide: trap: divide_by_zero");
    complains("run --tier interp good.kir forever", 1, "overflow");
    complains("run --tier fast good.kir divide 1 0", 1,
              HOST_HAS_PORT ? "divide: trap: divide_by_zero" : "has no port");
    complains("run --tier fast good.kir forever", 1, HOST_HAS_PORT ? "overflow" : "has no port");
}

Test(program, test_counts_the_cases_and_says_what_differs)
{
    prints("test good.kir", 0, "2 passed, 0 failed, 0 skipped\n");
    prints("test broken.kir wrong.kir unbound.kir only.kir good.kir", 1,
           "3 passed, 6 failed, 1 skipped\n");
    complains("test wrong.kir", 1,
              "wrong.kir:5: @f(0): result 2: expected 3, got 2 (0x2)\n"
              "wrong.kir:6: @f(1): expected it to return, got the trap 16\n"
              "wrong.kir:7: @f(0): expected the trap 16, but it returned\n"
              "wrong.kir:8: @f(1): expected the trap 17, got the trap 16\n");
    complains("test --verbose good.kir", 0, "@divide(7, 2): running");
}

Test(program, asm_shows_functions_data_and_side_tables)
{
    require_port();
    prints("asm good.kir", 0, "\ndivide keel (i32, i32) -> (i32, i32):");
    prints("asm good.kir", 0, "; trap divide_by_zero");
    prints("asm good.kir", 0, "the cell of host_clobber");
    prints("asm good.kir", 0, "(data)");
    prints("asm --features none good.kir", 0, "features none\n");
}

Test(program, print_shows_the_ir_of_the_tier_asked_for)
{
    prints("print good.kir", 0, "    %2 = sdiv %0, %1\n");
    prints("print --tier fast --target aarch64 good.kir", 0, " = raw_sdiv %0, %1\n");
}

Test(program, targets_marks_this_machine)
{
    require_port();
    prints("targets", 0, " (this machine)\n");
}
