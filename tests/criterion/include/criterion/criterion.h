/* The part of Criterion's interface that Keel's tests use, for the targets that lack Criterion. */
#ifndef KEEL_TEST_CRITERION_H
#define KEEL_TEST_CRITERION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A test, or with no name and no body, what the tests of a suite share. */
typedef struct cr_entry {
    const char *suite;
    const char *name;
    void (*body)(void);
    void (*init)(void);
    void (*fini)(void);
    int signal;       /* the test must die of this */
    int exit_code;    /* the test must exit with this */
    unsigned timeout; /* in seconds */
    struct cr_entry *next;
} cr_entry;

void cr_register(cr_entry *entry);

/* These take a message that starts with a space, so that its format is never empty. */
void cr_fail(const char *file, int line, const char *condition, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
_Noreturn void cr_skip(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the running test. */
_Noreturn void cr_finish(void);

#define CR_ENTRY(id, ...)                                       \
    __attribute__((constructor)) static void id##_declare(void) \
    {                                                           \
        static cr_entry entry = {__VA_ARGS__};                  \
        cr_register(&entry);                                    \
    }

#define TestSuite(group, ...)                             \
    CR_ENTRY(group##_suite, .suite = #group, __VA_ARGS__) \
    struct cr_entry

#define Test(group, test, ...)                                                              \
    static void group##_##test##_body(void);                                                \
    CR_ENTRY(group##_##test, .suite = #group, .name = #test, .body = group##_##test##_body, \
             __VA_ARGS__)                                                                   \
    static void group##_##test##_body(void)

#define cr_skip_test(...) cr_skip(" " __VA_ARGS__)

#define CR_CHECK(condition, afterwards, ...)                          \
    do {                                                              \
        if (!(condition)) {                                           \
            cr_fail(__FILE__, __LINE__, #condition, " " __VA_ARGS__); \
            afterwards;                                               \
        }                                                             \
    } while (0)

/* An expectation lets the test go on when it fails, and an assertion does not. */
#define cr_expect(condition, ...) CR_CHECK(condition, (void)0, __VA_ARGS__)
#define cr_expect_fail(...) cr_expect(false, __VA_ARGS__)
#define cr_expect_eq(a, b, ...) cr_expect((a) == (b), __VA_ARGS__)
#define cr_expect_neq(a, b, ...) cr_expect((a) != (b), __VA_ARGS__)
#define cr_expect_lt(a, b, ...) cr_expect((a) < (b), __VA_ARGS__)
#define cr_expect_leq(a, b, ...) cr_expect((a) <= (b), __VA_ARGS__)
#define cr_expect_null(a, ...) cr_expect((a) == NULL, __VA_ARGS__)
#define cr_expect_not_null(a, ...) cr_expect((a) != NULL, __VA_ARGS__)
#define cr_expect_str_eq(a, b, ...) cr_expect(strcmp(a, b) == 0, __VA_ARGS__)

#define cr_assert(condition, ...) CR_CHECK(condition, cr_finish(), __VA_ARGS__)
#define cr_assert_fail(...) cr_assert(false, __VA_ARGS__)
#define cr_assert_not(a, ...) cr_assert(!(a), __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_assert_null(a, ...) cr_assert((a) == NULL, __VA_ARGS__)
#define cr_assert_not_null(a, ...) cr_assert((a) != NULL, __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_assert_str_empty(a, ...) cr_assert((a)[0] == '\0', __VA_ARGS__)
#define cr_assert_str_not_empty(a, ...) cr_assert((a)[0] != '\0', __VA_ARGS__)
#define cr_assert_arr_eq(a, b, size, ...) cr_assert(memcmp(a, b, size) == 0, __VA_ARGS__)

#endif
