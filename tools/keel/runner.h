/* Runs the functions of an object on a guarded stack, with host.h's imports, and checks them. */
#ifndef KEEL_TOOL_RUNNER_H
#define KEEL_TOOL_RUNNER_H

#include <keel/code.h>
#include <keel/sim.h>
#include <keel/stack.h>
#include <keel/text.h>

typedef struct runner {
    keel_stack *stack;
    keel_sim *sim; /* NULL if the code runs on the host */
    keel_heap *heap;
    keel_code *code;
    bool interpreted;
    uint32_t word_size;
    keel_cause cause;    /* of the last call */
    const char *trapped; /* the function that it trapped in, or NULL */
    uint64_t *results;   /* room for those of any function */
} runner;

/* Close it whatever this returns. */
keel_status runner_open(runner *r, keel_error *error);

/* The same for a target's code, in a simulator unless it is the host or NULL. */
keel_status runner_open_for(runner *r, const keel_target *target, keel_error *error);
void runner_close(runner *r);

/* Places an object, instead of the one before. */
keel_status runner_load(runner *r, const keel_object *object, keel_error *error);

/* A trap is an outcome like any other, and no failure. Running into the stack's guard is one. */
keel_status runner_call(runner *r, keel_symbol function, const uint64_t *args, keel_error *error);

typedef struct call_text {
    char text[240];
} call_text;

/* Such as "@add(1, 2)". A long one is cut short. */
call_text runner_describe(const runner *r, const keel_text_symbol *function,
                          const keel_expectation *expectation);

/* Makes the call, and fails with KEEL_INVALID and the first difference if it is not as expected. */
keel_status runner_check(runner *r, const keel_signature *signature,
                         const keel_expectation *expectation, keel_error *error);

#endif
