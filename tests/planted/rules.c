/* Mistakes in the rule for one operation. */
#include "mistakes.h"

static struct {
    keel_op op;
    keel_type type;
    keel_op instead;
    keel_rule emitters; /* any that are set take the place of the port's */
} fault;

static keel_rule faulty_rule(keel_op op, keel_type type, keel_features features)
{
    if (op != fault.op || type != fault.type)
        return sound->rule(op, type, features);
    keel_rule rule = sound->rule(fault.instead, type, features);
    rule.regs = fault.emitters.regs ? fault.emitters.regs : rule.regs;
    rule.imm = fault.emitters.imm ? fault.emitters.imm : rule.imm;
    rule.mem = fault.emitters.mem ? fault.emitters.mem : rule.mem;
    return rule;
}

static void confuse(keel_op op, keel_type type, keel_op instead)
{
    fault.op = op;
    fault.type = type;
    fault.instead = instead;
    harmed.rule = faulty_rule;
}

static void replace(keel_op op, keel_type type, keel_rule emitters)
{
    confuse(op, type, op);
    fault.emitters = emitters;
}

static keel_rule real(const keel_buffer *b)
{
    return sound->rule(fault.op, fault.type, b->features);
}

static void logical_for_arithmetic_shift(void)
{
    confuse(KEEL_OP_SSHR, KEEL_I32, KEEL_OP_USHR);
}

static void widening_without_sign(void)
{
    confuse(KEEL_OP_S_TO_I64, KEEL_I32, KEEL_OP_U_TO_I64);
}

static void load_without_sign(void)
{
    confuse(KEEL_OP_LOAD_S16, KEEL_I64, KEEL_OP_LOAD_U16);
}

static void wrong_rounding(void)
{
    confuse(KEEL_OP_FLOOR, KEEL_F64, KEEL_OP_TRUNC);
}

static keel_rule rule_without_xor(keel_op op, keel_type type, keel_features features)
{
    return op == KEEL_OP_XOR ? (keel_rule){0} : sound->rule(op, type, features);
}

static void missing_rule(void)
{
    harmed.rule = rule_without_xor;
}

static void emit_short_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    real(b).imm(b, encoding, rd, ra, (int32_t)imm);
}

static void truncated_immediate(void)
{
    replace(KEEL_OP_AND, KEEL_I64, (keel_rule){.imm = emit_short_imm});
}

static void emit_in_two_steps(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                              keel_reg rb)
{
    const keel_rule copy = sound->rule(KEEL_OP_COPY, fault.type, b->features);
    copy.regs(b, copy.encoding, rd, ra, ra);
    real(b).regs(b, encoding, rd, rd, rb);
}

/* It forgets that rd may be rb. */
static void overwritten_operand(void)
{
    replace(KEEL_OP_SUB, KEEL_I64, (keel_rule){.regs = emit_in_two_steps});
}

static void emit_with_temporary(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                keel_reg rb)
{
    real(b).regs(b, encoding, rd, ra, rb);
    if (rd != sound->call_target)
        sound->constant(b, KEEL_I32, sound->call_target, 0);
}

static void undeclared_clobber(void)
{
    replace(KEEL_OP_MUL, KEEL_I32, (keel_rule){.regs = emit_with_temporary});
}

static void emit_with_narrow_field(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                   keel_reg rb)
{
    const keel_regs floats = sound->classes[sound->class_of[KEEL_F64]].allocatable;
    const keel_reg last = (keel_reg)(63 - __builtin_clzll(floats));
    real(b).regs(b, encoding, rd, ra == last ? last - 8 : ra, rb);
}

/* It loses a bit of the number of the register that is allocated last. */
static void narrow_register_field(void)
{
    replace(KEEL_OP_ADD, KEEL_F64, (keel_rule){.regs = emit_with_narrow_field});
}

static void emit_short_offset(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    at.offset = (int16_t)at.offset;
    real(b).access(b, encoding, reg, at);
}

static void truncated_offset(void)
{
    replace(KEEL_OP_STORE16, KEEL_I32, (keel_rule){.access = emit_short_offset});
}

static void emit_through_scratch(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    if (at.offset != (int16_t)at.offset) {
        sound->address(b, KEEL_I64, sound->classes[0].scratch, at);
        at = keel_at(sound->classes[0].scratch, 0);
    }
    real(b).access(b, encoding, reg, at);
}

/* It makes a far address in the scratch register, which may hold the value. */
static void store_clobbers_scratch(void)
{
    replace(KEEL_OP_STORE, KEEL_I64, (keel_rule){.access = emit_through_scratch});
}

static void emit_without_note(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    real(b).access(b, encoding & ~KEEL_MAY_TRAP, reg, at);
}

static void unnoted_trap(void)
{
    replace(KEEL_OP_STORE, KEEL_F64, (keel_rule){.access = emit_without_note});
}

static void emit_near_operand(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                              keel_address at)
{
    at.offset &= INT8_MAX;
    real(b).mem(b, encoding, rd, ra, at);
}

/* Only a frame with many spills has an operand that is too far for a byte. */
static void short_spill_offset(void)
{
    replace(KEEL_OP_MUL, KEEL_F64, (keel_rule){.mem = emit_near_operand});
}

const mistake rule_mistakes[] = {
    MISTAKE(short_spill_offset),    MISTAKE(logical_for_arithmetic_shift),
    MISTAKE(widening_without_sign), MISTAKE(load_without_sign),
    MISTAKE(wrong_rounding),        MISTAKE(missing_rule),
    MISTAKE(truncated_immediate),   MISTAKE(overwritten_operand),
    MISTAKE(undeclared_clobber),    MISTAKE(narrow_register_field),
    MISTAKE(truncated_offset),      MISTAKE(store_clobbers_scratch),
    MISTAKE(unnoted_trap),          {0},
};
