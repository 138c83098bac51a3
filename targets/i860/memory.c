/* Loads, stores, addresses and atomics. An instruction has a base, and either an index or 16 bits
 * of displacement, so the rest of an address is worked out in OWN_SCRATCH. */
#include "emit.h"

/* An encoding has the major opcode, above the three low bits of the word. */
enum {
    LOW_BITS = 7,
    ENCODED_MAJOR_SHIFT = 3,
    ZERO_EXTENDS = 1 << 9,
};

static i860_word opcode_of(uint32_t encoding)
{
    return OP(encoding >> ENCODED_MAJOR_SHIFT & 63) | (encoding & LOW_BITS);
}

/* ---- Addresses ---- */

static uint8_t *scale_index(uint8_t *p, keel_address *at)
{
    if (!at->shift)
        return p;
    p = put_imm(p, SHL, at->shift, at->index, OWN_SCRATCH);
    *at = keel_at_index(at->base, OWN_SCRATCH, 0, false, at->offset);
    return p;
}

/* Leaves in `*at` a base, which is `rd` if there was an index. */
static uint8_t *add_index(uint8_t *p, keel_address *at, keel_reg rd)
{
    if (at->index == KEEL_NO_REG)
        return p;
    p = scale_index(p, at);
    p = put_regs(p, ADDU, at->index, at->base, rd);
    *at = keel_at(rd, at->offset);
    return p;
}

void keel_i860_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    (void)type;
    uint8_t *p = add_index(b->cursor, &at, rd);
    keel_buffer_advance(b, add_imm(p, at.offset, at.base, rd));
}

/* Leaves in `*at` only a base. */
static uint8_t *add_all(uint8_t *p, keel_address *at)
{
    p = add_index(p, at, OWN_SCRATCH);
    if (at->offset) {
        p = add_imm(p, at->offset, at->base, OWN_SCRATCH);
        *at = keel_at(OWN_SCRATCH, 0);
    }
    return p;
}

/* Writes what must come before an access, and returns that. A displacement's low bits are part of
 * the opcode, so it must be aligned too. */
static i860_word prepare(uint8_t **p, i860_word opcode, keel_reg reg, keel_address at)
{
    if (at.index != KEEL_NO_REG && at.offset == 0 && !stores_integer(opcode)) {
        *p = scale_index(*p, &at);
        return reg_form(opcode, at.index, at.base, number_of(reg));
    }
    const bool fits = fits_simm(at.offset) && (uint32_t)at.offset % access_size_of(opcode) == 0;
    *p = fits ? add_index(*p, &at, OWN_SCRATCH) : add_all(*p, &at);
    return access_word(opcode, reg, at.base, at.offset);
}

uint8_t *keel_i860_access(uint8_t *p, i860_word opcode, keel_reg reg, keel_address at)
{
    const i860_word word = prepare(&p, opcode, reg, at);
    return put(p, word);
}

static uint8_t *touch(keel_buffer *b, uint8_t *p, uint32_t encoding, i860_word word)
{
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, p, KEEL_TRAP_MEMORY);
    return put(p, word);
}

/* ---- Words that may be unaligned ---- */

/* Joins the words that hold its first byte and its last. */
static uint8_t *load_across(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg address)
{
    uint8_t *p = put_imm(b->cursor, SHL, 3, address, ARG_POINTER);
    p = put_imm(put_regs(p, SHR, ARG_POINTER, ZERO, ZERO), ANDNOT, 3, address, ARG_POINTER);
    p = touch(b, p, encoding, access_word(OP_LD_L, ARG_POINTER, ARG_POINTER, 0));
    p = put_imm(put_imm(p, ADDU, 3, address, OWN_SCRATCH), ANDNOT, 3, OWN_SCRATCH, OWN_SCRATCH);
    p = touch(b, p, encoding, access_word(OP_LD_L, OWN_SCRATCH, OWN_SCRATCH, 0));
    return put_regs(p, SHRD, OWN_SCRATCH, ARG_POINTER, rd);
}

/* One that may trap first writes its lowest byte back unchanged, and then starts from the highest.
 * So it traps before it has changed any. */
static uint8_t *store_bytes(keel_buffer *b, uint32_t encoding, keel_reg value, keel_reg address)
{
    uint8_t *p = b->cursor;
    if (encoding & KEEL_MAY_TRAP) {
        p = touch(b, p, encoding, access_word(OP(LD_B), ARG_POINTER, address, 0));
        p = touch(b, p, encoding, access_word(OP(ST_B), ARG_POINTER, address, 0));
    }
    for (int32_t byte = 3; byte > 0; byte--) {
        p = put_imm(p, SHR, 8 * (int64_t)byte, value, ARG_POINTER);
        p = touch(b, p, byte == 3 ? encoding : 0,
                  access_word(OP(ST_B), ARG_POINTER, address, byte));
    }
    return put(p, access_word(OP(ST_B), value, address, 0));
}

/* Most are aligned after all, and those are made in the slot of a branch over the rest. One that
 * may trap is not, since a handler could not go on from there. */
static void access_unaligned(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    const i860_word opcode = opcode_of(encoding);
    const keel_label done = keel_buffer_label(b);
    uint8_t *p = add_all(b->cursor, &at);
    if (!(encoding & KEEL_MAY_TRAP)) {
        p = branch_to(b, put_imm(p, AND, 3, at.base, ZERO), BC_T, done);
        p = put(p, access_word(opcode, reg, at.base, 0));
    }
    b->cursor = p;
    b->cursor = (stores_integer(opcode) ? store_bytes : load_across)(b, encoding, reg, at.base);
    keel_buffer_bind(b, done);
    keel_buffer_advance(b, b->cursor);
}

/* ---- Rules ---- */

static void access(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    if (encoding & KEEL_UNALIGNED) {
        access_unaligned(b, encoding, reg, at);
        return;
    }
    const i860_word opcode = opcode_of(encoding);
    uint8_t *p = b->cursor;
    const i860_word word = prepare(&p, opcode, reg, at);
    p = touch(b, p, encoding, word);
    if (encoding & ZERO_EXTENDS)
        p = put_imm(p, AND, access_size_of(opcode) == 1 ? UINT8_MAX : UINT16_MAX, reg, reg);
    keel_buffer_advance(b, p);
}

#define RULE(major, bits, flags)   \
    ((keel_rule){.access = access, \
                 .takes = (flags), \
                 .encoding = (uint32_t)(major) << ENCODED_MAJOR_SHIFT | (bits)})

keel_rule keel_i860_memory_rule(keel_op op, keel_type type)
{
    if (keel_type_is_float(type))
        return RULE(op == KEEL_OP_LOAD ? FLD : FST, type == KEEL_F32 ? IS_SINGLE : 0U, 0);
    /* clang-format off */
    switch (op) {
    case KEEL_OP_LOAD:     return RULE(LD_SL, IS_LONG, KEEL_UNALIGNED);
    case KEEL_OP_LOAD_U8:  return RULE(LD_B, ZERO_EXTENDS, 0);
    case KEEL_OP_LOAD_S8:  return RULE(LD_B, 0, 0);
    case KEEL_OP_LOAD_U16: return RULE(LD_SL, ZERO_EXTENDS, 0);
    case KEEL_OP_LOAD_S16: return RULE(LD_SL, 0, 0);
    case KEEL_OP_STORE:    return RULE(ST_SL, IS_LONG, KEEL_UNALIGNED);
    case KEEL_OP_STORE8:   return RULE(ST_B, 0, 0);
    case KEEL_OP_STORE16:  return RULE(ST_SL, 0, 0);
    default:               return (keel_rule){0};
    }
    /* clang-format on */
}

/* ---- Atomics ---- */

/* The bus is locked from the load after `lock` to the store after `unlock`, so a compare-and-swap
 * that fails stores what it found. */
void keel_i860_atomic(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    static const i860_major majors[KEEL_RMW_COUNT] = {
        [KEEL_RMW_ADD] = ADDU, [KEEL_RMW_AND] = AND, [KEEL_RMW_OR] = OR, [KEEL_RMW_XOR] = XOR};
    (void)type;
    uint8_t *p =
        put(put(b->cursor, OP(ESCAPE) | LOCK), access_word(OP_LD_L, regs.rd, regs.address, 0));
    if (rmw == KEEL_RMW_COMPARE_SWAP)
        p = put(put_move(p, regs.rd, OWN_SCRATCH), split_form(OP(BTNE), regs.rd, regs.expected, 1));
    if (rmw <= KEEL_RMW_SWAP)
        p = put_move(p, regs.value, OWN_SCRATCH);
    else
        p = put_regs(p, majors[rmw], regs.rd, regs.value, OWN_SCRATCH);
    p = put(put(p, OP(ESCAPE) | UNLOCK), access_word(OP_ST_L, OWN_SCRATCH, regs.address, 0));
    finish_with_fence(b, p);
}
