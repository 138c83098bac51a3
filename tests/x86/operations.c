/* Every rule and hook that takes operands, over its registers, immediates and addresses. */
#include "expect.h"

/* clang-format off */
static const int64_t immediates[] = {
    0, 1, -1, 3, 5, 9, 31, 32, 63, 64, 127, 128, -127, -128, -129, 255, 256, 0xffff, 0x10000,
    INT32_MAX, INT32_MIN, 0x80000000, -0x80000001LL, 0xffffffff, -0xffffffffLL, 0x100000000,
    0x123456789abcdef0, INT64_MIN,
};
/* clang-format on */

static const int32_t offsets[] = {0, 127, 128, -128, -129, INT32_MAX, INT32_MIN};

enum {
    ALL_REGS = IS_I386 ? 8 : 16, /* of each class */
    PROGRAM_REGS = ALL_REGS - 2,
    WITH_SCRATCH = ALL_REGS - 1,
};

/* `index` wraps at `count`: the registers that a program has, and then shared code's scratch. */
static keel_reg nth(keel_type type, uint32_t index, uint32_t count)
{
    static const keel_reg integers[][15] = {
        {RAX, RCX, RDX, RBX, RBP, RSI, RDI, R8, R9, R10, R12, R13, R14, R15, R11},
        {RAX, RDX, RBX, RBP, RSI, RDI, RCX},
    };
    index %= count;
    return (keel_reg)(keel_type_is_float(type) ? XMM0 + index : integers[IS_I386][index]);
}

static keel_reg usual(keel_type type, uint32_t index)
{
    return nth(type, index, PROGRAM_REGS);
}

/* The assembler refuses a scratch register or st0, so an operation on one goes straight to the
 * port. */
static bool uses_scratch(const operands *o)
{
    const keel_regs used = KEEL_BIT(o->d) | KEEL_BIT(o->a) | KEEL_BIT(o->b) | KEEL_BIT(o->at.base) |
                           KEEL_BIT(o->at.index);
    return used & (KEEL_BIT(SCRATCH) | KEEL_BIT(FLOAT_SCRATCH) | KEEL_BIT(ST0));
}

static keel_rule rule_of(keel_op op, keel_type type)
{
    return keel_asm_head_of(as)->rules.of[op][type];
}

static void emit_rule(form f, keel_op op, const operands *o)
{
    const keel_rule rule = rule_of(op, o->type);
    const keel_family family = keel_family_of(op);
    if (f == MEM)
        rule.mem(buffer, rule.encoding, o->d, o->a, o->at);
    else if (f == STORE_IMM)
        rule.store_imm(buffer, rule.encoding, o->imm, o->at);
    else if (f == IMM && op >= KEEL_OP_FIRST_HALF)
        rule.imm(buffer, rule.encoding, o->d, o->a, o->imm);
    else if (f == IMM)
        keel_asm_binary_imm(as, op, o->type, o->d, o->a, o->imm);
    else if (f == REGS && (uses_scratch(o) || op >= KEEL_OP_FIRST_HALF))
        rule.regs(buffer, rule.encoding, o->d, o->a, o->b);
    else if (uses_scratch(o))
        rule.access(buffer, rule.encoding, o->d, o->at);
    else if (family == KEEL_FAMILY_UNARY)
        keel_asm_unary(as, op, o->type, o->d, o->a);
    else if (family == KEEL_FAMILY_BINARY)
        keel_asm_binary(as, op, o->type, o->d, o->a, o->b);
    else if (family == KEEL_FAMILY_LOAD)
        keel_asm_load(as, op, o->type, o->d, o->at);
    else
        keel_asm_store(as, op, o->type, o->d, o->at);
}

static void check_rule(form f, keel_op op, const operands *o)
{
    emit_rule(f, op, o);
    expect_rule(f, keel_ops[op].name, o);
}

/* A sweep takes one case in this many. */
static uint32_t stride = 1;

static void each_rule(keel_features features, void (*sweep)(keel_op op, keel_type type))
{
    start(features);
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
            if (rule_of(op, type).regs)
                sweep(op, type);
    verify();
}

/* ---- Registers ---- */

static void sweep_unary(keel_op op, keel_type type)
{
    if (keel_family_of(op) != KEEL_FAMILY_UNARY)
        return;
    const uint32_t count = op == KEEL_OP_COPY ? WITH_SCRATCH : PROGRAM_REGS;
    operands o = no_operands(type);
    for (uint32_t i = 0; i < count * count; i += stride) {
        o.d = nth(keel_ops[op].results[type], i / count, count);
        o.a = nth(type, i, count);
        check_rule(REGS, op, &o);
    }
}

/* Each d and a meets a b that is either of them, and two others. Over the sweep, that puts each
 * register in b beside each d and each a. */
static void sweep_binary(keel_op op, keel_type type)
{
    if (keel_family_of(op) != KEEL_FAMILY_BINARY)
        return;
    const uint32_t count = rule_of(op, type).imm ? PROGRAM_REGS : WITH_SCRATCH;
    operands o = no_operands(type);
    for (uint32_t i = 0; i < PROGRAM_REGS * PROGRAM_REGS; i += stride) {
        const uint32_t d = i / PROGRAM_REGS;
        const uint32_t a = i % PROGRAM_REGS;
        const uint32_t seconds[] = {d, a, d + a + 1, (d + a) % 3};
        o.d = usual(keel_ops[op].results[type], d);
        o.a = usual(type, a);
        for (size_t b = 0; b < KEEL_COUNT(seconds); b++) {
            o.b = nth(type, seconds[b], count);
            check_rule(REGS, op, &o);
        }
    }
}

static void sweep_with_free_clobbers(keel_op op, keel_type type)
{
    buffer->clobbers_are_free = true;
    if (rule_of(op, type).clobbers)
        sweep_binary(op, type);
}

static void sweep_immediates(keel_op op, keel_type type)
{
    if (keel_family_of(op) != KEEL_FAMILY_BINARY || !rule_of(op, type).imm)
        return;
    operands o = no_operands(type);
    for (uint32_t i = 0; i < KEEL_COUNT(immediates) * PROGRAM_REGS; i += stride) {
        const uint32_t which = i / PROGRAM_REGS;
        o.imm = keel_immediate(type, immediates[which]);
        o.a = o.d = usual(type, i);
        check_rule(IMM, op, &o);
        o.d = usual(type, i + which + 1);
        check_rule(IMM, op, &o);
    }
}

/* ---- Addresses: every base with every index and offset; the shift takes turns ---- */

enum {
    PAIR_COUNT = ALL_REGS * ALL_REGS,
    ADDRESS_COUNT = KEEL_COUNT(offsets) * PAIR_COUNT,
};

/* rsp cannot be an index, so it stands for none. */
static keel_address nth_address(uint32_t n)
{
    const keel_reg base = n % ALL_REGS;
    const keel_reg index = n / ALL_REGS % ALL_REGS;
    const uint32_t offset = n / PAIR_COUNT;
    keel_address at = keel_at(base, offsets[offset]);
    if (index != RSP) {
        at.index = index;
        at.shift = (base + index + offset) % 4;
    }
    return at;
}

static void sweep_accesses(keel_op op, keel_type type)
{
    if (keel_family_of(op) < KEEL_FAMILY_LOAD)
        return;
    operands o = no_operands(type);
    for (uint32_t i = 0; i < ADDRESS_COUNT; i += stride) {
        o.at = nth_address(i);
        o.d = nth(type, i + i / PAIR_COUNT, WITH_SCRATCH);
        /* A byte may go through the scratch register, which is then no part of the address. */
        if (!IS_I386 || op != KEEL_OP_STORE8 || (o.at.base != SCRATCH && o.at.index != SCRATCH))
            check_rule(ACCESS, op, &o);
        o.d = ST0;
        if (IS_I386 && keel_type_is_float(type))
            check_rule(ACCESS, op, &o);
    }
}

static void sweep_stored_immediates(keel_op op, keel_type type)
{
    if (keel_family_of(op) != KEEL_FAMILY_STORE || !rule_of(op, type).store_imm)
        return;
    operands o = no_operands(type);
    for (uint32_t i = 0; i < ADDRESS_COUNT; i += stride) {
        o.at = nth_address(i);
        o.imm = keel_immediate(type, immediates[(i + i / 16) % KEEL_COUNT(immediates)]);
        if (!uses_scratch(&o))
            check_rule(STORE_IMM, op, &o);
    }
}

static void sweep_memory_operands(keel_op op, keel_type type)
{
    if (!rule_of(op, type).mem)
        return;
    operands o = no_operands(type);
    for (uint32_t i = 0; i < ADDRESS_COUNT; i += stride) {
        o.at = nth_address(i);
        o.d = usual(type, i);
        o.a = usual(type, i / 9);
        if (!uses_scratch(&o))
            check_rule(MEM, op, &o);
    }
}

#define RULE_TEST(name, sweep)            \
    Test(rules, name##_with_no_features)  \
    {                                     \
        each_rule(0, sweep);              \
    }                                     \
    Test(rules, name##_with_all_features) \
    {                                     \
        each_rule(ALL_FEATURES, sweep);   \
    }

RULE_TEST(unary_operations_encode_every_pair_of_registers, sweep_unary)
RULE_TEST(binary_operations_encode_every_register_in_every_place, sweep_binary)
RULE_TEST(fixed_registers_are_not_saved_when_they_are_free, sweep_with_free_clobbers)
RULE_TEST(immediates_encode_at_every_edge, sweep_immediates)
RULE_TEST(loads_and_stores_encode_every_address, sweep_accesses)
RULE_TEST(stored_immediates_encode_with_every_address, sweep_stored_immediates)
RULE_TEST(memory_operands_encode_every_address, sweep_memory_operands)

static void sweep_every_form(keel_op op, keel_type type)
{
    sweep_unary(op, type);
    sweep_binary(op, type);
    sweep_immediates(op, type);
    sweep_accesses(op, type);
    sweep_stored_immediates(op, type);
    sweep_memory_operands(op, type);
}

Test(rules, every_set_of_features_chooses_the_forms_of_the_table)
{
    stride = IS_I386 ? 29 : 193;
    for (keel_features features = 0; features <= ALL_FEATURES; features++)
        each_rule(features, sweep_every_form);
}

/* ---- The hooks ---- */

static bool has_registers_for(keel_type type)
{
    return !IS_I386 || type != KEEL_I64;
}

Test(hooks, an_address_is_one_lea_of_either_width)
{
    start(0);
    for (keel_type type = KEEL_I32; type <= WORD_TYPE; type++) {
        operands o = no_operands(type);
        for (uint32_t i = 0; i < ADDRESS_COUNT; i++) {
            o.at = nth_address(i);
            o.d = nth(type, i, WITH_SCRATCH);
            if (type != WORD_TYPE || uses_scratch(&o))
                port->address(buffer, type, o.d, o.at);
            else
                keel_asm_load_address(as, o.d, o.at);
            expect_rule(HOOK, "address", &o);
        }
    }
    verify();
}

Test(hooks, a_constant_takes_its_shortest_form)
{
    start(0);
    for (keel_type type = KEEL_I32; type <= KEEL_F64; type++) {
        operands o = no_operands(type);
        for (uint32_t i = 0; has_registers_for(type) && i < KEEL_COUNT(immediates) * WITH_SCRATCH;
             i++) {
            o.d = nth(type, i, WITH_SCRATCH);
            o.imm = keel_immediate(type, immediates[i / WITH_SCRATCH]);
            if (uses_scratch(&o))
                keel_asm_scratch_const(as, type, o.imm);
            else
                keel_asm_const(as, type, o.d, o.imm);
            expect_rule(HOOK, "constant", &o);
        }
    }
    verify();
}

static keel_test test_of(const operands *o)
{
    return (keel_test){o->cond, o->type, o->a, o->b, o->imm};
}

static void check_branch(operands o, uint32_t turn)
{
    (void)turn;
    const keel_label next = keel_asm_label(as);
    if (o.b == KEEL_NO_REG)
        keel_asm_branch_imm(as, o.cond, o.type, o.a, o.imm, next);
    else
        keel_asm_branch(as, o.cond, o.type, o.a, o.b, next);
    keel_asm_bind(as, next);
    expect_rule(HOOK, "branch", &o);
}

static void check_compare(operands o, uint32_t turn)
{
    o.d = usual(KEEL_I32, turn);
    if (o.b == KEEL_NO_REG)
        port->compare(buffer, test_of(&o), o.d);
    else
        keel_asm_compare(as, o.cond, o.type, o.d, o.a, o.b);
    expect_rule(HOOK, "compare", &o);
}

static void check_select(operands o, uint32_t turn)
{
    const keel_type type = turn % 5 < 2 ? KEEL_F64 : WORD_TYPE;
    o.d = usual(type, turn);
    o.then = usual(type, turn / 3);
    o.otherwise = usual(type, turn / 3 + 1 + turn % (PROGRAM_REGS - 1));
    port->select(buffer, test_of(&o), type, (const keel_reg[]){o.d, o.then, o.otherwise});
    expect_rule(HOOK, "select", &o);
}

/* `turn` is for choosing the operands that are not the test's. */
static void each_test(void (*check)(operands o, uint32_t turn))
{
    uint32_t turn = 0;
    start(0);
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++) {
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++) {
            if (!(keel_conds[cond].types & KEEL_BIT(type)) || !has_registers_for(type))
                continue;
            operands o = no_operands(type);
            o.cond = cond;
            for (uint32_t i = 0; i < PROGRAM_REGS * PROGRAM_REGS; i++) {
                o.a = usual(type, i / PROGRAM_REGS);
                o.b = usual(type, i);
                check(o, turn++ + i / 11);
            }
            o.b = KEEL_NO_REG;
            for (uint32_t i = 0; type <= KEEL_I64 && i < KEEL_COUNT(immediates) * PROGRAM_REGS;
                 i++) {
                o.a = usual(type, i);
                o.imm = keel_immediate(type, immediates[i / PROGRAM_REGS]);
                check(o, turn++ + i / 11);
            }
        }
    }
    keel_asm_ret(as);
    expect("ret");
    verify();
}

Test(hooks, a_branch_encodes_every_condition_and_operand)
{
    each_test(check_branch);
}

Test(hooks, a_comparison_encodes_every_condition_and_operand)
{
    each_test(check_compare);
}

Test(hooks, a_select_encodes_every_condition_and_operand)
{
    each_test(check_select);
}
