/* The Abacus back end, as the code generator sees it. */
#include "emit.h"

enum {
    SCALARS,
    FLOATS,
    ARRAY,
};

#define RUN(first, count) ((KEEL_BIT(count) - 1) << (first))
#define EIGHT(r) KEEL_REG_LIST(r, (r) + 1, (r) + 2, (r) + 3, (r) + 4, (r) + 5, (r) + 6, (r) + 7)

static keel_struct_class in_memory(const keel_struct_facts *facts)
{
    return (keel_struct_class){.way = facts->is_result ? KEEL_BY_ADDRESS : KEEL_ON_STACK};
}

static const keel_c_abi c_abi = {.classify = in_memory, .widest_alignment = 8};

static const keel_fixup_kind fixup_kinds[FIXUP_KINDS] = {
    [FIXUP_DISTANCE] = {8, 8, 0, 0, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
};

static uint32_t only_compare_swap(keel_features features)
{
    (void)features;
    return 1U << KEEL_RMW_COMPARE_SWAP;
}

static void compare_swap(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    (void)rmw, (void)type;
    emit(b, move_of(regs.rd, regs.expected));
    emit(b, on_regs(AB_CAS, regs.rd, regs.address, regs.value));
}

const keel_target keel_target_abacus = {
    .machine = &keel_machine_abacus,
    .summary = "Keel's own model of MIT's Abacus: a SIMD array and a scalar unit",
    .tested = "in simulation only",

    .classes[SCALARS] = {RUN(R4, SCRATCH - R4), SCRATCH, KEEL_I32},
    .classes[FLOATS] = {RUN(F0, FLOAT_SCRATCH - F0), FLOAT_SCRATCH, KEEL_F64},
    .classes[ARRAY] = {RUN(P0, ARRAY_SCRATCH - P0), ARRAY_SCRATCH, KEEL_PAR},
    .class_count = 3,
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS, [KEEL_PAR] = ARRAY},
    .sp = SP,
    .call_target = R29,
    .pins = KEEL_REG_LIST(R15, R15 - 1, R15 - 2, R12),
    .conventions[KEEL_CONV_C] =
        {
            .args = {EIGHT(R16), EIGHT(F0)},
            .results = {KEEL_REG_LIST(R16, R16 + 1), KEEL_REG_LIST(F0)},
            .preserved = RUN(R4, R16 - R4) | RUN(F8, 4),
        },
    .conventions[KEEL_CONV_KEEL] =
        {
            .args = {EIGHT(R16), EIGHT(F0)},
            .results = {EIGHT(R16), EIGHT(F0)},
            .callee_pops = true,
        },
    .c_abi = &c_abi,

    .function_alignment = 4,
    .loop_alignment = 4,
    .fixup_kinds = fixup_kinds,
    .fixup_kind_count = FIXUP_KINDS,

    .rule = keel_abacus_rule,
    .resolve = keel_abacus_resolve,
    .fill_with_nops = keel_abacus_fill_with_nops,
    .atomics = only_compare_swap,
    .atomic = compare_swap,
    .parallel = keel_abacus_parallel,
    .recover_upward = keel_abacus_recover_pmar,
    KEEL_HOOKS(ABACUS)};
