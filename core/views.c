/* The system calls that make two views of one memory. */
#include "views.h"

#include "system_error.h"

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

void keel_views_close_file(keel_views *views)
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

bool keel_views_prefer_anonymous(void)
{
    return prefers_anonymous;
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
                keel_views_close_file(&attempt);
            *views = attempt;
            return KEEL_OK;
        }
        keel_views_unmap(&attempt);
    }
    if (number == ENOMEM)
        return keel_fail_errno(error, number, "cannot map %zu bytes of code", size);
    keel_fail_errno(error, number, "this system refuses executable memory");
    return keel_restate(error, KEEL_UNSUPPORTED);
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

static keel_range pages_around(size_t offset, size_t size)
{
    const size_t page = keel_vm_page_size();
    const size_t first = offset - offset % page;
    return (keel_range){first, keel_align_up(offset + size, page) - first};
}

void keel_views_refresh(const keel_views *views, size_t offset, size_t size)
{
    const keel_range pages = pages_around(offset, size);
    const size_t length = (size_t)pages.size;
    uint8_t *start = views->executable + pages.start;
    /* Mapping over the pages is better, because another thread may be running in them. */
    if (views->file >= 0 && or_null(mmap(start, length, EXECUTABLE, MAP_SHARED | MAP_FIXED,
                                         views->file, (off_t)pages.start)))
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
    keel_views_close_file(views);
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
    keel_views_close_file(views);
    revoke_view(views->writable, views->size);
    revoke_view(views->executable, views->size);
}

/* Each of these two makes new pages to go in place of the executable view's, or returns NULL. */
static uint8_t *copy_pages(const keel_views *views, keel_range pages, size_t offset, size_t size)
{
    uint8_t *copy = keel_vm_map((size_t)pages.size, KEEL_ACCESS_WRITE, NULL);
    if (copy) {
        memcpy(copy, views->executable + pages.start, (size_t)pages.size);
        memcpy(copy + (offset - pages.start), views->writable + offset, size);
    }
    return copy;
}

static uint8_t *share_pages(const keel_views *views, keel_range pages)
{
    return or_null(mremap(views->writable + pages.start, 0, (size_t)pages.size, MREMAP_MAYMOVE));
}

/* Uses `from` up. */
static bool run_in_place(const keel_views *views, keel_range pages, uint8_t *from)
{
    if (from && mprotect(from, (size_t)pages.size, EXECUTABLE) == 0)
        return move(from, views->executable + pages.start, (size_t)pages.size);
    if (from)
        munmap(from, (size_t)pages.size);
    return false;
}

void keel_views_mirror(const keel_views *views, size_t offset, size_t size)
{
    const keel_range pages = pages_around(offset, size);
    if (!run_in_place(views, pages, copy_pages(views, pages, offset, size)) &&
        !run_in_place(views, pages, share_pages(views, pages)))
        revoke_view(views->executable + pages.start, (size_t)pages.size);
}
