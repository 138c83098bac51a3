/* How System V passes structs on the i860: always in memory. Variadic arguments go as others do. */
#include "emit.h"

static keel_struct_class classify(const keel_struct_facts *facts)
{
    return (keel_struct_class){.way = facts->is_result ? KEEL_BY_ADDRESS : KEEL_ON_STACK};
}

const keel_c_abi keel_i860_c_abi = {.classify = classify, .widest_alignment = 8};
