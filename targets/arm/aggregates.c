/* How the hard-float AAPCS passes structs. A variadic function follows the base standard, which
 * has no float registers. */
#include "emit.h"

#include <keel/c_abi.h>

static keel_struct_class classify(const keel_struct_facts *facts)
{
    if (keel_is_float_aggregate(facts))
        return (keel_struct_class){.way = KEEL_IN_FIELDS};
    const bool is_large_result = facts->is_result && facts->size > 4;
    return (keel_struct_class){.way = is_large_result ? KEEL_BY_ADDRESS : KEEL_IN_WORDS};
}

const keel_c_abi A32(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .overflow = KEEL_OVERFLOW_SPLITS,
    .results = {KEEL_REG_LIST(R0), KEEL_REG_LIST(D0, D1, D2, D3)},
    .as_integers = KEEL_ALL_FLOATS,
};
