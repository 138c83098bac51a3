/* Constant folding, and the identities that make an operation cheaper or needless. */
#include "opt/number.h"

#include "ir/eval.h"

opt_id keel_opt_binary(keel_opt *o, keel_op op, keel_type type, opt_id a, opt_id b)
{
    opt_term is = {.op = op, .type = type, .result = type, .count = 2, .in = {a, b}};
    return keel_opt_fold(o, &is);
}

opt_id keel_opt_unary(keel_opt *o, keel_op op, keel_type type, opt_id a)
{
    opt_term is = {
        .op = op, .type = type, .result = keel_ops[op].results[type], .count = 1, .in = {a}};
    return keel_opt_fold(o, &is);
}

static bool has(const keel_opt *o, keel_op op, keel_type type)
{
    return o->rules->of[op][type].regs != NULL;
}

static uint64_t bits_of(const keel_opt *o, opt_id constant)
{
    const opt_term *is = opt_is(o, constant);
    return keel_eval_unsigned(is->type, (uint64_t)is->constant);
}

static bool equals(const keel_opt *o, opt_id id, int64_t constant)
{
    return opt_is_constant(o, id) && opt_is(o, id)->constant == constant;
}

static void swap_operands(opt_term *is)
{
    const opt_id first = is->in[0];
    is->in[0] = is->in[1];
    is->in[1] = first;
}

/* Whether `id` was made by `op` from some value and a constant. */
static const opt_term *made_with_constant(const keel_opt *o, opt_id id, keel_op op)
{
    const opt_term *maker = opt_maker(o, id);
    return maker->op == op && opt_is_constant(o, maker->in[1]) ? maker : NULL;
}

/* ---- Arithmetic ---- */

/* 0 for a NaN, whose bits are the target's to choose. */
static opt_id evaluate(keel_opt *o, const opt_term *is)
{
    const uint64_t a = bits_of(o, is->in[0]);
    const uint64_t b = is->count > 1 ? bits_of(o, is->in[1]) : 0;
    const keel_type type = o->rules->machine_types[is->type];
    keel_op op = (keel_op)is->op;
    if (op == KEEL_OP_JOIN_F64)
        return keel_opt_constant(o, KEEL_F64, a | b << 32);
    if (opt_is_raw_division(op))
        op = (keel_op)(op - KEEL_OP_RAW_SDIV + KEEL_OP_SDIV);
    if (op >= KEEL_OP_FIRST_RAW || keel_eval_trap(op, type, a, b))
        return 0;
    const uint64_t bits = keel_eval(op, type, o->fn->word_size, a, b);
    if (keel_type_is_float(is->result) && op != KEEL_OP_BITCAST &&
        keel_eval_is_nan(is->result, bits))
        return 0;
    return keel_opt_constant(o, is->result, bits);
}

/* (x op c) op d is x op (c op d). Not for a phi, which would then outlive its successor. */
static opt_id regroup(keel_opt *o, const opt_term *is)
{
    const keel_op op = (keel_op)is->op;
    const opt_term *inner = made_with_constant(o, is->in[0], op);
    if (!inner || opt_is(o, inner->in[0])->op == OPT_PHI)
        return 0;
    const opt_id both = keel_opt_binary(o, op, is->type, inner->in[1], is->in[1]);
    return keel_opt_binary(o, op, is->type, inner->in[0], both);
}

/* A shift left and back is an extension. */
static opt_id fold_signed_shift(keel_opt *o, const opt_term *is, uint32_t count)
{
    const uint32_t width = opt_width_of(is->type);
    if (opt_at(o, is->in[0])->width < width)
        return opt_with(o, KEEL_OP_USHR, is->type, is->in[0], count);
    const opt_term *left = made_with_constant(o, is->in[0], KEEL_OP_SHL);
    const uint32_t kept = width - count;
    const keel_op op = kept == 8 ? KEEL_OP_SEXT8 : kept == 16 ? KEEL_OP_SEXT16 : KEEL_OP_SEXT32;
    return left && left->in[1] == is->in[1] && (kept == 8 || kept == 16 || kept == 32) &&
                   has(o, op, is->type)
               ? keel_opt_unary(o, op, is->type, left->in[0])
               : 0;
}

static opt_id negate_comparison(keel_opt *o, opt_id comparison)
{
    opt_term opposite = *opt_maker(o, comparison);
    if (opposite.op != KEEL_INSN_COMPARE)
        return 0;
    opposite.cond = keel_cond_negate(opposite.cond, opposite.type);
    return keel_opt_fold(o, &opposite);
}

static opt_id fold_with_constant(keel_opt *o, const opt_term *is)
{
    const keel_type type = is->type;
    const opt_id a = is->in[0];
    const uint64_t c = bits_of(o, is->in[1]);
    const uint64_t all = keel_eval_unsigned(type, UINT64_MAX);
    const uint64_t possible = opt_most(o, a) & all;
    const uint32_t count = (uint32_t)c & (opt_width_of(type) - 1);
    switch (is->op) {
    case KEEL_OP_SUB:
        return opt_with(o, KEEL_OP_ADD, type, a, 0 - c);
    case KEEL_OP_ADD:
        return c ? regroup(o, is) : a;
    case KEEL_OP_MUL:
        if (c & (c - 1))
            return regroup(o, is);
        return c ? opt_with(o, KEEL_OP_SHL, type, a, keel_lowest_bit(c)) : is->in[1];
    case KEEL_OP_AND:
        if (!(c & possible))
            return keel_opt_constant(o, type, 0);
        return possible & ~c ? regroup(o, is) : a;
    case KEEL_OP_OR:
        return !c ? a : c == all ? is->in[1] : regroup(o, is);
    case KEEL_OP_XOR:
        if (c == all && has(o, KEEL_OP_NOT, type))
            return keel_opt_unary(o, KEEL_OP_NOT, type, a);
        return !c ? a : c == 1 ? negate_comparison(o, a) : regroup(o, is);
    case KEEL_OP_SSHR:
        return count ? fold_signed_shift(o, is, count) : a;
    case KEEL_OP_SHL:
    case KEEL_OP_USHR:
    case KEEL_OP_ROTL:
    case KEEL_OP_ROTR:
        return count ? 0 : a;
    default:
        return opt_is_raw_division(is->op) ? keel_opt_divide(o, is) : 0;
    }
}

/* A count wraps anyway, so it needs no mask. */
static void unmask_count(const keel_opt *o, opt_term *is)
{
    const opt_term *masked = made_with_constant(o, is->in[1], KEEL_OP_AND);
    if (masked && !(~bits_of(o, masked->in[1]) & (opt_width_of(is->type) - 1)))
        is->in[1] = masked->in[0];
}

static opt_id fold_integers(keel_opt *o, opt_term *is)
{
    if (opt_is_constant(o, is->in[1]))
        return fold_with_constant(o, is);
    if (is->op >= KEEL_OP_SHL && is->op <= KEEL_OP_ROTR)
        unmask_count(o, is);
    if (is->op == KEEL_OP_SUB && equals(o, is->in[0], 0) && has(o, KEEL_OP_NEG, is->type))
        return keel_opt_unary(o, KEEL_OP_NEG, is->type, is->in[1]);
    if (is->in[0] != is->in[1])
        return 0;
    if (is->op == KEEL_OP_SUB || is->op == KEEL_OP_XOR)
        return keel_opt_constant(o, is->type, 0);
    return is->op == KEEL_OP_AND || is->op == KEEL_OP_OR ? is->in[0] : 0;
}

static opt_id fold_unary(keel_opt *o, opt_term *is)
{
    const opt_id a = is->in[0];
    const opt_term *maker = opt_maker(o, a);
    const uint32_t width = opt_at(o, a)->width;
    switch (is->op) {
    case KEEL_OP_S_TO_PTR:
    case KEEL_OP_U_TO_PTR: {
        const keel_op widens = is->op == KEEL_OP_S_TO_PTR ? KEEL_OP_S_TO_I64 : KEEL_OP_U_TO_I64;
        return is->type == o->word ? a : keel_opt_unary(o, widens, is->type, a);
    }
    case KEEL_OP_S_TO_I64:
    case KEEL_OP_U_TO_I64:
        return is->type == KEEL_I64 ? a : 0;
    case KEEL_OP_WRAP:
        if (is->type == KEEL_I32)
            return a;
        return maker->op == KEEL_OP_S_TO_I64 || maker->op == KEEL_OP_U_TO_I64 ? maker->in[0] : 0;
    case KEEL_OP_SEXT8:
        return width < 8 || maker->op == KEEL_OP_LOAD_S8 ? a : 0;
    case KEEL_OP_SEXT16:
        return width < 16 || maker->op == KEEL_OP_LOAD_S16 ? a : 0;
    case KEEL_OP_NOT:
    case KEEL_OP_BSWAP:
    case KEEL_OP_BITCAST:
        return maker->op == is->op && maker->type == is->result ? maker->in[0] : 0;
    default:
        return 0;
    }
}

/* The builder has matched the shift, which a constant makes pointless. */
static opt_id fold_add_shifted(keel_opt *o, const opt_term *is)
{
    if (!opt_is_constant(o, is->in[0]) && !opt_is_constant(o, is->in[1]))
        return 0;
    const opt_id shifted = opt_with(o, KEEL_OP_SHL, is->type, is->in[1], is->shift);
    return keel_opt_binary(o, KEEL_OP_ADD, is->type, is->in[0], shifted);
}

/* ---- Tests ---- */

static opt_verdict verdict(bool holds)
{
    return holds ? OPT_HOLDS : OPT_FAILS;
}

/* A test of whether a comparison or a mask is zero is a test of what they were made from. */
static void unwrap_zero_test(const keel_opt *o, opt_term *test)
{
    while (test->cond <= KEEL_NE && equals(o, test->in[1], 0)) {
        const opt_term *maker = opt_maker(o, test->in[0]);
        if (maker->op != KEEL_INSN_COMPARE && maker->op != KEEL_OP_AND)
            return;
        const keel_cond holds = maker->op == KEEL_OP_AND ? KEEL_ANY_BITS : maker->cond;
        test->cond = test->cond == KEEL_NE ? holds : keel_cond_negate(holds, maker->type);
        test->type = maker->type;
        memcpy(test->in, maker->in, 2 * sizeof *test->in);
        if (keel_type_is_float(test->type))
            return;
    }
}

static opt_verdict decide_by_width(keel_opt *o, opt_term *test, keel_type type)
{
    const uint64_t c = bits_of(o, test->in[1]);
    const uint64_t most = keel_eval_unsigned(type, opt_most(o, test->in[0]));
    if (test->cond >= KEEL_NO_BITS && !(most & ~c)) {
        test->cond = test->cond == KEEL_NO_BITS ? KEEL_EQ : KEEL_NE;
        test->in[1] = keel_opt_constant(o, type, 0);
    } else if (test->cond >= KEEL_ULT && test->cond <= KEEL_ULE && most < c) {
        return verdict(test->cond == KEEL_ULT || test->cond == KEEL_ULE);
    }
    return OPT_UNKNOWN;
}

opt_verdict keel_opt_fold_test(keel_opt *o, opt_term *test)
{
    if (test->cond >= KEEL_COND_COUNT)
        return keel_opt_recall(o, test);
    if (opt_is_constant(o, test->in[0])) {
        if (opt_is_constant(o, test->in[1]))
            return verdict(keel_eval_cond(test->cond, o->rules->machine_types[test->type],
                                          bits_of(o, test->in[0]), bits_of(o, test->in[1])));
        swap_operands(test);
        test->cond = keel_conds[test->cond].swapped;
    }
    if (!keel_type_is_float(test->type)) {
        const keel_type type = o->rules->machine_types[test->type];
        if (test->in[0] == test->in[1] && test->cond < KEEL_NO_BITS)
            return verdict(keel_eval_cond(test->cond, type, 0, 0));
        const opt_verdict known =
            opt_is_constant(o, test->in[1]) ? decide_by_width(o, test, type) : OPT_UNKNOWN;
        if (known != OPT_UNKNOWN)
            return known;
        unwrap_zero_test(o, test);
    }
    return keel_opt_recall(o, test);
}

static opt_id fold_choice(keel_opt *o, opt_term *is)
{
    const opt_verdict known = keel_opt_fold_test(o, is);
    if (is->op == KEEL_INSN_COMPARE)
        return known == OPT_UNKNOWN ? 0 : keel_opt_constant(o, KEEL_I32, known == OPT_HOLDS);
    if (known != OPT_UNKNOWN || is->in[2] == is->in[3])
        return is->in[known == OPT_FAILS ? 3 : 2];
    if (is->result != KEEL_I32 || !equals(o, is->in[2], 1) || !equals(o, is->in[3], 0))
        return 0;
    is->op = KEEL_INSN_COMPARE;
    is->count = 2;
    is->in[2] = is->in[3] = 0;
    return 0;
}

/* The value that the term comes to, or 0 if it has to be computed. It may be rewritten then. */
static opt_id simplify(keel_opt *o, opt_term *is)
{
    if (is->op == KEEL_INSN_ADD_SHIFTED)
        return fold_add_shifted(o, is);
    if (is->op >= KEEL_OP_COUNT)
        return opt_tests(is->op) ? fold_choice(o, is) : 0;
    if (opt_is_constant(o, is->in[0])) {
        if (is->count == 1 || opt_is_constant(o, is->in[1]))
            return evaluate(o, is);
        if (opt_commutes(is->op))
            swap_operands(is);
    }
    if (is->count == 1)
        return fold_unary(o, is);
    return keel_type_is_float(is->type) ? 0 : fold_integers(o, is);
}

opt_id keel_opt_fold(keel_opt *o, opt_term *is)
{
    const opt_id simpler = simplify(o, is);
    return simpler ? simpler : keel_opt_number(o, is);
}
