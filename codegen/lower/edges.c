/* Makes the paths into a block agree on where each live name is.
 *
 * The first edge to a block gives it its state, and so costs nothing. Later edges move, load and
 * store to match. Until the block is emitted its state can still be relaxed in ways that the
 * earlier edges satisfy: a register may become dirty, and a clean one may be given up. A loop has
 * a second label, after the code that brings its own names into registers. */
#include "lower/edges.h"

#include "lower/moves.h"

void keel_enter_segment(keel_fast *f, const keel_segment *segment)
{
    const keel_live mortal = KEEL_TRACKED | KEEL_BIT(KEEL_BIT_LOCAL) | KEEL_BIT(KEEL_BIT_UNTRACKED);
    const keel_live dead = KEEL_TRACKED & ~segment->live_out;
    f->segment = segment;
    f->segment_end = segment->end;
    f->dying[0] = 0;
    f->dying[1] = mortal;
    f->dying[2] = dead;
    f->dying[3] = dead | KEEL_BIT(KEEL_BIT_LOCAL);

    const keel_loop *loops = f->flow.loops.items;
    while (KEEL_UNLIKELY(f->now >= loops[f->loop].end)) {
        f->loop = loops[f->loop].outer;
        f->homes = loops[f->loop].homes;
    }
}

void keel_clean_untracked(keel_fast *f)
{
    if (KEEL_LIKELY(!f->flow.untracked_count))
        return;
    KEEL_EACH_BIT(reg, keel_used(f) & f->dirty)
        if (f->bits[reg] == KEEL_BIT_UNTRACKED)
            keel_clean(f, KEEL_BIT(reg));
}

/* The registers that hold one of `names`. */
KEEL_INLINE keel_regs holding(const keel_fast *f, keel_live names)
{
    keel_regs regs = 0;
    KEEL_EACH_BIT(reg, keel_used(f))
        regs |= (names >> f->bits[reg] & 1U) << reg;
    return regs;
}

/* Records the state as it is now, for an edge to `node`, past the end of f->states. It is kept
 * only if the count is then raised. There is always room for two. */
KEEL_INLINE keel_state *snapshot(keel_fast *f, const keel_node *node)
{
    keel_state *state = &f->states.items[f->states.count];
    state->used = holding(f, node->live_in);
    state->dirty = f->dirty & state->used;
    memcpy(state->bits, f->bits, sizeof state->bits);
    return state;
}

/* Keeps the last snapshot, and returns its index. */
static uint32_t keep_snapshot(keel_fast *f)
{
    if (KEEL_RESERVE(f->unit->allocator, f->states, 3))
        return f->states.count++;
    keel_unit_out_of_memory(f->unit);
    return 0;
}

/* Asks the names to return to these registers, for as long as the state is a goal. */
static void suggest(keel_fast *f, const keel_state *state, uint32_t until)
{
    KEEL_EACH_BIT(reg, state->used) {
        keel_place *place = keel_place_of(f, f->flow.tracked[state->bits[reg]]);
        place->hint = place->hint_until < f->now ? (keel_reg)reg : place->hint;
        place->hint_until = place->hint_until < until ? until : place->hint_until;
    }
}

static void adopt(keel_fast *f, const keel_state *state)
{
    keel_drop(f, keel_used(f));
    KEEL_EACH_BIT(reg, state->used)
        keel_hold(f, f->flow.tracked[state->bits[reg]], (keel_reg)reg);
    f->dirty = state->dirty;
}

/* The registers that hold the same name in both. */
KEEL_INLINE keel_regs agreeing(const keel_state *from, const keel_state *to)
{
    keel_regs same = 0;
    KEEL_EACH_BIT(reg, from->used & to->used)
        same |= (keel_regs)(from->bits[reg] == to->bits[reg]) << reg;
    return same;
}

/* Emits the code that turns one state into the other. */
static void conform(keel_fast *f, const keel_state *from, keel_state *to, bool can_relax)
{
    const keel_regs same = agreeing(from, to);
    keel_reg where[KEEL_TRACKED_BITS];
    keel_live elsewhere = 0;
    KEEL_EACH_BIT(reg, from->used & ~same) {
        where[from->bits[reg]] = (keel_reg)reg;
        elsewhere |= KEEL_BIT(from->bits[reg]);
    }

    const keel_regs may_be_dirty = can_relax ? to->used : to->dirty;
    keel_regs carried = from->dirty & same & may_be_dirty;
    keel_regs loads = 0;
    keel_moves moves;
    moves.pending = 0;
    to->dirty |= carried;
    KEEL_EACH_BIT(reg, to->used & ~same) {
        if (!(elsewhere >> to->bits[reg] & 1U)) {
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
        keel_store_name(f, f->flow.tracked[from->bits[reg]], (keel_reg)reg);
    keel_emit_moves(&f->buffer, &f->rules, &moves);
    KEEL_EACH_BIT(reg, loads)
        keel_load_name(f, f->flow.tracked[to->bits[reg]], (keel_reg)reg);
}

KEEL_INLINE bool is_ahead(const keel_fast *f, const keel_node *node)
{
    return node->position > f->now;
}

/* Gives up the clean registers among `missing` whose names would be loaded for nothing: they are in
 * memory here, and no loop is about to use them. */
static void give_up(const keel_fast *f, const keel_node *node, keel_state *to, keel_regs missing)
{
    const keel_loop *loop = &f->flow.loops.items[f->loop];
    const keel_live worth_loading = f->loop ? node->wanted & loop->touches : 0;
    KEEL_EACH_BIT(reg, missing & ~to->dirty) {
        const uint8_t bit = to->bits[reg];
        if (!(worth_loading >> bit & 1U) &&
            keel_place_of(f, f->flow.tracked[bit])->reg == KEEL_NO_REG)
            to->used &= ~KEEL_BIT(reg);
    }
}

/* Whether an edge from here to `node` needs no code. If it needs some, `*from` is its snapshot. */
static bool is_free_edge(keel_fast *f, keel_node *node, const keel_state **from)
{
    const keel_state *state = snapshot(f, node);
    *from = state;
    if (!node->state) {
        suggest(f, state, node->position);
        node->state = keep_snapshot(f);
        return true;
    }
    keel_state *to = &f->states.items[node->state];
    const keel_regs same = agreeing(state, to);
    if (is_ahead(f, node)) {
        to->dirty |= state->dirty & same;
        give_up(f, node, to, to->used & ~same);
    }
    return !((to->used & ~same) | (state->dirty & ~(same & to->dirty)));
}

static void set_aside(keel_fast *f, keel_aside aside)
{
    if (!KEEL_PUSH(f->unit->allocator, f->asides, aside))
        keel_unit_out_of_memory(f->unit);
}

/* Where to jump for `block`, when the edge's code cannot go in line. */
static keel_label label_for(keel_fast *f, uint32_t block)
{
    keel_node *node = &f->flow.nodes.items[block];
    const keel_state *from = NULL;
    if (is_free_edge(f, node, &from))
        return node->label;
    const keel_label label = keel_buffer_label(&f->buffer);
    set_aside(f, (keel_aside){.label = label, .block = block, .state = keep_snapshot(f)});
    return label;
}

keel_label keel_trap_label(keel_fast *f, keel_cause cause)
{
    const keel_label label = keel_buffer_label(&f->buffer);
    set_aside(f, (keel_aside){.label = label, .cause = cause});
    return label;
}

void keel_end_path(keel_fast *f)
{
    f->reachable = false;
    for (uint32_t i = 0; i < f->asides.count; i++) {
        const keel_aside *aside = &f->asides.items[i];
        keel_buffer_bind(&f->buffer, aside->label);
        if (aside->cause != KEEL_TRAP_NONE) {
            if (f->frame.checks_stack && aside->label.index == f->frame.overflow.index)
                keel_buffer_note(&f->buffer, KEEL_NOTE_DEPTH, f->buffer.cursor,
                                 f->frame.overflow_depth);
            f->target->trap(&f->buffer, aside->cause);
            continue;
        }
        const keel_node *node = &f->flow.nodes.items[aside->block];
        conform(f, &f->states.items[aside->state], &f->states.items[node->state],
                is_ahead(f, node));
        f->target->jump(&f->buffer, node->label);
    }
    f->asides.count = 0;
}

/* Emits an edge's code in line. */
static void go_to(keel_fast *f, keel_node *node)
{
    const keel_state *from = NULL;
    if (!is_free_edge(f, node, &from))
        conform(f, from, &f->states.items[node->state], is_ahead(f, node));
}

void keel_lower_jump(keel_fast *f, uint32_t block)
{
    keel_node *node = &f->flow.nodes.items[block];
    keel_clean_untracked(f);
    go_to(f, node);
    f->target->jump(&f->buffer, node->label);
}

void keel_lower_branch(keel_fast *f, keel_test test, uint32_t block)
{
    keel_node *node = &f->flow.nodes.items[block];
    const keel_state *from = NULL;
    if (is_ahead(f, node)) {
        f->target->branch(&f->buffer, test, label_for(f, block));
    } else if (is_free_edge(f, node, &from)) {
        f->target->branch(&f->buffer, test, node->label);
    } else {
        /* A jump back is likely, so its code goes in line and the way out jumps over it. */
        const keel_label out = keel_buffer_label(&f->buffer);
        test.cond = keel_cond_negate(test.cond, test.type);
        f->target->branch(&f->buffer, test, out);
        conform(f, from, &f->states.items[node->state], false);
        f->target->jump(&f->buffer, node->label);
        keel_buffer_bind(&f->buffer, out);
    }

    const keel_segment *next = f->segment - 1;
    KEEL_EACH_BIT(bit, f->segment->live_out & ~next->live_in) {
        keel_place *place = keel_place_of(f, f->flow.tracked[bit]);
        f->free |= KEEL_BIT(place->reg);
        place->reg = KEEL_NO_REG;
    }
    keel_enter_segment(f, next);
}

static keel_label case_label(keel_fast *f, uint32_t block)
{
    keel_node *node = &f->flow.nodes.items[block];
    if (node->last_switch != f->now) {
        node->last_switch = f->now;
        node->case_label = label_for(f, block);
    }
    return node->case_label;
}

void keel_lower_switch(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const uint32_t *list = f->fn->lists.items + insn->index;
    const uint32_t count = list[0];
    if (!KEEL_RESERVE(f->unit->allocator, f->cases, count)) {
        keel_unit_out_of_memory(f->unit);
        return;
    }
    keel_clean_untracked(f);
    const keel_reg index = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], step->in[0]);
    const keel_reg copy = keel_pick(f, f->regs_of[KEEL_I32], KEEL_BIT(index), 0);

    const keel_test is_past = {KEEL_UGE, KEEL_I32, index, KEEL_NO_REG, count};
    f->target->branch(&f->buffer, is_past, case_label(f, list[1]));
    for (uint32_t i = 0; i < count; i++)
        f->cases.items[i] = case_label(f, list[2 + i]);
    keel_emit_move(&f->buffer, &f->rules, copy, index);
    f->target->jump_table(&f->buffer, copy, f->cases.items, count);
}

static void enter_loop(keel_fast *f, keel_node *node)
{
    keel_clean_untracked(f);
    keel_state *start = snapshot(f, node);
    keel_state *before = start + 1;
    *before = *start;
    keel_plan_loop(f, node, start);
    conform(f, before, start, false);
    adopt(f, start);

    keel_loop *loop = &f->flow.loops.items[node->loop];
    KEEL_EACH_BIT(reg, start->used)
        keel_place_of(f, f->holders[reg])->hint_until = 0;
    suggest(f, start, loop->end);
    loop->outer = f->loop;
    loop->homes = start->used;
    f->loop = node->loop;
    f->homes = loop->homes;

    node->state = keep_snapshot(f);
    node->label = keel_buffer_label(&f->buffer);
    if (!loop->has_inner && !loop->calls)
        keel_buffer_align(&f->buffer, f->target->loop_alignment);
    keel_buffer_bind(&f->buffer, node->label);
}

void keel_lower_block(keel_fast *f, uint32_t block)
{
    keel_node *node = &f->flow.nodes.items[block];
    if (node->state) {
        if (f->reachable) {
            /* The block is still ahead for the path that falls into it. */
            f->now--;
            keel_clean_untracked(f);
            go_to(f, node);
            f->now++;
        }
        keel_buffer_bind(&f->buffer, node->label);
        adopt(f, &f->states.items[node->state]);
    } else if (!f->reachable) {
        keel_drop(f, keel_used(f));
    }
    f->reachable = true;
    keel_enter_segment(f, f->segment - 1);
    if (node->loop)
        enter_loop(f, node);
}
