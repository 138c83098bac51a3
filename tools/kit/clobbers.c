/* An emitter changes its destination, and no other register that may hold a value. Each case fills
 * every register, runs one emitter, and looks at them all. */
#include "checks.h"
#include "operands.h"

enum {
    FAR_OFFSET = 0x1234568,
    TARGET_OFFSET = PROBE_MEMORY_SIZE - 16, /* past the registers' own words */
};

typedef struct scene {
    probe *p;
    keel_regs all;
    keel_reg base;    /* has the memory's address */
    keel_reg far;     /* and this, FAR_OFFSET less than TARGET_OFFSET in it */
    keel_regs unused; /* as operands */
} scene;

static uint64_t value_of(const scene *s, keel_reg reg)
{
    const probe *p = s->p;
    if (reg == s->base || reg == s->far)
        return keel_low_word(p->t->port->machine,
                             reg == s->base ? p->memory : p->memory + TARGET_OFFSET - FAR_OFFSET);
    return probe_pattern(p->t, probe_type_of(p->t, reg), reg);
}

static keel_reg highest(keel_regs regs)
{
    return (keel_reg)(63 - __builtin_clzll(regs));
}

static scene set_scene(probe *p, bool with_floats)
{
    const keel_regs words = probe_registers(p->t, false);
    scene s = {.p = p, .all = probe_registers(p->t, with_floats), .base = highest(words)};
    s.far = highest(words & ~KEEL_BIT(s.base));
    s.unused = s.all & ~KEEL_BIT(s.base) & ~KEEL_BIT(s.far);
    keel_asm_enter(p->a, keel_asm_all_saved(p->a) & s.all, 0);
    KEEL_EACH_BIT(reg, s.all)
        keel_asm_const(p->a, probe_type_of(p->t, (keel_reg)reg), (keel_reg)reg,
                       (int64_t)value_of(&s, (keel_reg)reg));
    return s;
}

/* A register for the type, which is no other operand if the machine has enough. */
static keel_reg operand(scene *s, keel_type type)
{
    const keel_target *port = s->p->t->port;
    const keel_regs members = port->classes[port->class_of[type]].allocatable;
    const keel_reg reg =
        (keel_reg)keel_lowest_bit(s->unused & members ? s->unused & members : members);
    s->unused &= ~KEEL_BIT(reg);
    return reg;
}

static void require_kept(const scene *s, keel_regs may_change)
{
    probe *p = s->p;
    const keel_regs kept = s->all & ~may_change;
    KEEL_EACH_BIT(reg, kept)
        keel_asm_store(p->a, KEEL_OP_STORE, probe_type_of(p->t, (keel_reg)reg), (keel_reg)reg,
                       keel_at(s->base, 8 * (int32_t)reg));
    keel_asm_ret(p->a);
    if (!probe_place(p))
        return;
    probe_call(p, 0, 0);
    KEEL_EACH_BIT(reg, kept) {
        const uint32_t size = keel_type_size(probe_type_of(p->t, (keel_reg)reg), p->word_size);
        const uint64_t expected = value_of(s, (keel_reg)reg);
        const uint64_t actual = probe_read(p, 8 * (uint32_t)reg, size);
        trial_require(p->t, actual == expected, "expected register %d to keep 0x%llx, got 0x%llx",
                      (int)reg, (unsigned long long)expected, (unsigned long long)actual);
    }
}

static probe *begin_rule(trial *t, keel_op op, keel_type type, keel_features features,
                         const char *what)
{
    probe *p = probe_begin(t, NULL, "%s on %s, with %s features: %s", keel_ops[op].name,
                           keel_type_name(type), features ? "all" : "no", what);
    trial_suspect(t, "the rule for `%s` on %s", keel_ops[op].name, keel_type_name(type));
    probe_retarget(p, t->target, features);
    return p;
}

static void try_rule(trial *t, keel_op op, keel_type type, keel_features features, bool has_imm)
{
    const keel_type result = keel_ops[op].results[type];
    probe *p =
        begin_rule(t, op, type, features,
                   has_imm ? "the other registers, given an immediate" : "the other registers");
    scene s = set_scene(p, keel_type_is_float(type) || keel_type_is_float(result));
    const keel_family family = keel_family_of(op);
    const keel_reg ra = operand(&s, type);
    if (family >= KEEL_FAMILY_LOAD) {
        if (family == KEEL_FAMILY_LOAD)
            keel_asm_load(p->a, op, type, ra, keel_at(s.far, FAR_OFFSET));
        else
            keel_asm_store(p->a, op, type, ra, keel_at(s.far, FAR_OFFSET));
        require_kept(&s, family == KEEL_FAMILY_LOAD ? KEEL_BIT(ra) : 0);
        return;
    }
    const keel_reg rd = operand(&s, result);
    if (family == KEEL_FAMILY_UNARY)
        keel_asm_unary(p->a, op, type, rd, ra);
    else if (has_imm)
        keel_asm_binary_imm(p->a, op, type, rd, ra, (int64_t)probe_pattern(t, type, 3));
    else
        keel_asm_binary(p->a, op, type, rd, ra, operand(&s, type));
    require_kept(&s, KEEL_BIT(rd));
}

typedef enum rule_group {
    INTEGER_RULES,
    MEMORY_RULES,
    FLOAT_RULES,
} rule_group;

static rule_group group_of(keel_op op, keel_type type)
{
    if (keel_type_is_float(type) || keel_type_is_float(keel_ops[op].results[type]))
        return FLOAT_RULES;
    return keel_family_of(op) >= KEEL_FAMILY_LOAD ? MEMORY_RULES : INTEGER_RULES;
}

static void try_rules(trial *t, rule_group group, keel_features features)
{
    keel_asm *a = keel_asm_new(t->port, features, NULL, NULL);
    for (keel_op op = 0; a && op < KEEL_OP_FIRST_HALF; op++) {
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++) {
            if (group_of(op, type) != group || !keel_asm_supports(a, op, type))
                continue;
            try_rule(t, op, type, features, false);
            if (keel_family_of(op) < KEEL_FAMILY_LOAD)
                try_operands(begin_rule(t, op, type, features, "each register as each operand"), op,
                             type);
            if (keel_family_of(op) == KEEL_FAMILY_BINARY && group == INTEGER_RULES)
                try_rule(t, op, type, features, true);
        }
    }
    keel_asm_free(a);
}

static void try_group(trial *t, rule_group group)
{
    try_rules(t, group, t->space->features);
    if (t->space->features)
        try_rules(t, group, 0);
}

static void try_tests(trial *t, keel_type type)
{
    for (keel_cond cond = KEEL_EQ; cond < KEEL_COND_COUNT; cond++) {
        for (int branches = 0; branches < 2 && keel_has_bit(keel_conds[cond].types, type);
             branches++) {
            probe *p = probe_begin(t, branches ? "the hook `branch`" : "the hook `compare`",
                                   "the registers that testing %s on %s leaves alone",
                                   keel_conds[cond].name, keel_type_name(type));
            scene s = set_scene(p, keel_type_is_float(type));
            const keel_reg ra = operand(&s, type);
            const keel_reg rb = operand(&s, type);
            const keel_reg rd = operand(&s, KEEL_I32);
            const keel_label next = keel_asm_label(p->a);
            if (branches)
                keel_asm_branch(p->a, cond, type, ra, rb, next);
            else
                keel_asm_compare(p->a, cond, type, rd, ra, rb);
            keel_asm_bind(p->a, next);
            require_kept(&s, branches ? 0 : KEEL_BIT(rd));
        }
    }
}

void check_integer_clobbers(trial *t)
{
    try_group(t, INTEGER_RULES);
    try_tests(t, KEEL_PTR);
}

void check_float_clobbers(trial *t)
{
    if (!probe_has_floats(t))
        return;
    try_group(t, FLOAT_RULES);
    try_tests(t, KEEL_F64);
}

/* ---- What shared code may do with the scratch register, which the assembler will not name ---- */

static void store_scratch(probe *p, keel_address at)
{
    const keel_target *target = p->t->target;
    const keel_rule *store = &keel_asm_head_of(p->a)->rules.of[KEEL_OP_STORE][KEEL_PTR];
    store->access(p->b, store->encoding, target->classes[target->class_of[KEEL_PTR]].scratch, at);
}

static void try_scratch(trial *t, bool jumps)
{
    probe *p = probe_begin(t, jumps ? "the hook `jump`" : "the rule for `store`",
                           jumps ? "keeping the scratch register across a jump, as an island needs"
                                 : "storing the scratch register at a far offset");
    const uint64_t bits = probe_pattern(t, KEEL_PTR, 0);
    const int32_t offset = jumps ? 0 : FAR_OFFSET;
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    keel_asm_scratch_const(p->a, KEEL_PTR, (int64_t)bits);
    if (jumps) {
        const keel_label next = keel_asm_label(p->a);
        keel_asm_jump(p->a, next);
        keel_asm_bind(p->a, next);
    }
    store_scratch(p, keel_at(p->x, offset));
    keel_asm_ret(p->a);
    if (!probe_place(p))
        return;
    probe_call(p, p->memory - (uint32_t)offset, 0);
    trial_require_equal(t, "the value stored", bits, probe_read(p, 0, p->word_size));
}

void check_memory_clobbers(trial *t)
{
    try_group(t, MEMORY_RULES);
    try_scratch(t, false);
}

void check_jump_clobbers(trial *t)
{
    try_scratch(t, true);
}
