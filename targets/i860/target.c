/* The i860 back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
};

#define FOUR(first) (first), (first) + 1, (first) + 2, (first) + 3
#define INTEGER_ARGS KEEL_REG_LIST(FOUR(R16), FOUR(R16 + 4), FOUR(R16 + 8))

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    (void)features;
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD)
        return keel_i860_memory_rule(op, type);
    return type == KEEL_I32 ? keel_i860_integer_rule(op) : keel_i860_float_rule(op, type);
}

static uint32_t atomics(keel_features features)
{
    (void)features;
    return (1U << KEEL_RMW_COUNT) - 1;
}

/* The processor makes its accesses in order, so only the filling of slots must be held back. */
static void fence(keel_buffer *b, keel_barrier barrier)
{
    (void)barrier;
    keel_buffer_fence(b, b->cursor);
}

const keel_target keel_target_i860 = {
    .machine = &keel_machine_i860,
    .summary = "Intel i860 XR in scalar mode, little-endian, System V",
    .tested = "in simulation only",

    .classes[INTEGERS] = {KEEL_REGS_FROM(R4, R27) | KEEL_BIT(R29), SCRATCH, KEEL_I32},
    .classes[FLOATS] = {KEEL_REGS_FROM(F2, F22), FLOAT_SCRATCH, KEEL_F64},
    .class_count = 2,
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
    .sp = SP,
    .call_target = R29,
    .pins = KEEL_REG_LIST(R15, R15 - 1, R15 - 2, R12),
    /* GCC contradicts itself on 64-bit integers. Here one takes an even pair of integer registers.
     */
    .conventions[KEEL_CONV_C] =
        {
            .args = {INTEGER_ARGS, KEEL_REG_LIST(FOUR(F8))},
            .results = {KEEL_REG_LIST(R16, R16 + 1), KEEL_REG_LIST(F8)},
            .upper_halves = KEEL_REG_LIST(FOUR(F8 + UPPER_HALF)),
            .skips_halves = true,
            .preserved = KEEL_REGS_FROM(R4, R15) | KEEL_REGS_FROM(F2, F6),
            .aligns_doublewords = true,
        },
    .conventions[KEEL_CONV_KEEL] =
        {
            .args = {INTEGER_ARGS, KEEL_REG_LIST(FOUR(F8), FOUR(F16))},
            .results = {KEEL_REG_LIST(FOUR(R16)), KEEL_REG_LIST(FOUR(F8))},
            .aligns_doublewords = true,
            .callee_pops = true,
        },

    .c_abi = &keel_i860_c_abi,

    .aligned_types = 1 << KEEL_I32 | 1 << KEEL_I64 | 1 << KEEL_F32 | 1 << KEEL_F64,
    .function_alignment = 8,
    .loop_alignment = 4,
    .branch_reach = I860_BRANCH_REACH,
    .fixup_kinds = keel_i860_fixup_kinds,
    .fixup_kind_count = FIXUP_KINDS,
    .delay_slots = &keel_i860_delay_slots,

    .rule = rule,
    .resolve = keel_i860_resolve,
    .fill_with_nops = keel_i860_fill_with_nops,
    .atomics = atomics,
    .atomic = keel_i860_atomic,
    .fence = fence,
    KEEL_HOOKS(I860)};
