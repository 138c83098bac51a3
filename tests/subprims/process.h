/* What one run of a VM has: a code heap, and perhaps a table of subprimitives and an image. */
#ifndef KEEL_TESTS_SUBPRIMS_PROCESS_H
#define KEEL_TESTS_SUBPRIMS_PROCESS_H

#include "port.h"
#include "support.h"

#include <keel/invoke.h>
#include <keel/keep.h>
#include <keel/port.h>
#include <keel/saving.h>
#include <keel/subprims.h>
#include <keel/targets.h>

#define OK(call) cr_assert((call) == KEEL_OK, "%s", error.message)
#define HAVE(value) cr_assert((value) != NULL, "%s", error.message)

extern keel_error error;

typedef struct process {
    keel_tier tier;
    keel_heap *heap;
    keel_subprims *table;
    keel_image *image;
    keel_anchor anchor;
} process;

/* Skips the test if the host cannot run the tier. */
process start_process(keel_tier tier, const keel_subprims_options *options);
void end_process(process *p);

keel_compiler_options options_for(keel_tier tier);

/* Compiles .kir text, and places it with the table's bindings. */
keel_code *place_text(process *p, const char *format, ...) KEEL_PRINTF(2, 3);
keel_code *place_object(process *p, const keel_object *object);

/* Of an exported function with one result and at most one parameter. */
uint64_t call(process *p, keel_addr function, uint64_t argument);

/* A writer that has all the process's code. */
keel_image_writer *writer_with_code(process *p);

/* Loads IMAGE, and adopts its code. */
void restore(process *p, keel_image_options options);

#endif
