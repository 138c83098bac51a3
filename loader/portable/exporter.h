/* The state of an export. A step that returns false has filled the printer's error. */
#ifndef KEEL_LOADER_PORTABLE_EXPORTER_H
#define KEEL_LOADER_PORTABLE_EXPORTER_H

#include "form.h"
#include "opened.h"
#include "printer.h"

typedef struct exported_function {
    keel_addr address;
    uint32_t object;
    uint32_t symbol;
} exported_function;

typedef struct exporter {
    portable_printer out;
    const keel_machine *machine;
    image_file file;
    image_model model;          /* all zeros if the image has none */
    node_table immutable_nodes; /* which are numbered first */
    node_table mutable_nodes;
    KEEL_ARRAY(exported_function) functions; /* by address */
    uint64_t ir_end;                         /* of the interpreted objects, in their segment */
    uint32_t host_count;
} exporter;

#define EXPORT_FAIL(e, status, ...) (keel_fail(&(e)->out.error, status, __VA_ARGS__), false)

static inline bool export_out_of_memory(exporter *e)
{
    return EXPORT_FAIL(e, KEEL_NO_MEMORY, "out of memory");
}

static inline bool export_has_regions(exporter *e)
{
    return EXPORT_FAIL(
        e, KEEL_UNSUPPORTED,
        "it has plain regions, whose bytes have no declared meaning on another machine: "
        "save that data as a graph");
}

static inline bool export_is_sound(const exporter *e)
{
    return e->out.error.status == KEEL_OK;
}

static inline void export_named(exporter *e, const char *start, uint64_t name)
{
    keel_portable_put(&e->out, start);
    keel_portable_put_name(&e->out, image_string(&e->file.contents, name));
}

/* export_objects.c */

/* Prints them, and lists their functions. */
bool keel_export_objects(exporter *e);

/* False, with nothing printed, if no function starts there. */
bool keel_export_function(exporter *e, keel_addr address);

bool keel_export_sites(exporter *e);

/* export_nodes.c */

/* After the objects, and before any pointer is printed. */
bool keel_export_list_nodes(exporter *e);
bool keel_export_nodes(exporter *e);

/* What a root or a site holds. The pointer may be tagged or plain. */
bool keel_export_pointer(exporter *e, uint64_t word);
void keel_export_immediate(exporter *e, model_type type, uint64_t word);

#endif
