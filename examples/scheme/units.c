/* Compiles and runs top-level forms, loads the library, and keeps calls up with redefinitions.
 *
 * A call of a global goes through a patch site, and passes the symbol where the closure belongs. If
 * the global is a closure that captures nothing, and so never looks there, the site leads straight
 * to its code. Otherwise it leads to ROUTINE_GLOBAL. A site follows only a few assignments, and
 * then leads there for good, so that all of them together take time in proportion to the sites.
 *
 * A call of a primitive has no site and no check. Instead each unit that lasts keeps its form, and
 * is compiled again if any code that could assign that global is. */
#include "units.h"

#include "primitives.h"
#include "read.h"
#include "tree.h"

#include <keel/saving.h>

#include <string.h>

extern const char library_text[]; /* library.scm, from the build */

scm make_code(keel_addr address, scm detail)
{
    const scm code = make_object(CODE, CODE_SLOTS);
    slots(code)[CODE_ADDRESS] = (scm)address;
    slots(code)[CODE_DETAIL] = detail;
    return code;
}

scm make_closure(scm code, size_t captured)
{
    const scm closure = make_object(CLOSURE, CLOSURE_CAPTURED + captured);
    slots(closure)[CLOSURE_CODE] = code;
    return closure;
}

static scm address_of(scm closure)
{
    return slots(slots(closure)[CLOSURE_CODE])[CODE_ADDRESS];
}

/* ---- Calls of globals ---- */

/* A caller's detail is the number of its site, plus ASSIGNMENT for each that it has followed. */
enum {
    ASSIGNMENT = 1 << 26,
    MOST_FOLLOWED = 8,
};

static scm general_entry(void)
{
    return slots(routine_code(ROUTINE_GLOBAL))[CODE_ADDRESS];
}

static scm entry_for(scm symbol)
{
    const scm x = slots(symbol)[SYMBOL_VALUE];
    return is(CLOSURE, x) && length_of(x) == CLOSURE_CAPTURED ? address_of(x) : general_entry();
}

scm add_caller(scm symbol, const keel_code *code, keel_site site)
{
    const scm caller =
        make_code(keel_code_address(code, (keel_symbol){0}), fixnum((intptr_t)site.index));
    slots(symbol)[SYMBOL_CALLERS] = cons(caller, slots(symbol)[SYMBOL_CALLERS]);
    return entry_for(symbol);
}

static void link_caller(scm caller, scm entry)
{
    keel_code *code = keel_heap_code_at(vm.code, slots(caller)[CODE_ADDRESS]);
    const keel_site site = {(uint32_t)integer_of(slots(caller)[CODE_DETAIL]) % ASSIGNMENT};
    uint64_t old = 0;
    require(keel_code_read(code, site, &old, &vm.error) == KEEL_OK);
    if (old != entry)
        require(keel_code_patch(code, site, entry, &vm.error) == KEEL_OK);
}

static void link_callers(scm symbol)
{
    for (scm rest = slots(symbol)[SYMBOL_CALLERS]; rest != NIL; rest = cdr(rest))
        link_caller(car(rest), entry_for(symbol));
}

void set_global(scm symbol, scm x)
{
    slots(symbol)[SYMBOL_VALUE] = x;
    for (scm *rest = &slots(symbol)[SYMBOL_CALLERS]; *rest != NIL;) {
        const scm caller = car(*rest);
        const intptr_t detail = integer_of(slots(caller)[CODE_DETAIL]);
        if (detail / ASSIGNMENT < MOST_FOLLOWED) {
            link_caller(caller, entry_for(symbol));
            slots(caller)[CODE_DETAIL] = fixnum(detail + ASSIGNMENT);
            rest = &words_of(*rest)[1];
        } else {
            link_caller(caller, general_entry());
            *rest = cdr(*rest);
        }
    }
}

/* ---- Compiling ---- */

/* A form that only defines a procedure needs no code but the procedure's. */
static function *first_to_compile(function *top)
{
    const node *n = top->body;
    const bool only_defines = n->kind == DEFINE && n->parts[0]->kind == LAMBDA;
    return only_defines ? n->parts[0]->function : top;
}

/* Gives each function that can be a value a closure that captures nothing: those of `old` in turn,
 * and then new ones. Returns them all. */
static scm give_closures(function *first, scm old)
{
    list_builder all = {NIL, NIL};
    for (function *f = first; f; f = f->next) {
        if (f->form != AS_CLOSURE)
            continue;
        f->closure = old == NIL ? make_closure(make_code(0, f->name), 0) : car(old);
        f->code = slots(f->closure)[CLOSURE_CODE];
        old = old == NIL ? NIL : cdr(old);
        append_item(&all, f->closure);
    }
    return all.first;
}

/* Closures that exist have the CODE of one of `closures`, and so come to lead to the new code. */
static void compile(function *first, scm closures)
{
    analyse(first);
    give_closures(first, closures);
    assemble(generate, first);
}

scm inlinable_primitive(scm symbol)
{
    return slots(symbol)[SYMBOL_INLINERS] == FALSE ? FALSE
                                                   : primitive_in(slots(symbol)[SYMBOL_VALUE]);
}

static void compile_again(void *units)
{
    for (scm rest = *(scm *)units; rest != NIL; rest = cdr(rest)) {
        const scm unit = car(rest);
        function *top = parse_unit(item(unit, 0), (uint32_t)integer_of(item(unit, 1)));
        compile(first_to_compile(top), item(unit, 2));
    }
    each_symbol(link_callers);
}

void stop_inlining(scm symbol)
{
    scm units = slots(symbol)[SYMBOL_INLINERS];
    slots(symbol)[SYMBOL_INLINERS] = FALSE;
    if (is(PAIR, units) && !attempt(compile_again, &units)) {
        slots(symbol)[SYMBOL_INLINERS] = units;
        abandon_again();
    }
}

/* A unit is kept as a list of its form, its line and its closures. */
static void note_inlining(scm unit, scm symbols)
{
    for (; symbols != NIL; symbols = cdr(symbols)) {
        scm *units = &slots(car(symbols))[SYMBOL_INLINERS];
        if (*units == NIL || car(*units) != unit)
            *units = cons(unit, *units);
    }
}

/* ---- The library ---- */

static scm wrap_primitive(scm symbol, scm number)
{
    const scm address = slots(routine_code(ROUTINE_WRAPPER))[CODE_ADDRESS];
    const scm closure = make_closure(make_code(address, symbol), 1);
    slots(closure)[CLOSURE_CAPTURED] = number;
    return closure;
}

scm primitive_in(scm x)
{
    const scm wrapper = slots(routine_code(ROUTINE_WRAPPER))[CODE_ADDRESS];
    return is(CLOSURE, x) && address_of(x) == wrapper ? slots(x)[CLOSURE_CAPTURED] : FALSE;
}

/* #f if the library has none. */
static scm read_definition(const char *name)
{
    static const char opening[] = "\n(define (";
    const size_t before = strlen(opening), length = strlen(name);
    for (const char *at = library_text + before; length && (at = strstr(at, name)); at++)
        if (memcmp(at - before, opening, before) == 0 && strchr(" )", at[length]))
            return read_datum(&(source){.at = at - before, .end = at + strlen(at)});
    return FALSE;
}

/* It is known before it is compiled, as it may mention itself. */
static void compile_builtin(void *form)
{
    const scm symbol = car(item(*(scm *)form, 1));
    const scm closure = make_closure(make_code(0, symbol), 0);
    slots(symbol)[SYMBOL_BUILTIN] = closure;
    compile(parse_builtin(*(scm *)form), LIST(closure));
}

static scm builtin_of(scm symbol)
{
    scm *known = &slots(symbol)[SYMBOL_BUILTIN];
    if (*known != UNBOUND)
        return *known;
    const scm number = primitive_named(name_of(symbol));
    if (number != FALSE)
        return *known = wrap_primitive(symbol, number);
    scm form = read_definition(name_of(symbol));
    if (form != FALSE && !attempt(compile_builtin, &form)) {
        *known = UNBOUND;
        abandon_again();
    }
    return *known;
}

scm builtin(const char *name)
{
    return builtin_of(intern(name));
}

void offer_builtin(scm symbol)
{
    if (slots(symbol)[SYMBOL_VALUE] == UNBOUND && name_of(symbol)[0] != '%')
        slots(symbol)[SYMBOL_VALUE] = builtin_of(symbol);
}

/* ---- Running ---- */

scm evaluate_form(scm form, uint32_t line)
{
    if (vm.spent)
        keel_code_free(vm.spent);
    vm.spent = NULL;

    function *top = parse_unit(form, line);
    const scm plan = plan_of(top->body);
    vm.pending = NIL;
    vm.planned_line = plan == FALSE ? 0 : top->body->line;
    if (plan != FALSE)
        return run_plan(plan);

    function *first = first_to_compile(top);
    const scm inlined = analyse(first);
    const scm closures = give_closures(first, NIL);
    keel_code *code = assemble(generate, first);
    if (is_lasting(first))
        note_inlining(LIST(form, fixnum((intptr_t)top->body->line), closures), inlined);
    else
        vm.spent = code;
    if (first == top)
        return apply(top->closure, NIL);
    set_global(top->body->datum, first->closure);
    return UNSPECIFIED;
}
