/* What the emitters share. They are compiled twice: with SPARC_BITS as 64, and as 32.
 *
 * Each function that takes `p` writes there, and returns the byte after.
 *
 * On sparc64 no emitter looks at the high half of an i32. They leave it sign-extended, as C wants
 * it, unless the buffer's i32s may be loose. */
#ifndef KEEL_SPARC_ENCODE_H
#define KEEL_SPARC_ENCODE_H

#include "format.h"
#include "machine.h"

#include <keel/port_parts.h>
#include <keel/slots.h>

/* The name of a function that each width has its own copy of: SPARC(jump) is keel_sparc64_jump. */
#define SPARC(name) SPARC_EXPANDED(SPARC_BITS, name)
#define SPARC_EXPANDED(bits, name) SPARC_PASTED(bits, name)
#define SPARC_PASTED(bits, name) keel_sparc##bits##_##name

enum {
    IS_64 = SPARC_BITS == 64,
    WORD = SPARC_BITS / 8,
    WORD_TYPE = IS_64 ? KEEL_I64 : KEEL_I32,
    SHIFTS_WORD = IS_64 ? SHIFTS_64 : 0,

    /* A float register is a pair, %f0 and %f1 being the first. An f32 is in the half where C passes
     * it: the odd one on sparc64, and the even one on sparc32. */
    D0 = 32,
    D15 = D0 + 15,
    SINGLE_RESULT, /* %f0 */

    SCRATCH = G1, /* these two are shared code's */
    FLOAT_SCRATCH = D15,
    OWN_SCRATCH = G5, /* and this the emitters' */

    /* Shared code's sp is above the bottom of the frame, which it never sees. */
    STACK_BIAS = IS_64 ? SPARC64_STACK_BIAS : 0,
    RESERVED_BYTES = IS_64 ? SPARC64_RESERVED_BYTES : SPARC32_RESERVED_BYTES,
    SP_OFFSET = STACK_BIAS + RESERVED_BYTES,
    /* From %sp, 16 bytes that values pass through, as between integer and float registers. They are
     * homes of arguments, which are free outside a call, and a function with no window owns too. */
    CROSSING = SP_OFFSET - 16,

    OP_LDUW = MEMORY(0x00),
    OP_LDUB = MEMORY(0x01),
    OP_STB = MEMORY(0x05),
    OP_STW = MEMORY(0x04),
    OP_LDSW = MEMORY(0x08),
    OP_LDX = MEMORY(0x0b),
    OP_STX = MEMORY(0x0e),
    OP_LDF = MEMORY(0x20),
    OP_LDDF = MEMORY(0x23),
    OP_STF = MEMORY(0x24),
    OP_STDF = MEMORY(0x27),
    IS_STORE = OP_STW ^ OP_LDUW, /* in the opcodes of floats too */
    IS_FLOAT = OP_LDF ^ OP_LDUW,
    IS_DOUBLE = OP_LDDF ^ OP_LDF,
    IN_OTHER_SPACE = ARITHMETIC(0x10), /* which is named above rs2 */
    ASI_PRIMARY_LITTLE = 0x88 << 5,
    OP_LOAD_I32 = IS_64 ? OP_LDSW : OP_LDUW,
    OP_LOAD_WORD = IS_64 ? OP_LDX : OP_LDUW,
    OP_STORE_WORD = IS_64 ? OP_STX : OP_STW,
    STATE_PC = 5,

    OP_FPOP1 = ARITHMETIC(0x34), /* 10 rd op3 rs1 opf rs2 */
    OP_FPOP2 = ARITHMETIC(0x35),
    OF_SINGLES = 1 << 5, /* the low bits of opf */
    OF_DOUBLES = 2 << 5,
    OP_FMOV = OP_FPOP1,
};

/* In the effects of an instruction, these two come after the registers. */
#define FLAGS KEEL_BIT(62)
#define MEMORY_STATE KEEL_BIT(63)

/* Each long form reaches any distance, so there are no veneers, and a pool follows its function. */
typedef enum sparc_fixup {
    FIXUP_BRANCH, /* these three include their delay slot */
    FIXUP_BRANCH_ON_REG,
    FIXUP_JUMP,
    FIXUP_BARE_JUMP, /* it annuls what follows, and so has no slot */
    FIXUP_FAR,       /* an operation on pc and a distance */
    FIXUP_ENTRY,     /* of a jump table */
    FIXUP_KINDS
} sparc_fixup;

KEEL_INLINE bool is_v9(keel_features features)
{
    return IS_64 || (features & SPARC_V8PLUS);
}

KEEL_INLINE bool has_v9(const keel_buffer *b)
{
    return is_v9(b->features);
}

KEEL_INLINE uint8_t *put3(uint8_t *p, sparc_word opcode, uint32_t rd, uint32_t rs1,
                          uint32_t operand)
{
    return put(p, format3(opcode, rd, rs1, operand));
}

KEEL_INLINE sparc_word mov(keel_reg rd, uint32_t operand)
{
    return format3(OP_OR, rd, G0, operand);
}

/* ---- Integers ---- */

/* Follows what may leave anything in the high half of an i32. */
KEEL_INLINE uint8_t *tidy(const keel_buffer *b, uint8_t *p, keel_reg rd)
{
    return IS_64 && !b->i32s_may_be_loose ? put3(p, OP_SRA, rd, rd, G0) : p;
}

/* It may change `spare`, unless that is G0. With a `width` of 32 the high half is left loose. */
uint8_t *SPARC(load_wide)(uint8_t *p, keel_reg rd, keel_reg spare, uint32_t width, int64_t value);

/* The second operand of format 3 for any value, which may take both scratch registers. */
KEEL_INLINE uint32_t operand_for(uint8_t **p, uint32_t width, int64_t value)
{
    if (KEEL_LIKELY(keel_fits_signed(value, 13)))
        return simm13(value);
    *p = SPARC(load_wide)(*p, OWN_SCRATCH, SCRATCH, width, value);
    return OWN_SCRATCH;
}

/* ---- Memory ---- */

/* An encoding lacks IS_MEMORY, whose place is taken by the bits that shared code adds. */
KEEL_INLINE sparc_word opcode_in(uint32_t encoding)
{
    return (encoding & OP3_MASK) | IS_MEMORY;
}

/* `end` is just after the access. */
KEEL_INLINE uint8_t *note_access(keel_buffer *b, uint8_t *end, uint32_t encoding)
{
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, end - 4, KEEL_TRAP_MEMORY);
    return end;
}

/* ---- Floats ---- */

/* These two give the number of a %f register. */
KEEL_INLINE uint32_t double_of(keel_reg reg)
{
    return 2 * (reg & 15U);
}

KEEL_INLINE uint32_t single_of(keel_reg reg)
{
    return double_of(reg) + (IS_64 && reg != SINGLE_RESULT);
}

KEEL_INLINE sparc_word size_of(keel_type type)
{
    return type == KEEL_F32 ? OF_SINGLES : OF_DOUBLES;
}

/* For an operand of `opcode`, which has its size. */
KEEL_INLINE uint32_t float_of(sparc_word opcode, keel_reg reg)
{
    return double_of(reg) + (IS_64 && (opcode & OF_SINGLES));
}

/* ---- Addresses that count from pc ---- */

/* Reads pc, as the address of the last instruction written, and returns the register that has it.
 * V8 can only call, so the next instruction is in a delay slot, and %o7 waits in OWN_SCRATCH. */
KEEL_INLINE keel_reg read_pc(const keel_buffer *b, uint8_t **p)
{
    if (has_v9(b)) {
        *p = put3(*p, OP_RD, OWN_SCRATCH, STATE_PC, 0);
        return OWN_SCRATCH;
    }
    *p = put(put(*p, mov(OWN_SCRATCH, O7)), CALL | 2);
    return O7;
}

/* Ends the use of what read_pc returned. */
KEEL_INLINE uint8_t *release_pc(uint8_t *p, keel_reg pc)
{
    return pc == O7 ? put(p, mov(O7, OWN_SCRATCH)) : p;
}

/* rd = pc `opcode` a distance, for set_far_pair to complete. It passes through `spare`. */
KEEL_INLINE uint8_t *put_far(uint8_t *p, sparc_word opcode, uint32_t rd, keel_reg pc,
                             keel_reg spare)
{
    p = put3(put(p, sethi(spare, 0)), OP_XOR, spare, spare, HAS_IMM);
    return release_pc(put3(p, opcode, rd, pc, spare), pc);
}

/* A jump of any distance, which is a call that gives %o7 back. The call is the second of three. */
KEEL_INLINE uint8_t *put_far_jump(uint8_t *p)
{
    return release_pc(put(put(p, mov(OWN_SCRATCH, O7)), CALL), O7);
}

#endif
