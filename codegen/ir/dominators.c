/* Finds dominators by Lengauer and Tarjan's method, with path compression. */
#include "ir/dominators.h"

/* Lists are linked by index plus one, and vertices are numbered from 1, so 0 is always "none". */
typedef struct node {
    uint32_t first_out; /* the search uses this list up */
    uint32_t first_in;
    uint32_t vertex;
} node;

typedef struct edge_links {
    uint32_t next_out;
    uint32_t next_in;
} edge_links;

/* A node that can be reached, by its place in the depth-first search. */
typedef struct vertex {
    uint32_t node;
    uint32_t parent;
    uint32_t semi;
    uint32_t idom;
    uint32_t ancestor; /* in the forest of the vertices that are done */
    uint32_t least;    /* the one with the least semi, from here to just below `ancestor` */
    uint32_t below;    /* the way back down, during a compression */
    uint32_t bucket;   /* those whose semi this is */
    uint32_t next_in_bucket;
    uint32_t next_free; /* the part of its subtree that no child has taken */
} vertex;

typedef struct search {
    const keel_edge *edges;
    node *nodes;
    edge_links *links;
    vertex *vertices;
    uint32_t count;
} search;

static void link_edges(search *s, uint32_t edge_count)
{
    for (uint32_t i = 0; i < edge_count; i++) {
        node *from = &s->nodes[s->edges[i].from];
        node *to = &s->nodes[s->edges[i].to];
        s->links[i] = (edge_links){from->first_out, to->first_in};
        from->first_out = i + 1;
        to->first_in = i + 1;
    }
}

static uint32_t discover(search *s, uint32_t found, uint32_t parent)
{
    uint32_t v = ++s->count;
    s->nodes[found].vertex = v;
    s->vertices[v] = (vertex){.node = found, .parent = parent, .semi = v, .least = v};
    return v;
}

static void number_vertices(search *s)
{
    for (uint32_t v = discover(s, 0, 0); v;) {
        node *at = &s->nodes[s->vertices[v].node];
        if (!at->first_out) {
            v = s->vertices[v].parent;
            continue;
        }
        uint32_t edge = at->first_out - 1;
        at->first_out = s->links[edge].next_out;
        if (!s->nodes[s->edges[edge].to].vertex)
            v = discover(s, s->edges[edge].to, v);
    }
}

/* The vertex with the least semi between `start` and its root. Shortens that path to one step. */
static uint32_t evaluate(vertex *all, uint32_t start)
{
    uint32_t v = start;
    while (all[all[v].ancestor].ancestor) {
        all[all[v].ancestor].below = v;
        v = all[v].ancestor;
    }
    while (v != start) {
        const vertex *above = &all[v];
        v = above->below;
        if (all[above->least].semi < all[all[v].least].semi)
            all[v].least = above->least;
        all[v].ancestor = above->ancestor;
    }
    return all[start].least;
}

static void find_semi(search *s, uint32_t w)
{
    vertex *all = s->vertices;
    for (uint32_t in = s->nodes[all[w].node].first_in; in; in = s->links[in - 1].next_in) {
        uint32_t from = s->nodes[s->edges[in - 1].from].vertex;
        if (!from)
            continue;
        uint32_t semi = all[evaluate(all, from)].semi;
        if (semi < all[w].semi)
            all[w].semi = semi;
    }
}

static void find_idoms(search *s)
{
    vertex *all = s->vertices;
    for (uint32_t w = s->count; w > 1; w--) {
        find_semi(s, w);
        all[w].next_in_bucket = all[all[w].semi].bucket;
        all[all[w].semi].bucket = w;

        uint32_t parent = all[w].parent;
        all[w].ancestor = parent;
        for (uint32_t v = all[parent].bucket; v; v = all[v].next_in_bucket) {
            uint32_t least = evaluate(all, v);
            all[v].idom = all[least].semi < all[v].semi ? least : parent;
        }
        all[parent].bucket = 0;
    }
    for (uint32_t w = 2; w <= s->count; w++)
        if (all[w].idom != all[w].semi)
            all[w].idom = all[all[w].idom].idom;
}

/* A vertex comes after its dominator, so two sweeps take the place of a walk over the tree. */
static void measure_subtrees(const search *s, keel_subtree *subtrees)
{
    vertex *all = s->vertices;
    for (uint32_t v = s->count; v > 1; v--)
        subtrees[all[all[v].idom].node].count += ++subtrees[all[v].node].count;
    subtrees[0].count++;

    for (uint32_t v = 1; v <= s->count; v++) {
        keel_subtree *own = &subtrees[all[v].node];
        own->first = all[all[v].idom].next_free;
        all[all[v].idom].next_free += own->count;
        all[v].next_free = own->first + 1;
    }
}

keel_subtree *keel_dominators(const keel_graph *graph, const keel_allocator *allocator)
{
    uint64_t node_count = graph->node_count;
    uint64_t size = node_count * (sizeof(keel_subtree) + sizeof(node)) +
                    (node_count + 1) * sizeof(vertex) +
                    (uint64_t)graph->edges.count * sizeof(edge_links);
    keel_subtree *subtrees = size == (size_t)size ? keel_allocate(allocator, (size_t)size) : NULL;
    if (!subtrees)
        return NULL;

    search s = {.edges = graph->edges.items, .nodes = (node *)(subtrees + node_count)};
    s.vertices = (vertex *)(s.nodes + node_count);
    s.links = (edge_links *)(s.vertices + node_count + 1);
    link_edges(&s, graph->edges.count);
    number_vertices(&s);
    find_idoms(&s);
    measure_subtrees(&s, subtrees);
    return subtrees;
}
