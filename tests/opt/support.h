/* Compiles .kir text in the optimising tier, runs its `expect` lines, and keeps what each pass
 * showed of the last function. */
#ifndef KEEL_TESTS_OPT_SUPPORT_H
#define KEEL_TESTS_OPT_SUPPORT_H

#include "runner.h"

#include <keel/targets.h>

#include <criterion/criterion.h>

/* Give these two to TestSuite. */
void open_runner(void);
void close_runner(void);

extern runner the_runner;

/* For the host, with the allocator's checker. */
keel_compiler_options opt_options(void);

void optimise(const char *source);

/* As optimise, with a text that `say` has put together. */
void say(const char *format, ...) KEEL_PRINTF(1, 2);
const char *said(void);

/* "" if there was no such pass. */
const char *shown(const char *pass);

/* How many lines hold `words`: of all, and of the blocks in loops that are not cold. */
uint32_t lines_with(const char *pass, const char *words);
uint32_t hot_lines_with(const char *pass, const char *words);

#define EXPECT_LINES(pass, words, count) \
    cr_expect_eq(lines_with(pass, words), count, "`%s` in\n%s", words, shown(pass))
#define EXPECT_HOT_LINES(pass, words, count) \
    cr_expect_eq(hot_lines_with(pass, words), count, "`%s` in\n%s", words, shown(pass))

#endif
