/* The ledger is a plain list, searched from its end, where what is freed next usually is. */
#include "ledger.h"

#include "failing.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 1 << 16
};

typedef struct entry {
    resource kind;
    unsigned serial;
    uintptr_t start, end;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry entries[MAX_ENTRIES];
static size_t count;
static unsigned serial;
static bool is_open;
static unsigned allowed[RESOURCE_KINDS];

void ledger_open(void)
{
    is_open = true;
}

static uintptr_t end_of(resource kind, uintptr_t start, size_t size)
{
    const size_t unit = kind == RESOURCE_PAGES ? (size_t)sysconf(_SC_PAGESIZE) : 1;
    return start + (size ? (size + unit - 1) / unit * unit : 1);
}

static void add(entry taken)
{
    FAILING_CHECK(count < MAX_ENTRIES);
    entries[count++] = taken;
}

void ledger_take(resource kind, uintptr_t start, size_t size)
{
    if (!is_open)
        return;
    pthread_mutex_lock(&lock);
    add((entry){kind, ++serial, start, end_of(kind, start, size)});
    pthread_mutex_unlock(&lock);
}

void ledger_give(resource kind, uintptr_t start, size_t size)
{
    if (!is_open)
        return;
    const uintptr_t end = end_of(kind, start, size);
    pthread_mutex_lock(&lock);
    for (size_t i = count; i-- > 0;) {
        const entry held = entries[i];
        if (held.kind != kind || held.end <= start || end <= held.start)
            continue;
        entries[i] = entries[--count];
        if (kind != RESOURCE_PAGES)
            break;
        if (held.start < start)
            add((entry){kind, held.serial, held.start, start});
        if (end < held.end)
            add((entry){kind, held.serial, end, held.end});
    }
    pthread_mutex_unlock(&lock);
}

void failing_allow(unsigned descriptors, unsigned mappings)
{
    allowed[RESOURCE_DESCRIPTOR] = descriptors;
    allowed[RESOURCE_PAGES] = mappings;
}

static bool is_signal_stack(const entry *held)
{
    stack_t stack;
    return held->kind == RESOURCE_PAGES && sigaltstack(NULL, &stack) == 0 &&
           held->start <= (uintptr_t)stack.ss_sp && (uintptr_t)stack.ss_sp < held->end;
}

void ledger_settle(void)
{
    static const char *const names[] = {"a block of memory", "a mapping", "a file descriptor"};
    unsigned kept[RESOURCE_KINDS] = {0};
    for (const entry *held = entries; held < entries + count; held++) {
        if (!is_signal_stack(held) && ++kept[held->kind] > allowed[held->kind])
            failing_reject("it leaks %s, of size %zu, which was number %u of what it took",
                           names[held->kind], (size_t)(held->end - held->start), held->serial);
    }
}
