/* The syntax that is defined by rewriting, and the tools for taking forms apart and making them. */
#ifndef SCHEME_DERIVED_H
#define SCHEME_DERIVED_H

#include "vm.h"

#define LIST(...) list_of((const scm[]){__VA_ARGS__}, KEEL_COUNT(((const scm[]){__VA_ARGS__})))

static inline scm tail(scm list, size_t index)
{
    while (index-- > 0)
        list = cdr(list);
    return list;
}

static inline scm item(scm list, size_t index)
{
    return car(tail(list, index));
}

/* A syntax error unless the form, which starts with a keyword, has the shape. In that, `_` is
 * anything, `s` is a symbol, and `...` after a list's last shape makes it any number of those. */
void check_shape(scm form, const char *shape, uint32_t line);

/* Where a form is. */
typedef struct place {
    uint32_t line;
    struct variable *scope;
} place;

/* Whether it is the symbol of that name, and no variable hides it there. */
bool is_keyword(place at, scm x, const char *name);

typedef struct derived_form {
    const char *name;
    const char *shape;
    scm (*rewrite)(scm form, place at);
    bool defines;
} derived_form;

/* NULL if there is none. */
const derived_form *derived_form_named(const char *name);

scm expand(const derived_form *derived, scm form, place at);
scm expand_named_let(scm form, place at);

#endif
