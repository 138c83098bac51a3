/* The lexer. After an error it gives only KEEL_TOKEN_END, which ends every loop of the reader. */
#include "text/lexer.h"

void keel_lex_fail(keel_lexer *lexer, keel_token at, keel_status status, const char *format, ...)
{
    if (lexer->error.status != KEEL_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    keel_vfail(&lexer->error, status, format, arguments);
    va_end(arguments);
    keel_error_locate(&lexer->error, "%s:%u:%u", lexer->file_name, at.line, at.column);
    lexer->at.token = (keel_token){.text = "", .kind = KEEL_TOKEN_END};
}

void keel_lex_fail_expecting(keel_lexer *lexer, const char *what)
{
    keel_token found = lexer->at.token;
    if (found.kind == KEEL_TOKEN_END || found.kind == KEEL_TOKEN_NEWLINE)
        keel_lex_fail(lexer, found, KEEL_MALFORMED, "expected %s, found the end of the %s", what,
                      found.kind == KEEL_TOKEN_END ? "file" : "line");
    else
        keel_lex_fail(lexer, found, KEEL_MALFORMED, "expected %s, found '%.*s'", what,
                      KEEL_SHOW(found));
}

/* A zero byte past the end. */
static char peek(const keel_lexer *lexer, size_t ahead)
{
    if ((size_t)(lexer->end - lexer->at.rest) <= ahead)
        return '\0';
    return lexer->at.rest[ahead];
}

static bool skip(keel_lexer *lexer, const char *text)
{
    size_t length = 0;
    for (; text[length]; length++)
        if (peek(lexer, length) != text[length])
            return false;
    lexer->at.rest += length;
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

static void skip_name(keel_lexer *lexer)
{
    while (keel_is_name_char(peek(lexer, 0)))
        lexer->at.rest++;
}

static void skip_line_end(keel_lexer *lexer)
{
    if (!skip(lexer, "\r\n"))
        lexer->at.rest++;
    lexer->at.line++;
    lexer->at.line_start = lexer->at.rest;
}

static void skip_blanks(keel_lexer *lexer)
{
    for (;;) {
        char c = peek(lexer, 0);
        if (c == ' ' || c == '\t' || c == '\f') {
            lexer->at.rest++;
        } else if (c == ';') {
            while (lexer->at.rest < lexer->end && !ends_line(*lexer->at.rest))
                lexer->at.rest++;
        } else if (ends_line(c) && lexer->at.depth > 0) {
            skip_line_end(lexer);
        } else {
            return;
        }
    }
}

/* Takes in all that might be part of it. keel_literal_read judges the spelling. */
static void scan_number(keel_lexer *lexer)
{
    char exponent = (peek(lexer, 1) | 0x20) == 'x' ? 'p' : 'e';
    skip_name(lexer);
    if ((lexer->at.rest[-1] | 0x20) == exponent && (skip(lexer, "+") || skip(lexer, "-")))
        skip_name(lexer);
}

static keel_token_kind scan_word(keel_lexer *lexer)
{
    const char *start = lexer->at.rest;
    if (is_digit(*start)) {
        scan_number(lexer);
        return KEEL_TOKEN_CONSTANT;
    }
    skip_name(lexer);
    size_t length = (size_t)(lexer->at.rest - start);
    if (keel_spells(start, length, "nan")) {
        if (skip(lexer, "(")) {
            skip_name(lexer);
            skip(lexer, ")");
        }
        return KEEL_TOKEN_CONSTANT;
    }
    return keel_spells(start, length, "inf") ? KEEL_TOKEN_CONSTANT : KEEL_TOKEN_WORD;
}

static void scan_quoted(keel_lexer *lexer, keel_token token)
{
    while (!skip(lexer, "\"")) {
        char c = peek(lexer, 0);
        if (c == '\0' || ends_line(c)) {
            keel_lex_fail(lexer, token, KEEL_MALFORMED, "this name has no closing quote");
            return;
        }
        if (!skip(lexer, "\\\"") && !skip(lexer, "\\\\"))
            lexer->at.rest++;
    }
}

static void scan_name(keel_lexer *lexer, keel_token token)
{
    bool is_symbol = token.text[0] == KEEL_TOKEN_SYMBOL;
    if (is_symbol && skip(lexer, "\""))
        scan_quoted(lexer, token);
    else if (keel_is_name_char(peek(lexer, 0)))
        skip_name(lexer);
    else
        keel_lex_fail(lexer, token, KEEL_MALFORMED, "expected a name after '%c'", token.text[0]);
    if (is_symbol && peek(lexer, 0) == '#' && is_digit(peek(lexer, 1)))
        for (lexer->at.rest++; is_digit(peek(lexer, 0));)
            lexer->at.rest++;
}

/* keel_signature_read judges the spelling. */
static keel_token_kind scan_struct(keel_lexer *lexer)
{
    uint32_t depth = 0;
    do {
        const char c = *lexer->at.rest++;
        depth += (uint32_t)(c == '{') - (c == '}');
    } while (depth > 0 && peek(lexer, 0) != '\0' && !ends_line(peek(lexer, 0)));
    return KEEL_TOKEN_STRUCT;
}

static keel_token_kind scan(keel_lexer *lexer, keel_token token)
{
    keel_cursor *at = &lexer->at;
    if (at->rest == lexer->end)
        return KEEL_TOKEN_END;
    char c = *at->rest;
    if (ends_line(c)) {
        skip_line_end(lexer);
        return KEEL_TOKEN_NEWLINE;
    }
    if (keel_is_name_char(c))
        return scan_word(lexer);
    const keel_token_kind last = at->token.kind;
    if (c == '{' && (last == '(' || last == ',' || last == ':' || last == KEEL_TOKEN_ARROW))
        return scan_struct(lexer);

    at->rest++;
    switch (c) {
    case '-':
        if (skip(lexer, ">"))
            return KEEL_TOKEN_ARROW;
        if (keel_is_name_char(peek(lexer, 0))) {
            scan_word(lexer);
            return KEEL_TOKEN_CONSTANT;
        }
        break;
    case '%':
    case '$':
    case '&':
    case '@':
        scan_name(lexer, token);
        break;
    case '(':
    case '[':
        at->depth++;
        break;
    case ')':
    case ']':
        at->depth -= at->depth > 0;
        break;
    case '}':
        /* A bracket that a body leaves open must not swallow the lines after it. */
        at->depth = 0;
        break;
    default:
        if (c > ' ' && c <= '~' && !strchr("{,:=+*", c))
            keel_lex_fail(lexer, token, KEEL_MALFORMED, "unexpected '%c'", c);
        else if (c <= ' ' || c > '~')
            keel_lex_fail(lexer, token, KEEL_MALFORMED, "unexpected byte 0x%02x", (uint8_t)c);
    }
    return (keel_token_kind)c;
}

keel_token keel_lex_take(keel_lexer *lexer)
{
    keel_cursor *at = &lexer->at;
    keel_token taken = at->token;
    if (lexer->error.status != KEEL_OK)
        return taken;
    skip_blanks(lexer);
    keel_token next = {
        .text = at->rest, .line = at->line, .column = (uint32_t)(at->rest - at->line_start) + 1};
    next.kind = scan(lexer, next);
    next.length = (uint32_t)(at->rest - next.text);
    if (lexer->error.status == KEEL_OK)
        at->token = next;
    return taken;
}

void keel_lex_start(keel_lexer *lexer, const char *file_name, const char *bytes, size_t size)
{
    const size_t used = size > KEEL_MAX_TEXT_SIZE ? 0 : size;
    if (used == 0)
        bytes = "";
    *lexer =
        (keel_lexer){.at = {.rest = bytes, .line = 1}, .end = bytes + used, .file_name = file_name};
    const keel_token start = {.line = 1, .column = 1};
    if (size > KEEL_MAX_TEXT_SIZE)
        keel_lex_fail(lexer, start, KEEL_LIMIT, "the file has more than %d bytes",
                      KEEL_MAX_TEXT_SIZE);
    if (skip(lexer, "\xff\xfe") || skip(lexer, "\xfe\xff"))
        keel_lex_fail(lexer, start, KEEL_MALFORMED, "the file is UTF-16: save it as UTF-8");
    skip(lexer, "\xef\xbb\xbf");
    lexer->at.line_start = lexer->at.rest;
    keel_lex_take(lexer);
}

void keel_lex_return(keel_lexer *lexer, const keel_cursor *to)
{
    if (lexer->error.status == KEEL_OK)
        lexer->at = *to;
}

bool keel_lex_accept(keel_lexer *lexer, keel_token_kind kind)
{
    if (lexer->at.token.kind != kind)
        return false;
    keel_lex_take(lexer);
    return true;
}

bool keel_lex_accept_word(keel_lexer *lexer, const char *word)
{
    return keel_token_is(lexer->at.token, word) && keel_lex_accept(lexer, KEEL_TOKEN_WORD);
}

keel_token keel_lex_expect(keel_lexer *lexer, keel_token_kind kind, const char *what)
{
    if (lexer->at.token.kind != kind)
        keel_lex_fail_expecting(lexer, what);
    return keel_lex_take(lexer);
}
