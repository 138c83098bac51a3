/* What the builder records as it appends, so that no pass has to find it out: each access to a name
 * linked to the next, and the names that each run of instructions reads and writes.
 *
 * Every instruction has a word in keel_fn.uses for each of its operands and then each of its
 * results, and the parameters have the first words. A word is the position of the name's next
 * access << 6, and then a verdict on whether the name is live once this one is done: KEEL_LIVES,
 * KEEL_DIES, or the name's bit in the live set at the end of the segment.
 *
 * Live sets are single words, so that the work stays linear. A name that crosses blocks has a bit
 * in them. When there are more such names than bits, the busiest get them and the rest are taken to
 * be always live. */
#ifndef KEEL_IR_USES_H
#define KEEL_IR_USES_H

#include "ir/function.h"

#include <keel/bits.h>

/* A name's `bit`, if it has none in the live sets. */
enum {
    KEEL_BIT_CONSTANT = KEEL_TRACKED_BITS, /* and name 0 */
    KEEL_BIT_PIN,
    KEEL_BIT_LOCAL,
    KEEL_BIT_UNTRACKED,

    KEEL_LIVES = KEEL_BIT_CONSTANT,
    KEEL_DIES = KEEL_BIT_LOCAL,
    KEEL_VERDICT_BITS = 6,
};

#define KEEL_TRACKED (KEEL_BIT(KEEL_TRACKED_BITS) - 1)

/* As the position of a next access: there is none. */
#define KEEL_NEVER (UINT32_MAX << KEEL_VERDICT_BITS)

/* Gives a name that crosses blocks the next bit, if there is one. */
void keel_track(keel_fn *fn, keel_name name);

/* The same for a value that has been local until now, and is about to be used in another block. */
void keel_share(keel_fn *fn, keel_name name);

/* Forgets what is recorded, and records the function's entry. */
void keel_record_entry(keel_fn *fn);

/* Records the whole function again, after instructions were inserted or bits ran out. */
void keel_record_again(keel_fn *fn);

/* In ir/rank.c: gives the bits to the busiest names. */
void keel_rank_names(keel_fn *fn);

/* ---- Accesses: `at` is the word's position ---- */

KEEL_INLINE void keel_record_read(keel_fn *fn, keel_name name, uint32_t at)
{
    keel_name_info *info = &fn->names.items[name];
    uint32_t *uses = fn->uses.items;
    const uint32_t last = info->last;
    const uint32_t bit = info->bit;
    const bool is_first = (last < fn->segment_start) & (bit < KEEL_TRACKED_BITS);
    info->last = at;
    uses[last] = at << KEEL_VERDICT_BITS | (uint32_t)keel_blend(is_first, bit, KEEL_LIVES);
    uses[at] = KEEL_NEVER | bit;
    fn->reads |= (keel_live)is_first << bit;
}

KEEL_INLINE void keel_record_write(keel_fn *fn, keel_name name, uint32_t at)
{
    keel_name_info *info = &fn->names.items[name];
    uint32_t *uses = fn->uses.items;
    const uint32_t last = info->last;
    const uint32_t bit = info->bit;
    const bool is_overwritten = (last >= fn->segment_start) & (bit != KEEL_BIT_PIN);
    info->last = at;
    uses[last] = at << KEEL_VERDICT_BITS | KEEL_CHOOSE(is_overwritten, KEEL_DIES, bit);
    uses[at] = KEEL_NEVER | bit;
    fn->writes |= KEEL_BIT(bit);
}

/* Records `count` of the instruction's `in`, and returns the position that follows. */
KEEL_INLINE uint32_t keel_record_operands(keel_fn *fn, const keel_insn *insn, uint32_t count)
{
    const uint32_t at = fn->uses.count;
    /* A pin, the commonest base of an address, has a word that need only say it lives. */
    if (count > 0 && insn->in[0] < KEEL_FIRST_PARAM)
        fn->uses.items[at] = KEEL_NEVER | KEEL_LIVES;
    else if (count > 0)
        keel_record_read(fn, insn->in[0], at);
    if (count > 1)
        keel_record_read(fn, insn->in[1], at + 1);
    if (count > 2)
        keel_record_read(fn, insn->in[2], at + 2);
    if (count > 3)
        keel_record_read(fn, insn->index, at + 3);
    return fn->uses.count = at + count;
}

/* Before a call's operands. An argument in memory costs no more than one in the wrong register. */
KEEL_INLINE void keel_record_call(keel_fn *fn)
{
    fn->early_reads = keel_blend(fn->calls, fn->early_reads, fn->reads);
    fn->calls = true;
}

/* ---- Control ---- */

KEEL_INLINE void keel_record_edge(keel_fn *fn, uint32_t block)
{
    keel_block_info *info = &fn->blocks.items[block];
    info->loop_end = KEEL_CHOOSE(info->segment != 0, fn->segments.count + 1, 0);
    fn->has_loops |= info->segment != 0;
}

/* Ends the segment with the instruction at `index`. There is room for it. */
KEEL_INLINE keel_segment *keel_end_segment(keel_fn *fn, uint32_t index, uint32_t target,
                                           bool falls_through)
{
    keel_segment *segment = &fn->segments.items[fn->segments.count++];
    segment->reads = fn->reads & KEEL_TRACKED;
    segment->writes = fn->writes;
    segment->early_reads = keel_blend(fn->calls, fn->early_reads, fn->reads) & KEEL_TRACKED;
    segment->end = fn->segment_start = fn->uses.count;
    segment->last_insn = index;
    segment->block = fn->segment_block;
    segment->target = target;
    segment->cases = KEEL_NO_CASES;
    segment->falls_through = falls_through;
    segment->calls = fn->calls;
    fn->reads = fn->writes = 0;
    fn->segment_block = 0;
    fn->calls = false;
    return segment;
}

/* After the operands of the branch or the terminator at `index`. */
KEEL_INLINE void keel_record_exit(keel_fn *fn, const keel_insn *insn, uint32_t index)
{
    if (insn->op <= KEEL_INSN_JUMP) {
        keel_record_edge(fn, insn->index);
        keel_end_segment(fn, index, insn->index, insn->op != KEEL_INSN_JUMP);
    } else if (insn->op == KEEL_INSN_SWITCH) {
        const uint32_t *list = fn->lists.items + insn->index;
        for (uint32_t i = 0; i <= list[0]; i++)
            keel_record_edge(fn, list[1 + i]);
        keel_end_segment(fn, index, 0, false)->cases = insn->index;
    } else {
        keel_end_segment(fn, index, 0, false);
    }
}

/* The BLOCK at `index`. It takes over a segment that has only just begun. */
KEEL_INLINE void keel_record_block(keel_fn *fn, uint32_t block, uint32_t index)
{
    if (fn->segment_start != fn->uses.count || fn->segment_block || !fn->segments.count)
        keel_end_segment(fn, index - 1, 0, true);
    fn->segment_block = block;
    fn->blocks.items[block].segment = fn->segments.count;
}

#endif
