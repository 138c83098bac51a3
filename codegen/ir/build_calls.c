/* Builds calls and returns. */
#include "abi/build.h"
#include "ir/build_roots.h"
#include "ir/halves.h"

KEEL_INLINE const keel_sig_record *record_of(const keel_fn *fn, keel_sig sig)
{
    return &fn->signatures->records.items[sig.index];
}

KEEL_INLINE const keel_type *types_of(const keel_fn *fn, const keel_sig_record *sig)
{
    return fn->signatures->types.items + sig->first;
}

KEEL_INLINE bool has_type(keel_fn *fn, uint8_t op, keel_value value, keel_type type, uint32_t index)
{
    if (KEEL_UNLIKELY(keel_type_of(value) != type))
        keel_refuse_type(fn, keel_insn_name(op), op == KEEL_INSN_RET ? "result" : "argument",
                         index + 1, value, KEEL_BIT(type));
    return keel_type_of(value) == type;
}

static bool have_types(keel_fn *fn, uint8_t op, const keel_value *values, const keel_type *types,
                       uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!has_type(fn, op, values ? values[i] : KEEL_NO_VALUE, types[i], i))
            return false;
    return true;
}

static KEEL_SLOW keel_name use_slowly(keel_fn *fn, uint8_t op, keel_value value, keel_type type,
                                      uint32_t index)
{
    return has_type(fn, op, value, type, index) ? keel_use(fn, value, op) : 0;
}

/* Puts the values in fn->parts with each i64 as its halves, and leaves room for `more`. NULL on
 * failure. */
static keel_value *split_all(keel_fn *fn, uint8_t op, const keel_value *values,
                             const keel_type *types, uint32_t count, uint32_t more)
{
    if (!KEEL_RESERVE(fn->allocator, fn->parts, 2 * count + more + 1)) {
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for a call");
        return NULL;
    }
    keel_value *to = fn->parts.items;
    for (uint32_t i = 0; i < count; i++) {
        const keel_value value = values ? values[i] : KEEL_NO_VALUE;
        if (!has_type(fn, op, value, types[i], i))
            return NULL;
        if (keel_is_split(fn, types[i])) {
            const keel_halves halves = keel_split(fn, value, op);
            *to++ = halves.low;
            *to++ = halves.high;
        } else {
            *to++ = value;
        }
    }
    return fn->parts.items;
}

/* Fills in and records the list of the next instruction. `first` is in the signatures' types. */
KEEL_INLINE void use_all(keel_fn *fn, uint8_t op, const keel_value *values, uint32_t first,
                         uint32_t count, keel_name *names)
{
    for (uint32_t i = 0; i < count; i++) {
        const keel_type type = fn->signatures->types.items[first + i];
        const keel_value value = values ? values[i] : KEEL_NO_VALUE;
        names[i] = KEEL_LIKELY(keel_type_of(value) == type && keel_is_current(fn, value))
                       ? keel_name_of(value)
                       : use_slowly(fn, op, value, type, i);
        keel_record_read(fn, names[i], fn->uses.count++);
        keel_name_info *info = &fn->names.items[names[i]];
        info->hint =
            (keel_reg)keel_blend(info->kind == KEEL_NAME_LOCAL,
                                 fn->signatures->locations.items[first + i].reg, KEEL_NO_REG);
    }
}

/* The results of the twin signature, or NULL on failure. */
static KEEL_SLOW const keel_value *split_results(keel_fn *fn, const keel_sig_record *own,
                                                 const keel_value *results)
{
    const keel_type *types = types_of(fn, own) + own->param_count;
    if (!own->plan)
        return split_all(fn, KEEL_INSN_RET, results, types, own->result_count, 0);
    return have_types(fn, KEEL_INSN_RET, results, types, own->result_count)
               ? keel_send_c_result(fn, own->plan, results)
               : NULL;
}

void keel_ret(keel_fn *fn, const keel_value *results, uint32_t count)
{
    if (!keel_make_room(fn, 2 * count))
        return;
    const keel_sig_record *own = record_of(fn, fn->declared_sig);
    if (KEEL_UNLIKELY(count != own->result_count)) {
        keel_fn_fail(fn, KEEL_INVALID, "ret: %u results, expected %u", count, own->result_count);
        return;
    }
    if (KEEL_UNLIKELY(own->split != fn->declared_sig.index)) {
        results = split_results(fn, own, results);
        if (!results)
            return;
        own = record_of(fn, fn->sig);
        count = own->result_count;
    }
    const keel_insn insn = {.op = KEEL_INSN_RET, .index = fn->lists.count};
    keel_name *list = keel_new_list(fn, count);
    if (!list)
        return;
    use_all(fn, insn.op, results, own->first + own->param_count, count, list);
    keel_append(fn, insn, 0);
    keel_terminate(fn);
}

static void check_tail_call(keel_fn *fn, const keel_sig_record *callee)
{
    const keel_sig_record *own = record_of(fn, fn->declared_sig);
    if (own->conv != KEEL_CONV_KEEL || callee->conv != KEEL_CONV_KEEL)
        keel_fn_fail(fn, KEEL_INVALID, "tail_call: both functions need Keel's convention");
    else if (own->result_count != callee->result_count ||
             memcmp(types_of(fn, own) + own->param_count,
                    types_of(fn, callee) + callee->param_count,
                    own->result_count * sizeof(keel_type)) != 0)
        keel_fn_fail(fn, KEEL_INVALID, "tail_call: the callee's results are not this function's");
}

KEEL_INLINE void make_results(keel_fn *fn, const keel_sig_record *callee, keel_value *results)
{
    const keel_type *types = types_of(fn, callee) + callee->param_count;
    for (uint32_t i = 0; i < callee->result_count; i++) {
        const keel_value result = keel_new_result(fn, types[i], 0, fn->uses.count);
        if (results)
            results[i] = result;
    }
    fn->makes_calls = true;
    if (callee->conv == KEEL_CONV_KEEL)
        for (uint32_t pin = 0; pin < fn->pin_count; pin++)
            fn->names.items[KEEL_FIRST_PIN + pin].changed = fn->clock;
}

static void append_call(keel_fn *fn, keel_opcode op, keel_sig sig, uint32_t symbol,
                        keel_name pointer, const keel_value *args, keel_value *results)
{
    const keel_sig_record *callee = record_of(fn, sig);
    const uint32_t index = fn->lists.count;
    /* Each argument may need a name for its copy. */
    if (!keel_make_room(fn, callee->param_count + callee->result_count + 1))
        return;
    uint32_t *list = keel_new_list(fn, KEEL_CALL_ARGS + callee->param_count);
    if (!list)
        return;
    list[KEEL_CALL_SIG] = sig.index;
    list[KEEL_CALL_SYMBOL] = symbol;
    fn->callee_convs |= (uint8_t)(1U << callee->conv);
    if (KEEL_UNLIKELY(callee->passing.stack_bytes > fn->outgoing_bytes))
        fn->outgoing_bytes = callee->passing.stack_bytes;

    if (op == KEEL_INSN_CALL)
        keel_record_call(fn);
    keel_record_read(fn, pointer, fn->uses.count++);
    use_all(fn, op, args, callee->first, callee->param_count, list + KEEL_CALL_ARGS);
    const keel_name out = op == KEEL_INSN_CALL && callee->result_count ? fn->names.count : 0;
    keel_append(fn,
                (keel_insn){.op = op,
                            .type = pointer ? KEEL_PTR : KEEL_VOID,
                            .index = index,
                            .out = out,
                            .in = {pointer}},
                0);
    if (op == KEEL_INSN_CALL)
        make_results(fn, callee, results);
    else
        keel_terminate(fn);
}

static KEEL_SLOW void append_split_call(keel_fn *fn, keel_opcode op, const keel_sig_record *callee,
                                        uint32_t symbol, keel_name pointer, const keel_value *args,
                                        keel_value *results)
{
    const keel_sig twin = {callee->split};
    const keel_type *types = types_of(fn, callee);
    keel_value *parts =
        split_all(fn, op, args, types, callee->param_count, 2 * callee->result_count);
    if (!parts)
        return;
    keel_value *part = parts + record_of(fn, twin)->param_count;
    append_call(fn, op, twin, symbol, pointer, parts, part);
    for (uint32_t i = 0; results && i < callee->result_count && !keel_fn_failed(fn); i++) {
        const bool is_split = keel_is_split(fn, types[callee->param_count + i]);
        results[i] = is_split ? keel_join(fn, (keel_halves){part[0], part[1]}) : *part;
        part += 1 + is_split;
    }
}

static KEEL_SLOW void append_planned_call(keel_fn *fn, keel_opcode op,
                                          const keel_sig_record *callee, uint32_t symbol,
                                          keel_name pointer, const keel_value *args,
                                          keel_value *results)
{
    const keel_c_plan *plan = callee->plan;
    keel_value *parts = have_types(fn, op, args, types_of(fn, callee), callee->param_count)
                            ? keel_send_c_args(fn, plan, args)
                            : NULL;
    if (!parts)
        return;
    append_call(fn, op, (keel_sig){callee->split}, symbol, pointer, parts,
                parts + plan->parts.param_count);
    if (op == KEEL_INSN_CALL && !keel_fn_failed(fn))
        keel_take_c_result(fn, plan, args, results);
}

inline void keel_build_call(keel_fn *fn, keel_opcode op, keel_sig sig, uint32_t symbol,
                            keel_name pointer, const keel_value *args, keel_value *results)
{
    const keel_sig_record *callee = record_of(fn, sig);
    if (KEEL_LIKELY(callee->split == sig.index))
        append_call(fn, op, sig, symbol, pointer, args, results);
    else if (callee->plan)
        append_planned_call(fn, op, callee, symbol, pointer, args, results);
    else
        append_split_call(fn, op, callee, symbol, pointer, args, results);
    if (op == KEEL_INSN_TAIL_CALL && !keel_fn_failed(fn))
        check_tail_call(fn, callee);
}

static void call_symbol(keel_fn *fn, keel_opcode op, keel_symbol callee, const keel_value *args,
                        keel_value *results)
{
    const keel_sig sig = keel_symbol_sig(fn->compiler, callee);
    if (KEEL_LIKELY(sig.index != KEEL_ABSENT))
        keel_build_call(fn, op, sig, callee.index, 0, args, results);
    else if (callee.index < keel_symbol_count(fn->compiler))
        keel_fn_fail(fn, KEEL_INVALID, "%s: %s is data", keel_insn_name(op),
                     keel_symbol_at(fn->compiler, callee).name);
    else
        keel_fn_fail(fn, KEEL_INVALID, "%s: symbol %u is not declared", keel_insn_name(op),
                     callee.index);
}

static keel_name use_pointer(keel_fn *fn, keel_opcode op, keel_value pointer)
{
    if (KEEL_UNLIKELY(keel_type_of(pointer) != KEEL_PTR))
        keel_refuse_type(fn, keel_insn_name(op), "operand", 1, pointer, KEEL_BIT(KEEL_PTR));
    return keel_use(fn, pointer, op);
}

static void call_pointer(keel_fn *fn, keel_opcode op, keel_sig sig, keel_value callee,
                         const keel_value *args, keel_value *results)
{
    fn->calls_pointers = true;
    if (KEEL_LIKELY(sig.index < keel_sig_count(fn->compiler)))
        keel_build_call(fn, op, sig, 0, use_pointer(fn, op, callee), args, results);
    else
        keel_fn_fail(fn, KEEL_INVALID, "%s: not a signature of this compiler", keel_insn_name(op));
}

void keel_build_linked_call(keel_fn *fn, const keel_call_spec *callee, keel_opcode link,
                            keel_value record, const keel_value *args, keel_value *results)
{
    keel_leave_bases(fn);
    if (record.handle) {
        const keel_name pointer = use_pointer(fn, link, record);
        if (keel_make_room(fn, 0))
            keel_append(fn, (keel_insn){.op = link, .type = KEEL_PTR, .in = {pointer}}, 1);
    }
    if (callee->pointer.handle)
        call_pointer(fn, KEEL_INSN_CALL, callee->sig, callee->pointer, args, results);
    else
        call_symbol(fn, KEEL_INSN_CALL, callee->symbol, args, results);
    keel_rejoin_bases(fn);
}

void keel_call_with(keel_fn *fn, const keel_call_spec *callee, const keel_value *args,
                    keel_value *results)
{
    keel_build_linked_call(fn, callee, KEEL_INSN_LINK_EXIT, callee->anchor, args, results);
}

void keel_call(keel_fn *fn, keel_symbol callee, const keel_value *args, keel_value *results)
{
    if (KEEL_UNLIKELY(fn->derivations.count))
        keel_call_with(fn, &(keel_call_spec){.symbol = callee}, args, results);
    else
        call_symbol(fn, KEEL_INSN_CALL, callee, args, results);
}

void keel_call_indirect(keel_fn *fn, keel_sig sig, keel_value callee, const keel_value *args,
                        keel_value *results)
{
    if (KEEL_UNLIKELY(fn->derivations.count) && callee.handle)
        keel_call_with(fn, &(keel_call_spec){.pointer = callee, .sig = sig}, args, results);
    else
        call_pointer(fn, KEEL_INSN_CALL, sig, callee, args, results);
}

void keel_call_out(keel_fn *fn, keel_value anchor, keel_symbol callee, const keel_value *args,
                   keel_value *results)
{
    if (!anchor.handle)
        use_pointer(fn, KEEL_INSN_LINK_EXIT, anchor);
    keel_call_with(fn, &(keel_call_spec){.symbol = callee, .anchor = anchor}, args, results);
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
    if (!keel_make_room(fn, 0) || !keel_pin(fn, pin).handle)
        return;
    if (record_of(fn, fn->sig)->conv != KEEL_CONV_KEEL)
        keel_fn_fail(fn, KEEL_INVALID, "check_stack: the function needs Keel's convention");
    fn->checks_stack = true;
    fn->limit_pin = pin;
    fn->limit_offset = offset;
}
