/* Asks a port for its rules, putting ptr and ref in terms of the machine's own integers. */
#include "emit/rules.h"

#include "emit/partial.h"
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

/* Whether shared code has no way to make `op` from others. See the list in keel/port.h. */
static bool is_basic(keel_op op, keel_type type)
{
    switch (op) {
    case KEEL_OP_ADD ... KEEL_OP_SSHR:
    case KEEL_OP_COPY:
    case KEEL_OP_NOT:
    case KEEL_OP_WRAP ... KEEL_OP_U_TO_I64:
    case KEEL_OP_S_TO_F32:
    case KEEL_OP_S_TO_F64:
    case KEEL_OP_PROMOTE:
    case KEEL_OP_DEMOTE:
    case KEEL_OP_BITCAST ... KEEL_OP_STORE32:
    case KEEL_OP_RAW_TO_S32:
    case KEEL_OP_RAW_TO_S64:
    case KEEL_OP_JOIN_F64 ... KEEL_OP_HIGH_OF_F64:
        return true;
    default:
        return op == KEEL_OP_NEG && !keel_type_is_float(type);
    }
}

static keel_type word_of(const keel_target *target)
{
    return target->machine->word_size == 8 ? KEEL_I64 : KEEL_I32;
}

static bool is_move(keel_op op)
{
    return op == KEEL_OP_COPY || op == KEEL_OP_LOAD || op == KEEL_OP_STORE;
}

bool keel_rule_is_required(const keel_target *target, keel_op op, keel_type type)
{
    if (type == KEEL_PAR)
        return target->parallel && is_move(op);
    const keel_type word = word_of(target);
    return op < KEEL_OP_COUNT && type < KEEL_PTR && keel_has_bit(keel_ops[op].types, type) &&
           machine_op(op, type, word) == op && suits_word(op, type, word) && is_basic(op, type) &&
           (keel_has_floats(target) || !keel_touches_floats(op, type));
}

/* A basic rule that the port lacks is one that fails, so nothing else need test for it. */
KEEL_INLINE keel_rule ask(keel_rules *rules, const keel_target *target, keel_op op, keel_type type,
                          keel_features features)
{
    const bool may_have =
        target->rule && (keel_has_floats(target) || !keel_touches_floats(op, type));
    const keel_rule rule = may_have ? target->rule(op, type, features) : (keel_rule){0};
    if (rule.regs || !is_basic(op, type))
        return rule;
    rules->lacks_float_rules |= keel_touches_floats(op, type);
    return keel_failing_rule(op, type);
}

/* The rules that pass a carry are of use only if there are all four. */
static void check_carries(keel_rules *rules)
{
    bool has_all = true;
    for (keel_op op = KEEL_OP_ADD_LOW; op <= KEEL_OP_SUB_HIGH; op++)
        has_all &= rules->of[op][KEEL_I32].regs != NULL;
    for (keel_op op = KEEL_OP_ADD_LOW; !has_all && op <= KEEL_OP_SUB_HIGH; op++)
        rules->of[op][KEEL_I32] = (keel_rule){0};
}

void keel_rules_init(keel_rules *rules, const keel_target *target, keel_features features)
{
    const keel_type word = word_of(target);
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
                rules->of[op][type] =
                    ask(rules, target, asked, rules->machine_types[type], features);
        }
    }
    check_carries(rules);
    rules->machine_types[KEEL_PAR] = KEEL_PAR;
    for (keel_op op = 0; target->parallel && op < KEEL_OP_COUNT; op++)
        if (is_move(op))
            rules->of[op][KEEL_PAR] = ask(rules, target, op, KEEL_PAR, features);
}

void keel_emit_fix_nan(keel_buffer *b, keel_type type, keel_reg reg)
{
    const keel_label is_number = keel_buffer_label(b);
    b->target->branch(b, (keel_test){KEEL_EQ, type, reg, reg, 0}, is_number);
    b->target->constant(b, type, reg, (int64_t)keel_eval_default_nan(type));
    keel_buffer_bind(b, is_number);
}

static void operate_and_fix_nan(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                keel_reg rb)
{
    const keel_op op = keel_encoded_op(encoding);
    const keel_type type = keel_encoded_type(encoding);
    const keel_rule rule = b->target->rule(op, type, b->features);
    rule.regs(b, rule.encoding, rd, ra, rb);
    keel_emit_fix_nan(b, keel_ops[op].results[type], rd);
}

void keel_rules_fix_nans(keel_rules *rules)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_F32; type <= KEEL_F64 && keel_makes_nans(op); type++) {
            keel_rule *rule = &rules->of[op][type];
            if (rule->regs && rule->regs != keel_failing_rule(op, type).regs)
                *rule = (keel_rule){.regs = operate_and_fix_nan,
                                    .clobbers = rule->clobbers,
                                    .encoding = keel_encode_op(op, type)};
        }
}

uint8_t keel_rules_types(const keel_rules *rules, keel_op op)
{
    uint32_t types = 0;
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        types |= rules->of[op][type].regs ? 1U << type : 0;
    return (uint8_t)types;
}
