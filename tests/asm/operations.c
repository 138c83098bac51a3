/* Arithmetic, comparisons and branches' conditions, against the interpreter: in every register,
 * however the operands coincide, and changing nothing but their destination. */
#include "meaning.h"
#include "probe.h"

#include <keel/patch.h>

#include <inttypes.h>

enum {
    SAMPLES = 3, /* pairs of values for each choice of registers; the next choice takes others */
    ALL_PAIRS = 0,
};

typedef struct trial trial;
struct trial {
    const char *name;
    void (*emit)(const trial *t);
    keel_addr meaning;
    keel_op op;
    keel_cond cond;
    keel_type type;
    keel_type result;
    bool any_nan;
    keel_reg rd, ra, rb; /* without rb, the second operand is imm */
    uint64_t imm;
};

static void emit_unary(const trial *t)
{
    if (t->op == KEEL_OP_COPY)
        keel_asm_move(as, t->type, t->rd, t->ra);
    else
        keel_asm_unary(as, t->op, t->type, t->rd, t->ra);
}

static void emit_binary(const trial *t)
{
    if (t->rb == KEEL_NO_REG)
        keel_asm_binary_imm(as, t->op, t->type, t->rd, t->ra, (int64_t)t->imm);
    else
        keel_asm_binary(as, t->op, t->type, t->rd, t->ra, t->rb);
}

static void emit_compare(const trial *t)
{
    keel_asm_compare(as, t->cond, t->type, t->rd, t->ra, t->rb);
}

/* rd says whether the branch was taken. */
static void emit_branch(const trial *t)
{
    const keel_label taken = keel_asm_label(as);
    const keel_label done = keel_asm_label(as);
    if (t->rb == KEEL_NO_REG)
        keel_asm_branch_imm(as, t->cond, t->type, t->ra, (int64_t)t->imm, taken);
    else
        keel_asm_branch(as, t->cond, t->type, t->ra, t->rb, taken);
    keel_asm_const(as, KEEL_I32, t->rd, 0);
    keel_asm_jump(as, done);
    keel_asm_bind(as, taken);
    keel_asm_const(as, KEEL_I32, t->rd, 1);
    keel_asm_bind(as, done);
}

/* False if the result is unspecified for this pair. */
static bool check_pair(const trial *t, uint32_t pair)
{
    probe_set(t->type, t->ra, edge(t->type, pair));
    if (t->rb != KEEL_NO_REG && t->rb != t->ra)
        probe_set(t->type, t->rb, edge(t->type, pair / edge_count(t->type)));
    const uint64_t a = probe_get(t->type, t->ra);
    const uint64_t b =
        t->rb == KEEL_NO_REG ? truncated(t->type, t->imm) : probe_get(t->type, t->rb);
    uint64_t expected = 0;
    if (!evaluate(t->meaning, a, b, &expected))
        return false;
    const char *why = probe_run(expected, t->any_nan);
    if (why)
        cr_assert_fail("%s %s, registers %u, %u, %u, on %#" PRIx64 " and %#" PRIx64 ": %s", t->name,
                       keel_type_name(t->type), t->rd, t->ra, t->rb, a, b, why);
    return true;
}

static uint32_t checked;

static void check(const trial *t, uint32_t samples)
{
    static uint32_t next_pair;
    probe_begin(t->type);
    t->emit(t);
    probe_end(t->result, t->rd);

    const uint32_t edges = edge_count(t->type);
    const uint32_t pairs = t->rb == KEEL_NO_REG || t->rb == t->ra ? edges : edges * edges;
    for (uint32_t i = 0; i < (samples == ALL_PAIRS ? pairs : samples); i++)
        checked += check_pair(t, samples == ALL_PAIRS ? i : (next_pair += 7919));
}

/* ---- Ways to vary a trial ---- */

typedef void sweep(trial t);

/* The first few choices make every pattern of aliasing, and get every pair of values. */
static void over_registers(trial t)
{
    const uint32_t count = registers_for(t.type)->count;
    const uint32_t destinations = t.emit == emit_branch ? 1 : registers_for(t.result)->count;
    for (uint32_t d = 0; d < destinations; d++) {
        for (uint32_t a = 0; a < count; a++) {
            for (uint32_t b = 0; b < (t.emit == emit_unary ? 1 : count); b++) {
                if (!is_worth_trying(t.type, t.emit == emit_branch ? a : d, a,
                                     t.emit == emit_unary ? a : b))
                    continue;
                t.rd = nth(t.result, t.emit == emit_branch ? a + b : d);
                t.ra = nth(t.type, a);
                t.rb = t.emit == emit_unary ? t.ra : nth(t.type, b);
                check(&t, d == 0 && a < 2 && b < 3 ? ALL_PAIRS : SAMPLES);
            }
        }
    }
}

/* Each immediate meets each source register, in place and with another destination. */
static void over_immediates(trial t)
{
    t.rb = KEEL_NO_REG;
    for (uint32_t i = 0; i < edge_count(t.type); i++) {
        /* The bits above a narrow immediate mean nothing. */
        t.imm = edge(t.type == KEEL_I32 ? KEEL_I64 : t.type, i);
        for (uint32_t a = 0; a < registers_for(t.type)->count; a++) {
            if (!is_worth_pairing(t.type, a, i))
                continue;
            t.ra = nth(t.type, a);
            for (uint32_t apart = 0; apart < 2; apart++) {
                t.rd = nth(t.result, a + apart * (1 + i));
                check(&t, a == 0 ? ALL_PAIRS : SAMPLES);
            }
        }
    }
}

static void run(sweep *vary, trial t)
{
    checked = 0;
    vary(t);
    cr_assert_gt(checked, 0, "%s %s was never run", t.name, keel_type_name(t.type));
}

static bool only_moves_bits(keel_op op)
{
    return op == KEEL_OP_COPY || op == KEEL_OP_BITCAST || op == KEEL_OP_NEG || op == KEEL_OP_ABS ||
           op == KEEL_OP_COPYSIGN;
}

static void each_operation(keel_family family, sweep *vary)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if (keel_family_of(op) == family && keel_asm_supports(as, op, type))
                run(vary, (trial){.name = keel_ops[op].name,
                                  .emit = family == KEEL_FAMILY_UNARY ? emit_unary : emit_binary,
                                  .meaning = meaning_of_op(op, type),
                                  .op = op,
                                  .type = type,
                                  .result = keel_ops[op].results[type],
                                  .any_nan = !only_moves_bits(op)});
}

static void each_condition(void (*emit)(const trial *), sweep *vary)
{
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            if ((keel_conds[cond].types & KEEL_BIT(type)) && registers_for(type)->count)
                run(vary, (trial){.name = keel_conds[cond].name,
                                  .emit = emit,
                                  .meaning = meaning_of_cond(cond, type),
                                  .cond = cond,
                                  .type = type,
                                  .result = KEEL_I32});
}

ASM_TEST(operations, unary_operations_agree_with_the_interpreter_in_every_register)
{
    each_operation(KEEL_FAMILY_UNARY, over_registers);
}

ASM_TEST(operations, binary_operations_agree_with_the_interpreter_in_every_register)
{
    each_operation(KEEL_FAMILY_BINARY, over_registers);
}

ASM_TEST(operations, binary_operations_take_any_immediate)
{
    each_operation(KEEL_FAMILY_BINARY, over_immediates);
}

ASM_TEST(operations, comparisons_agree_with_the_interpreter_in_every_register)
{
    each_condition(emit_compare, over_registers);
}

ASM_TEST(operations, branches_are_taken_when_their_condition_holds)
{
    each_condition(emit_branch, over_registers);
}

ASM_TEST(operations, branches_take_any_immediate)
{
    each_condition(emit_branch, over_immediates);
}

static void check_constants(void)
{
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        for (uint32_t d = 0; d < registers_for(type)->count; d++) {
            for (uint32_t i = 0; i < edge_count(type); i++) {
                probe_begin(type);
                keel_asm_const(as, type, nth(type, d), (int64_t)edge(type, i));
                probe_end(type, nth(type, d));
                const char *why = probe_run(edge(type, i), false);
                cr_assert_null(why, "%s: %s", keel_type_name(type), why);
            }
        }
    }
}

ASM_TEST(operations, any_constant_goes_into_any_register_in_each_form)
{
    for (keel_word_form form = KEEL_WORD_DEFAULT; form < KEEL_WORD_FORMS; form++) {
        keel_asm_word_form(as, form);
        check_constants();
    }
}

static void check_select(keel_type type, keel_reg rd, keel_reg test, keel_reg then,
                         keel_reg otherwise)
{
    static const uint32_t tests[] = {0, 1, 0x100, 0x80000000};
    static uint32_t next;
    probe_begin(type);
    keel_asm_select(as, type, rd, test, then, otherwise);
    probe_end(type, rd);
    for (size_t i = 0; i < KEEL_COUNT(tests); i++) {
        probe_set(type, then, edge(type, next++));
        probe_set(type, otherwise, edge(type, next++));
        probe_set(KEEL_I32, test, tests[i]);
        const char *why = probe_run(probe_get(type, tests[i] ? then : otherwise), false);
        if (why)
            cr_assert_fail("%s, registers %u, %u, %u, %u: %s", keel_type_name(type), rd, test, then,
                           otherwise, why);
    }
}

ASM_TEST(operations, select_takes_one_operand_whole_however_they_coincide)
{
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        const uint32_t count = registers_for(type)->count;
        for (uint32_t i = 0; i < count * count * count; i++) {
            const uint32_t d = i % count;
            const uint32_t a = i / count % count;
            const uint32_t b = i / count / count;
            if (!is_worth_trying(type, d, a, b))
                continue;
            const uint32_t tests[] = {d, a, b, d + a + b + 1};
            for (size_t t = 0; t < KEEL_COUNT(tests); t++)
                check_select(type, nth(type, d), nth(KEEL_I32, tests[t]), nth(type, a),
                             nth(type, b));
        }
    }
}
