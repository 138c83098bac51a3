/* The state of an import. It builds a heap in the target's words, at made-up addresses, and saves
 * that as a VM would. */
#ifndef KEEL_LOADER_PORTABLE_IMPORTER_H
#define KEEL_LOADER_PORTABLE_IMPORTER_H

#include "form.h"
#include "scanner.h"

typedef struct imported_object {
    keel_addr address;
    uint32_t alignment;
    uint32_t first_entry;
    uint32_t entry_count;
    uint32_t first_site; /* among the writer's */
    uint32_t site_count;
} imported_object;

typedef struct portable_node {
    uint64_t offset; /* in the heap */
    uint32_t kind;
    uint32_t count;
} portable_node;

typedef struct importer {
    portable_scanner in;
    keel_import_options options;
    keel_image_writer *writer;
    KEEL_ARRAY(keel_tag) tags;
    KEEL_ARRAY(keel_node_kind) kinds;
    KEEL_ARRAY(keel_binding) hosts; /* the address of each is its number */
    image_model model;              /* the writer's; all zeros if the text has none */
    KEEL_ARRAY(imported_object) objects;
    KEEL_ARRAY(uint32_t) entries;
    keel_bytes ir;
    uint64_t block_bytes;
    keel_addr heap_start; /* after the objects so far */
    image_buffer heap;
    KEEL_ARRAY(portable_node) nodes; /* by number */
    node_table by_address;
} importer;

#define IMPORT_FAIL(m, status, ...) (keel_fail(&(m)->in.error, status, __VA_ARGS__), false)
#define IMPORT_PUSH(m, array, ...)                            \
    (KEEL_PUSH((m)->options.allocator, array, __VA_ARGS__) || \
     IMPORT_FAIL(m, KEEL_NO_MEMORY, "out of memory"))

/* The writer keeps its first error. That or the importer's own is reported at `line`. */
bool keel_import_check_writer(importer *m, uint32_t line);

/* Reads the rest of a block's line, and its lines of data. */
bool keel_import_block(importer *m);

/* Reads the number that a line gives itself, which must be the next. */
bool keel_import_ordinal(importer *m, uint32_t next);

/* Reads all the lines of nodes. */
bool keel_import_nodes(importer *m);

/* Reads what a root holds, and adds it. */
bool keel_import_root(importer *m, const char *name);

/* Reads the rest of a line that gives a site its word. */
bool keel_import_site(importer *m);

/* A keel_graph's `describe` and `describe_interior`, for an importer. */
bool keel_import_describe(void *self, keel_addr pointer, keel_node *node);

#endif
