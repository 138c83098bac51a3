/* Something that a process does once, such as adding fork handlers, and that may fail. */
#ifndef KEEL_ONCE_H
#define KEEL_ONCE_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

/* All zeros has not been done. */
typedef struct keel_once {
    int32_t state;
} keel_once;

/* Calls `start` unless an earlier call succeeded. Both return 0 or an errno. Unlike pthread_once,
 * it tries again after a failure. Thread-safe. */
KEEL_API int keel_do_once(keel_once *once, int (*start)(void));

KEEL_END_DECLS

#endif
