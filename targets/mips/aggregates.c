/* How o32 and n64 pass structs and variadic arguments. */
#include "emit.h"

#include <keel/c_abi.h>

#if MIPS_BITS == 64
/* Only the struct's own members count as floats: not an array's, nor an inner struct's. */
static keel_struct_class classify(const keel_struct_facts *facts)
{
    uint64_t floats = 0;
    uint64_t doubles = 0;
    KEEL_EACH_BIT(i, facts->floats) {
        const keel_field field = facts->fields[i];
        if (!field.is_nested && !field.is_in_array) {
            floats |= KEEL_BIT(i);
            doubles |= (uint64_t)(field.type == KEEL_F64) << i;
        }
    }
    if (!facts->is_result)
        return (keel_struct_class){KEEL_IN_WORDS, doubles};
    if (facts->field_count <= 2 && keel_count_bits(floats) == facts->field_count)
        return (keel_struct_class){.way = KEEL_IN_FIELDS};
    return (keel_struct_class){.way = facts->size <= 2 * WORD ? KEEL_IN_WORDS : KEEL_BY_ADDRESS};
}
#else
static keel_struct_class classify(const keel_struct_facts *facts)
{
    return (keel_struct_class){.way = facts->is_result ? KEEL_BY_ADDRESS : KEEL_IN_WORDS};
}
#endif

const keel_c_abi MIPS(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .results = {KEEL_REG_LIST(V0, V1), KEEL_REG_LIST(F0, F0 + 2)},
    .as_integers = IS_WIDE ? KEEL_UNNAMED_FLOATS : KEEL_ARGUMENT_FLOATS,
};
