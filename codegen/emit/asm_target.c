/* What a target offers the assembler: its operations, and its registers by role. */
#include "emit/asm.h"
#include "emit/partial.h"

/* None, if the target lacks the type. */
static keel_regs regs_for(const keel_asm *a, keel_type type)
{
    return keel_asm_supports(a, KEEL_OP_COPY, type) ? keel_class_of(a->target, type)->allocatable
                                                    : 0;
}

void keel_asm_learn_target(keel_asm *a)
{
    for (keel_op op = 0; op < KEEL_OP_FIRST_HALF; op++) {
        uint8_t *types = &a->head.op_types[keel_family_of(op)][op];
        *types = keel_rules_types(&a->head.rules, op);
        for (keel_type type = KEEL_I32; !keel_has_floats(a->target) && type < KEEL_TYPE_COUNT;
             type++)
            *types &= (uint8_t) ~(keel_touches_floats(op, type) << type);
    }
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++)
        a->head.cond_types[cond] = keel_conds[cond].types;
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        KEEL_EACH_BIT(reg, regs_for(a, type))
            a->head.reg_types[reg] |= (uint8_t)KEEL_BIT(type);
    }
    KEEL_EACH_BIT(reg, regs_for(a, KEEL_PTR))
        a->head.base_types[reg] = a->head.index_types[reg] = UINT8_MAX;
    a->head.base_types[a->target->sp] = a->head.index_types[KEEL_NO_REG] = UINT8_MAX;
}

bool keel_asm_supports(const keel_asm *a, keel_op op, keel_type type)
{
    return op < KEEL_OP_COUNT && keel_asm_has_rule(a, keel_family_of(op), op, type);
}

static keel_reg nth_of_set(keel_regs set, uint32_t index)
{
    KEEL_EACH_BIT(reg, set)
        if (index-- == 0)
            return (keel_reg)reg;
    return KEEL_NO_REG;
}

/* A foreign register is not the program's to use. */
static keel_reg nth_of_list(const keel_asm *a, const keel_reg_list *list, keel_type type,
                            uint32_t index)
{
    return index < list->count && keel_has_bit(regs_for(a, type), list->regs[index])
               ? list->regs[index]
               : KEEL_NO_REG;
}

keel_reg keel_asm_reg(const keel_asm *a, keel_role role, keel_type type, uint32_t index)
{
    if (!regs_for(a, type))
        return KEEL_NO_REG;
    const keel_convention *c = &a->target->conventions[KEEL_CONV_C];
    switch (role) {
    case KEEL_ROLE_TEMPORARY:
        return nth_of_set(regs_for(a, type) & ~c->preserved & ~a->pins, index);
    case KEEL_ROLE_SAVED:
        return nth_of_set(regs_for(a, type) & c->preserved & ~a->pins, index);
    case KEEL_ROLE_ARGUMENT:
        /* Where two f32s share a register, the place of any but the first depends on the rest. */
        if (type == KEEL_F32 && index > 0 && c->upper_halves.count)
            return KEEL_NO_REG;
        /* So does a float's, where the classes are not counted apart. */
        if (keel_type_is_float(type) && c->placing != KEEL_PLACE_BY_CLASS)
            return KEEL_NO_REG;
        return nth_of_list(a, &c->args[a->target->class_of[type]], type, index);
    case KEEL_ROLE_RESULT:
        return nth_of_list(a, keel_result_regs(a->target, c, type), type, index);
    case KEEL_ROLE_STACK:
        return nth_of_set(KEEL_BIT(a->target->sp), index);
    case KEEL_ROLE_PIN:
        return index < a->pin_count ? nth_of_list(a, &a->target->pins, type, index) : KEEL_NO_REG;
    }
    return KEEL_NO_REG;
}

keel_regs keel_asm_all_saved(const keel_asm *a)
{
    return a->target->conventions[KEEL_CONV_C].preserved;
}

void keel_asm_use_pins(keel_asm *a, uint32_t count)
{
    const keel_reg_list *pins = &a->target->pins;
    if (count > pins->count) {
        keel_fail_first(&a->unit.error, KEEL_LIMIT, "%u pins, but there can be %u at most", count,
                        pins->count);
    } else if (a->is_open || a->unit.tables[KEEL_TABLE_FUNCTIONS].count) {
        keel_fail_first(&a->unit.error, KEEL_INVALID, "use_pins: it comes after a function");
    } else {
        a->pin_count = count;
        a->pins = 0;
        for (uint32_t i = 0; i < count; i++)
            a->pins |= KEEL_BIT(pins->regs[i]);
    }
}
