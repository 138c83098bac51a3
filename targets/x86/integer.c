/* Integer operations, loads and stores. On x86-64 an i32 has zeros in the upper half of its
 * register. */
#include "emit.h"

enum {
    OP_SHIFT_IMM = 0xc1,
    OP_SHIFT_CL = 0xd3,
    OP_CDQ = 0x99,
    OP_MOVZX16 = MAP_0F | 0xb7,
    OP_MOVSX8 = MAP_0F | 0xbe,
    OP_MOVSX16 = MAP_0F | 0xbf,
    OP_RORX = PREFIX_F2 | MAP_0F3A | 0xf0,
    OP_SHIFTX = MAP_0F38 | 0xf7,
    WANTS_REMAINDER = 1 << 20,
    RAX_AND_RDX = 1 << RAX | 1 << RDX,
};

/* The /digit of the shifts, and of OP_UNARY. */
enum {
    SHIFT_ROL = 0,
    SHIFT_ROR = 1,
    SHIFT_SHL = 4,
    SHIFT_SHR = 5,
    SHIFT_SAR = 7,
    UNARY_NOT = 2,
    UNARY_NEG = 3,
    UNARY_MUL = 4,
    UNARY_DIV = 6,
    UNARY_IDIV = 7,
};

void X86(constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const bool keeps_carry = IS_I386; /* it may come between the halves of an addition */
    if (keel_type_is_float(type))
        X86(float_constant)(b, type, rd, bits);
    else
        keel_buffer_advance(b, shortest_load(b->cursor, width_of(type), rd, bits, keeps_carry));
}

void X86(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    keel_buffer_advance(b, reg_mem(b->cursor, width_of(type) | OP_LEA, rd, at));
}

void X86(move)(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    keel_buffer_advance(b, copy(b->cursor, encoding, rd, ra));
}

void X86(unary)(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    keel_buffer_advance(b, reg_reg(b->cursor, encoding, rd, ra));
}

static void unary_in_place(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = copy(b->cursor, code, rd, ra);
    keel_buffer_advance(b, reg_reg(p, (code & REX_W) | OP_UNARY, digit_of(code), rd));
}

static void extend_byte(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = copy_to_byte(b->cursor, ra);
    keel_buffer_advance(b, reg_reg(p, (code & REX_W) | OP_MOVSX8 | BYTE_RM, rd, byte_of(ra)));
}

static void swap_bytes(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, with_reg(copy(b->cursor, code, rd, ra), code | MAP_0F | 0xc8, rd));
}

/* ---- add, sub, and, or, xor and mul ---- */

KEEL_INLINE void commute(keel_buffer *b, x86_code code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const keel_reg first = rd == rb ? rb : ra;
    keel_buffer_advance(b, reg_reg(copy(b->cursor, code, rd, first), code, rd, ra ^ rb ^ first));
}

static void logic(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    commute(b, simple(code), rd, ra, rb);
}

static void multiply(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    commute(b, (code & REX_W) | OP_IMUL, rd, ra, rb);
}

/* lea has three addresses, and is as quick as add unless its base needs an offset. */
static void add(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const uint32_t base = ra ^ ((ra ^ rb) & (0 - (uint32_t)((ra & 7U) == RBP)));
    const uint32_t index = ra ^ rb ^ base;
    if (KEEL_UNLIKELY((base & 7U) == RBP)) {
        logic(b, code, rd, ra, rb);
        return;
    }
    const uint32_t rex = pair_of(code, rd, base)->rex | (index & 8U) >> 2;
    const uint32_t modrm_sib = (rd & 7U) << 3 | RSP | ((index & 7U) << 3 | (base & 7U)) << 8;
    uint8_t *p = put8_if(b->cursor, rex != 0x40, rex);
    keel_buffer_advance(b, put_imm(p, OP_LEA | modrm_sib << 8, 3));
}

static void subtract(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = b->cursor;
    if (KEEL_UNLIKELY((rd == rb) & (rd != ra))) {
        p = reg_reg(p, (code & REX_W) | OP_UNARY, UNARY_NEG, rd);
        p = reg_reg(p, alu_code(code, ALU_ADD), rd, ra);
    } else {
        p = reg_reg(copy(p, code, rd, ra), alu_code(code, ALU_SUB), rd, rb);
    }
    keel_buffer_advance(b, p);
}

/* Negating and adding would leave the wrong borrow. */
static void subtract_half(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const keel_reg second = rd == rb && rd != ra ? SCRATCH : rb;
    uint8_t *p = copy(copy(b->cursor, 0, second, rb), 0, rd, ra);
    keel_buffer_advance(b, reg_reg(p, (uint8_t)code, rd, second));
}

static void with_wide_imm(keel_buffer *b, x86_code code, keel_reg rd, keel_reg ra, int64_t imm)
{
    uint8_t *p = load_imm(b->cursor, REX_W, SCRATCH, imm);
    keel_buffer_advance(b, reg_reg(copy(p, REX_W, rd, ra), code, rd, SCRATCH));
}

static void alu_with_imm(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    if (KEEL_UNLIKELY(is_wide(imm))) {
        with_wide_imm(b, alu_code(code, digit_of(code)), rd, ra, imm);
        return;
    }
    uint8_t *p = copy(b->cursor, code, rd, ra);
    keel_buffer_advance(b, alu_imm(p, code, digit_of(code), rd, (int32_t)imm));
}

/* A lea whose offset is always written out, so that only rsp and r12 are special. */
static void add_imm(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    if (KEEL_UNLIKELY(is_wide(imm))) {
        with_wide_imm(b, alu_code(code, ALU_ADD), rd, ra, imm);
        return;
    }
    const size_t is_far = (uint64_t)imm + 128 > 255;
    uint8_t *p = reg_reg(b->cursor, (code & REX_W) | OP_LEA, rd, ra);
    p[-1] = (uint8_t)(pair_of(code, rd, ra)->modrm - 0x80 + (is_far << 6));
    p = put8_if(p, (ra & 7U) == RSP, RSP << 3 | RSP);
    keel_buffer_advance(b, put_imm(p, imm, 1) + 3 * is_far);
}

static void subtract_imm(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    const int64_t negated = (int64_t)(0 - (uint64_t)imm);
    add_imm(b, code, rd, ra, code & REX_W ? negated : (int32_t)negated);
}

static void and_imm(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    if (imm == UINT8_MAX && has_low_byte(ra))
        keel_buffer_advance(b, reg_reg(b->cursor, OP_MOVZX8 | BYTE_RM, rd, ra));
    else if (imm == UINT16_MAX)
        keel_buffer_advance(b, reg_reg(b->cursor, OP_MOVZX16, rd, ra));
    else if (imm == UINT32_MAX)
        keel_buffer_advance(b, reg_reg(b->cursor, OP_MOV, rd, ra));
    else
        alu_with_imm(b, code, rd, ra, imm);
}

static void multiply_imm(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    const x86_code width = code & REX_W;
    if (imm == 3 || imm == 5 || imm == 9) {
        const uint8_t shift = (uint8_t)keel_lowest_bit((uint64_t)imm - 1);
        const keel_address multiple = {.base = ra, .index = ra, .shift = shift};
        keel_buffer_advance(b, reg_mem(b->cursor, width | OP_LEA, rd, multiple));
    } else if (!is_wide(imm)) {
        keel_buffer_advance(b, imul_imm(b->cursor, width, rd, ra, (int32_t)imm));
    } else {
        with_wide_imm(b, width | OP_IMUL, rd, ra, imm);
    }
}

static void with_memory(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_address at)
{
    /* Copying ra into a register of the address would spoil the address. */
    const keel_reg work = rd != ra && (rd == at.base || rd == at.index) ? SCRATCH : rd;
    uint8_t *p = copy(b->cursor, code, work, ra);
    note_access(b, p, code);
    p = reg_mem(p, code & (REX_W | MAP_0F | 0xff), work, at);
    keel_buffer_advance(b, copy(p, code, rd, work));
}

/* ---- Shifts, division and the high product, which have fixed registers ---- */

static keel_regs to_keep(const keel_buffer *b, keel_regs clobbers, keel_reg rd)
{
    return b->clobbers_are_free ? 0 : clobbers & ~KEEL_BIT(rd);
}

static uint8_t *push_if(uint8_t *p, keel_regs kept, keel_reg reg)
{
    return kept & KEEL_BIT(reg) ? push(p, reg) : p;
}

static uint8_t *pop_if(uint8_t *p, keel_regs kept, keel_reg reg)
{
    return kept & KEEL_BIT(reg) ? pop(p, reg) : p;
}

static void shift_by_cl(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const keel_regs kept = rb == RCX ? 0 : to_keep(b, KEEL_BIT(RCX), rd);
    const keel_reg work = rd == RCX || rd == rb ? SCRATCH : rd;
    uint8_t *p = copy(push_if(b->cursor, kept, RCX), code, work, ra);
    p = reg_reg(copy(p, 0, RCX, rb), (code & REX_W) | OP_SHIFT_CL, digit_of(code), work);
    keel_buffer_advance(b, pop_if(copy(p, code, rd, work), kept, RCX));
}

/* Where cl is the scratch register's, nothing is in the way. */
static void shift_by_scratch(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = copy(copy(b->cursor, 0, SCRATCH, rb), 0, rd, ra);
    keel_buffer_advance(b, reg_reg(p, OP_SHIFT_CL, digit_of(code), rd));
}

static void shift_with_bmi2(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, vex_reg_reg(b->cursor, code, rd, rb, ra));
}

KEEL_INLINE uint32_t count_of(x86_code code, uint64_t imm)
{
    return (uint32_t)imm & (31U | (code & REX_W) / (REX_W / 32));
}

static void shift_imm(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    uint8_t *p = copy(b->cursor, code, rd, ra);
    p = reg_reg(p, (code & REX_W) | OP_SHIFT_IMM, digit_of(code), rd);
    keel_buffer_advance(b, put8(p, count_of(code, (uint64_t)imm)));
}

static void rotate_with_bmi2(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint64_t right = digit_of(code) == SHIFT_ROR ? (uint64_t)imm : 0 - (uint64_t)imm;
    uint8_t *p = vex_reg_reg(b->cursor, (code & REX_W) | OP_RORX, rd, 0, ra);
    keel_buffer_advance(b, put8(p, count_of(code, right)));
}

KEEL_INLINE uint8_t *push_rax_and_rdx(uint8_t *p, keel_regs kept)
{
    return push_if(push_if(p, kept, RAX), kept, RDX);
}

KEEL_INLINE uint8_t *pop_rdx_and_rax(uint8_t *p, keel_regs kept)
{
    return pop_if(pop_if(p, kept, RDX), kept, RAX);
}

static void divide(keel_buffer *b, uint32_t code, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const x86_code width = code & REX_W;
    const keel_regs kept = to_keep(b, RAX_AND_RDX, rd);
    const keel_reg divisor = rb == RAX || rb == RDX ? SCRATCH : rb;
    uint8_t *p = push_rax_and_rdx(b->cursor, kept);
    p = copy(copy(p, width, divisor, rb), width, RAX, ra);
    p = digit_of(code) == UNARY_IDIV ? opcode(p, width | OP_CDQ, 0, 0)
                                     : reg_reg(p, alu_code(0, ALU_XOR), RDX, RDX);
    p = reg_reg(p, width | OP_UNARY, digit_of(code), divisor);
    p = copy(p, width, rd, code & WANTS_REMAINDER ? RDX : RAX);
    keel_buffer_advance(b, pop_rdx_and_rax(p, kept));
}

static void multiply_high(keel_buffer *b, uint32_t unused, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)unused;
    const keel_regs kept = to_keep(b, RAX_AND_RDX, rd);
    const keel_reg first = rb == RAX ? rb : ra;
    uint8_t *p = copy(push_rax_and_rdx(b->cursor, kept), 0, RAX, first);
    p = reg_reg(p, OP_UNARY, UNARY_MUL, ra ^ rb ^ first);
    keel_buffer_advance(b, pop_rdx_and_rax(copy(p, 0, rd, RDX), kept));
}

/* ---- Memory ---- */

void X86(access)(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    note_access(b, b->cursor, encoding);
    keel_buffer_advance(b, reg_mem(b->cursor, encoding & ~(x86_code)(MAP_0F38 | BYTE_RM), reg, at));
}

static void simple_access(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    uint8_t *start = b->cursor;
    uint8_t *end = reg_mem(start, simple(encoding), reg, at);
    note_access(b, start, encoding);
    keel_buffer_advance(b, end);
}

static void store_byte(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    uint8_t *p = copy_to_byte(b->cursor, reg);
    note_access(b, p, encoding);
    keel_buffer_advance(b, reg_mem(p, BYTE_REG | (OP_STORE - 1), byte_of(reg), at));
}

/* The digit is the log of the size in bytes. */
void X86(store_imm)(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at)
{
    static const x86_code codes[] = {OP_STORE_IMM - 1, PREFIX_66 | OP_STORE_IMM, OP_STORE_IMM,
                                     REX_W | OP_STORE_IMM};
    const uint32_t log = digit_of(encoding) & 3U;
    uint8_t *p = b->cursor;
    if (log == 3 && is_wide(imm)) {
        p = load_imm(p, REX_W, SCRATCH, imm);
        note_access(b, p, encoding);
        p = reg_mem(p, REX_W | OP_STORE, SCRATCH, at);
    } else {
        note_access(b, p, encoding);
        p = put_imm(reg_mem(p, codes[log], 0, at), imm, log == 3 ? 4 : 1U << log);
    }
    keel_buffer_advance(b, p);
}

/* ---- The rules ---- */

static keel_rule optional(keel_features present, x86_code code)
{
    return present ? plain(X86(unary), code) : (keel_rule){0};
}

static keel_rule alu(keel_emit_regs *regs, keel_emit_imm *imm, x86_code width, x86_alu which)
{
    const x86_code code = alu_code(width, which) | DIGIT(which);
    return (keel_rule){.regs = regs, .imm = imm, .mem = with_memory, .encoding = code};
}

static keel_rule shift(x86_code code, keel_features has_bmi2, x86_code bmi2_prefix)
{
    keel_rule rule = {.regs = IS_I386 ? shift_by_scratch : shift_by_cl,
                      .imm = shift_imm,
                      .clobbers = IS_I386 ? 0 : 1U << RCX,
                      .encoding = code};
    if (has_bmi2 && bmi2_prefix) {
        rule.regs = shift_with_bmi2;
        rule.clobbers = 0;
        rule.encoding |= bmi2_prefix | OP_SHIFTX;
    } else if (has_bmi2) {
        rule.imm = rotate_with_bmi2;
    }
    return rule;
}

static keel_rule in_rax_and_rdx(keel_emit_regs *emit, x86_code code)
{
    return (keel_rule){.regs = emit, .clobbers = RAX_AND_RDX, .encoding = code};
}

static keel_rule load(x86_code code)
{
    return (keel_rule){.access = code == simple(code) ? simple_access : X86(access),
                       .encoding = code};
}

static keel_rule store(x86_code code, uint32_t log_size)
{
    keel_rule rule = load(code);
    rule.store_imm = X86(store_imm);
    rule.encoding |= DIGIT(log_size);
    return rule;
}

static keel_rule integer_rule(keel_op op, keel_type type, keel_features features)
{
    const x86_code w = width_of(type);
    const keel_features bmi2 = features & X86_BMI2;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:      return alu(add, add_imm, w, ALU_ADD);
    case KEEL_OP_SUB:      return alu(subtract, subtract_imm, w, ALU_SUB);
    case KEEL_OP_AND:      return alu(logic, and_imm, w, ALU_AND);
    case KEEL_OP_OR:       return alu(logic, alu_with_imm, w, ALU_OR);
    case KEEL_OP_XOR:      return alu(logic, alu_with_imm, w, ALU_XOR);
    case KEEL_OP_MUL:      return (keel_rule){.regs = multiply, .imm = multiply_imm,
                                              .mem = with_memory, .encoding = w | OP_IMUL};
    case KEEL_OP_SHL:      return shift(w | DIGIT(SHIFT_SHL), bmi2, PREFIX_66);
    case KEEL_OP_USHR:     return shift(w | DIGIT(SHIFT_SHR), bmi2, PREFIX_F2);
    case KEEL_OP_SSHR:     return shift(w | DIGIT(SHIFT_SAR), bmi2, PREFIX_F3);
    case KEEL_OP_ROTL:     return shift(w | DIGIT(SHIFT_ROL), bmi2, 0);
    case KEEL_OP_ROTR:     return shift(w | DIGIT(SHIFT_ROR), bmi2, 0);
    case KEEL_OP_RAW_SDIV: return in_rax_and_rdx(divide, w | DIGIT(UNARY_IDIV));
    case KEEL_OP_RAW_UDIV: return in_rax_and_rdx(divide, w | DIGIT(UNARY_DIV));
    case KEEL_OP_RAW_SREM: return in_rax_and_rdx(divide, w | DIGIT(UNARY_IDIV) | WANTS_REMAINDER);
    case KEEL_OP_RAW_UREM: return in_rax_and_rdx(divide, w | DIGIT(UNARY_DIV) | WANTS_REMAINDER);
    case KEEL_OP_ADD_LOW:  return alu(logic, alu_with_imm, 0, ALU_ADD);
    case KEEL_OP_ADD_HIGH: return alu(logic, alu_with_imm, 0, ALU_ADC);
    case KEEL_OP_SUB_LOW:  return alu(subtract_half, alu_with_imm, 0, ALU_SUB);
    case KEEL_OP_SUB_HIGH: return alu(subtract_half, alu_with_imm, 0, ALU_SBB);
    case KEEL_OP_MUL_HIGH: return in_rax_and_rdx(multiply_high, 0);
    case KEEL_OP_COPY:     return plain(X86(move), w);
    case KEEL_OP_NEG:      return plain(unary_in_place, w | DIGIT(UNARY_NEG));
    case KEEL_OP_NOT:      return plain(unary_in_place, w | DIGIT(UNARY_NOT));
    case KEEL_OP_BSWAP:    return plain(swap_bytes, w);
    case KEEL_OP_CLZ:      return optional(features & X86_LZCNT, w | PREFIX_F3 | MAP_0F | 0xbd);
    case KEEL_OP_CTZ:      return optional(features & X86_BMI1, w | PREFIX_F3 | MAP_0F | 0xbc);
    case KEEL_OP_POPCNT:   return optional(features & X86_POPCNT, w | PREFIX_F3 | MAP_0F | 0xb8);
    case KEEL_OP_SEXT8:    return plain(extend_byte, w);
    case KEEL_OP_SEXT16:   return plain(X86(unary), w | OP_MOVSX16);
    case KEEL_OP_SEXT32:
    case KEEL_OP_S_TO_I64: return plain(X86(unary), REX_W | OP_MOVSXD);
    case KEEL_OP_WRAP:
    case KEEL_OP_U_TO_I64: return plain(X86(unary), OP_MOV);
    case KEEL_OP_LOAD:     return load(w | OP_MOV);
    case KEEL_OP_LOAD_U8:  return load(OP_MOVZX8);
    case KEEL_OP_LOAD_S8:  return load(w | OP_MOVSX8);
    case KEEL_OP_LOAD_U16: return load(OP_MOVZX16);
    case KEEL_OP_LOAD_S16: return load(w | OP_MOVSX16);
    case KEEL_OP_LOAD_U32: return load(OP_MOV);
    case KEEL_OP_LOAD_S32: return load(REX_W | OP_MOVSXD);
    case KEEL_OP_STORE:    return store(w | OP_STORE, w ? 3 : 2);
    case KEEL_OP_STORE8:   return (keel_rule){.access = store_byte, .store_imm = X86(store_imm)};
    case KEEL_OP_STORE16:  return store(PREFIX_66 | OP_STORE, 1);
    case KEEL_OP_STORE32:  return store(OP_STORE, 2);
    default:               return X86(to_float_rule)(op, type);
    }
    /* clang-format on */
}

keel_rule X86(rule)(keel_op op, keel_type type, keel_features features)
{
    return keel_type_is_float(type) ? X86(float_rule)(op, type, features)
                                    : integer_rule(op, type, features);
}
