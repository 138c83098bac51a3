/* Splits Tiny's text into tokens, and keeps the first error with its line. */
#include "parser.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char *const keywords[] = {"else",  "fn",  "if",    "print", "return",
                                       "spawn", "var", "while", "yield"};

void refuse(parser *p, uint32_t line, const char *format, ...)
{
    if (p->error->status == KEEL_OK) {
        va_list arguments;
        va_start(arguments, format);
        keel_vfail(p->error, KEEL_MALFORMED, format, arguments);
        va_end(arguments);
        keel_error_locate(p->error, "line %" PRIu32, line);
    }
    p->rest = p->end;
    p->next = (token){.kind = TOKEN_END, .line = line};
}

/* Returns how many lines it passed. */
static uint32_t skip_blanks_and_comments(parser *p)
{
    for (uint32_t lines = 0;; p->rest++) {
        if (*p->rest == '#')
            p->rest += strcspn(p->rest, "\r\n");
        if (!isspace((unsigned char)*p->rest))
            return lines;
        lines += *p->rest == '\n' || (*p->rest == '\r' && p->rest[1] != '\n');
    }
}

/* 0 if no token starts here. */
static size_t token_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    if (length > 0 || !ispunct((unsigned char)*text))
        return length;
    return strchr("<>=!", *text) && text[1] == '=' ? 2 : 1;
}

static token_kind kind_of(const char *text)
{
    for (size_t i = 0; i < KEEL_COUNT(keywords); i++)
        if (strcmp(text, keywords[i]) == 0)
            return TOKEN_SYMBOL;
    if (isdigit((unsigned char)*text))
        return TOKEN_NUMBER;
    return isalpha((unsigned char)*text) || *text == '_' ? TOKEN_NAME : TOKEN_SYMBOL;
}

token take(parser *p)
{
    const token taken = p->next;
    const uint32_t line = taken.line + skip_blanks_and_comments(p);
    const size_t length = token_length(p->rest);
    if (p->rest == p->end) {
        /* The end is on the last token's line, whatever blanks follow that. */
        p->next = (token){.kind = TOKEN_END, .line = taken.line};
    } else if (length == 0) {
        refuse(p, line, "unexpected byte 0x%02x", (unsigned char)*p->rest);
    } else if (length > MAX_TOKEN) {
        refuse(p, line, "a word has more than %d characters", MAX_TOKEN);
    } else {
        p->next = (token){.line = line};
        memcpy(p->next.text, p->rest, length);
        p->next.kind = kind_of(p->next.text);
        p->rest += length;
    }
    return taken;
}

void start_reading(parser *p, const char *text, size_t size)
{
    const size_t mark = strlen(byte_order_mark);
    p->rest = strncmp(text, byte_order_mark, mark) == 0 ? text + mark : text;
    p->end = text + size;
    p->next.line = 1;
    take(p);
}

static void refuse_next(parser *p, const char *quote, const char *wanted)
{
    if (p->next.kind == TOKEN_END)
        refuse(p, p->next.line, "expected %s%s%s at the end", quote, wanted, quote);
    else
        refuse(p, p->next.line, "expected %s%s%s before '%s'", quote, wanted, quote, p->next.text);
}

bool accept_symbol(parser *p, const char *symbol)
{
    if (strcmp(p->next.text, symbol) != 0)
        return false;
    take(p);
    return true;
}

void expect_symbol(parser *p, const char *symbol)
{
    if (!accept_symbol(p, symbol))
        refuse_next(p, "'", symbol);
}

token expect(parser *p, token_kind kind, const char *description)
{
    if (p->next.kind != kind)
        refuse_next(p, "", description);
    return take(p);
}

void nest(parser *p)
{
    if (++p->depth > MAX_NESTING)
        refuse(p, p->next.line, "nested more than %d deep", MAX_NESTING);
}

void unnest(parser *p)
{
    p->depth--;
}
