/* Finds which calls are of primitives, which functions need no closure, what each captures, and
 * which values are sure to be fixnums or flonums. */
#include "inline.h"
#include "read.h"
#include "units.h"

/* These keep the work linear. Only the last refuses a program. */
enum {
    MOST_TAIL_STEPS = 1 << 24,
    MOST_ROUNDS = 32,
    MOST_CAPTURES = 1000000, /* counted for each closure that is made, and each call that passes */
};

typedef struct analysis {
    scm inlined;    /* a list of symbols */
    function *last; /* of those that need code */
    uint32_t tail_steps;
    uint32_t captures;
    uint32_t rounds;
    bool has_changed;
} analysis;

/* ---- Calls, and the forms of functions ---- */

static void resolve_primitive(analysis *a, node *n)
{
    const node *callee = n->parts[0];
    const scm number = callee->kind == GLOBAL     ? inlinable_primitive(callee->datum)
                       : callee->kind == CONSTANT ? primitive_in(callee->datum)
                                                  : FALSE;
    if (number == FALSE)
        return;
    if (callee->kind == GLOBAL)
        a->inlined = cons(callee->datum, a->inlined);
    n->kind = PRIMITIVE;
    n->datum = number;
    n->parts++;
    n->count--;
    n->inliner = inliner_for(number, n->count);
}

/* The calls of a group's functions that are in tail position in `n`. */
static uint32_t tail_calls(analysis *a, const node *n, const node *group)
{
    uint32_t count = 0;
    if (a->tail_steps > MOST_TAIL_STEPS)
        return 0;
    a->tail_steps += n->count;
    check_stack();
    switch (n->kind) {
    case CALL:
        return known_callee(n) && known_callee(n)->group == group;
    case IF:
        return tail_calls(a, n->parts[1], group) + tail_calls(a, n->parts[2], group);
    case FIX:
        for (uint32_t i = 0; i + 1 < n->count; i++)
            if (n == group || n->parts[i]->function->form == AS_LOOP)
                count += tail_calls(a, n->parts[i]->function->body, group);
        return count + tail_calls(a, last_part(n), group);
    case OR:
    case SEQUENCE:
    case LET:
        return tail_calls(a, last_part(n), group);
    default:
        return 0;
    }
}

static void choose_forms(analysis *a, const node *fix)
{
    uint32_t uses = 0;
    for (uint32_t i = 0; i + 1 < fix->count; i++)
        uses += fix->parts[i]->function->variable->uses;
    const bool are_loops = tail_calls(a, fix, fix) == uses;
    for (uint32_t i = 0; i + 1 < fix->count; i++) {
        function *f = fix->parts[i]->function;
        const bool escapes = f->variable->uses > f->variable->calls;
        f->form = are_loops ? AS_LOOP : escapes ? AS_CLOSURE : AS_KNOWN;
    }
}

static void classify(analysis *a, node *n)
{
    check_stack();
    if (n->kind == CALL)
        resolve_primitive(a, n);
    if (n->kind == CALL && known_callee(n))
        known_callee(n)->variable->calls++;
    if (n->kind == LOCAL)
        n->variable->uses++;
    if (n->kind == LAMBDA)
        classify(a, n->function->body);
    for (uint32_t i = 0; i < n->count; i++)
        classify(a, n->parts[i]);
    if (n->kind == FIX)
        choose_forms(a, n);
}

/* ---- Captures. `home` is the function whose frame the code runs in ---- */

typedef struct user {
    function *home;
    struct user *next;
} user;

static void pass(analysis *a, function *home, variable *v);

static void capture_in(analysis *a, function *home, variable *v)
{
    if (v->owner == home || v->function == home || capture_of(home, v))
        return;
    capture *c = scratch(1, sizeof *c);
    *c = (capture){v, home->capture_count++, NULL};
    *(home->captures ? &home->last_capture->next : &home->captures) = c;
    home->last_capture = c;
    put(&home->captured, (uintptr_t)v, c);
    v->is_captured = a->has_changed = true;
    for (const user *u = home->users; u; u = u->next)
        pass(a, u->home, v);
}

static void pass(analysis *a, function *home, variable *v)
{
    check_stack();
    if (++a->captures > MOST_CAPTURES)
        syntax_error(home->line, "procedures capture more than %d variables in all", MOST_CAPTURES);
    capture_in(a, home, v);
}

/* A chain of calls would take a round for each link, so in the last round `f` notes its users, and
 * passes them at once whatever it goes on to capture. */
static void need_captures(analysis *a, function *home, function *f)
{
    if (a->rounds == MOST_ROUNDS) {
        user *u = scratch(1, sizeof *u);
        *u = (user){home, f->users};
        f->users = u;
    }
    for (const capture *c = f->captures; c; c = c->next)
        pass(a, home, c->variable);
}

static void need(analysis *a, function *home, variable *v)
{
    if (v->function && v->function->form != AS_CLOSURE)
        need_captures(a, home, v->function);
    else
        capture_in(a, home, v);
}

static void find_captures(analysis *a, function *home, const node *n);

static void find_captures_in(analysis *a, function *home, const function *f)
{
    for (uint32_t i = 0; i < f->param_count; i++)
        f->params[i]->owner = home;
    find_captures(a, home, f->body);
}

static void find_captures_of_lambda(analysis *a, function *home, function *f)
{
    if (f->form != AS_LOOP)
        a->last = a->last->next = f;
    find_captures_in(a, f->form == AS_LOOP ? home : f, f);
    if (f->form == AS_CLOSURE)
        need_captures(a, home, f);
}

static void find_captures(analysis *a, function *home, const node *n)
{
    check_stack();
    if (n->kind == LOCAL || n->kind == SET_LOCAL)
        need(a, home, n->variable);
    if (n->kind == CALL)
        home->makes_calls = true;
    if (n->kind == LET)
        n->variable->owner = home;
    for (uint32_t i = 0; n->kind == FIX && i + 1 < n->count; i++)
        n->parts[i]->function->variable->owner = home;
    if (n->kind == LAMBDA)
        find_captures_of_lambda(a, home, n->function);
    for (uint32_t i = 0; i < n->count; i++)
        find_captures(a, home, n->parts[i]);
}

/* ---- Types. Each starts as T_NONE, and widens until nothing changes ---- */

static type either(type a, type b)
{
    return (type)(a | b);
}

/* A captured flonum would be boxed anew for each closure. */
static void widen(analysis *a, variable *v, type more)
{
    type wider = either(v->type, more);
    if (is_boxed(v) || (v->is_captured && wider == T_FLONUM) || a->rounds > MOST_ROUNDS)
        wider = T_ANY;
    a->has_changed |= wider != v->type;
    v->type = wider;
}

static type infer(analysis *a, node *n);

static type infer_function(analysis *a, const function *f)
{
    if (f->variable)
        widen(a, f->variable, T_ANY);
    for (uint32_t i = 0; i < f->param_count; i++)
        widen(a, f->params[i], f->form == AS_CLOSURE ? T_ANY : T_NONE);
    const type result = infer(a, f->body);
    return f->form == AS_LOOP ? result : f->variable ? T_NONE : T_ANY;
}

static type infer_call(analysis *a, const node *n)
{
    const function *f = known_callee(n);
    for (uint32_t i = 0; f && i < f->param_count; i++)
        widen(a, f->params[i], n->parts[i + 1]->type);
    return f && f->form == AS_LOOP ? T_NONE : T_ANY;
}

/* Its parts have their types. */
static type type_of(analysis *a, const node *n)
{
    type all = T_NONE;
    switch (n->kind) {
    case CONSTANT:
        return is(FIXNUM, n->datum) ? T_FIXNUM : is(FLONUM, n->datum) ? T_FLONUM : T_ANY;
    case LOCAL:
        return n->variable->type;
    case SET_LOCAL:
        widen(a, n->variable, n->parts[0]->type);
        return T_ANY;
    case IF:
        return either(n->parts[1]->type, n->parts[2]->type);
    case OR:
    case FIX: /* whose value may come from any of its loops */
        for (uint32_t i = 0; i < n->count; i++)
            all = either(all, n->parts[i]->type);
        return all;
    case SEQUENCE:
    case LET:
        return last_part(n)->type;
    case LAMBDA:
        return infer_function(a, n->function);
    case CALL:
        return infer_call(a, n);
    case PRIMITIVE:
        return n->inliner ? inline_type(n) : T_ANY;
    default:
        return T_ANY;
    }
}

static type infer(analysis *a, node *n)
{
    check_stack();
    /* A FIX's body goes first, as that is where its functions get their first arguments. */
    if (n->kind == FIX)
        infer(a, last_part(n));
    for (uint32_t i = 0; i + (n->kind == FIX) < n->count; i++) {
        const type part = infer(a, n->parts[i]);
        if (n->kind == LET && i == 0)
            widen(a, n->variable, part);
    }
    return n->type = type_of(a, n);
}

scm analyse(function *first)
{
    analysis a = {.inlined = NIL, .has_changed = true};
    classify(&a, first->body);
    for (; a.has_changed && a.rounds <= MOST_ROUNDS; a.rounds++) {
        a.has_changed = false;
        a.last = first;
        a.captures = 0;
        find_captures_in(&a, first, first);
    }
    for (a.rounds = 0, a.has_changed = true; a.has_changed; a.rounds++) {
        a.has_changed = false;
        infer_function(&a, first);
    }
    return a.inlined;
}

bool is_lasting(const function *first)
{
    for (const function *f = first->next; f; f = f->next)
        if (f->form == AS_CLOSURE)
            return true;
    return first->name != FALSE;
}
