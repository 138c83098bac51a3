/* Loads, stores and addresses. An instruction adds only 12 bits to its base. */
#include "emit.h"

/* rd = base + (index << shift). It may change OWN_SCRATCH first. */
static uint8_t *add_index(uint8_t *p, keel_features features, keel_reg rd, keel_address at)
{
    static const uint32_t fused[2][KEEL_MAX_INDEX_SHIFT + 1] = {
        {ADD, SH1ADD, SH2ADD, SH3ADD},
        {ADD_UW, SH1ADD_UW, SH2ADD_UW, SH3ADD_UW},
    };
    if (features & ZBA || (at.shift == 0 && !at.narrow_index))
        return put_r(p, fused[at.narrow_index][at.shift], rd, at.index, at.base);
    p = put_i(p, SLLI, OWN_SCRATCH, at.index, at.narrow_index ? 32 : at.shift);
    if (at.narrow_index)
        p = put_i(p, SRLI, OWN_SCRATCH, OWN_SCRATCH, 32 - at.shift);
    return put_r(p, ADD, rd, OWN_SCRATCH, at.base);
}

/* Returns a register with all of the address but the low part of its offset: the base, or else
 * `rd`, which is written once and last. Only an index with a far offset changes SCRATCH. */
KEEL_INLINE keel_reg approach(uint8_t **p, keel_features features, keel_reg rd, keel_address at)
{
    const int64_t high = (int64_t)at.offset - keel_riscv64_low_imm(at.offset);
    if (at.index != KEEL_NO_REG) {
        const keel_reg sum = high == 0 ? rd : SCRATCH;
        *p = add_index(*p, features, sum, at);
        at.base = sum;
    }
    if (high == 0)
        return at.base;
    *p = put_r(PORT(spell_out)(*p, OWN_SCRATCH, high), ADD, rd, OWN_SCRATCH, at.base);
    return rd;
}

void PORT(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    const int32_t low = keel_riscv64_low_imm(at.offset);
    const bool ends_with_sum = low == 0 && type != KEEL_I32;
    uint8_t *p = b->cursor;
    at.narrow_index = at.narrow_index && type != KEEL_I32;
    const keel_reg base = approach(&p, b->features, ends_with_sum ? rd : OWN_SCRATCH, at);
    if (!ends_with_sum || base != rd)
        p = put_i(p, type == KEEL_I32 ? ADDI | IS_NARROW : ADDI, rd, base, low);
    keel_buffer_advance(b, p);
}

uint8_t *PORT(access)(uint8_t *p, uint32_t opcode, keel_reg reg, keel_address at)
{
    const keel_reg base = approach(&p, 0, OWN_SCRATCH, at);
    return put_access(p, opcode, reg, base, keel_riscv64_low_imm(at.offset));
}

static bool needs_scratch(keel_address at)
{
    return at.index != KEEL_NO_REG && !keel_riscv64_imm12(at.offset);
}

KEEL_INLINE uint8_t *touch(keel_buffer *b, uint8_t *p, uint32_t opcode, keel_reg reg, keel_reg base,
                           keel_address at)
{
    if (opcode & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, p, KEEL_TRAP_MEMORY);
    return put_access(p, opcode, reg, base, keel_riscv64_low_imm(at.offset));
}

/* A value in SCRATCH waits in a float register while the address needs its place. */
static void load_or_store(keel_buffer *b, uint32_t opcode, keel_reg reg, keel_address at)
{
    uint8_t *p = b->cursor;
    const bool must_wait = reg == SCRATCH && opcode & HAS_RS2 && needs_scratch(at);
    if (must_wait)
        p = put_r(p, FMV_D_X, OWN_FLOAT_SCRATCH, SCRATCH, ZERO);
    const keel_reg base = approach(&p, b->features, OWN_SCRATCH, at);
    if (must_wait)
        p = put_r(p, FMV_X_D, SCRATCH, OWN_FLOAT_SCRATCH, ZERO);
    keel_buffer_advance(b, touch(b, p, opcode, reg, base, at));
}

static void store_imm(keel_buffer *b, uint32_t opcode, int64_t imm, keel_address at)
{
    uint8_t *p = b->cursor;
    const keel_reg base = approach(&p, b->features, OWN_SCRATCH, at);
    const keel_reg holder = holder_of(b, &p, SCRATCH, imm);
    keel_buffer_advance(b, touch(b, p, opcode & ~(uint32_t)IS_FLOAT_ACCESS, holder, base, at));
}

keel_rule PORT(memory_rule)(keel_op op, keel_type type)
{
    const uint32_t width = keel_pack(keel_lowest_bit(keel_access_size(op, type, WORD)), 12, 3);
    const bool is_unsigned =
        op == KEEL_OP_LOAD_U8 || op == KEEL_OP_LOAD_U16 || op == KEEL_OP_LOAD_U32;
    const uint32_t load =
        (is_unsigned ? LBU : LB) | width | (keel_type_is_float(type) ? IS_FLOAT_ACCESS : 0);
    if (keel_family_of(op) == KEEL_FAMILY_LOAD)
        return (keel_rule){.access = load_or_store, .encoding = load};
    return (keel_rule){.access = load_or_store, .store_imm = store_imm, .encoding = load | HAS_RS2};
}
