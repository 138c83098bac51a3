/* The primitives for equality, pairs, vectors and records. */
#include "primitives.h"

#include <math.h>
#include <string.h>

/* ---- Equality ---- */

static bool is_eqv(scm a, scm b)
{
    if (a == b || !is(FLONUM, a) || !is(FLONUM, b))
        return a == b;
    const double x = real_of(a), y = real_of(b);
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

static bool is_equal(scm a, scm b)
{
    for (; a != b && is(PAIR, a) && is(PAIR, b); a = cdr(a), b = cdr(b)) {
        check_progress();
        if (!is_equal(car(a), car(b)))
            return false;
    }
    const bool has_elements = is(STRING, a) || is(VECTOR, a);
    if (a == b || !has_elements || kind_of(a) != kind_of(b) || length_of(a) != length_of(b))
        return is_eqv(a, b);
    if (is(STRING, a))
        return memcmp(points_of(a), points_of(b), length_of(a) * sizeof(uint32_t)) == 0;
    check_progress();
    for (size_t i = 0; i < length_of(a); i++)
        if (!is_equal(slots(a)[i], slots(b)[i]))
            return false;
    return true;
}

static scm eq(const call *c)
{
    return boolean(c->args[0] == c->args[1]);
}

static scm eqv(const call *c)
{
    return boolean(is_eqv(c->args[0], c->args[1]));
}

static scm equal(const call *c)
{
    return boolean(is_equal(c->args[0], c->args[1]));
}

static scm is_constant(const call *c)
{
    return boolean(c->args[0] == (scm)c->callee->variant);
}

/* ---- Pairs ---- */

static scm make_pair(const call *c)
{
    return cons(c->args[0], c->args[1]);
}

/* The name spells the way, from its end: cadr is a cdr, and then a car. */
static scm follow_path(const call *c)
{
    scm x = c->args[0];
    for (const char *step = strrchr(c->callee->name, 'r') - 1; *step != 'c'; step--) {
        if (!is(PAIR, x))
            return refuse(c, cons(x, NIL), "expected a pair, but got");
        x = words_of(x)[*step == 'd'];
    }
    return x;
}

static scm set_field(const call *c)
{
    words_of(c->args[0])[c->callee->variant] = c->args[1];
    return UNSPECIFIED;
}

static scm list(const call *c)
{
    return list_of(c->args, c->count);
}

static scm is_list(const call *c)
{
    return boolean(list_length(c->args[0]) >= 0);
}

static scm length(const call *c)
{
    const intptr_t count = list_length(c->args[0]);
    return count < 0 ? refuse_arguments(c, "expected a list, but got") : fixnum(count);
}

static scm append(const call *c)
{
    list_builder all = {NIL, NIL};
    for (size_t i = 0; i + 1 < c->count; i++) {
        if (list_length(c->args[i]) < 0)
            return refuse(c, cons(c->args[i], NIL), "expected a list, but got");
        for (scm rest = c->args[i]; rest != NIL; rest = cdr(rest))
            append_item(&all, car(rest));
    }
    return end_list(&all, c->count ? c->args[c->count - 1] : NIL);
}

/* ---- Vectors and records ---- */

/* The variant is the kind. */
static scm object_of_arguments(const call *c)
{
    const scm object = make_object((scm_kind)c->callee->variant, c->count);
    memcpy(slots(object), c->args, c->count * sizeof(scm));
    return object;
}

static scm make_vector(const call *c)
{
    const scm vector = make_object(VECTOR, size_at(c, 0));
    const scm fill = optional(c, 1, UNSPECIFIED);
    for (size_t i = 0; i < size_at(c, 0); i++)
        slots(vector)[i] = fill;
    return vector;
}

static scm element_count(const call *c)
{
    return fixnum((intptr_t)length_of(c->args[0]));
}

/* With a third argument, it sets the slot. */
static scm access_slot(const call *c)
{
    if (!has_index(c))
        return FAILED;
    scm *slot = &slots(c->args[0])[size_at(c, 1)];
    if (c->count == 2)
        return *slot;
    *slot = c->args[2];
    return UNSPECIFIED;
}

static scm vector_copy(const call *c)
{
    span part;
    if (!read_span(c, 1, c->args[0], &part))
        return FAILED;
    const scm copy = make_object(VECTOR, part.count);
    memcpy(slots(copy), slots(c->args[0]) + part.start, part.count * sizeof(scm));
    return copy;
}

static scm vector_to_list(const call *c)
{
    span part;
    if (!read_span(c, 1, c->args[0], &part))
        return FAILED;
    return list_of(slots(c->args[0]) + part.start, part.count);
}

/* A record's first slot is its type, which is a pair that starts with its name. */
static scm is_record_of(const call *c)
{
    return boolean(is(RECORD, c->args[0]) && slots(c->args[0])[0] == c->args[1]);
}

/* Takes the accessor's name, the object, and the type that it is not of. */
static scm wrong_record(const call *c)
{
    return fail(cons(c->args[1], NIL), "%s: expected a record of type %s, but got",
                name_of(c->args[0]), name_of(car(c->args[2])));
}

const primitive data_primitives[] = {
    {"eq?", "xx", eq, 0},
    {"eqv?", "xx", eqv, 0},
    {"equal?", "xx", equal, 0},
    {"not", "x", is_constant, FALSE},
    {"null?", "x", is_constant, NIL},
    {"pair?", "x", has_kind, PAIR},
    {"cons", "xx", make_pair, 0},
    {"car", "x", follow_path, 0},
    {"cdr", "x", follow_path, 0},
    {"caar", "x", follow_path, 0},
    {"cadr", "x", follow_path, 0},
    {"cdar", "x", follow_path, 0},
    {"cddr", "x", follow_path, 0},
    {"caaar", "x", follow_path, 0},
    {"caadr", "x", follow_path, 0},
    {"cadar", "x", follow_path, 0},
    {"caddr", "x", follow_path, 0},
    {"cdaar", "x", follow_path, 0},
    {"cdadr", "x", follow_path, 0},
    {"cddar", "x", follow_path, 0},
    {"cdddr", "x", follow_path, 0},
    {"cadddr", "x", follow_path, 0},
    {"cddddr", "x", follow_path, 0},
    {"set-car!", "px", set_field, 0},
    {"set-cdr!", "px", set_field, 1},
    {"list", "x*", list, 0},
    {"list?", "x", is_list, 0},
    {"length", "x", length, 0},
    {"append", "x*", append, 0},
    {"vector?", "x", has_kind, VECTOR},
    {"vector", "x*", object_of_arguments, VECTOR},
    {"make-vector", "k[x", make_vector, 0},
    {"vector-length", "v", element_count, 0},
    {"string-length", "s", element_count, 0},
    {"vector-ref", "vk", access_slot, 0},
    {"vector-set!", "vkx", access_slot, 0},
    {"vector-copy", "v[kk", vector_copy, 0},
    {"vector->list", "v[kk", vector_to_list, 0},
    {"%record", "px*", object_of_arguments, RECORD},
    {"%record?", "xp", is_record_of, 0},
    {"%record-ref", "xk", access_slot, 0},
    {"%record-set!", "xkx", access_slot, 0},
    {"%wrong-record", "yxp", wrong_record, 0},
    {0},
};
