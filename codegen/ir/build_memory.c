/* Builds loads, stores and addresses. */
#include "ir/build_parallel.h"
#include "lower/expand.h"
#include "lower/match.h"

enum {
    BASE_TYPES = 1 << KEEL_PTR | 1 << KEEL_REF,
    INDEX_TYPES = 1 << KEEL_I32 | 1 << KEEL_PTR,
    BOTH_ORDERS = KEEL_MEM_LITTLE | KEEL_MEM_BIG, /* the flags of a plain access are less */
    MAX_SLOT_ALIGNMENT = 16,
};

KEEL_INLINE bool is_sound(const keel_mem *mem)
{
    return keel_has_bit(BASE_TYPES, keel_type_of(mem->base)) &&
           (!mem->index.handle || (INDEX_TYPES >> keel_type_of(mem->index) & 1U)) &&
           mem->shift <= KEEL_MAX_INDEX_SHIFT &&
           (mem->flags & ~(uint32_t)KEEL_MEM_VOLATILE) < BOTH_ORDERS;
}

/* Whether it is sound, and needs nothing but appending. */
KEEL_INLINE bool is_plain(const keel_fn *fn, keel_family family, keel_op op, keel_type type,
                          const keel_mem *mem)
{
    const uint64_t oddities =
        (mem->flags & fn->odd_flags[op][type & 7U]) | (mem->flags >= BOTH_ORDERS) |
        mem->shift / (KEEL_MAX_INDEX_SHIFT + 1) | ((uint64_t)mem->offset + KEEL_BIT(31)) >> 32;
    return type < KEEL_TYPE_COUNT && keel_has_bit(fn->direct[family][op], type) && !oddities &&
           keel_has_room(fn) && keel_has_bit(BASE_TYPES, keel_type_of(mem->base)) &&
           keel_is_current(fn, mem->base) &&
           !(keel_traits_of(fn, keel_name_of(mem->base)) & KEEL_IS_SUM) &&
           (!mem->index.handle || (keel_has_bit(INDEX_TYPES, keel_type_of(mem->index)) &&
                                   keel_is_current(fn, mem->index)));
}

KEEL_INLINE keel_insn access_of(keel_op op, keel_type type, const keel_mem *mem, keel_value stored)
{
    return (keel_insn){
        .op = op,
        .type = type,
        .detail = mem->index.handle ? (uint8_t)mem->shift : 0,
        .flags = (uint8_t)mem->flags,
        .offset = (int32_t)mem->offset,
        .in = {keel_name_of(mem->base), keel_name_of(mem->index), keel_name_of(stored)},
    };
}

static void refuse_address(keel_fn *fn, const char *what, const keel_mem *mem)
{
    if (!keel_has_bit(BASE_TYPES, keel_type_of(mem->base)))
        keel_refuse_type(fn, what, "address operand", 1, mem->base, BASE_TYPES);
    else if (mem->index.handle && !keel_has_bit(INDEX_TYPES, keel_type_of(mem->index)))
        keel_refuse_type(fn, what, "address operand", 2, mem->index, INDEX_TYPES);
    else if (mem->shift > KEEL_MAX_INDEX_SHIFT)
        keel_fn_fail(fn, KEEL_INVALID, "%s: the shift is %u, expected 0 to 3", what, mem->shift);
    else
        keel_fn_fail(fn, KEEL_INVALID, "%s: the flags are unknown, or name both byte orders", what);
}

static keel_value append_access(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                                keel_value stored)
{
    keel_insn insn = access_of(op, type, &mem, stored);
    if (keel_traits_of(fn, insn.in[0]) & KEEL_IS_SUM)
        keel_match_address(fn, &insn);
    if (!stored.handle)
        return keel_append_value(fn, type, insn, 2);
    keel_append(fn, insn, 3);
    return KEEL_NO_VALUE;
}

static KEEL_SLOW keel_value access_slowly(keel_fn *fn, keel_op op, keel_type type,
                                          const keel_mem *given, keel_value stored,
                                          keel_family family)
{
    keel_mem mem = *given;
    if (!keel_check_op(fn, family, op))
        return KEEL_NO_VALUE;
    const keel_op_info *info = &keel_ops[op];
    const bool is_parallel = type == KEEL_PAR && (op == KEEL_OP_LOAD || op == KEEL_OP_STORE);
    if (is_parallel && keel_check_parallel(fn, info->name) && mem.flags)
        keel_fn_fail(fn, KEEL_INVALID, "%s: a parallel access has no flags", info->name);
    if (!is_parallel && (type >= KEEL_TYPE_COUNT || !keel_has_bit(info->types, type)))
        return keel_refuse_type(fn, info->name, "value", 1, keel_sample_of(type), info->types);
    if (!is_sound(&mem)) {
        refuse_address(fn, info->name, &mem);
        return KEEL_NO_VALUE;
    }
    if (mem.offset != (int32_t)mem.offset) {
        if (keel_type_of(mem.base) == KEEL_REF)
            mem.base = keel_unary(fn, KEEL_OP_BITCAST, mem.base);
        mem.base = keel_add(fn, mem.base, keel_ptr(fn, (keel_addr)mem.offset));
        mem.offset = 0;
    }
    if (!keel_prepare(fn, op, &mem.base, 1) ||
        (mem.index.handle && !keel_prepare(fn, op, &mem.index, 1)) ||
        (stored.handle && !keel_prepare(fn, op, &stored, 1)))
        return KEEL_NO_VALUE;
    return is_parallel || (keel_has_bit(fn->direct[family][op], type) &&
                           !(mem.flags & fn->odd_flags[op][type]))
               ? append_access(fn, op, type, mem, stored)
               : keel_expand_access(fn, op, type, mem, stored);
}

keel_value keel_load_mem(keel_fn *fn, keel_op op, keel_type type, const keel_mem *mem)
{
    if (KEEL_LIKELY(is_plain(fn, KEEL_FAMILY_LOAD, op, type, mem)))
        return keel_append_value(fn, type, access_of(op, type, mem, KEEL_NO_VALUE), 2);
    return access_slowly(fn, op, type, mem, KEEL_NO_VALUE, KEEL_FAMILY_LOAD);
}

void keel_store_mem(keel_fn *fn, keel_op op, const keel_mem *mem, keel_value value)
{
    const keel_type type = keel_type_of(value);
    if (KEEL_LIKELY(is_plain(fn, KEEL_FAMILY_STORE, op, type, mem) && keel_is_current(fn, value)))
        keel_append(fn, access_of(op, type, mem, value), 3);
    else
        access_slowly(fn, op, type, mem, value, KEEL_FAMILY_STORE);
}

keel_value keel_load(keel_fn *fn, keel_type type, keel_value base, int64_t offset)
{
    return keel_load_mem(fn, KEEL_OP_LOAD, type, &(keel_mem){.base = base, .offset = offset});
}

void keel_store(keel_fn *fn, keel_value base, int64_t offset, keel_value value)
{
    keel_store_mem(fn, KEEL_OP_STORE, &(keel_mem){.base = base, .offset = offset}, value);
}

/* A slot that is more aligned than the stack is has room to be moved up. */
static uint32_t slack_for(const keel_fn *fn, uint32_t alignment)
{
    return alignment > fn->stack_alignment ? alignment - fn->stack_alignment : 0;
}

keel_slot keel_slot_new(keel_fn *fn, uint32_t size, uint32_t alignment)
{
    const keel_slot slot = {fn->slots.count ^ fn->serial};
    const uint64_t offset = keel_align_up(fn->slot_bytes, alignment);
    if (!fn->is_open)
        keel_fn_fail(fn, KEEL_INVALID, "no function is open");
    else if (fn->slots.count == KEEL_MAX_FN_SIZE)
        keel_fn_fail(fn, KEEL_LIMIT, "more than %d slots", KEEL_MAX_FN_SIZE);
    else if (alignment - 1 >= MAX_SLOT_ALIGNMENT || (alignment & (alignment - 1)))
        keel_fn_fail(fn, KEEL_INVALID, "slot: the alignment is %u, expected 1, 2, 4, 8 or 16",
                     alignment);
    else if (offset + size > KEEL_MAX_SLOT_BYTES)
        keel_fn_fail(fn, KEEL_LIMIT, "slot: more than %d bytes of slots", KEEL_MAX_SLOT_BYTES);
    else if (!KEEL_PUSH(fn->allocator, fn->slots,
                        (keel_slot_info){(uint32_t)offset, size, alignment, false}))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for slots");
    else
        fn->slot_bytes = (uint32_t)offset + size + slack_for(fn, alignment);
    return slot;
}

static keel_value address_of(keel_fn *fn, keel_opcode op, uint32_t index)
{
    return keel_append_nullary(fn, (keel_insn){.op = op, .type = KEEL_PTR, .index = index});
}

keel_value keel_slot_address(keel_fn *fn, keel_slot slot)
{
    const uint32_t index = slot.handle ^ fn->serial;
    if (index >= fn->slots.count) {
        keel_fn_fail(fn, KEEL_INVALID, "slot_address: not a slot of this function");
        return KEEL_NO_VALUE;
    }
    const keel_value start = address_of(fn, KEEL_INSN_SLOT_ADDRESS, index);
    const uint64_t alignment = fn->slots.items[index].alignment;
    const uint32_t slack = slack_for(fn, (uint32_t)alignment);
    return slack
               ? keel_with(fn, KEEL_OP_AND, keel_with(fn, KEEL_OP_ADD, start, slack), 0 - alignment)
               : start;
}

keel_value keel_symbol_address(keel_fn *fn, keel_symbol symbol)
{
    if (symbol.index >= keel_symbol_count(fn->compiler))
        keel_fn_fail(fn, KEEL_INVALID, "symbol_address: symbol %u is not declared", symbol.index);
    return address_of(fn, KEEL_INSN_SYMBOL_ADDRESS, symbol.index);
}
