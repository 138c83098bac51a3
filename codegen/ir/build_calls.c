/* Builds calls and returns. */
#include "ir/builder.h"

/* False if no function is open, which is then the error. */
static bool own_signature(keel_fn *fn, keel_signature *signature)
{
    if (KEEL_UNLIKELY(!fn->is_open)) {
        keel_fn_fail(fn, KEEL_INVALID, "no function is open");
        return false;
    }
    *signature = keel_signature_at(fn->compiler, fn->sig);
    return true;
}

KEEL_INLINE void use_all(keel_fn *fn, uint8_t op, const keel_value *values, const keel_type *types,
                         uint32_t count, keel_name *names)
{
    for (uint32_t i = 0; i < count; i++) {
        const keel_value value = values ? values[i] : KEEL_NO_VALUE;
        if (KEEL_UNLIKELY(keel_type_of(value) != types[i]))
            keel_refuse_type(fn, keel_insn_name(op), op == KEEL_INSN_RET ? "result" : "argument",
                             i + 1, value, KEEL_BIT(types[i]));
        names[i] = keel_use(fn, value, op);
    }
}

void keel_ret(keel_fn *fn, const keel_value *results, uint32_t count)
{
    keel_signature own;
    if (!own_signature(fn, &own))
        return;
    if (KEEL_UNLIKELY(count != own.result_count)) {
        keel_fn_fail(fn, KEEL_INVALID, "ret: %u results, expected %u", count, own.result_count);
        return;
    }
    const keel_insn insn = {.op = KEEL_INSN_RET, .index = fn->lists.count};
    keel_name *list = keel_new_list(fn, count);
    if (!list)
        return;
    use_all(fn, insn.op, results, own.results, count, list);
    if (keel_make_room(fn, 0))
        keel_append_terminator(fn, insn);
}

static void check_tail_call(keel_fn *fn, const keel_signature *callee)
{
    keel_signature own;
    if (!own_signature(fn, &own))
        return;
    if (own.conv != KEEL_CONV_KEEL || callee->conv != KEEL_CONV_KEEL)
        keel_fn_fail(fn, KEEL_INVALID, "tail_call: both functions need Keel's convention");
    else if (own.result_count != callee->result_count ||
             memcmp(own.results, callee->results, own.result_count * sizeof *own.results) != 0)
        keel_fn_fail(fn, KEEL_INVALID, "tail_call: the callee's results are not this function's");
}

static void finish_call(keel_fn *fn, keel_insn insn, const keel_signature *signature,
                        keel_value *results)
{
    insn.out = signature->result_count ? fn->names.count : 0;
    keel_append(fn, insn);
    /* Only a lone result names its instruction, which lets keel_set merge it. */
    const uint32_t maker = signature->result_count == 1 ? fn->insns.count - 1 : 0;
    for (uint32_t i = 0; i < signature->result_count; i++) {
        const keel_type type = signature->results[i];
        const keel_name name = keel_new_name(
            fn, (keel_name_info){.insn = maker, .type = type, .kind = KEEL_NAME_LOCAL});
        if (results)
            results[i] = keel_handle(name, type, fn->clock);
    }
    if (signature->conv == KEEL_CONV_KEEL)
        for (uint32_t pin = 0; pin < fn->pin_count; pin++)
            fn->names.items[KEEL_FIRST_PIN + pin].changed = fn->clock;
}

/* `insn` has its op, and its callee if it is indirect. */
static void build_call(keel_fn *fn, keel_insn insn, keel_sig sig, keel_symbol symbol,
                       const keel_value *args, keel_value *results)
{
    const keel_signature signature = keel_signature_at(fn->compiler, sig);
    insn.index = fn->lists.count;
    uint32_t *list = keel_new_list(fn, KEEL_CALL_ARGS + signature.param_count);
    if (list) {
        list[KEEL_CALL_SIG] = sig.index;
        list[KEEL_CALL_SYMBOL] = symbol.index;
        use_all(fn, insn.op, args, signature.params, signature.param_count, list + KEEL_CALL_ARGS);
    }
    if (!keel_make_room(fn, signature.result_count))
        return;
    if (insn.op == KEEL_INSN_CALL) {
        finish_call(fn, insn, &signature, results);
    } else {
        check_tail_call(fn, &signature);
        keel_append_terminator(fn, insn);
    }
}

static void call_symbol(keel_fn *fn, keel_opcode op, keel_symbol callee, const keel_value *args,
                        keel_value *results)
{
    if (KEEL_UNLIKELY(callee.index >= keel_symbol_count(fn->compiler))) {
        keel_fn_fail(fn, KEEL_INVALID, "%s: symbol %u is not declared", keel_insn_name(op),
                     callee.index);
        return;
    }
    const keel_symbol_info info = keel_symbol_at(fn->compiler, callee);
    if (KEEL_LIKELY(info.is_function))
        build_call(fn, (keel_insn){.op = op}, info.sig, callee, args, results);
    else
        keel_fn_fail(fn, KEEL_INVALID, "%s: %s is data", keel_insn_name(op), info.name);
}

static keel_insn with_pointer(keel_fn *fn, keel_opcode op, keel_value pointer)
{
    if (KEEL_UNLIKELY(keel_type_of(pointer) != KEEL_PTR))
        keel_refuse_type(fn, keel_insn_name(op), "operand", 1, pointer, KEEL_BIT(KEEL_PTR));
    return (keel_insn){.op = op, .type = KEEL_PTR, .in = {keel_use(fn, pointer, op)}};
}

static void call_pointer(keel_fn *fn, keel_opcode op, keel_sig sig, keel_value callee,
                         const keel_value *args, keel_value *results)
{
    if (KEEL_LIKELY(sig.index < keel_sig_count(fn->compiler)))
        build_call(fn, with_pointer(fn, op, callee), sig, (keel_symbol){0}, args, results);
    else
        keel_fn_fail(fn, KEEL_INVALID, "%s: not a signature of this compiler", keel_insn_name(op));
}

void keel_call(keel_fn *fn, keel_symbol callee, const keel_value *args, keel_value *results)
{
    call_symbol(fn, KEEL_INSN_CALL, callee, args, results);
}

void keel_call_indirect(keel_fn *fn, keel_sig sig, keel_value callee, const keel_value *args,
                        keel_value *results)
{
    call_pointer(fn, KEEL_INSN_CALL, sig, callee, args, results);
}

void keel_call_out(keel_fn *fn, keel_value anchor, keel_symbol callee, const keel_value *args,
                   keel_value *results)
{
    const keel_insn link = with_pointer(fn, KEEL_INSN_LINK_EXIT, anchor);
    if (keel_make_room(fn, 0))
        keel_append(fn, link);
    call_symbol(fn, KEEL_INSN_CALL, callee, args, results);
}

void keel_tail_call(keel_fn *fn, keel_symbol callee, const keel_value *args)
{
    call_symbol(fn, KEEL_INSN_TAIL_CALL, callee, args, NULL);
}

void keel_tail_call_indirect(keel_fn *fn, keel_sig sig, keel_value callee, const keel_value *args)
{
    call_pointer(fn, KEEL_INSN_TAIL_CALL, sig, callee, args, NULL);
}

void keel_check_stack(keel_fn *fn, uint32_t pin, int32_t offset)
{
    keel_signature own;
    if (!own_signature(fn, &own) || !keel_pin(fn, pin).index)
        return;
    if (own.conv != KEEL_CONV_KEEL)
        keel_fn_fail(fn, KEEL_INVALID, "check_stack: the function needs Keel's convention");
    fn->checks_stack = true;
    fn->limit_pin = pin;
    fn->limit_offset = offset;
}
