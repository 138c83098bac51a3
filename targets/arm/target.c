/* The ARM back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
};

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD)
        return keel_arm_memory_rule(op, type);
    return type == KEEL_I32 ? keel_arm_integer_rule(op, features) : keel_arm_float_rule(op, type);
}

const keel_target keel_target_arm = {
    .machine = &keel_machine_arm,
    .summary = "ARM (A32, from ARMv6 with VFPv2), little-endian, hard-float AAPCS",
    .tested = "under QEMU",
    .capstone_arch = "arm",
    .capstone_mode = "arm",

    .classes =
        {
            [INTEGERS] = {KEEL_REGS_FROM(R0, R11), SCRATCH, KEEL_I32},
            [FLOATS] = {KEEL_REGS_FROM(D0, D6) | KEEL_REGS_FROM(D8, D15), FLOAT_SCRATCH, KEEL_F64},
        },
    .class_count = 2,
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
    .sp = SP,
    .c_abi = &A32(c_abi),
    .call_target = R4,
    .pins = KEEL_REG_LIST(R11, R10, R9, R8),
    .conventions =
        {
            [KEEL_CONV_C] =
                {
                    .args = {KEEL_REG_LIST(R0, R1, R2, R3),
                             KEEL_REG_LIST(D0, D1, D2, D3, D4, D5, D6, D7)},
                    .results = {KEEL_REG_LIST(R0, R1), KEEL_REG_LIST(D0)},
                    .upper_halves = KEEL_REG_LIST(S1, S3, S5, S7, S9, S11, S13, S15),
                    .preserved = KEEL_REGS_FROM(R4, R11) | KEEL_REGS_FROM(D8, D15),
                    .aligns_doublewords = true,
                },
            [KEEL_CONV_KEEL] =
                {
                    .args = {KEEL_REG_LIST(R0, R1, R2, R3, R5, R6, R7),
                             KEEL_REG_LIST(D0, D1, D2, D3, D4, D5, D6)},
                    .results = {KEEL_REG_LIST(R0, R1, R2, R3), KEEL_REG_LIST(D0, D1, D2, D3)},
                    .callee_pops = true,
                },
        },

    .aligned_types = 1 << KEEL_F32 | 1 << KEEL_F64,
    .function_alignment = 8,
    .loop_alignment = 4,
    .branch_reach = ARM_BRANCH_REACH,
    .fixup_kinds = keel_arm_fixup_kinds,
    .fixup_kind_count = FIXUP_KINDS,

    .rule = rule,
    .resolve = keel_arm_resolve,
    .fill_with_nops = keel_arm_fill_with_nops,
    .overflow_types = {1 << KEEL_I32, 1 << KEEL_I32, 1 << KEEL_I32},
    .atomics = keel_arm_atomics,
    .atomic = keel_arm_atomic,
    .fence = keel_arm_fence,
    KEEL_HOOKS(A32)};
