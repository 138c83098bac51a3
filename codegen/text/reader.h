/* The reader's state, shared by its parts: read.c (the file's outline), read_body.c and
 * the files of text/statement.h (a function's lines), read_scope.c (a function's names) and
 * read_term.c (types, signatures, constants and symbols).
 *
 * The first error is kept, and every call is harmless after it. */
#ifndef KEEL_TEXT_READER_H
#define KEEL_TEXT_READER_H

#include "ir/dominators.h"
#include "ir/function.h"
#include "text/lexer.h"
#include "text/table.h"

/* A value, a variable, a slot or a label: the kind of its name says which. */
typedef struct keel_local {
    keel_token name; /* where it is defined, or else first used */
    union {
        keel_value value;
        keel_var variable;
        keel_slot slot;
        keel_block block;
    };
    keel_type type; /* a variable's */
    bool defined;
    uint32_t node; /* in the scope's graph: where a value is made, or a block starts */
} keel_local;

typedef struct keel_local_use {
    keel_token name;
    uint32_t local;
    uint32_t node;
} keel_local_use;

/* The function being read. Its graph and uses serve to tell the verifier's error in the file's
 * terms, as the IR has neither the names nor the lines. */
typedef struct keel_scope {
    keel_fn *fn;
    keel_name_table table; /* the index of a local, plus one */
    KEEL_ARRAY(keel_local) locals;
    KEEL_ARRAY(keel_local_use) uses;
    keel_graph graph;
    uint32_t node;
} keel_scope;

/* An operand. A constant has no value until its type is known. */
typedef struct keel_term {
    keel_token token;
    keel_value value;
    bool untyped;
} keel_term;

typedef struct keel_typed_name {
    keel_token name; /* KEEL_TOKEN_END if it has none */
    keel_type type;
    keel_var variable; /* if it names one */
} keel_typed_name;

typedef struct keel_reader {
    keel_lexer lexer;
    const keel_allocator *allocator;
    keel_compiler *compiler;
    uint32_t pin_count;
    uint32_t word_size;
    keel_name_table symbols;       /* the index of a symbol, plus one */
    keel_name_table *instructions; /* what each word that has started one means */
    keel_scope scope;

    /* Scratch space for one line. */
    keel_chars spelling;
    KEEL_ARRAY(keel_type) types;
    KEEL_ARRAY(keel_typed_name) names; /* a signature's parameters */
    KEEL_ARRAY(keel_typed_name) outs;  /* what stands before a '=' */
    KEEL_ARRAY(keel_term) terms;
    KEEL_ARRAY(keel_value) values;
    KEEL_ARRAY(keel_block) targets;
} keel_reader;

KEEL_INLINE bool keel_read_failed(const keel_reader *r)
{
    return r->lexer.error.status != KEEL_OK;
}

#define KEEL_READ_FAIL(r, at, ...) keel_lex_fail(&(r)->lexer, at, KEEL_MALFORMED, __VA_ARGS__)

/* Passes on the result of an allocation, and fails if that did. */
KEEL_INLINE bool keel_read_allocated(keel_reader *r, bool succeeded)
{
    if (!succeeded)
        keel_lex_fail(&r->lexer, r->lexer.at.token, KEEL_NO_MEMORY, "out of memory");
    return succeeded;
}

#define KEEL_READ_PUSH(r, array, ...) \
    keel_read_allocated(r, KEEL_PUSH((r)->allocator, array, __VA_ARGS__))

/* Fails unless `given` is `needed`, as in "@f takes 2 arguments, but this gives 1". */
void keel_read_check_arguments(keel_reader *r, keel_token callee, uint32_t needed, uint32_t given);

KEEL_INLINE const char *keel_plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

/* Makes an error, if it is one, the reader's own at this place. */
KEEL_INLINE void keel_read_adopt(keel_reader *r, keel_token at, const keel_error *error)
{
    if (error->status != KEEL_OK)
        keel_lex_fail(&r->lexer, at, error->status, "%s", error->message);
}

/* ---- read_term.c ---- */

/* Takes what lies between the items of a list that `closer` ends. False after the last. */
bool keel_read_more(keel_reader *r, uint32_t items_read, keel_token_kind closer);

/* The index of the word that comes next, or 0 on failure. */
uint32_t keel_read_choice(keel_reader *r, const char *const *words, uint32_t count,
                          const char *expected);

#define KEEL_READ_CHOICE(r, words, expected) keel_read_choice(r, words, KEEL_COUNT(words), expected)

keel_type keel_read_type(keel_reader *r);
uint64_t keel_read_bits(keel_reader *r, keel_token constant, keel_type type);
uint32_t keel_read_count(keel_reader *r, const char *what);
keel_cause keel_read_cause(keel_reader *r);

/* Leaves the parameters in r->names. */
keel_sig keel_read_signature(keel_reader *r);

/* The symbol's number in r->symbols, with its name left in r->spelling. NULL on failure. */
uint32_t *keel_read_symbol_number(keel_reader *r, keel_token name);

/* False on failure. */
bool keel_read_symbol(keel_reader *r, keel_token name, keel_symbol *symbol);

/* ---- read_scope.c: a pointer to a local lasts until the next is named. NULL on failure ---- */

/* KEEL_MAX_PINS if the name is not that of a pin. */
uint32_t keel_pin_named(keel_token name);

void keel_scope_open(keel_reader *r, keel_fn *fn);
keel_local *keel_scope_define(keel_reader *r, keel_token name);
void keel_scope_define_value(keel_reader *r, keel_token name, keel_value value);
const keel_local *keel_scope_use(keel_reader *r, const keel_token *name);

/* The block of a label that control may go to from here. */
keel_block keel_scope_target(keel_reader *r, keel_token label);
void keel_scope_start_block(keel_reader *r, keel_token label, bool is_cold);

/* Call it after a statement that may leave the block. */
void keel_scope_split(keel_reader *r, bool falls_through);

/* Ends the function at its closing brace. */
void keel_scope_close(keel_reader *r, keel_token brace);

/* ---- read_body.c ---- */

/* Reads a function from its signature to its closing brace. */
void keel_read_body(keel_reader *r, keel_symbol function);

#endif
