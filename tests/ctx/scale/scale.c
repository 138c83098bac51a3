/* Very many fibers: what each costs, and what happens at the kernel's limit on mappings. */
#include <keel/fiber.h>

#include <criterion/criterion.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(scale, .timeout = 300);

enum {
    MILLION = 1000000
};

static keel_fiber *fibers[MILLION];

/* The number after `label` in a file of /proc. */
static size_t read_number(const char *path, const char *label)
{
    char text[4096] = "";
    FILE *file = fopen(path, "r");
    cr_assert(file && fread(text, 1, sizeof text - 1, file) > 0 && strstr(text, label));
    fclose(file);
    return strtoul(strstr(text, label) + strlen(label), NULL, 10);
}

static size_t bytes_in_use(void)
{
    const char *status = "/proc/self/status";
    return 1024 * (read_number(status, "VmRSS:") + read_number(status, "VmPTE:"));
}

/* Yields its own argument until it is sent something, and then writes just under its stack. */
static void *wait_then_overflow(void *arg, void *order)
{
    while (!order)
        keel_fiber_yield(arg, &order, NULL);
    ((volatile uint8_t *)keel_stack_base(keel_fiber_stack(keel_fiber_current())))[-1] = 1;
    return NULL;
}

static bool answers(size_t i)
{
    void *reply = NULL;
    return keel_fiber_resume(fibers[i], NULL, &reply, NULL) == KEEL_OK && reply == &fibers[i];
}

static size_t start_fibers(keel_stack_pool *pool, keel_error *error)
{
    size_t count = 0;
    while (count < MILLION &&
           (fibers[count] = keel_fiber_new(pool, wait_then_overflow, &fibers[count], error)) &&
           answers(count))
        count++;
    return count;
}

static void check_and_free(size_t count)
{
    size_t right = 0;
    for (size_t i = 0; i < count; i++) {
        bool sampled = i % 997 == 0 || i == count - 1;
        right += answers(i) &&
                 (!sampled || keel_fiber_resume(fibers[i], fibers, NULL, NULL) == KEEL_LIMIT);
        keel_fiber_free(fibers[i], NULL);
    }
    cr_assert_eq(right, count);
}

static keel_stack_pool *new_pool(bool no_light_guards)
{
    const keel_stack_pool_options options = {
        .stack_size = 64 * 1024, .catch_overflow = true, .no_light_guards = no_light_guards};
    return keel_stack_pool_new(&options, NULL);
}

Test(scale, million_guarded_fibers_take_4500_bytes_each_and_give_them_back)
{
    keel_stack_pool *pool = new_pool(false);
    if (!keel_stack_pool_has_light_guards(pool))
        cr_skip_test("this kernel has no light guards");
    if (read_number("/proc/meminfo", "MemAvailable:") < 5 * 1024 * 1024)
        cr_skip_test("this needs 5 GiB of free memory");
    const size_t before = bytes_in_use();
    keel_error error = {0};
    cr_assert_eq(start_fibers(pool, &error), MILLION, "%s", error.message);
    const size_t each = (bytes_in_use() - before) / MILLION;
    printf("%zu bytes for each fiber\n", each);
    cr_assert_leq(each, 4500);
    check_and_free(MILLION);
    cr_assert_lt(bytes_in_use() - before, 20 * MILLION);
    keel_stack_pool_free(pool);
}

Test(scale, at_the_mapping_limit_creation_fails_and_the_rest_keep_their_guards)
{
    const size_t limit = read_number("/proc/sys/vm/max_map_count", "");
    if (limit > 300000)
        cr_skip_test("vm.max_map_count is too high to reach cheaply");
    keel_stack_pool *pool = new_pool(true);
    keel_error error = {0};
    const size_t count = start_fibers(pool, &error);
    const bool fails_again = !keel_fiber_new(pool, wait_then_overflow, NULL, NULL);
    check_and_free(count);
    cr_assert(fails_again && count > limit / 2 - 1000 && count < limit / 2, "%zu", count);
    cr_assert(strstr(error.message, "vm.max_map_count"), "%s", error.message);
    cr_assert_not_null(keel_fiber_new(pool, wait_then_overflow, NULL, NULL));
    keel_stack_pool_free(pool);
}
