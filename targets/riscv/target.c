/* The back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
    CLASS_COUNT
};

enum {
    BOTH_INTEGERS = 1 << KEEL_I32 | 1 << KEEL_I64
};

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD)
        return PORT(memory_rule)(op, type);
    if (keel_type_is_float(type))
        return PORT(float_rule)(op, type);
    return PORT(integer_rule)(op, type, features);
}

/* clang-format off */
const keel_target keel_target_riscv64 = {
    .machine = &keel_machine_riscv64,
    .summary = "RISC-V RV64GC, LP64D",
    .tested = "under QEMU",

    .classes[INTEGERS] = {KEEL_REGS_FROM(T0, T4), SCRATCH, KEEL_I64},
    .classes[FLOATS] = {KEEL_REGS_FROM(FT0, FT9), FLOAT_SCRATCH, KEEL_F64},
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
    .class_count = CLASS_COUNT,
    .sp = SP,
    .call_target = T4,
    .pins = KEEL_REG_LIST(S8, S9, S10, S11),
    .c_abi = &PORT(c_abi),

    .conventions[KEEL_CONV_C] = {
        .args[INTEGERS] = KEEL_REG_LIST(A0, A1, A2, A3, A4, A5, A6, A7),
        .args[FLOATS] = KEEL_REG_LIST(FA0, FA1, FA2, FA3, FA4, FA5, FA6, FA7),
        .results[INTEGERS] = KEEL_REG_LIST(A0),
        .results[FLOATS] = KEEL_REG_LIST(FA0),
        .preserved = PRESERVED,
        .placing = KEEL_PLACE_BY_CLASS,
        .widens_i32s = true,
        .floats_spill_to_integers = true,
    },
    .conventions[KEEL_CONV_KEEL] = {
        .args[INTEGERS] = KEEL_REG_LIST(A0, A1, A2, A3, A4, A5, A6, A7),
        .args[FLOATS] = KEEL_REG_LIST(FA0, FA1, FA2, FA3, FA4, FA5, FA6, FA7),
        .results[INTEGERS] = KEEL_REG_LIST(A0, A1, A2, A3),
        .results[FLOATS] = KEEL_REG_LIST(FA0, FA1, FA2, FA3),
        .callee_pops = true,
    },

    .function_alignment = 8,
    .loop_alignment = 4,
    .branch_reach = BRANCH_REACH,
    .fixup_kinds = PORT(fixup_kinds),
    .fixup_kind_count = FIXUP_KINDS,

    .rule = rule,
    .resolve = PORT(resolve),
    .fill_with_nops = PORT(fill_with_nops),
    .overflow_types = {BOTH_INTEGERS, BOTH_INTEGERS, BOTH_INTEGERS},
    .atomics = PORT(atomics),
    .atomic = PORT(atomic),
    .fence = PORT(fence),
    KEEL_HOOKS(PORT)
};
/* clang-format on */
