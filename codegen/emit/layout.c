/* Lays a complete function out: shrinks the branches that are near, and resolves the labels.
 *
 * Code only ever shrinks, so a branch that reaches at any point of the work reaches at its end, and
 * one pass is enough. */
#include "emit/buffer.h"

enum {
    CHUNK = 32
};

KEEL_INLINE bool lay_out(keel_buffer *b, uint32_t origin, keel_layout *layout, bool has_slots)
{
    const keel_fixup_kind *kinds = b->target->fixup_kinds;
    const keel_mark *labels = b->labels.items;
    keel_fixup *fixups = b->fixups.items;
    const uint32_t count = b->fixups.count;
    uint32_t saved = 0;
    layout->alignment = b->target->function_alignment;

    /* A last fixup stands for the end, so that every mark has one after it. */
    fixups[count].offset = keel_buffer_size(b);
    for (uint32_t i = 0; i < count; i++) {
        keel_fixup *fixup = &fixups[i];
        const uint32_t here = fixup->offset - saved;
        fixup->saved = saved;
        if (KEEL_UNLIKELY(fixup->kind == KEEL_FIXUP_ALIGN)) {
            const uint32_t alignment = fixup->detail;
            fixup->size = (uint16_t)(alignment - 1);
            saved += (origin + here - 1) & (alignment - 1);
            layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
            continue;
        }
        const keel_mark *label = &labels[fixup->label];
        if (KEEL_UNLIKELY(label->offset == KEEL_UNBOUND))
            return false;

        /* Backwards the distance is exact. Forwards it is too long by what is yet to shrink. */
        const uint32_t known = KEEL_CHOOSE(label->fixups_before < i, label->fixups_before, i);
        const int32_t distance = (int32_t)(label->offset - fixups[known].saved - here);
        const keel_fixup_kind *kind = &kinds[fixup->kind];
        const int32_t gain = kind->size - kind->short_size;
        const bool is_near =
            (distance >= kind->short_back) & (distance - gain <= kind->short_forward);
        fixup->size = kind->size;
        saved += (uint32_t)gain & -(uint32_t)is_near;
        if (has_slots)
            saved += keel_buffer_slot_gain(b, i, is_near ? kind->short_size : kind->size);
    }

    fixups[count].saved = saved;
    layout->size = fixups[count].offset - saved;
    return true;
}

static __attribute__((noinline)) bool lay_out_with_slots(keel_buffer *b, uint32_t origin,
                                                         keel_layout *layout)
{
    return lay_out(b, origin, layout, true);
}

bool keel_buffer_lay_out(keel_buffer *b, uint32_t origin, keel_layout *layout)
{
    return KEEL_UNLIKELY(b->target->delay_slots) ? lay_out_with_slots(b, origin, layout)
                                                 : lay_out(b, origin, layout, false);
}

/* The runs between fixups are short, and copying past their ends saves a mispredicted branch. */
KEEL_INLINE void copy_in_chunks(uint8_t *to, const uint8_t *from, size_t size)
{
    memcpy(to, from, KEEL_LAYOUT_SLACK);
    for (size_t done = KEEL_LAYOUT_SLACK; done < size; done += CHUNK)
        memcpy(to + done, from + done, CHUNK);
}

void keel_buffer_write(const keel_buffer *b, uint8_t *to)
{
    const keel_target *target = b->target;
    const keel_fixup *fixup = b->fixups.items;
    const uint8_t *from = b->bytes.items;
    uint8_t *next = to;

    for (const keel_fixup *end = fixup + b->fixups.count; fixup != end; fixup++) {
        const uint32_t here = fixup->offset - fixup->saved;
        const uint32_t gain = fixup[1].saved - fixup->saved;
        const uint8_t *after = b->bytes.items + fixup->offset + fixup->size;
        copy_in_chunks(next, from, (size_t)(after - from));
        from = after;
        next = to + (here + fixup->size - gain);
        if (KEEL_UNLIKELY(fixup->kind == KEEL_FIXUP_ALIGN)) {
            target->fill_with_nops(to + here, fixup->size - gain);
        } else {
            const uint32_t there = keel_buffer_offset(b, b->labels.items[fixup->label]);
            target->resolve(to + here, fixup, (int32_t)(there - here), gain != 0);
        }
    }
    copy_in_chunks(next, from, (size_t)(b->cursor - from));
}
