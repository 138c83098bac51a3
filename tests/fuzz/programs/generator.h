/* The state of one function's generation, which the files named below share.
 *
 * Three things may differ between tiers, and none reaches a result: a NaN's sign and payload, which
 * observable() removes; addresses, which are never among the visible values; and the first contents
 * of slots and of a C function's pins, which are written on entry. */
#ifndef KEEL_FUZZ_GENERATOR_H
#define KEEL_FUZZ_GENERATOR_H

#include "generate.h"

#include "host.h"

enum {
    MAX_VALUES = 4096,
    MAX_VARIABLES = 160,
    MAX_SLOTS = 3,
    MAX_HOST_FUNCTIONS = 16,
    SLOT_SIZE = 64,
    SLOT_REFS = 4,
    /* Words in the host's memory, past the checksum and the stack limit. */
    INNERMOST_CATCHER = HOST_CHECKSUM_SIZE + 8,
    POLL_WORD = HOST_CHECKSUM_SIZE + 16,
};

typedef struct callee {
    keel_symbol symbol;
    keel_sig sig;
    keel_signature signature;
} callee;

typedef struct program {
    const program_plan *plan;
    keel_compiler *compiler;
    bool opaque;
    callee functions[MAX_FUNCTIONS];
    callee host_functions[MAX_HOST_FUNCTIONS];
    uint32_t host_function_count;
    keel_type host_types[MAX_HOST_FUNCTIONS][MAX_PARAMS + 1];
    keel_symbol entries[MAX_FUNCTIONS]; /* these two are for the functions that have them */
    keel_symbol exit_handlers[MAX_FUNCTIONS];
    keel_symbol checksum;
    keel_symbol new_object;
    keel_symbol collect;
    keel_symbol patch;
    keel_symbol memory;
    keel_symbol anchor;
} program;

/* Values form a tree: one may be used where the scope is the value itself or one below it. Scope 0
 * is the root, and has no value. A parent has a lower number than its children. */
typedef uint32_t scope;

typedef struct scoped_value {
    keel_value value;
    scope parent;
} scoped_value;

typedef struct generator {
    const program *program;
    const function_plan *plan;
    uint32_t index;
    keel_fn *fn;
    rng *rng;

    scoped_value values[MAX_VALUES];
    uint32_t value_count;
    scope scope;
    keel_value visible[KEEL_TYPE_COUNT][MAX_VALUES];
    uint32_t visible_count[KEEL_TYPE_COUNT];

    keel_var variables[KEEL_TYPE_COUNT][MAX_VARIABLES + KEEL_MAX_PINS];
    uint32_t variable_count[KEEL_TYPE_COUNT];
    keel_var hash; /* an i64 that all that is observed goes into */

    keel_var last_read; /* among `variables`, if last_read_type is not KEEL_VOID */
    keel_type last_read_type;
    keel_var cursor; /* a ptr for one address at a time */

    keel_slot slots[MAX_SLOTS];
    uint32_t slot_count;
    keel_value kept_base;   /* the host's memory, as a value made on entry; or none */
    keel_var base_variable; /* the same, if has_base_variable */
    keel_value kept_addresses[MAX_FUNCTIONS];
    keel_slot opaque_slot;
    keel_slot catcher;  /* if the program throws */
    keel_slot ref_slot; /* if it has objects */
    keel_var derived;   /* if has_derived: it points DERIVED_OFFSET into `derived_base` */
    keel_var derived_base;

    /* Each function has a character of its own, so that some have much of one thing. */
    uint32_t type_weights[KEEL_TYPE_COUNT];
    uint32_t constant_percent;
    uint32_t variable_percent;
    uint32_t pressure; /* how many values are observed at once */
    uint32_t call_budget;
    bool has_base_variable;
    bool has_derived;
} generator;

/* ---- values.c ---- */

/* Hides where a value came from, in an opaque program. Every value that is made goes through it. */
keel_value made(generator *g, keel_value value);

void enter_scope(generator *g, scope s);
scope common_scope(const generator *g, scope a, scope b);

/* Makes a value visible from here on. */
void keep(generator *g, keel_value value);

uint32_t pick_weighted(rng *r, const uint32_t *weights, uint32_t count);

/* `allowed` has a bit for each type. */
keel_type pick_type(generator *g, uint32_t allowed);
keel_value constant(generator *g, keel_type type, uint64_t bits);
keel_value float_constant(generator *g, keel_type type, double value);
keel_value read_variable(generator *g, keel_var variable);

/* A constant, a variable or a visible value. */
keel_value operand(generator *g, keel_type type);

/* At times, changes the variable that operand() read last. Call it between two instructions that a
 * tier might make into one. */
void disturb(generator *g);

keel_value unary(generator *g, keel_op op, keel_value a);
keel_value binary(generator *g, keel_op op, keel_value a, keel_value b);
keel_value with_constant(generator *g, keel_op op, keel_value a, uint64_t bits);

/* The same value, but one fixed NaN for any other. */
keel_value observable(generator *g, keel_value value);
void observe(generator *g, keel_value value);
void observe_some_values(generator *g);

keel_value host_memory(generator *g);

/* Whether values of this type are objects. Their addresses must then reach no result. */
bool is_object_type(const generator *g, keel_type type);

/* Adds the hash to a word where function 0 will see it, for when no result carries it. */
void publish_hash(generator *g);

/* ---- statements.c ---- */

#define ANY_TYPE (KEEL_BIT(KEEL_TYPE_COUNT) - KEEL_BIT(KEEL_I32))

typedef struct comparison {
    keel_cond cond;
    keel_value a;
    keel_value b;
} comparison;

comparison random_comparison(generator *g);
keel_value random_test(generator *g);

/* Puts a result in a variable, among the visible values, or both. */
void place_result(generator *g, keel_value value);

typedef void statement(generator *g);
statement arithmetic, comparison_value, selection, scaled_sum, variable_read, variable_write,
    variable_update, variable_rotation, burst, load, store, conditional_trap, atomic;

/* ---- calls.c ---- */

void import_host(program *p);
statement function_call, host_call;

/* False if no function will do. */
bool tail_call(generator *g);

/* ---- runtime.c ---- */

/* It starts the function, and makes g->hash. */
void make_entries(generator *g);
void make_roots(generator *g);

/* Defines the function that the guards of function `index` call. */
void generate_exit_handler(const program *p, uint32_t index);

/* A call that collects, and then makes an object that holds the i64. */
keel_value new_object(generator *g, keel_value contents);

/* Makes the call, and catches what it throws. Then the results are other operands. */
void call_catching(generator *g, const keel_call_spec *spec, const keel_signature *signature,
                   const keel_value *args, keel_value *results);

statement rare_path, safepoint, derived_pointer, patch_site, guard, conditional_throw;

/* ---- flow.c ---- */

/* All that follows the function's entry. */
void generate_blocks(generator *g);

#endif
