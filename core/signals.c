/* The signal handler of the fault dispatcher, and its chain to the program's own handlers. */
#include "signals.h"

#include "system_error.h"

#include <keel/host.h>

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

typedef struct fault_signal {
    int number;
    keel_fault_kind kind;
    atomic_flag reset; /* the previous handler has SA_RESETHAND, and has had its one turn */
    struct sigaction previous;
} fault_signal;

static fault_signal signals[] = {
    {.number = SIGSEGV, .kind = KEEL_FAULT_MEMORY},
    {.number = SIGBUS, .kind = KEEL_FAULT_MEMORY},
    {.number = SIGILL, .kind = KEEL_FAULT_INSTRUCTION},
    {.number = SIGTRAP, .kind = KEEL_FAULT_INSTRUCTION},
    {.number = SIGFPE, .kind = KEEL_FAULT_ARITHMETIC},
};

static bool (*offer_fault)(keel_fault *fault);

static bool was_sent(const siginfo_t *info)
{
    return info->si_code <= 0;
}

/* The signal is blocked until the handler returns, so a core dump shows the place of the fault. */
static void die_by_default(int number)
{
    const struct sigaction action = {.sa_handler = SIG_DFL};
    sigaction(number, &action, NULL);
    raise(number);
}

static void unblock(int number)
{
    sigset_t itself;
    sigemptyset(&itself);
    sigaddset(&itself, number);
    pthread_sigmask(SIG_UNBLOCK, &itself, NULL);
}

/* Returning from the signal undoes this. */
static void block_as_the_kernel_would(const struct sigaction *action, int number)
{
    pthread_sigmask(SIG_BLOCK, &action->sa_mask, NULL);
    if ((action->sa_flags & SA_NODEFER) && !sigismember(&action->sa_mask, number))
        unblock(number);
}

static void chain(fault_signal *entry, siginfo_t *info, void *context)
{
    const struct sigaction *previous = &entry->previous;
    /* The kernel lets a program ignore a signal that was sent, but not a fault. */
    if (previous->sa_handler == SIG_IGN && was_sent(info))
        return;
    if (previous->sa_handler == SIG_IGN || previous->sa_handler == SIG_DFL ||
        (((unsigned)previous->sa_flags & SA_RESETHAND) &&
         atomic_flag_test_and_set(&entry->reset))) {
        die_by_default(entry->number);
        return;
    }
    block_as_the_kernel_would(previous, entry->number);
    if (previous->sa_flags & SA_SIGINFO)
        previous->sa_sigaction(entry->number, info, context);
    else
        previous->sa_handler(entry->number);
}

static bool was_taken(keel_fault_kind kind, const siginfo_t *info, void *context)
{
    static const keel_context_hooks hooks = {keel_host_find_register, keel_host_after_access,
                                             keel_host_close_window};
    keel_fault fault = {.kind = kind, .hooks = &hooks, .context = context};
    if (kind == KEEL_FAULT_MEMORY)
        fault.address = (uintptr_t)info->si_addr;
    keel_host_read_context(context, &fault);
    if (!offer_fault(&fault))
        return false;
    if (fault.escape) {
        unblock(info->si_signo);
        fault.escape(fault.escape_arg);
    }
    keel_host_write_context(context, &fault);
    return true;
}

static void handle(int number, siginfo_t *info, void *context)
{
    for (size_t i = 0; i < KEEL_COUNT(signals); i++) {
        if (signals[i].number != number)
            continue;
        int saved_errno = errno;
        bool taken = !was_sent(info) && was_taken(signals[i].kind, info, context);
        errno = saved_errno;
        if (!taken)
            chain(&signals[i], info, context);
    }
}

static bool install(fault_signal *entry)
{
    /* Reading comes first, because another thread may fault as soon as the handler is in. */
    struct sigaction previous;
    if (sigaction(entry->number, NULL, &previous) != 0)
        return false;
    /* So it is in the child of a fork that interrupted this function. */
    if (previous.sa_sigaction == handle)
        return true;
    entry->previous = previous;

    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (previous.sa_handler == SIG_IGN || (previous.sa_flags & SA_RESTART))
        action.sa_flags |= SA_RESTART;
    sigemptyset(&action.sa_mask);
    return sigaction(entry->number, &action, NULL) == 0;
}

keel_status keel_signals_install(bool (*offer)(keel_fault *fault), keel_error *error)
{
    static bool is_installed;
    if (is_installed)
        return KEEL_OK;
    offer_fault = offer;
    for (size_t i = 0; i < KEEL_COUNT(signals); i++) {
        if (install(&signals[i]))
            continue;
        const keel_status status =
            keel_fail_errno(error, errno, "cannot handle signal %d", signals[i].number);
        while (i-- > 0)
            sigaction(signals[i].number, &signals[i].previous, NULL);
        return status;
    }
    is_installed = true;
    return KEEL_OK;
}
