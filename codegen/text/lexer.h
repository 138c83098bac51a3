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
void keel_lex_advance(keel_lexer *lexer);
void keel_lex_return(keel_lexer *lexer, const keel_cursor *to);

/* If the next token is '{', and its '}' can be told without reading what lies between, that comes
 * after it. Else nothing changes. */
void keel_lex_skip_plain_body(keel_lexer *lexer);

KEEL_COLD void keel_lex_fail(keel_lexer *lexer, keel_token at, keel_status status,
                             const char *format, ...) KEEL_PRINTF(4, 5);

/* "expected `what`, found" the next token. */
KEEL_COLD void keel_lex_fail_expecting(keel_lexer *lexer, const char *what);

extern const bool keel_name_chars[256];

/* Whether a name may hold this without quotes. */
KEEL_INLINE bool keel_is_name_char(char c)
{
    return keel_name_chars[(uint8_t)c];
}

KEEL_INLINE bool keel_token_is(keel_token token, const char *word)
{
    return keel_spells(token.text, token.length, word);
}

KEEL_INLINE keel_token keel_lex_take(keel_lexer *lexer)
{
    const keel_token taken = lexer->at.token;
    keel_lex_advance(lexer);
    return taken;
}

/* These take the next token if it is the one named. The last also fails if it is not. */
KEEL_INLINE bool keel_lex_accept(keel_lexer *lexer, keel_token_kind kind)
{
    if (lexer->at.token.kind != kind)
        return false;
    keel_lex_advance(lexer);
    return true;
}

KEEL_INLINE bool keel_lex_accept_word(keel_lexer *lexer, const char *word)
{
    return keel_token_is(lexer->at.token, word) && keel_lex_accept(lexer, KEEL_TOKEN_WORD);
}

KEEL_INLINE keel_token keel_lex_expect(keel_lexer *lexer, keel_token_kind kind, const char *what)
{
    if (lexer->at.token.kind != kind)
        keel_lex_fail_expecting(lexer, what);
    return keel_lex_take(lexer);
}

#endif
