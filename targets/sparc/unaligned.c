/* V9's loads and stores of 4 and 8 bytes at any address. Most such addresses are aligned after all,
 * so a test leads to the one instruction, and only the others go a byte at a time.
 *
 * The address is in OWN_SCRATCH, and the bytes pass through SCRATCH. */
#include "emit.h"

static uint32_t size_in(uint32_t encoding)
{
    const sparc_word opcode = opcode_in(encoding);
    return opcode == OP_LDX || opcode == OP_STX ? 8 : 4;
}

static uint8_t *put_noted(keel_buffer *b, uint8_t *p, uint32_t encoding, sparc_word access)
{
    return note_access(b, put(p, access), encoding);
}

/* Leaves room for the branch that has the access in its slot, and returns the byte after them. */
static uint8_t *begin(keel_buffer *b, uint32_t encoding, keel_reg reg)
{
    const sparc_word space = encoding & KEEL_SWAPPED ? IN_OTHER_SPACE | ASI_PRIMARY_LITTLE : 0;
    uint8_t *p = put3(b->cursor, OP_AND | SETS_CC, G0, OWN_SCRATCH, simm13(size_in(encoding) - 1));
    return put_noted(b, p + 4, encoding,
                     format3(opcode_in(encoding) | space, reg, OWN_SCRATCH, G0));
}

static void end(keel_buffer *b, uint8_t *p)
{
    uint8_t *branch = b->cursor + 4;
    put(branch, SPARC(near_branch)(KEEL_I32, KEEL_EQ, true, (int32_t)(p - branch)));
    keel_buffer_fence(b, p);
    keel_buffer_advance(b, p);
}

/* The bytes are shifted in behind a bit, which reaches the sign in time for the last. */
void SPARC(load_unaligned)(keel_buffer *b, uint32_t encoding, keel_reg rd)
{
    const bool is_wide = size_in(encoding) == 8;
    const int32_t step = encoding & KEEL_SWAPPED ? -1 : 1;
    const int32_t first = step < 0 ? (int32_t)size_in(encoding) - 1 : 0;
    uint8_t *loop = put(begin(b, encoding, rd), mov(rd, simm13(0x80)));
    uint8_t *p =
        put_noted(b, loop, encoding, format3(OP_LDUB, SCRATCH, OWN_SCRATCH, simm13(first)));
    p = put3(p, OP_SUB | SETS_CC, G0, rd, G0);
    p = put3(p, OP_SLL | (is_wide ? SHIFTS_64 : 0), rd, rd, simm13(8));
    p = put3(p, OP_ADD, OWN_SCRATCH, OWN_SCRATCH, simm13(step));
    p = put(p,
            SPARC(near_branch)(is_wide ? KEEL_I64 : KEEL_I32, KEEL_GE, false, (int32_t)(loop - p)));
    p = put3(p, OP_OR, rd, rd, SCRATCH);
    if (IS_64 && !is_wide)
        p = put3(p, opcode_in(encoding) == OP_LDSW ? OP_SRA : OP_SRL, rd, rd, G0);
    end(b, p);
}

/* The first byte is written back as it is, and then the last goes first. So if either of their
 * pages faults, nothing has changed. With `rs` as SCRATCH, that has `imm`. */
void SPARC(store_unaligned)(keel_buffer *b, uint32_t encoding, keel_reg rs, int64_t imm)
{
    const uint32_t size = size_in(encoding);
    uint8_t *p = begin(b, encoding, rs);
    if (encoding & KEEL_MAY_TRAP) {
        p = put_noted(b, p, encoding, format3(OP_LDUB, SCRATCH, OWN_SCRATCH, G0));
        p = put_noted(b, p, encoding, format3(OP_STB, SCRATCH, OWN_SCRATCH, G0));
    }
    for (uint32_t at = size; at--; encoding &= ~KEEL_MAY_TRAP) {
        const uint32_t shift = 8 * (encoding & KEEL_SWAPPED ? at : size - 1 - at);
        const bool is_ready = rs == G0 || (rs != SCRATCH && !shift);
        if (rs == SCRATCH)
            p = put(p, mov(SCRATCH, simm13(imm >> shift & 0xff)));
        else if (!is_ready)
            p = put3(p, OP_SRL | (size == 8 ? SHIFTS_64 : 0), SCRATCH, rs, simm13(shift));
        p = put_noted(b, p, encoding,
                      format3(OP_STB, is_ready ? rs : SCRATCH, OWN_SCRATCH, simm13(at)));
    }
    end(b, p);
}
