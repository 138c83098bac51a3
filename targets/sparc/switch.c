/* The routines that ctx needs when SPARC is the host, besides the switch in switch_stubs.S. */
#include "machine.h"

#include <keel/host_ctx.h>

/* In switch_stubs.S. It cannot be called from C. */
void keel_sparc_start_thread(void);

/* Looks like a suspended thread to the switch. */
typedef struct first_frame {
    keel_ctx_entry *entry; /* %l0 */
    void *arg;             /* %l1 */
    uintptr_t rest_of_window[SPARC_WINDOW_WORDS - 2];
    uintptr_t struct_address;
    uintptr_t resume;
    uintptr_t homes[6];
} first_frame;

_Static_assert(sizeof(first_frame) % KEEL_TOP_ALIGNMENT == 0, "the frame's address becomes sp");

keel_ctx *keel_host_first_frame(void *top, keel_ctx_entry *entry, void *arg)
{
    first_frame *frame = (first_frame *)top - 1;
    /* A %fp of 0 ends the chain of frames. */
    *frame = (first_frame){
        .entry = entry,
        .arg = arg,
        .resume = (uintptr_t)keel_sparc_start_thread - SPARC_RETURN_SKIP,
    };
    return (keel_ctx *)frame;
}

static void *give_null(keel_ctx *from, void *a0, void *a1)
{
    (void)from;
    (void)a0;
    (void)a1;
    return NULL;
}

static void leave_handler(void *to)
{
    keel_host_abort(to, give_null, NULL, NULL);
}

/* Returning from the handler would make Linux write the windows that the full stack had no room
 * for.
 */
void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to)
{
    fault->escape = leave_handler;
    fault->escape_arg = to;
}
