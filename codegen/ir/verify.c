/* Checks that each value is made on every path to its uses.
 *
 * A branch may leave a block in the middle, so the graph's nodes are stretches of blocks: node n
 * starts block n, and what follows each branch is a further node. */
#include "ir/verify.h"

#include "ir/dominators.h"

typedef struct place {
    uint32_t node;
    uint32_t block;
} place;

typedef struct use {
    keel_name value;
    place at;
} use;

typedef struct verifier {
    keel_fn *fn;
    keel_graph graph;
    KEEL_ARRAY(use) uses; /* in another node than the one that makes the value */
    place *made;          /* by name; the zeros of a parameter are the function's entry */
    place here;
    bool out_of_memory;
} verifier;

static void note_edge(verifier *v, uint32_t to)
{
    if (!KEEL_PUSH(v->fn->allocator, v->graph.edges, (keel_edge){v->here.node, to}))
        v->out_of_memory = true;
}

/* The builder hands a value out only once it is made, so within one node all is in order. */
static void note_uses(verifier *v, const keel_name *names, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        keel_name name = names[i];
        if (v->fn->names.items[name].kind != KEEL_NAME_SHARED)
            continue;
        uint32_t maker = v->made[name].node;
        if (maker != 0 && maker != v->here.node &&
            !KEEL_PUSH(v->fn->allocator, v->uses, (use){name, v->here}))
            v->out_of_memory = true;
    }
}

static void note_list(verifier *v, const keel_insn *insn)
{
    const keel_operand_list list = keel_list_of(v->fn, insn);
    note_uses(v, list.names, list.count);
    if (insn->op == KEEL_INSN_CALL)
        for (uint32_t i = 1; i < list.sig->result_count; i++)
            v->made[insn->out + i] = v->here;
}

static void note_insn(verifier *v, const keel_insn *insn)
{
    const keel_fn *fn = v->fn;
    note_uses(v, insn->in, KEEL_COUNT(insn->in));
    switch (insn->op) {
    case KEEL_INSN_SELECT:
        note_uses(v, &insn->index, 1);
        break;
    case KEEL_INSN_CALL:
    case KEEL_INSN_TAIL_CALL:
    case KEEL_INSN_RET:
        note_list(v, insn);
        break;
    case KEEL_INSN_BLOCK:
        if (insn[-1].op < KEEL_INSN_FIRST_TERMINATOR)
            note_edge(v, insn->index);
        v->here = (place){insn->index, insn->index};
        break;
    case KEEL_INSN_BRANCH:
    case KEEL_INSN_ENTRY:
        note_edge(v, insn->index);
        note_edge(v, v->graph.node_count);
        v->here.node = v->graph.node_count++;
        break;
    case KEEL_INSN_JUMP:
        note_edge(v, insn->index);
        break;
    case KEEL_INSN_SWITCH: {
        const uint32_t *list = &fn->lists.items[insn->index];
        for (uint32_t i = 0; i <= list[0]; i++)
            note_edge(v, list[1 + i]);
        break;
    }
    default:
        break;
    }
    v->made[insn->out] = v->here;
}

/* False when memory runs out. */
static bool check_uses(const verifier *v)
{
    keel_subtree *subtrees = keel_dominators(&v->graph, v->fn->allocator);
    if (!subtrees)
        return false;
    for (uint32_t i = 0; i < v->uses.count; i++) {
        use used = v->uses.items[i];
        place made = v->made[used.value];
        if (keel_dominates(subtrees, made.node, used.at.node))
            continue;
        keel_fn_fail(v->fn, KEEL_INVALID,
                     "value %u (%s) is made in block %u, but a path reaches its use in block %u "
                     "without making it",
                     used.value, keel_type_name(v->fn->names.items[used.value].type), made.block,
                     used.at.block);
        break;
    }
    keel_release(v->fn->allocator, subtrees);
    return true;
}

void keel_verify_dominance(keel_fn *fn)
{
    verifier v = {.fn = fn, .graph.node_count = fn->blocks.count};
    v.made = keel_allocate(fn->allocator, fn->names.count * sizeof(place));
    v.out_of_memory = !v.made;
    for (uint32_t i = 1; i < fn->insns.count && !v.out_of_memory; i++)
        note_insn(&v, &fn->insns.items[i]);
    if (v.out_of_memory || (v.uses.count && !check_uses(&v)))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory");
    keel_release(fn->allocator, v.made);
    keel_release(fn->allocator, v.uses.items);
    keel_release(fn->allocator, v.graph.edges.items);
}
