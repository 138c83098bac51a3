/* Shared libraries that are loaded on first use, so that no program needs them or waits for them
 * before it starts. */
#ifndef KEEL_LIBRARY_H
#define KEEL_LIBRARY_H

#include <keel/error.h>

KEEL_BEGIN_DECLS

typedef struct keel_library {
    const char *title; /* for errors */
    const char *file;
    const char *const *names; /* of its functions, and then NULL */
    void *functions;          /* a struct of pointers to them, in that order */
    bool is_loaded;
} keel_library;

/* Fills in `functions`, unless that has been done. The library stays until the process ends.
 * Thread-safe. Fails with KEEL_UNSUPPORTED, and may then be tried again. */
KEEL_API keel_status keel_library_load(keel_library *library, keel_error *error);

KEEL_END_DECLS

#endif
