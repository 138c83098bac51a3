/* What the builder offers a moving collector. Ownership, threads and errors are as in keel/ir.h.
 *
 * Every call is a safepoint: it has a stack map, which lists each ref that is used after it, and
 * in a large function may list dead ones too, which are zero or valid. A ptr that was made from a
 * ref is stale after a call, unless it is in a derived variable. */
#ifndef KEEL_IR_ROOTS_H
#define KEEL_IR_ROOTS_H

#include <keel/ir.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_SLOT_REFS = 1 << 16, /* in a function's slots together */
    KEEL_MAX_DERIVED = 256,       /* variables at once, so that a call's cost has a bound */
};

/* A slot of `count` refs, which start as zero and are in every stack map of the function. */
KEEL_API keel_slot keel_ref_slot_new(keel_fn *fn, uint32_t count);

/* From here to keel_underive, in the order of building, each call moves the ptr variable `derived`
 * as far as it moves the ref variable `base`. That adds two instructions to the call. */
KEEL_API void keel_derive(keel_fn *fn, keel_var derived, keel_var base);
KEEL_API void keel_underive(keel_fn *fn, keel_var derived);

/* An address in the function's frame, near its lowest, to compare with a limit. */
KEEL_API keel_value keel_stack_pointer(keel_fn *fn);

/* Calls `handler`, out of line, if the stack is below the address in the word at base + offset. Its
 * results are dropped. The one word serves as a stack limit and, when another thread or a signal
 * handler raises it, as a request to stop. Poll at the start of each function and of each loop. */
KEEL_API void keel_poll(keel_fn *fn, keel_value base, int64_t offset, const keel_call_spec *handler,
                        const keel_value *args);

/* The same test as keel_if_rarely has it, for a handler whose address or arguments take work. */
KEEL_API keel_block keel_if_polled(keel_fn *fn, keel_value base, int64_t offset);

KEEL_END_DECLS

#endif
