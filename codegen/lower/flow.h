/* The fast tier's analysis, from the builder's segments: the loops, and what is live where. */
#ifndef KEEL_LOWER_FLOW_H
#define KEEL_LOWER_FLOW_H

#include "ir/uses.h"

/* The segments from a block to the last jump back to it. Loops only ever guide choices. */
typedef struct keel_loop {
    keel_live touches;
    keel_live writes;
    keel_live known_live; /* its block's sets, as its jumps back last saw them */
    keel_live known_wanted;
    const keel_segment *first;
    const keel_segment *last;
    uint32_t outer; /* the loop that it is in, or 0 */
    uint32_t state; /* for the emitting pass: the one at its start */
    bool calls;
    bool has_inner;
} keel_loop;

typedef struct keel_node {
    keel_live live_in;
    keel_live wanted; /* of those, the ones that some path reads before it makes a call */
    uint32_t loop;    /* that it starts, or 0 */

    /* For the emitting pass: see lower/edges.c. */
    uint32_t state;
    keel_label loop_label;
    keel_label case_label;
    const keel_segment *last_switch;
} keel_node;

typedef struct keel_flow {
    KEEL_ARRAY(keel_node) nodes; /* by block */
    KEEL_ARRAY(keel_loop) loops; /* loop 0 stands for none */
} keel_flow;

/* Fills in the segments' live sets too. False when memory runs out. */
bool keel_flow_analyse(keel_flow *flow, keel_fn *fn);
void keel_flow_release(keel_flow *flow, const keel_allocator *allocator);

#endif
