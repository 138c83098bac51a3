/* Loads, stores and addresses. An instruction has an index or an offset, so an address with both
 * is partly worked out in OWN_SCRATCH. */
#include "emit.h"

enum {
    HAS_SCALED_OFFSET = 1 << 24, /* then imm12 Rn Rt; without it, 0 imm9 00 Rn Rt */
};

KEEL_INLINE uint32_t log_size_of(a64_word opcode)
{
    return opcode >> 30;
}

KEEL_INLINE a64_extend extend_of(keel_address at)
{
    return at.narrow_index ? EXTEND_UXTW : EXTEND_UXTX;
}

KEEL_INLINE bool fits_scaled(a64_word opcode, int32_t offset)
{
    return !((uint32_t)offset & ~(0xfffU << log_size_of(opcode)));
}

KEEL_INLINE bool fits(a64_word opcode, int32_t offset)
{
    return fits_scaled(opcode, offset) || keel_fits_signed(offset, 9);
}

KEEL_INLINE uint8_t *access_at_offset(uint8_t *p, a64_word opcode, keel_reg rt, keel_reg rn,
                                      int32_t offset)
{
    if (KEEL_LIKELY(fits_scaled(opcode, offset)))
        return two_regs(
            p, opcode | HAS_SCALED_OFFSET | (uint32_t)offset >> log_size_of(opcode) << 10, rt, rn);
    return two_regs(p, opcode | keel_pack((uint32_t)offset, 12, 9), rt, rn);
}

/* Moves into the base as much of an offset as the access cannot take. */
static uint8_t *shorten_offset(uint8_t *p, a64_word opcode, keel_address *at)
{
    const int32_t low = at->offset & 0xfff;
    const int32_t kept = at->index == KEEL_NO_REG && fits(opcode, low) ? low : 0;
    p = keel_aarch64_add(p, SF, OWN_SCRATCH, at->base, at->offset - kept);
    at->base = OWN_SCRATCH;
    at->offset = kept;
    return p;
}

uint8_t *keel_aarch64_access(uint8_t *p, a64_word opcode, keel_reg rt, keel_address at)
{
    if (KEEL_UNLIKELY(!fits(opcode, at.offset)))
        p = shorten_offset(p, opcode, &at);
    if (at.index == KEEL_NO_REG)
        return access_at_offset(p, opcode, rt, at.base, at.offset);
    if (at.offset == 0 && (at.shift == 0 || at.shift == log_size_of(opcode)))
        return access_indexed(p, opcode, rt, at.base, at.index, extend_of(at), at.shift);
    p = add_extended(p, SF, OWN_SCRATCH, at.base, at.index, extend_of(at), at.shift);
    return access_at_offset(p, opcode, rt, OWN_SCRATCH, at.offset);
}

static void transfer(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    uint8_t *p = keel_aarch64_access(b->cursor, opcode_of(encoding), reg, at);
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, p - 4, KEEL_TRAP_MEMORY);
    keel_buffer_advance(b, p);
}

/* A float's bits are stored as an integer's. */
static void store_imm(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at)
{
    if (imm)
        b->cursor =
            load_imm(b->cursor, log_size_of(opcode_of(encoding)) == 3 ? SF : 0, SCRATCH, imm);
    transfer(b, encoding & ~encoding_of(IS_VECTOR), imm ? SCRATCH : ZR, at);
}

void keel_aarch64_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    const a64_word sf = sf_of(type);
    uint8_t *p = b->cursor;
    if (at.index != KEEL_NO_REG) {
        p = add_extended(p, sf, rd, at.base, at.index, sf ? extend_of(at) : EXTEND_UXTW, at.shift);
        at.base = rd;
    }
    keel_buffer_advance(b, keel_aarch64_add(p, sf, rd, at.base, at.offset));
}

keel_rule keel_aarch64_memory_rule(keel_op op, keel_type type)
{
    const a64_word size = LOG_SIZE(keel_lowest_bit(keel_access_size(op, type, 8)));
    const a64_word unit = keel_type_is_float(type) ? IS_VECTOR : 0;
    if (keel_family_of(op) == KEEL_FAMILY_STORE)
        return (keel_rule){.access = transfer,
                           .store_imm = store_imm,
                           .encoding = encoding_of(size | unit | OP_STORE)};

    const bool is_signed =
        op == KEEL_OP_LOAD_S8 || op == KEEL_OP_LOAD_S16 || op == KEEL_OP_LOAD_S32;
    const a64_word extending = type == KEEL_I64 ? OP_LOAD_SIGNED_64 : OP_LOAD_SIGNED_32;
    return (keel_rule){.access = transfer,
                       .encoding = encoding_of(size | unit | (is_signed ? extending : OP_LOAD))};
}
