/* Builds the heaps at random, and saves them. They have no garbage. */
#include "heaps.h"

#include "bench.h"

#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    PAIR_TAG = 1,
    CONSTANT_TAG = 3,
    HEADED_TAG = 5,
    TAG_MASK = 7,
    NIL = 7,
    LENGTH_SHIFT = 8,
    LONGEST_STRING = 40,
    VECTOR_WIDTH = 1000,
    MOST_WORDS_EACH = 16, /* that any shape takes for each of its count */
};

typedef enum heap_kind {
    PAIR,
    CONSTANT,
    STRING,
    VECTOR,
    FLONUM,
    PRIMITIVE,
} heap_kind;

static const keel_tag tags[] = {{1, 0, KEEL_TAG_SIGNED},
                                {TAG_MASK, PAIR_TAG, KEEL_TAG_POINTER},
                                {TAG_MASK, CONSTANT_TAG, KEEL_TAG_POINTER},
                                {TAG_MASK, HEADED_TAG, KEEL_TAG_POINTER}};

static const keel_node_kind kinds[] = {
    [PAIR] = {"pair", "value value", KEEL_NODE_MUTABLE, {0}},
    [CONSTANT] = {"constant", "value value", KEEL_NODE_IMMUTABLE, {0}},
    [STRING] = {"string", "header u8*", KEEL_NODE_IMMUTABLE, {KEEL_LENGTH_BYTES, LENGTH_SHIFT, 0}},
    [VECTOR] = {"vector", "header value*", KEEL_NODE_MUTABLE, {KEEL_LENGTH_WORDS, LENGTH_SHIFT, 0}},
    [FLONUM] = {"flonum", "header f64", KEEL_NODE_IMMUTABLE, {0}},
    [PRIMITIVE] = {"primitive", "header host", KEEL_NODE_MUTABLE, {0}},
};

static size_t below(bench_heap *h, size_t limit)
{
    return (size_t)((bench_random(&h->random) >> 32) * limit >> 32);
}

static uintptr_t *allocate(bench_heap *h, size_t bytes)
{
    uintptr_t *node = h->words + h->used;
    h->used += (size_t)keel_align_up(bytes, 8) / sizeof *node;
    h->node_count++;
    return node;
}

static uintptr_t cons(bench_heap *h, uintptr_t tag, uintptr_t car, uintptr_t cdr)
{
    uintptr_t *node = allocate(h, 2 * sizeof *node);
    node[0] = car;
    node[1] = cdr;
    return (uintptr_t)node + tag;
}

/* Returns what follows the header. */
static void *headed(bench_heap *h, heap_kind kind, size_t length, size_t bytes, uintptr_t *value)
{
    uintptr_t *node = allocate(h, sizeof *node + bytes);
    node[0] = length << LENGTH_SHIFT | kind;
    *value = (uintptr_t)node + HEADED_TAG;
    return node + 1;
}

static uintptr_t *add_root(bench_heap *h)
{
    return &h->roots[h->root_count++].value;
}

static uintptr_t *vector(bench_heap *h, size_t count, uintptr_t *value)
{
    return headed(h, VECTOR, count, count * sizeof *value, value);
}

static void build_list_of(bench_heap *h, size_t count, uintptr_t tag)
{
    uintptr_t list = NIL;
    for (size_t i = 0; i < count; i++)
        list = cons(h, tag, 2 * below(h, 1000000), list);
    *add_root(h) = list;
}

static void build_list(bench_heap *h, size_t count)
{
    build_list_of(h, count, PAIR_TAG);
}

static void build_constants(bench_heap *h, size_t count)
{
    build_list_of(h, count, CONSTANT_TAG);
}

/* The short ones are often equal. */
static void build_strings(bench_heap *h, size_t count)
{
    uintptr_t *items = vector(h, count, add_root(h));
    for (size_t i = 0; i < count; i++) {
        const size_t length = below(h, LONGEST_STRING);
        char *text = headed(h, STRING, length, length, &items[i]);
        for (size_t at = 0; at < length; at++)
            text[at] = (char)('a' + below(h, 26));
    }
}

/* One vector has every flonum, and the others share them at random. */
static void build_vectors(bench_heap *h, size_t count)
{
    uintptr_t *flonums = vector(h, count / 4, add_root(h));
    for (size_t i = 0; i < count / 4; i++) {
        const double number = (double)below(h, 1 << 30) / 7;
        memcpy(headed(h, FLONUM, 0, sizeof number, &flonums[i]), &number, sizeof number);
    }
    const size_t width = count < VECTOR_WIDTH ? count : VECTOR_WIDTH;
    const size_t height = (count + VECTOR_WIDTH - 1) / VECTOR_WIDTH;
    uintptr_t *rows = vector(h, height, add_root(h));
    for (size_t row = 0; row < height; row++) {
        uintptr_t *items = vector(h, width, &rows[row]);
        for (size_t i = 0; i < width; i++)
            items[i] = flonums[below(h, count / 4)];
    }
}

static void build_roots(bench_heap *h, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *add_root(h) = cons(h, PAIR_TAG, 2 * i, NIL);
}

static void build_imports(bench_heap *h, size_t count)
{
    uintptr_t *items = vector(h, count, add_root(h));
    h->bindings = bench_allocate(count, sizeof *h->bindings);
    h->binding_count = count;
    for (size_t i = 0; i < count; i++) {
        h->bindings[i] = (keel_binding){h->roots[i].name, "(i64) -> i64", NULL, 16 * (i + 1)};
        *(uintptr_t *)headed(h, PRIMITIVE, 0, sizeof *items, &items[i]) = 16 * (i + 1);
    }
}

keel_compiler_options heap_compiler(void)
{
    return (keel_compiler_options){.target = keel_target_host(), .features = keel_host_features()};
}

static void build_functions(bench_heap *h, size_t count)
{
    const keel_compiler_options options = heap_compiler();
    h->objects = (keel_kept **)bench_allocate(count, sizeof(keel_kept *));
    for (h->object_count = 0; h->object_count < count; h->object_count++) {
        char ir[128];
        snprintf(ir, sizeof ir,
                 "export func @f(%%x: i64) -> i64 {\n    %%y = mul %%x, %zu\n    ret %%y\n}\n",
                 below(h, 1000));
        keel_error error;
        h->objects[h->object_count] = keel_keep_text(ir, strlen(ir), &options, &error);
        if (!h->objects[h->object_count])
            bench_fail("%s", error.message);
    }
}

const heap_shape heap_shapes[] = {
    {"list", 1000000, build_list},         {"constants", 500000, build_constants},
    {"strings", 500000, build_strings},    {"vectors", 1000000, build_vectors},
    {"roots", 100000, build_roots},        {"imports", 50000, build_imports},
    {"functions", 10000, build_functions}, {NULL, 0, NULL},
};

bench_heap heap_new(const heap_shape *shape, size_t count, uint64_t seed)
{
    bench_heap h = {.random = seed,
                    .words = bench_allocate(MOST_WORDS_EACH * count, sizeof *h.words),
                    .roots = bench_allocate(count, sizeof *h.roots)};
    shape->build(&h, count);
    for (size_t i = 0; i < h.root_count || i < h.binding_count; i++)
        snprintf(h.roots[i].name, HEAP_NAME_SIZE, "%zx-%zx", below(&h, 1 << 24), i);
    return h;
}

void heap_free(const bench_heap *h)
{
    for (size_t i = 0; i < h->object_count; i++)
        keel_kept_free(h->objects[i]);
    free((void *)h->objects);
    free(h->bindings);
    free(h->roots);
    free(h->words);
}

static bool describe(void *self, keel_addr value, keel_node *node)
{
    (void)self;
    if ((value & TAG_MASK) != HEADED_TAG) {
        node->kind = (value & TAG_MASK) == PAIR_TAG ? PAIR : CONSTANT;
        return true;
    }
    const uintptr_t header = *(const uintptr_t *)(uintptr_t)node->address;
    node->kind = (uint8_t)header;
    node->count = header >> LENGTH_SHIFT;
    return true;
}

keel_status heap_save(const bench_heap *h, const char *path, keel_error *error)
{
    keel_image_writer *writer =
        keel_image_writer_new(keel_host_machine(), HEAPS_VM_TAG, NULL, error);
    if (!writer)
        return KEEL_NO_MEMORY;
    keel_image_set_graph(
        writer, &(keel_graph){.model = {tags, KEEL_COUNT(tags), kinds, KEEL_COUNT(kinds), 0},
                              .describe = describe,
                              .bindings = h->bindings,
                              .binding_count = h->binding_count});
    for (size_t i = 0; i < h->root_count; i++)
        keel_image_add_value(writer, h->roots[i].name, h->roots[i].value);
    for (size_t i = 0; i < h->object_count; i++)
        keel_image_add_object(writer, "function", h->objects[i]->object, 0);
    const keel_status status = keel_image_save(writer, path, error);
    keel_image_writer_free(writer);
    return status;
}
