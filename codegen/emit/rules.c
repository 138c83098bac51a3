/* Asks a port for its rules, putting ptr and ref in terms of the machine's own integers. */
#include "emit/rules.h"

#include "ir/eval.h"

static bool may_trap(keel_op op)
{
    return (op >= KEEL_OP_SDIV && op <= KEEL_OP_UREM) ||
           (op >= KEEL_OP_TO_S32 && op <= KEEL_OP_TO_U64);
}

static keel_op machine_op(keel_op op, keel_type type, keel_type word)
{
    if (op == KEEL_OP_BITCAST && type >= KEEL_PTR)
        return KEEL_OP_COPY;
    if (op == KEEL_OP_S_TO_PTR || op == KEEL_OP_U_TO_PTR) {
        if (word == KEEL_I32)
            return KEEL_OP_WRAP;
        op = op == KEEL_OP_S_TO_PTR ? KEEL_OP_S_TO_I64 : KEEL_OP_U_TO_I64;
    }
    const bool is_wide = type == KEEL_I64 || (type == KEEL_PTR && word == KEEL_I64);
    return (op == KEEL_OP_S_TO_I64 || op == KEEL_OP_U_TO_I64) && is_wide ? KEEL_OP_COPY : op;
}

/* Whether the machine could have `op` on `type`, both in its own terms. */
static bool suits_word(keel_op op, keel_type type, keel_type word)
{
    return word == KEEL_I64 ? op < KEEL_OP_FIRST_HALF
                            : type != KEEL_I64 && keel_ops[op].results[type] != KEEL_I64;
}

void keel_rules_init(keel_rules *rules, const keel_target *target, keel_features features)
{
    const keel_type word = target->machine->word_size == 8 ? KEEL_I64 : KEEL_I32;
    for (uint8_t group = 0; group < target->class_count; group++) {
        const keel_reg_class *members = &target->classes[group];
        KEEL_EACH_BIT(reg, members->allocatable | KEEL_BIT(members->scratch)) {
            rules->class_of_reg[reg] = group;
            rules->widest_of_reg[reg] = members->widest;
        }
    }
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        rules->machine_types[type] = type >= KEEL_PTR ? word : type;
        for (keel_op op = 0; op < KEEL_OP_COUNT; op++) {
            const keel_op asked = machine_op(op, type, word);
            if (keel_has_bit(keel_ops[op].types, type) && !may_trap(op) &&
                suits_word(asked, rules->machine_types[type], word))
                rules->of[op][type] = target->rule(asked, rules->machine_types[type], features);
        }
    }
    static const keel_op moves[] = {KEEL_OP_COPY, KEEL_OP_LOAD, KEEL_OP_STORE};
    rules->machine_types[KEEL_PAR] = KEEL_PAR;
    for (size_t i = 0; target->parallel && i < KEEL_COUNT(moves); i++)
        rules->of[moves[i]][KEEL_PAR] = target->rule(moves[i], KEEL_PAR, features);
}

void keel_emit_fix_nan(keel_buffer *b, keel_type type, keel_reg reg)
{
    const keel_label is_number = keel_buffer_label(b);
    b->target->branch(b, (keel_test){KEEL_EQ, type, reg, reg, 0}, is_number);
    b->target->constant(b, type, reg, (int64_t)keel_eval_default_nan(type));
    keel_buffer_bind(b, is_number);
}

/* The encoding is the operation, and below it three bits of type. */
static void operate_and_fix_nan(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                keel_reg rb)
{
    const keel_op op = (keel_op)(encoding >> 3);
    const keel_type type = (keel_type)(encoding & 7U);
    const keel_rule rule = b->target->rule(op, type, b->features);
    rule.regs(b, rule.encoding, rd, ra, rb);
    keel_emit_fix_nan(b, keel_ops[op].results[type], rd);
}

void keel_rules_fix_nans(keel_rules *rules)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_F32; type <= KEEL_F64 && keel_makes_nans(op); type++) {
            keel_rule *rule = &rules->of[op][type];
            if (rule->regs)
                *rule = (keel_rule){.regs = operate_and_fix_nan,
                                    .clobbers = rule->clobbers,
                                    .encoding = (uint32_t)op << 3 | type};
        }
}

uint8_t keel_rules_types(const keel_rules *rules, keel_op op)
{
    uint32_t types = 0;
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        types |= rules->of[op][type].regs ? 1U << type : 0;
    return (uint8_t)types;
}
