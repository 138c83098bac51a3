/* Random control flow, with no structure: loops may nest, overlap, and be entered anywhere.
 *
 * Two rules keep it valid. A block's scope is at or above the scope of every jump to it, so the
 * values that it sees were made on every path. And each backward jump uses up fuel. */
#include "generator.h"

#include <keel/ir_sites.h>

enum {
    MAX_BLOCKS = 96,
    MAX_COUNTERS = 3,
    MAX_CASES = 12,
};

typedef struct block {
    keel_block handle;
    scope scope;
    bool entered;
} block;

typedef struct flow {
    generator *g;
    block blocks[MAX_BLOCKS]; /* the last is the common exit */
    uint32_t count;
    uint32_t current;
    keel_var counters[MAX_COUNTERS];
    uint32_t counter_count;
} flow;

static keel_block enter(flow *f, uint32_t index)
{
    block *b = &f->blocks[index];
    b->scope = b->entered ? common_scope(f->g, b->scope, f->g->scope) : f->g->scope;
    b->entered = true;
    return b->handle;
}

/* Mostly a near one, so that most of the function runs. */
static keel_block forward_target(flow *f)
{
    uint32_t ahead = f->count - 1 - f->current;
    uint32_t reach = ahead > 3 && !one_in(f->g->rng, 10) ? 3 : ahead;
    return enter(f, f->current + 1 + below(f->g->rng, reach));
}

/* Prefers a block that nothing enters yet. A forward one if no scope allows a backward one. */
static keel_block backward_target(flow *f)
{
    const generator *g = f->g;
    uint32_t weights[MAX_BLOCKS];
    uint32_t total = 0;
    for (uint32_t i = 0; i <= f->current; i++) {
        const block *b = &f->blocks[i];
        weights[i] = 0;
        if (common_scope(g, b->scope, g->scope) == b->scope)
            weights[i] = (b->entered ? 1U : 20U) * (f->current - i < 4 ? 8U : 1U);
        total += weights[i];
    }
    if (total == 0)
        return forward_target(f);
    block *chosen = &f->blocks[pick_weighted(g->rng, weights, f->current + 1)];
    chosen->entered = true;
    return chosen->handle;
}

static void branch_on_fuel(flow *f, keel_cond cond, keel_block (*target)(flow *f))
{
    generator *g = f->g;
    keel_var counter = f->counters[below(g->rng, f->counter_count)];
    keel_set(g->fn, counter, with_constant(g, KEEL_OP_SUB, read_variable(g, counter), 1));
    keel_value left = read_variable(g, counter);
    keel_value zero = constant(g, KEEL_I32, 0);
    keel_branch(g->fn, cond, left, zero, target(f));
}

static void branch(flow *f, keel_block (*target)(flow *f))
{
    generator *g = f->g;
    if (one_in(g->rng, 8)) {
        keel_type type = pick_type(g, keel_conds[KEEL_ADD_OVERFLOWS].types);
        keel_op op = (keel_op)below(g->rng, KEEL_OP_MUL + 1);
        keel_value a = operand(g, type);
        keel_value b = operand(g, type);
        place_result(g, made(g, keel_checked(g->fn, op, a, b, target(f))));
        return;
    }
    if (one_in(g->rng, 3)) {
        comparison c = random_comparison(g);
        keel_branch(g->fn, c.cond, c.a, c.b, target(f));
        return;
    }
    keel_value test = random_test(g);
    bool if_holds = one_in(g->rng, 2);
    (if_holds ? keel_jump_if : keel_jump_unless)(g->fn, test, target(f));
}

static void branch_backward(flow *f)
{
    if (one_in(f->g->rng, 3)) {
        branch_on_fuel(f, KEEL_LT, forward_target);
        branch(f, backward_target);
    } else {
        branch_on_fuel(f, KEEL_GE, backward_target);
    }
}

static void end_with_switch(flow *f)
{
    generator *g = f->g;
    bool loops = one_in(g->rng, 3);
    if (loops)
        branch_on_fuel(f, KEEL_LT, forward_target);
    keel_value index = operand(g, KEEL_I32);
    if (!one_in(g->rng, 5))
        index = with_constant(g, KEEL_OP_AND, index, one_in(g->rng, 2) ? 3 : 15);
    keel_block targets[MAX_CASES + 1];
    uint32_t count = below(g->rng, MAX_CASES + 1);
    for (uint32_t i = 0; i <= count; i++)
        targets[i] = loops && one_in(g->rng, 2) ? backward_target(f) : forward_target(f);
    if (one_in(g->rng, 8))
        keel_patchable_jump(g->fn, targets, count + 1);
    else
        keel_switch(g->fn, index, targets, count, targets[count]);
}

static keel_value hash_as(generator *g, keel_type type)
{
    keel_value hash = read_variable(g, g->hash);
    if (type == KEEL_I64)
        return hash;
    if (is_object_type(g, type))
        return new_object(g, hash);
    hash = binary(g, KEEL_OP_XOR, hash, with_constant(g, KEEL_OP_USHR, hash, 32));
    if (type == KEEL_I32 || type == KEEL_F32) {
        hash = unary(g, KEEL_OP_WRAP, hash);
        return type == KEEL_I32 ? hash : unary(g, KEEL_OP_S_TO_F32, hash);
    }
    if (type == KEEL_F64)
        return unary(g, KEEL_OP_S_TO_F64, hash);
    hash = unary(g, KEEL_OP_U_TO_PTR, hash);
    return type == KEEL_PTR ? hash : unary(g, KEEL_OP_BITCAST, hash);
}

static void leave(generator *g)
{
    observe_some_values(g);
    if (g->index == 0) {
        keel_value checksum;
        keel_call(g->fn, g->program->checksum, NULL, &checksum);
        observe(g, made(g, checksum));
    } else if (g->plan->result_count == 0 || one_in(g->rng, 3)) {
        publish_hash(g);
        if (tail_call(g))
            return;
    }
    keel_value results[MAX_RESULTS];
    uint32_t carrier = below(g->rng, g->plan->result_count);
    for (uint32_t i = 0; i < g->plan->result_count; i++)
        results[i] = (i == carrier ? hash_as : operand)(g, g->plan->results[i]);
    keel_ret(g->fn, results, g->plan->result_count);
}

/* False if the block falls through instead. */
static bool terminate(flow *f)
{
    generator *g = f->g;
    switch (below(g->rng, 16)) {
    case 0:
    case 1:
    case 2:
        keel_jump(g->fn, forward_target(f));
        return true;
    case 3:
    case 4:
        branch_on_fuel(f, KEEL_LT, forward_target);
        keel_jump(g->fn, backward_target(f));
        return true;
    case 5:
    case 6:
        end_with_switch(f);
        return true;
    case 7:
        branch(f, forward_target);
        branch(f, forward_target);
        if (g->program->plan->may_trap && one_in(g->rng, 3))
            keel_trap(g->fn, KEEL_TRAP_UNREACHABLE);
        else
            leave(g);
        return true;
    default:
        return false;
    }
}

/* A narrower scope than need be lets later blocks jump back here from more places. */
static void start_block(flow *f, uint32_t index, scope entry_scope)
{
    generator *g = f->g;
    block *b = &f->blocks[index];
    if (!b->entered)
        b->scope = g->scope;
    if (one_in(g->rng, 8))
        b->scope = entry_scope;
    else if (index > 0 && one_in(g->rng, 4))
        b->scope = common_scope(g, b->scope, f->blocks[below(g->rng, index)].scope);
    f->current = index;
    keel_block_start(g->fn, b->handle);
    enter_scope(g, b->scope);
}

static void observe_state(generator *g)
{
    bool all = !one_in(g->rng, 4);
    for (size_t type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        for (uint32_t i = 0; i < g->variable_count[type]; i++)
            if (all || one_in(g->rng, 2))
                observe(g, read_variable(g, g->variables[type][i]));
    for (uint32_t i = 0; i < g->slot_count; i++) {
        keel_value slot = made(g, keel_slot_address(g->fn, g->slots[i]));
        for (int64_t offset = 0; offset < SLOT_SIZE; offset += 8)
            observe(g, made(g, keel_load(g->fn, KEEL_I64, slot, offset)));
    }
}

static const struct {
    statement *make; /* NULL for the two kinds of branch, which come first */
    uint32_t weight;
} kinds[] = {
    {NULL, 4},
    {NULL, 4},
    {arithmetic, 20},
    {comparison_value, 3},
    {selection, 5},
    {scaled_sum, 2},
    {variable_read, 4},
    {variable_write, 4},
    {variable_update, 8},
    {variable_rotation, 3},
    {burst, 1},
    {load, 5},
    {store, 5},
    {conditional_trap, 1},
    {function_call, 4},
    {host_call, 2},
    {observe_some_values, 2},
    {atomic, 2},
    {rare_path, 2},
    {safepoint, 3},
    {derived_pointer, 3},
    {patch_site, 1},
    {guard, 2},
    {conditional_throw, 3},
};

static void add_statements(flow *f, const uint32_t *weights, uint32_t count)
{
    for (; count > 0; count--) {
        uint32_t kind = pick_weighted(f->g->rng, weights, KEEL_COUNT(kinds));
        if (kinds[kind].make)
            kinds[kind].make(f->g);
        else if (kind == 0)
            branch(f, forward_target);
        else
            branch_backward(f);
    }
}

static uint32_t block_length(const flow *f)
{
    return below(f->g->rng, 2 * f->g->plan->statements / (f->count - 1) + 2);
}

static void add_tangle(flow *f, const uint32_t *weights)
{
    generator *g = f->g;
    scope entry_scope = g->scope;
    enter(f, 0);
    for (uint32_t i = 0; i + 1 < f->count; i++) {
        start_block(f, i, entry_scope);
        add_statements(f, weights, block_length(f));
        if (!terminate(f)) {
            enter(f, i + 1);
        } else if (one_in(g->rng, 8)) {
            /* This never runs, though it is in the same block. */
            scope live = g->scope;
            add_statements(f, weights, 2);
            enter_scope(g, live);
        }
    }
}

/* Blocks that run from the last to the first, so that an analysis needs a round for each. */
static void add_descent(flow *f, uint32_t *weights)
{
    generator *g = f->g;
    scope entry_scope = g->scope;
    weights[0] = weights[1] = 0;
    for (uint32_t i = 0; i < f->count; i++)
        enter(f, i);
    keel_jump(g->fn, f->blocks[f->count - 2].handle);
    for (uint32_t i = 0; i + 1 < f->count; i++) {
        start_block(f, i, entry_scope);
        add_statements(f, weights, block_length(f));
        keel_jump(g->fn, f->blocks[(i ? i : f->count) - 1].handle);
    }
}

void generate_blocks(generator *g)
{
    static const uint32_t emphases[] = {0, 1, 1, 1, 4};
    static const uint32_t block_sizes[] = {2, 4, 8, 30};
    uint32_t weights[KEEL_COUNT(kinds)];
    for (uint32_t i = 0; i < KEEL_COUNT(kinds); i++)
        weights[i] = kinds[i].weight * ONE_OF(g->rng, emphases);

    flow f = {.g = g, .count = 2 + g->plan->statements / ONE_OF(g->rng, block_sizes)};
    if (f.count > MAX_BLOCKS)
        f.count = MAX_BLOCKS;
    for (uint32_t i = 0; i < f.count; i++)
        f.blocks[i].handle = one_in(g->rng, 6) ? keel_cold_block_new(g->fn) : keel_block_new(g->fn);
    f.counter_count = 1 + below(g->rng, MAX_COUNTERS);
    for (uint32_t i = 0; i < f.counter_count; i++) {
        f.counters[i] = keel_var_new(g->fn, KEEL_I32);
        keel_set(g->fn, f.counters[i], constant(g, KEEL_I32, g->plan->fuel / f.counter_count));
    }

    scope entry_scope = g->scope;
    if (one_in(g->rng, 12))
        add_descent(&f, weights);
    else
        add_tangle(&f, weights);
    start_block(&f, f.count - 1, entry_scope);
    observe_state(g);
    leave(g);
}
