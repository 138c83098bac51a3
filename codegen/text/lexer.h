/* Splits .kir text into tokens, and keeps the reader's first error. */
#ifndef KEEL_TEXT_LEXER_H
#define KEEL_TEXT_LEXER_H

#include "text/literal.h"

/* A mark such as '(' is its own kind, and a name's kind is its sigil. */
typedef enum keel_token_kind {
    KEEL_TOKEN_END = 0, /* of the text, and all that follows an error */
    KEEL_TOKEN_NEWLINE = '\n',
    KEEL_TOKEN_VALUE = '%',
    KEEL_TOKEN_VARIABLE = '$',
    KEEL_TOKEN_SLOT = '&',
    KEEL_TOKEN_SYMBOL = '@',
    KEEL_TOKEN_ARROW = '>',
    KEEL_TOKEN_STRUCT = 's', /* a whole type in braces, where a type may stand */
    KEEL_TOKEN_WORD = 'a',
    KEEL_TOKEN_CONSTANT = '0',
} keel_token_kind;

typedef struct keel_token {
    const char *text;
    uint32_t length;
    uint32_t line;
    uint32_t column;
    keel_token_kind kind;
} keel_token;

/* The arguments of a "%.*s" that shows a token in a message. */
#define KEEL_SHOW(token) ((token).length < 80 ? (int)(token).length : 80), (token).text

/* A place in the text. Copy it to come back later. */
typedef struct keel_cursor {
    keel_token token; /* the next to be taken */
    const char *rest;
    const char *line_start;
    uint32_t line;
    uint32_t depth; /* inside ( ) and [ ], a line may go on over several */
} keel_cursor;

typedef struct keel_lexer {
    keel_cursor at;
    const char *end;
    const char *file_name;
    keel_error error;
} keel_lexer;

void keel_lex_start(keel_lexer *lexer, const char *file_name, const char *bytes, size_t size);
keel_token keel_lex_take(keel_lexer *lexer);
void keel_lex_return(keel_lexer *lexer, const keel_cursor *to);

/* These take the next token if it is the one named. The last also fails if it is not. */
bool keel_lex_accept(keel_lexer *lexer, keel_token_kind kind);
bool keel_lex_accept_word(keel_lexer *lexer, const char *word);
keel_token keel_lex_expect(keel_lexer *lexer, keel_token_kind kind, const char *what);

KEEL_COLD void keel_lex_fail(keel_lexer *lexer, keel_token at, keel_status status,
                             const char *format, ...) KEEL_PRINTF(4, 5);

/* "expected `what`, found" the next token. */
KEEL_COLD void keel_lex_fail_expecting(keel_lexer *lexer, const char *what);

/* Whether a name may hold this without quotes. */
KEEL_INLINE bool keel_is_name_char(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.';
}

KEEL_INLINE bool keel_token_is(keel_token token, const char *word)
{
    return keel_spells(token.text, token.length, word);
}

#endif
