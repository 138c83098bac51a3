/* Where a signature has its values, for the files of the assembler that pass them. */
#ifndef KEEL_EMIT_ASM_PLANS_H
#define KEEL_EMIT_ASM_PLANS_H

#include "emit/convention.h"

#include <keel/asm.h>

enum {
    KEEL_CALLEE_PLANS = 16 /* that an assembler keeps */
};

/* A keel_parts, with the program's registers. */
typedef struct keel_asm_parts {
    const keel_type *types;
    const keel_location *locations;
    const keel_reg *regs;
    uint32_t count;
    bool needs_finishing; /* as its plan's `passing` */
} keel_asm_parts;

typedef struct keel_asm_plan {
    keel_signature signature;
    keel_asm_parts params;
    keel_asm_parts results;
    keel_passing passing;
} keel_asm_plan;

typedef struct keel_asm_kept_plan {
    const char *text; /* of its signature; NULL if it holds no plan */
    keel_asm_plan plan;
    keel_bytes memory; /* for all that those point to */
} keel_asm_kept_plan;

/* The plan of a callee, or of the open function. Each lasts until the next of its kind is made.
 * False after refusing `what`. */
bool keel_asm_make_plan(keel_asm *a, const char *what, const char *text, keel_asm_plan *p);
bool keel_asm_make_own_plan(keel_asm *a, const char *what, keel_asm_plan *p);

KEEL_INLINE keel_parts keel_asm_placed(const keel_asm_parts *list)
{
    return (keel_parts){list->types, list->locations, list->count};
}

#endif
