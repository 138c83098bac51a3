/* What the readers of statements share. Each statement leaves its results in r->values. */
#ifndef KEEL_TEXT_STATEMENT_H
#define KEEL_TEXT_STATEMENT_H

#include "text/reader.h"

#include <keel/par_op.h>

typedef enum keel_flow {
    KEEL_GOES_ON,
    KEEL_MAY_LEAVE,
    KEEL_LEAVES,
} keel_flow;

/* A table of these ends with one that has no word. */
typedef struct keel_statement {
    const char *word;
    void (*read)(keel_reader *r);
    keel_flow flow;
} keel_statement;

KEEL_INLINE void keel_read_comma(keel_reader *r)
{
    keel_lex_expect(&r->lexer, ',', "','");
}

KEEL_INLINE bool keel_at_statement_end(const keel_reader *r)
{
    keel_token_kind next = r->lexer.at.token.kind;
    return next == KEEL_TOKEN_NEWLINE || next == '}' || next == KEEL_TOKEN_END;
}

KEEL_INLINE void keel_read_give(keel_reader *r, keel_value result)
{
    KEEL_READ_PUSH(r, r->values, result);
}

/* The type that the statement's one destination asks for, or KEEL_VOID. */
KEEL_INLINE keel_type keel_wanted_type(const keel_reader *r)
{
    return r->outs.count == 1 ? r->outs.items[0].type : KEEL_VOID;
}

/* ---- read_operand.c ---- */

void keel_read_term(keel_reader *r, keel_term *term);

/* A constant that has no type yet gets `type`. */
keel_value keel_resolve_term(keel_reader *r, const keel_term *term, keel_type type);

/* What a value, a variable, a slot or a symbol stands for as an operand. */
keel_value keel_named_value(keel_reader *r, const keel_token *name);

/* A constant that states no type gets the `implied` one. */
keel_value keel_read_operand(keel_reader *r, keel_type implied);

typedef struct keel_operand_pair {
    keel_value a;
    keel_value b;
} keel_operand_pair;

/* Two operands of one type. Either may give it to the other. */
keel_operand_pair keel_read_pair(keel_reader *r, keel_type implied);

/* KEEL_COND_END if the next token is none. */
keel_cond keel_accept_cond(keel_reader *r);
keel_value keel_read_comparison(keel_reader *r, keel_cond cond);

/* An operand or a comparison, and the comma after it. */
keel_value keel_read_test(keel_reader *r);

keel_mem keel_read_address(keel_reader *r);
uint32_t keel_read_mem_flags(keel_reader *r);

/* "+ 8", "- 8" or "-8"; 0 if none follows. */
int64_t keel_read_offset(keel_reader *r);

keel_block keel_read_target(keel_reader *r);

/* Labels in brackets, into r->targets. */
void keel_read_targets(keel_reader *r);

/* ---- read_basic.c ---- */

extern const keel_statement keel_basic_statements[];

void keel_read_operation(keel_reader *r, keel_op op, keel_token word);

/* One that has no scalar namesake. */
void keel_read_parallel(keel_reader *r, keel_par_op op);

/* ---- read_call.c ---- */

extern const keel_statement keel_call_statements[];

typedef struct keel_read_call {
    keel_call_spec spec;
    uint32_t left_out; /* how many of the last arguments the builder supplies */
    keel_value *args;
    keel_value *results;
} keel_read_call;

/* "@f(args)", or "callee(args) as signature". It gives room for the results, and the arguments lie
 * past those. False on failure. */
bool keel_read_callee(keel_reader *r, keel_read_call *c);

/* ---- read_runtime.c ---- */

extern const keel_statement keel_runtime_statements[];

void keel_read_rmw(keel_reader *r, keel_rmw rmw);

#endif
