/* The backward pass over a function: next accesses, dead code, segments and loops. */
#include "lower/flow.h"

/* What the pass carries from one instruction to the one before. */
typedef struct scan {
    keel_flow *flow;
    keel_place *places;
    keel_segment *segment;
    keel_live reads; /* these two cover the segment from here to its next call */
    keel_live writes;
    uint32_t locals; /* that are live */
    uint32_t most_locals;
    uint32_t loop;
} scan;

void keel_flow_release(keel_flow *flow, const keel_allocator *allocator)
{
    keel_release(allocator, flow->places.items);
    keel_release(allocator, flow->steps.items);
    keel_release(allocator, flow->segments.items);
    keel_release(allocator, flow->list_nexts.items);
    keel_release(allocator, flow->nodes.items);
    keel_release(allocator, flow->loops.items);
}

static bool reserve(keel_flow *flow, const keel_fn *fn)
{
    flow->steps.count = 0;
    flow->segments.count = 0;
    flow->loops.count = 0;
    return KEEL_RESERVE(fn->allocator, flow->places, fn->names.count) &&
           KEEL_RESERVE(fn->allocator, flow->steps, fn->insns.count) &&
           KEEL_RESERVE(fn->allocator, flow->segments, fn->branch_count + fn->blocks.count + 2) &&
           KEEL_RESERVE(fn->allocator, flow->list_nexts, fn->lists.count) &&
           KEEL_RESERVE(fn->allocator, flow->nodes, fn->blocks.count) &&
           KEEL_RESERVE(fn->allocator, flow->loops, fn->blocks.count);
}

static void assign_bits(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures)
{
    static const uint8_t bits[] = {
        [KEEL_NAME_NONE] = KEEL_BIT_CONSTANT,      [KEEL_NAME_CONSTANT] = KEEL_BIT_CONSTANT,
        [KEEL_NAME_LOCAL] = KEEL_BIT_LOCAL,        [KEEL_NAME_SHARED] = KEEL_BIT_UNTRACKED,
        [KEEL_NAME_VARIABLE] = KEEL_BIT_UNTRACKED, [KEEL_NAME_PIN] = KEEL_BIT_PIN,
        [KEEL_NAME_MERGED] = KEEL_BIT_CONSTANT,
    };
    keel_place *places = flow->places.items;
    const keel_name_info *names = fn->names.items;
    uint32_t crossing = 0;
    for (keel_name name = 0, count = fn->names.count; name < count; name++) {
        const uint8_t bit = bits[names[name].kind];
        places[name] = (keel_place){KEEL_NEVER, KEEL_ABSENT,      0,    KEEL_NO_REG, KEEL_NO_REG,
                                    bit,        names[name].type, false};
        if (bit == KEEL_BIT_UNTRACKED && crossing++ < KEEL_TRACKED_BITS)
            flow->tracked[crossing - 1] = name;
    }
    flow->tracked_count = crossing;
    flow->untracked_count = 0;
    if (crossing > KEEL_TRACKED_BITS)
        keel_flow_rank_names(flow, fn, signatures);
    for (uint32_t bit = 0; bit < flow->tracked_count; bit++)
        places[flow->tracked[bit]].bit = (uint8_t)bit;
}

/* These two record an access, and return the one that follows it. */

KEEL_INLINE uint32_t note_read(scan *s, keel_name name, uint32_t position)
{
    keel_place *place = &s->places[name];
    const uint32_t next = place->next;
    place->next = position;
    s->locals += (place->bit == KEEL_BIT_LOCAL) & next;
    s->reads |= KEEL_BIT(place->bit);

    return next;
}

KEEL_INLINE uint32_t note_write(scan *s, keel_name name, uint32_t position)
{
    keel_place *place = &s->places[name];
    const uint32_t next = place->next;
    place->next = position + 1;
    s->locals -= (place->bit == KEEL_BIT_LOCAL) & ~next;
    s->reads &= ~KEEL_BIT(place->bit);

    s->writes |= KEEL_BIT(place->bit);
    return next;
}

KEEL_INLINE uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

KEEL_INLINE void open_segment(scan *s, uint32_t end)
{
    s->segment = &s->flow->segments.items[s->flow->segments.count++];
    s->segment->end = end;
    s->segment->target = 0;
    s->segment->cases = KEEL_ABSENT;
    s->segment->falls_through = true;
    s->segment->reads = s->segment->writes = s->segment->early_ends = 0;
}

/* Adds the accesses since the last call to the segment. */
KEEL_INLINE void settle(scan *s)
{
    s->segment->reads = s->reads | (s->segment->reads & ~s->writes);
    s->segment->writes |= s->writes;
    s->reads = s->writes = 0;
}

KEEL_INLINE void close_segment(scan *s, uint32_t block)
{
    keel_segment *segment = s->segment;
    segment->block = block;
    segment->early_reads = s->reads;
    segment->early_ends |= s->writes;
    settle(s);

    keel_loop *loop = &s->flow->loops.items[s->loop];
    loop->touches |= segment->reads | segment->writes;
    loop->writes |= segment->writes;
    loop->locals = larger(loop->locals, s->most_locals);
    s->most_locals = s->locals;
}

/* A block that the pass has not come to is behind the jump, so the first such jump ends a loop. */
KEEL_INLINE void note_jump(scan *s, uint32_t block, uint32_t position)
{
    keel_node *node = &s->flow->nodes.items[block];
    if (KEEL_LIKELY(node->position | node->loop))
        return;
    node->loop = s->flow->loops.count++;
    s->flow->loops.items[node->loop] =
        (keel_loop){.block = block, .end = position, .outer = s->loop};
    s->loop = node->loop;
}

/* Leaves each loop whose start has been passed. One that overlaps another lasts as long as it. */
KEEL_INLINE void leave_loops(scan *s)
{
    keel_loop *loops = s->flow->loops.items;
    while (s->loop && s->flow->nodes.items[loops[s->loop].block].position) {
        const keel_loop *inner = &loops[s->loop];
        keel_loop *outer = &loops[inner->outer];
        outer->touches |= inner->touches;
        outer->writes |= inner->writes;
        outer->calls |= inner->calls;
        outer->locals = larger(outer->locals, inner->locals);
        outer->has_inner = true;
        s->loop = inner->outer;
    }
}

KEEL_INLINE void note_list(scan *s, const keel_fn *fn, keel_operand_list list, uint32_t position)
{
    for (uint32_t i = list.count; i-- > 0;) {
        const keel_name name = fn->lists.items[list.first + i];
        s->flow->list_nexts.items[list.first + i] = note_read(s, name, position);
        keel_place *place = &s->places[name];
        place->hint = list.locations[i].reg;
        place->hint_until = place->bit == KEEL_BIT_LOCAL ? position : 0;
    }
}

KEEL_INLINE void note_call(scan *s, const keel_insn *insn, const keel_sig_record *sig)
{
    /* A later result is written only here, so its place can keep its first read. */
    for (uint32_t i = 1; i < sig->result_count; i++) {
        const uint32_t first_read = note_write(s, insn->out + i, 0);
        s->places[insn->out + i].next = first_read;
    }
    keel_flow *flow = s->flow;
    flow->outgoing_bytes = larger(flow->outgoing_bytes, sig->stack_bytes);
    flow->locals_across_calls = larger(flow->locals_across_calls, s->locals);
    flow->callee_convs |= (uint8_t)(1U << sig->conv);
    flow->loops.items[s->loop].calls |= insn->op == KEEL_INSN_CALL;
}

KEEL_INLINE void note_two(scan *s, const keel_insn *insn, keel_step *step)
{
    step->in[1] = note_read(s, insn->in[1], 2 * step->insn);
    step->in[0] = note_read(s, insn->in[0], 2 * step->insn);
    s->most_locals = larger(s->most_locals, s->locals);
}

KEEL_INLINE void note_transfer(scan *s, const keel_fn *fn, const keel_signatures *signatures,
                               const keel_insn *insn, keel_step *step)
{
    const keel_operand_list list = keel_list_of(fn, signatures, insn);
    step->out = note_write(s, insn->out, 2 * step->insn);
    if (insn->op != KEEL_INSN_RET)
        note_call(s, insn, list.sig);
    note_list(s, fn, list, 2 * step->insn);
    step->in[0] = note_read(s, insn->in[0], 2 * step->insn);
    s->most_locals = larger(s->most_locals, s->locals);

    /* An argument in memory costs no more than one in the wrong register. */
    settle(s);
    s->segment->early_ends = UINT64_MAX;
}

/* An instruction that makes no value, or else a call. */
KEEL_INLINE void note_statement(scan *s, const keel_fn *fn, const keel_signatures *signatures,
                                const keel_insn *insn, keel_step *step)
{
    const uint32_t position = 2 * step->insn;
    switch (insn->op) {
    case KEEL_INSN_BLOCK:
        close_segment(s, insn->index);
        s->flow->nodes.items[insn->index].position = position;
        leave_loops(s);
        open_segment(s, position);
        return;
    case KEEL_INSN_BRANCH:
        close_segment(s, 0);
        open_segment(s, position + 2);
        s->segment->target = insn->index;
        note_jump(s, insn->index, position);
        note_two(s, insn, step);
        return;
    case KEEL_INSN_JUMP:
        s->segment->target = insn->index;
        note_jump(s, insn->index, position);
        break;
    case KEEL_INSN_SWITCH:
        s->segment->cases = insn->index;
        for (uint32_t i = 0; i <= fn->lists.items[insn->index]; i++)
            note_jump(s, fn->lists.items[insn->index + 1 + i], position);
        note_two(s, insn, step);
        break;
    case KEEL_INSN_CALL:
    case KEEL_INSN_RET:
    case KEEL_INSN_TAIL_CALL:
        note_transfer(s, fn, signatures, insn, step);
        if (insn->op == KEEL_INSN_CALL)
            return;
        break;
    case KEEL_INSN_TRAP:
        break;
    default:
        step->in[2] = note_read(s, insn->in[2], position);
        note_two(s, insn, step);
        return;
    }
    s->segment->falls_through = false;
}

KEEL_INLINE bool is_dead(const scan *s, const keel_insn *insn)
{
    const keel_place *out = &s->places[insn->out];
    return ((out->bit == KEEL_BIT_LOCAL) & out->next) && !(insn->flags & KEEL_MEM_MAY_TRAP);
}

static void scan_backwards(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures)
{
    scan s = {.flow = flow, .places = flow->places.items};
    keel_step *step = flow->steps.items;
    const keel_insn *insns = fn->insns.items;
    open_segment(&s, 2 * fn->insns.count);
    /* Instruction 0 only starts the first block. */
    for (uint32_t i = fn->insns.count - 1; i > 0; i--) {
        const keel_insn *insn = &insns[i];
        step->insn = i;
        if (!insn->out || insn->op == KEEL_INSN_CALL) {
            note_statement(&s, fn, signatures, insn, step);
        } else {
            if (is_dead(&s, insn))
                continue;
            step->out = note_write(&s, insn->out, 2 * i);
            if (KEEL_UNLIKELY(insn->op == KEEL_INSN_SELECT)) {
                step->in[3] = note_read(&s, insn->index, 2 * i);
                step->in[2] = note_read(&s, insn->in[2], 2 * i);
            }
            note_two(&s, insn, step);
        }
        step++;
    }
    close_segment(&s, 0);
    flow->steps.count = (uint32_t)(step - flow->steps.items);
}

bool keel_flow_analyse(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures)
{
    if (!reserve(flow, fn))
        return false;
    memset(flow->nodes.items, 0, fn->blocks.count * sizeof *flow->nodes.items);
    flow->loops.items[flow->loops.count++] = (keel_loop){.end = KEEL_NEVER};
    flow->locals_across_calls = 0;
    flow->outgoing_bytes = 0;
    flow->callee_convs = 0;

    assign_bits(flow, fn, signatures);
    scan_backwards(flow, fn, signatures);
    keel_flow_solve(flow, fn);
    return true;
}
