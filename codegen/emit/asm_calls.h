/* Where a signature has its values, for the files of the assembler that pass them. */
#ifndef KEEL_EMIT_ASM_CALLS_H
#define KEEL_EMIT_ASM_CALLS_H

#include "emit/asm.h"

/* A keel_parts, with the program's registers. */
typedef struct keel_asm_parts {
    const keel_type *types;
    const keel_location *locations;
    const keel_reg *regs;
    uint32_t count;
} keel_asm_parts;

/* It lasts until the next is made. */
typedef struct keel_asm_plan {
    keel_signature signature;
    keel_asm_parts params;
    keel_asm_parts results;
    keel_passing passing;
} keel_asm_plan;

/* False after refusing `what`. */
bool keel_asm_make_plan(keel_asm *a, const char *what, const char *text, keel_asm_plan *p);
bool keel_asm_make_own_plan(keel_asm *a, const char *what, keel_asm_plan *p);

KEEL_INLINE keel_parts keel_asm_placed(const keel_asm_parts *list)
{
    return (keel_parts){list->types, list->locations, list->count};
}

KEEL_INLINE const char *keel_asm_signature_of(const keel_asm *a, keel_symbol symbol)
{
    return keel_unit_string(&a->unit, a->unit.symbols.items[symbol.index].signature);
}

/* Makes the call, and notes its return address. Before it, sp is `room` below the frame's; the
 * callee raises it by `pops`. `returned` is a label to bind there, or 0. */
void keel_asm_transfer_control(keel_asm *a, keel_callee callee, uint32_t room, uint32_t pops,
                               keel_label returned);

#endif
