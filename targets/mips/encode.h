/* The registers, and the sequences that more than one emitter needs.
 *
 * An i32 is always sign-extended, as the 32-bit instructions of a 64-bit machine demand. Each
 * function that takes `p` writes there, and returns the byte after. */
#ifndef KEEL_MIPS_ENCODE_H
#define KEEL_MIPS_ENCODE_H

#include "machine.h"
#include "variant.h"

#include <keel/port_parts.h>

/* clang-format off */
enum {
    /* n64 passes arguments in T0 to T3 too, and calls them a4 to a7. */
    ZERO, AT, V0, V1, A0, A1, A2, A3, T0, T1, T2, T3, T4, T5, T6, T7,
    S0, S1, S2, S3, S4, S5, S6, S7, T8, T9, K0, K1, GP, SP, S8, RA,
    F0, /* and so on to f30: KEEL_NO_REG has the number that f31 would */

    SCRATCH = T9, /* shared code's; a callee finds its own address here */
    OWN_SCRATCH = AT,
    FLOAT_SCRATCH = F0 + 10,
};
/* clang-format on */

typedef enum __attribute__((packed)) mips_fixup {
    FIXUP_BRANCH, /* with its delay slot */
    FIXUP_FAR,    /* as MIPS_RELOC_FAR, or when near a nal and the last instruction, from ra */
    FIXUP_ENTRY,  /* entry `detail` of a jump table: the distance from TABLE_AHEAD before it */
    FIXUP_KINDS
} mips_fixup;

KEEL_INLINE mips_word word_at(const uint8_t *at)
{
    return keel_get_word(at, ORDER);
}

KEEL_INLINE uint8_t *put(uint8_t *p, mips_word word)
{
    const mips_word ordered = ORDER == KEEL_HOST_ORDER ? word : __builtin_bswap32(word);
    memcpy(p, &ordered, sizeof ordered);
    return p + 4;
}

KEEL_INLINE uint8_t *put_i(uint8_t *p, mips_major major, keel_reg rt, keel_reg rs, int64_t imm)
{
    return put(p, i_type(major, rt, rs, (uint64_t)imm));
}

KEEL_INLINE uint8_t *put_r(uint8_t *p, mips_word opcode, keel_reg rd, keel_reg rs, keel_reg rt)
{
    return put(p, r_type(opcode, rd, rs, rt));
}

KEEL_INLINE uint8_t *put_shift(uint8_t *p, mips_word opcode, keel_reg rd, keel_reg rt,
                               uint32_t count)
{
    return put(p, shift_type(opcode, rd, rt, count));
}

/* rt = the low `size` bits of rs. */
KEEL_INLINE uint8_t *put_low_bits(uint8_t *p, keel_reg rt, keel_reg rs, uint32_t size)
{
    const mips_word opcode = !IS_WIDE ? OP_EXT : size > 32 ? OP_DEXTM : OP_DEXT;
    return put(p, r_type(opcode, (size - 1) & 31, rs, rt));
}

KEEL_INLINE mips_word move_word(keel_reg rd, keel_reg rs)
{
    return r_type(OP_OR, rd, rs, ZERO);
}

/* Nothing if they are the same. */
KEEL_INLINE uint8_t *put_move(uint8_t *p, keel_reg rd, keel_reg rs)
{
    put(p, move_word(rd, rs));
    return p + KEEL_CHOOSE(rd == rs, 0, 4);
}

KEEL_INLINE mips_word format_of(keel_type type)
{
    return type == KEEL_F64 ? FMT_D : FMT_S;
}

/* `ft` is ZERO if there is none, and some instructions have an integer register there. */
KEEL_INLINE uint8_t *put_float(uint8_t *p, mips_word opcode, keel_reg fd, keel_reg fs, keel_reg ft)
{
    return put(p, r_type(opcode | (fd & 31U) << SA_SHIFT, fs & 31U, 0, ft & 31U));
}

/* Moves bits either way between `rt` and a float register. */
KEEL_INLINE uint8_t *put_across(uint8_t *p, mips_word opcode, keel_reg rt, keel_reg fs)
{
    return put_float(p, opcode, ZERO, fs, rt);
}

uint8_t *MIPS(load_wide)(uint8_t *p, keel_reg rd, int64_t value);

/* rd = value, with no other register. */
KEEL_INLINE uint8_t *load_imm(uint8_t *p, keel_reg rd, int64_t value)
{
    if (IS_WIDE && KEEL_UNLIKELY(!keel_fits_signed(value, 32)))
        return MIPS(load_wide)(p, rd, value);
    mips_word words[2];
    const size_t count = load_int32((int32_t)value, rd, words);
    put(put(p, words[0]), words[1]);
    return p + 4 * count;
}

/* A register that holds `value`: ZERO, or else `spare`. */
KEEL_INLINE keel_reg holder_of(uint8_t **p, keel_reg spare, int64_t value)
{
    if (value == 0)
        return ZERO;
    *p = load_imm(*p, spare, value);
    return spare;
}

/* rd = rs + value, and rd = rs & value. They change rd once, and may take OWN_SCRATCH. */
uint8_t *MIPS(add)(uint8_t *p, bool is_wide, keel_reg rd, keel_reg rs, int64_t value);
uint8_t *MIPS(mask)(uint8_t *p, keel_reg rd, keel_reg rs, int64_t value);

/* An aligned access. It may take OWN_SCRATCH, and with an index SCRATCH. */
uint8_t *MIPS(access)(uint8_t *p, mips_major major, keel_reg rt, keel_address at);

/* The form of MIPS_RELOC_FAR, with no distance yet. `last` adds or loads. It changes ra. */
KEEL_INLINE uint8_t *put_far(uint8_t *p, mips_major last, keel_reg rd)
{
    p = put_i(put(p, OP_NAL), LUI, rd, ZERO, 0);
    return put_i(put_r(p, OP_ADD_WORD, rd, rd, RA), last, rd, rd, 0);
}

/* Only a call can read pc, and a function with no frame has its return address in ra. So that waits
 * in OWN_SCRATCH. */
KEEL_INLINE uint8_t *borrow_link(uint8_t *p)
{
    return put(p, move_word(OWN_SCRATCH, RA));
}

KEEL_INLINE uint8_t *restore_link(uint8_t *p)
{
    return put(p, move_word(RA, OWN_SCRATCH));
}

/* `reads` is the registers that `branch` tests, or FLOAT_CONDITION. */
KEEL_INLINE uint8_t *branch_to(keel_buffer *b, uint8_t *p, mips_word branch, keel_regs reads,
                               keel_label target)
{
    const mips_word slot = keel_buffer_fill_slot(b, &p, reads, 0);
    keel_buffer_fixup(b, p, FIXUP_BRANCH, 0, target);
    return put(put(p, branch), slot);
}

/* In keel_effects, what is no register takes the bit of one that generated code never names. */
enum {
    MEMORY = 1 << K0,
    HI_AND_LO = 1 << K1,
    FLOAT_CONDITION = 1 << GP,
};

#endif
