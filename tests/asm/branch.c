/* Emits the forms of branch.h. */
#include "branch.h"

/* x / x is 1 or a NaN, and x + x is 2 or 0. */
static void branch_on_floats(keel_cond cond, keel_label target)
{
    const keel_reg x = nth(KEEL_F64, 0);
    const keel_reg y = nth(KEEL_F64, 1);
    keel_asm_unary(as, KEEL_OP_S_TO_F64, KEEL_PTR, x, temp(0));
    keel_asm_binary(as, cond == KEEL_EQ ? KEEL_OP_FDIV : KEEL_OP_ADD, KEEL_F64, y, x, x);
    keel_asm_branch(as, cond, KEEL_F64, x, y, target);
}

void emit_branch_in_form(branch_form form, keel_label target)
{
    static const keel_cond conds[BRANCH_FORM_COUNT] = {[IF_NOT_ZERO] = KEEL_NE,
                                                       [IF_BIT_SET] = KEEL_ANY_BITS,
                                                       [IF_EQUAL_TO_ONE] = KEEL_EQ,
                                                       [IF_FLOATS_EQUAL] = KEEL_EQ,
                                                       [IF_FLOATS_DIFFER] = KEEL_NE};
    if (form == JUMP) {
        keel_asm_jump(as, target);
    } else if (form == JUMP_BY_ADDRESS) {
        keel_asm_label_address(as, temp(0), target);
        keel_asm_jump_reg(as, temp(0));
    } else if (form < IF_FLOATS_EQUAL) {
        keel_asm_branch_imm(as, conds[form], KEEL_PTR, temp(0), form != IF_NOT_ZERO, target);
    } else {
        branch_on_floats(conds[form], target);
    }
}
