/* Runs a top-level form that only calls procedures and defines, such as (define x (main 1)), with
 * no code of its own. So a restored world can start without the compiler.
 *
 * The tree does not outlast a collection, so the form first becomes a plan in the heap: a symbol
 * for a global, a box for a constant, and a list of plans for a call. */
#include "tree.h"
#include "units.h"

static scm box_of(scm x)
{
    const scm box = make_object(BOX, 1);
    slots(box)[0] = x;
    return box;
}

scm plan_of(const node *n)
{
    check_stack();
    if (n->kind == GLOBAL && slots(n->datum)[SYMBOL_VALUE] != UNBOUND)
        return n->datum;
    if (n->kind == CONSTANT)
        return box_of(n->datum);
    if (n->kind == DEFINE) {
        const scm value = plan_of(n->parts[0]);
        return value == FALSE ? FALSE : LIST(box_of(builtin("%define")), box_of(n->datum), value);
    }
    if (n->kind != CALL || n->count > MOST_ARGUMENTS)
        return FALSE;
    list_builder parts = {NIL, NIL};
    for (uint32_t i = 0; i < n->count; i++) {
        append_item(&parts, plan_of(n->parts[i]));
        if (car(parts.last) == FALSE)
            return FALSE;
    }
    return parts.first;
}

/* Each plan of a call is replaced by its value. While one runs, vm.pending has the call's list and
 * the place in it. */
scm run_plan(scm plan)
{
    if (!is(PAIR, plan))
        return slots(plan)[is(SYMBOL, plan) ? SYMBOL_VALUE : 0];
    for (scm rest = plan; rest != NIL; rest = cdr(rest)) {
        vm.pending = cons(cons(plan, rest), vm.pending);
        const scm result = run_plan(car(rest));
        plan = car(car(vm.pending));
        rest = cdr(car(vm.pending));
        vm.pending = cdr(vm.pending);
        words_of(rest)[0] = result;
    }
    return apply(car(plan), cdr(plan));
}
