/* A SPARC back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
};

enum {
    INTEGER_TYPES = 1 << KEEL_I32 | 1 << WORD_TYPE
};

#define WINDOW (KEEL_REGS_FROM(L0, L7) | KEEL_REGS_FROM(I0, I5))
#define OUTS KEEL_REG_LIST(O0, O1, O2, O3, O4, O5)
#define FOUR_FLOATS(first) (first), (first) + 1, (first) + 2, (first) + 3
#define EIGHT_FLOATS(first) FOUR_FLOATS(first), FOUR_FLOATS((first) + 4)

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD)
        return SPARC(memory_rule)(op, type, features);
    return keel_type_is_float(type) ? SPARC(float_rule)(op, type) : SPARC(integer_rule)(op, type);
}

#if SPARC_BITS == 64
const keel_target keel_target_sparc64 = {
    .machine = &keel_machine_sparc64,
    .summary = "SPARC V9, big-endian, with register windows",
    .conventions[KEEL_CONV_C] =
        {
            .args = {OUTS, KEEL_REG_LIST(EIGHT_FLOATS(D0), EIGHT_FLOATS(D0 + 8))},
            .results = {KEEL_REG_LIST(O0), KEEL_REG_LIST(D0)},
            .f32_results = KEEL_REG_LIST(SINGLE_RESULT),
            .preserved = WINDOW,
            .placing = KEEL_PLACE_BY_SLOT,
            .widens_i32s = true,
            .has_loose_i32s = true, /* C extends an unsigned one with zeros */
        },
#else
const keel_target keel_target_sparc32 = {
    .machine = &keel_machine_sparc32,
    .summary = "SPARC V8, big-endian, with register windows",
    .conventions[KEEL_CONV_C] =
        {
            .args = {OUTS},
            .results = {KEEL_REG_LIST(O0, O1), KEEL_REG_LIST(D0)},
            .preserved = WINDOW,
            .placing = KEEL_PLACE_BY_WORD,
            .home_bytes = 4,
        },
#endif
    .conventions[KEEL_CONV_KEEL] =
        {
            .args = {OUTS, KEEL_REG_LIST(EIGHT_FLOATS(D0))},
            .results = {KEEL_REG_LIST(O0, O1, O2, O3), KEEL_REG_LIST(FOUR_FLOATS(D0))},
            .preserved = WINDOW,
            .callee_pops = true,
        },
    .tested = "under QEMU",
    .capstone_arch = "sparc",
    .capstone_mode = "v9",

    /* %g6 and %g7 are left to the platform. */
    .classes =
        {
            [INTEGERS] = {KEEL_REGS_FROM(G2, G4) | KEEL_REGS_FROM(O0, O5) | WINDOW, SCRATCH,
                          (keel_type)WORD_TYPE},
            [FLOATS] = {KEEL_REGS_FROM(D0, FLOAT_SCRATCH - 1), FLOAT_SCRATCH, KEEL_F64},
        },
    .class_count = 2,
    .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
    .sp = SP,
    .c_abi = &SPARC(c_abi),
    .call_target = L7,
    .pins = KEEL_REG_LIST(G4, G3, G2), /* only the globals are the same in every window */
    .window = {.own = WINDOW, .outs = KEEL_REGS_FROM(O0, O5), .shift = I0 - O0, .link = I7},

    .aligned_types = 1 << KEEL_I32 | 1 << KEEL_I64 | 1 << KEEL_F32 | 1 << KEEL_F64,
    .has_odd_nans = true,
    .function_alignment = 16,
    .loop_alignment = 4,
    .fixup_kinds = SPARC(fixup_kinds),
    .fixup_kind_count = FIXUP_KINDS,
    .delay_slots = &SPARC(delay_slots),

    .rule = rule,
    .resolve = SPARC(resolve),
    .fill_with_nops = SPARC(fill_with_nops),
    .throw_to = SPARC(throw_to),
    .overflow_types = {INTEGER_TYPES, INTEGER_TYPES, 1 << KEEL_I32},
    .atomics = SPARC(atomics),
    .atomic = SPARC(atomic),
    .fence = SPARC(fence),
    KEEL_HOOKS(SPARC)};
