/* Tiny's parser, which builds Keel's IR as it reads and so needs no syntax tree. */
#ifndef TINY_PARSER_H
#define TINY_PARSER_H

#include <keel/ir.h>

enum {
    MAX_NESTING = 200, /* of blocks and expressions together */
    MAX_TOKEN = 63,    /* characters */
};

typedef enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME,
    TOKEN_SYMBOL, /* a keyword or punctuation */
} token_kind;

typedef struct token {
    token_kind kind;
    uint32_t line;
    char text[MAX_TOKEN + 1];
} token;

typedef struct program program;
typedef struct parser parser;
struct parser {
    const char *rest, *end;
    token next;
    uint32_t depth;
    keel_error *error; /* the first one; it starts as KEEL_OK */
    keel_fn *fn;       /* the function that is being built */
    program *program;  /* the names in scope, from step 2 on */
    /* Gives the value of a name that has just been read in an expression. */
    keel_value (*name_value)(parser *p, const token *name);
};

/* ---- tokens.c ---- */

/* A zero byte follows the text. */
void start_reading(parser *p, const char *text, size_t size);
token take(parser *p);
bool accept_symbol(parser *p, const char *symbol);
void expect_symbol(parser *p, const char *symbol);
token expect(parser *p, token_kind kind, const char *description);

/* Keeps the first error, and skips to the end of the text so that every loop stops. */
void refuse(parser *p, uint32_t line, const char *format, ...) KEEL_PRINTF(3, 4);

/* Each recursion lies between these two. */
void nest(parser *p);
void unnest(parser *p);

/* ---- expression.c ---- */

keel_value expression(parser *p);

#endif
