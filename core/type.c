/* The names of types, and signatures as text. */
#include <keel/type.h>

#include <string.h>

static const char *const type_names[KEEL_TYPE_COUNT] = {
    [KEEL_VOID] = "void", [KEEL_I32] = "i32", [KEEL_I64] = "i64", [KEEL_F32] = "f32",
    [KEEL_F64] = "f64",   [KEEL_PTR] = "ptr", [KEEL_REF] = "ref",
};

const char *keel_type_name(keel_type type)
{
    return type < KEEL_TYPE_COUNT ? type_names[type] : "?";
}

keel_type keel_type_named(const char *name, size_t length)
{
    /* Every type that a value can have is three letters long. */
    if (length != 3)
        return KEEL_VOID;
    for (int type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        if (memcmp(name, type_names[type], 3) == 0)
            return (keel_type)type;
    }
    return KEEL_VOID;
}

typedef struct reader {
    const char *text;
    const char *at;
    keel_type *storage;
    size_t capacity;
    size_t count;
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

static keel_status read_type(reader *r)
{
    skip_spaces(r);
    const char *end = r->at;
    while ((*end >= 'a' && *end <= 'z') || (*end >= '0' && *end <= '9'))
        end++;
    keel_type type = keel_type_named(r->at, (size_t)(end - r->at));
    if (type == KEEL_VOID)
        return reject(r, KEEL_MALFORMED, "expected a type");
    if (r->count == r->capacity)
        return reject(r, KEEL_LIMIT, "too many types");
    r->storage[r->count++] = type;
    r->at = end;
    return KEEL_OK;
}

/* Reads what follows an opening parenthesis. */
static keel_status read_list(reader *r)
{
    if (take(r, ")"))
        return KEEL_OK;
    size_t first = r->count;
    do {
        if (r->count - first == KEEL_MAX_ARITY)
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
    reader r = {.text = text, .at = text, .capacity = capacity, .error = error};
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
    if (conv == KEEL_CONV_C && r.count - param_count > 1)
        return reject(&r, KEEL_INVALID, "the C convention has one result at most");
    *signature = (keel_signature){
        .params = storage,
        .results = param_count ? storage + param_count : storage,
        .param_count = (uint32_t)param_count,
        .result_count = (uint32_t)(r.count - param_count),
        .conv = conv,
    };
    return KEEL_OK;
}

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

static void put_list(writer *w, const keel_type *types, uint32_t count)
{
    put(w, "(");
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0)
            put(w, ", ");
        put(w, keel_type_name(types[i]));
    }
    put(w, ")");
}

size_t keel_signature_write(const keel_signature *signature, char *text, size_t size)
{
    writer w = {.text = text, .size = size};
    if (signature->conv == KEEL_CONV_KEEL)
        put(&w, "keel ");
    put_list(&w, signature->params, signature->param_count);
    if (signature->result_count > 0)
        put(&w, " -> ");
    if (signature->result_count == 1)
        put(&w, keel_type_name(signature->results[0]));
    else if (signature->result_count > 1)
        put_list(&w, signature->results, signature->result_count);
    if (size > 0)
        text[w.length < size ? w.length : size - 1] = '\0';
    return w.length;
}
