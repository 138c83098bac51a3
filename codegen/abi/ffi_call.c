/* Describes a C signature to libffi, and makes the call. */
#include <keel/ffi.h>
#include <keel/ffi_call.h>

enum {
    PROBE_CELLS = 256
};

/* ---- Structs ---- */

/* libffi is told of a flat struct of the right size, with the fields of its first bytes, which are
 * all that any convention looks at. */
typedef struct description {
    ffi_type type;
    ffi_type *elements[];
} description;

static ffi_type *element_for(keel_field field)
{
    const bool is_hidden = keel_type_is_float(field.type) && keel_host_ffi_hides_float(field);
    return keel_ffi_type(!is_hidden ? field.type : field.type == KEEL_F32 ? KEEL_I32 : KEEL_I64);
}

static void describe(const keel_struct_facts *facts, description *d)
{
    d->type =
        (ffi_type){facts->size, (unsigned short)facts->alignment, FFI_TYPE_STRUCT, d->elements};
    ffi_type **next = d->elements;
    for (uint32_t i = 0, end = 0; i < facts->field_count; i++) {
        const keel_field field = facts->fields[i];
        ffi_type *element = element_for(field);
        /* An inner struct can leave a gap that the field's own alignment would not. */
        for (; keel_align_up(end, element->alignment) < field.offset; end++)
            *next++ = &ffi_type_uint8;
        *next++ = element;
        end = field.offset + field.size;
    }
    *next = NULL;
}

/* A struct takes cells for its description, and for a copy: libffi reads and writes whole words. */
static size_t description_cells(uint32_t size)
{
    const size_t elements = (size < KEEL_MAX_FIELDS ? size : KEEL_MAX_FIELDS) + 1;
    return (sizeof(description) + elements * sizeof(ffi_type *)) / sizeof(uint64_t) + 1;
}

static size_t copy_cells(uint32_t size)
{
    return size / sizeof(uint64_t) + 4;
}

static size_t cells_for(const keel_type *entries, uint32_t count)
{
    size_t cells = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (KEEL_UNLIKELY(entries[i] == KEEL_STRUCT)) {
            const keel_c_layout layout = keel_c_layout_of(&entries[i], keel_host_data_model());
            cells += description_cells(layout.size) + copy_cells(layout.size);
            i += layout.entry_count - 1;
        }
    }
    return cells;
}

/* ---- The call ---- */

typedef struct call {
    ffi_type *result;
    ffi_type **types;
    void **args;
    uint32_t count;
    uint32_t named_count;
    bool is_variadic;
    bool may_split;  /* until such a struct has found no registers */
    uint64_t *spare; /* cells */
} call;

/* Returns the room for its copy. */
static uint64_t *describe_struct(call *c, const keel_type *entries, keel_struct_facts *facts,
                                 ffi_type **type)
{
    keel_gather_facts(entries, keel_host_data_model(), facts);
    description *d = (description *)(void *)c->spare;
    uint64_t *copy = c->spare + description_cells(facts->size);
    c->spare = copy + copy_cells(facts->size);
    describe(facts, d);
    *type = &d->type;
    return copy;
}

static void add(call *c, ffi_type *type, void *argument)
{
    c->types[c->count] = type;
    c->args[c->count++] = argument;
}

static uint32_t stack_bytes(const call *c, uint32_t count)
{
    ffi_cif cif = {0};
    ffi_prep_cif(&cif, FFI_DEFAULT_ABI, count, c->result, c->types);
    return cif.bytes;
}

static void add_struct(call *c, const keel_type *entries, const void *bytes)
{
    keel_struct_facts facts;
    uint64_t *copy = describe_struct(c, entries, &facts, &c->types[c->count]);
    memcpy(copy, bytes, facts.size);
    if (c->may_split && keel_host_ffi_splits(&facts)) {
        c->may_split = stack_bytes(c, c->count + 1) == stack_bytes(c, c->count);
        if (c->may_split) {
            add(c, &ffi_type_sint64, &copy[0]);
            add(c, &ffi_type_double, &copy[1]);
            return;
        }
    }
    add(c, c->types[c->count], copy);
}

/* Returns the value after the last. */
static uint64_t *add_arguments(call *c, const keel_signature *signature, uint64_t *value)
{
    const keel_type *params = signature->params;
    const keel_ffi_fillers fillers = keel_host_ffi_fillers(signature);
    for (uint32_t i = 0; i < signature->param_count; i++) {
        if (i == fillers.before)
            c->count = keel_ffi_fill(fillers, value, c->types, c->args, c->count);
        if (params[i] == KEEL_ELLIPSIS) {
            c->is_variadic = true;
            c->named_count = c->count;
        } else if (params[i] == KEEL_STRUCT) {
            add_struct(c, &params[i], (const void *)(uintptr_t)*value++);
            i += keel_c_layout_of(&params[i], keel_host_data_model()).entry_count - 1;
        } else {
            ffi_type *type = keel_ffi_type(params[i]);
            *value = params[i] == KEEL_BOOL ? (uint32_t)*value != 0 : *value;
            add(c, type, keel_ffi_argument(value++, type));
        }
    }
    /* Or libffi may take the call for an ordinary one. A callee never notices a spare argument. */
    if (c->is_variadic && c->count == c->named_count)
        add(c, &ffi_type_sint32, &c->named_count);
    return value;
}

static bool make(const call *c, void (*function)(void), void *result)
{
    ffi_cif cif;
    const ffi_status status =
        c->is_variadic
            ? ffi_prep_cif_var(&cif, FFI_DEFAULT_ABI, c->named_count, c->count, c->result, c->types)
            : ffi_prep_cif(&cif, FFI_DEFAULT_ABI, c->count, c->result, c->types);
    if (status == FFI_OK)
        ffi_call(&cif, function, result, c->args);
    return status == FFI_OK;
}

static bool call_for_struct(call *c, const keel_signature *signature, void (*function)(void),
                            uint64_t *values)
{
    keel_struct_facts facts;
    uint64_t *copy = describe_struct(c, signature->results, &facts, &c->result);
    void *room = (void *)(uintptr_t)*add_arguments(c, signature, values);
    if (!make(c, function, copy))
        return false;
    memcpy(room, copy, facts.size);
    return true;
}

static bool call_for_scalar(call *c, const keel_signature *signature, void (*function)(void),
                            uint64_t *values)
{
    const keel_type type = signature->result_count ? signature->results[0] : KEEL_VOID;
    c->result = keel_ffi_type(type);
    add_arguments(c, signature, values);
    /* libffi widens an integer result to a register, but not a float. */
    union {
        ffi_arg word;
        uint32_t narrow;
        uint64_t wide;
    } result = {.wide = 0};
    if (!make(c, function, &result))
        return false;
    if (type == KEEL_F32)
        values[0] = result.narrow;
    else if (type != KEEL_VOID)
        values[0] = c->result->size <= 4 ? (uint32_t)result.word : result.wide;
    return true;
}

bool keel_ffi_call(const keel_signature *signature, void (*function)(void), uint64_t *values)
{
    const size_t cell_count = cells_for(signature->params, signature->param_count) +
                              cells_for(signature->results, signature->result_count);
    uint64_t cells[cell_count + 1];
    /* From the top down, so that many cells cannot step over the stack's guard. */
    for (size_t i = cell_count; i >= PROBE_CELLS; i -= PROBE_CELLS)
        ((volatile uint64_t *)cells)[i] = 0;
    ffi_type *types[signature->param_count + KEEL_MAX_FFI_FILLERS];
    void *args[signature->param_count + KEEL_MAX_FFI_FILLERS];
    call c = {.types = types, .args = args, .may_split = true, .spare = cells};
    return signature->result_count && signature->results[0] == KEEL_STRUCT
               ? call_for_struct(&c, signature, function, values)
               : call_for_scalar(&c, signature, function, values);
}
