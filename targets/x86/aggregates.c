/* How the System V ABIs pass structs and variadic arguments. */
#include "emit.h"

#include <keel/c_abi.h>

#if X86_BITS == 64
/* Each of two words at most takes a float register if it holds nothing but floats. */
static keel_struct_class classify(const keel_struct_facts *facts)
{
    if (facts->size > 2 * WORD)
        return (keel_struct_class){.way = facts->is_result ? KEEL_BY_ADDRESS : KEEL_ON_STACK};
    uint64_t in_word[2] = {0, 0};
    for (uint32_t i = 0; i < facts->field_count; i++)
        in_word[facts->fields[i].offset / WORD] |= KEEL_BIT(i);
    uint64_t floats = 0;
    for (uint32_t word = 0; word < 2; word++)
        floats |= in_word[word] & ~facts->floats ? 0 : in_word[word];
    return (keel_struct_class){KEEL_IN_WORDS, floats};
}

const keel_c_abi X86(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .results = {KEEL_REG_LIST(RAX, RDX), KEEL_REG_LIST(XMM0, XMM1)},
    .counts_floats = true,
    .float_count_reg = RAX,
};
#else
static keel_struct_class classify(const keel_struct_facts *facts)
{
    return (keel_struct_class){.way = facts->is_result ? KEEL_BY_ADDRESS : KEEL_ON_STACK};
}

const keel_c_abi X86(c_abi) = {
    .classify = classify,
    .widest_alignment = 4,
    .results = {KEEL_REG_LIST(RAX)},
    .result_address = KEEL_ADDRESS_FIRST_POPPED,
};
#endif
