/* Heaps of several shapes, for a VM with fixnums, pairs and nodes that have a header. */
#ifndef BENCH_HEAPS_H
#define BENCH_HEAPS_H

#include <keel/graph.h>
#include <keel/keep.h>

#define HEAPS_VM_TAG "heaps 1"

enum {
    HEAP_NAME_SIZE = 24
};

typedef struct heap_root {
    char name[HEAP_NAME_SIZE];
    uintptr_t value;
} heap_root;

typedef struct bench_heap {
    uint64_t random;
    uintptr_t *words;
    size_t used;
    size_t node_count;
    heap_root *roots;
    size_t root_count;
    keel_binding *bindings; /* each named as the root of its number would be */
    size_t binding_count;
    keel_kept **objects;
    size_t object_count;
} bench_heap;

typedef struct heap_shape {
    const char *name;
    size_t large; /* a count that makes an image of some megabytes */
    void (*build)(bench_heap *heap, size_t count);
} heap_shape;

/* The last has no name. */
extern const heap_shape heap_shapes[];

bench_heap heap_new(const heap_shape *shape, size_t count, uint64_t seed);
void heap_free(const bench_heap *heap);

keel_compiler_options heap_compiler(void);
keel_status heap_save(const bench_heap *heap, const char *path, keel_error *error);

#endif
