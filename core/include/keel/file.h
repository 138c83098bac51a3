/* Files: reading one whole, mapping one, and replacing one atomically.
 *
 * Every call is thread-safe, and keeps nothing that it is given. Unless it says otherwise, one
 * fails with KEEL_NO_MEMORY or KEEL_SYSTEM, and the system's own words for the cause. */
#ifndef KEEL_FILE_H
#define KEEL_FILE_H

#include <keel/alloc.h>
#include <keel/error.h>

KEEL_BEGIN_DECLS

/* Reads a file or a pipe to its end. A zero byte follows the `*size` bytes, so that a text is a C
 * string. Free the result with keel_release. NULL on failure, with an error that names the path. */
KEEL_API uint8_t *keel_file_read(const char *path, const keel_allocator *allocator, size_t *size,
                                 keel_error *error);

typedef struct keel_file_piece {
    const void *bytes; /* NULL for zeros */
    size_t size;
} keel_file_piece;

/* Makes `path` a file of these pieces, one after another, and waits until it is on the disk. After
 * a failure or a crash at any moment the path holds the old file or the new one, whole, and a
 * process that has the old one open or mapped is undisturbed. The new file takes the old one's
 * permissions, a symbolic link to it is followed, and anything but a regular file is refused. The
 * error names the path. */
KEEL_API keel_status keel_file_replace(const char *path, const keel_file_piece *pieces,
                                       size_t piece_count, keel_error *error);

/* A path to the running program's own file. */
#define KEEL_FILE_OF_PROGRAM "/proc/self/exe"

/* A regular file, open for reading. The errors of the calls below leave the path to the caller. */
typedef struct keel_file {
    int descriptor;
    uint64_t size;
} keel_file;

/* The caller closes it. After a failure it is closed. */
KEEL_API keel_status keel_file_open(const char *path, keel_file *file, keel_error *error);

/* Whether the system says that nothing has this path. False if it cannot tell. */
KEEL_API bool keel_file_is_missing(const char *path);

/* Its mappings stay. Closing a file twice does nothing. */
KEEL_API void keel_file_close(keel_file *file);

/* Reads exactly `size` bytes. KEEL_MALFORMED if the file ends first. */
KEEL_API keel_status keel_file_read_at(const keel_file *file, uint64_t offset, void *to,
                                       size_t size, keel_error *error);

/* Maps the whole of a file that is not empty, for reading, until keel_file_unview. NULL on failure.
 */
KEEL_API const uint8_t *keel_file_view(const keel_file *file, keel_error *error);
KEEL_API void keel_file_unview(const uint8_t *view, uint64_t size);

typedef enum keel_file_access {
    KEEL_FILE_READ,
    KEEL_FILE_COPY_ON_WRITE, /* the file itself never changes */
    KEEL_FILE_EXECUTE,
} keel_file_access;

/* Reserves exactly these pages of this process, or fails: it never takes what is mapped already,
 * and never settles for another address. keel_vm_unmap gives them back. Fails with KEEL_SYSTEM. */
KEEL_API keel_status keel_file_reserve(void *at, size_t size, keel_error *error);

/* Maps part of a file in place of pages of this process that the caller has reserved. `offset` and
 * `at` are multiples of the page size. Unmapping the reservation removes it. KEEL_UNSUPPORTED if
 * running the file is forbidden. */
KEEL_API keel_status keel_file_map(const keel_file *file, uint64_t offset, size_t size, void *at,
                                   keel_file_access access, keel_error *error);

/* Makes copy-on-write pages, whose code has been changed, executable and no longer writable.
 * KEEL_UNSUPPORTED if that is forbidden. */
KEEL_API keel_status keel_file_seal_code(void *at, size_t size, keel_error *error);

KEEL_END_DECLS

#endif
