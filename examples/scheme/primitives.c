/* Calling a primitive, and the primitives for control and output. */
#include "primitives.h"

#include "threads.h"
#include "units.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- Arguments ---- */

/* What an argument should have been, or NULL if it is that. */
static const char *mismatch(char letter, scm x)
{
    /* clang-format off */
    switch (letter) {
    case 'c': return is(CHARACTER, x) ? NULL : "a character";
    case 'e': return is(ERROR, x) ? NULL : "an error object";
    case 'f': return is(CLOSURE, x) ? NULL : "a procedure";
    case 'h': return is(CHANNEL, x) ? NULL : "a channel";
    case 'i': return is(FIXNUM, x) ? NULL : "an exact integer";
    case 'k': return is(FIXNUM, x) && integer_of(x) >= 0 ? NULL : "an index";
    case 'l': return list_length(x) >= 0 ? NULL : "a list";
    case 'n': return is(FIXNUM, x) || is(FLONUM, x) ? NULL : "a number";
    case 'o': return x == OUTPUT_PORT || x == ERROR_PORT ? NULL : "a port";
    case 'p': return is(PAIR, x) ? NULL : "a pair";
    case 's': return is(STRING, x) ? NULL : "a string";
    case 't': return is(THREAD, x) ? NULL : "a thread";
    case 'v': return is(VECTOR, x) ? NULL : "a vector";
    case 'y': return is(SYMBOL, x) ? NULL : "a symbol";
    default:  return NULL; /* 'x' is anything */
    }
    /* clang-format on */
}

static scm fail_for_count(const char *name, size_t count)
{
    return fail(cons(fixnum((intptr_t)count), NIL), "%s: wrong number of arguments:", name);
}

static scm check_and_run(const call *c)
{
    const char *letter = c->callee->parameters;
    bool may_end = false;
    for (size_t i = 0; i < c->count; i++) {
        if (*letter == '[') {
            may_end = true;
            letter++;
        }
        if (!*letter)
            return fail_for_count(c->callee->name, c->count);
        const char *expected = mismatch(*letter, c->args[i]);
        if (expected)
            return fail(cons(c->args[i], NIL), "%s: expected %s, but got", c->callee->name,
                        expected);
        letter += letter[1] != '*';
    }
    if (!may_end && *letter && *letter != '[' && letter[1] != '*')
        return fail_for_count(c->callee->name, c->count);
    return c->callee->run(c);
}

scm call_primitive(scm number, int32_t count)
{
    const uintptr_t before = state.free;
    const scm result = check_and_run(&(call){primitive_at(number), state.area, (size_t)count});
    return state.free != before && is_collection_due() ? make_room(result) : result;
}

scm refuse(const call *c, scm irritants, const char *why)
{
    return fail(irritants, "%s: %s", c->callee->name, why);
}

scm refuse_arguments(const call *c, const char *why)
{
    return refuse(c, list_of(c->args, c->count), why);
}

scm has_kind(const call *c)
{
    return boolean(is((scm_kind)c->callee->variant, c->args[0]));
}

scm are_in_order(const call *c, order (*compare)(scm a, scm b))
{
    for (size_t i = 1; i < c->count; i++)
        if (!(compare(c->args[i - 1], c->args[i]) & (order)c->callee->variant))
            return FALSE;
    return TRUE;
}

bool read_span(const call *c, size_t index, scm object, span *part)
{
    const size_t start = index < c->count ? size_at(c, index) : 0;
    const size_t end = index + 1 < c->count ? size_at(c, index + 1) : length_of(object);
    *part = (span){start, end - start};
    if (start <= end && end <= length_of(object))
        return true;
    refuse(c, list_of(c->args + index, c->count - index), "out of range:");
    return false;
}

bool has_index(const call *c)
{
    if (size_at(c, 1) < length_of(c->args[0]))
        return true;
    refuse(c, cons(c->args[1], NIL), "out of range:");
    return false;
}

/* ---- What generated code finds wrong ---- */

static scm unbound(const call *c)
{
    return fail(cons(c->args[0], NIL), "unbound variable:");
}

static scm not_procedure(const call *c)
{
    return fail(cons(c->args[0], NIL), "not a procedure:");
}

static scm wrong_count(const call *c)
{
    return fail_for_count(c->args[0] == FALSE ? "lambda" : name_of(c->args[0]), size_at(c, 1));
}

/* ---- Control ---- */

static scm make_error(const call *c)
{
    fail(list_of(c->args + 1, c->count - 1), "%s", "");
    slots(state.failure)[ERROR_MESSAGE] = c->args[0];
    return FAILED;
}

static scm error_part(const call *c)
{
    return slots(c->args[0])[c->callee->variant];
}

static scm unhandled(const call *c)
{
    abandon_raised(c->args[0]);
}

static scm values(const call *c)
{
    if (c->count == 1)
        return c->args[0];
    const scm several = make_object(VALUES, 1);
    slots(several)[0] = list_of(c->args, c->count);
    return several;
}

static scm values_to_list(const call *c)
{
    return is(VALUES, c->args[0]) ? slots(c->args[0])[0] : cons(c->args[0], NIL);
}

/* From the arguments of `apply` after the first, makes a list that is sure to fit in a pack. */
static scm flatten(const call *c)
{
    list_builder list = {NIL, NIL};
    scm rest = c->args[0];
    for (; rest != NIL && cdr(rest) != NIL; rest = cdr(rest))
        append_item(&list, car(rest));
    const scm last = rest == NIL ? NIL : car(rest);
    const intptr_t count = list_length(end_list(&list, last));
    if (count < 0)
        return fail(cons(last, NIL), "apply: expected a list, but got");
    if (count > MOST_ARGUMENTS)
        return fail(cons(fixnum(count), NIL), "apply: too many arguments:");
    return list.first;
}

static scm define(const call *c)
{
    set_global(c->args[0], c->args[1]);
    return UNSPECIFIED;
}

static scm collect_garbage(const call *c)
{
    (void)c;
    return collect(UNSPECIFIED);
}

static scm count_of(const call *c)
{
    return fixnum((intptr_t)(c->callee->variant ? vm.collections : vm.units_compiled));
}

/* ---- The outside ---- */

static scm exit_program(const call *c)
{
    const scm code = optional(c, 0, TRUE);
    const int meant = is(FIXNUM, code) ? (int)(integer_of(code) & 0xff) : code == FALSE;
    if (fflush(stdout) != 0 || ferror(stdout))
        return refuse(c, NIL, "the output cannot be written");
    exit(meant);
}

static scm current_second(const call *c)
{
    (void)c;
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return make_flonum((double)now.tv_sec + (double)now.tv_nsec / 1e9);
}

static FILE *port_at(const call *c, size_t index)
{
    return optional(c, index, OUTPUT_PORT) == OUTPUT_PORT ? stdout : stderr;
}

static scm output(const call *c)
{
    print(port_at(c, 1), c->args[0], (style)c->callee->variant);
    return UNSPECIFIED;
}

static scm newline(const call *c)
{
    fputc('\n', port_at(c, 0));
    return UNSPECIFIED;
}

static scm flush_output(const call *c)
{
    return fflush(port_at(c, 0)) == 0 ? UNSPECIFIED
                                      : refuse(c, NIL, "the output cannot be written");
}

static scm constant(const call *c)
{
    return (scm)c->callee->variant;
}

static const primitive control_primitives[] = {
    {"%unbound", "y", unbound, 0},
    {"%not-procedure", "x", not_procedure, 0},
    {"%wrong-count", "xk", wrong_count, 0},
    {"%unhandled", "x", unhandled, 0},
    {"%values->list", "x", values_to_list, 0},
    {"%flatten", "l", flatten, 0},
    {"%define", "yx", define, 0},
    {"procedure?", "x", has_kind, CLOSURE},
    {"values", "x*", values, 0},
    {"error", "xx*", make_error, 0},
    {"error-object?", "x", has_kind, ERROR},
    {"error-object-message", "e", error_part, ERROR_MESSAGE},
    {"error-object-irritants", "e", error_part, ERROR_IRRITANTS},
    {"gc", "", collect_garbage, 0},
    {"gc-count", "", count_of, true},
    {"compile-count", "", count_of, false},
    {"exit", "[x", exit_program, 0},
    {"current-second", "", current_second, 0},
    {"display", "x[o", output, DISPLAY},
    {"write", "x[o", output, WRITE},
    {"write-string", "s[o", output, DISPLAY},
    {"write-char", "c[o", output, DISPLAY},
    {"newline", "[o", newline, 0},
    {"flush-output-port", "[o", flush_output, 0},
    {"current-output-port", "", constant, OUTPUT_PORT},
    {"current-error-port", "", constant, ERROR_PORT},
    {0},
};

/* ---- Numbering: a table in the high bits, and a row in the low ---- */

enum {
    ROWS = 256
};

static const primitive *const tables[] = {control_primitives, number_primitives, data_primitives,
                                          string_primitives,  thread_primitives, world_primitives};

const primitive *primitive_at(scm number)
{
    const size_t index = (size_t)integer_of(number);
    return &tables[index / ROWS][index % ROWS];
}

scm primitive_named(const char *name)
{
    for (size_t table = 0; table < KEEL_COUNT(tables); table++)
        for (size_t row = 0; tables[table][row].name; row++)
            if (*tables[table][row].name == *name && strcmp(tables[table][row].name, name) == 0)
                return fixnum((intptr_t)(table * ROWS + row));
    return FALSE;
}

uint32_t hash_of_primitives(void)
{
    uint32_t hash = 0;
    for (size_t table = 0; table < KEEL_COUNT(tables); table++)
        for (const primitive *p = tables[table]; p->name; p++)
            hash = 31 * hash + hash_of_name(p->name) + (uint32_t)table;
    return hash;
}
