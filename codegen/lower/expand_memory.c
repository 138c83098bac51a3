/* Expands the loads and stores that swap bytes, that are wider than the machine, or whose address
 * may be less aligned than it needs. */
#include "lower/expand.h"

static keel_value access(keel_fn *fn, keel_op op, keel_type type, const keel_mem *mem,
                         keel_value stored)
{
    if (keel_family_of(op) == KEEL_FAMILY_LOAD)
        return keel_load_mem(fn, op, type, mem);
    keel_store_mem(fn, op, mem, stored);
    return KEEL_NO_VALUE;
}

static keel_value as_integer(keel_fn *fn, keel_op op, keel_type type, const keel_mem *mem,
                             keel_value stored)
{
    const keel_value bits = stored.handle ? keel_unary(fn, KEEL_OP_BITCAST, stored) : stored;
    const keel_value loaded = access(fn, op, keel_ops[KEEL_OP_BITCAST].results[type], mem, bits);
    return loaded.handle ? keel_unary(fn, KEEL_OP_BITCAST, loaded) : loaded;
}

/* A narrow value is swapped at the top of its register. */
static keel_value swapped(keel_fn *fn, keel_op op, keel_type type, keel_mem mem, keel_value stored)
{
    const uint32_t size = keel_access_size(op, type, fn->word_size);
    const uint64_t spare_bytes = keel_type_size(type, fn->word_size) - size;
    mem.flags &= ~(uint32_t)fn->foreign_order;
    int64_t known = 0;
    if (stored.handle && keel_is_known(fn, stored, &known)) {
        const uint64_t bits = __builtin_bswap64((uint64_t)known) >> (64 - 8 * size);
        return access(fn, op, type, &mem, keel_const(fn, type, bits));
    }
    keel_value value = stored.handle ? stored : keel_load_mem(fn, op, type, &mem);
    value = keel_unary(fn, KEEL_OP_BSWAP, value);
    if (spare_bytes)
        value = keel_with(fn, keel_loads_signed(op) ? KEEL_OP_SSHR : KEEL_OP_USHR, value,
                          8 * spare_bytes);
    return stored.handle ? access(fn, op, type, &mem, value) : value;
}

static keel_value low_half(keel_fn *fn, keel_op op, const keel_mem *mem, keel_value stored)
{
    const bool is_word = keel_access_size(op, KEEL_I64, fn->word_size) == fn->word_size;
    if (stored.handle)
        return access(fn, is_word ? KEEL_OP_STORE : op, KEEL_I32, mem,
                      keel_split(fn, stored, op).low);
    const keel_value low = keel_load_mem(fn, is_word ? KEEL_OP_LOAD : op, KEEL_I32, mem);
    return keel_join(fn, keel_widen(fn, low, keel_loads_signed(op)));
}

void keel_probe_store(keel_fn *fn, const keel_mem *mem)
{
    const uint32_t may_straddle = KEEL_MEM_MAY_TRAP | KEEL_MEM_UNALIGNED;
    if ((mem->flags & may_straddle) == may_straddle)
        keel_store_mem(fn, KEEL_OP_STORE8, mem, keel_load_mem(fn, KEEL_OP_LOAD_U8, KEEL_I32, mem));
}

static keel_value both_halves(keel_fn *fn, keel_op op, const keel_mem *mem, keel_value stored)
{
    const bool is_big = keel_is_big_endian(fn, mem);
    const keel_halves parts = stored.handle ? keel_split(fn, stored, op) : (keel_halves){0};
    if (stored.handle)
        keel_probe_store(fn, mem);
    keel_mem next = *mem;
    next.offset += fn->word_size;
    const keel_value upper = access(fn, op, KEEL_I32, &next, is_big ? parts.low : parts.high);
    const keel_value lower = access(fn, op, KEEL_I32, mem, is_big ? parts.high : parts.low);
    if (stored.handle)
        return KEEL_NO_VALUE;
    return keel_join(fn, is_big ? (keel_halves){upper, lower} : (keel_halves){lower, upper});
}

keel_value keel_expand_access(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                              keel_value stored)
{
    if (keel_is_split(fn, type))
        return op == KEEL_OP_LOAD || op == KEEL_OP_STORE ? both_halves(fn, op, &mem, stored)
                                                         : low_half(fn, op, &mem, stored);
    const uint32_t odd = mem.flags & fn->odd_flags[op][type];
    if (!odd) {
        keel_refuse_on_target(fn, op, type);
        return KEEL_NO_VALUE;
    }
    if (keel_type_is_float(type) || type == KEEL_REF)
        return as_integer(fn, op, type, &mem, stored);
    return odd & KEEL_MEM_UNALIGNED || !keel_target_has(fn, KEEL_OP_BSWAP, type)
               ? keel_access_bytes(fn, op, type, mem, stored)
               : swapped(fn, op, type, mem, stored);
}
