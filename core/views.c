/* The system calls that make two views of one memory. */
#include "views.h"

#include "system_error.h"

#include <keel/file.h>
#include <keel/vm.h>

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WRITABLE = PROT_READ | PROT_WRITE,
    EXECUTABLE = PROT_READ | PROT_EXEC,
};

static uint8_t *or_null(void *mapping)
{
    return mapping == MAP_FAILED ? NULL : mapping;
}

static void close_file(keel_views *views)
{
    if (views->file >= 0)
        close(views->file);
    views->file = -1;
}

/* Each way of mapping returns 0 or an errno, and leaves what it got for keel_views_unmap. */
static int map_from_file(keel_views *views)
{
    /* Growing a file past this limit does not just fail: it kills the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && views->size > limit.rlim_cur)
        return EFBIG;
    views->file = memfd_create("keel-code", MFD_CLOEXEC);
    if (views->file < 0 || ftruncate(views->file, (off_t)views->size) != 0)
        return errno;
    views->writable = or_null(mmap(NULL, views->size, WRITABLE, MAP_SHARED, views->file, 0));
    if (!views->writable)
        return errno;
    views->executable = or_null(mmap(NULL, views->size, EXECUTABLE, MAP_SHARED, views->file, 0));
    return views->executable ? 0 : errno;
}

static int map_anonymous(keel_views *views)
{
    views->writable = or_null(mmap(NULL, views->size, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    if (!views->writable)
        return errno;
    /* With an old size of 0, mremap maps shared memory a second time. */
    views->executable = or_null(mremap(views->writable, 0, views->size, MREMAP_MAYMOVE));
    if (!views->executable || mprotect(views->executable, views->size, EXECUTABLE) != 0)
        return errno;
    return 0;
}

static atomic_bool prefers_anonymous;

void keel_vm_prefer_anonymous_code(void)
{
    prefers_anonymous = true;
}

keel_status keel_views_map(keel_views *views, size_t size, bool keep_file, keel_error *error)
{
    static int (*const ways[])(keel_views *) = {map_from_file, map_anonymous};
    const size_t first = prefers_anonymous && !keep_file;
    int number = 0;
    for (size_t i = 0; i < KEEL_COUNT(ways) && number != ENOMEM; i++) {
        keel_views attempt = {.size = size, .file = -1};
        number = ways[(first + i) % KEEL_COUNT(ways)](&attempt);
        if (number == 0) {
            if (!keep_file)
                close_file(&attempt);
            *views = attempt;
            return KEEL_OK;
        }
        keel_views_unmap(&attempt);
    }
    if (number == ENOMEM)
        return keel_fail_errno(error, number, "cannot map %zu bytes of code", size);
    keel_fail_errno(error, number, "this system refuses executable memory");
    if (error)
        error->status = KEEL_UNSUPPORTED;
    return KEEL_UNSUPPORTED;
}

void keel_views_unmap(const keel_views *views)
{
    if (views->writable)
        munmap(views->writable, views->size);
    if (views->executable)
        munmap(views->executable, views->size);
    if (views->file >= 0)
        close(views->file);
}

void keel_views_refresh(const keel_views *views, size_t offset, size_t size)
{
    size_t first = offset & ~(keel_vm_page_size() - 1);
    size_t length = offset + size - first;
    uint8_t *start = views->executable + first;
    /* Mapping over the pages is better, because another thread may be running in them. */
    if (views->file >= 0 &&
        or_null(mmap(start, length, EXECUTABLE, MAP_SHARED | MAP_FIXED, views->file, (off_t)first)))
        return;
    mprotect(start, length, PROT_READ);
    mprotect(start, length, EXECUTABLE);
}

static bool move(uint8_t *from, uint8_t *to, size_t size)
{
    if (or_null(mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to)))
        return true;
    munmap(from, size);
    return false;
}

bool keel_views_replace(keel_views *views, const keel_views *from)
{
    close_file(views);
    views->file = from->file;
    bool moved_writable = move(from->writable, views->writable, views->size);
    bool moved_executable = move(from->executable, views->executable, views->size);
    return moved_writable && moved_executable;
}

keel_status keel_views_run_at(keel_views *views, uint8_t *address, keel_error *error)
{
    /* As in keel_views_refresh, an emulator is surer to notice a new mapping. */
    const bool has_file = views->file >= 0;
    if (!or_null(has_file ? mmap(address, views->size, EXECUTABLE, MAP_SHARED | MAP_FIXED,
                                 views->file, 0)
                          : mremap(views->executable, views->size, views->size,
                                   MREMAP_MAYMOVE | MREMAP_FIXED, address)))
        return keel_fail_errno(error, errno, "cannot map code at %p", (void *)address);
    if (has_file)
        munmap(views->executable, views->size);
    views->executable = address;
    return KEEL_OK;
}

static void revoke_view(uint8_t *start, size_t size)
{
    if (!or_null(mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)))
        mprotect(start, size, PROT_NONE);
}

void keel_views_revoke(keel_views *views)
{
    close_file(views);
    revoke_view(views->writable, views->size);
    revoke_view(views->executable, views->size);
}

static bool is_traced(void)
{
    size_t size = 0;
    uint8_t *status = keel_file_read("/proc/self/status", NULL, &size, NULL);
    const char *line = status ? strstr((const char *)status, "\nTracerPid:\t") : NULL;
    const bool has_tracer = line && strchr(line, '\t')[1] != '0';
    keel_release(NULL, status);
    return has_tracer;
}

void keel_vm_admit_breakpoints(uintptr_t code, size_t size)
{
    const size_t lead = code % keel_vm_page_size();
    if (is_traced())
        mprotect((void *)(code - lead), lead + size, WRITABLE | EXECUTABLE);
}
