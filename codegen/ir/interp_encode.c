/* Adds a function to an object in the interpreter's form: its entries, body and stack maps. */
#include "code/tables.h"
#include "emit/maps.h"
#include "ir/interp.h"
#include "ir/interp_encoder.h"

enum {
    FUNCTION_ALIGNMENT = 16,
    /* A ref is the low word of its cell. */
    LOW_WORD = KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? sizeof(uint64_t) - sizeof(uintptr_t) : 0,
};

/* ---- Stack maps ---- */

static uint32_t first_slot_cell(const keel_encoder *e)
{
    return (uint32_t)keel_align_up(e->cell_count + e->outgoing_count, 2);
}

/* Whole cells make one run. Where a cell has two words, the other one is a ref that is zero. */
static void add_lasting_runs(const keel_encoder *e, keel_map_builder *map)
{
    const keel_fn *fn = e->fn;
    for (keel_name name = e->roots.first_lasting; name < fn->names.count; name++)
        if (keel_is_lasting_root(e, name))
            keel_map_add(map, 8 * e->names[name].cell, 8 / fn->word_size);
    keel_map_add(map, 8 * first_slot_cell(e) + keel_ref_slots_offset(fn), fn->slot_refs);
}

static void add_stack_maps(keel_encoder *e)
{
    keel_map_builder lasting = {.unit = e->unit, .word_size = e->fn->word_size};
    keel_map_builder map = lasting;
    add_lasting_runs(e, &lasting);
    const keel_list_item *items = e->roots.items.items;
    for (uint32_t i = 0; i < e->safepoints.count && !keel_unit_failed(e->unit); i++) {
        keel_map_start(&map, e->unit, e->fn->word_size);
        for (uint32_t k = 0; k < lasting.runs.count; k++)
            keel_map_add(&map, lasting.runs.items[k].offset, lasting.runs.items[k].count);
        for (uint32_t at = e->safepoints.items[i].roots; at; at = items[at].next)
            keel_map_add(&map, 8 * e->names[items[at].value].cell + LOW_WORD, 1);
        const keel_stack_map whole = keel_map_so_far(&map);
        keel_unit_note_stack_map(e->unit, e->safepoints.items[i].at, &whole);
    }
    keel_release(e->fn->allocator, lasting.runs.items);
    keel_release(e->fn->allocator, map.runs.items);
}

/* ---- The function ---- */

static void write_header(const keel_encoder *e, uint8_t *to, const keel_signature *own)
{
    const keel_fn *fn = e->fn;
    uint32_t slots = first_slot_cell(e);
    const uint32_t words[KEEL_HEADER_WORDS] = {
        [KEEL_HEADER_CONV] = own->conv,
        [KEEL_HEADER_PARAMS] = keel_cells_for(own->params, own->param_count),
        [KEEL_HEADER_RESULTS] = keel_cells_for(own->results, own->result_count),
        [KEEL_HEADER_VARIABLES] = e->variable_count,
        [KEEL_HEADER_OUTGOING] = e->cell_count,
        [KEEL_HEADER_SLOTS] = slots,
        [KEEL_HEADER_FRAME_SIZE] = slots * 8 + e->slot_bytes,
        [KEEL_HEADER_LIMIT_PIN] = fn->checks_stack ? fn->limit_pin : KEEL_ABSENT,
        [KEEL_HEADER_LIMIT_OFFSET] = fn->checks_stack ? (uint32_t)fn->limit_offset : 0,
    };
    for (size_t i = 0; i < KEEL_HEADER_WORDS; i++)
        keel_write_le32(to + 4 * i, words[i]);
}

/* Starts the function or one of its entries, with room for the header. Returns where. */
static uint32_t begin_entry(keel_encoder *e)
{
    const uint32_t start = e->bytes->count;
    for (uint32_t i = 0; i < KEEL_HEADER_WORDS; i++)
        keel_put(e, 0);
    if (e->fn->slot_refs) {
        keel_put_verb(e, KEEL_VERB_CLEAR_SLOTS, KEEL_VOID, 0);
        keel_put(e, keel_ref_slots_offset(e->fn));
        keel_put(e, e->fn->slot_refs * e->fn->word_size);
    }
    keel_encode_params(e);
    return start;
}

static void end_entry(keel_encoder *e, uint32_t start)
{
    while (e->bytes->count % FUNCTION_ALIGNMENT != 0 && !e->out_of_memory)
        keel_put(e, 0);
    if (e->out_of_memory)
        return;
    const keel_signature own = keel_signature_at(e->fn->compiler, e->fn->sig);
    write_header(e, e->bytes->items + start, &own);
}

/* The entries, which all have one size, lie from `body_end` on. */
static void define(const keel_encoder *e, uint32_t start, uint32_t body_end, uint32_t flags)
{
    for (uint32_t i = 0; i < e->targets.count; i++) {
        const keel_target_word *target = &e->targets.items[i];
        keel_write_le32(e->bytes->items + target->at, e->block_starts[target->block] - target->at);
    }
    keel_unit_define(e->unit, e->fn->symbol, start, NULL, flags);
    const uint32_t count = e->fn->entries.count;
    for (uint32_t i = 0; i < count; i++)
        keel_unit_note_entry(e->unit, body_end + (e->bytes->count - body_end) / count * i,
                             e->fn->entries.items[i]);
}

static void encode_function(keel_encoder *e, uint32_t flags)
{
    keel_fn *fn = e->fn;
    const keel_signature own = keel_signature_at(fn->compiler, fn->sig);
    keel_plan_cells(e, &own);

    keel_unit_add_header(e->unit, fn->header.items, fn->header.count);
    keel_unit_place_header(e->unit);
    const uint32_t start = begin_entry(e);
    for (; e->insn < fn->insns.count && !e->out_of_memory; e->insn++)
        keel_encode_insn(e, &fn->insns.items[e->insn]);
    if (e->safepoints.count)
        add_stack_maps(e);
    end_entry(e, start);
    keel_unit_note_position(e->unit, e->bytes->count, 0);
    const uint32_t body_end = e->bytes->count;
    for (uint32_t i = 0; i < fn->entries.count; i++) {
        const uint32_t entry = begin_entry(e);
        keel_put_jump(e, fn->insns.items[1 + i].index);
        end_entry(e, entry);
    }
    if (e->bytes->count - start > INT32_MAX)
        keel_fn_fail(fn, KEEL_LIMIT, "too large for the interpreter's jumps");
    if (!e->out_of_memory && !keel_unit_failed(e->unit))
        define(e, start, body_end, flags);
}

void keel_interp_compile(keel_fn *fn, uint32_t flags)
{
    const keel_allocator *allocator = fn->allocator;
    keel_encoder e = {
        .fn = fn,
        .unit = keel_unit_of(fn),
        .bytes = &keel_unit_of(fn)->bytes,
        .names = keel_allocate(allocator, fn->names.count * sizeof(keel_cell_state)),
        .block_starts = keel_allocate(allocator, fn->blocks.count * sizeof(uint32_t)),
    };
    e.out_of_memory = !e.names || !e.block_starts || !keel_interp_find_roots(fn, &e.roots);
    if (!e.out_of_memory)
        encode_function(&e, flags);
    if (e.out_of_memory)
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory");

    void *const arrays[] = {e.names,
                            e.block_starts,
                            e.targets.items,
                            e.free_cells.items,
                            e.dying.items,
                            e.operands.items,
                            e.roots.at_call,
                            e.roots.items.items,
                            e.safepoints.items,
                            e.free_rows.items,
                            e.dying_rows.items};
    for (size_t i = 0; i < KEEL_COUNT(arrays); i++)
        keel_release(allocator, arrays[i]);
}
