/* A pool for each test, and fibers from it. */
#ifndef KEEL_TEST_FIBERS_SUPPORT_H
#define KEEL_TEST_FIBERS_SUPPORT_H

#include <keel/fiber.h>

#include <criterion/criterion.h>

#include <string.h>

enum {
    STACK_SIZE = 64 * 1024
};

/* Its stacks have STACK_SIZE bytes, and it catches overflows. */
extern keel_stack_pool *pool;
void open_pool(void);
void close_pool(void);

keel_fiber *new_fiber(keel_fiber_entry *entry, void *arg);

/* These must succeed, and return the reply. */
void *resume(keel_fiber *fiber, void *value);
void *yield(void *value);

/* An entry that yields whatever it is sent, for ever. */
void *echo(void *unused, void *value);

#define EXPECT_ERROR(error, wanted, text) \
    cr_assert((error).status == (wanted) && strstr((error).message, text), "%s", (error).message)

#endif
