/* The code blocks of the host's space, kept fresh under emulators and private across fork. */
#include "host_code.h"

#include "views.h"

#include <keel/alloc.h>
#include <keel/file.h>
#include <keel/host.h>
#include <keel/journal.h>
#include <keel/list.h>
#include <keel/once.h>
#include <keel/vm.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct mapping mapping;
struct mapping {
    keel_views views;
    keel_views for_child;    /* during a fork, the copy that the child takes; size 0 if it failed */
    bool revoked;            /* this process is a child that got no copy */
    bool is_borrowed;        /* the executable view is at addresses of the caller's */
    atomic_bool is_mirrored; /* for a debugger, some of that view is a private copy */
    mapping *next;
    mapping **link; /* the pointer to this record */
};

typedef enum rewrites {
    REWRITES_UNTESTED,
    REWRITES_NOTICED,
    REWRITES_MISSED, /* an emulator goes on running its translation of the old bytes */
} rewrites;

/* Fork handlers take no argument, so they find the blocks here. */
static struct {
    pthread_mutex_t lock;
    mapping *mappings;
    rewrites rewrites; /* settled before the first block exists */
    keel_once handles_forks;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void copy_for_child(mapping *m)
{
    m->for_child.size = 0;
    if (m->revoked ||
        keel_views_map(&m->for_child, m->views.size, m->views.file >= 0, NULL) != KEEL_OK)
        return;
    size_t page = keel_vm_page_size();
    for (size_t at = 0; at < m->views.size; at += page) {
        if (!is_zero(m->views.writable + at, page))
            memcpy(m->for_child.writable + at, m->views.writable + at, page);
    }
}

/* Two views need shared memory, which fork would leave shared. The parent makes the copies, because
 * by the time the child could, the parent might have written again. */
static void before_fork(void)
{
    int saved_errno = errno;
    pthread_mutex_lock(&process.lock);
    for (mapping *m = process.mappings; m; m = m->next)
        copy_for_child(m);
    errno = saved_errno;
}

static void after_fork_in_parent(void)
{
    for (const mapping *m = process.mappings; m; m = m->next) {
        if (m->for_child.size > 0)
            keel_views_unmap(&m->for_child);
    }
    pthread_mutex_unlock(&process.lock);
}

static void after_fork_in_child(void)
{
    for (mapping *m = process.mappings; m; m = m->next) {
        /* A handler cannot fail the fork. Without a copy the child can still exec, and a fault is
         * better than running or overwriting the parent's code. */
        m->revoked = m->for_child.size == 0 || !keel_views_replace(&m->views, &m->for_child);
        m->is_mirrored = false;
        if (m->revoked)
            keel_views_revoke(&m->views);
        else
            keel_host_flush_code(m->views.executable, m->views.writable, m->views.size);
    }
    pthread_mutex_unlock(&process.lock);
}

static int handle_forks(void)
{
    return pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

bool keel_vm_handle_forks(void)
{
    return keel_do_once(&process.handles_forks, handle_forks) == 0;
}

static int write_and_run(const keel_views *views, uint8_t value)
{
    size_t size = keel_host_write_constant_function(views->writable, value);
    if (size == 0)
        return value;
    keel_host_flush_code(views->executable, views->writable, size);
    return ((int (*)(void))(uintptr_t)views->executable)();
}

/* The process's first block is the one that is tried, so the trial makes no system call. */
static rewrites try_rewriting(const keel_views *views)
{
    write_and_run(views, 1);
    const bool is_noticed = write_and_run(views, 2) == 2;
    memset(views->writable, 0, keel_host_write_constant_function(views->writable, 2));
    return is_noticed ? REWRITES_NOTICED : REWRITES_MISSED;
}

/* The lock is held. Only an emulator that misses rewrites needs a block's file. */
static keel_status map_views(keel_views *views, size_t size, keel_error *error)
{
    const keel_status status =
        keel_views_map(views, size, process.rewrites != REWRITES_NOTICED, error);
    if (status != KEEL_OK || process.rewrites != REWRITES_UNTESTED)
        return status;
    process.rewrites = try_rewriting(views);
    if (process.rewrites == REWRITES_MISSED)
        return KEEL_OK;
    keel_views_close_file(views);
    if (!keel_views_prefer_anonymous())
        return KEEL_OK;
    keel_views_unmap(views);
    return keel_views_map(views, size, false, error);
}

/* The lock is held. */
static keel_status add_mapping(mapping *m, size_t size, keel_error *error)
{
    const keel_status status = map_views(&m->views, size, error);
    if (status != KEEL_OK)
        return status;
    KEEL_LIST_ADD(process.mappings, m);
    return KEEL_OK;
}

keel_status keel_host_code_map(keel_space *space, size_t size, keel_code_block *block,
                               keel_error *error)
{
    if (size == 0 || size > PTRDIFF_MAX)
        return keel_fail(error, KEEL_INVALID, "a code block cannot have %zu bytes", size);
    size = (size_t)keel_align_up(size, space->page_size);
    mapping *m = keel_vm_handle_forks() ? keel_allocate(NULL, sizeof *m) : NULL;
    if (!m)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory for a code block");

    pthread_mutex_lock(&process.lock);
    keel_status status = add_mapping(m, size, error);
    pthread_mutex_unlock(&process.lock);
    if (status != KEEL_OK) {
        keel_release(NULL, m);
        return status;
    }
    *block = (keel_code_block){
        .address = (uintptr_t)m->views.executable,
        .writable = m->views.writable,
        .size = size,
        .owner = m,
    };
    return KEEL_OK;
}

static KEEL_COLD void mirror(const mapping *m, size_t offset, size_t size)
{
    pthread_mutex_lock(&process.lock);
    keel_views_mirror(&m->views, offset, size);
    pthread_mutex_unlock(&process.lock);
}

void keel_host_code_flush(keel_space *space, const keel_code_block *block, size_t offset,
                          size_t size)
{
    (void)space;
    const mapping *m = size > 0 ? block->owner : NULL;
    if (m && KEEL_UNLIKELY(atomic_load_explicit(&m->is_mirrored, memory_order_relaxed)))
        mirror(m, offset, size);
    else if (m && KEEL_UNLIKELY(process.rewrites == REWRITES_MISSED))
        keel_views_refresh(&m->views, offset, size);
    keel_host_flush_code((const uint8_t *)(uintptr_t)block->address + offset,
                         block->writable + offset, size);
}

void keel_host_code_unmap(keel_space *space, const keel_code_block *block)
{
    (void)space;
    mapping *m = block->owner;
    pthread_mutex_lock(&process.lock);
    KEEL_LIST_REMOVE(m);
    if (m->is_borrowed)
        m->views.executable = NULL;
    keel_views_unmap(&m->views);
    pthread_mutex_unlock(&process.lock);
    keel_release(NULL, m);
}

keel_status keel_host_code_own(keel_space *space, keel_range pages, keel_range kept,
                               keel_code_block *block, keel_error *error)
{
    keel_code_block copy = {0};
    keel_status status = keel_host_code_map(space, (size_t)pages.size, &copy, error);
    if (!copy.owner)
        return status;
    if (kept.size > 0) {
        const size_t offset = (size_t)(kept.start - pages.start);
        memcpy(copy.writable + offset, (const void *)(uintptr_t)kept.start, (size_t)kept.size);
        keel_host_code_flush(space, &copy, offset, (size_t)kept.size);
    }
    mapping *m = copy.owner;
    pthread_mutex_lock(&process.lock);
    status = keel_views_run_at(&m->views, (uint8_t *)(uintptr_t)pages.start, error);
    m->is_borrowed = status == KEEL_OK;
    pthread_mutex_unlock(&process.lock);
    if (status != KEEL_OK) {
        keel_host_code_unmap(space, &copy);
        return status;
    }
    copy.address = pages.start;
    *block = copy;
    return KEEL_OK;
}

static bool has_tracer(void)
{
    size_t size = 0;
    uint8_t *status = keel_file_read("/proc/self/status", NULL, &size, NULL);
    const char *line = status ? strstr((const char *)status, "\nTracerPid:\t") : NULL;
    const bool is_found = line && strchr(line, '\t')[1] != '0';
    keel_release(NULL, status);
    return is_found;
}

/* Asking takes longer than placing code, and no debugger attaches within a millisecond. */
static bool is_traced(void)
{
    static _Thread_local uint64_t next_look;
    const uint64_t now = keel_moment_now().nanoseconds;
    if (now < next_look)
        return false;
    if (has_tracer())
        return true;
    next_look = now + 1000000;
    return false;
}

void keel_vm_admit_breakpoints(const keel_code_block *block, size_t offset, size_t size)
{
    if (!block->owner || !is_traced())
        return;
    ((mapping *)block->owner)->is_mirrored = true;
    keel_host_code_flush(NULL, block, offset, size);
}
