/* How AAPCS64 passes structs. Variadic arguments travel as any others do. */
#include "emit.h"

#include <keel/c_abi.h>

static keel_struct_class classify(const keel_struct_facts *facts)
{
    if (keel_is_float_aggregate(facts))
        return (keel_struct_class){.way = KEEL_IN_FIELDS};
    return (keel_struct_class){.way = facts->size <= 16 ? KEEL_IN_WORDS : KEEL_BY_ADDRESS};
}

const keel_c_abi A64(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .overflow = KEEL_OVERFLOW_CLOSES,
    .results = {KEEL_REG_LIST(X0, X1), KEEL_REG_LIST(V0, V1, V2, V3)},
    .result_address = KEEL_ADDRESS_IN_REGISTER,
    .address_reg = X0 + 8,
};
