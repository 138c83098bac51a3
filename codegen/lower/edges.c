/* Makes the paths into a block agree on where each live name is.
 *
 * The first edge to a block gives it its state, and so costs nothing. Later edges move, load and
 * store to match. Until the block is emitted its state can still be relaxed in ways that the
 * earlier edges satisfy: a register may become dirty, and a clean one may be given up. A loop has
 * a second label, after the code that brings its own names into registers. */
#include "lower/edges.h"

#include "emit/moves.h"

enum {
    GROUP = 16
};

void keel_store_untracked(keel_fast *f)
{
    KEEL_EACH_BIT(reg, keel_used(f) & f->dirty)
        if (f->bits[reg] == KEEL_BIT_UNTRACKED)
            keel_clean(f, KEEL_BIT(reg));
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Gathers the top bit of each byte. With it, the next two test 8 of a state's bytes at once. */
KEEL_INLINE uint64_t top_bits(uint64_t bytes)
{
    return (bytes & EACH_BYTE(0x80)) * UINT64_C(0x0002040810204081) >> 56;
}

KEEL_INLINE uint64_t equal_bytes(const uint8_t *a, const uint8_t *b)
{
    return top_bits(EACH_BYTE(0x80) -
                    (keel_read(a, 8, KEEL_LITTLE_ENDIAN) ^ keel_read(b, 8, KEEL_LITTLE_ENDIAN)));
}

KEEL_INLINE uint64_t untracked_bytes(const uint8_t *bits)
{
    return top_bits(keel_read(bits, 8, KEEL_LITTLE_ENDIAN) + EACH_BYTE(0x80 - KEEL_TRACKED_BITS));
}

/* The registers among `regs` that hold the same name in both. It takes them in whole groups: a loop
 * over just those is shorter, but its end is mispredicted. */
KEEL_INLINE keel_regs agreeing(const uint8_t *a, const uint8_t *b, keel_regs regs)
{
    keel_regs same = 0;
    for (uint32_t first = 0; first == 0 || (first < 64 && regs >> first); first += GROUP)
        same |= (equal_bytes(a + first, b + first) | equal_bytes(a + first + 8, b + first + 8) << 8)
                << first;
    return same & regs;
}

/* The registers that an edge does not carry: those whose names have no bit, or are among the
 * `present` ones but not the `live`. */
KEEL_INLINE keel_regs left_behind(const keel_fast *f, keel_live present, keel_live live)
{
    keel_regs regs = 0;
    for (uint32_t first = 0; first == 0 || (first < 64 && keel_used(f) >> first); first += GROUP)
        regs |= (untracked_bytes(f->bits + first) | untracked_bytes(f->bits + first + 8) << 8)
                << first;
    KEEL_EACH_PADDED(bit, present & ~live,
                     regs |= KEEL_BIT(keel_place_of(f, f->fn->tracked[bit])->reg))
    return regs;
}

/* Records the state as it is now, for an edge to `node`, past the end of f->states. It is kept
 * only if the count is then raised. There is always room for two. */
KEEL_INLINE keel_state *snapshot(keel_fast *f, const keel_node *node, keel_live present)
{
    keel_state *state = &f->states.items[f->states.count];
    state->used = keel_used(f) & ~left_behind(f, present, node->live_in);
    state->dirty = f->dirty & state->used;
    memcpy(state->bits, f->bits, sizeof state->bits);
    return state;
}

/* Keeps the last snapshot, and returns its index. */
KEEL_INLINE uint32_t keep_snapshot(keel_fast *f)
{
    if (KEEL_RESERVE(f->unit->allocator, f->states, 3))
        return f->states.count++;
    keel_unit_out_of_memory(f->unit);
    return 0;
}

static void adopt(keel_fast *f, const keel_state *state)
{
    const keel_regs same = agreeing(f->bits, state->bits, keel_used(f) & state->used);
    keel_drop(f, keel_used(f) & ~same);
    KEEL_EACH_PADDED(reg, state->used & ~same,
                     keel_hold(f, f->fn->tracked[state->bits[reg]], (keel_reg)reg))
    f->dirty = state->dirty;
}

/* Emits the code that turns one state into the other. */
static void conform(keel_fast *f, const keel_state *from, keel_state *to, bool can_relax)
{
    const keel_regs same = agreeing(from->bits, to->bits, from->used & to->used);
    keel_reg where[64];
    keel_live elsewhere = 0;
    KEEL_EACH_PADDED(reg, from->used & ~same, where[from->bits[reg]] = (keel_reg)reg,
                     elsewhere |= KEEL_BIT(from->bits[reg]))

    const keel_regs may_be_dirty = can_relax ? to->used : to->dirty;
    keel_regs carried = from->dirty & same & may_be_dirty;
    keel_regs loads = 0;
    keel_moves moves;
    moves.pending = 0;
    to->dirty |= carried;
    KEEL_EACH_BIT(reg, to->used & ~same) {
        if (!keel_has_bit(elsewhere, to->bits[reg])) {
            loads |= KEEL_BIT(reg);
            continue;
        }
        const keel_reg source = where[to->bits[reg]];
        const keel_regs stays_dirty = from->dirty >> source & may_be_dirty >> reg & 1U;
        keel_add_move(&moves, (keel_reg)reg, source);
        carried |= stays_dirty << source;
        to->dirty |= stays_dirty << reg;
    }

    KEEL_EACH_BIT(reg, from->dirty & ~carried)
        keel_store_name(f, f->fn->tracked[from->bits[reg]], (keel_reg)reg);
    if (moves.pending)
        keel_emit_moves(&f->buffer, &f->rules, &moves);
    KEEL_EACH_BIT(reg, loads)
        keel_load_name(f, f->fn->tracked[to->bits[reg]], (keel_reg)reg);
}

KEEL_INLINE keel_node *node_of(const keel_fast *f, uint32_t block)
{
    return &f->flow.nodes.items[block];
}

/* Whether the block is yet to be emitted. */
KEEL_INLINE bool is_ahead(const keel_fast *f, uint32_t block)
{
    return f->buffer.labels.items[f->first_label.index + block].offset == KEEL_UNBOUND;
}

KEEL_INLINE keel_label label_of(const keel_fast *f, uint32_t block)
{
    const uint32_t loop_label = node_of(f, block)->loop_label.index;
    return (keel_label){KEEL_CHOOSE(loop_label, loop_label, f->first_label.index + block)};
}

/* Gives up the clean registers among `missing` whose names would be loaded for nothing: they are in
 * memory here, and no loop is about to use them. */
static void give_up(const keel_fast *f, const keel_node *node, keel_state *to, keel_regs missing)
{
    const keel_loop *loop = &f->flow.loops.items[f->loop];
    const keel_live worth_loading = node->wanted & loop->touches;
    KEEL_EACH_BIT(reg, missing & ~to->dirty) {
        const uint8_t bit = to->bits[reg];
        if (!keel_has_bit(worth_loading, bit) &&
            keel_place_of(f, f->fn->tracked[bit])->reg == KEEL_NO_REG)
            to->used &= ~KEEL_BIT(reg);
    }
}

/* Whether an edge from here to the block needs no code. If it needs some, the last snapshot is its.
 */
static bool is_free_edge(keel_fast *f, uint32_t block)
{
    keel_node *node = node_of(f, block);
    const keel_state *from = snapshot(f, node, f->segment->live_out);
    if (!node->state) {
        node->state = keep_snapshot(f);
        return true;
    }
    keel_state *to = &f->states.items[node->state];
    const keel_regs same = agreeing(f->bits, to->bits, from->used & to->used);
    const keel_regs relaxed = KEEL_CHOOSE(is_ahead(f, block), UINT64_MAX, 0);
    to->dirty |= from->dirty & same & relaxed;
    if (to->used & ~same & ~to->dirty & relaxed)
        give_up(f, node, to, to->used & ~same);
    return !((to->used & ~same) | (from->dirty & ~(same & to->dirty)));
}

/* Emits the code of an edge, from the state at `from`. */
static void cross(keel_fast *f, uint32_t from, uint32_t block)
{
    conform(f, &f->states.items[from], &f->states.items[node_of(f, block)->state],
            is_ahead(f, block));
}

static void set_aside(keel_fast *f, keel_aside aside)
{
    if (!KEEL_PUSH(f->unit->allocator, f->asides, aside))
        keel_unit_out_of_memory(f->unit);
}

/* For an edge whose code cannot go in line. */
static keel_label set_edge_aside(keel_fast *f, uint32_t block)
{
    const keel_label label = keel_buffer_label(&f->buffer);
    set_aside(f, (keel_aside){.label = label, .block = block, .state = keep_snapshot(f)});
    return label;
}

keel_label keel_trap_label(keel_fast *f, keel_cause cause)
{
    const keel_label label = keel_buffer_label(&f->buffer);
    set_aside(f, (keel_aside){.label = label, .cause = cause, .position = f->position});
    return label;
}

void keel_lower_position(keel_fast *f, uint32_t position)
{
    if (KEEL_LIKELY(position == f->position))
        return;
    f->position = position;
    keel_note_position(&f->buffer, position);
}

void keel_end_path(keel_fast *f)
{
    const uint32_t position = f->position;
    f->reachable = false;
    for (uint32_t i = 0; i < f->asides.count; i++) {
        const keel_aside *aside = &f->asides.items[i];
        keel_buffer_bind(&f->buffer, aside->label);
        if (aside->cause != KEEL_TRAP_NONE) {
            keel_lower_position(f, aside->position);
            if (f->frame.checks_stack && aside->label.index == f->frame.overflow.index)
                keel_buffer_note(&f->buffer, KEEL_NOTE_DEPTH, f->buffer.cursor,
                                 f->frame.overflow_depth);
            f->target->trap(&f->buffer, aside->cause);
            continue;
        }
        cross(f, aside->state, aside->block);
        f->target->jump(&f->buffer, label_of(f, aside->block));
    }
    f->asides.count = 0;
    keel_lower_position(f, position);
}

/* Emits an edge's code in line, and returns whether there was any. */
KEEL_INLINE bool go_to(keel_fast *f, uint32_t block)
{
    keel_clean_untracked(f);
    if (is_free_edge(f, block))
        return false;
    cross(f, f->states.count, block);
    return true;
}

void keel_fix_state(keel_fast *f, uint32_t block)
{
    keel_node *node = node_of(f, block);
    if (node->state)
        return;
    if (f->reachable) {
        go_to(f, block);
    } else {
        f->states.items[f->states.count] = f->states.items[0];
        node->state = keep_snapshot(f);
    }
}

void keel_lower_jump(keel_fast *f, uint32_t block)
{
    go_to(f, block);
    f->target->jump(&f->buffer, label_of(f, block));
}

KEEL_INLINE void run_on(keel_fast *f)
{
    const keel_segment *next = f->segment + 1;
    KEEL_EACH_PADDED(bit, f->segment->live_out & ~next->live_in,
                     keel_forget(f, f->fn->tracked[bit]))
    keel_enter_segment(f, next);
}

/* The entry's own code comes last. Its block is only given the state that it will bring. */
void keel_lower_other_entry(keel_fast *f, uint32_t block)
{
    keel_fix_state(f, block);
    run_on(f);
}

void keel_lower_branch(keel_fast *f, keel_test test, uint32_t block)
{
    keel_buffer *b = &f->buffer;
    if (KEEL_LIKELY(is_free_edge(f, block))) {
        f->target->branch(b, test, label_of(f, block));
    } else if (is_ahead(f, block)) {
        f->target->branch(b, test, set_edge_aside(f, block));
    } else {
        /* A jump back is likely, so its code goes in line and the way out jumps over it. */
        const keel_label out = keel_buffer_label(b);
        test.cond = keel_cond_negate(test.cond, test.type);
        f->target->branch(b, test, out);
        cross(f, f->states.count, block);
        f->target->jump(b, label_of(f, block));
        keel_buffer_bind(b, out);
    }
    run_on(f);
}

static keel_label case_label(keel_fast *f, uint32_t block)
{
    keel_node *node = node_of(f, block);
    if (node->last_switch != f->segment) {
        node->last_switch = f->segment;
        node->case_label = is_free_edge(f, block) ? label_of(f, block) : set_edge_aside(f, block);
    }
    return node->case_label;
}

void keel_lower_switch(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *list = f->fn->lists.items + insn->index;
    const uint32_t count = list[0];
    const uint32_t *uses = keel_take_uses(f, 1);
    if (!KEEL_RESERVE(f->unit->allocator, f->cases, count)) {
        keel_unit_out_of_memory(f->unit);
        return;
    }
    keel_clean_untracked(f);
    const keel_reg index = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], uses[0]);
    const keel_reg copy = keel_pick(f, f->regs_of[KEEL_I32], KEEL_BIT(index), 0);

    const keel_test is_past = {KEEL_UGE, KEEL_I32, index, KEEL_NO_REG, count};
    f->target->branch(&f->buffer, is_past, case_label(f, list[1]));
    for (uint32_t i = 0; i < count; i++)
        f->cases.items[i] = case_label(f, list[2 + i]);
    keel_emit_move(&f->buffer, &f->rules, copy, index);
    f->target->jump_table(&f->buffer, copy, f->cases.items, count);
}

/* Asks the names that the loop starts with to keep to their registers, or stops asking. */
static void suggest_homes(keel_fast *f, bool suggests)
{
    const keel_state *start = &f->states.items[f->flow.loops.items[f->loop].state];
    KEEL_EACH_PADDED(reg, start->used,
                     keel_place_of(f, f->fn->tracked[start->bits[reg]])->hint =
                         suggests ? (keel_reg)reg : KEEL_NO_REG)
    f->homes = start->used;
}

void keel_leave_loops(keel_fast *f)
{
    const keel_loop *loops = f->flow.loops.items;
    for (; f->segment > loops[f->loop].last; f->loop = loops[f->loop].outer)
        suggest_homes(f, false);
    suggest_homes(f, true);
}

static void enter_loop(keel_fast *f, keel_node *node)
{
    keel_clean_untracked(f);
    keel_state *start = snapshot(f, node, 0);
    keel_state *before = start + 1;
    *before = *start;
    keel_plan_loop(f, node, start);
    conform(f, before, start, false);
    adopt(f, start);

    keel_loop *loop = &f->flow.loops.items[node->loop];
    loop->state = node->state = keep_snapshot(f);
    loop->outer = f->loop;
    f->loop = node->loop;
    suggest_homes(f, true);

    node->loop_label = keel_buffer_label(&f->buffer);
    if (!loop->has_inner && !loop->calls)
        keel_buffer_align(&f->buffer, f->target->loop_alignment);
    keel_buffer_bind(&f->buffer, node->loop_label);
}

void keel_lower_block(keel_fast *f, uint32_t block)
{
    keel_node *node = node_of(f, block);
    /* State 0 is empty, which is right for a block that nothing has led to yet. */
    if (!f->reachable || (node->state && go_to(f, block))) {
        adopt(f, &f->states.items[node->state]);
    } else if (node->state) {
        const keel_state *state = &f->states.items[node->state];
        keel_drop(f, keel_used(f) & ~state->used);
        f->dirty = state->dirty;
    }
    keel_buffer_bind(&f->buffer, (keel_label){f->first_label.index + block});
    f->reachable = true;
    keel_enter_segment(f, &f->fn->segments.items[f->fn->blocks.items[block].segment]);
    if (KEEL_UNLIKELY(node->loop))
        enter_loop(f, node);
}
