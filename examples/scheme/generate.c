/* Turns an analysed tree into IR.
 *
 * An expression is either evaluated, to a value of the IR, or sent to a destination, which ends its
 * block. So a test becomes jumps with no boolean in between, and a call knows if it is a tail call.
 */
#include "inline.h"
#include "primitives.h"
#include "units.h"

#include <string.h>

typedef struct generator {
    emitter *e;
    keel_fn *fn;
    const function *home;
    bool is_kept; /* the code outlasts its first run, so its calls of globals are worth linking */
} generator;

typedef struct destination {
    enum {
        RETURN,
        ASSIGN, /* to `result`, and then go to `next` */
        BRANCH, /* to `next` if it is true */
    } kind;
    keel_var result;
    keel_block next;
    keel_block otherwise;
} destination;

static keel_value evaluate(generator *g, const node *n);
static void send(generator *g, const node *n, destination to);

static keel_value evaluate_boxed(generator *g, const node *n)
{
    return n->kind == CONSTANT ? constant_ref(g->e, n->datum) : boxed(g->e, evaluate(g, n));
}

/* ---- Variables. That of a boxed one holds its box ---- */

static void declare(generator *g, variable *v)
{
    v->var = keel_var_new(g->fn, ir_type(v->type));
}

static void initialise(generator *g, const variable *v, keel_value initial)
{
    initial = convert(g->e, initial, v->type);
    keel_set(g->fn, v->var, is_boxed(v) ? new_object(g->e, BOX, &initial, 1) : initial);
}

static size_t slot_of(const capture *c)
{
    return CLOSURE_CAPTURED + c->index;
}

static keel_value fetch(generator *g, const variable *v)
{
    const function *home = g->home;
    if (v->owner == home || home->form == AS_KNOWN)
        return keel_get(g->fn, v->var);
    /* One that captures nothing may be called with anything in the place of itself. */
    if (v->function == home)
        return home->captures ? keel_param(g->fn, 0) : constant_ref(g->e, home->closure);
    const size_t slot = slot_of(capture_of(home, v));
    return convert(g->e, load_ref(g->e, slot_at(g->e, keel_param(g->fn, 0), slot)), v->type);
}

static keel_value read_local(generator *g, const variable *v)
{
    return is_boxed(v) ? load_ref(g->e, slot_at(g->e, fetch(g, v), 0)) : fetch(g, v);
}

static void write_local(generator *g, const variable *v, keel_value x)
{
    x = convert(g->e, x, v->type);
    if (is_boxed(v))
        store(g->e, slot_at(g->e, fetch(g, v), 0), x);
    else
        keel_set(g->fn, v->var, x);
}

/* A global that is bound stays so. */
static keel_value read_global(generator *g, scm symbol)
{
    return load_global(g->e, constant_ref(g->e, symbol), slots(symbol)[SYMBOL_VALUE] == UNBOUND);
}

static void write_global(generator *g, const node *n)
{
    emitter *e = g->e;
    const keel_value x = evaluate_boxed(g, n->parts[0]);
    set_line(e, n->line);
    if (n->kind == SET_GLOBAL && slots(n->datum)[SYMBOL_VALUE] == UNBOUND)
        read_global(g, n->datum);
    const keel_value symbol = constant_ref(e, n->datum);
    store(e, slot_at(e, symbol, SYMBOL_VALUE), x);
    const keel_value callers = load_ref(e, slot_at(e, symbol, SYMBOL_CALLERS));
    const keel_block done =
        keel_if_rarely(g->fn, keel_compare(g->fn, KEEL_NE, callers, constant_ref(e, NIL)));
    emit_primitive(e, primitive_named("%define"), (keel_value[]){symbol, x}, 2);
    keel_block_start(g->fn, done);
}

/* ---- Closures ---- */

static bool is_sibling(const function *f, const variable *v)
{
    return f->group && v->function && v->function->group == f->group;
}

/* The closures of its own group may not be made yet, so close_group puts those in. */
static keel_value make_closure_of(generator *g, const function *f)
{
    if (!f->captures)
        return constant_ref(g->e, f->closure);
    const size_t count = CLOSURE_CAPTURED + f->capture_count;
    keel_value *contents = scratch(count, sizeof *contents);
    contents[CLOSURE_CODE] = constant_ref(g->e, f->code);
    for (const capture *c = f->captures; c; c = c->next)
        contents[slot_of(c)] = is_sibling(f, c->variable) ? constant_ref(g->e, FALSE)
                                                          : boxed(g->e, fetch(g, c->variable));
    return new_object(g->e, CLOSURE, contents, count);
}

static void close_group(generator *g, const node *fix)
{
    for (uint32_t i = 0; i + 1 < fix->count; i++) {
        const function *f = fix->parts[i]->function;
        for (const capture *c = f->captures; c && f->form == AS_CLOSURE; c = c->next)
            if (is_sibling(f, c->variable))
                store(g->e, slot_at(g->e, fetch(g, f->variable), slot_of(c)),
                      fetch(g, c->variable));
    }
}

/* ---- Calls. These give no value if they jump, or make a tail call ---- */

static keel_value *evaluate_all(generator *g, node *const *nodes, uint32_t count, uint32_t room)
{
    keel_value *values = scratch(count + room, sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = evaluate(g, nodes[i]);
    return values;
}

static keel_value jump_to(generator *g, const function *f, const keel_value *args)
{
    for (uint32_t i = 0; i < f->param_count; i++)
        initialise(g, f->params[i], args[i]);
    keel_jump(g->fn, f->start);
    return KEEL_NO_VALUE;
}

static keel_value call_known(generator *g, const node *n, bool is_tail)
{
    const function *f = known_callee(n);
    keel_value *args = evaluate_all(g, n->parts + 1, f->param_count, f->capture_count);
    set_line(g->e, n->line);
    if (f->form == AS_LOOP || (f == g->home && is_tail))
        return jump_to(g, f, args);
    uint32_t count = 0;
    for (; count < f->param_count; count++)
        args[count] = convert(g->e, args[count], f->params[count]->type);
    for (const capture *c = f->captures; c; c = c->next)
        args[count++] = fetch(g, c->variable);
    keel_value result = KEEL_NO_VALUE;
    if (is_tail)
        keel_tail_call(g->fn, f->symbol, args);
    else
        keel_call(g->fn, f->symbol, args, &result);
    return result;
}

static bool can_restart(const function *f, const node *n)
{
    return f->form == AS_CLOSURE && !f->captures && !f->has_rest && f->param_count == n->count - 1;
}

/* A function that is defined under a name, and calls that name last, most likely loops. */
static void jump_if_self(generator *g, const node *n, keel_value address, const keel_value *args)
{
    const function *f = g->home;
    if (f->name != n->parts[0]->datum || !can_restart(f, n))
        return;
    const keel_block is_another = keel_cold_block_new(g->fn);
    keel_branch(g->fn, KEEL_NE, address, keel_symbol_address(g->fn, f->symbol), is_another);
    jump_to(g, f, args);
    keel_block_start(g->fn, is_another);
}

static keel_value call_unknown(generator *g, const node *n, bool is_tail)
{
    emitter *e = g->e;
    const node *callee = n->parts[0];
    const bool is_linked = callee->kind == GLOBAL && g->is_kept;
    keel_value *args = scratch(n->count - 1, sizeof *args);
    procedure_call made = {.args = {is_linked ? KEEL_NO_VALUE : evaluate_boxed(g, callee)}};
    for (uint32_t i = 1; i < n->count; i++)
        args[i - 1] = evaluate_boxed(g, n->parts[i]);
    set_line(e, n->line);

    if (is_tail && callee->datum == g->home->closure && can_restart(g->home, n))
        return jump_to(g, g->home, args); /* a loop of the library's */
    if (is_linked) {
        made.address = global_address(e, callee->datum);
        if (is_tail)
            jump_if_self(g, n, made.address, args);
        made.args[0] = constant_ref(e, callee->datum);
    } else if (callee->kind == LOCAL && callee->variable->function) {
        made.symbol = callee->variable->function->symbol;
    } else if (callee->kind == CONSTANT && is(CLOSURE, callee->datum)) {
        made.address = closure_address(e, made.args[0]);
    } else {
        made.address = procedure_address(e, made.args[0]);
    }
    pack_arguments(e, &made, args, n->count - 1);
    return call_procedure(e, &made, is_tail);
}

static keel_value call_function(generator *g, const node *n, bool is_tail)
{
    const function *f = known_callee(n);
    const bool needs_pack = !f || (f->form == AS_CLOSURE && !(f == g->home && is_tail));
    return needs_pack ? call_unknown(g, n, is_tail) : call_known(g, n, is_tail);
}

static keel_value *evaluate_operands(generator *g, const node *n)
{
    keel_value *args = evaluate_all(g, n->parts, n->count, 0);
    set_line(g->e, n->line);
    return args;
}

/* ---- Expressions ---- */

static void deliver(generator *g, keel_value x, destination to)
{
    if (to.kind == RETURN) {
        x = boxed(g->e, x);
        keel_ret(g->fn, &x, 1);
        return;
    }
    if (to.kind == ASSIGN)
        keel_set(g->fn, to.result, convert(g->e, x, type_in(keel_get(g->fn, to.result))));
    else
        check_differs(g->e, x, FALSE, to.otherwise);
    keel_jump(g->fn, to.next);
}

static destination new_branch(generator *g)
{
    const keel_block then = keel_block_new(g->fn);
    return (destination){BRANCH, .next = then, .otherwise = keel_block_new(g->fn)};
}

static void send_if(generator *g, const node *n, destination to)
{
    const destination test = new_branch(g);
    send(g, n->parts[0], test);
    keel_block_start(g->fn, test.next);
    send(g, n->parts[1], to);
    keel_block_start(g->fn, test.otherwise);
    send(g, n->parts[2], to);
}

static void send_or(generator *g, const node *n, destination to)
{
    const keel_block second = keel_block_new(g->fn);
    if (to.kind == BRANCH) {
        send(g, n->parts[0], (destination){BRANCH, .next = to.next, .otherwise = second});
    } else {
        const keel_value first = evaluate(g, n->parts[0]);
        check_differs(g->e, first, FALSE, second);
        deliver(g, first, to);
    }
    keel_block_start(g->fn, second);
    send(g, n->parts[1], to);
}

static void send_predicate(generator *g, const node *n, destination to)
{
    const destination test = to.kind == BRANCH ? to : new_branch(g);
    if (n->datum == primitive_named("not")) {
        send(g, n->parts[0], (destination){BRANCH, .next = test.otherwise, .otherwise = test.next});
    } else {
        inline_test(g->e, n, evaluate_operands(g, n), test.otherwise);
        keel_jump(g->fn, test.next);
    }
    if (to.kind == BRANCH)
        return;
    keel_block_start(g->fn, test.next);
    deliver(g, constant_ref(g->e, TRUE), to);
    keel_block_start(g->fn, test.otherwise);
    deliver(g, constant_ref(g->e, FALSE), to);
}

static void prepare_loop(generator *g, function *f)
{
    f->start = keel_block_new(g->fn);
    for (uint32_t i = 0; i < f->param_count; i++)
        declare(g, f->params[i]);
}

/* Every cycle of calls or of jumps passes a poll. */
static void send_body(generator *g, const function *f, destination to)
{
    keel_block_start(g->fn, f->start);
    set_line(g->e, f->line);
    if (f->form == AS_LOOP || f->makes_calls)
        emit_poll(g->e);
    send(g, f->body, to);
}

static void send_fix(generator *g, const node *n, destination to)
{
    for (uint32_t i = 0; i + 1 < n->count; i++) {
        function *f = n->parts[i]->function;
        if (f->form == AS_LOOP)
            prepare_loop(g, f);
        if (f->form == AS_CLOSURE) {
            declare(g, f->variable);
            initialise(g, f->variable, make_closure_of(g, f));
        }
    }
    close_group(g, n);
    send(g, last_part(n), to);
    for (uint32_t i = 0; i + 1 < n->count; i++)
        if (n->parts[i]->function->form == AS_LOOP)
            send_body(g, n->parts[i]->function, to);
}

static void send(generator *g, const node *n, destination to)
{
    check_stack();
    for (; n->kind == SEQUENCE || n->kind == LET; n = n->parts[1]) {
        const keel_value first = evaluate(g, n->parts[0]);
        if (n->kind == LET) {
            declare(g, n->variable);
            initialise(g, n->variable, first);
        }
    }
    if (n->kind == IF) {
        send_if(g, n, to);
    } else if (n->kind == OR) {
        send_or(g, n, to);
    } else if (n->kind == FIX) {
        send_fix(g, n, to);
    } else if (n->kind == PRIMITIVE && n->inliner && is_predicate(n)) {
        send_predicate(g, n, to);
    } else if (n->kind == CONSTANT && to.kind == BRANCH) {
        keel_jump(g->fn, n->datum == FALSE ? to.otherwise : to.next);
    } else if (n->kind == CALL) {
        const keel_value result = call_function(g, n, to.kind == RETURN);
        if (result.handle)
            deliver(g, result, to);
    } else {
        deliver(g, to.kind == RETURN ? evaluate_boxed(g, n) : evaluate(g, n), to);
    }
}

static keel_value evaluate_by_sending(generator *g, const node *n)
{
    const keel_var result = keel_var_new(g->fn, ir_type(n->type));
    const destination to = {ASSIGN, result, .next = keel_block_new(g->fn)};
    send(g, n, to);
    keel_block_start(g->fn, to.next);
    return keel_get(g->fn, result);
}

static keel_value evaluate_primitive(generator *g, const node *n)
{
    if (!n->inliner)
        return emit_primitive(g->e, n->datum, evaluate_operands(g, n), n->count);
    if (is_predicate(n))
        return evaluate_by_sending(g, n);
    return convert(g->e, inline_value(g->e, n, evaluate_operands(g, n)), n->type);
}

/* The result is held as the node's type says. */
static keel_value evaluate(generator *g, const node *n)
{
    check_stack();
    switch (n->kind) {
    case CONSTANT:
        return n->type == T_FLONUM ? keel_f64(g->fn, real_of(n->datum))
                                   : convert(g->e, constant_ref(g->e, n->datum), n->type);
    case LOCAL:
        return read_local(g, n->variable);
    case GLOBAL:
        set_line(g->e, n->line);
        return read_global(g, n->datum);
    case SET_LOCAL:
        write_local(g, n->variable, evaluate(g, n->parts[0]));
        return constant_ref(g->e, UNSPECIFIED);
    case SET_GLOBAL:
    case DEFINE:
        write_global(g, n);
        return constant_ref(g->e, UNSPECIFIED);
    case LAMBDA:
        return make_closure_of(g, n->function);
    case CALL:
        return call_function(g, n, false);
    case PRIMITIVE:
        return evaluate_primitive(g, n);
    default:
        return evaluate_by_sending(g, n);
    }
}

/* ---- Functions ---- */

static void check_count(generator *g, const function *f, keel_value count)
{
    emitter *e = g->e;
    const keel_value required = keel_const(g->fn, KEEL_I32, required_count(f));
    const keel_block fine = keel_if_rarely(
        g->fn, keel_compare(g->fn, f->has_rest ? KEEL_ULT : KEEL_NE, count, required));
    const keel_value wide = keel_unary(g->fn, KEEL_OP_U_TO_PTR, count);
    const keel_value name = constant_ref(e, f->name);
    const keel_value args[] = {name, keel_add(g->fn, wide, wide)};
    keel_jump(g->fn, failure(e, primitive_named("%wrong-count"), args, 2));
    keel_block_start(g->fn, fine);
}

/* It is what `list` makes of all the arguments, without the required ones. */
static keel_value gather_rest(generator *g, const function *f, const keel_value *pack)
{
    const keel_var rest = keel_var_new(g->fn, KEEL_REF);
    const keel_block done = keel_block_new(g->fn);
    keel_set(g->fn, rest, constant_ref(g->e, NIL));
    keel_branch(g->fn, KEEL_EQ, pack[0], keel_const(g->fn, KEEL_I32, required_count(f)), done);
    procedure_call listing = primitive_call(g->e, primitive_named("list"));
    memcpy(&listing.args[1], pack, PACK_SIZE * sizeof *pack);
    keel_value list = call_procedure(g->e, &listing, false);
    for (uint32_t i = 0; i < required_count(f); i++)
        list = load_ref(g->e, pair_field(g->e, list, true));
    keel_set(g->fn, rest, list);
    keel_block_start(g->fn, done);
    return keel_get(g->fn, rest);
}

static void receive_by_pack(generator *g, const function *f, keel_value *args)
{
    keel_value pack[PACK_SIZE];
    receive_pack(g->e, pack);
    check_count(g, f, pack[0]);
    for (uint32_t i = 0; i < required_count(f); i++)
        args[i] = keel_unpack(g->fn, &packing, pack, i);
    if (f->has_rest)
        args[required_count(f)] = gather_rest(g, f, pack);
}

static void receive_directly(generator *g, const function *f, keel_value *args)
{
    uint32_t index = 0;
    for (; index < f->param_count; index++)
        args[index] = keel_param(g->fn, index);
    for (const capture *c = f->captures; c; c = c->next) {
        declare(g, c->variable);
        keel_set(g->fn, c->variable->var, keel_param(g->fn, index++));
    }
}

static void define(emitter *e, function *f, bool is_kept)
{
    begin_function(e, f->symbol);
    generator g = {e, e->fn, f, is_kept};
    keel_value *args = scratch(f->param_count, sizeof *args);
    set_line(e, f->line);
    (f->form == AS_KNOWN ? receive_directly : receive_by_pack)(&g, f, args);
    prepare_loop(&g, f);
    jump_to(&g, f, args);
    send_body(&g, f, (destination){.kind = RETURN});
    end_function(e);
}

static keel_sig direct_signature(emitter *e, const function *f)
{
    static const keel_type result = KEEL_REF;
    keel_type *types = scratch(f->param_count + f->capture_count, sizeof *types);
    uint32_t count = 0;
    for (; count < f->param_count; count++)
        types[count] = ir_type(f->params[count]->type);
    for (const capture *c = f->captures; c; c = c->next)
        types[count++] = ir_type(c->variable->type);
    return keel_sig_of(e->compiler, &(keel_signature){types, &result, count, 1, KEEL_CONV_KEEL});
}

void generate(emitter *e, void *first)
{
    for (function *f = first; f; f = f->next) {
        const char *name = f->name != FALSE ? name_of(f->name)
                           : f == first     ? "top level"
                                            : "lambda";
        f->symbol = f->form == AS_KNOWN ? declare_function(e, name, direct_signature(e, f), FALSE)
                                        : declare_function(e, name, e->procedure_sig, f->code);
    }
    const bool is_kept = is_lasting(first);
    for (function *f = first; f; f = f->next)
        define(e, f, is_kept);
}
