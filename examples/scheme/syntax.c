/* The core forms, and scope. derived.c rewrites all other syntax into these. */
#include "derived.h"
#include "read.h"
#include "threads.h"
#include "tree.h"
#include "units.h"

#include <string.h>

enum {
    MOST_DEPTH = 10000
};

/* It is passed by value, so what a form adds ends with the form. */
typedef struct context {
    variable *scope;
    uint32_t line;
    uint32_t depth;
    bool is_top_level;
    bool is_library;
} context;

typedef struct core_form {
    const char *name;
    const char *shape; /* see has_shape */
    node *(*parse)(context c, scm form);
} core_form;

static node *parse(context c, scm form);
static const core_form *core_form_named(const char *name);

/* ---- Nodes ---- */

static node *new_node(context c, node_kind what, uint32_t count)
{
    node *n = scratch(1, sizeof *n);
    *n = (node){.kind = what, .line = c.line, .count = count};
    n->parts = scratch(count, sizeof(node *));
    return n;
}

static node *leaf(context c, node_kind what, scm datum)
{
    node *n = new_node(c, what, 0);
    n->datum = datum;
    return n;
}

static node *pair_of(context c, node_kind what, node *first, node *second)
{
    node *n = new_node(c, what, 2);
    n->parts[0] = first;
    n->parts[1] = second;
    return n;
}

static node *assignment(context c, variable *v, node *assigned)
{
    node *n = new_node(c, SET_LOCAL, 1);
    n->variable = v;
    n->parts[0] = assigned;
    v->is_assigned = true;
    return n;
}

/* An anonymous function takes the name that it is first given. */
static node *named(scm name, node *n)
{
    if (n->kind == LAMBDA && n->function->name == FALSE)
        n->function->name = name;
    return n;
}

/* ---- Scope ---- */

static variable *look_up(const variable *end, variable *scope, scm name)
{
    for (; scope != end; scope = scope->outer)
        if (scope->name == name)
            return scope;
    return NULL;
}

/* It must differ from the others that are declared inside `outside`. */
static variable *declare(context *c, const variable *outside, scm name)
{
    if (!is(SYMBOL, name))
        syntax_error(c->line, "a variable's name must be a symbol");
    if (look_up(outside, c->scope, name))
        syntax_error(c->line, "%s is bound twice", name_of(name));
    variable *v = scratch(1, sizeof *v);
    *v = (variable){.name = name, .outer = c->scope, .is_ready = true};
    return c->scope = v;
}

static variable *mention(context c, scm name)
{
    variable *v = look_up(NULL, c.scope, name);
    if (v && !v->is_ready)
        v->is_early = true;
    if (!v && (core_form_named(name_of(name)) || derived_form_named(name_of(name))))
        syntax_error(c.line, "%s is a keyword, and no variable", name_of(name));
    return v;
}

/* What a form starts with, if that is a symbol that no variable hides, and else "". */
static const char *keyword_of(context c, scm form)
{
    const bool is_free =
        is(PAIR, form) && is(SYMBOL, car(form)) && !look_up(NULL, c.scope, car(form));
    return is_free ? name_of(car(form)) : "";
}

bool is_keyword(place at, scm x, const char *name)
{
    return is(SYMBOL, x) && strcmp(name_of(x), name) == 0 && !look_up(NULL, at.scope, x);
}

static place place_of(context c)
{
    return (place){c.line, c.scope};
}

static bool starts_with(context c, scm form, const char *keyword)
{
    return is(PAIR, form) && is_keyword(place_of(c), car(form), keyword);
}

static context within(context c, scm form)
{
    if (line_of(form))
        c.line = line_of(form);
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

static node *parse_expression(context c, scm form)
{
    c.is_top_level = false;
    return parse(c, form);
}

/* ---- Bodies ---- */

/* A definition, or with no variable an expression. */
typedef struct step {
    variable *variable;
    scm form;
    uint32_t line;
    node *node;
    struct step *before;
} step;

static step *add_step(context c, step *before, variable *v, scm form)
{
    step *s = scratch(1, sizeof *s);
    *s = (step){v, form, c.line, NULL, before};
    if (v)
        v->is_ready = false;
    return s;
}

/* (define (f x) body) is (define f (lambda (x) body)). */
static scm plain_definition(context c, scm form)
{
    check_shape(form, "(_ _ _ ...)", c.line);
    const scm target = item(form, 1);
    if (is(PAIR, target))
        return LIST(car(form), car(target),
                    cons(fresh("lambda"), cons(cdr(target), tail(form, 2))));
    check_shape(form, "(_ s _)", c.line);
    return form;
}

static step *scan_body(context *c, const variable *outside, step *last, scm forms)
{
    for (; forms != NIL; forms = cdr(forms)) {
        context inner = within(*c, car(forms));
        scm form = car(forms);
        const derived_form *derived = derived_form_named(keyword_of(inner, form));
        if (derived && derived->defines)
            form = expand(derived, form, place_of(inner));
        if (starts_with(inner, form, "begin") && list_length(form) > 0) {
            last = scan_body(&inner, outside, last, cdr(form));
        } else if (starts_with(inner, form, "define")) {
            form = plain_definition(inner, form);
            variable *v = declare(&inner, outside, item(form, 1));
            last = add_step(inner, last, v, item(form, 2));
        } else {
            last = add_step(inner, last, NULL, form);
        }
        c->scope = inner.scope;
    }
    return last;
}

static bool defines_function(context c, const step *s)
{
    return s->variable && starts_with(c, s->form, "lambda");
}

/* Functions that are defined in a row become ready together, as nothing runs in between. */
static void parse_steps(context c, step *s)
{
    if (!s)
        return;
    step *before = s->before;
    while (before && defines_function(c, s) && defines_function(c, before))
        before = before->before;
    parse_steps(c, before);
    for (step *each = s; each != before && defines_function(c, s); each = each->before)
        each->variable->is_ready = true;
    for (; s != before; s = s->before) {
        c.line = s->line;
        s->node = parse_expression(c, s->form);
        if (s->variable) {
            named(s->variable->name, s->node);
            s->variable->is_ready = true;
        }
    }
}

static bool is_fixed(const variable *v, const node *initial)
{
    return initial->kind == LAMBDA && !v->is_assigned && !v->is_early;
}

static void join_group(const node *fix, variable *v, function *f)
{
    v->function = f;
    f->variable = v;
    f->group = fix;
}

static node *let(context c, variable *v, node *initial, node *body)
{
    node *n = pair_of(c, LET, initial, body);
    n->variable = v;
    return n;
}

static node *bind(context c, variable *v, node *initial, node *body)
{
    if (!is_fixed(v, initial))
        return let(c, v, initial, body);
    node *fix = pair_of(c, FIX, initial, body);
    join_group(fix, v, initial->function);
    return fix;
}

/* Puts the row of functions that ends at `*s` before `body`, and moves `*s` past them. */
static node *bind_functions(context c, step **s, node *body)
{
    uint32_t count = 0;
    for (const step *each = *s; each && defines_function(c, each); each = each->before)
        count++;
    node *fix = new_node(c, FIX, count + 1);
    for (fix->count = 0; count-- > 0; *s = (*s)->before) {
        variable *v = (*s)->variable;
        if (is_fixed(v, (*s)->node)) {
            join_group(fix, v, (*s)->node->function);
            fix->parts[fix->count++] = (*s)->node;
        } else {
            v->is_early = true;
            body = pair_of(c, SEQUENCE, assignment(c, v, (*s)->node), body);
        }
    }
    fix->parts[fix->count++] = body;
    return fix;
}

/* As letrec* does. A variable that is mentioned early is bound first of all, and assigned later. */
static node *parse_in_order(context c, step *last)
{
    if (!last || last->variable)
        syntax_error(c.line, "a body must end with an expression");
    parse_steps(c, last);
    node *body = last->node;
    for (step *s = last->before; s;) {
        if (defines_function(c, s)) {
            body = bind_functions(c, &s, body);
            continue;
        }
        if (!s->variable)
            body = pair_of(c, SEQUENCE, s->node, body);
        else if (s->variable->is_early)
            body = pair_of(c, SEQUENCE, assignment(c, s->variable, s->node), body);
        else
            body = bind(c, s->variable, s->node, body);
        s = s->before;
    }
    for (const step *s = last; s; s = s->before)
        if (s->variable && s->variable->is_early)
            body = let(c, s->variable, leaf(c, CONSTANT, UNSPECIFIED), body);
    return body;
}

static node *parse_body(context c, scm forms)
{
    step *last = scan_body(&c, c.scope, NULL, forms);
    return parse_in_order(c, last);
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
    const variable *outside = c.scope;
    uint32_t count = 0;
    scm names = item(form, 1);
    for (; is(PAIR, names); names = cdr(names), count++)
        declare(&c, outside, car(names));
    if (names != NIL)
        declare(&c, outside, names);

    function *f = new_function(c, count + (names != NIL));
    f->has_rest = names != NIL;
    count = f->param_count;
    for (variable *v = c.scope; v != outside; v = v->outer)
        f->params[--count] = v;
    f->body = parse_body(c, tail(form, 2));
    node *n = new_node(c, LAMBDA, 0);
    n->function = f;
    return n;
}

static node *parse_bindings(context outer, context inner, scm bindings, scm body)
{
    if (bindings == NIL)
        return parse_body(inner, body);
    node *initial = parse_expression(outer, item(car(bindings), 1));
    variable *v = declare(&inner, outer.scope, item(car(bindings), 0));
    node *rest = parse_bindings(outer, inner, cdr(bindings), body);
    return bind(outer, v, named(v->name, initial), rest);
}

static node *parse_let(context c, scm form)
{
    if (is(SYMBOL, item(form, 1)))
        return parse_expression(c, expand_named_let(form, place_of(c)));
    check_shape(form, "(_ ((s _) ...) _ _ ...)", c.line);
    return parse_bindings(c, c, item(form, 1), tail(form, 2));
}

static node *parse_letrec(context c, scm form)
{
    const variable *outside = c.scope;
    step *last = NULL;
    for (scm rest = item(form, 1); rest != NIL; rest = cdr(rest)) {
        variable *v = declare(&c, outside, item(car(rest), 0));
        last = add_step(c, last, v, item(car(rest), 1));
    }
    return parse_in_order(c, add_step(c, last, NULL, cons(fresh("let"), cons(NIL, tail(form, 2)))));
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
    check_stack();
    c = within(c, form);
    const char *keyword = keyword_of(c, form);
    const derived_form *derived = derived_form_named(keyword);
    if (derived)
        return parse(c, expand(derived, form, place_of(c)));
    const core_form *core = core_form_named(keyword);
    if (!core)
        return parse_call(c, form);
    check_shape(form, core->shape, c.line);
    return core->parse(c, form);
}

function *parse_unit(scm form, uint32_t line)
{
    const context c = {.line = line, .is_top_level = true};
    function *f = new_function(c, 0);
    f->body = parse(c, form);
    return f;
}

function *parse_builtin(scm form)
{
    const context c = {.is_library = true};
    form = plain_definition(c, form);
    return named(item(form, 1), parse(c, item(form, 2)))->function;
}
