/* Rewrites the derived forms into simpler ones.
 *
 * No name of the program's can disturb the result. Its keywords and temporaries are fresh symbols,
 * which nothing else binds, and its procedures are the library's own, put in as constants. */
#include "read.h"
#include "syntax.h"
#include "units.h"

#include <string.h>

/* ---- Shapes ---- */

static const char *after_shape(const char *shape)
{
    int depth = 0;
    do
        depth += (*shape == '(') - (*shape == ')');
    while (*shape++ && depth > 0);
    return shape + (*shape == ' ');
}

static bool has_shape(scm x, const char *shape)
{
    if (*shape != '(')
        return *shape == '_' || is(SYMBOL, x);
    for (shape++; is(PAIR, x) && *shape != ')'; x = cdr(x)) {
        if (!has_shape(car(x), shape))
            return false;
        if (*after_shape(shape) != '.')
            shape = after_shape(shape);
    }
    return x == NIL && (*shape == ')' || *after_shape(shape) == '.');
}

void check_shape(scm form, const char *shape, uint32_t line)
{
    if (!has_shape(form, shape))
        syntax_error(line, "malformed %s", name_of(car(form)));
}

/* ---- Making forms ---- */

static scm form_of(const char *keyword, scm rest)
{
    return cons(fresh(keyword), rest);
}

#define FORM(keyword, ...) form_of(keyword, LIST(__VA_ARGS__))

static scm lambda(scm params, scm body)
{
    return form_of("lambda", cons(params, body));
}

static scm let_one(scm name, scm initial, scm body)
{
    return FORM("let", LIST(LIST(name, initial)), body);
}

static scm column(scm rows, size_t index)
{
    list_builder items = {NIL, NIL};
    for (; rows != NIL; rows = cdr(rows))
        append_item(&items, item(car(rows), index));
    return items.first;
}

/* ---- Binding ---- */

/* `bind` puts one binding around a form. */
static scm nest(scm (*bind)(scm name, scm initial, scm form), scm bindings, scm body)
{
    check_stack();
    if (bindings == NIL)
        return form_of("let", cons(NIL, body));
    return bind(item(car(bindings), 0), item(car(bindings), 1), nest(bind, cdr(bindings), body));
}

static scm expand_let_star(scm form, context at)
{
    (void)at;
    return nest(let_one, item(form, 1), tail(form, 2));
}

/* The first call is inside the letrec, so that all calls of a loop are in tail position. */
scm expand_named_let(scm form, context at)
{
    check_shape(form, "(_ s ((s _) ...) _ _ ...)", at.line);
    const scm name = item(form, 1), bindings = item(form, 2);
    list_builder firsts = {NIL, NIL};
    for (scm rest = bindings; rest != NIL; rest = cdr(rest))
        append_item(&firsts, LIST(fresh("first"), item(car(rest), 1)));
    const scm loop = lambda(column(bindings, 0), tail(form, 3));
    return FORM("let", firsts.first,
                FORM("letrec", LIST(LIST(name, loop)), cons(name, column(firsts.first, 0))));
}

static scm expand_do(scm form, context at)
{
    list_builder bindings = {NIL, NIL}, steps = {NIL, NIL};
    for (scm rest = item(form, 1); rest != NIL; rest = cdr(rest)) {
        const scm spec = car(rest);
        if (list_length(spec) > 3)
            syntax_error(at.line, "malformed do");
        append_item(&bindings, LIST(item(spec, 0), item(spec, 1)));
        append_item(&steps, item(spec, tail(spec, 2) == NIL ? 0 : 2));
    }
    const scm loop = fresh("do-loop"), end = item(form, 2);
    const scm again = FORM("begin", form_of("begin", tail(form, 3)), cons(loop, steps.first));
    return FORM("let", loop, bindings.first,
                FORM("if", car(end), form_of("begin", cdr(end)), again));
}

static scm receive(scm params, scm producer, scm form)
{
    return LIST(builtin("call-with-values"), lambda(NIL, LIST(producer)),
                lambda(params, LIST(form)));
}

static scm expand_let_star_values(scm form, context at)
{
    (void)at;
    return nest(receive, item(form, 1), tail(form, 2));
}

/* Every producer runs before any name is bound. Several results are one object, which can wait. */
static scm expand_let_values(scm form, context at)
{
    (void)at;
    list_builder results = {NIL, NIL}, bindings = {NIL, NIL};
    for (scm rest = item(form, 1); rest != NIL; rest = cdr(rest)) {
        const scm result = fresh("results");
        append_item(&results, LIST(result, item(car(rest), 1)));
        append_item(&bindings, LIST(item(car(rest), 0), result));
    }
    return FORM("let", results.first, nest(receive, bindings.first, tail(form, 2)));
}

/* ---- Conditionals ---- */

static scm expand_and(scm form, context at)
{
    check_stack();
    const scm tests = cdr(form);
    if (tests == NIL)
        return TRUE;
    return cdr(tests) == NIL ? FORM("or", car(tests))
                             : FORM("if", car(tests), expand_and(tests, at), FALSE);
}

static scm expand_when(scm form, context at)
{
    (void)at;
    return FORM("if", item(form, 1), form_of("begin", tail(form, 2)));
}

static scm expand_unless(scm form, context at)
{
    (void)at;
    return FORM("if", item(form, 1), UNSPECIFIED, form_of("begin", tail(form, 2)));
}

static bool is_else(scm clauses, context at)
{
    const bool is_it = is_keyword(at, car(car(clauses)), "else");
    if (is_it && (cdr(clauses) != NIL || cdr(car(clauses)) == NIL))
        syntax_error(at.line, "else must be the last clause, and have a body");
    return is_it;
}

static bool has_arrow(scm clause, context at)
{
    return has_shape(clause, "(_ s _)") && is_keyword(at, item(clause, 1), "=>");
}

/* What a clause does, where an arrow passes `subject`. */
static scm consequence(scm clause, scm subject, context at)
{
    return has_arrow(clause, at) ? LIST(item(clause, 2), subject) : form_of("begin", cdr(clause));
}

static scm expand_clauses(scm clauses, scm otherwise, context at)
{
    check_stack();
    if (clauses == NIL)
        return otherwise;
    const scm clause = car(clauses), test = fresh("test");
    if (is_else(clauses, at))
        return FORM("or", form_of("begin", cdr(clause)));
    const scm rest = expand_clauses(cdr(clauses), otherwise, at);
    if (cdr(clause) == NIL)
        return FORM("or", car(clause), rest);
    if (has_arrow(clause, at))
        return let_one(test, car(clause), FORM("if", test, consequence(clause, test, at), rest));
    return FORM("if", car(clause), consequence(clause, test, at), rest);
}

static scm expand_cond(scm form, context at)
{
    return expand_clauses(cdr(form), UNSPECIFIED, at);
}

static scm is_among(scm key, scm data, context at)
{
    if (list_length(data) < 0)
        syntax_error(at.line, "malformed case");
    list_builder tests = {NIL, NIL};
    for (; data != NIL; data = cdr(data))
        append_item(&tests, LIST(builtin(is(FLONUM, car(data)) ? "eqv?" : "eq?"), key,
                                 FORM("quote", car(data))));
    return form_of("or", tests.first);
}

static scm expand_case(scm form, context at)
{
    const scm key = fresh("key");
    list_builder clauses = {NIL, NIL};
    for (scm rest = tail(form, 2); rest != NIL; rest = cdr(rest)) {
        const scm test = is_else(rest, at) ? TRUE : is_among(key, car(car(rest)), at);
        append_item(&clauses, LIST(test, consequence(car(rest), key, at)));
    }
    return let_one(key, item(form, 1), form_of("cond", clauses.first));
}

static scm expand_guard(scm form, context at)
{
    const scm name = car(item(form, 1));
    const scm clauses =
        expand_clauses(cdr(item(form, 1)), LIST(builtin("raise-continuable"), name), at);
    return LIST(builtin("%guard"), lambda(NIL, tail(form, 2)), lambda(LIST(name), LIST(clauses)));
}

/* ---- Quasiquotation ---- */

static bool is_marked(scm x, const char *keyword, context at)
{
    return is(PAIR, x) && is_keyword(at, car(x), keyword) && has_shape(x, "(_ _)");
}

/* `depth` counts the quasiquotes around it, but for the outermost. */
static scm expand_template(scm x, size_t depth, context at)
{
    check_stack();
    if (is(VECTOR, x))
        return LIST(builtin("list->vector"),
                    expand_template(list_of(slots(x), length_of(x)), depth, at));
    if (!is(PAIR, x))
        return FORM("quote", x);
    if (depth == 0 && is_marked(x, "unquote", at))
        return item(x, 1);
    if (depth == 0 && is_marked(car(x), "unquote-splicing", at))
        return LIST(builtin("append"), item(car(x), 1), expand_template(cdr(x), depth, at));
    size_t inner = depth + is_marked(x, "quasiquote", at);
    if (inner > 0 && (is_marked(x, "unquote", at) || is_marked(x, "unquote-splicing", at)))
        inner--;
    return LIST(builtin("cons"), expand_template(car(x), depth, at),
                expand_template(cdr(x), inner, at));
}

static scm expand_quasiquote(scm form, context at)
{
    return FORM("or", expand_template(item(form, 1), 0, at));
}

/* ---- Records ---- */

static table *set_of(scm list)
{
    table *set = NULL;
    for (; list != NIL; list = cdr(list))
        put(&set, car(list), words_of(list));
    return set;
}

static scm define_constructor(scm spec, scm descriptor, scm fields, context at)
{
    const table *all = set_of(fields), *given = set_of(cdr(spec));
    for (scm rest = cdr(spec); rest != NIL; rest = cdr(rest))
        if (!look_up(all, car(rest)))
            syntax_error(at.line, "%s is not a field", name_of(car(rest)));
    list_builder contents = {NIL, NIL};
    for (; fields != NIL; fields = cdr(fields))
        append_item(&contents, look_up(given, car(fields)) ? car(fields) : FALSE);
    return FORM("define", spec, cons(builtin("%record"), cons(descriptor, contents.first)));
}

/* With a parameter in `more`, it sets the field. */
static scm define_accessor(scm name, scm descriptor, intptr_t slot, scm more)
{
    const scm record = fresh("record");
    const scm access = builtin(more == NIL ? "%record-ref" : "%record-set!");
    return FORM("define", cons(name, cons(record, more)),
                FORM("if", LIST(builtin("%record?"), record, descriptor),
                     cons(access, cons(record, cons(fixnum(slot), more))),
                     LIST(builtin("%wrong-record"), FORM("quote", name), record, descriptor)));
}

/* The type's descriptor is a part of the form itself, so it is the same one if that is compiled
 * again. */
static scm expand_record_type(scm form, context at)
{
    const scm descriptor = FORM("quote", cdr(form)), object = fresh("object");
    list_builder all = {NIL, NIL};
    append_item(&all, define_constructor(item(form, 2), descriptor, column(tail(form, 4), 0), at));
    append_item(&all, FORM("define", LIST(item(form, 3), object),
                           LIST(builtin("%record?"), object, descriptor)));
    intptr_t slot = 1;
    for (scm rest = tail(form, 4); rest != NIL; rest = cdr(rest), slot++) {
        const scm spec = car(rest);
        if (list_length(spec) > 3)
            syntax_error(at.line, "malformed define-record-type");
        append_item(&all, define_accessor(item(spec, 1), descriptor, slot, NIL));
        if (tail(spec, 2) != NIL)
            append_item(&all, define_accessor(item(spec, 2), descriptor, slot, LIST(fresh("new"))));
    }
    return form_of("begin", all.first);
}

/* ---- The rest ---- */

/* Every name is there already. */
static scm expand_import(scm form, context at)
{
    for (scm rest = cdr(form); rest != NIL; rest = cdr(rest))
        if (car(car(rest)) != intern("scheme"))
            syntax_error(at.line, "only the standard libraries can be imported, and only whole");
    return UNSPECIFIED;
}

static scm refuse_macro(scm form, context at)
{
    syntax_error(at.line, "%s: this Scheme has no macros", name_of(car(form)));
}

const derived_form *derived_form_named(const char *name)
{
    static const derived_form forms[] = {
        {"and", "(_ _ ...)", expand_and, false},
        {"when", "(_ _ _ _ ...)", expand_when, false},
        {"unless", "(_ _ _ _ ...)", expand_unless, false},
        {"cond", "(_ (_ _ ...) ...)", expand_cond, false},
        {"case", "(_ _ (_ _ _ ...) ...)", expand_case, false},
        {"do", "(_ ((s _ _ ...) ...) (_ _ ...) _ ...)", expand_do, false},
        {"let*", "(_ ((s _) ...) _ _ ...)", expand_let_star, false},
        {"let-values", "(_ ((_ _) ...) _ _ ...)", expand_let_values, false},
        {"let*-values", "(_ ((_ _) ...) _ _ ...)", expand_let_star_values, false},
        {"guard", "(_ (s (_ _ ...) ...) _ _ ...)", expand_guard, false},
        {"quasiquote", "(_ _)", expand_quasiquote, false},
        {"define-record-type", "(_ s (s s ...) s (s s s ...) ...)", expand_record_type, true},
        {"import", "(_ (s _ ...) ...)", expand_import, false},
        {"define-syntax", "(_ _ ...)", refuse_macro, false},
    };
    for (size_t i = 0; i < KEEL_COUNT(forms); i++)
        if (strcmp(forms[i].name, name) == 0)
            return &forms[i];
    return NULL;
}

scm expand(const derived_form *derived, scm form, context at)
{
    check_shape(form, derived->shape, at.line);
    return derived->rewrite(form, at);
}
