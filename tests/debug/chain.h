/* Generated functions that call one another, with frames of every kind, and at last call C.
 *
 *     outer      has C's convention, and values in the registers that it saves
 *     popping    has Keel's, takes arguments on the stack, and makes a tail call with more
 *     wider      calls through a pointer, after a jump table and a constant from a pool
 *     large      has a frame of several pages
 *     assembled  is another object, and overwrites every register that C keeps
 *
 * Each makes its call at a position of its own. */
#ifndef KEEL_TESTS_DEBUG_CHAIN_H
#define KEEL_TESTS_DEBUG_CHAIN_H

#include <keel/compiler.h>
#include <keel/debug.h>

KEEL_BEGIN_DECLS

enum {
    OUTER_LINE = 10,
    WIDER_LINE = 20,
    LARGE_LINE = 30,
    ASSEMBLED_LINE = 40,
    CHAIN_VALUES = 24, /* that `outer` loads */
};

typedef struct chain {
    keel_code *assembled; /* NULL for the interpreter */
    keel_code *compiled;
    keel_addr outer; /* "(ptr values, i32 turns) -> i32", which first loops that many turns */
} chain;

extern uint32_t large_bytes; /* of the slot in `large` */

typedef int32_t outer_function(const int32_t *values, int32_t turns);

/* `block`, if any, is where the compiled code goes. `compiled` is NULL on failure. */
chain place_chain(keel_heap *heap, keel_tier tier, void (*last)(void), const keel_code_block *block,
                  keel_error *error);

KEEL_END_DECLS

#endif
