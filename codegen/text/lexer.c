/* The lexer. After an error it gives only KEEL_TOKEN_END, which ends every loop of the reader. */
#include "text/lexer.h"

/* clang-format off */
#define IS_IN_NAME(c) \
    ((((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z') || ((c) >= '0' && (c) <= '9') || (c) == '_' || (c) == '.')
#define FOUR(c) IS_IN_NAME(c), IS_IN_NAME((c) + 1), IS_IN_NAME((c) + 2), IS_IN_NAME((c) + 3)
#define SIXTEEN(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)
const bool keel_name_chars[256] = {
    [32] = SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112)};
/* clang-format on */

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
KEEL_INLINE char peek(const keel_lexer *lexer, size_t ahead)
{
    if ((size_t)(lexer->end - lexer->at.rest) <= ahead)
        return '\0';
    return lexer->at.rest[ahead];
}

KEEL_INLINE bool skip(keel_lexer *lexer, const char *text)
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

KEEL_INLINE const char *end_of_name(const char *at, const char *end)
{
    while (at < end && keel_is_name_char(*at))
        at++;
    return at;
}

static void skip_name(keel_lexer *lexer)
{
    lexer->at.rest = end_of_name(lexer->at.rest, lexer->end);
}

static void skip_line_end(keel_lexer *lexer)
{
    if (*lexer->at.rest++ == '\r' && peek(lexer, 0) == '\n')
        lexer->at.rest++;
    lexer->at.line++;
    lexer->at.line_start = lexer->at.rest;
}

static void skip_blanks(keel_lexer *lexer)
{
    const char *at = lexer->at.rest;
    for (const char *end = lexer->end; at < end;) {
        if (*at == ' ' || *at == '\t' || *at == '\f') {
            at++;
        } else if (*at == ';') {
            while (at < end && !ends_line(*at))
                at++;
        } else if (ends_line(*at) && lexer->at.depth > 0) {
            lexer->at.rest = at;
            skip_line_end(lexer);
            at = lexer->at.rest;
        } else {
            break;
        }
    }
    lexer->at.rest = at;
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

static void scan_quoted(keel_lexer *lexer)
{
    while (!skip(lexer, "\"")) {
        char c = peek(lexer, 0);
        if (c == '\0' || ends_line(c)) {
            keel_lex_fail(lexer, lexer->at.token, KEEL_MALFORMED, "this name has no closing quote");
            return;
        }
        if (!skip(lexer, "\\\"") && !skip(lexer, "\\\\"))
            lexer->at.rest++;
    }
}

static void scan_name(keel_lexer *lexer, char sigil)
{
    bool is_symbol = sigil == KEEL_TOKEN_SYMBOL;
    if (is_symbol && skip(lexer, "\""))
        scan_quoted(lexer);
    else if (keel_is_name_char(peek(lexer, 0)))
        skip_name(lexer);
    else
        keel_lex_fail(lexer, lexer->at.token, KEEL_MALFORMED, "expected a name after '%c'", sigil);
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

/* The cursor's token has its new place, and still the kind of the last. */
static keel_token_kind scan(keel_lexer *lexer)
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
        scan_name(lexer, c);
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
    case '{':
    case ',':
    case ':':
    case '=':
    case '+':
    case '*':
        break;
    default:
        if (c > ' ' && c <= '~')
            keel_lex_fail(lexer, at->token, KEEL_MALFORMED, "unexpected '%c'", c);
        else
            keel_lex_fail(lexer, at->token, KEEL_MALFORMED, "unexpected byte 0x%02x", (uint8_t)c);
    }
    return (keel_token_kind)c;
}

void keel_lex_advance(keel_lexer *lexer)
{
    keel_cursor *at = &lexer->at;
    if (lexer->error.status != KEEL_OK)
        return;
    skip_blanks(lexer);
    const char *start = at->rest;
    at->token.text = start;
    at->token.line = at->line;
    at->token.column = (uint32_t)(start - at->line_start) + 1;
    const keel_token_kind kind = scan(lexer);
    if (lexer->error.status != KEEL_OK)
        return;
    at->token.kind = kind;
    at->token.length = (uint32_t)(at->rest - start);
}

static const char *find(const char *from, const char *to, char c)
{
    return memchr(from, c, (size_t)(to - from));
}

static uint32_t count_lines(const char *from, const char *to)
{
    uint32_t count = 0;
    for (const char *at = from; (at = find(at, to, '\n')); at++)
        count++;
    for (const char *at = from; (at = find(at, to, '\r')); at++)
        count += at[1] != '\n';
    return count;
}

void keel_lex_skip_plain_body(keel_lexer *lexer)
{
    keel_cursor *at = &lexer->at;
    const char *brace = at->token.kind == '{' ? find(at->rest, lexer->end, '}') : NULL;
    if (!brace || find(at->rest, brace, '{'))
        return;
    const char *line = brace;
    while (line > at->rest && !ends_line(line[-1]))
        line--;
    if (line == at->rest || find(line, brace, ';') || find(line, brace, '"'))
        return;
    at->line += count_lines(at->rest, line);
    at->line_start = line;
    at->rest = brace;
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
