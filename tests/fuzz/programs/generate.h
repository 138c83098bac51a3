/* Random IR programs that end, and that give the same results on every tier. */
#ifndef KEEL_FUZZ_GENERATE_H
#define KEEL_FUZZ_GENERATE_H

#include "../random.h"

#include <keel/ir.h>

enum {
    MAX_FUNCTIONS = 6,
    MAX_PARAMS = 20,
    MAX_RESULTS = 12,
};

typedef struct function_plan {
    keel_type params[MAX_PARAMS];
    keel_type results[MAX_RESULTS];
    uint32_t param_count;
    uint32_t result_count;
    keel_conv conv;
    bool exported;
    bool has_entry; /* a second one */
    bool has_guards;
    uint32_t statements;
    uint32_t fuel;        /* how many backward jumps it may take */
    uint32_t call_budget; /* the cost of all its calls together */
    uint32_t cost;        /* at most about this many statements run in one call of it */
} function_plan;

/* Function n is symbol n, and calls only those after it. */
typedef struct program_plan {
    uint64_t seed;
    uint32_t pin_count;
    bool has_base_pin; /* the last pin always points at the host's memory */
    bool may_trap;
    bool throws;      /* then only function 0 may have C's convention */
    bool has_objects; /* every ref is zero or one of the host's objects, which move */
    bool swaps;       /* it needs compare-and-swap */
    uint32_t word_size;
    uint32_t function_count;
    function_plan functions[MAX_FUNCTIONS];
} program_plan;

/* `target` limits the pins, unless it is NULL. */
program_plan plan_program(uint64_t seed, const keel_target *target);

/* Whether the target has all that the program needs, with these features. */
bool plan_suits(const program_plan *plan, const keel_target *target, keel_features features);
keel_signature plan_signature(const function_plan *function);

/* Builds the program in an empty compiler that has the plan's pins. With `opaque`, every value goes
 * through memory as it is made, so that the builder can fuse, merge and fold nothing. */
void generate_program(const program_plan *plan, keel_compiler *compiler, bool opaque);

/* Favours the edges of the type and of encodings. A word has 64 bits here, on every host. */
uint64_t random_constant(rng *r, keel_type type);

#endif
