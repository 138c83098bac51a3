/* Where executable memory is refused, the status says so, and the interpreter carries on. */
#include "program.h"

#include <keel/fiber.h>
#include <keel/saving.h>
#include <keel/subprims.h>

#include <criterion/criterion.h>

#include <sys/prctl.h>

static keel_text *compiled, *interpreted;

static void compile_both(void)
{
    compiled = compile_program(KEEL_TIER_FAST);
    interpreted = compile_program(KEEL_TIER_INTERP);
}

static void free_both(void)
{
    keel_text_free(compiled);
    keel_text_free(interpreted);
}

TestSuite(refusal, .init = compile_both, .fini = free_both);

typedef struct job {
    keel_heap *heap;
    keel_code *code;
} job;

static void *run_and_patch(void *arg, void *error)
{
    const job *j = arg;
    const bool works = run_program(j->heap, j->code, error) == KEEL_OK &&
                       patch_program(j->heap, j->code, error) == KEEL_OK;
    return works ? arg : NULL;
}

/* Saves the code, and runs, traps and patches it from the image, on a fiber. */
static void carry_on(keel_heap *heap, const keel_code *code)
{
    keel_error error = {0};
    FAILING_CHECK(code && run_program(heap, code, NULL) == KEEL_OK);
    keel_image *image = image_of(heap, code, &error);
    if (!image)
        failing_reject("%s", error.message);
    FAILING_CHECK(keel_heap_adopt_shelf(heap, keel_image_shelf(image), NULL) == KEEL_OK);
    job j = {heap, program_in(heap, image)};
    keel_fiber *fiber = keel_fiber_new(NULL, run_and_patch, &j, NULL);
    void *reply = NULL;
    if (keel_fiber_resume(fiber, &error, &reply, &error) != KEEL_OK || reply != &j)
        failing_reject("%s", error.message);
    keel_fiber_free(fiber, NULL);
    keel_heap_free(heap);
    keel_image_unload(image);
}

/* Each way takes a permission of its own: a file that is mapped, or pages that change protection.
 */
static bool leaves_a_way(unsigned policy)
{
    return !(policy & (FAILING_NO_MEMFD | FAILING_NO_EXECUTABLE_MMAP)) ||
           !(policy & FAILING_NO_EXECUTABLE_MPROTECT);
}

static keel_status runs_under(void *user, keel_error *error)
{
    const unsigned policy = *(const unsigned *)user;
    failing_refuse(policy);
    failing_pause();
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, NULL);
    const keel_status status = keel_heap_prepare_code(heap, error);
    FAILING_CHECK(status == (leaves_a_way(policy) ? KEEL_OK : KEEL_UNSUPPORTED));

    keel_code *code = keel_heap_place(heap, compiled->object, &program_import, 1, error);
    if (leaves_a_way(policy))
        FAILING_CHECK(code && run_and_patch(&(job){heap, code}, NULL));
    else
        FAILING_CHECK(!code && error->status == KEEL_UNSUPPORTED &&
                      strstr(error->message, "refuses executable memory"));
    keel_code_free(code);

    keel_subprims *table = keel_subprims_new(heap, NULL, NULL);
    FAILING_CHECK(table && keel_subprims_add_c(table, &program_import, NULL) == KEEL_OK);
    keel_subprims_free(table);
    carry_on(heap, keel_heap_place(heap, interpreted->object, &program_import, 1, NULL));
    failing_resume();
    return KEEL_OK;
}

Test(refusal, of_each_set_of_ways_leaves_another_or_the_interpreter)
{
    for (unsigned policy = 0; policy <= FAILING_NO_EXECUTABLE_MEMORY; policy++) {
        unsigned calls;
        const char *verdict = failing_verdict(runs_under, &policy, &calls);
        cr_assert_null(verdict, "policy %u, %s", policy, verdict);
    }
}

Test(refusal, by_the_kernel_of_pages_that_become_executable_leaves_machine_code)
{
    enum {
        SET_MDWE = 65,
        REFUSE_EXEC_GAIN = 1,
    };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0)
        cr_skip_test("the policy came with Linux 6.3");
    unsigned policy = 0, calls;
    const char *verdict = failing_verdict(runs_under, &policy, &calls);
    cr_assert_null(verdict, "%s", verdict);
}
