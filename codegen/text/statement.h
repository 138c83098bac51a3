/* What the readers of statements share. Each statement leaves its results in r->values. */
#ifndef KEEL_TEXT_STATEMENT_H
#define KEEL_TEXT_STATEMENT_H

#include "text/reader.h"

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

/* ---- read_body.c ---- */

void keel_read_comma(keel_reader *r);
bool keel_at_statement_end(const keel_reader *r);

/* A constant that states no type gets the `implied` one. */
keel_value keel_read_operand(keel_reader *r, keel_type implied);

typedef struct keel_operand_pair {
    keel_value a;
    keel_value b;
} keel_operand_pair;

/* Two operands of one type. Either may give it to the other. */
keel_operand_pair keel_read_pair(keel_reader *r, keel_type implied);

/* An operand or a comparison, and the comma after it. */
keel_value keel_read_test(keel_reader *r);

keel_mem keel_read_address(keel_reader *r);
keel_block keel_read_target(keel_reader *r);

/* Labels in brackets, into r->targets. */
void keel_read_targets(keel_reader *r);

void keel_read_give(keel_reader *r, keel_value result);

/* The type that the statement's one destination asks for, or KEEL_VOID. */
keel_type keel_wanted_type(const keel_reader *r);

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
