/* Calls from the interpreter to an address, which may hold anything but the caller's own code. */
#ifndef KEEL_IR_INTERP_CALL_H
#define KEEL_IR_INTERP_CALL_H

#include "code/activation.h"
#include "ir/interp_format.h"

/* Whether an interpreted function takes and gives as many values as the call. */
KEEL_INLINE bool keel_interp_call_fits(const uint8_t *call, const uint8_t *function)
{
    return keel_interp_word(call, KEEL_CALL_WORD_PARAMS) ==
               keel_interp_word(function, KEEL_HEADER_PARAMS) &&
           keel_interp_word(call, KEEL_CALL_WORD_RESULTS) ==
               keel_interp_word(function, KEEL_HEADER_RESULTS);
}

/* Ends the invocation with "caller: the function at callee <reason>". */
KEEL_COLD keel_status keel_interp_refuse_call(const keel_activation *activation,
                                              const keel_interp_frame *caller, keel_addr callee,
                                              const char *reason);

/* The same for a throw, at `call`, that no frame of the invocation catches. */
KEEL_COLD keel_status keel_interp_refuse_throw(const keel_activation *activation,
                                               const keel_interp_frame *thrower);

/* Makes the call that `caller` stands at, with results over the arguments in `values`, and returns
 * how it ended. But if the callee is interpreted, it only sets `interpreted` to the callee's code.
 */
keel_status keel_interp_call_out(keel_activation *activation, const keel_interp_frame *caller,
                                 keel_addr callee, uint64_t *values, uint64_t *pins,
                                 const keel_code **interpreted);

#endif
