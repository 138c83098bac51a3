/* A port's rules, for every operation and type, as the assembler and the tiers use them. */
#ifndef KEEL_EMIT_RULES_H
#define KEEL_EMIT_RULES_H

#include <keel/port.h>

/* `rules` is zeroed. Each rule that a port must have is then there, if only to fail. */
void keel_rules_init(keel_rules *rules, const keel_target *target, keel_features features);

/* The types for which `op` has a rule, a bit for each. */
uint8_t keel_rules_types(const keel_rules *rules, keel_op op);

KEEL_INLINE bool keel_touches_floats(keel_op op, keel_type type)
{
    return type < KEEL_TYPE_COUNT &&
           (keel_type_is_float(type) || keel_type_is_float(keel_ops[op].results[type]));
}

/* ---- The encoding of a rule that shared code makes ---- */

KEEL_INLINE uint32_t keel_encode_op(keel_op op, keel_type type)
{
    return (uint32_t)op << 8 | type;
}

KEEL_INLINE keel_op keel_encoded_op(uint32_t encoding)
{
    return (keel_op)(encoding >> 8 & UINT8_MAX);
}

KEEL_INLINE keel_type keel_encoded_type(uint32_t encoding)
{
    return (keel_type)(encoding & UINT8_MAX);
}

/* ---- For a target that has odd NaNs ---- */

/* Whether the machine chooses the bits of a NaN that `op` makes from floats. */
KEEL_INLINE bool keel_makes_nans(keel_op op)
{
    return op <= KEEL_OP_MUL || (op >= KEEL_OP_FDIV && op <= KEEL_OP_FMAX) ||
           (op >= KEEL_OP_SQRT && op <= KEEL_OP_NEAREST) || op == KEEL_OP_PROMOTE ||
           op == KEEL_OP_DEMOTE;
}

/* Makes any NaN in `reg` the default one, which is right whatever the operands were. */
void keel_emit_fix_nan(keel_buffer *b, keel_type type, keel_reg reg);

/* Makes each rule that needs it end with that. */
void keel_rules_fix_nans(keel_rules *rules);

/* ---- Using rules ---- */

/* The features among `features` that the machine has names for. */
KEEL_INLINE keel_features keel_known_features(const keel_machine *machine, keel_features features)
{
    return machine->feature_count < 64 ? features & (KEEL_BIT(machine->feature_count) - 1)
                                       : features;
}

KEEL_INLINE const keel_reg_class *keel_class_of(const keel_target *target, keel_type type)
{
    return &target->classes[target->class_of[type]];
}

KEEL_INLINE keel_reg keel_word_scratch(const keel_target *target)
{
    return keel_class_of(target, KEEL_PTR)->scratch;
}

KEEL_INLINE void keel_emit_unary(keel_buffer *b, const keel_rule *rule, keel_reg rd, keel_reg ra)
{
    rule->regs(b, rule->encoding, rd, ra, ra);
}

/* Moves whatever `ra` holds. */
KEEL_INLINE void keel_emit_move(keel_buffer *b, const keel_rules *rules, keel_reg rd, keel_reg ra)
{
    keel_emit_unary(b, &rules->of[KEEL_OP_COPY][rules->widest_of_reg[ra]], rd, ra);
}

KEEL_INLINE void keel_emit_transfer(keel_buffer *b, const keel_rule *rule, keel_reg reg,
                                    keel_address at)
{
    rule->access(b, rule->encoding, reg, at);
}

#endif
