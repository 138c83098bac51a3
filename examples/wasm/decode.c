/* Decodes and validates the sections of a module. Function bodies are only located here. */
#include "module.h"
#include "opcodes.h"

#include <keel/bits.h>

#include <stdlib.h>

const char *const wasm_kind_names[WASM_KIND_COUNT] = {"function", "table", "memory", "global"};

typedef struct decoder {
    wasm_reader in; /* the current section */
    wasm_module *module;
    wasm_type_set *types;
    uint32_t body_count;
    uint32_t data_count;
    wasm_bytes names; /* the name section */
} decoder;

static uint32_t check_index(const decoder *d, uint32_t index, uint32_t count, const char *what)
{
    if (index >= count)
        wasm_reject(&d->in, KEEL_INVALID, "unknown %s %u", what, index);
    return index;
}

static wasm_entity *entity_at(const decoder *d, wasm_kind kind, uint32_t index)
{
    check_index(d, index, d->module->entities[kind].count, wasm_kind_names[kind]);
    return &d->module->entities[kind].items[index];
}

static wasm_kind read_kind(decoder *d, const char *what)
{
    if (wasm_peek(&d->in) >= WASM_KIND_COUNT)
        wasm_reject(&d->in, KEEL_MALFORMED, "malformed %s kind %u", what, *d->in.at);
    return (wasm_kind)wasm_read_byte(&d->in);
}

static bool read_flag(decoder *d, const char *what)
{
    if (wasm_peek(&d->in) > 1)
        wasm_reject(&d->in, KEEL_MALFORMED, "malformed %s %u", what, *d->in.at);
    return wasm_read_byte(&d->in);
}

/* ---- Constant expressions ---- */

static wasm_constant read_function_reference(decoder *d)
{
    const uint32_t index = wasm_read_u32(&d->in);
    entity_at(d, WASM_FUNCTION, index)->is_referenced = true;
    return (wasm_constant){WASM_FROM_FUNCTION, index};
}

/* Returns the instruction's type, or KEEL_VOID if it is not a constant one. */
static keel_type read_constant_instruction(decoder *d, wasm_constant *constant)
{
    wasm_reader *in = &d->in;
    switch (wasm_read_byte(in)) {
    case WASM_I32_CONST:
        constant->value = (uint32_t)wasm_read_signed(in, 32);
        return KEEL_I32;
    case WASM_I64_CONST:
        constant->value = (uint64_t)wasm_read_signed(in, 64);
        return KEEL_I64;
    case WASM_F32_CONST:
        constant->value = wasm_read_fixed(in, 4);
        return KEEL_F32;
    case WASM_F64_CONST:
        constant->value = wasm_read_fixed(in, 8);
        return KEEL_F64;
    case WASM_REF_NULL:
        return wasm_read_ref_type(in);
    case WASM_REF_FUNC:
        *constant = read_function_reference(d);
        return WASM_FUNCREF;
    case WASM_GLOBAL_GET: {
        const uint32_t index =
            check_index(d, wasm_read_u32(in), d->module->import_counts[WASM_GLOBAL], "global");
        const wasm_entity *global = entity_at(d, WASM_GLOBAL, index);
        *constant = (wasm_constant){WASM_FROM_GLOBAL, index};
        return global->is_mutable ? KEEL_VOID : global->type;
    }
    default:
        return KEEL_VOID;
    }
}

static wasm_constant read_constant(decoder *d, keel_type expected)
{
    const wasm_reader start = d->in;
    wasm_constant constant = {WASM_FROM_BITS, 0};
    if (read_constant_instruction(d, &constant) != expected || wasm_read_byte(&d->in) != WASM_END) {
        wasm_skim_expression(start);
        wasm_reject(&start, KEEL_INVALID, "constant expression of type %s required",
                    wasm_type_name(expected));
    }
    return constant;
}

/* ---- Types, imports, definitions and exports ---- */

static uint32_t read_type_list(decoder *d, keel_type types[WASM_MAX_ARITY])
{
    const uint32_t count = wasm_read_count(&d->in);
    if (count > WASM_MAX_ARITY)
        wasm_reject(&d->in, KEEL_LIMIT, "more than %d parameters or results", WASM_MAX_ARITY);
    for (uint32_t i = 0; i < count; i++)
        types[i] = wasm_read_value_type(&d->in);
    return count;
}

static void read_type(decoder *d)
{
    if (wasm_peek(&d->in) != 0x60)
        wasm_reject(&d->in, KEEL_MALFORMED, "malformed function type 0x%02x", *d->in.at);
    d->in.at++;
    keel_type params[WASM_MAX_ARITY];
    keel_type results[WASM_MAX_ARITY];
    keel_signature signature = {.params = params, .results = results, .conv = KEEL_CONV_KEEL};
    signature.param_count = read_type_list(d, params);
    signature.result_count = read_type_list(d, results);
    const wasm_func_type *type = wasm_intern_type(d->types, &signature);
    if (!type)
        wasm_reject(&d->in, KEEL_NO_MEMORY, "out of memory");
    *WASM_APPEND(&d->in, d->module->types) = *type;
}

static wasm_limits read_limits(decoder *d, uint32_t most)
{
    wasm_limits limits = {.has_max = read_flag(d, "limits flag")};
    limits.min = wasm_read_u32(&d->in);
    limits.max = limits.has_max ? wasm_read_u32(&d->in) : most;
    if (limits.min > most || limits.max > most)
        wasm_reject(&d->in, KEEL_INVALID, "size must be at most %u", most);
    if (limits.min > limits.max)
        wasm_reject(&d->in, KEEL_INVALID, "size minimum must not be greater than maximum");
    return limits;
}

/* Reads the type of an entity, which an import and a definition spell alike. */
static wasm_entity *read_entity(decoder *d, wasm_kind kind)
{
    const uint32_t index = d->module->entities[kind].count;
    wasm_entity *entity = WASM_APPEND(&d->in, d->module->entities[kind]);
    memset(entity, 0, sizeof *entity);
    switch (kind) {
    case WASM_FUNCTION:
        entity->type_index = check_index(d, wasm_read_u32(&d->in), d->module->types.count, "type");
        break;
    case WASM_TABLE:
        entity->type = wasm_read_ref_type(&d->in);
        entity->limits = read_limits(d, UINT32_MAX);
        if (index == WASM_MAX_TABLES)
            wasm_reject(&d->in, KEEL_LIMIT, "more than %d tables", WASM_MAX_TABLES);
        break;
    case WASM_MEMORY:
        entity->limits = read_limits(d, WASM_MAX_PAGES);
        if (index > 0)
            wasm_reject(&d->in, KEEL_INVALID, "multiple memories");
        break;
    default:
        entity->type = wasm_read_value_type(&d->in);
        entity->is_mutable = read_flag(d, "mutability");
    }
    return entity;
}

static void read_import(decoder *d)
{
    wasm_import *import = WASM_APPEND(&d->in, d->module->imports);
    import->module = wasm_read_name(&d->in);
    import->name = wasm_read_name(&d->in);
    import->kind = read_kind(d, "import");
    import->index = d->module->import_counts[import->kind]++;
    read_entity(d, import->kind)->is_imported = true;
}

static void read_function(decoder *d)
{
    read_entity(d, WASM_FUNCTION);
}

static void read_table(decoder *d)
{
    read_entity(d, WASM_TABLE);
}

static void read_memory(decoder *d)
{
    read_entity(d, WASM_MEMORY);
}

static void read_global(decoder *d)
{
    wasm_entity *global = read_entity(d, WASM_GLOBAL);
    global->initial = read_constant(d, global->type);
}

static void read_export(decoder *d)
{
    wasm_export *export = WASM_APPEND(&d->in, d->module->exports);
    export->name = wasm_read_name(&d->in);
    export->kind = read_kind(d, "export");
    export->index = wasm_read_u32(&d->in);
    wasm_entity *entity = entity_at(d, export->kind, export->index);
    entity->is_exported = true;
    entity->is_referenced = export->kind == WASM_FUNCTION;
}

static int compare_exports(const void *a, const void *b)
{
    return wasm_compare_bytes(((const wasm_export *)a)->name, ((const wasm_export *)b)->name);
}

static void sort_exports(decoder *d)
{
    wasm_export *exports = d->module->exports.items;
    if (!exports)
        return;
    qsort(exports, d->module->exports.count, sizeof *exports, compare_exports);
    for (uint32_t i = 1; i < d->module->exports.count; i++) {
        if (compare_exports(&exports[i - 1], &exports[i]) != 0)
            continue;
        wasm_printable name;
        const wasm_reader place = wasm_reader_of(exports[i].name, d->in.escape);
        wasm_reject(&place, KEEL_INVALID, "duplicate export name \"%s\"",
                    wasm_print_name(exports[i].name, &name));
    }
}

const wasm_export *wasm_find_export(const wasm_module *module, wasm_bytes name)
{
    const wasm_export key = {.name = name};
    if (!module->exports.items)
        return NULL;
    return bsearch(&key, module->exports.items, module->exports.count, sizeof key, compare_exports);
}

static void read_start(decoder *d)
{
    d->module->has_start = true;
    d->module->start = wasm_read_u32(&d->in);
    wasm_entity *function = entity_at(d, WASM_FUNCTION, d->module->start);
    const keel_signature *signature = &wasm_type_of(d->module, function)->signature;
    if (signature->param_count || signature->result_count)
        wasm_reject(&d->in, KEEL_INVALID, "start function must have no parameters or results");
}

/* ---- Segments and code ---- */

enum {
    SEGMENT_INACTIVE = 1 << 0,
    SEGMENT_EXPLICIT = 1 << 1, /* if active, it names its target; if not, it only declares */
    SEGMENT_EXPRESSIONS = 1 << 2,
};

/* Reads what both kinds of segment start with, and returns the flags. */
static uint32_t read_segment_mode(decoder *d, wasm_segment *segment, wasm_kind target,
                                  uint32_t highest_flags)
{
    const uint32_t flags = wasm_read_u32(&d->in);
    if (flags > highest_flags)
        wasm_reject(&d->in, KEEL_MALFORMED, "malformed segment kind %u", flags);
    *segment = (wasm_segment){.mode = WASM_ACTIVE};
    if (flags & SEGMENT_INACTIVE) {
        segment->mode = flags & SEGMENT_EXPLICIT ? WASM_DECLARED : WASM_PASSIVE;
        return flags;
    }
    segment->target = flags & SEGMENT_EXPLICIT ? wasm_read_u32(&d->in) : 0;
    segment->start = read_constant(d, KEEL_I32);
    entity_at(d, target, segment->target);
    return flags;
}

static void read_element_segment(decoder *d)
{
    wasm_module *module = d->module;
    wasm_segment *segment = WASM_APPEND(&d->in, module->element_segments);
    const uint32_t flags = read_segment_mode(d, segment, WASM_TABLE, 7);
    const bool has_type = flags & (SEGMENT_INACTIVE | SEGMENT_EXPLICIT);
    const bool has_expressions = flags & SEGMENT_EXPRESSIONS;
    segment->type = has_type && has_expressions ? wasm_read_ref_type(&d->in) : WASM_FUNCREF;
    if (has_type && !has_expressions)
        wasm_read_zero(&d->in);
    if (segment->mode == WASM_ACTIVE &&
        entity_at(d, WASM_TABLE, segment->target)->type != segment->type)
        wasm_reject(&d->in, KEEL_INVALID, "type mismatch: table %u does not hold %s",
                    segment->target, wasm_type_name(segment->type));

    segment->first_element = module->elements.count;
    segment->count = wasm_read_count(&d->in);
    for (uint32_t i = 0; i < segment->count; i++) {
        const wasm_constant element =
            has_expressions ? read_constant(d, segment->type) : read_function_reference(d);
        *WASM_APPEND(&d->in, module->elements) = element;
    }
}

static void read_data_count(decoder *d)
{
    d->module->has_data_count = true;
    d->data_count = wasm_read_u32(&d->in);
}

static void read_data_segment(decoder *d)
{
    wasm_segment *segment = WASM_APPEND(&d->in, d->module->data_segments);
    read_segment_mode(d, segment, WASM_MEMORY, SEGMENT_EXPLICIT);
    const wasm_bytes bytes = wasm_read_sized(&d->in);
    segment->bytes = bytes.start;
    segment->count = bytes.size;
}

static void read_body(decoder *d)
{
    const uint32_t index = d->module->import_counts[WASM_FUNCTION] + d->body_count++;
    const wasm_bytes body = wasm_read_sized(&d->in);
    if (index < d->module->entities[WASM_FUNCTION].count)
        entity_at(d, WASM_FUNCTION, index)->body = body;
}

/* ---- Sections ---- */

static void read_custom(decoder *d)
{
    const bool has_names = wasm_is_named(wasm_read_name(&d->in), "name");
    const wasm_bytes contents = wasm_read_bytes(&d->in, (uint32_t)(d->in.end - d->in.at));
    if (has_names)
        d->names = contents;
}

static void read_function_names(wasm_module *module, wasm_reader in)
{
    enum {
        FUNCTION_NAMES = 1
    };
    while (wasm_read_byte(&in) != FUNCTION_NAMES)
        wasm_read_sized(&in);
    in = wasm_reader_of(wasm_read_sized(&in), in.escape);
    for (uint32_t count = wasm_read_count(&in); count > 0; count--) {
        const uint32_t index = wasm_read_u32(&in);
        const wasm_bytes name = wasm_read_sized(&in);
        if (index < module->entities[WASM_FUNCTION].count)
            module->entities[WASM_FUNCTION].items[index].name = name;
    }
}

/* Damage in a custom section does not spoil the module, so it only ends the names. */
static void try_function_names(wasm_module *module, wasm_bytes names)
{
    keel_error ignored;
    wasm_escape escape = {.error = &ignored, .origin = names.start};
    if (setjmp(escape.jump) == 0)
        read_function_names(module, wasm_reader_of(names, &escape));
}

/* By id. Each comes once at most, and in the order of `rank`; custom ones come anywhere. */
static const struct section {
    void (*read)(decoder *d);
    bool is_vector; /* `read` takes one item */
    uint8_t rank;
} sections[] = {
    {read_custom, false, 0},         {read_type, true, 1},   {read_import, true, 2},
    {read_function, true, 3},        {read_table, true, 4},  {read_memory, true, 5},
    {read_global, true, 6},          {read_export, true, 7}, {read_start, false, 8},
    {read_element_segment, true, 9}, {read_body, true, 11},  {read_data_segment, true, 12},
    {read_data_count, false, 10},
};

static void read_header(wasm_reader *in)
{
    if (memcmp(wasm_read_bytes(in, 4).start, "\0asm", 4) != 0) {
        in->at -= 4;
        wasm_reject(in, KEEL_MALFORMED, "magic header not detected");
    }
    const uint32_t version = (uint32_t)wasm_read_fixed(in, 4);
    if (version != 1) {
        in->at -= 4;
        wasm_reject(in, KEEL_MALFORMED, "unknown binary version %u", version);
    }
}

static void read_sections(decoder *d, wasm_reader *file)
{
    uint8_t rank = 0;
    while (file->at < file->end) {
        const uint8_t id = *file->at;
        if (id >= KEEL_COUNT(sections))
            wasm_reject(file, KEEL_MALFORMED, "malformed section id %u", id);
        const struct section *section = &sections[id];
        if (section->rank && section->rank <= rank)
            wasm_reject(file, KEEL_MALFORMED, "section %u is repeated or out of order", id);
        rank = section->rank ? section->rank : rank;
        file->at++;

        d->in = wasm_reader_of(wasm_read_sized(file), file->escape);
        for (uint32_t count = section->is_vector ? wasm_read_count(&d->in) : 1; count > 0; count--)
            section->read(d);
        if (d->in.at != d->in.end)
            wasm_reject(&d->in, KEEL_MALFORMED, "section size mismatch");
    }
}

void wasm_decode(wasm_module *module, wasm_type_set *types, wasm_escape *escape)
{
    wasm_reader file = wasm_reader_of(module->bytes, escape);
    decoder d = {.in = file, .module = module, .types = types};
    read_header(&file);
    read_sections(&d, &file);
    if (module->import_counts[WASM_FUNCTION] + d.body_count !=
        module->entities[WASM_FUNCTION].count)
        wasm_reject(&file, KEEL_MALFORMED, "function and code section have inconsistent lengths");
    if (module->has_data_count && d.data_count != module->data_segments.count)
        wasm_reject(&file, KEEL_MALFORMED, "data count and data section have inconsistent lengths");
    sort_exports(&d);
    if (d.names.size)
        try_function_names(module, d.names);
}

void wasm_module_free(wasm_module *module)
{
    if (module->code)
        keel_code_free(module->code);
    for (wasm_kind kind = 0; kind < WASM_KIND_COUNT; kind++)
        keel_release(NULL, module->entities[kind].items);
    keel_release(NULL, module->types.items);
    keel_release(NULL, module->imports.items);
    keel_release(NULL, module->exports.items);
    keel_release(NULL, module->element_segments.items);
    keel_release(NULL, module->data_segments.items);
    keel_release(NULL, module->elements.items);
}
