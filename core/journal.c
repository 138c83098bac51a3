/* Files that grow as the process runs. */
#include <keel/journal.h>

#include "system_error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

keel_moment keel_moment_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (keel_moment){(uint32_t)getpid(), (uint32_t)gettid(),
                         (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
}

static keel_status prepare(keel_journal *journal, const char *path, keel_journal_mode mode,
                           keel_error *error)
{
    struct stat facts;
    if (fstat(journal->descriptor, &facts) != 0)
        return keel_fail_errno(error, errno, "cannot examine %s", path);
    if (!S_ISREG(facts.st_mode) || facts.st_uid != geteuid() || facts.st_nlink != 1)
        return keel_fail(error, KEEL_SYSTEM, "%s is not a plain file of this user's", path);
    if (mode == KEEL_JOURNAL_SHARED)
        return KEEL_OK;
    if (ftruncate(journal->descriptor, 0) != 0)
        return keel_fail_errno(error, errno, "cannot empty %s", path);
    void *marker = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, journal->descriptor, 0);
    if (marker == MAP_FAILED)
        return keel_fail_errno(error, errno, "cannot map %s as executable", path);
    journal->marker = marker;
    return KEEL_OK;
}

keel_status keel_journal_open(keel_journal *journal, const char *path, keel_journal_mode mode,
                              keel_error *error)
{
    keel_journal_close(journal);
    const int flags = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY;
    const int descriptor = open(path, flags, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return keel_fail_errno(error, errno, "cannot open %s", path);
    *journal = (keel_journal){.descriptor = descriptor, .is_open = true};
    const keel_status status = prepare(journal, path, mode, error);
    if (status != KEEL_OK)
        keel_journal_close(journal);
    return status;
}

/* Half of a record would spoil those that follow it. */
static void take_back(const keel_journal *journal, size_t size)
{
    struct stat facts;
    if (size > 0 && fstat(journal->descriptor, &facts) == 0)
        (void)!ftruncate(journal->descriptor, facts.st_size - (off_t)size);
}

keel_status keel_journal_append(const keel_journal *journal, const void *bytes, size_t size,
                                keel_error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            write(journal->descriptor, (const uint8_t *)bytes + done, size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            const int number = errno;
            take_back(journal, done);
            return keel_fail_errno(error, number, "cannot write the profiler's file");
        }
    }
    return KEEL_OK;
}

void keel_journal_close(keel_journal *journal)
{
    if (journal->marker)
        munmap(journal->marker, 1);
    if (journal->is_open)
        close(journal->descriptor);
    *journal = (keel_journal){0};
}
