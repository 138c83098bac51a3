/* The x86-64 back end: its registers and its conventions. */
#include "emit.h"

#define FLOAT_ARGS KEEL_REG_LIST(XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7)

const keel_target keel_target_x86_64 = {
    X86_COMMON_FIELDS,
    .machine = &keel_machine_x86_64,
    .summary = "x86-64 with SSE2, System V ABI",
    .tested = "on hardware",
    .capstone_mode = "64",

    .classes[INTEGERS] = {0xffff & ~(KEEL_BIT(RSP) | KEEL_BIT(SCRATCH)), SCRATCH, KEEL_I64},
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
};
