/* Checks the C types of a signature, and lays its structs out. */
#include <keel/c_type.h>

/* Sizes and lengths stop growing here, so that nothing wraps before the limit is checked. */
static uint32_t capped(uint64_t size)
{
    const uint32_t cap = 2 * (KEEL_MAX_STRUCT_BYTES + 1);
    return size < cap ? (uint32_t)size : cap;
}

/* ---- Layout ---- */

keel_data_model keel_host_data_model(void)
{
    struct probe {
        char first;
        int64_t widest;
    };
    return (keel_data_model){sizeof(void *), offsetof(struct probe, widest), KEEL_HOST_ORDER};
}

static uint32_t scalar_size(keel_type type, uint32_t word_size)
{
    if (type == KEEL_I8 || type == KEEL_U8 || type == KEEL_BOOL)
        return 1;
    if (type == KEEL_I16 || type == KEEL_U16)
        return 2;
    return keel_type_size(keel_held_type(type), word_size);
}

typedef struct member {
    const keel_type *next;
    const keel_type *type;
    keel_c_layout layout; /* of one element */
    uint32_t length;      /* 0 if it is no array */
    uint32_t offset;
    uint32_t end;
} member;

/* Steps on from a member, or from one that has nothing but `next`. False at the struct's end. */
static bool next_member(member *m, keel_data_model model)
{
    if (*m->next == KEEL_STRUCT_END)
        return false;
    m->type = m->next;
    m->layout = keel_c_layout_of(m->type, model);
    m->length = 0;
    for (m->next += m->layout.entry_count; keel_is_digit(*m->next); m->next++)
        m->length = capped(10 * m->length + (uint32_t)(*m->next - KEEL_DIGIT));
    m->offset = (uint32_t)keel_align_up(m->end, m->layout.alignment);
    m->end = capped(m->offset + (uint64_t)m->layout.size * (m->length ? m->length : 1));
    return true;
}

keel_c_layout keel_c_layout_of(const keel_type *type, keel_data_model model)
{
    if (*type != KEEL_STRUCT) {
        const uint32_t size = scalar_size(*type, model.word_size);
        return (keel_c_layout){size, size < model.widest_alignment ? size : model.widest_alignment,
                               1};
    }
    uint32_t alignment = 1;
    member m = {.next = type + 1};
    while (next_member(&m, model))
        alignment = m.layout.alignment > alignment ? m.layout.alignment : alignment;
    return (keel_c_layout){(uint32_t)keel_align_up(m.end, alignment), alignment,
                           (uint32_t)(m.next - type) + 1};
}

typedef struct walk {
    keel_data_model model;
    keel_field_visitor *visit;
    void *user;
} walk;

/* `within` says where the struct is. */
static bool visit_members(const walk *w, const keel_type *type, keel_field within)
{
    for (member m = {.next = type + 1}; next_member(&m, w->model);) {
        const bool is_struct = *m.type == KEEL_STRUCT;
        keel_field field = {.size = (uint8_t)m.layout.size,
                            .type = *m.type,
                            .is_nested = within.is_nested || is_struct,
                            .is_in_array = within.is_in_array || m.length};
        for (uint32_t offset = m.offset; offset < m.end; offset += m.layout.size) {
            field.offset = within.offset + offset;
            if (!(is_struct ? visit_members(w, m.type, field) : w->visit(field, w->user)))
                return false;
        }
    }
    return true;
}

bool keel_each_field(const keel_type *type, keel_data_model model, keel_field_visitor *visit,
                     void *user)
{
    return visit_members(&(walk){model, visit, user}, type, (keel_field){0});
}

void keel_convert_struct(const keel_type *type, void *to, keel_data_model to_model,
                         const void *from, keel_data_model from_model)
{
    member out = {.next = type + 1};
    for (member in = out; next_member(&in, from_model) && next_member(&out, to_model);) {
        for (size_t i = 0; i < (in.length ? in.length : 1); i++) {
            uint8_t *target = (uint8_t *)to + out.offset + i * out.layout.size;
            const uint8_t *source = (const uint8_t *)from + in.offset + i * in.layout.size;
            if (*in.type == KEEL_STRUCT)
                keel_convert_struct(in.type, target, to_model, source, from_model);
            else
                keel_write(target, out.layout.size, to_model.byte_order,
                           keel_read(source, in.layout.size, from_model.byte_order));
        }
    }
}

static bool add_field(keel_field field, void *user)
{
    keel_struct_facts *facts = user;
    if (field.offset >= KEEL_MAX_FIELDS)
        return false;
    facts->floats |= (uint64_t)keel_type_is_float(field.type) << facts->field_count;
    facts->fields[facts->field_count++] = field;
    return true;
}

void keel_gather_facts(const keel_type *type, keel_data_model model, keel_struct_facts *facts)
{
    const keel_c_layout layout = keel_c_layout_of(type, model);
    *facts = (keel_struct_facts){.size = layout.size, .alignment = layout.alignment};
    keel_each_field(type, model, add_field, facts);
}

/* ---- The values that stand for a signature's ---- */

static uint32_t list_held(const keel_type *entries, uint32_t count, keel_type *held)
{
    uint32_t values = 0;
    for (uint32_t i = 0, depth = 0; i < count; i++) {
        if (!depth && entries[i] != KEEL_ELLIPSIS)
            held[values++] = keel_held_type(entries[i]);
        depth += (uint32_t)(entries[i] == KEEL_STRUCT) - (entries[i] == KEEL_STRUCT_END);
    }
    return values;
}

keel_signature keel_held_signature(const keel_signature *signature, keel_type *storage)
{
    const uint32_t params = list_held(signature->params, signature->param_count, storage);
    const uint32_t results =
        list_held(signature->results, signature->result_count, storage + params);
    const uint32_t room = results && signature->results[0] == KEEL_STRUCT;
    return (keel_signature){storage, storage + params + room, params + room, results - room,
                            signature->conv};
}

/* ---- Checking ---- */

typedef struct checker {
    bool are_results;
    bool is_variadic;
    keel_type last;
    uint32_t depth;
    uint32_t value_count;
    uint64_t struct_bytes;
} checker;

static const char *fault_in_struct(const checker *c, keel_type entry)
{
    if (entry == KEEL_REF)
        return "a struct cannot hold a ref, since no collector would find it";
    if (entry == KEEL_STRUCT_END && c->last == KEEL_STRUCT)
        return "a struct needs a member";
    if (keel_is_digit(entry) && c->last == KEEL_STRUCT)
        return "a length needs a member before it";
    if (entry == KEEL_DIGIT && !keel_is_digit(c->last))
        return "an array's length cannot start with 0";
    return entry == KEEL_ELLIPSIS ? "a struct cannot hold '...'" : NULL;
}

static const char *fault_outside(const checker *c, keel_type entry)
{
    const bool is_promoted =
        entry == KEEL_F32 || entry == KEEL_BOOL || (entry >= KEEL_I8 && entry <= KEEL_U16);
    if (entry == KEEL_STRUCT_END || keel_is_digit(entry))
        return "only a struct has an end, or holds an array";
    if (entry == KEEL_ELLIPSIS && (c->are_results || c->is_variadic))
        return "'...' comes once, among the parameters";
    if (is_promoted && c->is_variadic && !c->are_results)
        return "C promotes a variadic argument: write f64 for an f32, and i32 for a small integer";
    return NULL;
}

static keel_status check_entry(const checker *c, keel_type entry, keel_conv conv, keel_error *error)
{
    const bool is_c_only = (entry >= KEEL_I8 && entry <= KEEL_ELLIPSIS) || keel_is_digit(entry);
    if (entry == KEEL_PAR && conv != KEEL_CONV_KEEL)
        return keel_fail(error, KEEL_INVALID, "only Keel's convention has parallel values");
    if (entry == KEEL_VOID || (entry >= KEEL_TYPE_END && !is_c_only))
        return keel_fail(error, KEEL_INVALID, "%u is not the type of a value", entry);
    if (is_c_only && conv != KEEL_CONV_C)
        return keel_fail(error, KEEL_INVALID,
                         "only the C convention has structs, small integers and '...'");
    if (entry == KEEL_STRUCT && c->depth == KEEL_MAX_STRUCT_DEPTH)
        return keel_fail(error, KEEL_LIMIT, "structs are nested too deeply");
    const char *fault = c->depth ? fault_in_struct(c, entry) : fault_outside(c, entry);
    return fault ? keel_fail(error, KEEL_INVALID, "%s", fault) : KEEL_OK;
}

static keel_status check_list(checker *c, const keel_type *entries, uint32_t count, keel_conv conv,
                              keel_error *error)
{
    const keel_data_model widest = {.word_size = 8, .widest_alignment = 8};
    const keel_type *value = entries;
    c->value_count = 0;
    for (uint32_t i = 0; i < count; c->last = entries[i++]) {
        const keel_status status = check_entry(c, entries[i], conv, error);
        if (status != KEEL_OK)
            return status;
        value = c->depth ? value : &entries[i];
        c->value_count += !c->depth;
        c->is_variadic |= entries[i] == KEEL_ELLIPSIS;
        c->depth += entries[i] == KEEL_STRUCT;
        if (entries[i] == KEEL_STRUCT_END && !--c->depth)
            c->struct_bytes += keel_c_layout_of(value, widest).size;
    }
    if (c->depth)
        return keel_fail(error, KEEL_INVALID, "a struct has no end");
    if (c->struct_bytes > KEEL_MAX_STRUCT_BYTES)
        return keel_fail(error, KEEL_LIMIT, "more than %d bytes of structs", KEEL_MAX_STRUCT_BYTES);
    return KEEL_OK;
}

keel_status keel_signature_check(const keel_signature *signature, keel_error *error)
{
    const keel_conv conv = signature->conv;
    if (conv >= KEEL_CONV_COUNT)
        return keel_fail(error, KEEL_INVALID, "%u is not a convention", conv);
    if (signature->param_count > KEEL_MAX_ARITY || signature->result_count > KEEL_MAX_ARITY)
        return keel_fail(error, KEEL_LIMIT, "more than %d parameters or results", KEEL_MAX_ARITY);
    checker c = {0};
    keel_status status = check_list(&c, signature->params, signature->param_count, conv, error);
    c.are_results = true;
    if (status == KEEL_OK)
        status = check_list(&c, signature->results, signature->result_count, conv, error);
    if (status == KEEL_OK && conv == KEEL_CONV_C && c.value_count > 1)
        return keel_fail(error, KEEL_INVALID, "a C function has one result at most");
    return status;
}
