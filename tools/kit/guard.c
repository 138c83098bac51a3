/* A large frame must not step over a guard, wherever in it that lies. */
#include "checks.h"
#include "probe.h"

#include <keel/fault.h>
#include <keel/vm.h>

#include <signal.h>
#include <sys/mman.h>

enum {
    FRAME_PAGES = 16,
    SPARE_PAGES = 4, /* at each end, where there is no guard: the kit's own calls need the first */
};

static struct {
    void *page;
    size_t size;
    volatile sig_atomic_t was_touched;
} guard;

static void lift_guard(void)
{
    mprotect(guard.page, guard.size, PROT_READ | PROT_WRITE);
}

/* The access is then tried again. Any other fault comes back too, and ends the process. */
static void on_touch(int signal)
{
    (void)signal;
    guard.was_touched = true;
    lift_guard();
}

/* Only what the stack has grown to can be protected. */
static __attribute__((noinline)) void grow_stack(size_t size)
{
    volatile char room[size];
    for (size_t at = size; at > 0; at -= guard.size)
        room[at - 1] = 0;
    (void)room[size - 1];
}

static void try_guard(trial *t, uint32_t pages_down)
{
    probe *p =
        probe_begin(t, "the hook `enter`, which must touch each page of a large frame",
                    "a frame of %d pages, with a guard %u pages down", FRAME_PAGES, pages_down);
    keel_asm_enter(p->a, 0, FRAME_PAGES * (uint32_t)guard.size);
    keel_asm_ret(p->a);
    if (!probe_place(p))
        return;
    struct sigaction before;
    const struct sigaction during = {.sa_handler = on_touch,
                                     .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    guard.page = (void *)((here / guard.size - pages_down) * guard.size);
    guard.was_touched = false;
    if (!trial_require(t, mprotect(guard.page, guard.size, PROT_NONE) == 0,
                       "the kit cannot protect a page of its stack"))
        return;
    sigaction(SIGSEGV, &during, &before);
    probe_call(p, 0, 0);
    sigaction(SIGSEGV, &before, NULL);
    lift_guard();
    trial_require(t, guard.was_touched, "expected a fault in the guard, but it was stepped over");
}

void check_stack_probes(trial *t)
{
    if (!trial_is_native(t, "the probes of a large frame"))
        return;
    keel_error error = {0};
    trial_begin(t, "host.c", "making a stack for signals");
    if (!trial_require(t, keel_fault_prepare_thread(&error) == KEEL_OK, "%s", error.message))
        return;
    guard.size = keel_vm_page_size();
    grow_stack((FRAME_PAGES + SPARE_PAGES) * guard.size);
    for (uint32_t pages_down = SPARE_PAGES; pages_down < FRAME_PAGES - SPARE_PAGES; pages_down++)
        try_guard(t, pages_down);
}
