/* Loads, stores and addresses. An instruction has an index or a short offset, so the rest of an
 * address is worked out in SCRATCH. There are three formats:
 *
 *     words and unsigned bytes      an offset of 12 bits, or a shifted index
 *     halfwords and signed bytes    an offset of 8 bits, or a plain index
 *     floats                        an offset of 8 bits that counts words */
#include "emit.h"

enum {
    IS_FLOAT = 1 << 27,
    IS_WORD_FORMAT = 1 << 26, /* of what is not a float */
    IS_BYTE = 1 << 22,
    IS_UPPER_HALF = 1 << 22,

    /* cond 000 P U I W L Rn Rt imm4H 1 S H 1 imm4L, or without I an Rm for the two imm4 */
    OP_STRH = 0x010000b0,
    OP_LDRSB = 0x011000d0,
    OP_LDRSH = 0x011000f0,
    HAS_IMM8 = 1 << 22,
};

/* The bits that the size of an offset may have. */
KEEL_INLINE uint32_t offset_mask(a32_word opcode)
{
    return opcode & IS_FLOAT ? 0x3fc : opcode & IS_WORD_FORMAT ? 0xfff : 0xff;
}

KEEL_INLINE bool takes_index(a32_word opcode, keel_address at)
{
    return at.offset == 0 && !(opcode & IS_FLOAT) && (at.shift == 0 || (opcode & IS_WORD_FORMAT));
}

KEEL_INLINE uint8_t *access_at_offset(uint8_t *p, a32_word opcode, keel_reg rt, keel_reg rn,
                                      int32_t offset)
{
    uint32_t bits = magnitude(offset);
    if (opcode & IS_FLOAT)
        bits = bits >> 2 | (rt >= S1 ? IS_UPPER_HALF : 0);
    else if (!(opcode & IS_WORD_FORMAT))
        bits = HAS_IMM8 | bits >> 4 << 8 | (bits & 15);
    return put_rn_rd(p, opcode | (offset < 0 ? 0 : ADDS_OFFSET), rt & 15U, rn, bits);
}

/* `at` is one that the instruction can take. */
KEEL_INLINE uint8_t *access_directly(uint8_t *p, a32_word opcode, keel_reg rt, keel_address at)
{
    if (at.index == KEEL_NO_REG)
        return access_at_offset(p, opcode, rt, at.base, at.offset);
    return put_rn_rd(p, opcode | ADDS_OFFSET | (opcode & IS_WORD_FORMAT ? HAS_INDEX : 0), rt,
                     at.base, shifted_left(at.index, at.shift));
}

KEEL_INLINE bool is_direct(a32_word opcode, keel_address at)
{
    return at.index == KEEL_NO_REG ? !(magnitude(at.offset) & ~offset_mask(opcode))
                                   : takes_index(opcode, at);
}

KEEL_INLINE uint8_t *sum(uint8_t *p, keel_reg rd, keel_address at)
{
    if (at.index != KEEL_NO_REG) {
        p = put_rn_rd(p, OP_ADD, rd, at.base, shifted_left(at.index, at.shift));
        at.base = rd;
    }
    return at.offset || at.base != rd ? keel_arm_add(p, rd, at.base, at.offset) : p;
}

/* Leaves of `*at` only the offset that the instruction can take, from SCRATCH. */
KEEL_INLINE uint8_t *simplify(uint8_t *p, a32_word opcode, keel_address *at)
{
    const int32_t size = (int32_t)(magnitude(at->offset) & offset_mask(opcode));
    const int32_t kept = at->offset < 0 ? -size : size;
    at->offset -= kept;
    p = sum(p, SCRATCH, *at);
    *at = keel_at(SCRATCH, kept);
    return p;
}

KEEL_INLINE uint8_t *access_anywhere(uint8_t *p, a32_word opcode, keel_reg rt, keel_address at)
{
    if (!is_direct(opcode, at))
        p = simplify(p, opcode, &at);
    return access_directly(p, opcode, rt, at);
}

uint8_t *keel_arm_access(uint8_t *p, a32_word opcode, keel_reg rt, keel_address at)
{
    return access_anywhere(p, opcode, rt, at);
}

KEEL_INLINE void note_access(keel_buffer *b, uint32_t encoding, const uint8_t *end)
{
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, end - 4, KEEL_TRAP_MEMORY);
}

static void transfer(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    uint8_t *p = access_anywhere(b->cursor, encoding & ~KEEL_MAY_TRAP, reg, at);
    note_access(b, encoding, p);
    keel_buffer_advance(b, p);
}

/* SCRATCH is both the value and needed for the address, so the value is stored from r0. The two
 * wait in FLOAT_SCRATCH, which is free whenever SCRATCH is in use. */
static KEEL_COLD void store_scratch_far(keel_buffer *b, uint32_t encoding, keel_address at)
{
    const a32_word opcode = encoding & ~KEEL_MAY_TRAP;
    uint8_t *p = simplify(move_pair(b->cursor, 0, SCRATCH, R0, FLOAT_SCRATCH), opcode, &at);
    p = access_directly(move_single(p, TO_CORE, R0, FLOAT_SCRATCH), opcode, R0, at);
    note_access(b, encoding, p);
    keel_buffer_advance(b, move_pair(p, TO_CORE, SCRATCH, R0, FLOAT_SCRATCH));
}

static void store(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    if (KEEL_UNLIKELY(reg == SCRATCH) && !is_direct(encoding, at))
        store_scratch_far(b, encoding, at);
    else
        transfer(b, encoding, reg, at);
}

void keel_arm_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    (void)type;
    keel_buffer_advance(b, sum(b->cursor, rd, at));
}

static a32_word opcode_of(keel_op op, keel_type type)
{
    const a32_word whole = keel_type_is_float(type) ? OP_VSTR | size_of(type) : OP_STR;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_STORE8:   return OP_STR | IS_BYTE;
    case KEEL_OP_LOAD_U8:  return OP_LDR | IS_BYTE;
    case KEEL_OP_LOAD_S8:  return OP_LDRSB;
    case KEEL_OP_STORE16:  return OP_STRH;
    case KEEL_OP_LOAD_U16: return OP_STRH | IS_LOAD;
    case KEEL_OP_LOAD_S16: return OP_LDRSH;
    case KEEL_OP_STORE:    return whole;
    default:               return whole | IS_LOAD;
    }
    /* clang-format on */
}

keel_rule keel_arm_memory_rule(keel_op op, keel_type type)
{
    const a32_word opcode = opcode_of(op, type);
    return (keel_rule){.access = opcode & IS_LOAD ? transfer : store, .encoding = opcode};
}
