/* Builds atomic operations. An ordered load or store is a volatile one between fences. */
#include "emit/orders.h"
#include "ir/builder.h"

enum {
    ADDRESS_TYPES = 1 << KEEL_PTR | 1 << KEEL_REF,
    WORD_TYPES = 1 << KEEL_I32 | ADDRESS_TYPES,
};

static uint32_t atomic_types(const keel_fn *fn)
{
    return WORD_TYPES | (fn->word_size == 8 ? 1U << KEEL_I64 : 0);
}

static void append_fence(keel_fn *fn, keel_barrier barrier)
{
    if (barrier != KEEL_NO_BARRIER)
        keel_append_nullary(fn, (keel_insn){.op = KEEL_INSN_FENCE, .detail = barrier});
}

static bool is_order(keel_fn *fn, const char *what, keel_order order, keel_order unfit)
{
    if (order > KEEL_SEQ_CST || order == unfit)
        keel_fn_fail(fn, KEEL_INVALID, "%s: it cannot have that order", what);
    return !keel_fn_failed(fn);
}

void keel_fence(keel_fn *fn, keel_order order)
{
    if (is_order(fn, "fence", order, KEEL_RELAXED))
        append_fence(fn, keel_fence_barrier(order));
}

keel_value keel_atomic_load(keel_fn *fn, keel_type type, keel_value base, int64_t offset,
                            keel_order order)
{
    static const char what[] = "atomic_load";
    const keel_value like = keel_sample_of(type);
    if (!is_order(fn, what, order, KEEL_RELEASE) ||
        !keel_check_type(fn, what, 2, like, atomic_types(fn)))
        return KEEL_NO_VALUE;
    append_fence(fn, keel_load_barriers(order).before);
    const keel_mem mem = {.base = base, .offset = offset, .flags = KEEL_MEM_VOLATILE};
    const keel_value value = keel_load_mem(fn, KEEL_OP_LOAD, type, &mem);
    append_fence(fn, keel_load_barriers(order).after);
    return value;
}

void keel_atomic_store(keel_fn *fn, keel_value base, int64_t offset, keel_value value,
                       keel_order order)
{
    static const char what[] = "atomic_store";
    if (!is_order(fn, what, order, KEEL_ACQUIRE) ||
        !keel_check_type(fn, what, 2, value, atomic_types(fn)))
        return;
    append_fence(fn, keel_store_barriers(order).before);
    const keel_mem mem = {.base = base, .offset = offset, .flags = KEEL_MEM_VOLATILE};
    keel_store_mem(fn, KEEL_OP_STORE, &mem, value);
    append_fence(fn, keel_store_barriers(order).after);
}

/* ---- Changing a word ---- */

/* The word's address as a ptr, or KEEL_NO_VALUE if `rmw` cannot be made there with `value`. */
static keel_value checked_address(keel_fn *fn, keel_rmw rmw, keel_value base, int64_t offset,
                                  keel_value value)
{
    const char *what = keel_rmw_names[rmw];
    const uint32_t types = atomic_types(fn) & ~(rmw > KEEL_RMW_SWAP ? 1U << KEEL_REF : 0);
    if (!(fn->atomics & (KEEL_BIT(rmw) | KEEL_BIT(KEEL_RMW_COMPARE_SWAP))))
        keel_fn_fail(fn, KEEL_UNSUPPORTED, "%s: the target's features have no compare-and-swap",
                     what);
    if (!keel_check_type(fn, what, 1, base, ADDRESS_TYPES) ||
        !keel_check_type(fn, what, 2, value, types))
        return KEEL_NO_VALUE;
    if (keel_type_of(base) == KEEL_REF)
        base = keel_unary(fn, KEEL_OP_BITCAST, base);
    return offset ? keel_add(fn, base, keel_ptr(fn, (keel_addr)offset)) : base;
}

static keel_value append_atomic(keel_fn *fn, keel_rmw rmw, keel_value address, keel_value value,
                                keel_value expected)
{
    keel_value in[] = {address, value, expected};
    if (!keel_prepare(fn, KEEL_INSN_ATOMIC, in, rmw == KEEL_RMW_COMPARE_SWAP ? 3 : 2))
        return KEEL_NO_VALUE;
    fn->holds_four_regs = true;
    const keel_insn insn = {.op = KEEL_INSN_ATOMIC,
                            .type = keel_type_of(value),
                            .detail = rmw,
                            .in = {keel_name_of(in[0]), keel_name_of(in[1]), keel_name_of(in[2])}};
    return keel_append_value(fn, insn.type, insn, 3);
}

static keel_value retry_until_unchanged(keel_fn *fn, keel_rmw rmw, keel_value address,
                                        keel_value value)
{
    const keel_block again = keel_block_new(fn);
    keel_block_start(fn, again);
    const keel_value old = keel_atomic_load(fn, keel_type_of(value), address, 0, KEEL_RELAXED);
    const keel_value desired =
        rmw == KEEL_RMW_SWAP ? value : keel_binary(fn, keel_rmw_op(rmw), old, value);
    keel_branch(fn, KEEL_NE, append_atomic(fn, KEEL_RMW_COMPARE_SWAP, address, desired, old), old,
                again);
    return old;
}

keel_value keel_atomic(keel_fn *fn, keel_rmw rmw, keel_value base, int64_t offset, keel_value value)
{
    if (rmw == KEEL_RMW_COMPARE_SWAP || rmw >= KEEL_RMW_COUNT) {
        keel_fn_fail(fn, KEEL_INVALID, "atomic: %u is not a change with one operand", rmw);
        return KEEL_NO_VALUE;
    }
    const keel_value address = checked_address(fn, rmw, base, offset, value);
    return keel_has_bit(fn->atomics, rmw) ? append_atomic(fn, rmw, address, value, KEEL_NO_VALUE)
                                          : retry_until_unchanged(fn, rmw, address, value);
}

keel_value keel_compare_swap(keel_fn *fn, keel_value base, int64_t offset, keel_value expected,
                             keel_value desired)
{
    const keel_rmw rmw = KEEL_RMW_COMPARE_SWAP;
    const keel_value address = checked_address(fn, rmw, base, offset, expected);
    keel_check_type(fn, keel_rmw_names[rmw], 3, desired, 1U << keel_type_of(expected));
    return append_atomic(fn, rmw, address, desired, expected);
}
