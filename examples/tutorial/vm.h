/* Tiny's VM: a compiled program, its globals, and two ways to run it. */
#ifndef TINY_VM_H
#define TINY_VM_H

#include "program.h"

#include <keel/code.h>
#include <keel/stack.h>

enum {
    STACK_SIZE = 1024 * 1024,
    GLOBALS_SIZE = MAX_NAMES * sizeof(int64_t),
};

typedef struct vm {
    const keel_binding *bindings;
    size_t binding_count;
    keel_heap *heap;
    keel_addr main;
    int64_t *globals; /* fresh_globals, or those of an image */
    int64_t fresh_globals[MAX_NAMES];
    keel_error error; /* the first one */
} vm;

/* ---- vm.c. A function that returns false has set the VM's error ---- */

/* Whether or not it succeeds, the caller frees the heap. */
bool vm_open(vm *tiny, const keel_binding *bindings, size_t binding_count);
bool vm_compile(vm *tiny, const char *path);

/* Calls a function of at most one parameter. `stack` is the one that is running. */
bool vm_call(vm *tiny, const keel_stack *stack, keel_addr function, int64_t argument);

void vm_print(int64_t value);

/* ---- threads.c ---- */

enum {
    MAX_THREADS = 1000,
    THREAD_BINDING_COUNT = 3,
};

extern const keel_binding thread_bindings[THREAD_BINDING_COUNT];

/* Runs `main` and all that it spawns, until they have ended or one has failed. */
bool run_threads(vm *tiny);

#endif
