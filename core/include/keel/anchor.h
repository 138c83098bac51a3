/* The anchor: where the generated and interpreted frames of one stack are found. */
#ifndef KEEL_ANCHOR_H
#define KEEL_ANCHOR_H

#include <keel/base.h>

/* One entry from C into a function of any tier. The code generator owns the record. */
typedef struct keel_activation keel_activation;

/* Keep one for each stack that runs Keel's code. All zeros is a stack with no such frames. */
typedef struct keel_anchor {
    /* The generated frame that last left for C through keel_call_out. Code writes these two. */
    uintptr_t exit_sp;
    uintptr_t exit_pc;
    uintptr_t exit_link; /* and on a machine with register windows, that frame's link register */
    keel_activation *innermost;
} keel_anchor;

#endif
