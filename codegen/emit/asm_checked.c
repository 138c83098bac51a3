/* The assembler's arithmetic that branches on overflow. */
#include "emit/asm.h"

static const char what[] = "checked";

typedef struct checked {
    keel_op op;
    keel_type type;
    keel_reg rd;
    keel_reg ra;
    keel_reg rb;
    keel_label overflow;
} checked;

static bool is_sound(keel_asm *a, const checked *c)
{
    return keel_asm_require(a, c->op <= KEEL_OP_MUL, what, "it takes add, sub or mul") &&
           keel_asm_require(a,
                            c->type < KEEL_TYPE_COUNT &&
                                keel_has_bit(keel_conds[KEEL_ADD_OVERFLOWS].types, c->type),
                            what, "the type is not an integer") &&
           keel_asm_require(a, keel_asm_can_hold(a, c->type, c->rd, c->ra, c->rb), what,
                            KEEL_BAD_REGISTER) &&
           keel_asm_require_label(a, c->overflow, what);
}

static uint32_t width_of(const keel_asm *a, keel_type type)
{
    return 8 * keel_type_size(type, a->target->machine->word_size);
}

static int64_t greatest_of(const keel_asm *a, keel_type type)
{
    return (int64_t)(KEEL_BIT(width_of(a, type) - 1) - 1);
}

/* ---- Where the port has no test of its own ---- */

/* Only operands of like signs can overflow in a sum, and of unlike signs in a difference. Then the
 * result's sign differs from the first operand's. */
static void test_signs(keel_asm *a, const checked *c, keel_label fits)
{
    keel_asm_binary(a, KEEL_OP_XOR, c->type, c->rd, c->ra, c->rb);
    keel_asm_branch_imm(a, c->op == KEEL_OP_ADD ? KEEL_LT : KEEL_GE, c->type, c->rd, 0, fits);
    keel_asm_binary(a, c->op, c->type, c->rd, c->ra, c->rb);
    keel_asm_binary(a, KEEL_OP_XOR, c->type, c->rd, c->rd, c->ra);
    keel_asm_branch_imm(a, KEEL_LT, c->type, c->rd, 0, c->overflow);
}

static void branch_on_half_width(keel_asm *a, const checked *c, keel_reg operand, keel_cond cond,
                                 keel_label target)
{
    const uint32_t half = width_of(a, c->type) / 2;
    keel_asm_binary_imm(a, KEEL_OP_ADD, c->type, c->rd, operand, (int64_t)KEEL_BIT(half - 1));
    keel_asm_binary_imm(a, KEEL_OP_USHR, c->type, c->rd, c->rd, half);
    keel_asm_branch_imm(a, cond, c->type, c->rd, 0, target);
}

/* Operands of half the width fit. With others, a product that wrapped does not divide back. */
static void test_product(keel_asm *a, const checked *c, keel_label fits)
{
    const keel_label divide = keel_asm_label(a);
    branch_on_half_width(a, c, c->ra, KEEL_NE, divide);
    branch_on_half_width(a, c, c->rb, KEEL_EQ, fits);
    keel_asm_branch_imm(a, KEEL_EQ, c->type, c->ra, 0, fits);
    keel_asm_branch_imm(a, KEEL_NE, c->type, c->ra, -1, divide);
    keel_asm_branch_imm(a, KEEL_EQ, c->type, c->rb, -greatest_of(a, c->type) - 1, c->overflow);
    keel_asm_jump(a, fits);
    keel_asm_bind(a, divide);
    keel_asm_binary(a, KEEL_OP_MUL, c->type, c->rd, c->ra, c->rb);
    keel_asm_binary(a, KEEL_OP_RAW_SDIV, c->type, c->rd, c->rd, c->ra);
    keel_asm_branch(a, KEEL_NE, c->type, c->rd, c->rb, c->overflow);
}

void keel_asm_checked(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra,
                      keel_reg rb, keel_label overflow)
{
    const checked c = {op, type, rd, ra, rb, overflow};
    if (!is_sound(a, &c) ||
        !keel_asm_require(a, rd != ra && rd != rb, what, "the destination is an operand"))
        return;
    const keel_type machine_type = a->head.rules.machine_types[type];
    if (keel_has_bit(a->target->overflow_types[op], machine_type)) {
        const keel_cond cond = (keel_cond)(KEEL_ADD_OVERFLOWS + 2 * (op - KEEL_OP_ADD));
        a->target->branch(&a->head.buffer, (keel_test){cond, machine_type, ra, rb, 0}, overflow);
    } else {
        const keel_label fits = keel_asm_label(a);
        (op == KEEL_OP_MUL ? test_product : test_signs)(a, &c, fits);
        keel_asm_bind(a, fits);
    }
    keel_asm_binary(a, op, type, rd, ra, rb);
}

/* ---- With a constant, the operands that fit are a range ---- */

typedef struct range {
    int64_t least;
    int64_t greatest;
} range;

static range fitting(keel_op op, int64_t imm, range all)
{
    if (imm == 0)
        return all;
    if (op == KEEL_OP_ADD)
        return imm > 0 ? (range){all.least, all.greatest - imm}
                       : (range){all.least - imm, all.greatest};
    if (op == KEEL_OP_SUB)
        return imm > 0 ? (range){all.least + imm, all.greatest}
                       : (range){all.least, all.greatest + imm};
    if (imm > 0)
        return (range){all.least / imm, all.greatest / imm};
    return (range){all.greatest / imm, imm == -1 ? all.greatest : all.least / imm};
}

void keel_asm_checked_imm(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra,
                          int64_t imm, keel_label overflow)
{
    if (!is_sound(a, &(checked){op, type, rd, ra, ra, overflow}))
        return;
    const range all = {-greatest_of(a, type) - 1, greatest_of(a, type)};
    const range fits = fitting(op, keel_immediate(a->head.rules.machine_types[type], imm), all);
    if (fits.least != all.least)
        keel_asm_branch_imm(a, KEEL_LT, type, ra, fits.least, overflow);
    if (fits.greatest != all.greatest)
        keel_asm_branch_imm(a, KEEL_GT, type, ra, fits.greatest, overflow);
    keel_asm_binary_imm(a, op, type, rd, ra, imm);
}
