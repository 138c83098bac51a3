/* Entering a function of any tier from C, catching its traps, and walking its frames.
 *
 * Any number of threads may invoke at once. An invocation and an anchor are the caller's, and are
 * for one thread at a time. A call that takes no error cannot fail. */
#ifndef KEEL_INVOKE_H
#define KEEL_INVOKE_H

#include <keel/anchor.h>
#include <keel/code.h>

KEEL_BEGIN_DECLS

/* Has the fault dispatcher (keel/fault.h) turn the traps of this heap's code into results, until
 * the heap is freed. keel_invoke does this itself; call it to choose the moment. Fails as
 * keel_fault_listen does. */
KEEL_API keel_status keel_heap_catch_traps(keel_heap *heap, keel_error *error);

/* A value travels as its bits, zero-extended to 64. */
typedef struct keel_invocation {
    keel_addr function;   /* one that keel_export named */
    const uint64_t *args; /* as many as its signature has */
    uint64_t *results;
    uint64_t *pins;      /* its compiler's pin_count, updated on return; NULL for zeros */
    keel_anchor *anchor; /* of the running stack; NULL if nothing will walk or raise */
    keel_cause cause;    /* out: why it trapped, or KEEL_TRAP_NONE */
    keel_addr trap_pc;   /* out: where, for keel_heap_lookup; 0 after keel_raise */
    /* keel_visit_stack updates the refs in `args` too, so that they can be used afterwards. Results
     * need no such care: they are stored after the last safepoint. */
    bool holds_args;
} keel_invocation;

/* Calls the function on the running stack. A trap abandons its frames and gives KEEL_TRAPPED.
 * KEEL_INVALID if no exported function of the heap starts there. The first call on a heap or a
 * thread may fail as keel_heap_catch_traps and keel_fault_prepare_thread do. In a simulator it may
 * fail as keel_sim_call does. */
KEEL_API keel_status keel_invoke(keel_heap *heap, keel_invocation *invocation, keel_error *error);

/* From a host function that invoked code has called: ends the anchor's innermost invocation as if
 * it had trapped. The C frames in between are abandoned, as by longjmp. */
KEEL_API __attribute__((noreturn)) void keel_raise(keel_anchor *anchor, keel_cause cause);

/* False stops the walk. */
typedef bool keel_frame_visitor(const keel_function_info *function, keel_addr pc, void *user);

/* Visits the frames of every invocation on the anchor, innermost first, across the C frames between
 * them. Each must have left for C through keel_call_out. `function` lasts for the visit. */
KEEL_API void keel_walk(const keel_anchor *anchor, keel_frame_visitor *visit, void *user);

KEEL_END_DECLS

#endif
