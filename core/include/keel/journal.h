/* Files that grow as the process runs, for a profiler to read. */
#ifndef KEEL_JOURNAL_H
#define KEEL_JOURNAL_H

#include <keel/error.h>

KEEL_BEGIN_DECLS

/* Who is writing, and when by the monotonic clock. */
typedef struct keel_moment {
    uint32_t process;
    uint32_t thread;
    uint64_t nanoseconds;
} keel_moment;

/* Thread-safe. */
KEEL_API keel_moment keel_moment_now(void);

/* All zeros is closed. One thread uses it at a time, and its owner closes it. The calls fail with
 * KEEL_SYSTEM or KEEL_NO_MEMORY. */
typedef struct keel_journal {
    int descriptor;
    bool is_open;
    void *marker;
} keel_journal;

typedef enum keel_journal_mode {
    KEEL_JOURNAL_SHARED, /* it keeps what others have written */
    /* It starts empty, and is mapped as executable, which shows a profiler its path. */
    KEEL_JOURNAL_ANNOUNCED,
} keel_journal_mode;

/* Closes what the journal had open. The folder may be one that anyone can write to, so this refuses
 * a link, another user's file, and anything but a regular file. The error names the path. */
KEEL_API keel_status keel_journal_open(keel_journal *journal, const char *path,
                                       keel_journal_mode mode, keel_error *error);

/* On failure it takes back the part that it wrote. */
KEEL_API keel_status keel_journal_append(const keel_journal *journal, const void *bytes,
                                         size_t size, keel_error *error);
KEEL_API void keel_journal_close(keel_journal *journal);

KEEL_END_DECLS

#endif
