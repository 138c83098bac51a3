/* Translates the instructions that use the instance record: calls, globals, tables and the bulk
 * operations. */
#include "translate.h"

static keel_value instance(const wasm_translator *t)
{
    return keel_get(t->fn, t->pins[WASM_PIN_INSTANCE]);
}

/* An address, kept as two parts so that the offset folds into each access. */
typedef struct place {
    keel_value base;
    int64_t offset;
} place;

static keel_value load_field(const wasm_translator *t, place record, uint32_t field)
{
    return keel_load(t->fn, KEEL_PTR, record.base, record.offset + field * t->store->word_size);
}

static place follow_field(const wasm_translator *t, place record, uint32_t field)
{
    return (place){load_field(t, record, field), 0};
}

static place in_record(const wasm_translator *t, uint32_t offset)
{
    return (place){instance(t), offset};
}

/* A global's cell, or a table's or a memory's extent. */
static place place_of(const wasm_translator *t, const wasm_entity *entity)
{
    const place own = in_record(t, entity->offset);
    return entity->is_imported ? follow_field(t, own, 0) : own;
}

/* A memory without guards moves as it grows, and a callee leaves the new base in the pin. */
static void reload_memory_base(const wasm_translator *t)
{
    const place memory = follow_field(t, in_record(t, 0), WASM_HEADER_MEMORY);
    keel_set(t->fn, t->pins[WASM_PIN_MEMORY], load_field(t, memory, WASM_EXTENT_BASE));
}

/* A field as an integer of the type that `like` has, which is as wide as a word. */
static keel_value load_like(const wasm_translator *t, keel_value like, place record, uint32_t field)
{
    return keel_load(t->fn, keel_type_of(like), record.base,
                     record.offset + field * t->store->word_size);
}

/* For any `end`. Subtracting cannot wrap, where adding could in a 32-bit word. */
static void check_against_size(const wasm_translator *t, keel_value index, uint64_t end)
{
    keel_fn *fn = t->fn;
    const wasm_entity *memory = wasm_need_memory(t);
    const keel_value size = load_like(t, index, place_of(t, memory), WASM_EXTENT_SIZE);
    const keel_value bytes = keel_const(fn, keel_type_of(index), end);
    if (end > (uint64_t)memory->limits.min << WASM_PAGE_BITS)
        keel_trap_if(fn, keel_compare(fn, KEEL_ULT, size, bytes), KEEL_TRAP_MEMORY);
    const keel_value last = keel_sub(fn, size, bytes);
    keel_trap_if(fn, keel_compare(fn, KEEL_UGT, index, last), KEEL_TRAP_MEMORY);
}

keel_value wasm_check_bounds(wasm_translator *t, keel_value index, uint64_t end)
{
    keel_fn *fn = t->fn;
    if (t->store->word_size == 8)
        index = keel_unary(fn, KEEL_OP_U_TO_PTR, index);
    if (end <= WASM_BOUND_COUNT && t->module->bounds_offset) {
        const keel_value bound =
            load_like(t, index, in_record(t, t->module->bounds_offset), (uint32_t)end - 1);
        keel_trap_if(fn, keel_compare(fn, KEEL_UGE, index, bound), KEEL_TRAP_MEMORY);
    } else if (t->store->word_size == 4 && end > UINT32_MAX) {
        keel_trap_if(fn, keel_i32(fn, 1), KEEL_TRAP_MEMORY);
    } else {
        check_against_size(t, index, end);
    }
    return index;
}

/* The entry at an i32 index, or else a trap. */
static place table_entry(const wasm_translator *t, const wasm_entity *table, keel_value index,
                         keel_cause cause)
{
    keel_fn *fn = t->fn;
    const place extent = place_of(t, table);
    const keel_value wide = keel_unary(fn, KEEL_OP_U_TO_PTR, index);
    const keel_value size = table->limits.min == table->limits.max
                                ? keel_ptr(fn, table->limits.min)
                                : load_field(t, extent, WASM_EXTENT_SIZE);
    keel_trap_if(fn, keel_compare(fn, KEEL_UGE, wide, size), cause);
    const uint32_t shift = keel_lowest_bit(wasm_entry_bytes(t->store));
    const keel_value offset = keel_shl(fn, wide, keel_ptr(fn, shift));
    return (place){keel_add(fn, offset, load_field(t, extent, WASM_EXTENT_BASE)), 0};
}

/* ---- Calls ---- */

static void enter_instance(const wasm_translator *t, keel_value record)
{
    keel_set(t->fn, t->pins[WASM_PIN_INSTANCE], record);
    reload_memory_base(t);
}

static void call_entry(const wasm_translator *t, place entry, uint32_t type_index, bool is_foreign,
                       keel_value *results)
{
    const keel_value code = load_field(t, entry, WASM_ENTRY_CODE);
    const keel_value caller = instance(t);
    if (is_foreign)
        enter_instance(t, load_field(t, entry, WASM_ENTRY_INSTANCE));
    keel_call_indirect(t->fn, t->sigs.items[type_index], code, t->list, results);
    if (is_foreign)
        enter_instance(t, caller);
}

/* Pops the arguments into the translator's list, and returns where the results go. */
static keel_value *prepare_call(wasm_translator *t, uint32_t type_index)
{
    const keel_signature *type = &t->module->types.items[type_index].signature;
    wasm_pop_list(t, type->params, type->param_count);
    return wasm_push_types(t, type->results, type->result_count);
}

void wasm_translate_call(wasm_translator *t)
{
    const wasm_entity *callee = wasm_read_entity(t, WASM_FUNCTION);
    keel_value *results = prepare_call(t, callee->type_index);
    if (!t->live)
        return;
    if (callee->is_imported)
        call_entry(t, in_record(t, callee->offset), callee->type_index, true, results);
    else
        keel_call(t->fn, callee->symbol, t->list, results);
}

void wasm_translate_call_indirect(wasm_translator *t)
{
    const uint32_t type_index = wasm_read_index(t, t->module->types.count, "type");
    const wasm_entity *table = wasm_read_entity(t, WASM_TABLE);
    if (table->type != WASM_FUNCREF)
        wasm_invalid(t, "type mismatch: call_indirect needs a table of funcref");
    const keel_value index = wasm_pop(t, KEEL_I32);
    keel_value *results = prepare_call(t, type_index);
    if (!t->live)
        return;

    /* The second test would catch null too. The first tells the two traps apart without a block. */
    keel_fn *fn = t->fn;
    const place entry = table_entry(t, table, index, WASM_TRAP_UNDEFINED_ELEMENT);
    const keel_value found = load_field(t, entry, WASM_ENTRY_TYPE);
    const keel_value wanted = keel_ptr(fn, t->module->types.items[type_index].id);
    keel_trap_if(fn, keel_compare(fn, KEEL_EQ, found, keel_ptr(fn, 0)), WASM_TRAP_NULL_ELEMENT);
    keel_trap_if(fn, keel_compare(fn, KEEL_NE, found, wanted), WASM_TRAP_CALL_TYPE);
    call_entry(t, entry, type_index, t->shares_functions, results);
}

void wasm_translate_ref_func(wasm_translator *t)
{
    const wasm_entity *function = wasm_read_entity(t, WASM_FUNCTION);
    if (!function->is_referenced)
        wasm_invalid(t, "undeclared function reference");
    WASM_YIELD(t, WASM_FUNCREF, load_field(t, in_record(t, function->offset), WASM_ENTRY_REF));
}

/* ---- Globals ---- */

static keel_value load(const wasm_translator *t, keel_type type, place from)
{
    return keel_load(t->fn, type, from.base, from.offset);
}

void wasm_translate_global_get(wasm_translator *t)
{
    const wasm_entity *global = wasm_read_entity(t, WASM_GLOBAL);
    WASM_YIELD(t, global->type, load(t, global->type, place_of(t, global)));
}

void wasm_translate_global_set(wasm_translator *t)
{
    const wasm_entity *global = wasm_read_entity(t, WASM_GLOBAL);
    if (!global->is_mutable)
        wasm_invalid(t, "global is immutable");
    const keel_value value = wasm_pop(t, global->type);
    if (!t->live)
        return;
    const place cell = place_of(t, global);
    keel_store(t->fn, cell.base, cell.offset, value);
}

/* ---- Memories and tables ---- */

/* Helpers take a ptr or a ref as an i64. */
static keel_value widen(const wasm_translator *t, keel_value word)
{
    if (keel_type_of(word) == KEEL_REF)
        word = keel_unary(t->fn, KEEL_OP_BITCAST, word);
    return keel_unary(t->fn, KEEL_OP_U_TO_I64, word);
}

static keel_value address(const wasm_translator *t, place of)
{
    return widen(t, keel_add(t->fn, of.base, keel_ptr(t->fn, (keel_addr)of.offset)));
}

/* Calls a helper with the extent of `target`, then that of `source` if there is one, then the first
 * `count` values of the translator's list. */
static keel_value call_helper(const wasm_translator *t, wasm_helper helper,
                              const wasm_entity *target, const place *source, uint32_t count)
{
    keel_value args[5];
    keel_value *next = args;
    *next++ = address(t, place_of(t, target));
    if (source)
        *next++ = address(t, *source);
    for (uint32_t i = 0; i < count; i++)
        *next++ = wasm_is_ref(keel_type_of(t->list[i])) ? widen(t, t->list[i]) : t->list[i];
    keel_value result = KEEL_NO_VALUE;
    keel_call(t->fn, t->helpers[helper], args, &result);
    return result;
}

/* Pops an index, a value or a second index, and a count. */
static void pop_range(wasm_translator *t, keel_type middle)
{
    wasm_pop_list(t, (const keel_type[]){KEEL_I32, middle, KEEL_I32}, 3);
}

static const wasm_entity *read_memory(wasm_translator *t)
{
    wasm_read_zero(&t->in);
    return wasm_need_memory(t);
}

static keel_value size_of(const wasm_translator *t, const wasm_entity *entity, uint32_t unit_bits)
{
    const keel_value size = load_field(t, place_of(t, entity), WASM_EXTENT_SIZE);
    return keel_unary(t->fn, KEEL_OP_WRAP, keel_ushr(t->fn, size, keel_ptr(t->fn, unit_bits)));
}

void wasm_translate_memory_size(wasm_translator *t)
{
    const wasm_entity *memory = read_memory(t);
    WASM_YIELD(t, KEEL_I32, size_of(t, memory, WASM_PAGE_BITS));
}

void wasm_translate_memory_grow(wasm_translator *t)
{
    const wasm_entity *memory = read_memory(t);
    t->list[0] = wasm_pop(t, KEEL_I32);
    WASM_YIELD(t, KEEL_I32, call_helper(t, WASM_GROW_MEMORY, memory, NULL, 1));
    if (t->live && !t->store->guards_memory)
        reload_memory_base(t);
}

void wasm_translate_table_get(wasm_translator *t)
{
    const wasm_entity *table = wasm_read_entity(t, WASM_TABLE);
    const keel_value index = wasm_pop(t, KEEL_I32);
    _Static_assert(WASM_ENTRY_REF == 0, "an entry starts with its reference");
    WASM_YIELD(t, table->type, load(t, table->type, table_entry(t, table, index, WASM_TRAP_TABLE)));
}

void wasm_translate_table_set(wasm_translator *t)
{
    const wasm_entity *table = wasm_read_entity(t, WASM_TABLE);
    wasm_pop_list(t, (const keel_type[]){KEEL_I32, table->type}, 2);
    if (!t->live)
        return;
    t->list[2] = keel_i32(t->fn, 1);
    call_helper(t, WASM_FILL_ENTRIES, table, NULL, 3);
}

static void translate_table_grow(wasm_translator *t)
{
    const wasm_entity *table = wasm_read_entity(t, WASM_TABLE);
    wasm_pop_list(t, (const keel_type[]){table->type, KEEL_I32}, 2);
    WASM_YIELD(t, KEEL_I32, call_helper(t, WASM_GROW_TABLE, table, NULL, 2));
}

/* A memory's `type` is KEEL_VOID, as is a data segment's. */
static void translate_fill(wasm_translator *t, const wasm_entity *target)
{
    const bool is_table = target->type != KEEL_VOID;
    pop_range(t, is_table ? target->type : KEEL_I32);
    if (t->live)
        call_helper(t, is_table ? WASM_FILL_ENTRIES : WASM_FILL_BYTES, target, NULL, 3);
}

static void translate_copy(wasm_translator *t, const wasm_entity *target, const wasm_entity *source)
{
    if (target->type != source->type)
        wasm_invalid(t, "type mismatch: a table of %s cannot take %s", wasm_type_name(target->type),
                     wasm_type_name(source->type));
    pop_range(t, KEEL_I32);
    if (!t->live)
        return;
    const place from = place_of(t, source);
    call_helper(t, target->type == KEEL_VOID ? WASM_COPY_BYTES : WASM_COPY_ENTRIES, target, &from,
                3);
}

/* As the source of a copy, a segment is like a table or a memory that the module defines. */
static wasm_entity read_segment(wasm_translator *t, const wasm_segments *segments, const char *what)
{
    const wasm_segment *segment = &segments->items[wasm_read_index(t, segments->count, what)];
    if (segment->type == KEEL_VOID && !t->module->has_data_count)
        wasm_reject(&t->in, KEEL_MALFORMED, "data count section required");
    return (wasm_entity){.type = segment->type, .offset = segment->offset};
}

static wasm_entity read_data_segment(wasm_translator *t)
{
    return read_segment(t, &t->module->data_segments, "data segment");
}

static wasm_entity read_element_segment(wasm_translator *t)
{
    return read_segment(t, &t->module->element_segments, "elem segment");
}

static void translate_drop(const wasm_translator *t, wasm_entity segment)
{
    if (t->live)
        keel_store(t->fn, instance(t), segment.offset + WASM_EXTENT_SIZE * t->store->word_size,
                   keel_ptr(t->fn, 0));
}

void wasm_translate_bulk(wasm_translator *t, uint32_t opcode)
{
    /* The first immediate is read in a statement of its own, since C orders no arguments. */
    wasm_entity first;
    switch (opcode) {
    case WASM_MEMORY_INIT:
        first = read_data_segment(t);
        translate_copy(t, read_memory(t), &first);
        break;
    case WASM_TABLE_INIT:
        first = read_element_segment(t);
        translate_copy(t, wasm_read_entity(t, WASM_TABLE), &first);
        break;
    case WASM_MEMORY_COPY:
        first = *read_memory(t);
        translate_copy(t, &first, read_memory(t));
        break;
    case WASM_TABLE_COPY:
        first = *wasm_read_entity(t, WASM_TABLE);
        translate_copy(t, &first, wasm_read_entity(t, WASM_TABLE));
        break;
    case WASM_DATA_DROP:
        translate_drop(t, read_data_segment(t));
        break;
    case WASM_ELEM_DROP:
        translate_drop(t, read_element_segment(t));
        break;
    case WASM_MEMORY_FILL:
        translate_fill(t, read_memory(t));
        break;
    case WASM_TABLE_FILL:
        translate_fill(t, wasm_read_entity(t, WASM_TABLE));
        break;
    case WASM_TABLE_GROW:
        translate_table_grow(t);
        break;
    case WASM_TABLE_SIZE:
        first = *wasm_read_entity(t, WASM_TABLE);
        WASM_YIELD(t, KEEL_I32, size_of(t, &first, 0));
        break;
    default:
        wasm_reject(&t->in, KEEL_MALFORMED, "illegal opcode 0xfc %u", opcode);
    }
}
