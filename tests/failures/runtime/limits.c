/* Under a real cap on memory and time, growth ends in an error, and what was made goes on. */
#include "program.h"

#include "port.h"

#include <keel/fiber.h>
#include <keel/vm.h>

#include <criterion/criterion.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The sanitizer needs address space of its own as it goes. */
#ifdef __SANITIZE_ADDRESS__
TestSuite(limits, .disabled = true);
#endif

static void cap_process(void)
{
    char pages[32] = "";
    FILE *status = fopen("/proc/self/statm", "r");
    cr_assert(status && fgets(pages, sizeof pages, status) && fclose(status) == 0);
    const rlim_t size = strtoul(pages, NULL, 10) * keel_vm_page_size() + (32 << 20);
    cr_assert(!setrlimit(RLIMIT_AS, &(struct rlimit){size, RLIM_INFINITY}) &&
              !setrlimit(RLIMIT_CPU, &(struct rlimit){5, RLIM_INFINITY}));
}

Test(limits, a_heap_that_fills_the_address_space_says_so_and_still_runs_and_reuses)
{
    keel_text *text = compile_program(HOST_HAS_PORT ? KEEL_TIER_FAST : KEEL_TIER_INTERP);
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, NULL);
    const keel_code *first = keel_heap_place(heap, text->object, &program_import, 1, NULL);
    cr_assert_eq(run_program(heap, first, NULL), KEEL_OK);
    cap_process();

    static keel_code *codes[1 << 18];
    keel_error error = {0};
    size_t count = 0;
    while (count < KEEL_COUNT(codes) &&
           (codes[count] = keel_heap_place(heap, text->object, &program_import, 1, &error)))
        count++;
    const keel_status ran = run_program(heap, first, NULL);
    for (size_t i = 0; i < count; i++)
        keel_code_free(codes[i]);
    cr_assert(count > 5000 && error.status == KEEL_NO_MEMORY && ran == KEEL_OK, "%s",
              error.message);
    cr_assert_not_null(keel_heap_place(heap, text->object, &program_import, 1, NULL));
    keel_heap_free(heap);
    keel_text_free(text);
}

static void *give_back(void *arg, void *first)
{
    (void)arg;
    return first;
}

Test(limits, a_pool_that_fills_the_address_space_says_so_and_its_fibers_run)
{
    keel_stack_pool *pool = keel_stack_pool_new(NULL, NULL);
    cap_process();
    keel_fiber *fibers[1000];
    keel_error error = {0};
    size_t count = 0, finished = 0;
    while (count < KEEL_COUNT(fibers) &&
           (fibers[count] = keel_fiber_new(pool, give_back, NULL, &error)))
        count++;
    for (size_t i = 0; i < count; i++)
        finished += keel_fiber_resume(fibers[i], NULL, NULL, NULL) == KEEL_OK;
    keel_stack_pool_free(pool);
    cr_assert(count > 90 && finished == count && error.status == KEEL_NO_MEMORY, "%s",
              error.message);
}
