/* Fails a test that exits with 0 half-way, which Criterion by itself would pass. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>

#include <stdio.h>

static size_t early_exits;

/* Criterion times only a test that reports its own end. */
ReportHook(POST_TEST)(struct criterion_test_stats *stats)
{
    const struct criterion_test *test = stats->test;
    if (stats->test_status != CR_STATUS_PASSED || stats->elapsed_time != 0 || test->data->signal ||
        test->data->exit_code)
        return;
    fprintf(stderr, "[FAIL] %s::%s: unexpected exit with code 0\n", test->category, test->name);
    early_exits++;
}

ReportHook(POST_ALL)(struct criterion_global_stats *stats)
{
    stats->tests_passed -= early_exits;
    stats->tests_failed += early_exits;
}
