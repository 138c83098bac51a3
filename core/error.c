/* Filling in errors. */
#include "system_error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Text that does not fit is cut off. */
static void append(char message[KEEL_MESSAGE_SIZE], const char *text)
{
    size_t used = strlen(message);
    size_t length = strnlen(text, KEEL_MESSAGE_SIZE - 1 - used);
    memcpy(message + used, text, length);
    message[used + length] = '\0';
}

/* Sets the message to the formatted text, then ": " and `cause` if there is one. It goes through a
 * copy because the old message may be the cause, or one of the arguments. */
KEEL_PRINTF(3, 0)
static void compose(keel_error *error, const char *cause, const char *format, va_list arguments)
{
    char message[KEEL_MESSAGE_SIZE] = "";
    vsnprintf(message, sizeof message, format, arguments);
    if (cause) {
        append(message, ": ");
        append(message, cause);
    }
    memcpy(error->message, message, sizeof message);
}

keel_status keel_vfail(keel_error *error, keel_status status, const char *format, va_list arguments)
{
    if (error) {
        error->status = status;
        compose(error, NULL, format, arguments);
    }
    return status;
}

keel_status keel_fail(keel_error *error, keel_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keel_vfail(error, status, format, arguments);
    va_end(arguments);
    return status;
}

keel_status keel_error_locate(keel_error *error, const char *format, ...)
{
    if (!error)
        return KEEL_INVALID;
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
    return error->status;
}

keel_status keel_fail_errno(keel_error *error, int number, const char *format, ...)
{
    keel_status status = number == ENOMEM ? KEEL_NO_MEMORY : KEEL_SYSTEM;
    if (error) {
        char buffer[128];
        va_list arguments;
        va_start(arguments, format);
        error->status = status;
        compose(error, strerror_r(number, buffer, sizeof buffer), format, arguments);
        va_end(arguments);
    }
    return status;
}
