/* Finds work for delay slots: before the branch as it is emitted, or else on a path after it. */
#include "emit/buffer.h"

enum {
    WORD = 4,
    LOOK_BACK = 8 * WORD,
};

static uint32_t greatest(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static uint32_t word_at(const keel_buffer *b, const uint8_t *at)
{
    return (uint32_t)keel_read(at, WORD, b->target->machine->byte_order);
}

static void set_word(const keel_buffer *b, uint8_t *at, uint32_t word)
{
    keel_write(at, WORD, b->target->machine->byte_order, word);
}

/* ---- From before the branch ---- */

static uint32_t end_of_fixups(const keel_buffer *b)
{
    if (!b->fixups.count)
        return 0;
    const keel_fixup *last = &b->fixups.items[b->fixups.count - 1];
    return last->offset + (last->kind == KEEL_FIXUP_ALIGN
                               ? last->detail - 1
                               : b->target->fixup_kinds[last->kind].size);
}

static uint32_t end_of_notes(const keel_buffer *b, keel_note_kind kind)
{
    if (!b->notes[kind].count)
        return 0;
    const keel_note *last = &b->notes[kind].items[b->notes[kind].count - 1];
    if (kind == KEEL_NOTE_RELOC)
        return last->mark.offset + b->target->machine->reloc_kinds[keel_noted_kind(last)].size;
    return last->mark.offset + (kind == KEEL_NOTE_DATA ? last->value / WORD * WORD : WORD);
}

/* A site in the pool ends with a fixup. */
static uint32_t end_of_sites(const keel_buffer *b)
{
    const keel_noted_site *last = b->sites.count ? &b->sites.items[b->sites.count - 1] : NULL;
    return last && !last->word.index
               ? last->start.offset + b->target->machine->reloc_kinds[last->kind].size
               : 0;
}

/* From here on there is nothing but whole instructions, and the first is not in a slot. */
static uint32_t start_of_run(const keel_buffer *b)
{
    return greatest(b->fence, greatest(end_of_fixups(b), end_of_notes(b, KEEL_NOTE_DATA)));
}

/* From here on no record names an instruction. */
static uint32_t end_of_records(const keel_buffer *b)
{
    return greatest(greatest(end_of_notes(b, KEEL_NOTE_TRAP), end_of_notes(b, KEEL_NOTE_DEPTH)),
                    greatest(end_of_notes(b, KEEL_NOTE_RELOC), end_of_sites(b)));
}

/* The offset of the nearest instruction that can move to `end`, or else `end`. `passed` starts as
 * the effects of the branch. */
static uint32_t find_movable(const keel_buffer *b, uint32_t end, keel_effects passed)
{
    const keel_delay_slots *slots = b->target->delay_slots;
    const uint32_t start = start_of_run(b);
    const uint32_t first = greatest(start, end_of_records(b));
    for (uint32_t after = end; after >= first + WORD && end - after < LOOK_BACK; after -= WORD) {
        const uint32_t offset = after - WORD;
        const uint32_t word = word_at(b, b->bytes.items + offset);
        if (word == slots->nop)
            continue;
        const keel_effects own = slots->effects(word);
        if (own.mobility != KEEL_WORD_MOVABLE)
            break;
        if (!(own.writes & (passed.reads | passed.writes)) && !(own.reads & passed.writes)) {
            const bool is_in_slot =
                offset > start &&
                slots->effects(word_at(b, b->bytes.items + offset - WORD)).mobility ==
                    KEEL_WORD_HAS_SLOT;
            return is_in_slot ? end : offset;
        }
        passed.reads |= own.reads;
        passed.writes |= own.writes;
    }
    return end;
}

uint32_t keel_buffer_fill_slot(keel_buffer *b, uint8_t **at, uint64_t reads, uint64_t writes)
{
    const uint32_t end = keel_buffer_mark(b, *at).offset;
    const uint32_t found = find_movable(b, end, (keel_effects){.reads = reads, .writes = writes});
    uint32_t word = b->target->delay_slots->nop;
    if (found != end) {
        uint8_t *gap = b->bytes.items + found;
        word = word_at(b, gap);
        memmove(gap, gap + WORD, end - found - WORD);
        *at -= WORD;
    }
    keel_buffer_fence(b, *at + (ptrdiff_t)2 * WORD);
    return word;
}

/* ---- From after the branch ---- */

/* Whether one of `count` records, which are in order and each start with a mark, is at `offset`. */
static bool has_record_at(const void *records, size_t size, uint32_t count, uint32_t offset)
{
    for (uint32_t low = 0, high = count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const keel_mark *mark = (const void *)((const uint8_t *)records + middle * size);
        if (mark->offset == offset)
            return true;
        if (mark->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static bool has_note_at(const keel_buffer *b, keel_note_kind kind, uint32_t offset)
{
    return has_record_at(b->notes[kind].items, sizeof(keel_note), b->notes[kind].count, offset);
}

/* Whether an instruction is at `mark`, and would mean the same in a slot. */
static bool suits_slot(const keel_buffer *b, keel_mark mark)
{
    if (b->fixups.items[mark.fixups_before].offset == mark.offset)
        return false;
    for (keel_note_kind kind = 0; kind < KEEL_NOTE_KINDS; kind++)
        if (has_note_at(b, kind, mark.offset))
            return false;
    const keel_delay_slots *slots = b->target->delay_slots;
    const uint32_t word = word_at(b, b->bytes.items + mark.offset);
    return !has_record_at(b->sites.items, sizeof(keel_noted_site), b->sites.count, mark.offset) &&
           word != slots->nop && slots->effects(word).mobility == KEEL_WORD_MOVABLE;
}

/* What the code at `mark` does not need. A trap at another depth than the usual is a stack check's,
 * after which a handler may enter the function again with its arguments. */
static uint64_t dead_at(const keel_buffer *b, keel_mark mark)
{
    const keel_delay_slots *slots = b->target->delay_slots;
    const bool ends =
        has_note_at(b, KEEL_NOTE_TRAP, mark.offset) &&
        !has_note_at(b, KEEL_NOTE_DEPTH, mark.offset) &&
        slots->effects(word_at(b, b->bytes.items + mark.offset)).mobility == KEEL_WORD_FIXED;
    return slots->scratch | (ends ? b->hidden_from_traps : 0);
}

/* A branch back is likely to be taken, so its slot is better filled from its target. */
uint32_t keel_buffer_slot_gain(const keel_buffer *b, uint32_t index, uint32_t size)
{
    const keel_delay_slots *slots = b->target->delay_slots;
    const keel_fixup *fixup = &b->fixups.items[index];
    const uint8_t *branch = b->bytes.items + fixup->offset;
    const keel_mark next = {fixup->offset + fixup->size, index + 1};
    const keel_mark target = b->labels.items[fixup->label];
    if (size != 2 * WORD || target.offset <= next.offset ||
        word_at(b, branch + WORD) != slots->nop || !slots->is_conditional(word_at(b, branch)) ||
        !suits_slot(b, next))
        return 0;
    const keel_effects own = slots->effects(word_at(b, b->bytes.items + next.offset));
    return own.reads & slots->memory || own.writes & ~dead_at(b, target) ? 0 : WORD;
}

void keel_buffer_fill_from_targets(const keel_buffer *b, uint8_t *code)
{
    const keel_delay_slots *slots = b->target->delay_slots;
    for (uint32_t i = 0; i < b->fixups.count; i++) {
        const keel_fixup *fixup = &b->fixups.items[i];
        uint8_t *branch = code + (fixup->offset - fixup->saved);
        const uint32_t size = fixup->size - (fixup[1].saved - fixup->saved);
        if (fixup->kind == KEEL_FIXUP_ALIGN || size != 2 * WORD ||
            word_at(b, branch + WORD) != slots->nop)
            continue;
        const uint32_t further = slots->skip_first(word_at(b, branch));
        const keel_mark target = b->labels.items[fixup->label];
        if (further && suits_slot(b, target)) {
            set_word(b, branch, further);
            set_word(b, branch + WORD, word_at(b, b->bytes.items + target.offset));
        }
    }
}
