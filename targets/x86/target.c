/* The x86-64 back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
};

#define FLOAT_ARGS KEEL_REG_LIST(XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7)

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    return keel_type_is_float(type) ? keel_x86_float_rule(op, type, features)
                                    : keel_x86_integer_rule(op, type, features);
}

const keel_target keel_target_x86_64 = {
    .machine = &keel_machine_x86_64,
    .summary = "x86-64 with SSE2, System V ABI",
    .tested = "on hardware",
    .capstone_arch = "x86",
    .capstone_mode = "64",

    .classes =
        {
            [INTEGERS] = {0xffff & ~(KEEL_BIT(RSP) | KEEL_BIT(SCRATCH)), SCRATCH, KEEL_I64},
            [FLOATS] = {KEEL_BIT(FLOAT_SCRATCH) - KEEL_BIT(XMM0), FLOAT_SCRATCH, KEEL_F64},
        },
    .class_count = 2,
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
    .sp = RSP,
    .call_target = RAX,
    .pins = KEEL_REG_LIST(R15, R14, R13, R12),
    .conventions =
        {
            [KEEL_CONV_C] =
                {
                    .args = {KEEL_REG_LIST(RDI, RSI, RDX, RCX, R8, R9), FLOAT_ARGS},
                    .results = {KEEL_REG_LIST(RAX), KEEL_REG_LIST(XMM0)},
                    .preserved = KEEL_BIT(RBX) | KEEL_BIT(RBP) | KEEL_BIT(R12) | KEEL_BIT(R13) |
                                 KEEL_BIT(R14) | KEEL_BIT(R15),
                    .has_loose_i32s = true,
                },
            /* It keeps no register, so a call on a cold path costs the hot ones nothing. */
            [KEEL_CONV_KEEL] =
                {
                    .args = {KEEL_REG_LIST(RDI, RSI, RDX, RCX, R8, R9, R10, RBX), FLOAT_ARGS},
                    .results = {KEEL_REG_LIST(RAX, RDX, RCX, RSI),
                                KEEL_REG_LIST(XMM0, XMM1, XMM2, XMM3)},
                    .callee_pops = true,
                },
        },

    .function_alignment = 16,
    .loop_alignment = 16,
    .max_code_bytes = KEEL_MAX_CODE_BYTES,
    .fixup_kinds = keel_x86_fixup_kinds,

    .rule = rule,
    .constant = keel_x86_constant,
    .address = keel_x86_address,
    .symbol_address = keel_x86_symbol_address,
    .label_address = keel_x86_label_address,
    .compare = keel_x86_compare,
    .select = keel_x86_select,
    .branch = keel_x86_branch,
    .jump = keel_x86_jump,
    .jump_table = keel_x86_jump_table,
    .trap = keel_x86_trap,
    .lay_out_frame = keel_x86_lay_out_frame,
    .enter = keel_x86_enter,
    .leave = keel_x86_leave,
    .call = keel_x86_call,
    .tail_call = keel_x86_tail_call,
    .resolve = keel_x86_resolve,
    .fill_with_nops = keel_x86_fill_with_nops,
};
