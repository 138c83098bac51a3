/* Chooses an expansion, and expands the loads and stores that swap bytes. */
#include "lower/expand.h"

static keel_value refuse(keel_fn *fn, keel_op op, keel_type type)
{
    keel_fn_fail(fn, KEEL_UNSUPPORTED, "%s: the target cannot do it on %s", keel_ops[op].name,
                 keel_type_name(type));
    return KEEL_NO_VALUE;
}

keel_value keel_expand(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_type type = keel_type_of(a);
    const keel_value result =
        keel_type_is_float(type) || keel_type_is_float(keel_ops[op].results[type])
            ? keel_expand_float(fn, op, a, b)
            : keel_expand_integer(fn, op, a, b);
    return result.handle ? result : refuse(fn, op, type);
}

keel_value keel_expand_access(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                              keel_value stored)
{
    if (!(mem.flags & fn->foreign_order))
        return refuse(fn, op, type);
    mem.flags &= ~(uint32_t)fn->foreign_order;

    /* Bytes are swapped as an integer, and a narrow one is swapped at the top of its register. */
    const bool is_cast = keel_type_is_float(type) || type == KEEL_REF;
    const keel_type integer = is_cast ? keel_ops[KEEL_OP_BITCAST].results[type] : type;
    const uint32_t spare_bytes =
        keel_type_size(type, fn->word_size) - keel_access_size(op, type, fn->word_size);
    const keel_value spare_bits = keel_const(fn, integer, (uint64_t)spare_bytes * 8);

    if (stored.handle) {
        keel_value value = is_cast ? keel_unary(fn, KEEL_OP_BITCAST, stored) : stored;
        value = keel_unary(fn, KEEL_OP_BSWAP, value);
        keel_store_mem(fn, op, &mem, spare_bytes ? keel_ushr(fn, value, spare_bits) : value);
        return KEEL_NO_VALUE;
    }
    const bool is_signed =
        op == KEEL_OP_LOAD_S8 || op == KEEL_OP_LOAD_S16 || op == KEEL_OP_LOAD_S32;
    keel_value value = keel_unary(fn, KEEL_OP_BSWAP, keel_load_mem(fn, op, integer, &mem));
    if (spare_bytes)
        value = keel_binary(fn, is_signed ? KEEL_OP_SSHR : KEEL_OP_USHR, value, spare_bits);
    return is_cast ? keel_unary(fn, KEEL_OP_BITCAST, value) : value;
}
