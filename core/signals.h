/* Standing in front of the program's own handlers of the fault signals. */
#ifndef KEEL_SIGNALS_H
#define KEEL_SIGNALS_H

#include <keel/fault.h>

/* Offers each fault to `offer`, and treats the rest as the program had arranged. Calls must not
 * overlap, and all pass the same function; once one has succeeded, the others do nothing. One that
 * fails puts back the handlers that it replaced. */
keel_status keel_signals_install(bool (*offer)(keel_fault *fault), keel_error *error);

#endif
