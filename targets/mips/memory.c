/* Loads, stores and addresses. An instruction has a base and 16 bits of offset, so the rest of an
 * address is worked out in OWN_SCRATCH. An encoding's low bits are the major opcode. */
#include "emit.h"

enum {
    MAJOR_MASK = 63,
};

KEEL_INLINE mips_major major_of(uint32_t encoding)
{
    return (mips_major)(encoding & MAJOR_MASK);
}

/* ---- Addresses ---- */

/* rd = the base and the index. `spare` may be rd, but not the base. */
KEEL_INLINE uint8_t *add_index(uint8_t *p, bool is_wide, keel_reg rd, keel_address at,
                               keel_reg spare)
{
    if (is_wide && at.narrow_index) {
        p = put_low_bits(p, spare, at.index, 32);
        at.index = spare;
    }
    if (at.shift) {
        p = put_shift(p, is_wide ? OP_DSLL : OP_SLL, spare, at.index, at.shift);
        at.index = spare;
    }
    return put_r(p, is_wide ? OP_DADDU : OP_ADDU, rd, at.base, at.index);
}

/* An access reaches up to `span` bytes past its offset. */
KEEL_INLINE bool fits_offset(int32_t offset, int32_t span)
{
    return offset >= INT16_MIN && offset <= INT16_MAX - span;
}

static uint8_t *shorten_offset(uint8_t *p, keel_address *at, int32_t span)
{
    const int16_t low = (int16_t)at->offset;
    const int32_t kept = fits_offset(low, span) ? low : 0;
    p = load_imm(p, OWN_SCRATCH, extended((uint64_t)at->offset - (uint64_t)kept, MIPS_BITS));
    p = put_r(p, OP_ADD_WORD, OWN_SCRATCH, OWN_SCRATCH, at->base);
    at->base = OWN_SCRATCH;
    at->offset = kept;
    return p;
}

/* Leaves of `*at` only what an instruction can take. With an index, it may change SCRATCH. */
KEEL_INLINE uint8_t *simplify(uint8_t *p, keel_address *at, int32_t span)
{
    if (KEEL_UNLIKELY(!fits_offset(at->offset, span))) {
        keel_address far = *at;
        p = shorten_offset(p, &far, span);
        *at = far;
    }
    if (at->index == KEEL_NO_REG)
        return p;
    p = add_index(p, IS_WIDE, OWN_SCRATCH, *at, at->base == OWN_SCRATCH ? SCRATCH : OWN_SCRATCH);
    *at = keel_at(OWN_SCRATCH, at->offset);
    return p;
}

void MIPS(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    uint8_t *p = b->cursor;
    if (at.index != KEEL_NO_REG) {
        p = add_index(p, is_wide_type(type), rd, at, OWN_SCRATCH);
        at.base = rd;
    }
    keel_buffer_advance(b, MIPS(add)(p, is_wide_type(type), rd, at.base, at.offset));
}

uint8_t *MIPS(access)(uint8_t *p, mips_major major, keel_reg rt, keel_address at)
{
    p = simplify(p, &at, 0);
    return put_i(p, major, rt & 31U, at.base, at.offset);
}

/* One instruction of an access, `skip` bytes on from a simple address. */
KEEL_INLINE uint8_t *touch(keel_buffer *b, uint8_t *p, uint32_t encoding, mips_major major,
                           keel_reg rt, keel_address at, int32_t skip)
{
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, p, KEEL_TRAP_MEMORY);
    return put_i(p, major, rt & 31U, at.base, at.offset + skip);
}

/* ---- Unaligned words and doublewords, in a left part and a right one ---- */

KEEL_INLINE int32_t span_of(uint32_t encoding)
{
    if (!(encoding & KEEL_UNALIGNED))
        return 0;
    return IS_WIDE && major_of(encoding) >= LD ? 7 : 3;
}

/* The part with the last byte comes first. */
KEEL_INLINE uint8_t *touch_parts(keel_buffer *b, uint8_t *p, uint32_t encoding, keel_reg rt,
                                 keel_address at)
{
    static const uint8_t parts[2][2][2] = {{{LWL, LWR}, {SWL, SWR}}, {{LDL, LDR}, {SDL, SDR}}};
    const int32_t span = span_of(encoding);
    const uint8_t *left_and_right = parts[span == 7][(encoding & IS_STORE) != 0];
    p = touch(b, p, encoding, left_and_right[MIPS_IS_BIG], rt, at, span);
    return touch(b, p, encoding, left_and_right[!MIPS_IS_BIG], rt, at, 0);
}

static void load_unaligned(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_address at)
{
    uint8_t *p = simplify(b->cursor, &at, span_of(encoding));
    const keel_reg gathered = rd == at.base ? SCRATCH : rd;
    p = touch_parts(b, p, encoding, gathered, at);
    keel_buffer_advance(b, major_of(encoding) == LWU ? put_low_bits(p, rd, gathered, 32)
                                                     : put_move(p, rd, gathered));
}

/* ---- Loads and stores ---- */

static inline void transfer(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    uint8_t *p = simplify(b->cursor, &at, 0);
    keel_buffer_advance(b, touch(b, p, encoding, major_of(encoding), reg, at, 0));
}

static void load(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_address at)
{
    if (encoding & KEEL_UNALIGNED)
        load_unaligned(b, encoding, rd, at);
    else
        transfer(b, encoding, rd, at);
}

KEEL_INLINE bool may_tear(uint32_t encoding)
{
    return (encoding & KEEL_UNALIGNED) && (encoding & KEEL_MAY_TRAP);
}

/* All that comes before a store needs its value. One in two parts must trap before it writes, so
 * its first byte is written back as it is: that page may be one that can only be read. */
KEEL_INLINE uint8_t *prepare_store(keel_buffer *b, uint8_t *p, uint32_t encoding, keel_address *at)
{
    p = simplify(p, at, span_of(encoding));
    if (!may_tear(encoding))
        return p;
    return touch(b, touch(b, p, encoding, LBU, SCRATCH, *at, 0), encoding, SB, SCRATCH, *at, 0);
}

KEEL_INLINE void finish_store(keel_buffer *b, uint8_t *p, uint32_t encoding, keel_reg rs,
                              keel_address at)
{
    keel_buffer_advance(b, encoding & KEEL_UNALIGNED
                               ? touch_parts(b, p, encoding, rs, at)
                               : touch(b, p, encoding, major_of(encoding), rs, at, 0));
}

/* When SCRATCH is the value and may be needed first, the value waits in lo. */
static void store(keel_buffer *b, uint32_t encoding, keel_reg rs, keel_address at)
{
    const bool waits =
        KEEL_UNLIKELY(rs == SCRATCH) && (at.index != KEEL_NO_REG || may_tear(encoding));
    uint8_t *p = waits ? put_r(b->cursor, OP_MTLO, ZERO, rs, ZERO) : b->cursor;
    p = prepare_store(b, p, encoding, &at);
    finish_store(b, waits ? put_r(p, OP_MFLO, rs, ZERO, ZERO) : p, encoding, rs, at);
}

static void store_imm(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at)
{
    uint8_t *p = prepare_store(b, b->cursor, encoding, &at);
    const keel_reg holder = holder_of(&p, SCRATCH, imm);
    finish_store(b, p, encoding, holder, at);
}

static mips_major major_for(keel_op op, keel_type type)
{
    static const uint8_t whole[] = {
        [KEEL_I32] = LW, [KEEL_I64] = LD, [KEEL_F32] = LWC1, [KEEL_F64] = LDC1};
    /* clang-format off */
    switch (op) {
    case KEEL_OP_LOAD_U8:  return LBU;
    case KEEL_OP_LOAD_S8:  return LB;
    case KEEL_OP_LOAD_U16: return LHU;
    case KEEL_OP_LOAD_S16: return LH;
    case KEEL_OP_LOAD_U32: return LWU;
    case KEEL_OP_LOAD_S32: return LW;
    case KEEL_OP_STORE8:   return SB;
    case KEEL_OP_STORE16:  return SH;
    case KEEL_OP_STORE32:  return SW;
    case KEEL_OP_STORE:    return whole[type] | IS_STORE;
    default:               return whole[type];
    }
    /* clang-format on */
}

keel_rule MIPS(memory_rule)(keel_op op, keel_type type)
{
    const mips_major major = major_for(op, type);
    if (keel_type_is_float(type))
        return (keel_rule){.access = transfer, .encoding = major};
    return (keel_rule){
        .access = major & IS_STORE ? store : load,
        .store_imm = major & IS_STORE ? store_imm : NULL,
        .takes = keel_access_size(op, type, WORD) >= 4 ? KEEL_UNALIGNED : 0,
        .encoding = major,
    };
}
