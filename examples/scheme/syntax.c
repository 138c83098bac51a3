/* Scope, and the core forms but for those of bodies.c. derived.c rewrites all others into these. */
#include "syntax.h"

#include "read.h"
#include "units.h"

#include <string.h>

enum {
    MOST_DEPTH = 10000,
    MOST_NODES = 500000,
};

typedef struct core_form {
    const char *name;
    const char *shape; /* see has_shape */
    node *(*parse)(context c, scm form);
} core_form;

static node *parse(context c, scm form);
static const core_form *core_form_named(const char *name);

/* ---- Nodes ---- */

node *new_node(context c, node_kind what, uint32_t count)
{
    if (++*c.node_count > MOST_NODES)
        syntax_error(c.line, "a top-level form has more than %d expressions", MOST_NODES);
    node *n = scratch(1, sizeof *n);
    *n = (node){.kind = what, .line = c.line, .count = count};
    n->parts = scratch(count, sizeof(node *));
    return n;
}

node *leaf(context c, node_kind what, scm datum)
{
    node *n = new_node(c, what, 0);
    n->datum = datum;
    return n;
}

node *pair_of(context c, node_kind what, node *first, node *second)
{
    node *n = new_node(c, what, 2);
    n->parts[0] = first;
    n->parts[1] = second;
    return n;
}

node *assignment(context c, variable *v, node *assigned)
{
    node *n = new_node(c, SET_LOCAL, 1);
    n->variable = v;
    n->parts[0] = assigned;
    v->is_assigned = true;
    return n;
}

node *named(scm name, node *n)
{
    if (n->kind == LAMBDA && n->function->name == FALSE)
        n->function->name = name;
    return n;
}

/* ---- Scope ---- */

variable *declare(context *c, const table *outside, scm name)
{
    if (!is(SYMBOL, name))
        syntax_error(c->line, "a variable's name must be a symbol");
    if (look_up(c->scope, name) != look_up(outside, name))
        syntax_error(c->line, "%s is bound twice", name_of(name));
    variable *v = scratch(1, sizeof *v);
    *v = (variable){.name = name, .is_ready = true};
    c->scope = extended(c->scope, name, v);
    return v;
}

static variable *mention(context c, scm name)
{
    variable *v = look_up(c.scope, name);
    if (v && !v->is_ready)
        v->is_early = true;
    if (!v && (core_form_named(name_of(name)) || derived_form_named(name_of(name))))
        syntax_error(c.line, "%s is a keyword, and no variable", name_of(name));
    return v;
}

const char *keyword_of(context c, scm form)
{
    const bool is_free = is(PAIR, form) && is(SYMBOL, car(form)) && !look_up(c.scope, car(form));
    return is_free ? name_of(car(form)) : "";
}

bool is_keyword(context c, scm x, const char *name)
{
    return is(SYMBOL, x) && strcmp(name_of(x), name) == 0 && !look_up(c.scope, x);
}

context within(context c, scm form)
{
    const uint32_t line = line_of(form);
    c.line = line ? line : c.line;
    check_stack();
    if (++c.depth > MOST_DEPTH)
        syntax_error(c.line, "expressions nest more than %d deep", MOST_DEPTH);
    return c;
}

static node *parse_variable(context c, scm name)
{
    variable *v = mention(c, name);
    if (v) {
        node *n = new_node(c, LOCAL, 0);
        n->variable = v;
        return n;
    }
    if (c.is_library)
        return leaf(c, CONSTANT, builtin(name_of(name)));
    offer_builtin(name);
    return leaf(c, GLOBAL, name);
}

node *parse_expression(context c, scm form)
{
    c.is_top_level = false;
    return parse(c, form);
}

/* ---- The forms ---- */

static node *parse_quote(context c, scm form)
{
    return leaf(c, CONSTANT, item(form, 1));
}

static node *parse_if(context c, scm form)
{
    if (list_length(form) > 4)
        syntax_error(c.line, "malformed if");
    node *n = new_node(c, IF, 3);
    n->parts[0] = parse_expression(c, item(form, 1));
    n->parts[1] = parse_expression(c, item(form, 2));
    n->parts[2] = parse_expression(c, tail(form, 3) == NIL ? UNSPECIFIED : item(form, 3));
    return n;
}

static node *parse_chain(context c, node_kind what, scm forms, scm if_empty)
{
    if (forms == NIL)
        return leaf(c, CONSTANT, if_empty);
    check_stack();
    node *first = parse(c, car(forms));
    return cdr(forms) == NIL ? first
                             : pair_of(c, what, first, parse_chain(c, what, cdr(forms), if_empty));
}

static node *parse_or(context c, scm form)
{
    c.is_top_level = false;
    return parse_chain(c, OR, cdr(form), FALSE);
}

static node *parse_begin(context c, scm form)
{
    return parse_chain(c, SEQUENCE, cdr(form), UNSPECIFIED);
}

static node *assign_global(context c, node_kind what, scm form)
{
    stop_inlining(item(form, 1));
    node *n = new_node(c, what, 1);
    n->datum = item(form, 1);
    n->parts[0] = named(n->datum, parse_expression(c, item(form, 2)));
    return n;
}

static node *parse_define(context c, scm form)
{
    if (!c.is_top_level)
        syntax_error(c.line, "a definition is out of place");
    form = plain_definition(c, form);
    check_shape(form, "(_ s _)", c.line);
    mention(c, item(form, 1));
    return assign_global(c, DEFINE, form);
}

static node *parse_set(context c, scm form)
{
    const node *target = parse_variable(c, item(form, 1));
    if (!target->variable)
        return assign_global(c, SET_GLOBAL, form);
    return assignment(c, target->variable, parse_expression(c, item(form, 2)));
}

static function *new_function(context c, uint32_t param_count)
{
    function *f = scratch(1, sizeof *f);
    *f = (function){.name = FALSE, .line = c.line, .param_count = param_count};
    f->params = scratch(param_count, sizeof(variable *));
    return f;
}

static node *parse_lambda(context c, scm form)
{
    uint32_t count = 0;
    scm rest = item(form, 1);
    for (; is(PAIR, rest); rest = cdr(rest))
        count++;
    function *f = new_function(c, count + (rest != NIL));
    f->has_rest = rest != NIL;

    const table *outside = c.scope;
    variable **param = f->params;
    for (scm names = item(form, 1); is(PAIR, names); names = cdr(names))
        *param++ = declare(&c, outside, car(names));
    if (f->has_rest)
        *param = declare(&c, outside, rest);
    f->body = parse_body(c, tail(form, 2));
    node *n = new_node(c, LAMBDA, 0);
    n->function = f;
    return n;
}

static const core_form *core_form_named(const char *name)
{
    static const core_form forms[] = {
        {"quote", "(_ _)", parse_quote},
        {"if", "(_ _ _ _ ...)", parse_if},
        {"or", "(_ _ ...)", parse_or},
        {"begin", "(_ _ ...)", parse_begin},
        {"define", "(_ _ _ ...)", parse_define},
        {"set!", "(_ s _)", parse_set},
        {"lambda", "(_ _ _ _ ...)", parse_lambda},
        {"let", "(_ _ _ _ ...)", parse_let},
        {"letrec", "(_ ((s _) ...) _ _ ...)", parse_letrec},
        {"letrec*", "(_ ((s _) ...) _ _ ...)", parse_letrec},
    };
    for (size_t i = 0; i < KEEL_COUNT(forms); i++)
        if (strcmp(forms[i].name, name) == 0)
            return &forms[i];
    return NULL;
}

static node *parse_call(context c, scm form)
{
    if (list_length(form) <= 0)
        syntax_error(c.line, "a call must be a list that is not empty");
    node *n = new_node(c, CALL, (uint32_t)list_length(form));
    for (uint32_t i = 0; i < n->count; i++, form = cdr(form))
        n->parts[i] = parse_expression(c, car(form));
    return n;
}

static node *parse(context c, scm form)
{
    if (is(SYMBOL, form))
        return parse_variable(c, form);
    if (!is(PAIR, form) && form != NIL)
        return leaf(c, CONSTANT, form);
    c = within(c, form);
    const char *keyword = keyword_of(c, form);
    const derived_form *derived = derived_form_named(keyword);
    if (derived)
        return parse(c, expand(derived, form, c));
    const core_form *core = core_form_named(keyword);
    if (!core)
        return parse_call(c, form);
    check_shape(form, core->shape, c.line);
    return core->parse(c, form);
}

function *parse_unit(scm form, uint32_t line)
{
    const context c = {.line = line, .node_count = &(uint32_t){0}, .is_top_level = true};
    function *f = new_function(c, 0);
    f->body = parse(c, form);
    return f;
}

function *parse_builtin(scm form)
{
    const context c = {.node_count = &(uint32_t){0}, .is_library = true};
    form = plain_definition(c, form);
    return named(item(form, 1), parse(c, item(form, 2)))->function;
}
