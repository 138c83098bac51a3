/* The names of types, and signatures as text. */
#include <keel/c_type.h>

#include <string.h>

static const char *const type_names[KEEL_TYPE_END] = {
    [KEEL_VOID] = "void", [KEEL_I32] = "i32", [KEEL_I64] = "i64", [KEEL_F32] = "f32",
    [KEEL_F64] = "f64",   [KEEL_PTR] = "ptr", [KEEL_REF] = "ref", [KEEL_PAR] = "par",
};

const char *keel_type_name(keel_type type)
{
    return type < KEEL_TYPE_END ? type_names[type] : "?";
}

keel_type keel_type_named(const char *name, size_t length)
{
    /* Every type that a value can have is three letters long. */
    if (length != 3)
        return KEEL_VOID;
    for (int type = KEEL_I32; type < KEEL_TYPE_END; type++) {
        if (memcmp(name, type_names[type], 3) == 0)
            return (keel_type)type;
    }
    return KEEL_VOID;
}

static const char *const c_names[] = {"i8", "u8", "i16", "u16", "u32", "bool", "{", "}", "..."};

keel_type keel_entry_named(const char *name, size_t length)
{
    for (size_t i = 0; i < KEEL_COUNT(c_names); i++)
        if (strlen(c_names[i]) == length && memcmp(name, c_names[i], length) == 0)
            return (keel_type)(KEEL_I8 + i);
    return keel_type_named(name, length);
}

static bool are_plain(const keel_type *entries, uint32_t count, keel_type end)
{
    for (uint32_t i = 0; i < count; i++)
        if (entries[i] == KEEL_VOID || entries[i] >= end)
            return false;
    return true;
}

bool keel_signature_is_plain(const keel_signature *signature)
{
    const keel_type end = signature->conv == KEEL_CONV_KEEL ? KEEL_TYPE_END : KEEL_TYPE_COUNT;
    return are_plain(signature->params, signature->param_count, end) &&
           are_plain(signature->results, signature->result_count, end);
}

static bool has_parallel(const keel_type *entries, uint32_t count)
{
    return count > 0 && memchr(entries, KEEL_PAR, count);
}

bool keel_passes_parallel(const keel_signature *signature)
{
    return signature->conv == KEEL_CONV_KEEL &&
           (has_parallel(signature->params, signature->param_count) ||
            has_parallel(signature->results, signature->result_count));
}

/* ---- Reading ---- */

typedef struct reader {
    const char *text;
    const char *at;
    keel_type *storage;
    size_t capacity;
    size_t count;
    uint32_t depth; /* of the structs that are open */
    bool is_plain;
    keel_error *error;
} reader;

static keel_status reject(const reader *r, keel_status status, const char *cause)
{
    return keel_fail(r->error, status, "signature \"%.200s\", column %td: %s", r->text,
                     r->at - r->text + 1, cause);
}

static void skip_spaces(reader *r)
{
    while (*r->at == ' ' || *r->at == '\t' || *r->at == '\n' || *r->at == '\r')
        r->at++;
}

KEEL_INLINE bool take(reader *r, const char *token)
{
    skip_spaces(r);
    size_t length = 0;
    for (; token[length]; length++) {
        if (r->at[length] != token[length])
            return false;
    }
    r->at += length;
    return true;
}

KEEL_INLINE keel_status add(reader *r, keel_type entry)
{
    if (r->count == r->capacity)
        return reject(r, KEEL_LIMIT, "too many types");
    r->storage[r->count++] = entry;
    return KEEL_OK;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Reads what follows an opening bracket. */
static keel_status read_length(reader *r)
{
    skip_spaces(r);
    keel_status status =
        is_digit(*r->at) ? KEEL_OK : reject(r, KEEL_MALFORMED, "expected a length");
    for (; status == KEEL_OK && is_digit(*r->at); r->at++)
        status = add(r, (keel_type)(KEEL_DIGIT + (*r->at - '0')));
    return status != KEEL_OK || take(r, "]") ? status : reject(r, KEEL_MALFORMED, "expected ']'");
}

static keel_status read_type(reader *r);

/* Reads what follows an opening brace. */
static keel_status read_struct(reader *r)
{
    if (++r->depth > KEEL_MAX_STRUCT_DEPTH)
        return reject(r, KEEL_LIMIT, "structs are nested too deeply");
    keel_status status = add(r, KEEL_STRUCT);
    do {
        if (status == KEEL_OK)
            status = read_type(r);
        if (status == KEEL_OK && take(r, "["))
            status = read_length(r);
    } while (status == KEEL_OK && take(r, ","));
    r->depth--;
    if (status != KEEL_OK)
        return status;
    return take(r, "}") ? add(r, KEEL_STRUCT_END)
                        : reject(r, KEEL_MALFORMED, "expected ',' or '}'");
}

static keel_status read_type(reader *r)
{
    skip_spaces(r);
    const char *end = r->at;
    while ((*end >= 'a' && *end <= 'z') || is_digit(*end))
        end++;
    keel_type type = keel_type_named(r->at, (size_t)(end - r->at));
    if (KEEL_UNLIKELY(type == KEEL_VOID)) {
        r->is_plain = false;
        if (take(r, "{"))
            return read_struct(r);
        if (take(r, "..."))
            return add(r, KEEL_ELLIPSIS);
        type = keel_entry_named(r->at, (size_t)(end - r->at));
        if (type == KEEL_VOID)
            return reject(r, KEEL_MALFORMED, "expected a type");
    }
    r->is_plain &= type != KEEL_PAR;
    const keel_status status = add(r, type);
    r->at = end;
    return status;
}

/* Reads what follows an opening parenthesis. */
static keel_status read_list(reader *r)
{
    if (take(r, ")"))
        return KEEL_OK;
    size_t first = r->count;
    do {
        if (r->count - first >= KEEL_MAX_ARITY)
            return reject(r, KEEL_LIMIT, "too many types");
        keel_status status = read_type(r);
        if (status != KEEL_OK)
            return status;
    } while (take(r, ","));
    return take(r, ")") ? KEEL_OK : reject(r, KEEL_MALFORMED, "expected ',' or ')'");
}

keel_status keel_signature_read(const char *text, keel_type *storage, size_t capacity,
                                keel_signature *signature, keel_error *error)
{
    if (!text)
        return keel_fail(error, KEEL_INVALID, "the signature is NULL");
    reader r = {.text = text, .at = text, .capacity = capacity, .is_plain = true, .error = error};
    r.storage = storage;

    keel_conv conv = KEEL_CONV_C;
    if (!take(&r, "c") && take(&r, "keel"))
        conv = KEEL_CONV_KEEL;
    keel_status status = take(&r, "(") ? read_list(&r) : reject(&r, KEEL_MALFORMED, "expected '('");
    size_t param_count = r.count;
    if (status == KEEL_OK && take(&r, "->"))
        status = take(&r, "(") ? read_list(&r) : read_type(&r);
    if (status != KEEL_OK)
        return status;

    skip_spaces(&r);
    if (*r.at)
        return reject(&r, KEEL_MALFORMED, "expected the end");
    if (r.is_plain && conv == KEEL_CONV_C && r.count - param_count > 1)
        return reject(&r, KEEL_INVALID, "the C convention has one result at most");
    const keel_signature read = {
        .params = storage,
        .results = param_count ? storage + param_count : storage,
        .param_count = (uint32_t)param_count,
        .result_count = (uint32_t)(r.count - param_count),
        .conv = conv,
    };
    status = r.is_plain ? KEEL_OK : keel_signature_check(&read, error);
    if (status == KEEL_OK)
        *signature = read;
    else
        keel_error_locate(error, "signature \"%.200s\"", text);
    return status;
}

/* ---- Writing ---- */

typedef struct writer {
    char *text;
    size_t size;
    size_t length; /* of the whole text, which may not fit */
} writer;

static void put(writer *w, const char *text)
{
    for (; *text; text++, w->length++) {
        if (w->length < w->size)
            w->text[w->length] = *text;
    }
}

static const char *name_of(keel_type entry)
{
    return entry >= KEEL_I8 && entry <= KEEL_ELLIPSIS ? c_names[entry - KEEL_I8]
                                                      : keel_type_name(entry);
}

static void put_entries(writer *w, const keel_type *entries, uint32_t count)
{
    keel_type last = KEEL_STRUCT;
    for (uint32_t i = 0; i < count; last = entries[i++]) {
        const keel_type entry = entries[i];
        if (KEEL_UNLIKELY(keel_is_digit(entry))) {
            put(w, keel_is_digit(last) ? "" : "[");
            put(w, (const char[]){(char)('0' + (entry - KEEL_DIGIT)), '\0'});
            continue;
        }
        if (KEEL_UNLIKELY(keel_is_digit(last)))
            put(w, "]");
        if (last != KEEL_STRUCT && entry != KEEL_STRUCT_END)
            put(w, ", ");
        put(w, name_of(entry));
    }
}

static void put_list(writer *w, const keel_type *entries, uint32_t count)
{
    put(w, "(");
    put_entries(w, entries, count);
    put(w, ")");
}

static size_t finish(const writer *w)
{
    if (w->size > 0)
        w->text[w->length < w->size ? w->length : w->size - 1] = '\0';
    return w->length;
}

size_t keel_entries_write(const keel_type *entries, uint32_t count, char *text, size_t size)
{
    writer w = {.size = size};
    w.text = text;
    put_entries(&w, entries, count);
    return finish(&w);
}

size_t keel_signature_write(const keel_signature *signature, char *text, size_t size)
{
    writer w = {.size = size};
    w.text = text;
    if (signature->conv == KEEL_CONV_KEEL)
        put(&w, "keel ");
    put_list(&w, signature->params, signature->param_count);
    if (signature->result_count > 0)
        put(&w, " -> ");
    if (signature->result_count > 1 && signature->results[0] != KEEL_STRUCT)
        put_list(&w, signature->results, signature->result_count);
    else
        put_entries(&w, signature->results, signature->result_count);
    return finish(&w);
}
