/* Builds constants, variables, arithmetic and comparisons. */
#include "ir/build_test.h"
#include "lower/expand.h"

static bool is_type(keel_fn *fn, keel_type type, const char *what)
{
    if (KEEL_LIKELY(type != KEEL_VOID && type < KEEL_TYPE_COUNT))
        return true;
    keel_fn_fail(fn, KEEL_INVALID, "%s: %u is not the type of a value", what, type);
    return false;
}

keel_value keel_param(keel_fn *fn, uint32_t index)
{
    if (KEEL_UNLIKELY(index >= fn->param_count)) {
        keel_fn_fail(fn, KEEL_INVALID, "param: index %u, but there are %u parameters", index,
                     fn->param_count);
        return KEEL_NO_VALUE;
    }
    const keel_name name = KEEL_FIRST_PARAM + index;
    return keel_handle(name, fn->names.items[name].type, fn->first_clock + 2);
}

keel_value keel_const(keel_fn *fn, keel_type type, uint64_t bits)
{
    if (!is_type(fn, type, "const"))
        return KEEL_NO_VALUE;
    const uint32_t spare = 64 - 8 * keel_type_size(type, fn->word_size);
    const keel_name_info info = {.bits = (uint64_t)((int64_t)(bits << spare) >> spare),
                                 .type = type,
                                 .kind = KEEL_NAME_CONSTANT};
    return keel_handle(keel_new_name(fn, info), type, fn->clock);
}

keel_value keel_f32(keel_fn *fn, float value)
{
    return keel_const(fn, KEEL_F32, keel_read(&value, sizeof value, KEEL_HOST_ORDER));
}

keel_value keel_f64(keel_fn *fn, double value)
{
    return keel_const(fn, KEEL_F64, keel_read(&value, sizeof value, KEEL_HOST_ORDER));
}

/* ---- Variables ---- */

keel_var keel_var_new(keel_fn *fn, keel_type type)
{
    if (!is_type(fn, type, "var"))
        return (keel_var){0};
    return (keel_var){
        keel_new_name(fn, (keel_name_info){.type = type, .kind = KEEL_NAME_VARIABLE})};
}

keel_var keel_pin(keel_fn *fn, uint32_t index)
{
    if (KEEL_LIKELY(index < fn->pin_count))
        return (keel_var){KEEL_FIRST_PIN + index};
    keel_fn_fail(fn, KEEL_INVALID, "pin: index %u, but the compiler has %u pins", index,
                 fn->pin_count);
    return (keel_var){0};
}

KEEL_INLINE bool is_variable(const keel_fn *fn, keel_var var)
{
    return var.index < fn->names.count && (fn->names.items[var.index].kind == KEEL_NAME_VARIABLE ||
                                           fn->names.items[var.index].kind == KEEL_NAME_PIN);
}

static KEEL_COLD keel_value refuse_variable(keel_fn *fn, const char *what)
{
    keel_fn_fail(fn, KEEL_INVALID, "%s: not a variable of this function", what);
    return KEEL_NO_VALUE;
}

keel_value keel_get(keel_fn *fn, keel_var var)
{
    if (KEEL_UNLIKELY(!is_variable(fn, var)))
        return refuse_variable(fn, "get");
    return keel_handle(var.index, fn->names.items[var.index].type, fn->clock);
}

/* Whether the last instruction made `value` and nothing else, so that it has no use yet. */
KEEL_INLINE bool is_fresh(const keel_fn *fn, keel_name value)
{
    const keel_name_info *info = &fn->names.items[value];
    return info->kind == KEEL_NAME_LOCAL && info->insn == fn->insns.count - 1 && info->insn != 0;
}

void keel_set(keel_fn *fn, keel_var var, keel_value value)
{
    if (KEEL_UNLIKELY(!is_variable(fn, var))) {
        refuse_variable(fn, "set");
        return;
    }
    const keel_type type = fn->names.items[var.index].type;
    if (KEEL_UNLIKELY(keel_type_of(value) != type)) {
        keel_refuse_type(fn, "set", "operand", 1, value, KEEL_BIT(type));
        return;
    }
    const keel_name source = keel_use(fn, value, KEEL_OP_COPY);
    if (is_fresh(fn, source) && var.index >= KEEL_FIRST_PARAM) {
        keel_name_info *merged = &fn->names.items[source];
        fn->insns.items[merged->insn].out = var.index;
        merged->other = var.index;
        merged->changed = UINT32_MAX;
        merged->kind = KEEL_NAME_MERGED;
    } else {
        keel_append(
            fn, (keel_insn){.op = KEEL_OP_COPY, .type = type, .out = var.index, .in = {source}});
    }
    fn->clock |= 1U;
    fn->names.items[var.index].changed = fn->clock;
}

/* ---- Arithmetic ---- */

/* The operation is not one to append as it is: it is wrong, or it is to be expanded. */
static __attribute__((noinline)) keel_value build_unusual(keel_fn *fn, keel_family family,
                                                          keel_op op, keel_value a, keel_value b)
{
    const keel_type type = keel_type_of(a);
    if (!keel_check_op(fn, family, op))
        return KEEL_NO_VALUE;
    if (!(keel_ops[op].types >> type & 1U))
        return keel_refuse_type(fn, keel_ops[op].name, "operand", 1, a, keel_ops[op].types);
    if (family == KEEL_FAMILY_BINARY && keel_type_of(b) != type)
        return keel_refuse_type(fn, keel_ops[op].name, "operand", 2, b, KEEL_BIT(type));
    return keel_expand(fn, op, a, b);
}

keel_value keel_unary(keel_fn *fn, keel_op op, keel_value a)
{
    if (KEEL_UNLIKELY(!(fn->direct[KEEL_FAMILY_UNARY][op] >> keel_type_of(a) & 1U)))
        return build_unusual(fn, KEEL_FAMILY_UNARY, op, a, KEEL_NO_VALUE);
    return keel_append_op(fn, op, a, KEEL_NO_VALUE);
}

keel_value keel_binary(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_type type = keel_type_of(a);
    if (KEEL_UNLIKELY(!(fn->direct[KEEL_FAMILY_BINARY][op] >> type & 1U) ||
                      keel_type_of(b) != type))
        return build_unusual(fn, KEEL_FAMILY_BINARY, op, a, b);
    keel_insn insn = {.op = op, .type = type};
    insn.in[0] = keel_use(fn, a, op);
    insn.in[1] = keel_use(fn, b, op);
    keel_match_shifted_add(fn, &insn);
    return keel_append_value(fn, type, insn);
}

/* ---- Tests ---- */

keel_value keel_compare(keel_fn *fn, keel_cond cond, keel_value a, keel_value b)
{
    keel_insn insn = {.op = KEEL_INSN_COMPARE};
    return keel_build_comparison(fn, &insn, cond, a, b) ? keel_append_value(fn, KEEL_I32, insn)
                                                        : KEEL_NO_VALUE;
}

keel_value keel_select(keel_fn *fn, keel_value test, keel_value then, keel_value otherwise)
{
    const keel_type type = keel_type_of(then);
    if (KEEL_UNLIKELY(!(keel_ops[KEEL_OP_COPY].types >> type & 1U)))
        return keel_refuse_type(fn, "select", "operand", 2, then, keel_ops[KEEL_OP_COPY].types);
    if (KEEL_UNLIKELY(keel_type_of(otherwise) != type))
        return keel_refuse_type(fn, "select", "operand", 3, otherwise, KEEL_BIT(type));
    keel_insn insn = {.op = KEEL_INSN_SELECT};
    if (!keel_build_test(fn, &insn, KEEL_NE, test))
        return KEEL_NO_VALUE;
    insn.in[2] = keel_use(fn, then, insn.op);
    insn.index = keel_use(fn, otherwise, insn.op);
    return keel_append_value(fn, type, insn);
}
