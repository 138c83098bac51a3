/* Builds the operations on parallel values. */
#include "ir/build_parallel.h"

#include <keel/port.h>

#define INFO(name, text, operands) {text, operands},
#define INFO_COND(name, text, types) {text, 2},
const keel_par_op_info keel_par_ops[KEEL_PAR_OP_COUNT] = {KEEL_PAR_OPS(INFO)};

bool keel_has_parallel(const keel_target *target)
{
    return target && target->parallel;
}

bool keel_check_parallel(keel_fn *fn, const char *what)
{
    if (fn->lacks_parallel)
        keel_fn_fail(fn, KEEL_UNSUPPORTED, "%s: the target has no parallel values", what);
    return !keel_fn_failed(fn);
}

keel_value keel_par(keel_fn *fn, keel_par_op op, keel_value a, keel_value b, keel_value c)
{
    if (op >= KEEL_PAR_OP_COUNT) {
        keel_fn_fail(fn, KEEL_INVALID, "%u is not a parallel operation", op);
        return KEEL_NO_VALUE;
    }
    const keel_par_op_info *info = &keel_par_ops[op];
    keel_value in[] = {a, b, c};
    for (uint32_t i = 0; i < KEEL_COUNT(in); i++)
        if (i < info->operand_count)
            keel_check_type(fn, info->name, i + 1, in[i],
                            1U << (op == KEEL_PAR_SPLAT ? KEEL_I32 : KEEL_PAR));
        else if (in[i].handle)
            keel_fn_fail(fn, KEEL_INVALID, "%s: it has no operand %u", info->name, i + 1);
    if (!keel_check_parallel(fn, info->name) ||
        !keel_prepare(fn, KEEL_INSN_PARALLEL, in, info->operand_count))
        return KEEL_NO_VALUE;
    const keel_insn insn = {.op = KEEL_INSN_PARALLEL,
                            .type = keel_type_of(a),
                            .detail = op,
                            .in = {keel_name_of(in[0]), keel_name_of(in[1]), keel_name_of(in[2])}};
    return keel_append_value(fn, keel_par_reduces(op) ? KEEL_I32 : KEEL_PAR, insn, KEEL_COUNT(in));
}

keel_value keel_operate_on_lanes(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    if (op == KEEL_OP_COPY)
        return keel_prepare(fn, op, &a, 1)
                   ? keel_append_value(fn, KEEL_PAR, keel_operation(op, a, KEEL_NO_VALUE), 1)
                   : KEEL_NO_VALUE;
    for (keel_par_op same = 0; same <= KEEL_PAR_ABS; same++)
        if (strcmp(keel_par_ops[same].name, keel_ops[op].name) == 0)
            return keel_par(fn, same, a, b, KEEL_NO_VALUE);
    return keel_refuse_type(fn, keel_ops[op].name, "operand", 1, a, keel_ops[op].types);
}

keel_value keel_select_lanes(keel_fn *fn, keel_value test, keel_value then, keel_value otherwise)
{
    if (keel_type_of(test) != KEEL_PAR) {
        const keel_value one = keel_i32(fn, 1);
        test = keel_par_unary(fn, KEEL_PAR_SPLAT, keel_select(fn, test, one, keel_i32(fn, 0)));
    }
    return keel_par(fn, KEEL_PAR_SELECT, test, then, otherwise);
}
