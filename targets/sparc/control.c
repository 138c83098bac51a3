/* Tests, branches and jump tables, and the completion of their distances. */
#include "emit.h"

/* clang-format off */
/* Flipping COND_ALWAYS negates a condition. */
enum { COND_E = 1, COND_LE, COND_L, COND_LEU, COND_LU, COND_VS = 7, COND_ALWAYS,
       COND_NE, COND_G, COND_GE, COND_GU, COND_GEU };
enum { FCOND_NE = 1, FCOND_UL = 3, FCOND_L, FCOND_UG, FCOND_G,
       FCOND_E = 9, FCOND_GE = 11, FCOND_UGE, FCOND_LE, FCOND_ULE };
/* Of a register against zero. Flipping RCOND_NEGATES negates one. */
enum { RCOND_Z = 1, RCOND_LEZ, RCOND_LZ, RCOND_NEGATES, RCOND_NZ, RCOND_GZ, RCOND_GEZ };

static const struct {
    uint8_t of_integers, of_floats, of_register;
} conds[KEEL_COND_COUNT] = {
    [KEEL_EQ] =  {COND_E,  FCOND_E,  RCOND_Z},  [KEEL_NE] =  {COND_NE,  FCOND_NE,  RCOND_NZ},
    [KEEL_LT] =  {COND_L,  FCOND_L,  RCOND_LZ}, [KEEL_GE] =  {COND_GE,  FCOND_GE,  RCOND_GEZ},
    [KEEL_GT] =  {COND_G,  FCOND_G,  RCOND_GZ}, [KEEL_LE] =  {COND_LE,  FCOND_LE,  RCOND_LEZ},
    [KEEL_ULT] = {COND_LU, FCOND_UL, 0},        [KEEL_UGE] = {COND_GEU, FCOND_UGE, 0},
    [KEEL_UGT] = {COND_GU, FCOND_UG, RCOND_NZ}, [KEEL_ULE] = {COND_LEU, FCOND_ULE, RCOND_Z},
    [KEEL_NO_BITS] = {COND_E, 0, 0},            [KEEL_ANY_BITS] = {COND_NE, 0, 0},
};
/* clang-format on */

enum {
    /* 00 a cond op2 disp22 */
    OP_BICC = 2 << 22,
    OP_FBFCC = 6 << 22,
    /* 00 a cond op2 cc1 cc0 p disp19, on V9 */
    OP_BPCC = 1 << 22,
    OP_FBPFCC = 5 << 22,
    ON_XCC = 1 << 21,
    /* 00 a 0 rcond 011 d16hi p rs1 d16lo, on V9 */
    OP_BPR = 3 << 22,

    COND_SHIFT = 25,
    PREDICTS_TAKEN = 1 << 19,

    OP_FCMP = OP_FPOP2 | 0x50 << 5,
    OP_FMOVCC = OP_FPOP2, /* 10 rd op3 0 cond cc2 cc1 cc0 opf_low rs2 */

    BRANCH_BITS = IS_64 ? 19 : 22,
    FAR_JUMP_BYTES = 12,
    TABLE_FROM_PC = 24, /* the distance of a jump table from where its jump reads pc */
};

/* The distances that a displacement of `bits` reaches. */
#define WORDS_EITHER_WAY(bits) -(2 << (bits)), (2 << (bits)) - 4

const keel_fixup_kind SPARC(fixup_kinds)[] = {
    [FIXUP_BRANCH] = {8 + FAR_JUMP_BYTES, 8, WORDS_EITHER_WAY(BRANCH_BITS), 0},
    [FIXUP_BRANCH_ON_REG] = {8 + FAR_JUMP_BYTES, 8, WORDS_EITHER_WAY(16), 0},
    [FIXUP_JUMP] = {4 + FAR_JUMP_BYTES, 8, WORDS_EITHER_WAY(22), 0},
    [FIXUP_BARE_JUMP] = {FAR_JUMP_BYTES, 4, WORDS_EITHER_WAY(22), 0},
    [FIXUP_FAR] = {12, 4, -4096 - 4, 4095 - 4, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

/* ---- Completing fixups ---- */

KEEL_INLINE sparc_word with_distance(sparc_word branch, sparc_fixup kind, int32_t distance)
{
    const uint32_t words = (uint32_t)distance >> 2;
    if (!IS_64 || kind >= FIXUP_JUMP)
        return branch | (words & 0x3fffff);
    const sparc_word hint = distance <= 0 ? PREDICTS_TAKEN : 0;
    return branch | hint |
           (kind == FIXUP_BRANCH ? words & 0x7ffff : (words & 0xc000) << 6 | (words & 0x3fff));
}

/* A conditional branch is turned round, to go over a far jump. Its slot still runs either way. */
static KEEL_COLD void resolve_far_branch(uint8_t *at, sparc_fixup kind, int32_t distance)
{
    uint8_t *p = at;
    if (kind == FIXUP_JUMP) {
        p = put(p, word_at(at + 4));
    } else if (kind != FIXUP_BARE_JUMP) {
        const uint32_t negates = kind == FIXUP_BRANCH ? COND_ALWAYS : RCOND_NEGATES;
        p = put(p, with_distance(word_at(at) ^ negates << COND_SHIFT, kind, 8 + FAR_JUMP_BYTES)) +
            4;
    }
    put_far_jump(p);
    set_call_distance(p + 4, (uint32_t)distance - (uint32_t)(p + 4 - at));
}

void SPARC(resolve)(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    const sparc_fixup kind = (sparc_fixup)fixup->kind;
    if (KEEL_LIKELY(kind < FIXUP_FAR && is_short))
        put(at, with_distance(word_at(at), kind, distance));
    else if (kind < FIXUP_FAR)
        resolve_far_branch(at, kind, distance);
    else if (kind == FIXUP_ENTRY)
        put(at, keel_table_entry(fixup, distance) + TABLE_FROM_PC);
    else if (is_short)
        put(at, (word_at(at + 8) & ~31U) | simm13(distance + 4));
    else
        set_far_pair(at, distance);
}

void SPARC(fill_with_nops)(uint8_t *at, uint32_t size)
{
    keel_fill_words(at, size, KEEL_BIG_ENDIAN, NOP);
}

/* ---- Tests ---- */

KEEL_INLINE uint32_t cond_of(keel_test test)
{
    return keel_type_is_float(test.type) ? conds[test.cond].of_floats
                                         : conds[test.cond].of_integers;
}

KEEL_INLINE uint8_t *operate_on(uint8_t *p, sparc_word opcode, keel_reg rd, keel_test test)
{
    const uint32_t operand = test.rb != KEEL_NO_REG
                                 ? test.rb
                                 : operand_for(&p, test.type == KEEL_I64 ? 64 : 32, test.imm);
    return put3(p, opcode, rd, test.ra, operand);
}

KEEL_INLINE uint8_t *set_flags(uint8_t *p, keel_test test)
{
    if (keel_type_is_float(test.type)) {
        const sparc_word size = size_of(test.type);
        return put3(p, OP_FCMP | size, 0, float_of(size, test.ra), float_of(size, test.rb));
    }
    return operate_on(p, SETS_CC | (test.cond >= KEEL_NO_BITS ? OP_AND : OP_SUB), G0, test);
}

/* V8 needs an instruction between a comparison of floats and a branch on it. */
KEEL_INLINE uint8_t *set_flags_for_branch(const keel_buffer *b, uint8_t *p, keel_test test)
{
    p = set_flags(p, test);
    return keel_type_is_float(test.type) && !has_v9(b) ? put(p, NOP) : p;
}

KEEL_INLINE sparc_word branch_on(keel_type type, uint32_t cond)
{
    const sparc_word on_integers = !IS_64 ? OP_BICC : OP_BPCC | (type == KEEL_I64 ? ON_XCC : 0);
    const sparc_word on_floats = IS_64 ? OP_FBPFCC : OP_FBFCC;
    return (keel_type_is_float(type) ? on_floats : on_integers) | cond << COND_SHIFT;
}

/* V8's conditional instruction: it is in the slot of a branch that goes just past it. */
static uint8_t *only_if(uint8_t *p, keel_type type, uint32_t cond, sparc_word instruction)
{
    return put(put(p, branch_on(type, cond) | ANNULS | 2), instruction);
}

/* The three bits that choose %fcc0, %icc or %xcc in V9's conditional moves. */
KEEL_INLINE uint32_t flags_of(keel_type type)
{
    return keel_type_is_float(type) ? 0 : type == KEEL_I32 ? 4 : 6;
}

/* `operand` is a register, or an immediate of 11 bits. */
static uint8_t *move_if(const keel_buffer *b, uint8_t *p, keel_type tested, uint32_t cond,
                        keel_reg rd, uint32_t operand)
{
    if (!has_v9(b))
        return only_if(p, tested, cond, mov(rd, operand));
    const uint32_t flags = flags_of(tested);
    return put3(p, OP_MOVCC, rd, (flags & 4) << 2 | cond, (flags & 3) << 11 | operand);
}

/* On V8 a double moves in halves. */
static uint8_t *move_float_if(const keel_buffer *b, uint8_t *p, keel_type tested, uint32_t cond,
                              keel_type type, const keel_reg regs[2])
{
    const sparc_word size = size_of(type);
    const uint32_t to = float_of(size, regs[0]);
    const uint32_t from = float_of(size, regs[1]);
    if (has_v9(b))
        return put3(p, OP_FMOVCC | size, to, cond, flags_of(tested) << 11 | from);
    for (uint32_t half = 0; half <= (type == KEEL_F64); half++)
        p = only_if(p, tested, cond, format3(OP_FMOV | OF_SINGLES, to + half, 0, from + half));
    return p;
}

/* The carry of a 32-bit subtraction says which is lower, and so whether one is 0. */
void SPARC(compare)(keel_buffer *b, keel_test test, keel_reg rd)
{
    uint8_t *p = b->cursor;
    if (test.type == KEEL_I32 && test.cond <= KEEL_NE && test.rb == KEEL_NO_REG && test.imm == 0)
        test = (keel_test){test.cond == KEEL_NE ? KEEL_ULT : KEEL_UGE, KEEL_I32, G0, test.ra, 0};
    p = set_flags(p, test);
    if (test.type == KEEL_I32 && test.cond == KEEL_ULT)
        p = put3(p, OP_ADDX, rd, G0, G0);
    else if (test.type == KEEL_I32 && test.cond == KEEL_UGE)
        p = put3(p, OP_SUBX, rd, G0, simm13(-1));
    else
        p = move_if(b, put(p, mov(rd, G0)), test.type, cond_of(test), rd, simm13(1));
    keel_buffer_advance(b, p);
}

void SPARC(select)(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    const bool has_then = regs[0] == regs[1];
    const uint32_t cond = cond_of(test) ^ (has_then ? COND_ALWAYS : 0);
    const keel_reg moved[] = {regs[0], regs[1 + has_then]};
    uint8_t *p = set_flags_for_branch(b, b->cursor, test);
    if (keel_type_is_float(type)) {
        if (!has_then)
            p = SPARC(move_float)(b, p, size_of(type), regs[0], regs[2]);
        p = move_float_if(b, p, test.type, cond, type, moved);
    } else {
        if (!has_then && regs[0] != regs[2])
            p = put(p, mov(regs[0], regs[2]));
        p = move_if(b, p, test.type, cond, moved[0], moved[1]);
    }
    keel_buffer_advance(b, p);
}

/* ---- Branches ---- */

KEEL_INLINE uint8_t *put_branch(keel_buffer *b, uint8_t *p, sparc_fixup kind, sparc_word branch,
                                keel_label target, sparc_word slot)
{
    keel_buffer_fixup(b, p, (uint16_t)kind, 0, target);
    put(put(p, branch), slot);
    return p + SPARC(fixup_kinds)[kind].size;
}

/* Such a branch is mostly taken. */
sparc_word SPARC(near_branch)(keel_cond cond, int32_t distance)
{
    const sparc_word branch = branch_on(KEEL_I32, conds[cond].of_integers);
    return with_distance(branch | (IS_64 ? PREDICTS_TAKEN : 0), FIXUP_BRANCH, distance);
}

/* V8's form reaches as far as a jump, and so is always short. */
uint8_t *SPARC(branch_annulling)(keel_buffer *b, uint8_t *p, keel_cond cond, keel_label target,
                                 sparc_word slot)
{
    const sparc_word branch = OP_BICC | ANNULS | (uint32_t)conds[cond].of_integers << COND_SHIFT;
    return put_branch(b, p, FIXUP_JUMP, branch, target, slot);
}

uint8_t *SPARC(branch_if_below)(keel_buffer *b, uint8_t *p, keel_label target, sparc_word slot)
{
    return put_branch(b, p, FIXUP_BRANCH, branch_on((keel_type)WORD_TYPE, COND_LU), target, slot);
}

/* Compares the product of two i32s with its low half, extended. On sparc32 the high one is in %y.
 */
static uint8_t *try_product(uint8_t *p, keel_test test)
{
    p = operate_on(p, OP_SMUL, SCRATCH, test);
    p = put3(p, OP_SRA, OWN_SCRATCH, SCRATCH, IS_64 ? G0 : simm13(31));
    if (!IS_64)
        p = put3(p, OP_RD, SCRATCH, STATE_Y, 0);
    return put3(p, SETS_CC | OP_SUB, G0, SCRATCH, OWN_SCRATCH);
}

static __attribute__((noinline)) void branch_on_overflow(keel_buffer *b, keel_test test,
                                                         keel_label target)
{
    const keel_op op = keel_cond_op(test.cond);
    const sparc_word negation = keel_cond_fits(test.cond) ? COND_ALWAYS << COND_SHIFT : 0;
    const sparc_word branch = op == KEEL_OP_MUL ? branch_on((keel_type)WORD_TYPE, COND_NE)
                                                : branch_on(test.type, COND_VS);
    uint8_t *p =
        op == KEEL_OP_MUL
            ? try_product(b->cursor, test)
            : operate_on(b->cursor, SETS_CC | (op == KEEL_OP_ADD ? OP_ADD : OP_SUB), G0, test);
    const sparc_word slot = keel_buffer_fill_slot(b, &p, FLAGS, 0);
    keel_buffer_advance(b, put_branch(b, p, FIXUP_BRANCH, branch ^ negation, target, slot));
}

void SPARC(branch)(keel_buffer *b, keel_test test, keel_label target)
{
    if (KEEL_UNLIKELY(test.cond >= KEEL_COND_COUNT)) {
        branch_on_overflow(b, test, target);
        return;
    }
    const uint32_t rcond = IS_64 ? conds[test.cond].of_register : 0;
    uint8_t *p = b->cursor;
    if (test.type == KEEL_I64 && test.rb == KEEL_NO_REG && test.imm == 0 && rcond) {
        const sparc_word branch = OP_BPR | rcond << COND_SHIFT | (uint32_t)test.ra << 14;
        const sparc_word slot = keel_buffer_fill_slot(b, &p, KEEL_BIT(test.ra), 0);
        p = put_branch(b, p, FIXUP_BRANCH_ON_REG, branch, target, slot);
    } else {
        p = set_flags_for_branch(b, p, test);
        const sparc_word slot = keel_buffer_fill_slot(b, &p, FLAGS, 0);
        p = put_branch(b, p, FIXUP_BRANCH, branch_on(test.type, cond_of(test)), target, slot);
    }
    keel_buffer_advance(b, p);
}

void SPARC(jump)(keel_buffer *b, keel_label target)
{
    uint8_t *p = b->cursor;
    const sparc_word slot = keel_buffer_fill_slot(b, &p, 0, 0);
    p = slot == NOP ? put_branch(b, p, FIXUP_BARE_JUMP, OP_BA | ANNULS, target, slot)
                    : put_branch(b, p, FIXUP_JUMP, OP_BA, target, slot);
    keel_buffer_dead_end(b, p);
}

/* Only a conditional branch is ever left with a nop. */
uint32_t SPARC(skip_first)(uint32_t word)
{
    const bool is_on_reg = IS_64 && (word & 7 << 22) == OP_BPR;
    const sparc_fixup kind = is_on_reg ? FIXUP_BRANCH_ON_REG : FIXUP_BRANCH;
    const uint32_t bits = is_on_reg ? 16 : BRANCH_BITS;
    const uint32_t field = is_on_reg ? (word >> 6 & 0xc000) | (word & 0x3fff) : word;
    const int32_t words = ((int32_t)(field << (32 - bits)) >> (32 - bits)) + 1;
    if (word >= CALL || !keel_fits_signed(words, bits))
        return 0;
    return with_distance((word & ~with_distance(0, kind, -4)) | ANNULS, kind, 4 * words);
}

/* An entry is a distance from where pc is read. */
void SPARC(jump_table)(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    uint8_t *p = IS_64 ? put3(b->cursor, OP_SRL, index, index, G0) : b->cursor;
    const keel_reg pc = read_pc(b, &p);
    p = put3(put3(p, OP_SLL, index, index, simm13(2)), OP_ADD, index, pc, index);
    p = put3(put3(p, OP_LOAD_I32, index, index, simm13(TABLE_FROM_PC)), OP_JMPL, G0, pc, index);
    put(p, NOP);
    release_pc(p, pc);
    keel_buffer_advance(b, p + 4);
    keel_buffer_jump_table(b, FIXUP_ENTRY, targets, count);
}

/* Not a trap instruction, whose numbers belong to the operating system. */
void SPARC(trap)(keel_buffer *b, keel_cause cause)
{
    keel_emit_trap(b, cause, KEEL_BIG_ENDIAN, ILLTRAP);
}
