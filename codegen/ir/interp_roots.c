/* Liveness of refs, one at a time: from each read, backwards along every path until a write.
 *
 * It works on stretches, which are runs of instructions that no label, branch or call divides. Each
 * goes by the index of its first instruction. */
#include "ir/interp_roots.h"

enum {
    FREE_STEPS = 1 << 16,
    STEPS_PER_INSN = 32,
};

/* An instruction's. All but the first field matter only where a stretch starts. */
typedef struct place {
    uint32_t stretch;
    keel_name live;    /* the last ref that was found to be live here */
    keel_name written; /* the last ref that was found to be written in the stretch */
    uint32_t pending;  /* the next stretch whose ways in are still to be followed */
} place;

/* Two lists of stretches, latest first. */
typedef struct accesses {
    uint32_t reads; /* that no write in the stretch comes before */
    uint32_t writes;
} accesses;

typedef struct search {
    const keel_fn *fn;
    keel_interp_roots *roots;
    place *places;
    accesses *names;
    uint32_t *jumps; /* by block, the list of the instructions that go there */
    uint32_t pending;
    uint64_t steps;
    bool out_of_memory;
} search;

static void prepend(search *s, uint32_t *list, uint32_t value)
{
    if (KEEL_PUSH(s->fn->allocator, s->roots->items, (keel_list_item){value, *list}))
        *list = s->roots->items.count - 1;
    else
        s->out_of_memory = true;
}

static keel_list_item item_at(const search *s, uint32_t index)
{
    return s->roots->items.items[index];
}

static bool is_movable(const keel_fn *fn, keel_name name)
{
    const keel_name_info *info = &fn->names.items[name];
    return info->type == KEEL_REF && info->kind != KEEL_NAME_CONSTANT;
}

static uint32_t result_count(const keel_fn *fn, const keel_insn *insn)
{
    return insn->op == KEEL_INSN_CALL ? keel_list_of(fn, insn).sig->result_count : insn->out != 0;
}

/* ---- What each stretch does ---- */

static void note_accesses(search *s, const keel_insn *insn, uint32_t stretch)
{
    const keel_fn *fn = s->fn;
    for (uint32_t i = 0, count = keel_read_total(fn, insn); i < count; i++) {
        const keel_name name = keel_name_read(fn, insn, i);
        accesses *seen = &s->names[name];
        if (is_movable(fn, name) && (!seen->writes || item_at(s, seen->writes).value != stretch))
            prepend(s, &seen->reads, stretch);
    }
    for (keel_name name = insn->out; name < insn->out + result_count(fn, insn); name++)
        if (is_movable(fn, name))
            prepend(s, &s->names[name].writes, stretch);
}

static void note_jumps(search *s, const keel_insn *insn, uint32_t index)
{
    if (insn->op == KEEL_INSN_SWITCH) {
        const uint32_t *list = &s->fn->lists.items[insn->index];
        for (uint32_t i = 0; i <= list[0]; i++)
            prepend(s, &s->jumps[list[1 + i]], index);
    } else if (insn->op >= KEEL_INSN_BRANCH && insn->op <= KEEL_INSN_JUMP) {
        prepend(s, &s->jumps[insn->index], index);
    }
}

static void survey(search *s)
{
    uint32_t stretch = 0;
    for (uint32_t i = 1; i < s->fn->insns.count; i++) {
        const keel_insn *insn = &s->fn->insns.items[i];
        if (insn->op == KEEL_INSN_BLOCK || insn[-1].op == KEEL_INSN_CALL ||
            insn[-1].op >= KEEL_INSN_BRANCH)
            stretch = i;
        s->places[i].stretch = stretch;
        note_accesses(s, insn, stretch);
        note_jumps(s, insn, i);
    }
}

/* ---- Following one ref ---- */

/* Nothing leads to the first stretch, so 0 can end the pending ones. */
static void make_live(search *s, uint32_t stretch, keel_name ref)
{
    place *start = &s->places[stretch];
    if (stretch == 0 || start->live == ref)
        return;
    start->live = ref;
    start->pending = s->pending;
    s->pending = stretch;
}

/* The ref is live once the instruction at `index`, which ends its stretch, is done. */
static void step_back(search *s, uint32_t index, keel_name ref)
{
    const keel_insn *insn = &s->fn->insns.items[index];
    if (insn->op == KEEL_INSN_CALL && ref - insn->out >= result_count(s->fn, insn))
        prepend(s, &s->roots->at_call[index], ref);
    const uint32_t stretch = s->places[index].stretch;
    if (s->places[stretch].written != ref)
        make_live(s, stretch, ref);
    s->steps++;
}

static void follow(search *s, keel_name ref)
{
    for (uint32_t at = s->names[ref].writes; at; at = item_at(s, at).next)
        s->places[item_at(s, at).value].written = ref;
    for (uint32_t at = s->names[ref].reads; at; at = item_at(s, at).next)
        make_live(s, item_at(s, at).value, ref);
    while (s->pending) {
        const uint32_t stretch = s->pending;
        const keel_insn *first = &s->fn->insns.items[stretch];
        s->pending = s->places[stretch].pending;
        if (first[-1].op < KEEL_INSN_FIRST_TERMINATOR)
            step_back(s, stretch - 1, ref);
        if (first->op == KEEL_INSN_BLOCK)
            for (uint32_t at = s->jumps[first->index]; at; at = item_at(s, at).next)
                step_back(s, item_at(s, at).value, ref);
    }
}

static void follow_all(search *s)
{
    const keel_fn *fn = s->fn;
    const uint64_t most_steps = FREE_STEPS + (uint64_t)STEPS_PER_INSN * fn->insns.count;
    keel_name name = KEEL_FIRST_PARAM;
    survey(s);
    for (; name < fn->names.count && s->steps <= most_steps; name++)
        follow(s, name);
    s->roots->first_lasting = name;
}

static bool has_refs(const keel_fn *fn)
{
    for (keel_name name = KEEL_FIRST_PARAM; name < fn->names.count; name++)
        if (is_movable(fn, name))
            return true;
    return false;
}

bool keel_interp_find_roots(const keel_fn *fn, keel_interp_roots *roots)
{
    *roots = (keel_interp_roots){.first_lasting = fn->names.count};
    if (!fn->makes_calls || !has_refs(fn))
        return true;
    const keel_allocator *allocator = fn->allocator;
    search s = {.fn = fn, .roots = roots};
    roots->at_call = keel_allocate(allocator, fn->insns.count * sizeof *roots->at_call);
    s.places = keel_allocate(allocator, fn->insns.count * sizeof *s.places);
    s.names = keel_allocate(allocator, fn->names.count * sizeof *s.names);
    s.jumps = keel_allocate(allocator, fn->blocks.count * sizeof *s.jumps);
    s.out_of_memory = !roots->at_call || !s.places || !s.names || !s.jumps ||
                      !KEEL_PUSH(allocator, roots->items, (keel_list_item){0});
    if (!s.out_of_memory)
        follow_all(&s);
    keel_release(allocator, s.places);
    keel_release(allocator, s.names);
    keel_release(allocator, s.jumps);
    return !s.out_of_memory;
}
