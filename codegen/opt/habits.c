/* Works out, once for a target, what each operation asks of its operands and its result. */
#include "opt/graph.h"

enum {
    FIRST = 1 << 0,
    SECOND = 1 << 1,
    THIRD = 1 << 2,
    FOURTH = 1 << 3,
};

static opt_habit habit_of_operation(const keel_opt *o, keel_op op, const keel_rule *rule)
{
    switch (keel_ops[op].shape) {
    case KEEL_SHAPE_LOAD:
        return (opt_habit){0};
    case KEEL_SHAPE_STORE:
        return (opt_habit){.immediates = rule->store_imm ? THIRD : 0};
    case KEEL_SHAPE_UNARY:
        return (opt_habit){.clobbers = rule->clobbers, .shares = FIRST};
    default: {
        const bool commutes = keel_ops[op].shape == KEEL_SHAPE_COMMUTATIVE;
        return (opt_habit){.clobbers = rule->clobbers,
                           .immediates = rule->imm ? SECOND : 0,
                           .shares = commutes ? FIRST | SECOND : FIRST,
                           .shuns = !commutes && opt_has_rich_addresses(o) ? SECOND : 0,
                           .can_read_memory = rule->mem != NULL};
    }
    }
}

static opt_habit habit_of(const keel_opt *o, uint8_t op, keel_type type)
{
    if (op < KEEL_OP_COUNT)
        return habit_of_operation(o, (keel_op)op, &o->rules->of[op][type]);
    const bool tests_integers = opt_tests(op) && !keel_type_is_float(type);
    return (opt_habit){.immediates = op == OPT_SET_PIN ? FIRST
                                     : tests_integers  ? SECOND
                                                       : 0,
                       .shares = op == KEEL_INSN_SELECT ? THIRD | FOURTH : 0,
                       .shuns = op == KEEL_INSN_COMPARE ? FIRST | SECOND : 0};
}

void keel_opt_learn_habits(keel_opt *o)
{
    for (uint32_t op = 0; op < OPT_OPCODE_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            o->habits[op][type] = habit_of(o, (uint8_t)op, type);
}
