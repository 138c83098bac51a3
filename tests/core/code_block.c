/* The host's executable memory: its two views, fork, and systems that refuse it. */
#include "policy.h"
#include "port.h"

#include <keel/host.h>
#include <keel/space.h>

#include <criterion/criterion.h>

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(code_block, .timeout = 60);

static keel_code_block new_block(size_t pages)
{
    keel_space *space = keel_host_space();
    keel_code_block block = {0};
    keel_error error = {0};
    cr_assert_eq(space->map_code(space, pages * space->page_size, &block, &error), KEEL_OK, "%s",
                 error.message);
    return block;
}

static void free_block(const keel_code_block *block)
{
    keel_host_space()->unmap_code(keel_host_space(), block);
}

static void compile(const keel_code_block *block, size_t offset, uint8_t value)
{
    require_port();
    size_t size = keel_host_write_constant_function(block->writable + offset, value);
    keel_host_space()->flush_code(keel_host_space(), block, offset, size);
}

static int run(const keel_code_block *block, size_t offset)
{
    return ((int (*)(void))(uintptr_t)(block->address + offset))();
}

static void check_that_rewrites_run(void)
{
    keel_code_block block = new_block(3);
    /* The second function straddles a page boundary. */
    const size_t offsets[] = {0, 2 * (size_t)keel_host_space()->page_size - 4};
    for (uint8_t value = 1; value < 50; value++) {
        compile(&block, offsets[value % 2], value);
        cr_assert_eq(run(&block, offsets[value % 2]), value);
    }
    free_block(&block);
    cr_assert_eq(policy.writable_and_executable_requests, 0);
}

static int status_of(pid_t child)
{
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

static void check_that_a_child_has_its_own_code(void)
{
    keel_code_block block = new_block(4);
    const size_t far = 3 * (size_t)keel_host_space()->page_size;
    compile(&block, far, 1);
    pid_t child = fork();
    if (child == 0) {
        bool inherited = run(&block, far) == 1;
        compile(&block, far, 2);
        bool rewritten = run(&block, far) == 2;
        free_block(&block);
        _exit(inherited && rewritten ? 0 : 1);
    }
    cr_assert_eq(status_of(child), 0);
    cr_assert_eq(run(&block, far), 1);
    free_block(&block);
}

/* The way to a second view that needs no file. Linux has it, and qemu-user does not. */
static void require_views_by_mremap(void)
{
    const size_t size = keel_host_space()->page_size;
    void *first = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(first, MAP_FAILED);
    void *second = mremap(first, 0, size, MREMAP_MAYMOVE);
    munmap(first, size);
    if (second == MAP_FAILED)
        cr_skip_test("this system's mremap cannot map memory a second time");
    munmap(second, size);
}

Test(code_block, rewritten_code_runs)
{
    check_that_rewrites_run();
}

Test(code_block, executable_view_cannot_be_written, .signal = SIGSEGV)
{
    keel_code_block block = new_block(1);
    *(volatile uint8_t *)(uintptr_t)block.address = 0;
}

static bool running_faults(void *code)
{
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        _exit(run(&(keel_code_block){.address = (uintptr_t)code}, 0));
    }
    const int status = status_of(child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
}

Test(code_block, writable_view_cannot_be_run)
{
    uint8_t *data = mmap(NULL, keel_host_space()->page_size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    keel_host_write_constant_function(data, 1);
    if (!running_faults(data))
        cr_skip_test("this machine runs any page that it can read");
    keel_code_block block = new_block(1);
    compile(&block, 0, 1);
    cr_assert(running_faults(block.writable));
}

Test(code_block, impossible_sizes_are_errors)
{
    keel_space *space = keel_host_space();
    keel_code_block block;
    cr_assert_eq(space->map_code(space, 0, &block, NULL), KEEL_INVALID);
    cr_assert_eq(space->map_code(space, SIZE_MAX, &block, NULL), KEEL_INVALID);
    /* Even where one view would fit, two do not. */
    cr_assert_eq(space->map_code(space, PTRDIFF_MAX - space->page_size, &block, NULL),
                 KEEL_NO_MEMORY);
}

/* No emulator has a cache to leave stale, so this checks the calls. */
static bool was_flushed(keel_addr start, uint64_t size)
{
/* The others need no flush, or do it with instructions of their own. */
#if defined(__arm__) || defined(__aarch64__) || defined(__mips__)
    if (policy.cleared.start != start || policy.cleared.size != size)
        return false;
#endif
    return policy.flushed.start == start && policy.flushed.size == size;
}

Test(code_block, flush_names_the_changed_bytes_in_the_view_that_runs)
{
    keel_code_block block = new_block(3);
    keel_host_space()->flush_code(keel_host_space(), &block, 100, 5000);
    cr_assert(was_flushed(block.address + 100, 5000));
    free_block(&block);
}

Test(code_block, child_flushes_all_of_its_copy)
{
    keel_code_block block = new_block(3);
    compile(&block, 0, 1);
    pid_t child = fork();
    if (child == 0)
        _exit(was_flushed(block.address, block.size) ? 0 : 1);
    cr_assert_eq(status_of(child), 0);
    free_block(&block);
}

Test(code_block, flush_maps_again_where_rewrites_are_missed)
{
    policy.misses_rewrites = true;
    keel_code_block first = new_block(1);
    policy.misses_rewrites = false;
    check_that_rewrites_run();
    cr_assert_eq(policy.executable_remaps, 49);
    check_that_a_child_has_its_own_code();
    free_block(&first);
}

Test(code_block, child_does_not_change_the_parents_code)
{
    check_that_a_child_has_its_own_code();
}

Test(code_block, parent_does_not_change_the_childs_code)
{
    keel_code_block block = new_block(1);
    for (int round = 0; round < 20; round++) {
        int written[2];
        char byte = 0;
        cr_assert_eq(pipe(written), 0);
        compile(&block, 0, 1);
        pid_t child = fork();
        if (child == 0)
            _exit(read(written[0], &byte, 1) == 1 && run(&block, 0) == 1 ? 0 : 1);
        /* At once, so that this races with whatever the child does to get its copy. */
        compile(&block, 0, 2);
        cr_assert_eq(write(written[1], &byte, 1), 1);
        cr_assert_eq(status_of(child), 0);
        close(written[0]);
        close(written[1]);
    }
    free_block(&block);
}

Test(code_block, grandchild_gets_the_childs_code)
{
    keel_code_block older = new_block(1), freed = new_block(1), newer = new_block(1);
    free_block(&freed);
    compile(&older, 0, 1);
    compile(&newer, 0, 5);
    pid_t child = fork();
    if (child == 0) {
        compile(&older, 0, 2);
        if (fork() == 0) {
            int sum = run(&older, 0) + run(&newer, 0);
            compile(&older, 0, 3);
            _exit(sum);
        }
        int status = 0;
        wait(&status);
        _exit(WEXITSTATUS(status) == 7 && run(&older, 0) == 2 ? 0 : 1);
    }
    cr_assert_eq(status_of(child), 0);
    cr_assert_eq(run(&older, 0), 1);
}

Test(code_block, child_without_a_copy_cannot_reach_the_parents_code)
{
    keel_code_block block = new_block(1);
    compile(&block, 0, 1);
    policy.has_no_shared_memory = true;
    pid_t child = fork();
    if (child == 0) {
        compile(&block, 0, 2);
        _exit(0);
    }
    int status = status_of(child);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    cr_assert_eq(run(&block, 0), 1);
}

Test(code_block, works_where_memfd_is_refused)
{
    require_views_by_mremap();
    policy.refuses_memfd = true;
    check_that_rewrites_run();
    check_that_a_child_has_its_own_code();
}

Test(code_block, works_where_executable_mmap_is_refused)
{
    require_views_by_mremap();
    policy.refuses_executable_mmap = true;
    check_that_rewrites_run();
}

Test(code_block, works_where_executable_mprotect_is_refused)
{
    policy.refuses_executable_mprotect = true;
    check_that_rewrites_run();
}

Test(code_block, works_under_a_file_size_limit)
{
    require_views_by_mremap();
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = 1024;
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
    check_that_rewrites_run();
}

Test(code_block, refusal_of_every_way_is_unsupported_and_is_not_remembered)
{
    require_views_by_mremap();
    keel_space *space = keel_host_space();
    keel_code_block block;
    keel_error error;
    policy.refuses_executable_mmap = policy.refuses_executable_mprotect = true;
    cr_assert_eq(space->map_code(space, space->page_size, &block, &error), KEEL_UNSUPPORTED);
    cr_assert_eq(error.status, KEEL_UNSUPPORTED);
    cr_assert_str_eq(error.message, "this system refuses executable memory: Permission denied");

    policy.refuses_executable_mmap = policy.refuses_executable_mprotect = false;
    check_that_rewrites_run();
}
