/* The assembler's operations and jumps that are not inline: checks each, and hands it to the port.
 */
#include "emit/asm.h"

enum {
    MAX_TABLE_SIZE = 1 << 24
};

/* ---- Operations ---- */

KEEL_INLINE void load_constant(keel_asm *a, keel_type type, keel_reg rd, int64_t bits)
{
    type = a->head.rules.machine_types[type];
    a->target->constant(&a->head.buffer, type, rd, keel_immediate(type, bits));
}

void keel_asm_const(keel_asm *a, keel_type type, keel_reg rd, int64_t bits)
{
    if (KEEL_LIKELY(keel_asm_can_hold(a, type, rd, rd, rd)))
        load_constant(a, type, rd, bits);
    else
        keel_asm_refuse(a, "const", keel_asm_misfit(a, type));
}

keel_reg keel_asm_scratch_const(keel_asm *a, keel_type type, int64_t bits)
{
    const keel_reg scratch = keel_class_of(a->target, type)->scratch;
    load_constant(a, type, scratch, bits);
    return scratch;
}

void keel_asm_unary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra)
{
    if (KEEL_LIKELY(keel_asm_has_rule(a, KEEL_FAMILY_UNARY, op, type) &&
                    keel_asm_can_hold(a, type, ra, ra, ra) &&
                    keel_asm_can_hold(a, keel_ops[op].results[type], rd, rd, rd)))
        keel_emit_unary(&a->head.buffer, &a->head.rules.of[op][type], rd, ra);
    else
        keel_asm_refuse_op(a, KEEL_FAMILY_UNARY, op, type);
}

void keel_asm_load_address(keel_asm *a, keel_reg rd, keel_address address)
{
    if (keel_asm_require(a,
                         keel_asm_can_hold(a, KEEL_PTR, rd, rd, rd) &&
                             keel_asm_address_types(&a->head, address),
                         "load_address", KEEL_BAD_ADDRESS))
        a->target->address(&a->head.buffer, a->head.rules.machine_types[KEEL_PTR], rd, address);
}

void keel_asm_symbol_address(keel_asm *a, keel_reg rd, keel_symbol symbol)
{
    if (keel_asm_require_word(a, rd, "symbol_address") &&
        keel_asm_require_symbol(a, symbol, "symbol_address"))
        a->target->symbol_address(&a->head.buffer, rd, keel_unit_callee(&a->unit, symbol));
}

void keel_asm_compare(keel_asm *a, keel_cond cond, keel_type type, keel_reg rd, keel_reg ra,
                      keel_reg rb)
{
    if (keel_asm_suits(&a->head, a->head.cond_types[cond], type, ra, rb, rb) &&
        keel_asm_can_hold(a, KEEL_I32, rd, rd, rd))
        a->target->compare(&a->head.buffer,
                           (keel_test){cond, a->head.rules.machine_types[type], ra, rb, 0}, rd);
    else
        keel_asm_refuse_test(a, "compare", cond, type);
}

void keel_asm_select(keel_asm *a, keel_type type, keel_reg rd, keel_reg test, keel_reg then,
                     keel_reg otherwise)
{
    if (keel_asm_can_hold(a, type, rd, then, otherwise) &&
        keel_asm_can_hold(a, KEEL_I32, test, test, test))
        a->target->select(&a->head.buffer, (keel_test){KEEL_NE, KEEL_I32, test, KEEL_NO_REG, 0},
                          a->head.rules.machine_types[type],
                          (const keel_reg[]){rd, then, otherwise});
    else
        keel_asm_refuse(a, "select", keel_asm_misfit(a, type));
}

/* ---- Control ---- */

void keel_asm_label_address(keel_asm *a, keel_reg rd, keel_label label)
{
    if (keel_asm_require_word(a, rd, "label_address") &&
        keel_asm_require_label(a, label, "label_address"))
        a->target->label_address(&a->head.buffer, rd, label);
}

void keel_asm_jump(keel_asm *a, keel_label target)
{
    if (keel_asm_require_label(a, target, "jump"))
        a->target->jump(&a->head.buffer, target);
}

void keel_asm_jump_reg(keel_asm *a, keel_reg target)
{
    if (keel_asm_require_word(a, target, "jump_reg"))
        a->target->tail_call(&a->head.buffer, NULL, 0, (keel_callee){.reg = target});
}

void keel_asm_jump_symbol(keel_asm *a, keel_symbol target)
{
    if (keel_asm_require_symbol(a, target, "jump_symbol"))
        a->target->tail_call(&a->head.buffer, NULL, 0, keel_unit_callee(&a->unit, target));
}

void keel_asm_jump_table(keel_asm *a, keel_reg index, const keel_label *targets, uint32_t count)
{
    if (!keel_asm_require(a, keel_asm_can_hold(a, KEEL_I32, index, index, index), "jump_table",
                          KEEL_BAD_REGISTER) ||
        !keel_asm_require(a, count - 1 < MAX_TABLE_SIZE, "jump_table",
                          "it needs 1 to 2^24 targets"))
        return;
    for (uint32_t i = 0; i < count; i++)
        if (!keel_asm_require_label(a, targets[i], "jump_table"))
            return;
    keel_emit_unary(&a->head.buffer, &a->head.rules.of[KEEL_OP_WRAP][KEEL_I32], index, index);
    a->target->jump_table(&a->head.buffer, index, targets, count);
}

void keel_asm_trap(keel_asm *a, keel_cause cause)
{
    if (keel_asm_require(a, a->is_open && cause != KEEL_TRAP_NONE, "trap", "the cause is 0"))
        a->target->trap(&a->head.buffer, cause);
}
