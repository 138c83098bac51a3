/* Subprimitives: a table of runtime routines, generated or C, that code reaches cheaply.
 *
 *     keel_subprims *table = keel_subprims_new(heap, NULL, &error);
 *     keel_subprims_add_c(table, &(keel_binding){"collect", "()", collect}, &error);
 *     keel_subprims_add_object(table, "cons", object, cons, &error);
 *
 *     keel_symbol cons = keel_import_subprim(compiler, "cons", sig, KEEL_SUBPRIM_BY_REGISTER);
 *     ...
 *     const keel_binding *bindings = keel_subprims_bindings(table, &count);
 *     keel_code *code = keel_heap_place(heap, object, bindings, count, &error);
 *
 * The same source and the same objects work whether or not the machine has slots for the routines,
 * and whether or not their addresses can be had. See docs/subprimitives.md. */
#ifndef KEEL_SUBPRIMS_H
#define KEEL_SUBPRIMS_H

#include <keel/asm.h>
#include <keel/code.h>
#include <keel/compiler.h>

KEEL_BEGIN_DECLS

/* ---- Calling. A subprimitive is an imported function, and is used as any other. Ownership,
 * threads and errors are those of the compiler and of the assembler ---- */

KEEL_API keel_symbol keel_import_subprim(keel_compiler *compiler, const char *name, keel_sig sig,
                                         keel_subprim_form form);
KEEL_API keel_symbol keel_asm_import_subprim(keel_asm *a, const char *name, const char *signature,
                                             keel_subprim_form form);

/* ---- The table. One thread adds to it at a time, while any may run its routines ---- */

typedef struct keel_subprims keel_subprims;

enum {
    KEEL_MAX_SUBPRIMS = 4096
};

/* All zeros is a valid choice. */
typedef struct keel_subprims_options {
    /* The VM's other imports, which take no slots. The array is copied, and its texts must outlive
     * the table. */
    const keel_binding *bindings;
    size_t binding_count;
    bool without_slots; /* leaves the machine's slots alone */
} keel_subprims_options;

/* Takes the machine's slots if it has any and they are free. `options` may be NULL. The caller
 * frees the table, and the heap must outlive it. NULL when memory runs out. */
KEEL_API keel_subprims *keel_subprims_new(keel_heap *heap, const keel_subprims_options *options,
                                          keel_error *error);

/* Frees the routines too. No code may call them afterwards. Accepts NULL. */
KEEL_API void keel_subprims_free(keel_subprims *table);

/* Each of these two gives a routine the next slot, if one is left, and copies its name. They fail
 * with KEEL_INVALID for a name that the table has or a missing signature, KEEL_LIMIT past
 * KEEL_MAX_SUBPRIMS, or KEEL_NO_MEMORY, and leave the table as it was. */
KEEL_API keel_status keel_subprims_add_c(keel_subprims *table, const keel_binding *function,
                                         keel_error *error);

/* Places an object, or fails, as keel_heap_place would with the table's bindings so far. `function`
 * is its routine. If the object does not fit a slot, the slot leads to it. */
KEEL_API keel_status keel_subprims_add_object(keel_subprims *table, const char *name,
                                              const keel_object *object, keel_symbol function,
                                              keel_error *error);

/* The options' bindings and then the routines, for placing code and for loading images. The array
 * lasts until the next routine is added. */
KEEL_API const keel_binding *keel_subprims_bindings(const keel_subprims *table, size_t *count);

/* Where a call of the routine goes, or 0 if there is none of this name. */
KEEL_API keel_addr keel_subprims_address(const keel_subprims *table, const char *name);

/* Whether the table got the machine's slots. */
KEEL_API bool keel_subprims_has_slots(const keel_subprims *table);

KEEL_END_DECLS

#endif
