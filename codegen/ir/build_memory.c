/* Builds loads, stores and addresses. */
#include "lower/expand.h"
#include "lower/match.h"

enum {
    BASE_TYPES = 1 << KEEL_PTR | 1 << KEEL_REF,
    INDEX_TYPES = 1 << KEEL_I32 | 1 << KEEL_PTR,
    BOTH_ORDERS = KEEL_MEM_LITTLE | KEEL_MEM_BIG,
    ALL_FLAGS = KEEL_MEM_MAY_TRAP | KEEL_MEM_UNALIGNED | BOTH_ORDERS,
    MAX_SLOT_ALIGNMENT = 16,
};

KEEL_INLINE bool is_sound(const keel_mem *mem)
{
    return (BASE_TYPES >> keel_type_of(mem->base) & 1U) &&
           (!mem->index.handle || (INDEX_TYPES >> keel_type_of(mem->index) & 1U)) &&
           mem->shift <= KEEL_MAX_INDEX_SHIFT && mem->flags <= ALL_FLAGS &&
           (mem->flags & BOTH_ORDERS) != BOTH_ORDERS;
}

KEEL_INLINE bool is_direct(const keel_fn *fn, keel_family family, keel_op op, keel_type type,
                           const keel_mem *mem)
{
    return type < 8 && (fn->direct[family][op] >> type & 1U) && is_sound(mem) &&
           !(mem->flags & fn->foreign_order) && mem->offset == (int32_t)mem->offset;
}

static void refuse_address(keel_fn *fn, const char *what, const keel_mem *mem)
{
    if (!(BASE_TYPES >> keel_type_of(mem->base) & 1U))
        keel_refuse_type(fn, what, "address operand", 1, mem->base, BASE_TYPES);
    else if (mem->index.handle && !(INDEX_TYPES >> keel_type_of(mem->index) & 1U))
        keel_refuse_type(fn, what, "address operand", 2, mem->index, INDEX_TYPES);
    else if (mem->shift > KEEL_MAX_INDEX_SHIFT)
        keel_fn_fail(fn, KEEL_INVALID, "%s: the shift is %u, expected 0 to 3", what, mem->shift);
    else
        keel_fn_fail(fn, KEEL_INVALID, "%s: the flags are unknown, or name both byte orders", what);
}

/* The access is not one to append as it is: it is wrong, far from its base, or to be expanded. */
static __attribute__((noinline)) keel_value build_unusual(keel_fn *fn, keel_family family,
                                                          keel_op op, keel_type type, keel_mem mem,
                                                          keel_value stored)
{
    if (!keel_check_op(fn, family, op))
        return KEEL_NO_VALUE;
    const keel_op_info *info = &keel_ops[op];
    if (type >= KEEL_TYPE_COUNT || !(info->types >> type & 1U))
        return keel_refuse_type(fn, info->name, "value", 1, keel_handle(0, type < 8 ? type : 0, 0),
                                info->types);
    if (!is_sound(&mem)) {
        refuse_address(fn, info->name, &mem);
        return KEEL_NO_VALUE;
    }
    if (mem.offset == (int32_t)mem.offset)
        return keel_expand_access(fn, op, type, mem, stored);

    if (keel_type_of(mem.base) == KEEL_REF)
        mem.base = keel_unary(fn, KEEL_OP_BITCAST, mem.base);
    mem.base = keel_add(fn, mem.base, keel_ptr(fn, (keel_addr)mem.offset));
    mem.offset = 0;
    if (family == KEEL_FAMILY_LOAD)
        return keel_load_mem(fn, op, type, &mem);
    keel_store_mem(fn, op, &mem, stored);
    return KEEL_NO_VALUE;
}

KEEL_INLINE keel_insn access_of(keel_fn *fn, keel_op op, keel_type type, const keel_mem *mem)
{
    keel_insn insn = {.op = op, .type = type, .flags = (uint8_t)mem->flags};
    insn.offset = (int32_t)mem->offset;
    insn.in[0] = keel_use(fn, mem->base, op);
    if (mem->index.handle) {
        insn.in[1] = keel_use(fn, mem->index, op);
        insn.detail = (uint8_t)mem->shift;
    }
    keel_match_address(fn, &insn);
    return insn;
}

keel_value keel_load_mem(keel_fn *fn, keel_op op, keel_type type, const keel_mem *mem)
{
    if (KEEL_UNLIKELY(!is_direct(fn, KEEL_FAMILY_LOAD, op, type, mem)))
        return build_unusual(fn, KEEL_FAMILY_LOAD, op, type, *mem, KEEL_NO_VALUE);
    return keel_append_value(fn, type, access_of(fn, op, type, mem));
}

void keel_store_mem(keel_fn *fn, keel_op op, const keel_mem *mem, keel_value value)
{
    const keel_type type = keel_type_of(value);
    if (KEEL_UNLIKELY(!is_direct(fn, KEEL_FAMILY_STORE, op, type, mem))) {
        build_unusual(fn, KEEL_FAMILY_STORE, op, type, *mem, value);
        return;
    }
    keel_insn insn = access_of(fn, op, type, mem);
    insn.in[2] = keel_use(fn, value, op);
    keel_append(fn, insn);
}

keel_value keel_load(keel_fn *fn, keel_type type, keel_value base, int64_t offset)
{
    return keel_load_mem(fn, KEEL_OP_LOAD, type, &(keel_mem){.base = base, .offset = offset});
}

void keel_store(keel_fn *fn, keel_value base, int64_t offset, keel_value value)
{
    keel_store_mem(fn, KEEL_OP_STORE, &(keel_mem){.base = base, .offset = offset}, value);
}

keel_slot keel_slot_new(keel_fn *fn, uint32_t size, uint32_t alignment)
{
    const keel_slot slot = {fn->slots.count};
    const uint64_t offset = keel_align_up(fn->slot_bytes, alignment);
    if (alignment - 1 >= MAX_SLOT_ALIGNMENT || (alignment & (alignment - 1)))
        keel_fn_fail(fn, KEEL_INVALID, "slot: the alignment is %u, expected 1, 2, 4, 8 or 16",
                     alignment);
    else if (offset + size > KEEL_MAX_SLOT_BYTES)
        keel_fn_fail(fn, KEEL_LIMIT, "slot: more than %d bytes of slots", KEEL_MAX_SLOT_BYTES);
    else if (!KEEL_PUSH(fn->allocator, fn->slots,
                        (keel_slot_info){(uint32_t)offset, size, alignment}))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for slots");
    else
        fn->slot_bytes = (uint32_t)offset + size;
    return slot;
}

static keel_value address_of(keel_fn *fn, keel_opcode op, uint32_t index)
{
    return keel_append_value(fn, KEEL_PTR, (keel_insn){.op = op, .type = KEEL_PTR, .index = index});
}

keel_value keel_slot_address(keel_fn *fn, keel_slot slot)
{
    if (slot.index >= fn->slots.count)
        keel_fn_fail(fn, KEEL_INVALID, "slot_address: not a slot of this function");
    return address_of(fn, KEEL_INSN_SLOT_ADDRESS, slot.index);
}

keel_value keel_symbol_address(keel_fn *fn, keel_symbol symbol)
{
    if (symbol.index >= keel_symbol_count(fn->compiler))
        keel_fn_fail(fn, KEEL_INVALID, "symbol_address: symbol %u is not declared", symbol.index);
    return address_of(fn, KEEL_INSN_SYMBOL_ADDRESS, symbol.index);
}
