/* The i386 back end: its registers and its conventions. */
#include "emit.h"

const keel_target keel_target_i386 = {
    X86_COMMON_FIELDS,
    .machine = &keel_machine_i386,
    .summary = "i386 with SSE2, System V ABI",
    .tested = "on hardware",
    .capstone_mode = "32",

    .classes[INTEGERS] = {0xff & ~(KEEL_BIT(RSP) | KEEL_BIT(SCRATCH)), SCRATCH, KEEL_I32},
    /* Neither has a low byte, and ebp is a poor base only when there is no offset. */
    .pins = KEEL_REG_LIST(RBP, RDI),
    .conventions =
        {
            [KEEL_CONV_C] =
                {
                    .results = {KEEL_REG_LIST(RAX, RDX), KEEL_REG_LIST(ST0)},
                    .preserved = KEEL_BIT(RBX) | KEEL_BIT(RBP) | KEEL_BIT(RSI) | KEEL_BIT(RDI),
                },
            [KEEL_CONV_KEEL] =
                {
                    .args = {KEEL_REG_LIST(RDX, RBX, RSI),
                             KEEL_REG_LIST(XMM0, XMM1, XMM2, XMM3, XMM4, XMM5)},
                    .results = {KEEL_REG_LIST(RAX, RDX, RBX, RSI),
                                KEEL_REG_LIST(XMM0, XMM1, XMM2, XMM3)},
                    .callee_pops = true,
                },
        },
};
