/* How LP64D passes structs and variadic arguments. */
#include "emit.h"

#include <keel/c_abi.h>

/* A float, alone or beside another float or an integer, takes a float register while there are
 * enough. A pointer does not count as an integer. */
static keel_struct_class classify(const keel_struct_facts *facts)
{
    if (facts->size > 2 * WORD)
        return (keel_struct_class){.way = KEEL_BY_ADDRESS};
    bool has_own_registers = facts->field_count <= 2 && facts->floats != 0;
    for (uint32_t i = 0; has_own_registers && i < facts->field_count; i++)
        has_own_registers = facts->fields[i].type != KEEL_PTR;
    return (keel_struct_class){.way = has_own_registers ? KEEL_IN_FIELDS_OR_WORDS : KEEL_IN_WORDS};
}

const keel_c_abi PORT(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .overflow = KEEL_OVERFLOW_SPLITS,
    .results = {KEEL_REG_LIST(A0, A1), KEEL_REG_LIST(FA0, FA1)},
    .result_address = KEEL_ADDRESS_FIRST,
    .as_integers = KEEL_UNNAMED_FLOATS,
};
