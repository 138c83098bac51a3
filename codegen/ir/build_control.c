/* Builds blocks, branches and traps. */
#include "ir/build_test.h"

/* Returns its index, or 0. */
KEEL_INLINE uint32_t add_block(keel_fn *fn)
{
    if (KEEL_UNLIKELY(!fn->is_open))
        keel_fn_fail(fn, KEEL_INVALID, "no function is open");
    else if (KEEL_UNLIKELY(fn->blocks.count == KEEL_MAX_FN_SIZE))
        keel_fn_fail(fn, KEEL_LIMIT, "more than %d blocks", KEEL_MAX_FN_SIZE);
    else if (KEEL_PUSH(fn->allocator, fn->blocks, (keel_block_info){0}))
        return fn->blocks.count - 1;
    keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for blocks");
    return 0;
}

keel_block keel_block_new(keel_fn *fn)
{
    return (keel_block){add_block(fn) ^ fn->serial};
}

KEEL_INLINE uint32_t index_of(const keel_fn *fn, keel_block block)
{
    return block.handle ^ fn->serial;
}

keel_block keel_cold_block_new(keel_fn *fn)
{
    const keel_block block = keel_block_new(fn);
    if (index_of(fn, block))
        fn->blocks.items[index_of(fn, block)].is_cold = fn->has_cold_blocks = true;
    return block;
}

KEEL_INLINE bool is_block(keel_fn *fn, keel_block block, const char *what)
{
    const uint32_t index = index_of(fn, block);
    if (KEEL_LIKELY(index && index < fn->blocks.count && index != fn->spare_block))
        return true;
    keel_fn_fail(fn, KEEL_INVALID, "%s: not a block of this function", what);
    return false;
}

KEEL_INLINE void append_block(keel_fn *fn, uint32_t block)
{
    fn->blocks.items[block].started = true;
    keel_record_block(fn, block, fn->insns.count);
    keel_append(fn, (keel_insn){.op = KEEL_INSN_BLOCK, .index = block}, 0);
    fn->block_clock = fn->clock;
}

void keel_terminate(keel_fn *fn)
{
    keel_record_exit(fn, &fn->insns.items[fn->insns.count - 1], fn->insns.count - 1);
    if (KEEL_UNLIKELY(!fn->spare_block || fn->blocks.items[fn->spare_block].started))
        fn->spare_block = add_block(fn);
    if (fn->spare_block)
        append_block(fn, fn->spare_block);
}

void keel_block_start(keel_fn *fn, keel_block block)
{
    const uint32_t index = index_of(fn, block);
    if (!is_block(fn, block, "block") || !keel_make_room(fn, 0))
        return;
    if (KEEL_UNLIKELY(fn->blocks.items[index].started)) {
        keel_fn_fail(fn, KEEL_INVALID, "block %u is started twice", index);
        return;
    }
    /* A spare block that is still empty gives way, and waits for the next terminator. */
    keel_insn *last = &fn->insns.items[fn->insns.count - 1];
    if (last->op == KEEL_INSN_BLOCK && last->index == fn->spare_block && fn->spare_block) {
        fn->blocks.items[fn->spare_block].started = false;
        fn->blocks.items[index].started = true;
        fn->blocks.items[index].segment = fn->segments.count;
        last->index = fn->segment_block = index;
    } else {
        append_block(fn, index);
    }
}

/* Records a jump from here to `block`. */
KEEL_INLINE bool aim_at(keel_fn *fn, keel_block block, const char *what)
{
    if (!is_block(fn, block, what))
        return false;
    fn->blocks.items[index_of(fn, block)].targeted = true;
    return true;
}

inline void keel_terminate_with(keel_fn *fn, keel_insn insn, uint32_t operands)
{
    if (!keel_make_room(fn, 0))
        return;
    keel_append(fn, insn, operands);
    keel_terminate(fn);
}

void keel_jump(keel_fn *fn, keel_block target)
{
    if (aim_at(fn, target, "jump"))
        keel_terminate_with(fn, (keel_insn){.op = KEEL_INSN_JUMP, .index = index_of(fn, target)},
                            0);
}

KEEL_INLINE void append_side_exit(keel_fn *fn, keel_insn insn, uint32_t operands, keel_block target)
{
    if (!aim_at(fn, target, insn.op == KEEL_INSN_BRANCH ? "branch" : "entry"))
        return;
    insn.index = index_of(fn, target);
    keel_append(fn, insn, operands);
    keel_record_exit(fn, &insn, fn->insns.count - 1);
}

void keel_append_side_exit(keel_fn *fn, keel_insn insn, uint32_t operands, keel_block target)
{
    if (keel_make_room(fn, 0))
        append_side_exit(fn, insn, operands, target);
}

static void jump_on(keel_fn *fn, keel_value test, keel_block target, keel_cond cond);

static KEEL_SLOW void jump_on_slowly(keel_fn *fn, keel_value test, keel_block target,
                                     keel_cond cond)
{
    if (keel_prepare_test(fn, KEEL_INSN_BRANCH, &test))
        jump_on(fn, test, target, cond);
}

static void jump_on(keel_fn *fn, keel_value test, keel_block target, keel_cond cond)
{
    if (KEEL_LIKELY(keel_can_test(fn, test)))
        append_side_exit(fn, keel_zero_test(fn, KEEL_INSN_BRANCH, cond, test), 2, target);
    else
        jump_on_slowly(fn, test, target, cond);
}

void keel_jump_if(keel_fn *fn, keel_value test, keel_block target)
{
    jump_on(fn, test, target, KEEL_NE);
}

void keel_jump_unless(keel_fn *fn, keel_value test, keel_block target)
{
    jump_on(fn, test, target, KEEL_EQ);
}

keel_block keel_if_rarely(keel_fn *fn, keel_value test)
{
    const keel_block rare = keel_cold_block_new(fn);
    const keel_block rest = keel_block_new(fn);
    keel_jump_if(fn, test, rare);
    keel_jump(fn, rest);
    keel_block_start(fn, rare);
    return rest;
}

static bool can_branch_on_overflow(const keel_fn *fn, keel_cond cond, keel_value a, keel_value b)
{
    return cond >= KEEL_COND_COUNT && cond < KEEL_COND_END &&
           keel_has_bit(fn->overflow_types[keel_cond_op(cond)], keel_type_of(a)) &&
           keel_type_of(b) == keel_type_of(a) && keel_is_genuine(fn, a) &&
           fn->names.items[keel_name_of(a)].kind != KEEL_NAME_CONSTANT;
}

static KEEL_SLOW void branch_slowly(keel_fn *fn, keel_cond cond, keel_value a, keel_value b,
                                    keel_block target)
{
    keel_value operands[] = {a, b};
    if (!can_branch_on_overflow(fn, cond, a, b)) {
        if (keel_prepare_comparison(fn, KEEL_INSN_BRANCH, &cond, operands))
            keel_branch(fn, cond, operands[0], operands[1], target);
    } else if (keel_prepare(fn, KEEL_INSN_BRANCH, operands, 2)) {
        keel_append_side_exit(
            fn, keel_comparison(fn, KEEL_INSN_BRANCH, cond, operands[0], operands[1]), 2, target);
    }
}

void keel_branch(keel_fn *fn, keel_cond cond, keel_value a, keel_value b, keel_block target)
{
    if (KEEL_LIKELY(keel_can_compare(fn, cond, a, b)))
        append_side_exit(fn, keel_comparison(fn, KEEL_INSN_BRANCH, cond, a, b), 2, target);
    else
        branch_slowly(fn, cond, a, b, target);
}

keel_value keel_checked(keel_fn *fn, keel_op op, keel_value a, keel_value b, keel_block overflow)
{
    static const keel_cond conds[] = {KEEL_ADD_OVERFLOWS, KEEL_SUB_OVERFLOWS, KEEL_MUL_OVERFLOWS};
    if (op >= KEEL_COUNT(conds))
        keel_fn_fail(fn, KEEL_INVALID, "checked: the operation is not add, sub or mul");
    else
        keel_branch(fn, conds[op], a, b, overflow);
    return keel_binary(fn, op, a, b);
}

void keel_switch(keel_fn *fn, keel_value index, const keel_block *targets, uint32_t count,
                 keel_block otherwise)
{
    if (keel_type_of(index) != KEEL_I32) {
        keel_refuse_type(fn, "switch", "operand", 1, index, KEEL_BIT(KEEL_I32));
        return;
    }
    if (count > KEEL_MAX_FN_SIZE) {
        keel_fn_fail(fn, KEEL_LIMIT, "switch: more than %d cases", KEEL_MAX_FN_SIZE);
        return;
    }
    keel_insn insn = {.op = KEEL_INSN_SWITCH, .type = KEEL_I32, .index = fn->lists.count};
    insn.in[0] = keel_use(fn, index, insn.op);
    uint32_t *list = keel_new_list(fn, 2 + count);
    if (!list || !aim_at(fn, otherwise, "switch"))
        return;
    list[0] = count;
    list[1] = index_of(fn, otherwise);
    for (uint32_t i = 0; i < count && aim_at(fn, targets[i], "switch"); i++)
        list[2 + i] = index_of(fn, targets[i]);
    if (!keel_fn_failed(fn))
        keel_terminate_with(fn, insn, 1);
}

static bool is_cause(keel_fn *fn, keel_cause cause, const char *what)
{
    if (cause == KEEL_TRAP_NONE)
        keel_fn_fail(fn, KEEL_INVALID, "%s: the cause is 0", what);
    return cause != KEEL_TRAP_NONE;
}

void keel_trap(keel_fn *fn, keel_cause cause)
{
    if (is_cause(fn, cause, "trap"))
        keel_terminate_with(fn, (keel_insn){.op = KEEL_INSN_TRAP, .index = cause}, 0);
}

void keel_trap_if(keel_fn *fn, keel_value test, keel_cause cause)
{
    if (!is_cause(fn, cause, "trap_if") ||
        !(keel_can_test(fn, test) || keel_prepare_test(fn, KEEL_INSN_TRAP_IF, &test)))
        return;
    keel_insn insn = keel_zero_test(fn, KEEL_INSN_TRAP_IF, KEEL_NE, test);
    insn.index = cause;
    keel_append(fn, insn, 2);
}
