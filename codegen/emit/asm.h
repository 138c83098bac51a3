/* The state of the portable assembler, and the checks that its files share. */
#ifndef KEEL_EMIT_ASM_H
#define KEEL_EMIT_ASM_H

#include <keel/asm_vm.h>

#include "emit/annotations.h"
#include "emit/asm_plans.h"
#include "emit/rules.h"

/* What only some functions have. */
typedef struct keel_asm_extras {
    uint32_t flags; /* keel_function_flags */
    keel_conv conv;
    bool has_entered;         /* own_frame is this function's, even while an entry has none */
    uint32_t entry_start;     /* the offset of the latest entry */
    uint32_t first_bare_trap; /* the traps from this one on came with no frame */
    uint32_t map;             /* encoded */
    keel_address anchor;      /* of the next call, unless its base is KEEL_NO_REG */
} keel_asm_extras;

struct keel_asm {
    keel_asm_head head;
    const keel_target *target;
    bool is_open;
    bool has_extras; /* if not, `extras` and `no_frame` are as they are for a plain C function */
    keel_symbol function;
    const keel_frame *frame; /* one of the next two */
    keel_frame no_frame;
    keel_frame own_frame;
    uint32_t prologue_end; /* the offset after the latest keel_asm_enter */
    keel_unit unit;
    KEEL_ARRAY(keel_symbol) exports;
    keel_asm_extras extras;
    uint32_t planned_signature; /* where the text of plans[0] is in the strings, or 0 */
    uint32_t pin_count;
    keel_regs pins;
    keel_asm_kept_plan plans[1 + KEEL_CALLEE_PLANS]; /* the open function's comes first */
    keel_target completed;                           /* `target`, if the port lacks hooks */
};

#define KEEL_BAD_REGISTER "a register does not exist, is reserved or has the wrong class"
#define KEEL_BAD_ADDRESS "a bad register or address"
#define KEEL_BAD_LABEL "the label is not one of this function's"

/* Records "function: what: why", or that no function is open. */
KEEL_COLD void keel_asm_refuse(keel_asm *a, const char *what, const char *why);

KEEL_COLD void keel_asm_refuse_test(keel_asm *a, const char *what, keel_cond cond, keel_type type);

/* Fills in the tables that check each operation. */
void keel_asm_learn_target(keel_asm *a);

KEEL_INLINE bool keel_asm_has_rule(const keel_asm *a, keel_family wanted, keel_op op,
                                   keel_type type)
{
    return type < KEEL_TYPE_COUNT && keel_has_bit(a->head.op_types[wanted][op], type);
}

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

/* Why registers cannot hold `type`. If the port has no floating point, that is the error. */
KEEL_COLD const char *keel_asm_misfit(keel_asm *a, keel_type type);

KEEL_INLINE bool keel_asm_require_word(keel_asm *a, keel_reg reg, const char *what)
{
    return keel_asm_require(a, keel_asm_can_hold(a, KEEL_PTR, reg, reg, reg), what,
                            KEEL_BAD_REGISTER);
}

KEEL_INLINE bool keel_asm_require_label(keel_asm *a, keel_label label, const char *what)
{
    return keel_asm_require(a, keel_asm_has_label(&a->head, label), what, KEEL_BAD_LABEL);
}

KEEL_INLINE bool keel_asm_require_frame(keel_asm *a, const char *what)
{
    return keel_asm_require(a, a->is_open && a->frame->calls, what,
                            "keel_asm_enter must come first");
}

/* For writing. */
KEEL_INLINE keel_asm_extras *keel_asm_extras_of(keel_asm *a)
{
    a->has_extras = true;
    return &a->extras;
}

KEEL_INLINE const keel_convention *keel_asm_convention(const keel_asm *a)
{
    return &a->target->conventions[a->extras.conv];
}

KEEL_INLINE void keel_asm_move_sp(keel_asm *a, int32_t bytes)
{
    const keel_reg sp = a->target->sp;
    if (bytes)
        a->target->address(&a->head.buffer, a->head.rules.machine_types[KEEL_PTR], sp,
                           keel_at(sp, bytes));
}

/* A load or a store at `offset` from sp, with no check. */
KEEL_INLINE void keel_asm_on_stack(keel_asm *a, keel_op op, keel_type type, keel_reg reg,
                                   int32_t offset)
{
    keel_emit_transfer(&a->head.buffer, &a->head.rules.of[op][type], reg,
                       keel_at(a->target->sp, offset));
}

KEEL_INLINE const char *keel_asm_signature_of(const keel_asm *a, keel_symbol symbol)
{
    return keel_unit_string(&a->unit, a->unit.symbols.items[symbol.index].signature);
}

/* Makes the call, and notes its return address. Before it, sp is `room` below the frame's; the
 * callee raises it by `pops`. `returned` is a label to bind there, or 0. */
void keel_asm_transfer_control(keel_asm *a, keel_callee callee, uint32_t room, uint32_t pops,
                               keel_label returned);

/* Numbers and emits a live site that starts as the address of `symbol`. */
keel_site keel_asm_symbol_site(keel_asm *a, keel_reg rd, keel_symbol symbol);

/* Gives each exported function its stub, and forgets the exports. No function is open. */
KEEL_COLD void keel_asm_add_stubs(keel_asm *a);

/* Ends the open function, if there is one. */
void keel_asm_end_function(keel_asm *a);

#endif
