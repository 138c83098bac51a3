/* The state of the portable assembler, and the checks that its files share. */
#ifndef KEEL_EMIT_ASM_H
#define KEEL_EMIT_ASM_H

#include <keel/asm.h>

#include "emit/convention.h"
#include "emit/unit.h"

struct keel_asm {
    keel_asm_head head;
    const keel_target *target;
    bool is_open;
    keel_symbol function;
    const keel_frame *frame; /* one of the next two */
    keel_frame no_frame;
    keel_frame own_frame;
    uint32_t prologue_bytes; /* of own_frame */
    keel_unit unit;
    KEEL_ARRAY(keel_type) types; /* these two are of the signature that was read last */
    KEEL_ARRAY(keel_location) locations;
};

#define KEEL_BAD_REGISTER "a register does not exist, is reserved or has the wrong class"
#define KEEL_NOT_C "the assembler has only the C convention"
#define KEEL_BAD_LABEL "the label is not one of this function's"

/* Records "function: what: why", or that no function is open. */
KEEL_COLD void keel_asm_refuse(keel_asm *a, const char *what, const char *why);

/* Passes on `fine`, and refuses the operation if it is false. */
KEEL_INLINE bool keel_asm_require(keel_asm *a, bool fine, const char *what, const char *why)
{
    if (KEEL_UNLIKELY(!fine))
        keel_asm_refuse(a, what, why);
    return fine;
}

KEEL_INLINE bool keel_asm_require_symbol(keel_asm *a, keel_symbol symbol, const char *what)
{
    return keel_asm_require(a, symbol.index < a->unit.symbols.count, what,
                            "the symbol is not declared");
}

/* What a frame keeps below the program's locals, to lend to each callee. */
KEEL_INLINE uint32_t keel_asm_home_bytes(const keel_asm *a)
{
    return (uint32_t)keel_align_up(a->target->conventions[KEEL_CONV_C].home_bytes,
                                   a->target->machine->stack_alignment);
}

KEEL_INLINE uint32_t keel_asm_bytes_so_far(const keel_asm *a)
{
    return keel_buffer_mark(&a->head.buffer, a->head.buffer.cursor).offset;
}

KEEL_INLINE bool keel_asm_can_hold(const keel_asm *a, keel_type type, keel_reg r0, keel_reg r1,
                                   keel_reg r2)
{
    return keel_asm_suits(&a->head, UINT8_MAX, type, r0, r1, r2);
}

/* Why registers cannot hold `type`. */
KEEL_COLD const char *keel_asm_misfit(const keel_asm *a, keel_type type);

#endif
