/* The calls that a script makes inside a function. Each draws its choices one at a time, as C
 * leaves the order of arguments to the host. */
#include "script.h"

#include <keel/ir_atomics.h>
#include <keel/ir_counted.h>
#include <keel/ir_exits.h>
#include <keel/ir_parallel.h>
#include <keel/ir_roots.h>
#include <keel/ir_sites.h>

enum {
    TEST_TYPES = 1 << KEEL_I32 | 1 << KEEL_I64 | 1 << KEEL_PTR | 1 << KEEL_REF,
    ANY_TYPE = TEST_TYPES | 1 << KEEL_F32 | 1 << KEEL_F64,
    MOST_CASES = 9,
};

static keel_value pick_among(script *s, uint32_t types)
{
    return pick_value(s, pick_type(s, types));
}

static keel_op pick_op(script *s, keel_op first, keel_op last)
{
    return (keel_op)(first + pick_loosely(s, last - first + 1U));
}

static uint32_t types_of(keel_op op)
{
    return op < KEEL_OP_COUNT ? keel_ops[op].types : ANY_TYPE;
}

/* Which NaN an operation makes is up to the tier, so all become one. */
static void keep_result(script *s, keel_value value)
{
    const keel_type type = keel_type_of(value);
    if (keel_type_is_float(type) && !s->is_unsafe)
        value = keel_select(s->fn, keel_compare(s->fn, KEEL_EQ, value, value), value,
                            keel_const(s->fn, type, UINT64_MAX));
    keep_value(s, value);
}

/* ---- Values ---- */

static void unary(script *s)
{
    const keel_op op = pick_op(s, KEEL_OP_COPY, KEEL_OP_BITCAST);
    keep_result(s, keel_unary(s->fn, op, pick_among(s, types_of(op))));
}

static void binary(script *s)
{
    const keel_op op = pick_op(s, KEEL_OP_ADD, KEEL_OP_COPYSIGN);
    const keel_value a = pick_among(s, types_of(op));
    keep_result(s, keel_binary(s->fn, op, a, pick_value(s, keel_type_of(a))));
}

typedef struct comparison {
    keel_cond cond;
    keel_value a;
    keel_value b;
} comparison;

static comparison pick_comparison(script *s)
{
    comparison c = {.cond = (keel_cond)pick_loosely(s, KEEL_COND_END)};
    c.a = pick_among(s, c.cond < KEEL_COND_END ? keel_conds[c.cond].types : ANY_TYPE);
    c.b = pick_value(s, keel_type_of(c.a));
    return c;
}

static void compare(script *s)
{
    const comparison c = pick_comparison(s);
    keep_value(s, keel_compare(s->fn, c.cond, c.a, c.b));
}

static void choose(script *s)
{
    const keel_value test = pick_among(s, TEST_TYPES);
    const keel_value then = pick_among(s, ANY_TYPE);
    keep_value(s, keel_select(s->fn, test, then, pick_value(s, keel_type_of(then))));
}

static void get(script *s)
{
    keep_value(s, keel_get(s->fn, pick_variable(s)));
}

static void set(script *s)
{
    const keel_var var = pick_variable(s);
    keel_set(s->fn, var, pick_value(s, keel_type_of(keel_get(s->fn, var))));
}

static void parallel(script *s)
{
    const keel_par_op op = (keel_par_op)pick_loosely(s, KEEL_PAR_OP_COUNT);
    keel_value in[3] = {0};
    for (uint32_t i = 0; op < KEEL_PAR_OP_COUNT && i < keel_par_ops[op].operand_count; i++)
        in[i] = pick_value(s, op == KEEL_PAR_SPLAT ? KEEL_I32 : KEEL_PAR);
    keep_value(s, keel_par(s->fn, op, in[0], in[1], in[2]));
}

/* ---- Memory ---- */

/* An aligned place in the arena, unless the program will not be run. */
static keel_mem pick_address(script *s)
{
    keel_mem mem = {.flags = pick_loosely(s, KEEL_MEM_LITTLE | KEEL_MEM_BIG)};
    if (s->is_unsafe) {
        mem.base = pick_among(s, 1 << KEEL_PTR | 1 << KEEL_REF);
        mem.index = pick(s, 2) ? pick_among(s, 1 << KEEL_I32 | 1 << KEEL_PTR) : KEEL_NO_VALUE;
        mem.shift = pick_loosely(s, KEEL_MAX_INDEX_SHIFT + 1);
        mem.offset = (int64_t)pick_bits(s);
        return mem;
    }
    mem.base = keel_ptr(s->fn, (uintptr_t)s->arena->cells);
    mem.offset = (int64_t)pick(s, 4) * 8;
    mem.shift = 3;
    if (pick(s, 2))
        mem.index = keel_and(s->fn, pick_value(s, KEEL_I32), keel_i32(s->fn, 3));
    return mem;
}

static void load(script *s)
{
    const keel_op op = pick_op(s, KEEL_OP_LOAD, KEEL_OP_LOAD_S32);
    const keel_type type = pick_type(s, types_of(op));
    const keel_mem mem = pick_address(s);
    s->is_unsafe |= type == KEEL_PAR;
    keep_value(s, keel_load_mem(s->fn, op, type, &mem));
}

static void store(script *s)
{
    const keel_op op = pick_op(s, KEEL_OP_STORE, KEEL_OP_STORE32);
    const keel_value value = pick_among(s, types_of(op));
    const keel_mem mem = pick_address(s);
    s->is_unsafe |= keel_type_of(value) == KEEL_PAR;
    keel_store_mem(s->fn, op, &mem, value);
}

static void atomic(script *s)
{
    const keel_mem word = pick_address(s);
    const keel_value value = pick_among(s, TEST_TYPES);
    const keel_type type = keel_type_of(value);
    const keel_order order = pick_loosely(s, KEEL_SEQ_CST + 1);
    const uint32_t what = pick_loosely(s, KEEL_RMW_COUNT + 3);
    if (what == KEEL_RMW_COUNT)
        keel_fence(s->fn, order);
    else if (what == KEEL_RMW_COUNT + 1)
        keel_atomic_store(s->fn, word.base, word.offset, value, order);
    else if (what == KEEL_RMW_COUNT + 2)
        keep_value(s, keel_atomic_load(s->fn, type, word.base, word.offset, order));
    else if (what == KEEL_RMW_COMPARE_SWAP)
        keep_value(s, keel_compare_swap(s->fn, word.base, word.offset, value, pick_value(s, type)));
    else
        keep_value(s, keel_atomic(s->fn, (keel_rmw)what, word.base, word.offset, value));
}

/* ---- Control ---- */

/* The values so far are mostly dropped, as some path may not have made them. */
static void start_block(script *s)
{
    if (s->block_count == 0)
        pick_target(s);
    if (s->block_count == 0)
        return;
    uint32_t index = pick(s, s->block_count);
    for (uint32_t i = 0; i < s->block_count && s->is_started[index]; i++)
        index = (index + 1) % s->block_count;
    if (s->is_started[index] && pick_loosely(s, 1) == 0)
        return;
    keel_block_start(s->fn, s->blocks[index]);
    s->is_started[index] = true;
    s->value_count %= pick(s, KEPT + 1) + 1;
}

static void jump(script *s)
{
    keel_jump(s->fn, pick_target(s));
}

static void jump_on_test(script *s)
{
    const keel_block target = pick_target(s);
    const keel_value test = pick_among(s, TEST_TYPES);
    (pick(s, 2) ? keel_jump_if : keel_jump_unless)(s->fn, test, target);
}

static void branch(script *s)
{
    const keel_block target = pick_target(s);
    const comparison c = pick_comparison(s);
    keel_branch(s->fn, c.cond, c.a, c.b, target);
}

static void checked(script *s)
{
    const keel_block target = pick_target(s);
    const keel_op op = pick_op(s, KEEL_OP_ADD, KEEL_OP_MUL);
    const keel_value a = pick_among(s, keel_ops[KEEL_OP_AND].types);
    keep_value(s, keel_checked(s->fn, op, a, pick_value(s, keel_type_of(a)), target));
}

static void jump_by_table(script *s)
{
    keel_block targets[MOST_CASES + 1];
    const uint32_t count = pick(s, MOST_CASES + 1);
    for (uint32_t i = 0; i <= count; i++)
        targets[i] = pick_target(s);
    if (pick(s, 8) == 1)
        keel_patchable_jump(s->fn, targets, count);
    else
        keel_switch(s->fn, pick_value(s, KEEL_I32), targets, count, targets[count]);
}

static void trap(script *s)
{
    const keel_cause cause = KEEL_TRAP_USER ^ pick_loosely(s, 4);
    if (pick(s, 4) == 1)
        keel_trap(s->fn, cause);
    else
        keel_trap_if(s->fn, pick_among(s, TEST_TYPES), cause);
}

void play_return(script *s)
{
    keel_value results[MAX_ARITY] = {0};
    const keel_signature *own = &s->own->held;
    for (uint32_t i = 0; i < own->result_count; i++)
        results[i] = pick_value(s, own->results[i]);
    keel_ret(s->fn, results, (own->result_count + pick_loosely(s, 1)) % (MAX_ARITY + 1));
}

/* ---- Calls ---- */

static void keep_results(script *s, const function *callee, const keel_value *results)
{
    for (uint32_t i = 0; i < callee->held.result_count; i++)
        keep_value(s, results[i]);
}

static void call(script *s)
{
    keel_value args[MAX_ARITY];
    keel_value results[MAX_ARITY] = {0};
    const function *callee = pick_callee(s, args);
    const uint32_t how = pick(s, 3);
    if (how == 0)
        keel_call(s->fn, callee->symbol, args, results);
    else if (how == 1)
        keel_patchable_call(s->fn, callee->symbol, args, results);
    else
        keel_call_indirect(s->fn, callee->sig, keel_symbol_address(s->fn, callee->symbol), args,
                           results);
    keep_results(s, callee, results);
}

static void tail_call(script *s)
{
    keel_value args[MAX_ARITY];
    const function *callee = pick_callee(s, args);
    const uint32_t how = pick(s, 3);
    if (how == 0)
        keel_tail_call(s->fn, callee->symbol, args);
    else if (how == 1)
        keel_patchable_tail_call(s->fn, callee->symbol, args);
    else
        keel_tail_call_indirect(s->fn, callee->sig, keel_symbol_address(s->fn, callee->symbol),
                                args);
}

static void mark(script *s)
{
    const uint32_t number = (uint32_t)pick_bits(s);
    if (pick(s, 8) == 1)
        keel_header(s->fn, "a header", number % 8);
    else
        keel_position(s->fn, number);
}

/* ---- What is compiled but never run ---- */

static void address(script *s)
{
    const uint32_t how = pick(s, 4);
    if (how == 0)
        keep_value(s, keel_slot_address(s->fn, pick_slot(s)));
    else if (how == 1)
        keep_value(s, keel_symbol_address(s->fn, (keel_symbol){pick_loosely(s, MAX_FUNCTIONS)}));
    else
        keep_value(s, how == 2 ? keel_stack_pointer(s->fn) : keel_word_size(s->fn));
}

static void site(script *s)
{
    const keel_site_use use = pick_loosely(s, KEEL_SITE_CODE + 1);
    const keel_patching patching = pick_loosely(s, KEEL_PATCH_STOPPED + 1);
    keep_value(s, keel_patchable(s->fn, use, patching, pick_bits(s), NULL));
}

static void derive(script *s)
{
    const keel_var derived = pick_variable(s);
    if (pick(s, 4) == 1)
        keel_underive(s->fn, derived);
    else
        keel_derive(s->fn, derived, pick_variable(s));
}

static void linked_call(script *s)
{
    keel_value args[MAX_ARITY];
    keel_value results[MAX_ARITY] = {0};
    const function *callee = pick_callee(s, args);
    const keel_value record = pick_value(s, KEEL_PTR);
    keel_call_spec spec = {.symbol = callee->symbol, .sig = callee->sig};
    spec.pointer = pick(s, 2) ? pick_value(s, KEEL_PTR) : KEEL_NO_VALUE;
    const uint32_t how = pick(s, 4);
    if (how == 0) {
        keel_poll(s->fn, record, (int64_t)pick_bits(s), &spec, args);
        return;
    }
    if (how == 1)
        keel_call_out(s->fn, record, callee->symbol, args, results);
    else if (how == 2)
        keel_call_with(s->fn, &spec, args, results);
    else
        keel_call_catching(s->fn, &spec, args, results, record, pick_target(s));
    keep_results(s, callee, results);
}

static void throw_or_take(script *s)
{
    const keel_value catcher = pick_value(s, KEEL_PTR);
    const keel_type type = pick_type(s, 1 << KEEL_PTR | 1 << KEEL_REF);
    if (pick(s, 2))
        keel_throw(s->fn, catcher, pick_value(s, type));
    else
        keep_value(s, keel_caught(s->fn, type, catcher));
}

static void guard(script *s)
{
    static const keel_type params[] = {KEEL_PTR, KEEL_I32, KEEL_PTR};
    keel_signature handler = s->own->held;
    handler.params = params;
    handler.param_count = KEEL_COUNT(params);
    keel_exit exit = {.handler.sig = keel_sig_of(s->compiler, &handler), .values = s->values};
    exit.handler.pointer = pick_value(s, KEEL_PTR);
    exit.context = pick_value(s, KEEL_PTR);
    exit.count = pick(s, s->value_count + 1);
    keel_guard(s->fn, pick_among(s, TEST_TYPES), &exit);
}

static void pack(script *s)
{
    keel_packing packing = {.held = pick_loosely(s, KEEL_MAX_HELD + 1), .capacity = KEPT};
    packing.pin = pick_loosely(s, SCRIPT_PINS);
    packing.offset = (int32_t)pick_bits(s);
    keel_value values[KEPT];
    keel_value packed[1 + KEEL_MAX_HELD] = {0};
    const uint32_t count = pick(s, KEPT + 1);
    for (uint32_t i = 0; i < count; i++)
        values[i] = pick_value(s, KEEL_REF);
    if (count > 0) {
        keel_pack(s->fn, &packing, values, count, packed);
    } else {
        const keel_value array = pick_value(s, KEEL_PTR);
        const keel_value length = pick_value(s, KEEL_I32);
        keel_pack_array(s->fn, &packing, array, length, pick_target(s), packed);
    }
    keep_value(s, pick(s, 2) ? keel_unpack(s->fn, &packing, packed, pick_loosely(s, KEPT))
                             : keel_unpack_all(s->fn, &packing, packed));
}

static void check_stack(script *s)
{
    const uint32_t pin = pick_loosely(s, SCRIPT_PINS);
    keel_check_stack(s->fn, pin, (int32_t)pick_bits(s));
}

static void out_of_turn(script *s)
{
    const uint32_t how = pick(s, 4);
    if (how == 0)
        keel_fn_end(s->fn);
    else if (how == 1)
        keel_fn_begin(s->compiler, (keel_symbol){pick(s, MAX_FUNCTIONS + 1)});
    else if (how == 2)
        keel_compiler_finish(s->compiler);
    else
        keel_compiler_reset(s->compiler);
    s->was_reset |= how == 3;
}

void play_call(script *s)
{
    static void (*const sound[])(script *) = {
        binary, binary,       binary, unary,       unary, compare, choose,        get,
        get,    set,          set,    load,        store, atomic,  start_block,   start_block,
        jump,   jump_on_test, branch, play_return, call,  checked, jump_by_table, trap};
    static void (*const rare[])(script *) = {tail_call, mark, parallel};
    static void (*const unsafe[])(script *) = {
        address, site, derive, linked_call, guard, pack, throw_or_take, check_stack, out_of_turn};
    const uint32_t byte = pick(s, 256);
    if (byte < 240) {
        sound[byte % KEEL_COUNT(sound)](s);
    } else if (byte < 246) {
        rare[byte % KEEL_COUNT(rare)](s);
    } else {
        s->is_unsafe = true;
        unsafe[byte % KEEL_COUNT(unsafe)](s);
    }
}
