/* Bytes as a script of calls to the builder. Most choices are sound, and a few are anything. */
#ifndef TESTS_GUIDED_SCRIPT_H
#define TESTS_GUIDED_SCRIPT_H

#include <keel/ir.h>

enum {
    SCRIPT_PINS = 2,
    MAX_FUNCTIONS = 3,
    MAX_ARITY = 10,
    KEPT = 12, /* handles of each kind */
};

/* All the memory that a program may use, if it is to be run. */
typedef struct arena {
    uint64_t cells[8];
    uint32_t steps; /* calls and jumps back: there are only so many before a trap */
} arena;

typedef struct function {
    keel_symbol symbol;
    keel_sig sig;
    keel_signature held; /* in `types` */
    keel_type types[2 * MAX_ARITY];
} function;

/* Fill in the first four. */
typedef struct script {
    const uint8_t *next;
    const uint8_t *end;
    keel_compiler *compiler;
    arena *arena;

    bool is_forged; /* a handle was made up, so each tier may have taken it for another */
    bool is_unsafe; /* to run: it may crash, hang, or show an address */
    bool has_c;     /* which leaves the pins unspecified */
    bool uses_pins;
    bool was_reset;
    function functions[MAX_FUNCTIONS];
    uint32_t function_count;

    /* The open function. Handles from before it stay until they are overwritten. */
    keel_fn *fn;
    const function *own;
    keel_value values[KEPT];
    keel_var variables[KEPT];
    keel_block blocks[KEPT];
    bool is_started[KEPT];
    keel_slot slots[KEPT];
    uint32_t value_count; /* these four are of its own handles */
    uint32_t variable_count;
    uint32_t block_count;
    uint32_t slot_count;
    keel_value stale; /* of the function before */
} script;

/* Declares, defines and exports the functions. */
void play_script(script *s);

/* ---- choices.c. Past its end, a script reads as zeros ---- */

uint32_t pick(script *s, uint32_t count);
uint64_t pick_bits(script *s);

/* Mostly below `count`, and else any byte. */
uint32_t pick_loosely(script *s, uint32_t count);

/* Mostly one of `types`, which has a bit for each. */
keel_type pick_type(script *s, uint32_t types);
keel_value pick_value(script *s, keel_type type);
keel_var pick_variable(script *s);
keel_slot pick_slot(script *s);

/* These two count a step first, if control could go round for ever. */
keel_block pick_target(script *s);
const function *pick_callee(script *s, keel_value args[MAX_ARITY]);

void keep_value(script *s, keel_value value);

/* ---- calls.c ---- */

void play_call(script *s);
void play_return(script *s);

#endif
