/* Compiles Tiny's expressions, all of whose values are 64-bit integers. */
#include "parser.h"

#include <keel/ir_sites.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef enum precedence {
    COMPARISON,
    SUM,
    PRODUCT,
} precedence;

typedef struct infix {
    const char *text;
    precedence precedence;
    keel_op op;
    keel_cond cond; /* of a comparison */
} infix;

static const infix infixes[] = {
    {"==", COMPARISON, .cond = KEEL_EQ}, {"!=", COMPARISON, .cond = KEEL_NE},
    {"<", COMPARISON, .cond = KEEL_LT},  {"<=", COMPARISON, .cond = KEEL_LE},
    {">", COMPARISON, .cond = KEEL_GT},  {">=", COMPARISON, .cond = KEEL_GE},
    {"+", SUM, .op = KEEL_OP_ADD},       {"-", SUM, .op = KEEL_OP_SUB},
    {"*", PRODUCT, .op = KEEL_OP_MUL},   {"/", PRODUCT, .op = KEEL_OP_SDIV},
    {"%", PRODUCT, .op = KEEL_OP_SREM},
};

static const infix *next_infix(const parser *p)
{
    for (size_t i = 0; i < KEEL_COUNT(infixes); i++)
        if (strcmp(p->next.text, infixes[i].text) == 0)
            return &infixes[i];
    return NULL;
}

static keel_value number(parser *p)
{
    const token digits = expect(p, TOKEN_NUMBER, "an expression");
    char *end;
    errno = 0;
    const int64_t value = strtoll(digits.text, &end, 10);
    if (errno != 0 || *end != '\0')
        refuse(p, digits.line, "'%s' is not a 64-bit number", digits.text);
    return keel_i64(p->fn, value);
}

static keel_value operand(parser *p)
{
    keel_value value;
    nest(p);
    if (accept_symbol(p, "-")) {
        value = keel_unary(p->fn, KEEL_OP_NEG, operand(p));
    } else if (accept_symbol(p, "(")) {
        value = expression(p);
        expect_symbol(p, ")");
    } else if (p->next.kind == TOKEN_NAME) {
        const token name = take(p);
        value = p->name_value(p, &name);
    } else {
        value = number(p);
    }
    unnest(p);
    return value;
}

static keel_value apply(keel_fn *fn, const infix *how, keel_value left, keel_value right)
{
    if (how->precedence != COMPARISON)
        return keel_binary(fn, how->op, left, right);
    return keel_unary(fn, KEEL_OP_U_TO_I64, keel_compare(fn, how->cond, left, right));
}

/* Operands, joined by the operators that bind at least as tightly as `loosest`. */
static keel_value chain(parser *p, precedence loosest)
{
    keel_value left = operand(p);
    for (const infix *how; (how = next_infix(p)) && how->precedence >= loosest;) {
        const uint32_t line = take(p).line;
        const keel_value right = chain(p, how->precedence + 1);
        keel_position(p->fn, line);
        left = apply(p->fn, how, left, right);
    }
    return left;
}

keel_value expression(parser *p)
{
    return chain(p, COMPARISON);
}
