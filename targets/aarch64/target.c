/* The AArch64 back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
};

enum {
    INTEGER_TYPES = 1 << KEEL_I32 | 1 << KEEL_I64
};

#define ARGS                                              \
    {                                                     \
        KEEL_REG_LIST(X0, X1, X2, X3, X4, X5, X6, X7),    \
            KEEL_REG_LIST(V0, V1, V2, V3, V4, V5, V6, V7) \
    }

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    (void)features;
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD)
        return keel_aarch64_memory_rule(op, type);
    return keel_type_is_float(type) ? keel_aarch64_float_rule(op, type)
                                    : keel_aarch64_integer_rule(op, type);
}

const keel_target keel_target_aarch64 = {
    .machine = &keel_machine_aarch64,
    .summary = "AArch64 (Armv8.0), little-endian, AAPCS64",
    .tested = "under QEMU",
    .capstone_arch = "arm64",
    .capstone_mode = "arm",

    /* x18 is left to the platform. */
    .classes =
        {
            [INTEGERS] = {KEEL_REGS_FROM(X0, X15) | KEEL_REGS_FROM(X19, X29), SCRATCH, KEEL_I64},
            [FLOATS] = {KEEL_REGS_FROM(V0, FLOAT_SCRATCH - 1), FLOAT_SCRATCH, KEEL_F64},
        },
    .class_count = 2,
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
    .sp = SP,
    .c_abi = &A64(c_abi),
    .call_target = X15,
    .pins = KEEL_REG_LIST(X28, X27, X26, X25),
    .conventions =
        {
            [KEEL_CONV_C] =
                {
                    .args = ARGS,
                    .results = {KEEL_REG_LIST(X0), KEEL_REG_LIST(V0)},
                    .preserved = KEEL_REGS_FROM(X19, X29) | KEEL_REGS_FROM(V8, V15),
                    .has_loose_i32s = true,
                },
            [KEEL_CONV_KEEL] =
                {
                    .args = ARGS,
                    .results = {KEEL_REG_LIST(X0, X1, X2, X3), KEEL_REG_LIST(V0, V1, V2, V3)},
                    .callee_pops = true,
                },
        },

    .function_alignment = 16,
    .loop_alignment = 16,
    .branch_reach = AARCH64_BRANCH_REACH,
    .fixup_kinds = keel_aarch64_fixup_kinds,
    .fixup_kind_count = FIXUP_KINDS,

    .rule = rule,
    .resolve = keel_aarch64_resolve,
    .fill_with_nops = keel_aarch64_fill_with_nops,
    .overflow_types = {INTEGER_TYPES, INTEGER_TYPES, INTEGER_TYPES},
    .atomics = keel_aarch64_atomics,
    .atomic = keel_aarch64_atomic,
    .fence = keel_aarch64_fence,
    KEEL_HOOKS(A64)};
