/* Saving a heap as a graph: the VM declares its objects' layouts, and Keel walks from the roots.
 *
 *     static const keel_tag tags[] = {{1, 0, KEEL_TAG_SIGNED}, {7, 1, KEEL_TAG_POINTER}, ...};
 *     static const keel_node_kind kinds[] = {
 *         [PAIR] = {"pair", "value value"},
 *         [STRING] = {"string", "header u8*", KEEL_NODE_IMMUTABLE},
 *     };
 *     keel_graph graph = {.model = {tags, KEEL_COUNT(tags), kinds, KEEL_COUNT(kinds)},
 *                         .describe = describe};
 *     keel_image_set_graph(writer, &graph);
 *     keel_image_add_value(writer, "globals", globals);
 *     status = keel_image_save(writer, "vm.img", &error);
 *
 * A heap object is called a node here, since an object is code. See docs/graphs.md. */
#ifndef KEEL_GRAPH_H
#define KEEL_GRAPH_H

#include <keel/image.h>

KEEL_BEGIN_DECLS

/* The model. It assumes no word size or byte order, and the image keeps it. */

typedef enum keel_tag_meaning {
    KEEL_TAG_UNSIGNED, /* an immediate: a character, a constant */
    KEEL_TAG_SIGNED,   /* an immediate in two's complement: a fixnum */
    KEEL_TAG_POINTER,  /* an address plus `bits`; with an address of 0 it is an immediate */
} keel_tag_meaning;

/* A value has the first tag for which `(value & mask) == bits`, and is unsigned if there is none.
 * The mask of a pointer is less than the model's alignment; plain pointers have a mask of 0. */
typedef struct keel_tag {
    uint8_t mask;
    uint8_t bits;
    keel_tag_meaning meaning;
} keel_tag;

typedef enum keel_node_storage {
    KEEL_NODE_MUTABLE,   /* copy-on-write */
    KEEL_NODE_IMMUTABLE, /* read-only once loaded, and may be merged with an equal node */
    KEEL_NODE_UNIQUE,    /* read-only, and never merged */
} keel_node_storage;

/* What the length in a header counts. Words are rounded up. */
typedef enum keel_length_unit {
    KEEL_LENGTH_NONE,       /* nothing that differs between machines: elements, for one */
    KEEL_LENGTH_WORDS,      /* after the header */
    KEEL_LENGTH_BYTES,      /* after the header */
    KEEL_LENGTH_NODE_WORDS, /* of the whole node */
    KEEL_LENGTH_NODE_BYTES, /* of the whole node */
} keel_length_unit;

typedef struct keel_length {
    keel_length_unit unit;
    uint8_t shift; /* its lowest bit, below 32 */
    uint8_t bits;  /* 0 for all the bits above that */
} keel_length;

enum {
    KEEL_MOST_FIELDS = 64
};

/* `layout` names the fields in order, with spaces between. A `*` after the last repeats it, as in
 * "header pointer value*". Each field is aligned to its own size, an f64 to 8 on every machine.
 * Padding is saved as zeros. These are one word each:
 *
 *     value     tagged as the model says
 *     pointer   0, or the plain address of any byte of a node, a region or code
 *     end       0, or the address just after such a byte
 *     host      0, or the address of one of the graph's bindings
 *     header    unsigned, and holds the kind's `length`; a layout has at most one
 *     int uint  a signed and an unsigned integer
 *     scratch   saved as 0: a mark, a cached hash of an address
 *
 * and these have one size everywhere: u8 u16 u32 u64 i8 i16 i32 i64 f32 f64. */
typedef struct keel_node_kind {
    const char *name;
    const char *layout;
    keel_node_storage storage;
    keel_length length;
} keel_node_kind;

typedef struct keel_model {
    const keel_tag *tags;
    size_t tag_count;
    const keel_node_kind *kinds;
    size_t kind_count;
    uint32_t alignment; /* of each node in the image: a power of two up to 256; 0 means 8 */
} keel_model;

/* Writing. These two follow the rules of a writer's other calls (keel/image.h). */

typedef struct keel_node {
    keel_addr address; /* of its first byte, a multiple of the word size */
    uint32_t kind;     /* an index into the model's kinds */
    size_t count;      /* how often its last field repeats, if the layout ends with `*` */
    const void *bytes; /* the host's view of it; NULL if `address` is a host pointer */
} keel_node;

typedef struct keel_graph {
    keel_model model;
    /* Says which node a value with a pointer's tag leads to, or returns false if it leads to none.
     * `node` comes as zeros, but for an `address` that is the value without its tag: lower that if
     * the value points inside the node. It may be asked about one value many times. */
    bool (*describe)(void *self, keel_addr value, keel_node *node);
    /* The same for the plain address of any byte of a node. NULL if `pointer` and `end` fields lead
     * only into regions and code. */
    bool (*describe_interior)(void *self, keel_addr address, keel_node *node);
    void *self;
    const keel_binding *bindings; /* what `host` fields may hold; the image keeps their names */
    size_t binding_count;
    bool merge; /* equal immutable nodes become one */
} keel_graph;

/* Makes the image hold every node that its roots and its regions' slots reach. A root or a slot is
 * read as a value if it has a pointer's tag, and else as a `pointer`. An address in a region or in
 * code is never described. keel_image_save does the walk, so the heap and all that `graph` points
 * to must stay as they are until then. The heap is only read. */
KEEL_API void keel_image_set_graph(keel_image_writer *writer, const keel_graph *graph);

/* Adds a root that is a value, which may be an immediate. Call keel_image_set_graph first. */
KEEL_API void keel_image_add_value(keel_image_writer *writer, const char *name, uint64_t value);

/* Rewriting an image for `machine`, which need not be the host.
 *
 * `from` is a regular file, and may be the path `to`, which is replaced as by keel_image_save. The
 * calls keep nothing and are thread-safe. They fail as keel_image_inspect (keel/image_info.h) and
 * keel_image_save do, and with KEEL_UNSUPPORTED for a child. */

/* Drops the nodes that no root or region reaches, and merges equal immutable nodes. */
KEEL_API keel_status keel_image_compact(const char *from, const char *to,
                                        const keel_machine *machine,
                                        const keel_allocator *allocator, keel_error *error);

/* Makes the image ask for another address, as keel_image_set_address would have. */
KEEL_API keel_status keel_image_relocate(const char *from, const char *to, keel_addr address,
                                         const keel_machine *machine,
                                         const keel_allocator *allocator, keel_error *error);

KEEL_END_DECLS

#endif
