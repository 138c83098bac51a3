/* A top-level form as a tree. syntax.c builds it, analyse.c fills in the rest, and generate.c turns
 * it into IR. It is all in scratch memory. */
#ifndef SCHEME_TREE_H
#define SCHEME_TREE_H

#include "emit.h"
#include "table.h"

typedef struct node node;
typedef struct function function;
typedef struct inliner inliner;

typedef struct variable {
    scm name;
    function *function; /* what it is for good, if a FIX binds it */
    bool is_ready;      /* the parser is past its definition */
    bool is_early;      /* it is mentioned before that */
    bool is_assigned;

    uint32_t uses;
    uint32_t calls; /* the uses that call its function, with the right number of arguments */
    function *owner;
    bool is_captured;
    type type;

    keel_var var; /* in the function that is being generated */
} variable;

typedef struct capture {
    variable *variable;
    uint32_t index; /* among its function's */
    struct capture *next;
} capture;

typedef enum function_form {
    AS_CLOSURE, /* it can be passed around, and is called with a pack */
    AS_KNOWN,   /* all its calls are seen; they pass what it captures as further arguments */
    AS_LOOP,    /* all its calls would return to the same place, so it is only a block */
} function_form;

struct function {
    scm name; /* or #f */
    uint32_t line;
    variable **params;
    uint32_t param_count; /* with the rest list */
    bool has_rest;
    node *body;
    variable *variable; /* these two are set if a FIX binds it */
    const node *group;

    function_form form;
    bool makes_calls;
    capture *captures, *last_capture;
    uint32_t capture_count;
    table *captured;    /* the same, by variable */
    struct user *users; /* see need_captures */
    function *next;     /* in its unit, unless it is a loop */

    scm code;    /* a closure's CODE */
    scm closure; /* the only one, if it captures nothing */
    keel_symbol symbol;
    keel_block start; /* where a call in tail position can jump */
};

typedef enum node_kind {
    CONSTANT,   /* datum */
    LOCAL,      /* variable */
    GLOBAL,     /* datum */
    SET_LOCAL,  /* variable, value */
    SET_GLOBAL, /* datum, value */
    DEFINE,     /* the same, for a global that may be unbound */
    IF,         /* test, then, otherwise */
    OR,         /* first, second */
    SEQUENCE,   /* first, second */
    LET,        /* variable, value, body */
    FIX,        /* LAMBDAs that can call one another, body */
    LAMBDA,     /* function */
    CALL,       /* operator, operands */
    PRIMITIVE,  /* its number as datum, inliner if it has one, operands */
} node_kind;

struct node {
    node_kind kind;
    type type;
    uint32_t line;
    scm datum;
    variable *variable;
    function *function;
    const inliner *inliner;
    uint32_t count;
    node **parts;
};

static inline capture *capture_of(const function *f, const variable *v)
{
    return look_up(f->captured, (uintptr_t)v);
}

static inline node *last_part(const node *n)
{
    return n->parts[n->count - 1];
}

static inline uint32_t required_count(const function *f)
{
    return f->param_count - f->has_rest;
}

static inline bool is_boxed(const variable *v)
{
    return v->is_assigned && v->is_captured;
}

/* The function that a CALL is sure to reach, with one argument for each parameter, or NULL. */
static inline function *known_callee(const node *n)
{
    function *f = n->parts[0]->kind == LOCAL ? n->parts[0]->variable->function : NULL;
    return f && !f->has_rest && f->param_count == n->count - 1 ? f : NULL;
}

/* A function of no arguments that evaluates a form. */
function *parse_unit(scm form, uint32_t line);

/* The function that a definition of the library's defines. */
function *parse_builtin(scm form);

/* The first gives #f unless the tree is only a definition, calls, constants and bound globals. */
scm plan_of(const node *n);
scm run_plan(scm plan);

/* Links the functions that need code from `first->next`. Returns a list of the globals that it has
 * taken to be the primitives that they now are. */
scm analyse(function *first);

/* Whether the first has a name, or another is a value, so that the code may run more than once. */
bool is_lasting(const function *first);

/* Defines them all, for `assemble`. Those that are values have their `code` and `closure`. */
void generate(emitter *e, void *first);

#endif
