/* Runs a top-level form that only calls procedures, such as (display (main 1)), with no code of its
 * own. So a restored world can start without the compiler.
 *
 * The tree does not outlast a collection, so the form first becomes a plan in the heap: a symbol
 * for a global, a box for a constant, and a list of plans for a call. */
#include "tree.h"

scm plan_of(const node *n)
{
    if (n->kind == GLOBAL && slots(n->datum)[SYMBOL_VALUE] != UNBOUND)
        return n->datum;
    if (n->kind == CONSTANT) {
        const scm box = make_object(BOX, 1);
        slots(box)[0] = n->datum;
        return box;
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
    for (scm place = plan; place != NIL; place = cdr(place)) {
        vm.pending = cons(cons(plan, place), vm.pending);
        const scm result = run_plan(car(place));
        plan = car(car(vm.pending));
        place = cdr(car(vm.pending));
        vm.pending = cdr(vm.pending);
        words_of(place)[0] = result;
    }
    return apply(car(plan), cdr(plan));
}
