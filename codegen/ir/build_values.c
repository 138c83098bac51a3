/* Builds constants, variables, arithmetic and comparisons. */
#include "ir/build_parallel.h"
#include "ir/build_test.h"
#include "lower/expand.h"

static KEEL_COLD bool prepare_name(keel_fn *fn, keel_type type, const char *what)
{
    if (type == KEEL_PAR)
        keel_check_parallel(fn, what);
    else if (type == KEEL_VOID || type >= KEEL_TYPE_END)
        keel_fn_fail(fn, KEEL_INVALID, "%s: %u is not the type of a value", what, type);
    return keel_grow_fn(fn, 0);
}

KEEL_INLINE bool can_name(const keel_fn *fn, keel_type type)
{
    return fn->spare_bits[type] != UINT8_MAX && fn->names.count < fn->name_limit;
}

keel_value keel_param(keel_fn *fn, uint32_t index)
{
    const bool is_split = fn->sig.index != fn->declared_sig.index;
    const uint32_t count = is_split ? fn->split_params.count : fn->param_count;
    if (KEEL_UNLIKELY(index >= count)) {
        keel_fn_fail(fn, KEEL_INVALID, "param: index %u, but there are %u parameters", index,
                     count);
        return KEEL_NO_VALUE;
    }
    if (is_split)
        return fn->split_params.items[index];
    const keel_name name = KEEL_FIRST_PARAM + index;
    return keel_handle(name, fn->names.items[name].type, fn->first_clock + 2);
}

static KEEL_SLOW keel_value const_slowly(keel_fn *fn, keel_type type, uint64_t bits)
{
    if (!keel_is_split(fn, type))
        return prepare_name(fn, type, "const") ? keel_new_constant(fn, type, bits) : KEEL_NO_VALUE;
    if (!keel_make_room(fn, 1))
        return KEEL_NO_VALUE;
    const keel_name low = keel_name_of(keel_new_constant(fn, KEEL_I32, bits));
    const keel_name high =
        bits >> 32 ? keel_name_of(keel_new_constant(fn, KEEL_I32, bits >> 32)) : fn->zero;
    return keel_handle(keel_new_pair(fn, low, high), type, fn->clock);
}

keel_value keel_const(keel_fn *fn, keel_type type, uint64_t bits)
{
    return KEEL_LIKELY(can_name(fn, type)) ? keel_new_constant(fn, type, bits)
                                           : const_slowly(fn, type, bits);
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

static keel_var variable_named(const keel_fn *fn, keel_name name, keel_type type)
{
    return (keel_var){keel_handle(name, type, fn->first_clock).handle};
}

KEEL_INLINE keel_name new_variable(keel_fn *fn, keel_type type)
{
    const keel_name name = keel_new_name(fn, KEEL_NAME_VARIABLE, type, 0);
    keel_track(fn, name);
    return name;
}

static KEEL_SLOW keel_var variable_slowly(keel_fn *fn, keel_type type)
{
    if (!keel_is_split(fn, type))
        return prepare_name(fn, type, "var") ? keel_var_new(fn, type) : (keel_var){0};
    if (!keel_make_room(fn, 1))
        return (keel_var){0};
    const keel_name low = new_variable(fn, KEEL_I32);
    return variable_named(fn, keel_new_pair(fn, low, new_variable(fn, KEEL_I32)), type);
}

keel_var keel_var_new(keel_fn *fn, keel_type type)
{
    return KEEL_LIKELY(can_name(fn, type)) ? variable_named(fn, new_variable(fn, type), type)
                                           : variable_slowly(fn, type);
}

keel_var keel_pin(keel_fn *fn, uint32_t index)
{
    if (KEEL_LIKELY(index < fn->pin_count))
        return variable_named(fn, KEEL_FIRST_PIN + index, KEEL_PTR);
    keel_fn_fail(fn, KEEL_INVALID, "pin: index %u, but the compiler has %u pins", index,
                 fn->pin_count);
    return (keel_var){0};
}

KEEL_INLINE bool is_variable(const keel_fn *fn, keel_value var)
{
    const uint32_t kinds = 1 << KEEL_NAME_VARIABLE | 1 << KEEL_NAME_PIN | 1 << KEEL_NAME_PAIR;
    const keel_name name = keel_name_of(var);
    return keel_time_of(var) == fn->first_clock && name < fn->names.count &&
           keel_has_bit(kinds, fn->names.items[name].kind);
}

bool keel_is_variable(const keel_fn *fn, keel_var var)
{
    return is_variable(fn, (keel_value){var.handle});
}

KEEL_INLINE void merge(keel_fn *fn, keel_insn *maker, keel_name variable)
{
    keel_name_info *source = &fn->names.items[maker->out];
    maker->out = variable;
    source->other = variable;
    source->changed = UINT32_MAX;
    source->kind = KEEL_NAME_MERGED;
}

/* A value that the last instruction made alone has no use yet, so it can go to the variable. */
KEEL_INLINE void assign(keel_fn *fn, keel_name variable, keel_value value)
{
    const keel_name source = keel_name_of(value);
    keel_name_info *names = fn->names.items;
    keel_insn *last = &fn->insns.items[fn->insns.count - 1];
    uint32_t at = fn->uses.count - 1;
    const bool is_pin = variable < KEEL_FIRST_PARAM;
    if ((last->out == source) & (names[source].last == at) &
        (names[source].kind == KEEL_NAME_LOCAL) & !is_pin) {
        merge(fn, last, variable);
    } else {
        at = keel_append(
            fn,
            (keel_insn){
                .op = KEEL_OP_COPY, .type = keel_type_of(value), .out = variable, .in = {source}},
            1);
        fn->uses.count++;
        fn->sets_pins |= is_pin;
    }
    keel_record_write(fn, variable, at);
    names[variable].changed = fn->clock |= 1U;
}

/* The same for the instruction before the last, if that has two operands and neither is the value
 * or the variable. False if not. */
KEEL_INLINE bool assign_earlier(keel_fn *fn, keel_name variable, keel_name source)
{
    const keel_name_info *names = fn->names.items;
    keel_insn *last = &fn->insns.items[fn->insns.count - 1];
    const uint32_t at = fn->uses.count - 4;
    if (names[source].kind != KEEL_NAME_LOCAL || names[source].last != at ||
        last->op >= KEEL_OP_COUNT || last[-1].out != source || names[variable].last > at)
        return false;
    merge(fn, &last[-1], variable);
    last[-1].flags |= KEEL_MERGED_LATE;
    keel_record_write(fn, variable, at);
    fn->names.items[variable].changed = fn->clock | 1U;
    return true;
}

/* The half that was made last goes first, before a copy of the other comes between. */
static KEEL_SLOW void set_pair(keel_fn *fn, keel_name pair, keel_value value)
{
    const keel_halves halves = keel_use_halves(fn, value, KEEL_SET);
    if (!keel_make_room(fn, 0) || keel_fn_failed(fn))
        return;
    const keel_value values[] = {halves.low, halves.high};
    const keel_name variables[] = {fn->names.items[pair].low, fn->names.items[pair].high};
    const keel_name last = fn->insns.items[fn->insns.count - 1].out;
    const bool later = last == keel_name_of(halves.high);
    const bool has_merged = last == keel_name_of(values[later]) && !(fn->clock & 1U) &&
                            assign_earlier(fn, variables[!later], keel_name_of(values[!later]));
    assign(fn, variables[later], values[later]);
    if (!has_merged)
        keel_set(fn, variable_named(fn, variables[!later], KEEL_I32), values[!later]);
}

static KEEL_SLOW void set_slowly(keel_fn *fn, keel_value var, keel_value value)
{
    if (!is_variable(fn, var)) {
        keel_fn_fail(fn, KEEL_INVALID, "set: not a variable of this function");
        return;
    }
    const keel_type type = fn->names.items[keel_name_of(var)].type;
    if (keel_type_of(value) != type)
        keel_refuse_type(fn, "set", "operand", 1, value, KEEL_BIT(type));
    else if (keel_is_split(fn, type))
        set_pair(fn, keel_name_of(var), value);
    else if (keel_prepare(fn, KEEL_SET, &value, 1))
        assign(fn, keel_name_of(var), value);
}

void keel_set(keel_fn *fn, keel_var var, keel_value value)
{
    const keel_value variable = {var.handle};
    if (KEEL_LIKELY(is_variable(fn, variable) &&
                    keel_type_of(value) == fn->names.items[keel_name_of(variable)].type &&
                    keel_is_current(fn, value) && fn->insns.count < fn->insn_limit))
        assign(fn, keel_name_of(variable), value);
    else
        set_slowly(fn, variable, value);
}

/* ---- Arithmetic ---- */

keel_value keel_build_unchecked(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    keel_value operands[] = {a, b};
    if (!keel_prepare(fn, op, operands, b.handle ? 2 : 1))
        return KEEL_NO_VALUE;
    keel_insn insn = keel_operation(op, operands[0], operands[1]);
    if (op == KEEL_OP_ADD)
        keel_match_shifted_add(fn, &insn);
    return keel_append_value(fn, keel_ops[op].results[insn.type], insn, b.handle ? 2 : 1);
}

static KEEL_SLOW keel_value operate_slowly(keel_fn *fn, keel_op op, keel_value a, keel_value b,
                                           keel_family family)
{
    const keel_type type = keel_type_of(a);
    const bool is_direct = keel_has_bit(fn->direct[family][op], type);
    if (!is_direct && !keel_check_op(fn, family, op))
        return KEEL_NO_VALUE;
    if (!keel_has_bit(keel_ops[op].types, type))
        return type == KEEL_PAR
                   ? keel_operate_on_lanes(fn, op, a, b)
                   : keel_refuse_type(fn, keel_ops[op].name, "operand", 1, a, keel_ops[op].types);
    if (family == KEEL_FAMILY_BINARY && keel_type_of(b) != type)
        return keel_refuse_type(fn, keel_ops[op].name, "operand", 2, b, KEEL_BIT(type));
    if (is_direct)
        return keel_build_unchecked(fn, op, a, b);
    /* A wrong operand is blamed on this operation, and not on a part of its expansion. */
    keel_value operands[] = {a, b};
    if (!keel_prepare(fn, op, operands, family == KEEL_FAMILY_BINARY ? 2 : 1))
        return KEEL_NO_VALUE;
    return keel_expand(fn, op, operands[0], operands[1]);
}

keel_value keel_unary(keel_fn *fn, keel_op op, keel_value a)
{
    const keel_type type = keel_type_of(a);
    if (KEEL_LIKELY(keel_has_bit(fn->direct[KEEL_FAMILY_UNARY][op], type) &&
                    keel_is_current(fn, a) && keel_has_room(fn)))
        return keel_append_value(fn, keel_ops[op].results[type],
                                 keel_operation(op, a, KEEL_NO_VALUE), 1);
    return operate_slowly(fn, op, a, KEEL_NO_VALUE, KEEL_FAMILY_UNARY);
}

keel_value keel_binary(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_type type = keel_type_of(a);
    if (KEEL_LIKELY(keel_has_bit(fn->direct[KEEL_FAMILY_BINARY][op], type) &&
                    keel_type_of(b) == type && keel_is_current(fn, a) && keel_is_current(fn, b) &&
                    keel_has_room(fn) &&
                    !((keel_traits_of(fn, keel_name_of(a)) | keel_traits_of(fn, keel_name_of(b))) &
                      fn->folds[op])))
        return keel_append_value(fn, type, keel_operation(op, a, b), 2);
    if (keel_is_split(fn, type) && keel_type_of(b) == type && op <= KEEL_OP_UREM)
        return keel_expand_wide_binary(fn, op, a, b);
    return operate_slowly(fn, op, a, b, KEEL_FAMILY_BINARY);
}

/* ---- Tests ---- */

static KEEL_SLOW keel_value compare_slowly(keel_fn *fn, keel_cond cond, keel_value a, keel_value b)
{
    if (keel_type_of(a) == KEEL_PAR && cond < KEEL_COND_COUNT)
        return keel_par(fn, (keel_par_op)(KEEL_PAR_EQ + cond), a, b, KEEL_NO_VALUE);
    keel_value operands[] = {a, b};
    return keel_prepare_comparison(fn, KEEL_INSN_COMPARE, &cond, operands)
               ? keel_compare(fn, cond, operands[0], operands[1])
               : KEEL_NO_VALUE;
}

keel_value keel_compare(keel_fn *fn, keel_cond cond, keel_value a, keel_value b)
{
    if (KEEL_UNLIKELY(!keel_can_compare(fn, cond, a, b)))
        return compare_slowly(fn, cond, a, b);
    return keel_append_value(fn, KEEL_I32, keel_comparison(fn, KEEL_INSN_COMPARE, cond, a, b), 2);
}

keel_value keel_select(keel_fn *fn, keel_value test, keel_value then, keel_value otherwise)
{
    const keel_type type = keel_type_of(then);
    if (KEEL_UNLIKELY(!keel_has_bit(keel_ops[KEEL_OP_COPY].types, type)))
        return type == KEEL_PAR ? keel_select_lanes(fn, test, then, otherwise)
                                : keel_refuse_type(fn, "select", "operand", 2, then,
                                                   keel_ops[KEEL_OP_COPY].types);
    if (KEEL_UNLIKELY(keel_type_of(otherwise) != type))
        return keel_refuse_type(fn, "select", "operand", 3, otherwise, KEEL_BIT(type));
    if (KEEL_UNLIKELY(keel_is_split(fn, type)))
        return keel_expand_wide_select(fn, test, then, otherwise);
    const keel_name first = keel_use(fn, then, KEEL_INSN_SELECT);
    const keel_name second = keel_use(fn, otherwise, KEEL_INSN_SELECT);
    if (!keel_can_test(fn, test) && !keel_prepare_test(fn, KEEL_INSN_SELECT, &test))
        return KEEL_NO_VALUE;
    fn->holds_four_regs = true;
    keel_insn insn = keel_zero_test(fn, KEEL_INSN_SELECT, KEEL_NE, test);
    insn.in[2] = first;
    insn.index = second;
    return keel_append_value(fn, type, insn, 4);
}
