/* The life of a function under construction, its memory, and the builder's error messages. */
#include "abi/build.h"
#include "ir/build_roots.h"
#include "ir/build_test.h"
#include "ir/verify.h"
#include "lower/expand.h"

#include <stdio.h>

enum {
    OPERATION_ROOM = 2, /* see keel_has_room */
    MAX_OPERANDS = 4,
    MAX_LIST_WORDS = 2 * KEEL_MAX_FN_SIZE, /* so that every position fits in its word */
};

/* Far enough from the clock's end for a function of the largest size. */
#define LAST_FIRST_CLOCK (UINT32_C(1) << 31)

bool keel_builder_init(keel_fn *fn)
{
    if (!KEEL_RESERVE(fn->allocator, fn->names, 1))
        return false;
    keel_new_name(fn, KEEL_NAME_NONE, KEEL_VOID, 0);
    /* Compilers start at different times, to tell their handles apart. No output depends on it. */
    const uint32_t seed = (uint32_t)((uintptr_t)fn * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    fn->clock = seed / 4;
    fn->serial = seed * KEEL_MAX_FN_SIZE;
    keel_builder_close(fn);
    return true;
}

void keel_builder_release(keel_fn *fn)
{
    keel_release(fn->allocator, fn->insns.items);
    keel_release(fn->allocator, fn->names.items);
    keel_release(fn->allocator, fn->lists.items);
    keel_release(fn->allocator, fn->blocks.items);
    keel_release(fn->allocator, fn->slots.items);
    keel_release(fn->allocator, fn->sites.items);
    keel_release(fn->allocator, fn->entries.items);
    keel_release(fn->allocator, fn->header.items);
    keel_release(fn->allocator, fn->derivations.items);
    keel_release(fn->allocator, fn->captures.items);
    keel_release(fn->allocator, fn->split_params.items);
    keel_release(fn->allocator, fn->parts.items);
    keel_release(fn->allocator, fn->uses.items);
    keel_release(fn->allocator, fn->segments.items);
}

void keel_builder_close(keel_fn *fn)
{
    fn->is_open = false;
    fn->first_clock = fn->clock < LAST_FIRST_CLOCK ? (fn->clock | 1U) + 1 : 2;
    fn->clock = fn->first_clock;
    fn->block_clock = fn->first_clock;
    fn->insn_limit = 0;
    fn->name_limit = 0;
    fn->insns.count = 0;
    fn->names.count = 1;
    fn->names.items[0].last = 0;
    fn->uses.count = 0;
    fn->segments.count = 0;
    fn->lists.count = 0;
    fn->blocks.count = 0;
    fn->slots.count = 0;
    fn->slot_refs = 0;
    fn->sites.count = 0;
    fn->entries.count = 0;
    fn->header.count = 0;
    fn->derivations.count = 0;
    fn->exit_cells = 0;
    fn->copy_bytes = 0;
    fn->captures.count = 0;
    fn->param_count = 0;
    fn->split_params.count = 0;
    fn->spare_block = 0;
    fn->slot_bytes = 0;
    fn->outgoing_bytes = 0;
    fn->callee_convs = 0;
    fn->tracked_count = 0;
    fn->untracked_count = 0;
    fn->makes_calls = false;
    fn->calls_pointers = false;
    fn->sets_pins = false;
    fn->has_loops = false;
    fn->has_cold_blocks = false;
    fn->catches = false;
    fn->shares_refs = false;
    fn->holds_four_regs = false;
    fn->needs_verifying = false;
    fn->must_record_again = false;
    fn->checks_stack = false;
    fn->is_stub = false;
}

static void pair_params(keel_fn *fn)
{
    const keel_signature declared = keel_signature_at(fn->compiler, fn->declared_sig);
    if (!KEEL_RESERVE(fn->allocator, fn->split_params, declared.param_count))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for parameters");
    if (!keel_grow_fn(fn, declared.param_count))
        return;
    keel_name part = KEEL_FIRST_PARAM;
    for (uint32_t i = 0; i < declared.param_count; i++) {
        const bool is_split = keel_is_split(fn, declared.params[i]);
        const keel_name name = is_split ? keel_new_pair(fn, part, part + 1) : part;
        fn->split_params.items[i] = keel_handle(name, declared.params[i], fn->clock);
        part += 1U + is_split;
    }
    fn->split_params.count = declared.param_count;
}

void keel_builder_open(keel_fn *fn, keel_symbol symbol, keel_sig sig)
{
    keel_builder_close(fn);
    fn->is_open = true;
    fn->serial += KEEL_MAX_FN_SIZE;
    fn->symbol = symbol;
    fn->declared_sig = sig;
    fn->sig.index = fn->signatures->records.items[sig.index].split;
    const keel_signature signature = keel_signature_at(fn->compiler, fn->sig);
    if (!KEEL_PUSH(fn->allocator, fn->blocks, (keel_block_info){.started = true}))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for blocks");
    if (!keel_grow_fn(fn, KEEL_MAX_PINS + signature.param_count))
        return;

    for (uint32_t pin = 0; pin < KEEL_MAX_PINS; pin++)
        keel_new_name(fn, pin < fn->pin_count ? KEEL_NAME_PIN : KEEL_NAME_NONE, KEEL_PTR, 0);
    for (uint32_t i = 0; i < signature.param_count; i++)
        keel_new_name(fn, KEEL_NAME_LOCAL, signature.params[i], 0);
    fn->param_count = signature.param_count;
    keel_record_entry(fn);
    keel_append(fn, (keel_insn){.op = KEEL_INSN_BLOCK}, 0);
    fn->block_clock = fn->clock;
    if (keel_is_split(fn, KEEL_I64))
        fn->zero = keel_name_of(keel_new_constant(fn, KEEL_I32, 0));
    if (fn->sig.index == sig.index)
        return;
    if (fn->signatures->records.items[sig.index].plan)
        keel_take_c_params(fn, fn->signatures->records.items[sig.index].plan);
    else
        pair_params(fn);
}

void keel_builder_complete(keel_fn *fn)
{
    if (keel_fn_failed(fn))
        return;
    const keel_insn *last = &fn->insns.items[fn->insns.count - 1];
    if (last->op != KEEL_INSN_BLOCK || last->index != fn->spare_block || !fn->spare_block) {
        keel_fn_fail(fn, KEEL_INVALID, "the last block does not end in a jump, return or trap");
        return;
    }
    fn->insns.count--;
    fn->blocks.items[fn->spare_block].started = false;

    for (uint32_t i = 0; i < fn->blocks.count; i++)
        if (KEEL_UNLIKELY(fn->blocks.items[i].targeted > fn->blocks.items[i].started))
            keel_fn_fail(fn, KEEL_INVALID, "block %u is jumped to but never started", i);
    if (KEEL_UNLIKELY(fn->slot_refs))
        keel_place_ref_slots(fn);
    if (fn->captures.count && !keel_fn_failed(fn))
        keel_insert_captures(fn);
    if (fn->must_record_again && !keel_fn_failed(fn))
        keel_record_again(fn);
    if (fn->needs_verifying && !keel_fn_failed(fn))
        keel_verify_dominance(fn);
}

static uint32_t limit_of(uint32_t capacity)
{
    return capacity - OPERATION_ROOM < KEEL_MAX_FN_SIZE ? capacity - OPERATION_ROOM
                                                        : KEEL_MAX_FN_SIZE;
}

/* Uses and segments always have room for whatever fits in the other arrays, so they need no checks
 * of their own. A word is an instruction's, or else belongs to a list's item or to a result. */
bool keel_reserve(keel_fn *fn, uint32_t insns, uint32_t names, uint32_t list_words)
{
    const keel_allocator *allocator = fn->allocator;
    if (!keel_fn_failed(fn) &&
        !(KEEL_RESERVE(allocator, fn->insns, insns + OPERATION_ROOM + 1) &&
          KEEL_RESERVE(allocator, fn->names, names + OPERATION_ROOM + 1) &&
          KEEL_RESERVE(allocator, fn->lists, list_words + 1) &&
          KEEL_RESERVE(allocator, fn->segments, fn->insns.capacity - fn->segments.count) &&
          KEEL_RESERVE(allocator, fn->uses,
                       MAX_OPERANDS * fn->insns.capacity + fn->names.capacity + fn->lists.capacity -
                           fn->uses.count)))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for the function");
    const bool has_failed = keel_fn_failed(fn);
    fn->insn_limit = has_failed ? 0 : limit_of(fn->insns.capacity);
    fn->name_limit = has_failed ? 0 : limit_of(fn->names.capacity);
    return !has_failed;
}

bool keel_grow_fn(keel_fn *fn, uint32_t names)
{
    if (!fn->is_open)
        keel_fn_fail(fn, KEEL_INVALID, "no function is open");
    else if (fn->insns.count >= KEEL_MAX_FN_SIZE || fn->names.count + names >= KEEL_MAX_FN_SIZE)
        keel_fn_fail(fn, KEEL_LIMIT, "more than %d instructions or values", KEEL_MAX_FN_SIZE);
    return keel_reserve(fn, 0, names, 0);
}

uint32_t *keel_new_list(keel_fn *fn, uint64_t count)
{
    if (KEEL_UNLIKELY(fn->lists.count + count > MAX_LIST_WORDS)) {
        keel_fn_fail(fn, KEEL_LIMIT, "more than %d arguments and switch cases", MAX_LIST_WORDS);
        return NULL;
    }
    if (fn->lists.count + count >= fn->lists.capacity && !keel_reserve(fn, 0, 0, (uint32_t)count))
        return NULL;
    fn->lists.count += (uint32_t)count;
    return fn->lists.items + fn->lists.count - count;
}

const char *keel_insn_name(uint8_t op)
{
    static const char *const names[KEEL_INSN_COUNT] = {
        [KEEL_INSN_COMPARE] = "compare",     [KEEL_INSN_TRAP_IF] = "trap_if",
        [KEEL_INSN_LINK_EXIT] = "call_out",  [KEEL_INSN_LINK_CATCH] = "call_catching",
        [KEEL_INSN_ATOMIC] = "atomic",       [KEEL_INSN_THROW] = "throw",
        [KEEL_INSN_SELECT] = "select",       [KEEL_INSN_CALL] = "call",
        [KEEL_INSN_BRANCH] = "branch",       [KEEL_INSN_JUMP] = "jump",
        [KEEL_INSN_SWITCH] = "switch",       [KEEL_INSN_RET] = "ret",
        [KEEL_INSN_TAIL_CALL] = "tail_call", [KEEL_INSN_TRAP] = "trap",
        [KEEL_INSN_PARALLEL] = "parallel",
    };
    return op < KEEL_OP_COUNT ? keel_ops[op].name : op < KEEL_INSN_COUNT ? names[op] : "set";
}

keel_value keel_refuse_type(keel_fn *fn, const char *what, const char *role, uint32_t position,
                            keel_value found, uint64_t expected)
{
    if (keel_fn_failed(fn))
        return KEEL_NO_VALUE;
    char choices[sizeof "i32, i64, f32, f64, ptr or ref"] = "";
    size_t length = 0;
    KEEL_EACH_BIT(type, expected) {
        const char *joint = expected >> type == 1 ? " or " : ", ";
        length += (size_t)snprintf(choices + length, sizeof choices - length, "%s%s",
                                   length ? joint : "", keel_type_name((keel_type)type));
    }
    const keel_type type = keel_type_of(found);
    keel_fn_fail(fn, KEEL_INVALID, "%s: %s %u is %s, expected %s", what, role, position,
                 type == KEEL_VOID                               ? "missing"
                 : type < KEEL_TYPE_COUNT || keel_name_of(found) ? keel_type_name(type)
                                                                 : "of no type",
                 choices);
    return KEEL_NO_VALUE;
}

bool keel_check_type(keel_fn *fn, const char *what, uint32_t position, keel_value value,
                     uint32_t types)
{
    if (!keel_has_bit(types, keel_type_of(value)))
        keel_refuse_type(fn, what, "operand", position, value, types);
    return !keel_fn_failed(fn);
}

keel_value keel_append_nullary(keel_fn *fn, keel_insn insn)
{
    if (!keel_make_room(fn, 0))
        return KEEL_NO_VALUE;
    if (insn.type != KEEL_VOID)
        return keel_append_value(fn, insn.type, insn, 0);
    keel_append(fn, insn, 0);
    return KEEL_NO_VALUE;
}

void keel_refuse_on_target(keel_fn *fn, keel_op op, keel_type type)
{
    keel_fn_fail(fn, KEEL_UNSUPPORTED, "%s: the target cannot do it on %s", keel_ops[op].name,
                 keel_type_name(type));
}

bool keel_prepare_comparison(keel_fn *fn, uint8_t op, keel_cond *cond, keel_value operands[2])
{
    const char *what = keel_insn_name(op);
    const keel_value a = operands[0];
    const keel_value b = operands[1];
    if (*cond >= KEEL_COND_END)
        keel_fn_fail(fn, KEEL_INVALID, "%s: %u is not a condition", what, *cond);
    else if (!keel_has_bit(keel_conds[*cond].types, keel_type_of(a)))
        keel_refuse_type(fn, what, "operand", 1, a, keel_conds[*cond].types);
    else if (keel_type_of(b) != keel_type_of(a))
        keel_refuse_type(fn, what, "operand", 2, b, KEEL_BIT(keel_type_of(a)));
    else if (*cond >= KEEL_COND_COUNT && keel_prepare(fn, op, operands, 2))
        keel_expand_overflow(fn, cond, operands);
    if (!keel_fn_failed(fn) && keel_is_split(fn, keel_type_of(operands[0])))
        keel_narrow_comparison(fn, op, cond, operands);
    return keel_prepare(fn, op, operands, 2);
}

bool keel_prepare_test(keel_fn *fn, uint8_t op, keel_value *test)
{
    if (!keel_has_bit(KEEL_TEST_TYPES, keel_type_of(*test)))
        keel_refuse_type(fn, keel_insn_name(op), "operand", 1, *test, KEEL_TEST_TYPES);
    else if (keel_is_split(fn, keel_type_of(*test)))
        *test = keel_narrow_test(fn, op, *test);
    return keel_prepare(fn, op, test, 1);
}

bool keel_check_op(keel_fn *fn, keel_family family, keel_op op)
{
    static const char *const kinds[] = {"unary operation", "binary operation", "load", "store"};
    if (op >= KEEL_OP_FIRST_HALF)
        keel_fn_fail(fn, KEEL_INVALID, "%u is not an operation", op);
    else if (op >= KEEL_OP_FIRST_RAW)
        keel_fn_fail(fn, KEEL_INVALID, "%s: only the assembler has it", keel_ops[op].name);
    else if (keel_family_of(op) != family)
        keel_fn_fail(fn, KEEL_INVALID, "%s: not a %s", keel_ops[op].name, kinds[family]);
    return !keel_fn_failed(fn);
}
