/* Keel set up for the running machine. Any error ends the benchmark. */
#ifndef BENCH_HOST_H
#define BENCH_HOST_H

#include <keel/code.h>
#include <keel/compiler.h>

/* A code heap with one object in it at a time. */
typedef struct host_code {
    keel_heap *heap;
    keel_code *code;
} host_code;

host_code host_code_open(void);
void host_code_close(host_code *host);

/* Places `object` and returns one of its functions. If the object is NULL, `why` says why. */
keel_c_function *host_code_place(host_code *host, const keel_object *object, const keel_error *why,
                                 keel_symbol function);
void host_code_release(host_code *host);

keel_compiler *host_compiler_new(keel_tier tier, const keel_allocator *allocator);

#endif
