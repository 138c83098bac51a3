/* Statuses, and errors that name their cause. The library never aborts, exits or prints. The
 * calls here cannot fail, and touch only the caller's error, so any thread may make them. */
#ifndef KEEL_ERROR_H
#define KEEL_ERROR_H

#include <keel/base.h>

#include <stdarg.h>

KEEL_BEGIN_DECLS

typedef enum keel_status {
    KEEL_OK,
    KEEL_NO_MEMORY,   /* the allocator or the system has no more */
    KEEL_INVALID,     /* the call breaks a rule of the API or the IR */
    KEEL_MALFORMED,   /* a file or a text is damaged */
    KEEL_UNSUPPORTED, /* this target or this machine cannot do it */
    KEEL_LIMIT,       /* past a stated limit of size or nesting */
    KEEL_NOT_FOUND,   /* a name is not bound */
    KEEL_SYSTEM,      /* the operating system refused */
    KEEL_TRAPPED,     /* the code that was called trapped */
} keel_status;

enum {
    KEEL_MESSAGE_SIZE = 508
};

/* A function that takes one of these writes it only when it fails, and accepts NULL. */
typedef struct keel_error {
    keel_status status;
    char message[KEEL_MESSAGE_SIZE];
} keel_error;

/* Fills `error` and returns `status`. */
KEEL_API KEEL_COLD keel_status keel_fail(keel_error *error, keel_status status, const char *format,
                                         ...) KEEL_PRINTF(3, 4);
KEEL_API KEEL_COLD keel_status keel_vfail(keel_error *error, keel_status status, const char *format,
                                          va_list arguments) KEEL_PRINTF(3, 0);

/* Puts "place: " before the message of an error that has been filled, and returns its status.
 * NULL has no status to return, and gives KEEL_INVALID. */
KEEL_API KEEL_COLD keel_status keel_error_locate(keel_error *error, const char *format, ...)
    KEEL_PRINTF(2, 3);

KEEL_END_DECLS

#endif
