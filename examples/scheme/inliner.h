/* How a primitive gets IR of its own for its usual cases. In any other case a cold block calls the
 * primitive itself, so C alone words the errors. */
#ifndef SCHEME_INLINER_H
#define SCHEME_INLINER_H

#include "inline.h"

/* One call of a primitive. */
typedef struct use {
    emitter *e;
    keel_fn *fn;
    const node *node;
    const keel_value *args;
    int variant;
    keel_block failure; /* see failed */
    bool has_failure;
} use;

typedef enum result_rule {
    GIVES_FIXNUM = T_FIXNUM,
    GIVES_FLONUM = T_FLONUM,
    GIVES_ANY = T_ANY,
    GIVES_NUMBER,  /* a flonum if any operand is, and a fixnum if all are */
    GIVES_INEXACT, /* a flonum if any operand is */
} result_rule;

struct inliner {
    const char *name;
    uint32_t fewest, most;         /* arguments */
    keel_value (*compute)(use *u); /* it has one of these two */
    void (*test)(use *u, keel_block otherwise);
    int variant;
    result_rule result;
};

enum {
    MANY = 64
};

#define VALUE(name, fewest, most, emit, variant, result) \
    {                                                    \
        name, fewest, most, emit, NULL, variant, result  \
    }
#define TEST(name, count, emit, variant)                   \
    {                                                      \
        name, count, count, NULL, emit, variant, GIVES_ANY \
    }

/* It ends with a row of zeros. */
extern const inliner number_inliners[];

/* Where to go if the primitive is sure to refuse its arguments. */
static inline keel_block failed(use *u)
{
    if (!u->has_failure)
        u->failure = failure(u->e, u->node->datum, u->args, u->node->count);
    u->has_failure = true;
    return u->failure;
}

static inline keel_value call_in_c(use *u)
{
    return emit_primitive(u->e, u->node->datum, u->args, u->node->count);
}

/* These two give an operand of that kind, or else jump. */
static inline keel_value fixnum_or(use *u, keel_value x, keel_block otherwise)
{
    check_kind(u->e, x, FIXNUM, otherwise);
    return type_in(x) == T_FLONUM ? word(u->e, 0) : bits_of(u->e, x);
}

static inline keel_value ref_or(use *u, keel_value x, scm_kind wanted, keel_block otherwise)
{
    check_kind(u->e, x, wanted, otherwise);
    return type_in(x) == T_ANY ? x : constant_ref(u->e, FALSE);
}

static inline keel_value untagged(use *u, keel_value x)
{
    return keel_sshr(u->fn, x, word(u->e, 1));
}

static inline void check_order(use *u, keel_value a, keel_value b, keel_block otherwise)
{
    keel_jump_unless(u->fn, keel_compare(u->fn, (keel_cond)u->variant, a, b), otherwise);
}

#endif
