/* Builds the one-instruction functions of meaning.h. */
#include "meaning.h"

#include <keel/invoke.h>
#include <keel/ir.h>

static keel_op in_the_ir(keel_op op)
{
    static const keel_op checked[KEEL_OP_COUNT] = {
        [KEEL_OP_RAW_SDIV] = KEEL_OP_SDIV,     [KEEL_OP_RAW_UDIV] = KEEL_OP_UDIV,
        [KEEL_OP_RAW_SREM] = KEEL_OP_SREM,     [KEEL_OP_RAW_UREM] = KEEL_OP_UREM,
        [KEEL_OP_RAW_TO_S32] = KEEL_OP_TO_S32, [KEEL_OP_RAW_TO_S64] = KEEL_OP_TO_S64,
    };
    return op < KEEL_OP_FIRST_RAW ? op : checked[op];
}

static keel_value operate(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    /* A machine's remainder has the edges of its division, so that must trap here too. */
    if (op == KEEL_OP_RAW_SREM)
        return keel_sub(fn, a, keel_mul(fn, keel_binary(fn, KEEL_OP_SDIV, a, b), b));
    return keel_family_of(op) == KEEL_FAMILY_UNARY ? keel_unary(fn, in_the_ir(op), a)
                                                   : keel_binary(fn, in_the_ir(op), a, b);
}

/* An `op` of KEEL_OP_COUNT asks for the comparison. */
static keel_addr interpret(keel_op op, keel_cond cond, keel_type type)
{
    const bool compares = op == KEEL_OP_COUNT;
    const keel_type params[] = {type, type};
    const keel_type results[] = {compares ? KEEL_I32 : keel_ops[op].results[type]};
    const keel_signature signature = {params, results, 2, 1, KEEL_CONV_C};

    keel_compiler *c = keel_compiler_new(&(keel_compiler_options){.tier = KEEL_TIER_INTERP}, NULL);
    cr_assert_not_null(c);
    const keel_symbol function = keel_declare(c, "meaning", keel_sig_of(c, &signature));
    keel_export(c, function);
    keel_fn *fn = keel_fn_begin(c, function);
    const keel_value a = keel_param(fn, 0);
    const keel_value b = keel_param(fn, 1);
    const keel_value value = compares ? keel_compare(fn, cond, a, b) : operate(fn, op, a, b);
    keel_ret(fn, &value, 1);
    cr_assert_eq(keel_fn_end(fn), KEEL_OK, "%s", keel_compiler_error(c)->message);

    const keel_code *code = keel_heap_place(heap, keel_compiler_finish(c), NULL, 0, NULL);
    cr_assert_not_null(code);
    keel_compiler_free(c);
    return keel_code_address(code, function);
}

keel_addr meaning_of_op(keel_op op, keel_type type)
{
    return interpret(op, KEEL_EQ, type);
}

keel_addr meaning_of_cond(keel_cond cond, keel_type type)
{
    return interpret(KEEL_OP_COUNT, cond, type);
}

bool evaluate(keel_addr meaning, uint64_t a, uint64_t b, uint64_t *value)
{
    keel_invocation invocation = {.function = meaning, .args = (const uint64_t[]){a, b}};
    invocation.results = value;
    const keel_status status = keel_invoke(heap, &invocation, NULL);
    if (status != KEEL_OK && status != KEEL_TRAPPED)
        cr_assert_fail("the interpreter failed with status %d", status);
    return status == KEEL_OK;
}
