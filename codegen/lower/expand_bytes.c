/* Loads and stores an integer a byte at a time.
 *
 * A program may mark every access as unaligned, so this makes room once and appends with no checks.
 */
#include "lower/expand.h"

enum {
    ROOM = 32,      /* for the instructions of the longest, and for its names */
    NEAR = 1 << 11, /* every port adds an offset below this as part of an access */
};

/* Where the bytes are. The least significant is at `offset`, and each next a `step` further. */
typedef struct bytes {
    keel_name base;
    int32_t offset;
    int32_t step;
    uint32_t count;
    keel_type type;
    uint8_t flags;
} bytes;

/* Leaves only a base and a small offset, so that the parts need no arithmetic of their own. */
static void simplify_address(keel_fn *fn, keel_mem *mem)
{
    const bool is_far = mem->offset < -NEAR || mem->offset >= NEAR - (int32_t)sizeof(uint64_t);
    if ((mem->index.handle || is_far) && keel_type_of(mem->base) == KEEL_REF)
        mem->base = keel_unary(fn, KEEL_OP_BITCAST, mem->base);
    if (mem->index.handle && keel_make_room(fn, 0)) {
        const keel_insn sum = {.op = KEEL_INSN_ADD_SHIFTED,
                               .type = KEEL_PTR,
                               .detail = (uint8_t)mem->shift,
                               .in = {keel_name_of(mem->base), keel_name_of(mem->index)}};
        mem->base = keel_append_value(fn, KEEL_PTR, sum, 2);
        mem->index = KEEL_NO_VALUE;
    }
    if (is_far) {
        mem->base = keel_with(fn, KEEL_OP_ADD, mem->base, (uint64_t)mem->offset);
        mem->offset = 0;
    }
    /* Or the matcher would undo this for the probe. */
    fn->names.items[keel_name_of(mem->base)].traits = 0;
}

/* `place` counts from the least significant byte. */
KEEL_INLINE keel_insn access(const bytes *at, keel_op op, uint32_t place, keel_value stored)
{
    return (keel_insn){.op = op,
                       .type = at->type,
                       .flags = at->flags,
                       .offset = at->offset + at->step * (int32_t)place,
                       .in = {at->base, 0, keel_name_of(stored)}};
}

KEEL_INLINE keel_value append(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    return keel_append_value(fn, keel_type_of(a), keel_operation(op, a, b), 2);
}

KEEL_INLINE keel_value load_byte(keel_fn *fn, const bytes *at, keel_op op, uint32_t place)
{
    return keel_append_value(fn, at->type, access(at, op, place, KEEL_NO_VALUE), 2);
}

static keel_value load(keel_fn *fn, const bytes *at, bool is_signed)
{
    const keel_value eight = keel_new_constant(fn, at->type, 8);
    uint32_t place = at->count - 1;
    keel_value value = load_byte(fn, at, is_signed ? KEEL_OP_LOAD_S8 : KEEL_OP_LOAD_U8, place);
    while (place--) {
        const keel_value next = load_byte(fn, at, KEEL_OP_LOAD_U8, place);
        value = append(fn, KEEL_OP_OR, append(fn, KEEL_OP_SHL, value, eight), next);
    }
    return value;
}

/* From the highest address down. */
static void store(keel_fn *fn, const bytes *at, keel_value value)
{
    int64_t known = 0;
    const bool is_known = keel_is_known(fn, value, &known);
    for (uint32_t i = 0; i < at->count; i++) {
        const uint32_t place = at->step < 0 ? i : at->count - 1 - i;
        const uint32_t shift = 8 * place;
        keel_value byte = value;
        if (is_known)
            byte = keel_new_constant(fn, at->type, (uint8_t)((uint64_t)known >> shift));
        else if (shift)
            byte = append(fn, KEEL_OP_USHR, value, keel_new_constant(fn, at->type, shift));
        keel_append(fn, access(at, KEEL_OP_STORE8, place, byte), 3);
    }
}

keel_value keel_access_bytes(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                             keel_value stored)
{
    simplify_address(fn, &mem);
    if (stored.handle)
        keel_probe_store(fn, &mem);
    if (!keel_make_room_for(fn, ROOM))
        return KEEL_NO_VALUE;

    const uint32_t count = keel_access_size(op, type, fn->word_size);
    const bool is_big = keel_is_big_endian(fn, &mem);
    const bytes at = {
        .base = keel_name_of(mem.base),
        .offset = (int32_t)mem.offset + (is_big ? (int32_t)count - 1 : 0),
        .step = is_big ? -1 : 1,
        .count = count,
        .type = type,
        .flags = mem.flags & (KEEL_MEM_MAY_TRAP | KEEL_MEM_VOLATILE),
    };
    if (!stored.handle)
        return load(fn, &at, keel_loads_signed(op));
    store(fn, &at, stored);
    return KEEL_NO_VALUE;
}
