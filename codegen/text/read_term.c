/* Reads the small phrases that occur both inside and outside functions. */
#include "text/reader.h"

void keel_read_check_arguments(keel_reader *r, keel_token callee, uint32_t needed, uint32_t given)
{
    if (given != needed)
        KEEL_READ_FAIL(r, callee, "%.*s takes %u argument%s, but this gives %u", KEEL_SHOW(callee),
                       needed, keel_plural(needed), given);
}

bool keel_read_more(keel_reader *r, uint32_t items_read, keel_token_kind closer)
{
    if (keel_lex_accept(&r->lexer, closer))
        return false;
    if (items_read > 0)
        keel_lex_expect(&r->lexer, ',', closer == ')' ? "',' or ')'" : "',' or ']'");
    return !keel_read_failed(r);
}

uint32_t keel_read_choice(keel_reader *r, const char *const *words, uint32_t count,
                          const char *expected)
{
    for (uint32_t i = 0; i < count; i++)
        if (keel_lex_accept_word(&r->lexer, words[i]))
            return i;
    keel_lex_fail_expecting(&r->lexer, expected);
    return 0;
}

keel_type keel_read_type(keel_reader *r)
{
    keel_token word = r->lexer.at.token;
    keel_type type = keel_type_named(word.text, word.length);
    if (type == KEEL_VOID)
        keel_lex_fail_expecting(&r->lexer, "a type (i32, i64, f32, f64, ptr or ref)");
    keel_lex_take(&r->lexer);
    return type;
}

uint64_t keel_read_bits(keel_reader *r, keel_token constant, keel_type type)
{
    uint64_t bits = 0;
    keel_error error;
    if (keel_literal_read(constant.text, constant.length, type, r->word_size, &bits, &error))
        keel_read_adopt(r, constant, &error);
    return bits;
}

uint32_t keel_read_count(keel_reader *r, const char *what)
{
    if (r->lexer.at.token.kind != KEEL_TOKEN_CONSTANT || r->lexer.at.token.text[0] == '-')
        keel_lex_fail_expecting(&r->lexer, what);
    return (uint32_t)keel_read_bits(r, keel_lex_take(&r->lexer), KEEL_I32);
}

keel_cause keel_read_cause(keel_reader *r)
{
    for (keel_cause cause = KEEL_TRAP_NONE + 1; cause < KEEL_TRAP_USER; cause++)
        if (keel_cause_name(cause) && keel_lex_accept_word(&r->lexer, keel_cause_name(cause)))
            return cause;
    keel_token at = r->lexer.at.token;
    keel_cause cause = keel_read_count(r, "a trap's cause, by name or number");
    if (cause == KEEL_TRAP_NONE)
        KEEL_READ_FAIL(r, at, "a trap's cause is never 0");
    return cause;
}

/* Reads it as the result of "() -> ", so that its entries are just its own. */
static void read_struct(keel_reader *r)
{
    static const char lead[] = "() -> ";
    const keel_token token = keel_lex_take(&r->lexer);
    const size_t size = sizeof lead + token.length;
    r->spelling.count = 0;
    if (!keel_read_allocated(r, KEEL_RESERVE(r->allocator, r->spelling, size) &&
                                    KEEL_RESERVE(r->allocator, r->types, size)))
        return;
    memcpy(r->spelling.items, lead, sizeof lead - 1);
    memcpy(r->spelling.items + sizeof lead - 1, token.text, token.length);
    r->spelling.items[size - 1] = '\0';
    keel_signature signature = {0};
    keel_error error = {0};
    keel_signature_read(r->spelling.items, r->types.items + r->types.count, size, &signature,
                        &error);
    keel_read_adopt(r, token, &error);
    r->types.count += signature.result_count;
}

/* One type of a signature, or "...". Returns its first entry. */
static keel_type read_entries(keel_reader *r)
{
    const keel_token token = r->lexer.at.token;
    if (token.kind == KEEL_TOKEN_STRUCT) {
        read_struct(r);
        return KEEL_STRUCT;
    }
    keel_type entry = keel_entry_named(token.text, token.length);
    if (token.kind == KEEL_TOKEN_WORD && entry != KEEL_VOID)
        keel_lex_take(&r->lexer);
    else
        entry = keel_read_type(r);
    KEEL_READ_PUSH(r, r->types, entry);
    return entry;
}

/* A parameter, or C's result, which is a last parameter if it is a struct. */
static void read_named(keel_reader *r, bool is_result)
{
    keel_typed_name param = {0};
    if (r->lexer.at.token.kind == KEEL_TOKEN_VALUE) {
        param.name = keel_lex_take(&r->lexer);
        keel_lex_expect(&r->lexer, ':', "':' and the parameter's type");
    }
    const keel_type entry = read_entries(r);
    param.type = keel_held_type(entry);
    if (is_result ? entry == KEEL_STRUCT : entry != KEEL_ELLIPSIS)
        KEEL_READ_PUSH(r, r->names, param);
    else if (param.name.kind == KEEL_TOKEN_VALUE)
        KEEL_READ_FAIL(r, param.name, "only a parameter or a struct result has a name");
}

keel_sig keel_read_signature(keel_reader *r)
{
    keel_token start = r->lexer.at.token;
    keel_conv conv = keel_lex_accept_word(&r->lexer, "keel") ? KEEL_CONV_KEEL : KEEL_CONV_C;
    r->names.count = r->types.count = 0;
    keel_lex_expect(&r->lexer, '(', "'(' and the parameters");
    while (keel_read_more(r, r->types.count, ')'))
        read_named(r, false);
    const uint32_t params = r->types.count;
    if (keel_lex_accept(&r->lexer, KEEL_TOKEN_ARROW)) {
        if (keel_lex_accept(&r->lexer, '('))
            for (uint32_t count = 0; keel_read_more(r, count, ')'); count++)
                read_named(r, true);
        else
            read_named(r, true);
    }
    if (keel_read_failed(r))
        return (keel_sig){0};

    keel_signature signature = {.params = r->types.items,
                                .param_count = params,
                                .result_count = r->types.count - params,
                                .conv = conv};
    if (signature.result_count)
        signature.results = r->types.items + params;
    keel_sig sig = keel_sig_of(r->compiler, &signature);
    keel_read_adopt(r, start, keel_compiler_error(r->compiler));
    return sig;
}

/* Undoes the escapes, which the closing quote keeps from running over. Returns what follows it. */
static const char *unquote(keel_reader *r, keel_token name)
{
    const char *at = name.text + 2;
    while (*at != '"') {
        char c = *at++;
        if (c == '\\' && (*at == '\\' || *at == '"')) {
            c = *at++;
        } else if (c == '\\') {
            bool is_byte = at[0] == 'x' && keel_digit_value(at[1]) < 16 &&
                           keel_digit_value(at[2]) < 16 && (at[1] != '0' || at[2] != '0');
            if (!is_byte) {
                KEEL_READ_FAIL(r, name, "the escapes are \\\\, \\\" and \\x01 to \\xff");
                break;
            }
            c = (char)(16 * keel_digit_value(at[1]) + keel_digit_value(at[2]));
            at += 3;
        }
        r->spelling.items[r->spelling.count++] = c;
    }
    return at + 1;
}

/* The key is the name, a zero byte, and any "#2" that tells it from others of that name. */
uint32_t *keel_read_symbol_number(keel_reader *r, keel_token name)
{
    keel_chars *key = &r->spelling;
    key->count = 0;
    if (keel_read_failed(r) ||
        !keel_read_allocated(r, KEEL_RESERVE(r->allocator, *key, name.length)))
        return NULL;
    const char *end = name.text + name.length;
    const char *at = name.text + 1;
    if (*at == '"')
        at = unquote(r, name);
    else
        while (at < end && *at != '#')
            key->items[key->count++] = *at++;
    if (keel_read_failed(r))
        return NULL;
    key->items[key->count++] = '\0';
    while (at < end)
        key->items[key->count++] = *at++;

    uint32_t *number = keel_table_number(&r->symbols, key->items, key->count);
    keel_read_allocated(r, number != NULL);
    return number;
}

bool keel_read_symbol(keel_reader *r, keel_token name, keel_symbol *symbol)
{
    const uint32_t *number = keel_read_symbol_number(r, name);
    if (!number)
        return false;
    if (*number == 0) {
        KEEL_READ_FAIL(r, name, "%.*s is neither a function of this file nor an import",
                       KEEL_SHOW(name));
        return false;
    }
    symbol->index = *number - 1;
    return true;
}
