/* Bodies, `let` and `letrec`: the forms that bind variables in order. */
#include "read.h"
#include "syntax.h"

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

static bool starts_with(context c, scm form, const char *keyword)
{
    return is(PAIR, form) && is_keyword(c, car(form), keyword);
}

scm plain_definition(context c, scm form)
{
    check_shape(form, "(_ _ _ ...)", c.line);
    const scm target = item(form, 1);
    if (is(PAIR, target))
        return LIST(car(form), car(target),
                    cons(fresh("lambda"), cons(cdr(target), tail(form, 2))));
    check_shape(form, "(_ s _)", c.line);
    return form;
}

static step *scan_body(context *c, const table *outside, step *last, scm forms)
{
    for (; forms != NIL; forms = cdr(forms)) {
        context inner = within(*c, car(forms));
        scm form = car(forms);
        const derived_form *derived = derived_form_named(keyword_of(inner, form));
        if (derived && derived->defines)
            form = expand(derived, form, inner);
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
    check_stack();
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
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): parse_steps gives each step a node */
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

node *parse_body(context c, scm forms)
{
    step *last = scan_body(&c, c.scope, NULL, forms);
    return parse_in_order(c, last);
}

static node *parse_bindings(context outer, context inner, scm bindings, scm body)
{
    if (bindings == NIL)
        return parse_body(inner, body);
    check_stack();
    node *initial = parse_expression(outer, item(car(bindings), 1));
    variable *v = declare(&inner, outer.scope, item(car(bindings), 0));
    node *rest = parse_bindings(outer, inner, cdr(bindings), body);
    return bind(outer, v, named(v->name, initial), rest);
}

node *parse_let(context c, scm form)
{
    if (is(SYMBOL, item(form, 1)))
        return parse_expression(c, expand_named_let(form, c));
    check_shape(form, "(_ ((s _) ...) _ _ ...)", c.line);
    return parse_bindings(c, c, item(form, 1), tail(form, 2));
}

node *parse_letrec(context c, scm form)
{
    const table *outside = c.scope;
    step *last = NULL;
    for (scm rest = item(form, 1); rest != NIL; rest = cdr(rest)) {
        variable *v = declare(&c, outside, item(car(rest), 0));
        last = add_step(c, last, v, item(car(rest), 1));
    }
    return parse_in_order(c, add_step(c, last, NULL, cons(fresh("let"), cons(NIL, tail(form, 2)))));
}
