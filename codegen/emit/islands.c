/* Decides when an island is placed, and keeps the earliest deadline in the buffer's limit. */
#include "emit/islands.h"

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static uint32_t limit_of(const keel_buffer *b)
{
    const keel_deadlines *deadlines = &b->deadlines;
    const uint32_t due = least(keel_pool_due(deadlines), deadlines->next_look);
    return least(due > b->held_below ? due : b->held_below, b->bytes.capacity - KEEL_OP_BYTES);
}

void keel_buffer_forget_deadlines(keel_buffer *b)
{
    b->pool.count = 0;
    b->detours.count = 0;
    b->sites.count = 0;
    b->annotations.count = 0;
    b->map_parts.count = 0;
    b->deadlines = (keel_deadlines){.pool_latest = KEEL_NEVER, .next_look = b->first_look};
    b->first_limit = least(b->first_look, b->bytes.capacity - KEEL_OP_BYTES);
    b->has_deadlines = false;
}

/* The pool comes first, as loads reach less far than branches. */
KEEL_INLINE void place_island(keel_buffer *b, bool is_dead_end, bool has_veneers)
{
    const uint32_t fixups = b->fixups.count;
    b->held_below = KEEL_NEVER;
    keel_buffer_fence(b, b->cursor);
    keel_label after = {0};
    if (!is_dead_end) {
        after = keel_buffer_label(b);
        b->target->jump(b, after);
    }
    keel_buffer_place_pool(b);
    if (has_veneers) {
        keel_buffer_place_veneers(b, fixups);
        b->deadlines.next_look = keel_next_look(b->target, keel_buffer_size(b));
    }
    if (!is_dead_end)
        keel_buffer_bind(b, after);
    b->held_below = 0;
}

/* Whether the veneers cannot wait for `ahead` more bytes. If they can, sets the next look. */
static bool are_veneers_due(keel_buffer *b, uint64_t ahead)
{
    const uint32_t size = keel_buffer_size(b);
    if (size + ahead < b->deadlines.next_look || !b->target->branch_reach)
        return false;
    const keel_risks risks = keel_buffer_risks(b);
    const uint32_t wait = keel_risks_can_wait(&risks, (uint64_t)size + b->deadlines.pool_bytes);
    b->deadlines.next_look = size + wait;
    return wait <= ahead && (risks.count || b->pool.count);
}

/* Places an island if one would be due within `ahead` bytes. */
static void attend(keel_buffer *b, bool is_dead_end, uint64_t ahead)
{
    if (!keel_buffer_grow(b))
        return;
    if (keel_buffer_size(b) >= b->held_below) {
        const bool has_veneers = are_veneers_due(b, ahead);
        if (has_veneers ||
            (b->pool.count && keel_buffer_size(b) + ahead >= keel_pool_due(&b->deadlines)))
            place_island(b, is_dead_end, has_veneers);
    }
    /* An island may leave a table nearly full, or the buffer failed. */
    if (keel_buffer_grow(b))
        b->limit = b->bytes.items + limit_of(b);
}

void keel_buffer_make_room(keel_buffer *b)
{
    attend(b, false, 0);
}

void keel_buffer_use_dead_end(keel_buffer *b)
{
    attend(b, true, KEEL_EARLY_ISLAND);
}

void keel_buffer_make_way(keel_buffer *b, uint32_t bytes)
{
    b->held_below = 0;
    attend(b, false, (uint64_t)bytes * KEEL_GROWTH_BY_POOLS);
}

/* In a function that is shorter than the reach, the labels are near, and the calls can take veneers
 * that come after it. */
void keel_buffer_last_island(keel_buffer *b)
{
    const uint32_t reach = b->target->branch_reach;
    if (!keel_buffer_failed(b))
        place_island(b, true, reach && keel_buffer_size(b) > reach);
}
