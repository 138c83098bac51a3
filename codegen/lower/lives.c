/* Solves for a batch of refs at a time, and visits only the segments where one of them lives. Refs
 * that are made together mostly die together, so the work follows the size of the function. A
 * budget keeps it so when they do not. */
#include "lower/lives.h"

enum {
    WORK_PER_INSN = 64,
    FREE_WORK = 1 << 18,
    WORK_OF_SURVIVORS = 4, /* and 1 for each run that they add to a map */
};

/* Each list here is linked by index, latest first, and ends at 0. */
typedef struct touch {
    uint32_t time; /* twice its instruction's index, plus 1 if it writes */
    uint32_t segment;
    uint32_t earlier;
    uint32_t bit;
} touch;

typedef struct edge {
    uint32_t from;
    uint32_t earlier;
} edge;

/* What is known of a segment. The fields from `batch` on hold for that batch alone. */
typedef struct stretch {
    uint32_t edges; /* that lead to it */
    uint32_t first_call;
    uint32_t end_call;
    uint32_t batch; /* plus 1 */
    uint32_t last_access;
    bool is_waiting;
    keel_live reads; /* before it writes them */
    keel_live writes;
    keel_live live_out;
} stretch;

typedef struct solver {
    keel_lives *lives;
    const keel_fn *fn;
    int64_t budget;
    bool has_memory;
    uint32_t batch;
    KEEL_ARRAY(touch) accesses;
    KEEL_ARRAY(edge) edges;
    KEEL_ARRAY(uint32_t) calls;
    uint32_t *last_of_batch;
    stretch *stretches;
    KEEL_ARRAY(uint32_t) visited; /* these two have room for every segment */
    KEEL_ARRAY(uint32_t) waiting;
} solver;

#define PUSH(s, array, ...) ((s)->has_memory &= KEEL_PUSH((s)->fn->allocator, array, __VA_ARGS__))

/* ---- Listing the accesses, the calls and the edges ---- */

KEEL_INLINE void note_access(solver *s, keel_name name, uint32_t time, uint32_t segment)
{
    const uint32_t number = s->lives->numbers.items[name];
    if (!number)
        return;
    uint32_t *last = &s->last_of_batch[(number - 1) / KEEL_BATCH];
    PUSH(s, s->accesses, (touch){time, segment, *last, (number - 1) % KEEL_BATCH});
    *last = s->accesses.count - 1;
}

static void note_insn(solver *s, uint32_t index, uint32_t segment)
{
    const keel_insn *insn = &s->fn->insns.items[index];
    uint32_t results = 1;
    for (size_t i = 0; i < KEEL_COUNT(insn->in); i++)
        note_access(s, insn->in[i], 2 * index, segment);
    if (insn->op == KEEL_INSN_SELECT)
        note_access(s, insn->index, 2 * index, segment);
    if (keel_has_list(insn)) {
        const keel_operand_list list = keel_list_of(s->fn, insn);
        for (uint32_t i = 0; i < list.count; i++)
            note_access(s, list.names[i], 2 * index, segment);
        results = insn->op == KEEL_INSN_CALL ? list.sig->result_count : 0;
    }
    for (uint32_t i = 0; i < results; i++)
        note_access(s, insn->out + i, 2 * index + 1, segment);
    if (insn->op == KEEL_INSN_CALL)
        PUSH(s, s->calls, index);
}

static void note_edge(solver *s, uint32_t from, uint32_t to)
{
    PUSH(s, s->edges, (edge){from, s->stretches[to].edges});
    s->stretches[to].edges = s->edges.count - 1;
}

static void note_exits(solver *s, uint32_t from)
{
    const keel_fn *fn = s->fn;
    const keel_segment *segment = &fn->segments.items[from];
    if (segment->falls_through)
        note_edge(s, from, from + 1);
    if (segment->target)
        note_edge(s, from, fn->blocks.items[segment->target].segment);
    if (segment->cases == KEEL_NO_CASES)
        return;
    const uint32_t *list = fn->lists.items + segment->cases;
    for (uint32_t i = 0; i <= list[0]; i++)
        note_edge(s, from, fn->blocks.items[list[1 + i]].segment);
}

static void survey(solver *s)
{
    for (uint32_t segment = 0, index = 0; segment < s->fn->segments.count; segment++) {
        s->stretches[segment].first_call = s->calls.count;
        while (index <= s->fn->segments.items[segment].last_insn)
            note_insn(s, index++, segment);
        s->stretches[segment].end_call = s->calls.count;
        note_exits(s, segment);
    }
}

/* ---- One batch ---- */

static stretch *visit(solver *s, uint32_t segment)
{
    stretch *at = &s->stretches[segment];
    if (at->batch != s->batch + 1) {
        *at = (stretch){at->edges, at->first_call, at->end_call, .batch = s->batch + 1};
        s->visited.items[s->visited.count++] = segment;
    }
    return at;
}

/* What lives before the access, if `live` does after it. */
static keel_live step_back(keel_live live, const touch *a)
{
    return a->time % 2 ? live & ~KEEL_BIT(a->bit) : live | KEEL_BIT(a->bit);
}

static void summarise(solver *s)
{
    for (uint32_t i = s->last_of_batch[s->batch]; i; i = s->accesses.items[i].earlier) {
        const touch *a = &s->accesses.items[i];
        stretch *at = visit(s, a->segment);
        at->last_access = at->last_access ? at->last_access : i;
        at->reads = step_back(at->reads, a);
        at->writes |= (keel_live)(a->time % 2) << a->bit;
    }
}

static void put_off(solver *s, uint32_t segment)
{
    if (!s->stretches[segment].is_waiting)
        s->waiting.items[s->waiting.count++] = segment;
    s->stretches[segment].is_waiting = true;
}

/* The latest segment is taken first, so that one wave carries the whole batch. */
static void spread(solver *s)
{
    for (uint32_t i = s->visited.count; i-- > 0;)
        put_off(s, s->visited.items[i]);
    while (s->waiting.count && s->budget >= 0) {
        stretch *at = &s->stretches[s->waiting.items[--s->waiting.count]];
        const keel_live live_in = at->reads | (at->live_out & ~at->writes);
        at->is_waiting = false;
        for (uint32_t i = live_in ? at->edges : 0; i; i = s->edges.items[i].earlier, s->budget--) {
            stretch *before = visit(s, s->edges.items[i].from);
            if (live_in & ~before->live_out)
                put_off(s, s->edges.items[i].from);
            before->live_out |= live_in;
        }
    }
}

/* A call's results are written after it returns, and its arguments read before it starts. */
static void note_survivors(solver *s, uint32_t segment)
{
    const stretch *at = &s->stretches[segment];
    const touch *a = &s->accesses.items[at->last_access];
    keel_live live = at->live_out;
    for (uint32_t i = at->end_call; i-- > at->first_call; s->budget--) {
        const uint32_t call = s->calls.items[i];
        for (; a->time > 2 * call; a = &s->accesses.items[a->earlier])
            live = step_back(live, a);
        if (!live)
            continue;
        uint32_t *first = &s->lives->of_call.items[call];
        PUSH(s, s->lives->survivors, (keel_survivors){live, s->batch * KEEL_BATCH, *first});
        *first = s->lives->survivors.count - 1;
        s->budget -= WORK_OF_SURVIVORS + keel_count_bits(live & ~(live << 1));
    }
}

/* From the last batch down, so that each call's list comes to rise. */
static void solve(solver *s, uint32_t batches)
{
    for (s->batch = batches; s->batch-- > 0 && s->has_memory;) {
        s->visited.count = 0;
        summarise(s);
        spread(s);
        for (uint32_t i = 0; i < s->visited.count && s->budget >= 0; i++)
            note_survivors(s, s->visited.items[i]);
        if (s->budget < 0)
            return;
        s->lives->first_known = s->batch * KEEL_BATCH;
    }
}

/* ---- The whole ---- */

bool keel_lives_start(keel_lives *lives, const keel_fn *fn)
{
    lives->survivors.count = 0;
    if (!KEEL_RESERVE(fn->allocator, lives->numbers, fn->names.count) ||
        !KEEL_RESERVE(fn->allocator, lives->of_call, fn->insns.count))
        return false;
    memset(lives->numbers.items, 0, fn->names.count * sizeof *lives->numbers.items);
    memset(lives->of_call.items, 0, fn->insns.count * sizeof *lives->of_call.items);
    return KEEL_PUSH(fn->allocator, lives->survivors, (keel_survivors){0});
}

bool keel_lives_find(keel_lives *lives, const keel_fn *fn, uint32_t count)
{
    const keel_allocator *allocator = fn->allocator;
    const uint32_t batches = (count + KEEL_BATCH - 1) / KEEL_BATCH;
    solver s = {
        .lives = lives, .fn = fn, .budget = FREE_WORK + (int64_t)WORK_PER_INSN * fn->insns.count};
    lives->first_known = batches * KEEL_BATCH;
    s.last_of_batch = keel_allocate(allocator, batches * sizeof *s.last_of_batch);
    s.stretches = keel_allocate(allocator, (fn->segments.count + (size_t)1) * sizeof *s.stretches);
    s.has_memory =
        s.last_of_batch && s.stretches && KEEL_RESERVE(allocator, s.visited, fn->segments.count) &&
        KEEL_RESERVE(allocator, s.waiting, fn->segments.count) &&
        KEEL_PUSH(allocator, s.accesses, (touch){0}) && KEEL_PUSH(allocator, s.edges, (edge){0});
    if (s.has_memory) {
        survey(&s);
        solve(&s, batches);
    }
    void *const blocks[] = {s.accesses.items, s.edges.items,   s.calls.items,  s.last_of_batch,
                            s.stretches,      s.visited.items, s.waiting.items};
    for (size_t i = 0; i < KEEL_COUNT(blocks); i++)
        keel_release(allocator, blocks[i]);
    return s.has_memory;
}

void keel_lives_release(keel_lives *lives, const keel_allocator *allocator)
{
    keel_release(allocator, lives->numbers.items);
    keel_release(allocator, lives->of_call.items);
    keel_release(allocator, lives->survivors.items);
}
