/* Cuts the builder's instructions into blocks, finds the loops, and puts the blocks in order. */
#include "opt/graph.h"

/* A block as it is first found. They are numbered as they come in the function. */
typedef struct run {
    opt_range insns;
    opt_range edges; /* in the graph */
    uint32_t cases;
    uint32_t forward;  /* where its edges really lead */
    uint32_t first_in; /* plus 1, as are the links that follow it */
    uint32_t rank;     /* in reverse postorder, from 1; 0 if nothing reaches it */
    uint32_t header;   /* of the innermost loop that it is in and does not head; or 0 */
    uint32_t leader;   /* leads to the header of the outermost that has been found */
    uint32_t size;     /* of the loop that it heads, with the block before it */
    uint32_t loop;     /* that it heads */
    uint32_t place;
    uint32_t last_switch; /* the last that it is a case of, plus 1 */
    uint32_t case_edge;
    uint32_t position;
    uint8_t effects;
    bool is_cold;
} run;

typedef struct finder {
    keel_opt *o;
    run *runs;
    uint32_t *run_of; /* by the builder's block */
    keel_graph graph;
    uint32_t *next_in; /* by edge */
    keel_subtree *subtrees;
    uint32_t *order; /* the runs that are reached, by rank */
    uint32_t reached;
    uint32_t loop_count;
} finder;

static uint8_t effects_of(const keel_fn *fn, const keel_insn *insn)
{
    if (insn->op == KEEL_INSN_CALL)
        return OPT_CALLS | OPT_STORES |
               (keel_list_of(fn, insn).sig->conv != KEEL_CONV_C ? OPT_ALL_PINS : 0);
    if (KEEL_UNLIKELY(insn->out - KEEL_FIRST_PIN < KEEL_MAX_PINS))
        return (uint8_t)(1U << (insn->out - KEEL_FIRST_PIN));
    return (uint8_t)(OPT_STORES * (opt_is_store(insn->op) | (insn->op == KEEL_INSN_FENCE) |
                                   (insn->op == KEEL_INSN_ATOMIC)));
}

static run *start_run(run *open, uint32_t first, uint32_t position)
{
    open->insns.end = first;
    open[1].insns.first = first;
    open[1].position = position;
    return open + 1;
}

/* Returns how many edges there can be. */
static uint64_t cut(finder *f)
{
    const keel_fn *fn = f->o->fn;
    uint64_t cases = 0;
    uint32_t position = 0;
    run *open = f->runs;
    open->insns.first = 1;
    for (uint32_t i = 1; i < fn->insns.count; i++) {
        const keel_insn *insn = &fn->insns.items[i];
        open->effects |= effects_of(fn, insn);
        if (insn->op == KEEL_INSN_POSITION) {
            position = insn->index;
        } else if (insn->op == KEEL_INSN_BLOCK) {
            /* One that is still empty takes the label, unless it is the entry or a cold one. */
            if (open->insns.first != i || open == f->runs || open->is_cold)
                open = start_run(open, i, position);
            open->insns.first = i + 1;
            open->is_cold = fn->blocks.items[insn->index].is_cold;
            f->run_of[insn->index] = (uint32_t)(open - f->runs);
        } else if (insn->op > KEEL_INSN_BLOCK) {
            f->o->has_cold_blocks |= insn->op == KEEL_INSN_TRAP;
            cases += insn->op == KEEL_INSN_SWITCH ? fn->lists.items[insn->index] : 0;
            open = start_run(open, i + 1, position);
        }
    }
    f->graph.node_count = (uint32_t)(open - f->runs);
    return 2 * (uint64_t)f->graph.node_count + cases;
}

/* A run that only jumps forwards is passed over. */
static void pass_over_jumps(const finder *f)
{
    const keel_insn *insns = f->o->fn->insns.items;
    for (uint32_t i = f->graph.node_count; i--;) {
        run *r = &f->runs[i];
        const keel_insn *only = &insns[r->insns.first];
        const bool only_jumps =
            opt_size(r->insns) == 1 && only->op == KEEL_INSN_JUMP && !r->is_cold;
        r->forward =
            only_jumps && f->run_of[only->index] > i ? f->runs[f->run_of[only->index]].forward : i;
    }
}

static void add_edge(finder *f, uint32_t from, uint32_t to)
{
    to = f->runs[to].forward;
    f->next_in[f->graph.edges.count] = f->runs[to].first_in;
    f->graph.edges.items[f->graph.edges.count++] = (keel_edge){from, to};
    f->runs[to].first_in = f->graph.edges.count;
}

/* Cases that go to the same block share an edge. */
static void add_cases(finder *f, uint32_t from, const uint32_t *list)
{
    keel_opt *o = f->o;
    f->runs[from].cases = opt_new_list(o, list[0] + 2);
    uint32_t *cases = o->lists.items + f->runs[from].cases;
    cases[0] = list[0];
    for (uint32_t i = 1; i <= list[0] + 1; i++) {
        run *target = &f->runs[f->runs[f->run_of[list[i]]].forward];
        if (target->last_switch != from + 1) {
            target->last_switch = from + 1;
            target->case_edge = f->graph.edges.count - f->runs[from].edges.first;
            add_edge(f, from, f->run_of[list[i]]);
        }
        cases[i] = target->case_edge;
    }
}

static void connect(finder *f)
{
    const keel_fn *fn = f->o->fn;
    for (uint32_t from = 0; from < f->graph.node_count; from++) {
        run *r = &f->runs[from];
        const keel_insn *last = &fn->insns.items[r->insns.end - 1];
        r->edges.first = f->graph.edges.count;
        if (last->op > KEEL_INSN_BLOCK && last->op <= KEEL_INSN_JUMP)
            add_edge(f, from, f->run_of[last->index]);
        if (last->op < KEEL_INSN_FIRST_TERMINATOR)
            add_edge(f, from, from + 1);
        else if (last->op == KEEL_INSN_SWITCH)
            add_cases(f, from, fn->lists.items + last->index);
        r->edges.end = f->graph.edges.count;
    }
}

/* Where a branch falls is searched last, so it comes first, as it does in the function. Of a
 * switch's cases, the first is. */
static void rank(finder *f)
{
    const uint32_t count = f->graph.node_count;
    uint32_t *stack = OPT_TAKE(f->o, uint32_t, count);
    uint32_t *searched = OPT_TAKE(f->o, uint32_t, count);
    uint32_t *end = OPT_TAKE(f->o, uint32_t, count) + count;
    f->order = end;
    f->runs[0].rank = 1;
    for (uint32_t depth = 1; depth;) {
        const uint32_t from = stack[depth - 1];
        const run *r = &f->runs[from];
        if (searched[from] == opt_size(r->edges)) {
            *--f->order = stack[--depth];
            continue;
        }
        const uint32_t nth = searched[from]++;
        const uint32_t to =
            f->graph.edges.items[r->cases ? r->edges.end - 1 - nth : r->edges.first + nth].to;
        if (!f->runs[to].rank) {
            f->runs[to].rank = 1;
            stack[depth++] = to;
        }
    }
    f->reached = (uint32_t)(end - f->order);
    for (uint32_t i = 0; i < f->reached; i++)
        f->runs[f->order[i]].rank = i + 1;
}

static uint32_t leader_of(run *runs, uint32_t start)
{
    uint32_t leader = start;
    while (runs[leader].leader)
        leader = runs[leader].leader;
    for (uint32_t at = start, next; at != leader; at = next) {
        next = runs[at].leader;
        runs[at].leader = leader;
    }
    return leader;
}

/* Takes a run, or the loop that it has already joined, into the loop of `header`. */
static void join(finder *f, uint32_t member, uint32_t header, uint32_t **top)
{
    const uint32_t leader = leader_of(f->runs, member);
    if (leader == header || !f->runs[member].rank)
        return;
    f->runs[leader].header = f->runs[leader].leader = header;
    f->runs[header].size += f->runs[leader].size ? f->runs[leader].size : 1;
    *(*top)++ = leader;
}

/* The inner loops have been found already. */
static void find_loop(finder *f, uint32_t header, uint32_t *stack)
{
    run *own = &f->runs[header];
    uint32_t *top = stack;
    bool is_header = false;
    for (uint32_t in = own->first_in; in; in = f->next_in[in - 1]) {
        const uint32_t from = f->graph.edges.items[in - 1].from;
        if (f->runs[from].rank < own->rank)
            continue;
        if (keel_dominates(f->subtrees, header, from)) {
            is_header = true;
            join(f, from, header, &top);
        } else {
            f->o->is_reducible = false;
        }
    }
    while (top != stack)
        for (uint32_t in = f->runs[*--top].first_in; in; in = f->next_in[in - 1])
            join(f, f->graph.edges.items[in - 1].from, header, &top);
    own->size += is_header ? 2 : 0;
    f->loop_count += is_header;
}

/* Each loop gets a range of places, and fills it in reverse postorder. */
static void place(finder *f)
{
    keel_opt *o = f->o;
    const uint32_t count = f->reached + f->loop_count;
    OPT_RESERVE(o, o->blocks, count);
    OPT_RESERVE(o, o->loops, f->loop_count + 1);
    o->blocks.count = count;
    o->loops.items[o->loops.count++] = (opt_loop){.end = count};
    uint32_t *next_place = OPT_TAKE(o, uint32_t, f->loop_count + 1);
    for (uint32_t i = 0; i < f->reached; i++) {
        run *r = &f->runs[f->order[i]];
        const uint32_t outer = f->runs[r->header].loop;
        const keel_subtree subtree = f->subtrees[f->order[i]];
        r->place = next_place[outer];
        next_place[outer] += r->size ? r->size : 1;
        if (r->size) {
            o->blocks.items[r->place++] =
                (opt_block){.loop = outer, .subtree = subtree, .is_reached = true};
            r->loop = o->loops.count++;
            o->loops.items[r->loop] =
                (opt_loop){.header = r->place, .end = next_place[outer], .outer = outer};
            o->loops.items[outer].has_inner = true;
            next_place[r->loop] = r->place + 1;
        }
        o->blocks.items[r->place] = (opt_block){.insns = r->insns,
                                                .cases = r->cases,
                                                .position = r->position,
                                                .is_cold = r->is_cold,
                                                .loop = r->size ? r->loop : outer,
                                                .subtree = subtree,
                                                .effects = r->effects,
                                                .is_reached = true};
    }
}

static void copy_edges(finder *f)
{
    keel_opt *o = f->o;
    OPT_RESERVE(o, o->edges, f->graph.edges.count + f->loop_count + 1);
    opt_edge *edges = o->edges.items;
    uint32_t count = 0;
    edges[count++] = (opt_edge){0};
    for (uint32_t i = 0; i < f->reached; i++) {
        const run *r = &f->runs[f->order[i]];
        if (r->size) {
            o->blocks.items[r->place - 1].edges = (opt_range){count, count + 1};
            edges[count++] = (opt_edge){.from = r->place - 1, .to = r->place, .weight = 1};
        }
        o->blocks.items[r->place].edges = (opt_range){count, count + opt_size(r->edges)};
        OPT_EACH(edge, r->edges) {
            const uint32_t to = f->graph.edges.items[edge].to;
            const bool enters = f->runs[to].size && !keel_dominates(f->subtrees, to, f->order[i]);
            const uint32_t target = f->runs[to].place - enters;
            o->blocks.items[target].is_reentered |= target <= r->place;
            edges[count++] = (opt_edge){.from = r->place, .to = target, .weight = 1};
        }
    }
    o->edges.count = count;
}

void keel_opt_link_edges(keel_opt *o)
{
    for (uint32_t b = 0; b < o->blocks.count; b++)
        opt_block_at(o, b)->first_in = opt_block_at(o, b)->in_count = 0;
    for (uint32_t b = o->blocks.count; b--;) {
        if (!opt_block_at(o, b)->is_reached)
            continue;
        OPT_EACH_OUT(o, edge, opt_block_at(o, b)) {
            opt_block *to = opt_block_at(o, edge->to);
            edge->next_in = to->first_in;
            to->first_in = (uint32_t)(edge - o->edges.items);
            to->in_count++;
        }
    }
}

static void find_dominators(finder *f)
{
    f->subtrees = OPT_TAKE(f->o, keel_subtree, f->graph.node_count);
    f->subtrees[0].count = 1;
    if (f->graph.node_count == 1)
        return;
    keel_subtree *found = keel_dominators(&f->graph, f->o->allocator);
    if (!found)
        keel_opt_out_of_memory(f->o);
    memcpy(f->subtrees, found, f->graph.node_count * sizeof *found);
    keel_release(f->o->allocator, found);
}

void keel_opt_find_blocks(keel_opt *o)
{
    finder f = {.o = o};
    f.runs = OPT_TAKE(o, run, (uint64_t)o->fn->segments.count + o->fn->blocks.count + 2);
    f.run_of = OPT_TAKE(o, uint32_t, o->fn->blocks.count);
    const uint64_t most_edges = cut(&f);
    f.graph.edges.items = OPT_TAKE(o, keel_edge, most_edges);
    f.next_in = OPT_TAKE(o, uint32_t, most_edges);
    pass_over_jumps(&f);
    connect(&f);
    rank(&f);
    find_dominators(&f);

    uint32_t *stack = OPT_TAKE(o, uint32_t, f.reached);
    o->is_reducible = true;
    for (uint32_t i = f.reached; i--;)
        find_loop(&f, f.order[i], stack);
    place(&f);
    copy_edges(&f);
    keel_opt_link_edges(o);
}
