/* Compiled code as plain records, which is how the code generator and the loader meet. The
 * calls here keep nothing, and write only the caller's bytes, so any thread may make them. */
#ifndef KEEL_OBJECT_H
#define KEEL_OBJECT_H

#include <keel/error.h>
#include <keel/machine.h>

KEEL_BEGIN_DECLS

/* Something outside the object. Whoever places the object gives each import a cell, one aligned
 * word that holds its address, and code reaches the import only through that cell. */
typedef struct keel_import {
    const char *name;
    const char *signature; /* the canonical text, or "" for data */
} keel_import;

/* What the host offers under a name: a C function or data, or else an address on the target. */
typedef struct keel_binding {
    const char *name;
    const char *signature;  /* any spelling; NULL for data */
    void (*function)(void); /* NULL to bind `address` */
    keel_addr address;
} keel_binding;

/* A relocation's target when it is the object's own first byte. */
#define KEEL_RELOC_SELF UINT32_MAX

/* A call of a subprimitive is one whose kind has `use_slot`. Its target is the import, and its
 * addend is the offset of a stub in the object that jumps through the import's cell. */
typedef struct keel_reloc {
    uint32_t offset;
    uint32_t kind;   /* an index into the machine's reloc_kinds */
    uint32_t target; /* the index of the import whose cell it means, or KEEL_RELOC_SELF */
    int32_t addend;
} keel_reloc;

/* A position-independent side table. Only the module that owns the tag reads it. */
typedef struct keel_section {
    uint32_t tag;
    uint32_t size;
    const uint8_t *bytes;
} keel_section;

#define KEEL_TAG(a, b, c, d) \
    ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

/* Code that has no address yet. The same input gives the same object on every host. */
typedef struct keel_object {
    const keel_machine *machine;
    keel_features features; /* those that the code may use */
    bool interpreted;       /* the bytes are IR, and need no executable memory */
    uint32_t alignment;
    uint32_t size;
    uint32_t reloc_count;
    uint32_t import_count;
    uint32_t section_count;
    const uint8_t *bytes;
    const keel_reloc *relocs;
    const keel_import *imports;
    const keel_section *sections;
} keel_object;

/* It has no bytes if the object lacks it. */
KEEL_INLINE keel_section keel_object_section(const keel_object *object, uint32_t tag)
{
    for (uint32_t i = 0; i < object->section_count; i++)
        if (object->sections[i].tag == tag)
            return object->sections[i];
    const keel_section none = {0, 0, NULL};
    return none;
}

/* An object that has been given an address. */
typedef struct keel_placement {
    keel_addr address;
    keel_addr cells; /* of the imports, consecutive and in their order */
    uint32_t size;
    bool interpreted;
    uint32_t section_count;
    const keel_section *sections;
} keel_placement;

/* Copies the object's bytes to `to`, relocated to run at `address` with its cells at `cells`.
 * Fails with KEEL_LIMIT when a cell is out of reach, and KEEL_INVALID for a damaged relocation. */
KEEL_API keel_status keel_object_place(const keel_object *object, uint8_t *to, keel_addr address,
                                       keel_addr cells, keel_error *error);

/* Once the cells are filled: makes the placed object's calls of subprimitives name their slots,
 * where they have slots. The calls work without this, through the cells. */
KEEL_API void keel_object_use_slots(const keel_object *object, uint8_t *placed,
                                    const uint8_t *cells);

KEEL_END_DECLS

#endif
