/* The builder's other ways out of a function: guards, and throws. Ownership, threads and errors are
 * as in keel/ir.h. */
#ifndef KEEL_IR_EXITS_H
#define KEEL_IR_EXITS_H

#include <keel/ir.h>

KEEL_BEGIN_DECLS

/* ---- Guards ---- */

typedef struct keel_exit {
    /* It takes (ptr context, i32 id, ptr values), and has the results of the guarded function. */
    keel_call_spec handler;
    keel_value context;
    uint32_t id;
    /* The handler gets each as its bits in a uint64_t, zero-extended. They are copies and no roots,
     * so it keeps any ref safe before it collects. */
    const keel_value *values;
    uint32_t count;
} keel_exit;

/* Unless `test` holds, calls the exit's handler, out of line, and returns what that returns. */
KEEL_API void keel_guard(keel_fn *fn, keel_value test, const keel_exit *exit);

/* ---- Throws ---- */

enum {
    KEEL_CATCHER_SIZE = 48 /* in bytes, on every target, so that kept IR suits them all */
};

/* Where a throw goes. The VM keeps it anywhere that stays put, such as a slot, and links these as
 * its language needs. Its members are words of the target. */
typedef struct keel_catcher {
    uintptr_t sp; /* these three are as in a keel_anchor */
    uintptr_t pc;
    uintptr_t link;
    uintptr_t top; /* of the frame, on a machine with register windows */
    uintptr_t thrown[KEEL_CATCHER_SIZE / sizeof(uintptr_t) - 4];
} keel_catcher;

/* Calls a function of Keel's convention, with no anchor. While that call lasts, a throw to
 * `catcher`, a ptr, ends it and goes to `caught`, where the results must not be used. */
KEEL_API void keel_call_catching(keel_fn *fn, const keel_call_spec *callee, const keel_value *args,
                                 keel_value *results, keel_value catcher, keel_block caught);

/* What was thrown, as a ptr or a ref. It is no root, so take it before the next call. */
KEEL_API keel_value keel_caught(keel_fn *fn, keel_type type, keel_value catcher);

/* Abandons every frame above the catching call, and keeps the pins as they are.
 * `value` is a ptr or a ref. The function has Keel's convention, and so has each frame in between:
 * to pass C frames, end the inner invocation with a trap, and throw again once they have returned.
 * Like a return, it ends its block. Thrower and catcher are both compiled, or both interpreted; the
 * interpreter takes a step for each frame, and compiled code takes constant time. */
KEEL_API void keel_throw(keel_fn *fn, keel_value catcher, keel_value value);

KEEL_END_DECLS

#endif
