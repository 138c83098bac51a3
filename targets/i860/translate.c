/* Turns a trace of i860 code into IR: follows its branches, and builds its exits. */
#include "translator.h"

/* ---- Exits ---- */

static keel_value allowance_after(const translator *t, uint32_t count)
{
    return with(t, KEEL_OP_SUB, t->params[TRACE_ALLOWANCE], count);
}

static void give_up(translator *t, keel_value pc, uint32_t count)
{
    keel_store(t->fn, t->params[TRACE_CPU], AT(pc), pc);
    const keel_value left = allowance_after(t, count);
    keel_ret(t->fn, &left, 1);
}

/* Goes on in the trace that `entry` has, if it has one. */
static void chain(translator *t, const keel_mem *entry, uint32_t count, keel_block missing)
{
    keel_value args[TRACE_PARAMS];
    const keel_value next = keel_load_mem(t->fn, KEEL_OP_LOAD, KEEL_PTR, entry);
    keel_jump_unless(t->fn, next, missing);
    memcpy(args, t->params, sizeof args);
    args[TRACE_ALLOWANCE] = allowance_after(t, count);
    keel_tail_call_indirect(t->fn, t->sig, next, args);
}

static keel_value host_address(const translator *t, const void *pointer)
{
    return keel_const(t->fn, KEEL_PTR, (uintptr_t)pointer);
}

static void build_exit(translator *t, const side_exit *exit)
{
    keel_block_start(t->fn, exit->block);
    const uintptr_t *entry = exit->interprets ? NULL : keel_i860_trace_entry(t->traces, exit->pc);
    if (entry) {
        const keel_block missing = keel_block_new(t->fn);
        chain(t, &(keel_mem){.base = host_address(t, entry)}, exit->count, missing);
        keel_block_start(t->fn, missing);
    }
    give_up(t, constant(t, exit->pc), exit->count);
}

static void jump_indirectly(translator *t, keel_value pc)
{
    keel_fn *fn = t->fn;
    const keel_block missing = keel_block_new(fn);
    write_flags(t);
    keel_branch(fn, KEEL_UGE, pc, constant(t, t->core->size), missing);
    keel_branch(fn, KEEL_ANY_BITS, pc, constant(t, 3), missing);
    keel_mem at = {.base = host_address(t, keel_i860_trace_pages(t->traces)),
                   .index = with(t, KEEL_OP_USHR, pc, KEEL_SIM_PAGE_BITS),
                   .shift = keel_lowest_bit(sizeof(uintptr_t))};
    at.base = keel_load_mem(fn, KEEL_OP_LOAD, KEEL_PTR, &at);
    keel_jump_unless(fn, at.base, missing);
    at.index = with(t, KEEL_OP_AND, pc, KEEL_SIM_PAGE - 1);
    at.shift -= 2;
    chain(t, &at, t->count, missing);
    keel_block_start(fn, missing);
    give_up(t, pc, t->count);
}

/* ---- Control ---- */

typedef enum outcome {
    GOES_ON,
    HAS_ENDED,
    NEEDS_INTERPRETER,
} outcome;

static bool fetch(translator *t, uint32_t pc, i860_word *word)
{
    if (!keel_i860_trace_entry(t->traces, pc))
        return false;
    *word = keel_read_le32(t->core->memory + pc);
    return true;
}

static outcome go_to(translator *t, uint32_t pc, uint32_t instructions)
{
    t->pc = pc;
    t->count += instructions;
    return GOES_ON;
}

/* Leaves for `pc` after the current instruction, if CC has this value. */
static void leave_on_cc(translator *t, bool cc, uint32_t pc)
{
    const keel_block exit = new_exit(t, pc, t->count + 1, false);
    flag *f = &t->cc;
    if (!f->a.handle)
        *f = (flag){KEEL_NE, recall(t, &f->a, KEEL_I32, AT(cc)), constant(t, 0), false};
    keel_branch(t->fn, cc ? f->cond : keel_cond_negate(f->cond, keel_type_of(f->a)), f->a, f->b,
                exit);
}

static outcome branch_on_equality(translator *t, i860_word word)
{
    const keel_value a = word & HAS_IMM ? constant(t, src1_of(word)) : get(t, src1_of(word));
    const keel_value b = get(t, src2_of(word));
    const keel_block exit = new_exit(t, target_of(t->pc, split_of(word)), t->count + 1, false);
    keel_branch(t->fn, major_of(word) >= BTE ? KEEL_EQ : KEEL_NE, b, a, exit);
    return go_to(t, t->pc + 4, 1);
}

/* If the slot needs the interpreter, that starts again from the branch. So a call links last, which
 * only a slot that names r1 could tell. */
static outcome branch_after_slot(translator *t, i860_word word, bool links, bool is_indirect)
{
    i860_word slot = 0;
    if (!fetch(t, t->pc + 4, &slot) ||
        (links && (src1_of(slot) == 1 || src2_of(slot) == 1 || dest_of(slot) == 1)))
        return NEEDS_INTERPRETER;
    const keel_value target = is_indirect ? get(t, src1_of(word)) : KEEL_NO_VALUE;
    if (!keel_i860_translate_plain(t, slot))
        return NEEDS_INTERPRETER;
    if (links)
        set(t, 1, constant(t, t->pc + 8));
    go_to(t, target_of(t->pc, off26_of(word)), 2);
    if (is_indirect)
        jump_indirectly(t, target);
    return is_indirect ? HAS_ENDED : GOES_ON;
}

/* A branch that has a slot is likely to be taken, and one that has none is not. */
static outcome translate_one(translator *t, i860_word word)
{
    const i860_major major = major_of(word);
    if (major >= BTNE && major <= BTE + 1)
        return branch_on_equality(t, word);
    if (major == BC || major == BNC) {
        leave_on_cc(t, major == BC, target_of(t->pc, off26_of(word)));
        return go_to(t, t->pc + 4, 1);
    }
    if (major == BC_T || major == BNC_T)
        leave_on_cc(t, major != BC_T, t->pc + 8);
    if (major == BC_T || major == BNC_T || major == BR || major == CALL || major == BRI)
        return branch_after_slot(t, word, major == CALL, major == BRI);
    if (major == ESCAPE && word % 32 == CALLI && src1_of(word) != 1)
        return branch_after_slot(t, word, true, true);
    if (major == LD_C && src2_of(word) == FIR)
        set(t, dest_of(word), constant(t, t->pc));
    else if (!keel_i860_translate_plain(t, word))
        return NEEDS_INTERPRETER;
    return go_to(t, t->pc + 4, 1);
}

void keel_i860_translate(i860_traces *traces, const keel_sim_core *core, keel_fn *fn, keel_sig sig,
                         uint32_t pc)
{
    translator t = {.traces = traces, .core = core, .fn = fn, .sig = sig, .pc = pc};
    for (uint32_t i = 0; i < TRACE_PARAMS; i++)
        t.params[i] = keel_param(fn, i);
    keel_branch(fn, KEEL_ULE, t.params[TRACE_ALLOWANCE], constant(&t, LONGEST_TRACE),
                to_interpreter(&t));
    outcome result = GOES_ON;
    while (result == GOES_ON && t.count < LONGEST_TRACE && (t.count == 0 || t.pc != pc)) {
        i860_word word = 0;
        result = fetch(&t, t.pc, &word) ? translate_one(&t, word) : NEEDS_INTERPRETER;
    }
    if (result != HAS_ENDED)
        keel_jump(fn, new_exit(&t, t.pc, t.count, result == NEEDS_INTERPRETER));
    while (t.exit_count > 0)
        build_exit(&t, &t.exits[--t.exit_count]);
}
