/* Builds guards and throws. A throw makes the catching call return, with a flag set. */
#include "ir/build_test.h"

#include <keel/ir_exits.h>

enum {
    THROWN_TYPES = 1 << KEEL_PTR | 1 << KEEL_REF,
    IS_THROWN = KEEL_CATCHER_SIZE - 16, /* the offsets of two words in a catcher */
    THROWN_VALUE = KEEL_CATCHER_SIZE - 8,
    FEWEST_EXIT_CELLS = 4,
};

/* NULL if there is none, which the call itself reports. */
static const keel_sig_record *signature_of(const keel_fn *fn, const keel_call_spec *callee)
{
    const keel_sig sig =
        callee->pointer.handle ? callee->sig : keel_symbol_sig(fn->compiler, callee->symbol);
    return sig.index < keel_sig_count(fn->compiler) ? &fn->signatures->records.items[sig.index]
                                                    : NULL;
}

/* ---- Guards ---- */

/* The guards of a function share a slot. One that is too small gives way to one twice the size. */
static keel_value exit_cells(keel_fn *fn, uint32_t count)
{
    if (!fn->exit_cells || count > fn->exit_cells) {
        fn->exit_cells = fn->exit_cells ? 2 * fn->exit_cells : FEWEST_EXIT_CELLS;
        fn->exit_cells = count > fn->exit_cells ? count : fn->exit_cells;
        fn->exit_slot = keel_slot_new(fn, 8 * fn->exit_cells, 8);
    }
    return keel_slot_address(fn, fn->exit_slot);
}

/* Through an i64, so that the IR depends on neither the byte order nor the word's size. */
static keel_value widened(keel_fn *fn, keel_value value)
{
    if (keel_type_is_float(keel_type_of(value)) || keel_type_of(value) == KEEL_REF)
        value = keel_unary(fn, KEEL_OP_BITCAST, value);
    return keel_type_of(value) == KEEL_I64 ? value : keel_unary(fn, KEEL_OP_U_TO_I64, value);
}

static void take_exit(keel_fn *fn, const keel_exit *exit, uint32_t result_count)
{
    keel_value *results = keel_allocate(fn->allocator, (result_count + 1) * sizeof *results);
    if (!results) {
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for a guard");
        return;
    }
    const keel_value cells = exit_cells(fn, exit->count);
    for (uint32_t i = 0; i < exit->count; i++)
        keel_store(fn, cells, 8 * (int64_t)i, widened(fn, exit->values[i]));
    const keel_value args[] = {exit->context, keel_const(fn, KEEL_I32, exit->id), cells};
    keel_call_with(fn, &exit->handler, args, results);
    keel_ret(fn, results, result_count);
    keel_release(fn->allocator, results);
}

/* Whatever is wrong is blamed on the guard, and not on a part of its expansion. */
static bool check_exit(keel_fn *fn, keel_value test, const keel_exit *exit)
{
    static const keel_type params[] = {KEEL_PTR, KEEL_I32, KEEL_PTR};
    const keel_sig_record *handler = signature_of(fn, &exit->handler);
    if (!keel_make_room(fn, 0) || keel_fn_failed(fn))
        return false;
    const keel_signature own = keel_signature_at(fn->compiler, fn->declared_sig);
    const keel_type *types = handler ? fn->signatures->types.items + handler->first : NULL;
    if (!handler || handler->param_count != KEEL_COUNT(params) ||
        memcmp(types, params, sizeof params) != 0)
        keel_fn_fail(fn, KEEL_INVALID, "guard: the handler does not take (ptr, i32, ptr)");
    else if (handler->result_count != own.result_count ||
             memcmp(types + KEEL_COUNT(params), own.results, own.result_count * sizeof *types) != 0)
        keel_fn_fail(fn, KEEL_INVALID, "guard: the handler's results are not this function's");
    else if (exit->count > KEEL_MAX_ARITY)
        keel_fn_fail(fn, KEEL_LIMIT, "guard: more than %d values", KEEL_MAX_ARITY);
    keel_check_type(fn, "guard", 1, test, KEEL_TEST_TYPES);
    keel_check_type(fn, "guard", 2, exit->context, 1U << KEEL_PTR);
    for (uint32_t i = 0; i < exit->count && !keel_fn_failed(fn); i++)
        if (!exit->values || keel_type_of(exit->values[i]) == KEEL_VOID)
            keel_fn_fail(fn, KEEL_INVALID, "guard: value %u is missing", i + 1);
        else if (keel_type_of(exit->values[i]) == KEEL_PAR)
            keel_fn_fail(fn, KEEL_INVALID, "guard: value %u is par, which fits no cell", i + 1);
    return !keel_fn_failed(fn);
}

void keel_guard(keel_fn *fn, keel_value test, const keel_exit *exit)
{
    if (!check_exit(fn, test, exit))
        return;
    const uint32_t result_count = signature_of(fn, &exit->handler)->result_count;
    const keel_block failed = keel_cold_block_new(fn);
    const keel_block rest = keel_block_new(fn);
    keel_jump_unless(fn, test, failed);
    keel_jump(fn, rest);
    keel_block_start(fn, failed);
    take_exit(fn, exit, result_count);
    keel_block_start(fn, rest);
}

/* ---- Throws ---- */

void keel_build_catching_call(keel_fn *fn, const keel_call_spec *callee, const keel_value *args,
                              keel_value *results, keel_value catcher)
{
    const char *what = keel_insn_name(KEEL_INSN_LINK_CATCH);
    const keel_sig_record *sig = signature_of(fn, callee);
    if (callee->anchor.handle || (sig && sig->conv != KEEL_CONV_KEEL))
        keel_fn_fail(fn, KEEL_INVALID, "%s: the callee needs Keel's convention, and no anchor",
                     what);
    if (!keel_check_type(fn, what, 1, catcher, 1U << KEEL_PTR))
        return;
    fn->catches = true;
    keel_build_linked_call(fn, callee, KEEL_INSN_LINK_CATCH, catcher, args, results);
}

void keel_call_catching(keel_fn *fn, const keel_call_spec *callee, const keel_value *args,
                        keel_value *results, keel_value catcher, keel_block caught)
{
    const keel_sig_record *sig = signature_of(fn, callee);
    const uint32_t result_count = sig && results ? sig->result_count : 0;
    if (keel_type_of(catcher) == KEEL_PTR)
        keel_store(fn, catcher, IS_THROWN, keel_ptr(fn, 0));
    keel_build_catching_call(fn, callee, args, results, catcher);
    keel_jump_if(fn, keel_load(fn, KEEL_PTR, catcher, IS_THROWN), caught);
    /* After a throw the call's own results hold anything, so they must reach no stack map. */
    for (uint32_t i = 0; i < result_count && !keel_fn_failed(fn); i++)
        results[i] = keel_unary(fn, KEEL_OP_COPY, results[i]);
}

keel_value keel_caught(keel_fn *fn, keel_type type, keel_value catcher)
{
    if (type != KEEL_PTR && type != KEEL_REF)
        keel_fn_fail(fn, KEEL_INVALID, "caught: the type is neither ptr nor ref");
    keel_check_type(fn, "caught", 1, catcher, 1U << KEEL_PTR);
    return keel_load(fn, type, catcher, THROWN_VALUE);
}

void keel_build_throw(keel_fn *fn, keel_value catcher)
{
    const char *what = keel_insn_name(KEEL_INSN_THROW);
    if (!keel_make_room(fn, 0) || !keel_check_type(fn, what, 1, catcher, 1U << KEEL_PTR))
        return;
    if (keel_signature_at(fn->compiler, fn->sig).conv != KEEL_CONV_KEEL)
        keel_fn_fail(fn, KEEL_INVALID, "%s: the function needs Keel's convention", what);
    const keel_name record = keel_use(fn, catcher, KEEL_INSN_THROW);
    keel_terminate_with(fn, (keel_insn){.op = KEEL_INSN_THROW, .type = KEEL_PTR, .in = {record}},
                        1);
}

void keel_throw(keel_fn *fn, keel_value catcher, keel_value value)
{
    const char *what = keel_insn_name(KEEL_INSN_THROW);
    if (!keel_check_type(fn, what, 1, catcher, 1U << KEEL_PTR) ||
        !keel_check_type(fn, what, 2, value, THROWN_TYPES))
        return;
    keel_store(fn, catcher, THROWN_VALUE, value);
    keel_store(fn, catcher, IS_THROWN, keel_ptr(fn, 1));
    keel_build_throw(fn, catcher);
}
