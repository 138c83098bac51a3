/* What the three parts of the parser share: syntax.c, bodies.c and derived.c. */
#ifndef SCHEME_SYNTAX_H
#define SCHEME_SYNTAX_H

#include "tree.h"

/* Where a form is. It is passed by value, so what a form adds ends with the form. */
typedef struct context {
    table *scope; /* of variables, by name */
    uint32_t line;
    uint32_t depth;
    uint32_t *node_count; /* of the whole top-level form */
    bool is_top_level;
    bool is_library;
} context;

/* ---- syntax.c ---- */

node *new_node(context c, node_kind what, uint32_t count);
node *leaf(context c, node_kind what, scm datum);
node *pair_of(context c, node_kind what, node *first, node *second);
node *assignment(context c, variable *v, node *assigned);

/* An anonymous function takes the name that it is first given. */
node *named(scm name, node *n);

/* It must differ from the others that have been declared since the scope was `outside`. */
variable *declare(context *c, const table *outside, scm name);

/* Whether it is the symbol of that name, and no variable hides it there. */
bool is_keyword(context c, scm x, const char *name);

/* What a form starts with, if that is a symbol that no variable hides, and else "". */
const char *keyword_of(context c, scm form);

context within(context c, scm form);
node *parse_expression(context c, scm form);

/* ---- bodies.c ---- */

/* (define (f x) body) is (define f (lambda (x) body)). */
scm plain_definition(context c, scm form);

node *parse_body(context c, scm forms);
node *parse_let(context c, scm form);
node *parse_letrec(context c, scm form);

/* ---- derived.c ---- */

/* A syntax error unless the form, which starts with a keyword, has the shape. In that, `_` is
 * anything, `s` is a symbol, and `...` after a list's last shape makes it any number of those. */
void check_shape(scm form, const char *shape, uint32_t line);

typedef struct derived_form {
    const char *name;
    const char *shape;
    scm (*rewrite)(scm form, context at);
    bool defines;
} derived_form;

/* NULL if there is none. */
const derived_form *derived_form_named(const char *name);

scm expand(const derived_form *derived, scm form, context at);
scm expand_named_let(scm form, context at);

#endif
