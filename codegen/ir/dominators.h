/* Dominators of a graph: `a` dominates `b` when every path from node 0 to `b` leads through `a`. */
#ifndef KEEL_IR_DOMINATORS_H
#define KEEL_IR_DOMINATORS_H

#include <keel/alloc.h>

typedef struct keel_edge {
    uint32_t from;
    uint32_t to;
} keel_edge;

typedef struct keel_graph {
    KEEL_ARRAY(keel_edge) edges;
    uint32_t node_count; /* at least 1 */
} keel_graph;

/* A node's subtree in a preorder of the dominator tree. It is empty if no path reaches the node. */
typedef struct keel_subtree {
    uint32_t first;
    uint32_t count;
} keel_subtree;

/* A subtree for each node, in O(edges log nodes) and without recursion. The caller releases the
 * array. NULL when memory runs out. */
keel_subtree *keel_dominators(const keel_graph *graph, const keel_allocator *allocator);

/* Every node dominates one that no path reaches. */
KEEL_INLINE bool keel_dominates(const keel_subtree *subtrees, uint32_t a, uint32_t b)
{
    return subtrees[b].count == 0 || subtrees[b].first - subtrees[a].first < subtrees[a].count;
}

#endif
