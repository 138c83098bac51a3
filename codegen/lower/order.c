/* Emits a function's hot blocks, then its cold ones, and then its further entries.
 *
 * Only tracked names are in registers between blocks, and the analysis is of the order of building,
 * so the blocks can be taken in any order. */
#include "lower/calls.h"
#include "lower/edges.h"

/* `next` is the block that the last run leads to, which it has yet to jump to; or 0. */
static void leave_for(keel_fast *f, uint32_t next)
{
    if (!next)
        return;
    keel_lower_jump(f, next);
    keel_end_path(f);
}

/* Returns the block that it leads to, or 0. */
static uint32_t emit_run(keel_fast *f, const keel_run *run, uint32_t next)
{
    const keel_fn *fn = f->fn;
    const uint32_t block = run->first->index;
    if (next != block)
        leave_for(f, next);
    if (block) {
        keel_fix_state(f, block);
        f->uses = fn->uses.items + fn->segments.items[fn->blocks.items[block].segment - 1].end;
        keel_lower_block(f, block);
    }
    keel_lower_position(f, run->position);
    const keel_insn *last = run->end - 1;
    keel_lower_insns(f, run->first + 1, run->end - (last->op == KEEL_INSN_JUMP));
    return last->op == KEEL_INSN_JUMP              ? last->index
           : last->op < KEEL_INSN_FIRST_TERMINATOR ? run->end->index
                                                   : 0;
}

static uint32_t emit_hot_runs(keel_fast *f)
{
    const keel_insn *end = f->fn->insns.items + f->fn->insns.count;
    uint32_t next = 0;
    uint32_t position = 0;
    bool is_cold = false;
    for (keel_run run = {.end = f->fn->insns.items}; run.end != end;) {
        run.first = run.end;
        run.position = position;
        while (++run.end != end && run.end->op != KEEL_INSN_BLOCK)
            position = run.end->op == KEEL_INSN_POSITION ? run.end->index : position;
        const uint32_t block = run.first->index;
        const bool is_reached = next == block || f->flow.nodes.items[block].state;
        is_cold = f->fn->blocks.items[block].is_cold || (is_cold && !is_reached);
        if (!is_cold)
            next = emit_run(f, &run, next);
        else if (!KEEL_PUSH(f->unit->allocator, f->cold_runs, run))
            keel_unit_out_of_memory(f->unit);
    }
    return next;
}

static void leave_all_loops(keel_fast *f)
{
    f->segment = f->flow.loops.items[0].last;
    keel_leave_loops(f);
}

static void emit_entry(keel_fast *f, uint32_t index)
{
    keel_fn *fn = f->fn;
    keel_note_entry(&f->buffer, fn->entries.items[index]);
    keel_lower_position(f, 0);
    keel_drop(f, keel_used(f));
    f->uses = fn->uses.items + 1;
    keel_enter_segment(f, fn->segments.items);
    keel_lower_entry(f);
    leave_for(f, fn->insns.items[1 + index].index);
}

void keel_lower_out_of_order(keel_fast *f)
{
    f->cold_runs.count = 0;
    leave_for(f, emit_hot_runs(f));
    leave_all_loops(f);
    uint32_t next = 0;
    for (uint32_t i = 0; i < f->cold_runs.count; i++)
        next = emit_run(f, &f->cold_runs.items[i], next);
    leave_for(f, next);
    leave_all_loops(f);
    for (uint32_t i = 0; i < f->fn->entries.count; i++)
        emit_entry(f, i);
}

void keel_discount_cold_calls(keel_fn *fn)
{
    bool is_cold = false;
    for (uint32_t i = 0; i < fn->segments.count; i++) {
        keel_segment *segment = &fn->segments.items[i];
        is_cold = segment->block ? fn->blocks.items[segment->block].is_cold : is_cold;
        segment->calls &= !is_cold;
        segment->early_reads = is_cold ? 0 : segment->early_reads;
    }
}
