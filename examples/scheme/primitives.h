/* The procedures that are written in C. Generated code knows each by its number. */
#ifndef SCHEME_PRIMITIVES_H
#define SCHEME_PRIMITIVES_H

#include "vm.h"

typedef struct primitive primitive;

typedef struct call {
    const primitive *callee;
    const scm *args; /* these last until the thread is switched out */
    size_t count;
} call;

struct primitive {
    const char *name; /* only the library can use one that starts with % */
    /* A letter for each argument's type, from the table in primitives.c. Those after a `[` are
     * optional, and one before a `*` stands for any number. */
    const char *parameters;
    scm (*run)(const call *c);
    int variant; /* tells apart those that share a function */
};

/* Each ends with a row of zeros. */
extern const primitive number_primitives[], data_primitives[], string_primitives[],
    thread_primitives[], world_primitives[];

/* It changes if their numbers do. */
uint32_t hash_of_primitives(void);

/* A fixnum, or #f if there is no such primitive. */
scm primitive_named(const char *name);
const primitive *primitive_at(scm number);

/* Generated code calls this, with the arguments in state.area. */
scm call_primitive(scm number, int32_t count);

/* ---- For the primitives ---- */

/* The orders that a comparison such as `<=` accepts, as bits of its variant. */
typedef enum order {
    UNORDERED = 0,
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
} order;

#define ORDER_OF(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : (a) == (b) ? EQUAL : UNORDERED)

scm are_in_order(const call *c, order (*compare)(scm a, scm b));

/* The variant is the kind. */
scm has_kind(const call *c);

/* Fails in the primitive's name. */
scm refuse(const call *c, scm irritants, const char *why);
scm refuse_arguments(const call *c, const char *why);

typedef struct span {
    size_t start;
    size_t count;
} span;

/* Reads an optional start and end in `object` from the arguments at `index`. False, with the
 * failure made, if they are not within it. */
bool read_span(const call *c, size_t index, scm object, span *part);

/* The same for the second argument, as an index into the first. */
bool has_index(const call *c);

static inline scm optional(const call *c, size_t index, scm otherwise)
{
    return index < c->count ? c->args[index] : otherwise;
}

static inline size_t size_at(const call *c, size_t index)
{
    return (size_t)integer_of(c->args[index]);
}

#endif
