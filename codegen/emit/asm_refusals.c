/* Says why the assembler refuses a call. */
#include "emit/asm.h"
#include "emit/partial.h"

void keel_asm_refuse(keel_asm *a, const char *what, const char *why)
{
    if (!a->is_open)
        keel_fail_first(&a->unit.error, KEEL_INVALID, "%s: no function is open", what);
    else
        keel_fail_first(&a->unit.error, KEEL_INVALID, "%s: %s: %s",
                        keel_unit_string(&a->unit, a->unit.symbols.items[a->function.index].name),
                        what, why);
}

static void refuse_if_no_floats(keel_asm *a, keel_op op, keel_type type)
{
    if (op < KEEL_OP_COUNT && keel_touches_floats(op, type) && !keel_has_floats(a->target))
        keel_buffer_lacks_floats(&a->head.buffer);
}

void keel_asm_refuse_op(keel_asm *a, keel_family wanted, keel_op op, keel_type type)
{
    refuse_if_no_floats(a, op, type);
    if (op >= KEEL_OP_COUNT || keel_family_of(op) != wanted)
        keel_asm_refuse(a, op < KEEL_OP_COUNT ? keel_ops[op].name : "operation",
                        "not one for this call");
    else if (!keel_asm_has_rule(a, wanted, op, type))
        keel_asm_refuse(a, keel_ops[op].name, "the target does not have it for this type");
    else
        keel_asm_refuse(a, keel_ops[op].name,
                        wanted < KEEL_FAMILY_LOAD ? KEEL_BAD_REGISTER : KEEL_BAD_ADDRESS);
}

const char *keel_asm_misfit(keel_asm *a, keel_type type)
{
    refuse_if_no_floats(a, KEEL_OP_COPY, type);
    if (type == KEEL_VOID || type >= KEEL_TYPE_COUNT)
        return "no value has this type";
    return keel_asm_supports(a, KEEL_OP_COPY, type) ? KEEL_BAD_REGISTER
                                                    : "the target has no registers for this type";
}

void keel_asm_refuse_test(keel_asm *a, const char *what, keel_cond cond, keel_type type)
{
    const bool applies = type < KEEL_TYPE_COUNT && keel_has_bit(a->head.cond_types[cond], type);
    keel_asm_refuse(
        a, what, applies ? keel_asm_misfit(a, type) : "the condition does not apply to this type");
}

void keel_asm_refuse_branch(keel_asm *a, keel_cond cond, keel_type type, keel_label target)
{
    if (keel_asm_has_label(&a->head, target))
        keel_asm_refuse_test(a, "branch", cond, type);
    else
        keel_asm_refuse(a, "branch", KEEL_BAD_LABEL);
}

void keel_asm_refuse_bind(keel_asm *a, keel_label label)
{
    keel_asm_refuse(a, "bind",
                    keel_asm_has_label(&a->head, label) ? "the label is bound already"
                                                        : KEEL_BAD_LABEL);
}
