/* How SPARC V9 and V8 pass structs and variadic arguments. */
#include "emit.h"

#include <keel/c_abi.h>

#if SPARC_BITS == 64
/* A float takes its slot's float register, unless it is in an array. */
static keel_struct_class classify(const keel_struct_facts *facts)
{
    if (facts->size > (facts->is_result ? 4U : 2U) * WORD)
        return (keel_struct_class){.way = KEEL_BY_ADDRESS};
    uint64_t floats = 0;
    KEEL_EACH_BIT(i, facts->floats)
        floats |= (uint64_t)!facts->fields[i].is_in_array << i;
    return (keel_struct_class){KEEL_IN_WORDS, floats};
}

const keel_c_abi SPARC(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .results = {KEEL_REG_LIST(O0, O1, O2, O3), KEEL_REG_LIST(D0, D0 + 1, D0 + 2, D0 + 3)},
    .as_integers = KEEL_UNNAMED_FLOATS,
    .zero_extends_u32s = true,
};
#else
static keel_struct_class classify(const keel_struct_facts *facts)
{
    (void)facts;
    return (keel_struct_class){.way = KEEL_BY_ADDRESS};
}

/* An unimp, whose opcode is 0, has the low 12 bits of the size for the callee to check. */
static void mark_call(keel_buffer *b, uint32_t size)
{
    uint8_t *end = put(b->cursor, size ? size & 0xfff : NOP);
    keel_buffer_fence(b, end);
    keel_buffer_advance(b, end);
}

const keel_c_abi SPARC(c_abi) = {
    .classify = classify,
    .widest_alignment = 8,
    .results = {KEEL_REG_LIST(O0)},
    .result_address = KEEL_ADDRESS_ON_STACK,
    .address_offset = SPARC_WINDOW_WORDS * WORD - RESERVED_BYTES,
    .mark_call = mark_call,
};
#endif
