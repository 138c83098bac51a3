/* Errors that come from the operating system. */
#ifndef KEEL_SYSTEM_ERROR_H
#define KEEL_SYSTEM_ERROR_H

#include <keel/error.h>

/* As keel_fail, with the text of the errno `number` after the message. The status is KEEL_NO_MEMORY
 * for ENOMEM, and KEEL_SYSTEM for the rest. */
KEEL_COLD keel_status keel_fail_errno(keel_error *error, int number, const char *format, ...)
    KEEL_PRINTF(3, 4);

/* Changes the status of an error that has been filled, and returns it. */
KEEL_INLINE keel_status keel_restate(keel_error *error, keel_status status)
{
    if (error)
        error->status = status;
    return status;
}

KEEL_INLINE keel_status keel_fail_not_regular(keel_error *error)
{
    return keel_fail(error, KEEL_SYSTEM, "not a regular file");
}

#endif
