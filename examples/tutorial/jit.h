/* From text to placed code, and from a failure to a message. */
#ifndef TINY_JIT_H
#define TINY_JIT_H

#include "parser.h"

#include <keel/code.h>

/* The registers that all of Tiny's functions share. */
enum {
    PIN_STACK_LIMIT, /* the address of a word that holds the limit */
    PIN_GLOBALS,
    PIN_COUNT
};

typedef struct source {
    const char *text; /* a zero byte follows it */
    size_t size;
    /* Builds all of the text, and returns the function to start at. */
    keel_symbol (*build)(parser *p, keel_compiler *compiler);
    const keel_binding *bindings; /* the C functions that it may call */
    size_t binding_count;
} source;

/* Returns the address to start at, or 0 on failure. The heap owns the code. */
keel_addr jit(keel_heap *heap, const source *input, keel_error *error);

/* Prints the error, if there is one, and returns the exit status. */
int report(const char *place, const keel_error *error);

#endif
