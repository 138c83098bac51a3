/* The harness itself: it finds each kind of fault that it is there to find. */
#include "failing.h"

#include <keel/alloc.h>
#include <keel/fault.h>
#include <keel/vm.h>

#include <criterion/criterion.h>

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef enum planted {
    NOTHING,
    BLOCK,
    HALF_A_MAPPING,
    DESCRIPTOR,
    FILE_LEFT,
    HANDLER,
    LISTENER,
    NO_MESSAGE,
    EARLY_EXIT,
    FOR_GOOD,
} planted;

static bool decline(keel_fault *fault, void *user)
{
    return !fault && user;
}

static void plant(planted fault)
{
    char stray[4096];
    snprintf(stray, sizeof stray, "%s.tmp", failing_path("a"));
    const size_t page = keel_vm_page_size();
    if (fault == BLOCK)
        keel_allocate(NULL, 1);
    else if (fault == HALF_A_MAPPING)
        keel_vm_unmap(keel_vm_map(2 * page, KEEL_ACCESS_READ, NULL), page);
    else if (fault == DESCRIPTOR)
        open("/dev/null", O_RDONLY);
    else if (fault == FILE_LEFT)
        close(open(stray, O_CREAT | O_WRONLY, 0600));
    else if (fault == HANDLER)
        signal(SIGUSR1, SIG_IGN);
    else if (fault == EARLY_EXIT)
        _exit(0);
}

static keel_status mishandles_a_failure(void *user, keel_error *error)
{
    static bool has_failed;
    const planted fault = *(const planted *)user;
    void *block = fault == FOR_GOOD && has_failed ? NULL : keel_allocate(NULL, 1);
    keel_release(NULL, block);
    failing_pause();
    if (fault == LISTENER && keel_fault_listen(decline, NULL, NULL) == KEEL_OK && !has_failed &&
        !block)
        keel_fault_listen(decline, user, NULL);
    if (!block)
        plant(fault);
    failing_resume();
    has_failed = !block;
    return block ? KEEL_OK
                 : keel_fail(error, KEEL_NO_MEMORY, "%s", fault == NO_MESSAGE ? "" : "no memory");
}

Test(harness, finds_each_planted_fault)
{
    static const char *const complaints[] = {
        [BLOCK] = "leaks a block",
        [HALF_A_MAPPING] = "leaks a mapping",
        [DESCRIPTOR] = "leaks a file descriptor",
        [FILE_LEFT] = "leaves the file a.tmp",
        [HANDLER] = "signal handlers",
        [LISTENER] = "fault listener",
        [NO_MESSAGE] = "does not name the cause",
        [EARLY_EXIT] = "exits early",
        [FOR_GOOD] = "fails for good",
    };
    planted fault = NOTHING;
    cr_assert_eq(fail_each_call(mishandles_a_failure, &fault), 1);
    for (fault = BLOCK; fault <= FOR_GOOD; fault++) {
        unsigned calls;
        const char *verdict = failing_verdict(mishandles_a_failure, &fault, &calls);
        cr_assert(verdict && strstr(verdict, complaints[fault]), "%s: %s", complaints[fault],
                  verdict ? verdict : "not found");
    }
}
