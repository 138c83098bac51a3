/* A MIPS back end, as the code generator sees it. */
#include "emit.h"

enum {
    INTEGERS,
    FLOATS,
};

enum {
    INTEGER_TYPES = 1 << KEEL_I32 | 1 << WORD_TYPE
};

#define F(number) (F0 + (number))

/* Under o32 an odd register may be half of the one before it. */
#define FLOATS_FROM(first) \
    (KEEL_REGS_FROM(F(first), F(30)) & (IS_WIDE ? UINT64_MAX : UINT64_MAX / 3))
#define SAVED_INTEGERS (KEEL_REGS_FROM(S0, S7) | KEEL_BIT(S8))

#if MIPS_BITS == 64
#define ISA "MIPS64"
#define ABI "n64"
#define C_CONVENTION                                                                     \
    {                                                                                    \
        .args = {KEEL_REG_LIST(A0, A1, A2, A3, T0, T1, T2, T3),                          \
                 KEEL_REG_LIST(F(12), F(13), F(14), F(15), F(16), F(17), F(18), F(19))}, \
        .results = {KEEL_REG_LIST(V0), KEEL_REG_LIST(F0)},                               \
        .preserved = SAVED_INTEGERS | FLOATS_FROM(24), .placing = KEEL_PLACE_BY_SLOT,    \
        .widens_i32s = true,                                                             \
    }
#else
#define ISA "MIPS32"
#define ABI "o32"
#define C_CONVENTION                                                                  \
    {                                                                                 \
        .args = {KEEL_REG_LIST(A0, A1, A2, A3), KEEL_REG_LIST(F(12), F(14))},         \
        .results = {KEEL_REG_LIST(V0, V1), KEEL_REG_LIST(F0)},                        \
        .preserved = SAVED_INTEGERS | FLOATS_FROM(20), .placing = KEEL_PLACE_BY_WORD, \
        .home_bytes = 16, .aligns_doublewords = true,                                 \
    }
#endif

static keel_rule rule(keel_op op, keel_type type, keel_features features)
{
    (void)features;
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD)
        return MIPS(memory_rule)(op, type);
    return keel_type_is_float(type) ? MIPS(float_rule)(op, type) : MIPS(integer_rule)(op, type);
}

const keel_target
    OF_PORT(keel_target_) =
        {.machine = &OF_PORT(keel_machine_),
         .summary = MIPS_IS_BIG ? ISA " Release 2, big-endian, " ABI
                                : ISA " Release 2, little-endian, " ABI,
         .tested = "under QEMU",
         .capstone_arch = "mips",
         .capstone_mode = IS_WIDE ? "mips64" : "mips32",

         .classes[INTEGERS] = {KEEL_REGS_FROM(V0, T8) | KEEL_BIT(S8), SCRATCH, WORD_TYPE},
         .classes[FLOATS] = {FLOATS_FROM(0) & ~KEEL_BIT(FLOAT_SCRATCH), FLOAT_SCRATCH, KEEL_F64},
         .class_count = 2,
         .class_of = {[KEEL_F32] = FLOATS, [KEEL_F64] = FLOATS},
         .sp = SP,
         .c_abi = &MIPS(c_abi),
         .call_target = T8,
         .pins = KEEL_REG_LIST(S8, S7, S6, S5),
         .conventions[KEEL_CONV_C] = C_CONVENTION,
         .conventions[KEEL_CONV_KEEL] =
             {
                 .args = {KEEL_REG_LIST(A0, A1, A2, A3, T0, T1, T2, T3),
                          KEEL_REG_LIST(F(12), F(14), F(16), F(18), F(4), F(6), F(8))},
                 .results = {KEEL_REG_LIST(V0, V1, A0, A1), KEEL_REG_LIST(F0, F(2), F(4), F(6))},
                 .aligns_doublewords = true,
                 .callee_pops = true,
             },

         .aligned_types = 1 << KEEL_I32 | 1 << KEEL_I64 | 1 << KEEL_F32 | 1 << KEEL_F64,
         .has_odd_nans = true,
         .function_alignment = 8,
         .loop_alignment = 4,
         .branch_reach = MIPS_BRANCH_REACH,
         .fixup_kinds = MIPS(fixup_kinds),
         .fixup_kind_count = FIXUP_KINDS,
         .delay_slots = &MIPS(delay_slots),

         .rule = rule,
         .resolve = MIPS(resolve),
         .fill_with_nops = MIPS(fill_with_nops),
         .overflow_types = {INTEGER_TYPES, INTEGER_TYPES, INTEGER_TYPES},
         .atomics = MIPS(atomics),
         .atomic = MIPS(atomic),
         .fence = MIPS(fence),
         KEEL_HOOKS(MIPS)};
