/* A small VM's heap, in the host's words: fixnums, pairs with no header, and nodes with one. */
#ifndef TEST_GRAPH_VM_H
#define TEST_GRAPH_VM_H

#include "support.h"

#include <keel/graph.h>

typedef uintptr_t value;

enum {
    TAG_PAIR = 1,
    TAG_HEADED = 3,
    TAG_CONSTANT_PAIR = 5,
    NIL = 7,
    WORD = sizeof(value),
    LENGTH_SHIFT = 8,
};

typedef enum kind {
    PAIR,
    CONSTANT_PAIR,
    VECTOR,  /* its length is in words */
    STRING,  /* and this one's in bytes */
    GENSYM,  /* a string that is never merged */
    FLONUM,  /* a double at offset 8 */
    CLOSURE, /* a pointer, a host address and values */
    SLICE,   /* a pointer and an end */
    RECORD,
    KIND_COUNT
} kind;

typedef struct record {
    value header;
    uint8_t small;
    _Alignas(8) int64_t big;
    value mark;
    value next;
    uint16_t last;
} record;

/* Starts an empty heap, whose unused bytes are all `junk`, with `gap` bytes between nodes. */
void heap_start(size_t size, uint8_t junk, size_t gap);

static inline value fixnum(intptr_t number)
{
    return (value)number << 1;
}

static inline value *fields(value node)
{
    return pointer(node & ~(value)7);
}

static inline char *text(value string)
{
    return (char *)&fields(string)[1];
}

value cons(value car, value cdr);
value constant(value car, value cdr);
value headed(kind which, size_t length, size_t size);
value vector(size_t count, const value *items);
value string(const char *characters);
value flonum(double number);
value closure(keel_addr code, value host, value captured);

#define VECTOR_OF(...) vector(sizeof((value[]){__VA_ARGS__}) / WORD, (value[]){__VA_ARGS__})

/* It describes the nodes of the heap, and those of `vm_image` if that is set. */
keel_graph vm_graph(void);
extern const keel_image *vm_image;

int64_t negate(int64_t x);
extern int host_datum;

/* An empty writer with the tag that vm_load asks for. */
keel_image_writer *tagged_writer(const keel_machine *machine);

/* A writer with the VM's graph, and `root` under the name "root". */
keel_image_writer *vm_writer(value root, bool merge);
void save_as(keel_image_writer *writer, const char *path);
keel_image *vm_load(const char *path, keel_image_position position, keel_image *parent);

static inline value root_of(const keel_image *image)
{
    return (value)keel_image_root(image, "root");
}

size_t size_of(const char *path);

/* A heap with every kind, cycles, shared nodes and garbage, and the check of a copy of it. */
value world_new(void);
void world_check(value world);

#endif
