/* Follows a function's instructions, to learn where its frame and its saved registers are at each.
 *
 * The side tables give the depth at every call, jump and trap, so the instructions need only
 * account for what lies between those. */
#include "debug/outline.h"

enum {
    MAX_SAVES = 64
};

typedef struct scan {
    keel_frame_map *map;
    const keel_allocator *allocator;
    keel_section depths;
    uint32_t alignment;
    uint32_t pops;
    int64_t full_depth;
    int64_t depth;
    uint32_t first_row;
    uint32_t first_save;
    keel_link_place link_place;
    bool has_frame; /* an entry may have none, though its function does */
    bool is_probing;
    bool failed;
} scan;

static keel_save *saves_of(const scan *s, uint32_t *count)
{
    *count = s->map->saves.count - s->first_save;
    return *count ? s->map->saves.items + s->first_save : NULL;
}

/* A register's first save is the one that has the caller's value. */
static void add_save(scan *s, uint16_t reg, int64_t below_top)
{
    uint32_t count = 0;
    const keel_save *saves = saves_of(s, &count);
    for (uint32_t i = 0; i < count; i++)
        if (saves[i].reg == reg)
            return;
    const keel_save save = {reg, (uint32_t)below_top + s->pops};
    if (count < MAX_SAVES && below_top > 0 && below_top <= s->full_depth)
        s->failed |= !KEEL_PUSH(s->allocator, s->map->saves, save);
}

/* What sp has risen past is back in its register. */
static void add_row(scan *s, uint32_t offset, int64_t depth)
{
    const int64_t base = depth + s->pops;
    keel_frame_row row = {
        offset, base > 0 ? (uint32_t)base : 0, s->is_probing, s->link_place, s->first_save, 0};
    uint32_t count = 0;
    const keel_save *saves = saves_of(s, &count);
    for (uint32_t i = 0; i < count; i++)
        if (saves[i].below_base <= row.base &&
            (saves[i].reg != keel_host_frames.link || s->link_place == KEEL_LINK_USUAL))
            row.saved |= KEEL_BIT(i);

    keel_frame_map *map = s->map;
    if (map->rows.count > s->first_row) {
        const keel_frame_row *last = &map->rows.items[map->rows.count - 1];
        if (last->base == row.base && last->saved == row.saved &&
            last->link_place == row.link_place && last->is_from_scratch == row.is_from_scratch)
            return;
        map->rows.count -= last->offset == offset;
    }
    s->failed |= !KEEL_PUSH(s->allocator, map->rows, row);
}

static int64_t depth_of_saves(const scan *s)
{
    uint32_t count = 0;
    const keel_save *saves = saves_of(s, &count);
    uint32_t deepest = s->pops;
    for (uint32_t i = 0; i < count; i++)
        deepest = saves[i].below_base > deepest ? saves[i].below_base : deepest;
    return (int64_t)keel_align_up(deepest - s->pops, s->alignment);
}

/* An unwinder looks a return address up as one less, with sp at the callee's base. That leaves out
 * what a C function pops, which is less than the stack's alignment. */
static void take_transfer(scan *s, uint32_t end, uint32_t size)
{
    s->link_place = KEEL_LINK_USUAL;
    if (!s->has_frame)
        return;
    s->depth = keel_pair_at(s->depths, end, (uint32_t)s->full_depth);
    if (size > 1)
        add_row(s, end - 1, s->depth + (s->full_depth - s->depth) % s->alignment);
}

static void take_step(scan *s, const keel_step *step, uint32_t end)
{
    if (step->probes && s->depth < s->full_depth) {
        s->depth = s->full_depth - (s->full_depth - s->depth) % step->probes;
        s->is_probing = true;
        add_row(s, end - step->size, s->depth);
        s->is_probing = false;
    } else if (step->moves_far) {
        s->depth = s->depth < s->full_depth ? s->full_depth : depth_of_saves(s);
    } else {
        s->depth += step->lowers;
    }
    if (step->takes_link)
        s->link_place = KEEL_LINK_HELD;
    else if (s->link_place == KEEL_LINK_HELD && step->save_count && step->lowers)
        s->link_place = KEEL_LINK_PUSHED;
    for (uint32_t i = 0; i < step->save_count && s->link_place == KEEL_LINK_USUAL; i++)
        add_save(s, step->saves[i].reg, s->depth - step->saves[i].offset);
    s->has_frame |= s->depth == s->full_depth || step->save_count;
    if (step->transfers)
        take_transfer(s, end, step->size);
}

/* The first offset from `offset` on that is in no pool and no jump table. */
static uint64_t skip_data(keel_section data, uint64_t offset)
{
    for (;;) {
        const uint32_t size = keel_pair_at(data, offset, 0) & ~3U;
        if (size == 0)
            return offset;
        offset += size;
    }
}

bool keel_scan_frames(keel_frame_map *map, const keel_function *function,
                      const keel_allocator *allocator)
{
    const keel_code *code = function->code;
    const keel_section data = keel_code_table(code, KEEL_TABLE_DATA);
    const uint32_t alignment = code->heap->space->machine->stack_alignment;
    const uint32_t pops = keel_column(function->row, KEEL_FUNCTION_POPS);
    scan s = {
        .map = map,
        .allocator = allocator,
        .depths = keel_code_table(code, KEEL_TABLE_DEPTHS),
        .alignment = alignment,
        .pops = keel_host_frames.window.fp ? 0 : pops - pops % alignment,
        .full_depth = keel_column(function->row, KEEL_FUNCTION_DEPTH),
        .depth = keel_host_frames.pushed_bytes,
        .first_row = map->rows.count,
        .first_save = map->saves.count,
    };
    add_save(&s, keel_host_frames.link, s.depth);

    uint64_t at = keel_column(function->row, KEEL_FUNCTION_OFFSET);
    const uint64_t end = at + keel_column(function->row, KEEL_FUNCTION_SIZE);
    while (at < end && !s.failed) {
        add_row(&s, (uint32_t)at, s.depth);
        keel_step step = {0};
        keel_host_frames.read_step((const uint8_t *)map->address + at, (uint32_t)(end - at),
                                   (uint32_t)s.depth, &step);
        at = at + step.size < end ? at + step.size : end;
        take_step(&s, &step, (uint32_t)at);
        at = skip_data(data, at);
    }
    return !s.failed;
}
