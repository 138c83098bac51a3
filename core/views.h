/* One piece of memory seen twice: writable at one address, and executable at another. */
#ifndef KEEL_VIEWS_H
#define KEEL_VIEWS_H

#include <keel/error.h>

typedef struct keel_views {
    uint8_t *writable;
    uint8_t *executable;
    size_t size;
    int file; /* that holds the memory, or -1 if none is open */
} keel_views;

/* Fails with KEEL_UNSUPPORTED when the system refuses every way to get executable pages. The file
 * stays open only with `keep_file`, which lets keel_views_refresh do its work in one step. */
keel_status keel_views_map(keel_views *views, size_t size, bool keep_file, keel_error *error);
void keel_views_unmap(const keel_views *views);
void keel_views_close_file(keel_views *views);

/* Whether keel_vm_prefer_anonymous_code has been called. It counts only without `keep_file`. */
bool keel_views_prefer_anonymous(void);

/* Makes an emulator forget what it has translated from a part of the executable view. */
void keel_views_refresh(const keel_views *views, size_t offset, size_t size);

/* Puts private copies in place of the executable view's pages, in one step, which a debugger can
 * write although the process cannot. They have these bytes from the writable view, and the rest
 * as they were. Failing that, the pages are shared again, or at worst made to fault. */
void keel_views_mirror(const keel_views *views, size_t offset, size_t size);

/* Moves the memory of `from` to the addresses of `views`, in place of theirs, and uses `from` up.
 * On failure `views` is left to be revoked. */
bool keel_views_replace(keel_views *views, const keel_views *from);

/* Moves the executable view over other pages, in one step. */
keel_status keel_views_run_at(keel_views *views, uint8_t *address, keel_error *error);

/* Keeps the addresses, but makes any use of them fault. */
void keel_views_revoke(keel_views *views);

#endif
