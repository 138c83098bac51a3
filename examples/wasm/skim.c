/* Decodes instructions without validating them, to tell a malformed expression from an invalid one.
 * Only a module that is about to be refused comes here. */
#include "opcodes.h"

void wasm_reject_opcode(wasm_reader in)
{
    in.at--;
    wasm_reject(&in, KEEL_MALFORMED, "illegal opcode 0x%02x%s", *in.at,
                *in.at == WASM_SIMD_PREFIX ? " (SIMD is not supported)" : "");
}

static void skip_integers(wasm_reader *in, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        wasm_read_u32(in);
}

static void skip_prefixed(wasm_reader *in)
{
    static const struct {
        uint8_t indexes;
        uint8_t zeros;
    } immediates[] = {
        [WASM_MEMORY_INIT] = {1, 1}, [WASM_DATA_DROP] = {1, 0},  [WASM_MEMORY_COPY] = {0, 2},
        [WASM_MEMORY_FILL] = {0, 1}, [WASM_TABLE_INIT] = {2, 0}, [WASM_ELEM_DROP] = {1, 0},
        [WASM_TABLE_COPY] = {2, 0},  [WASM_TABLE_GROW] = {1, 0}, [WASM_TABLE_SIZE] = {1, 0},
        [WASM_TABLE_FILL] = {1, 0},
    };
    const uint32_t opcode = wasm_read_u32(in);
    if (opcode >= KEEL_COUNT(immediates))
        wasm_reject(in, KEEL_MALFORMED, "illegal opcode 0xfc %u", opcode);
    skip_integers(in, immediates[opcode].indexes);
    for (uint32_t i = 0; i < immediates[opcode].zeros; i++)
        wasm_read_zero(in);
}

static void skip_immediates(wasm_reader *in, uint8_t opcode)
{
    /* clang-format off */
    switch (opcode) {
    case WASM_UNREACHABLE: case WASM_NOP: case WASM_ELSE: case WASM_END: case WASM_RETURN:
    case WASM_DROP: case WASM_SELECT: case WASM_I32_EQZ: case WASM_I64_EQZ: case WASM_REF_IS_NULL:
    WASM_CASES(WASM_COMPARES) WASM_CASES(WASM_BINARIES) WASM_CASES(WASM_UNARIES)
        break;
    case WASM_BR: case WASM_BR_IF: case WASM_CALL: case WASM_REF_FUNC:
    case WASM_LOCAL_GET ... WASM_TABLE_SET:
        skip_integers(in, 1);
        break;
    case WASM_CALL_INDIRECT: WASM_CASES(WASM_LOADS) WASM_CASES(WASM_STORES)
        skip_integers(in, 2);
        break;
    case WASM_BLOCK ... WASM_IF:
        wasm_read_signed(in, 33);
        break;
    case WASM_BR_TABLE:
        skip_integers(in, wasm_read_count(in) + 1);
        break;
    case WASM_SELECT_TYPED:
        for (uint32_t count = wasm_read_count(in); count > 0; count--)
            wasm_read_value_type(in);
        break;
    case WASM_MEMORY_SIZE:
    case WASM_MEMORY_GROW:
        wasm_read_zero(in);
        break;
    case WASM_I32_CONST:
    case WASM_I64_CONST:
        wasm_read_signed(in, opcode == WASM_I32_CONST ? 32 : 64);
        break;
    case WASM_F32_CONST:
    case WASM_F64_CONST:
        wasm_read_bytes(in, opcode == WASM_F32_CONST ? 4 : 8);
        break;
    case WASM_REF_NULL:
        wasm_read_ref_type(in);
        break;
    case WASM_PREFIX:
        skip_prefixed(in);
        break;
    default:
        wasm_reject_opcode(*in);
    }
    /* clang-format on */
}

void wasm_skim_expression(wasm_reader in)
{
    for (uint32_t depth = 1; depth > 0;) {
        const uint8_t opcode = wasm_read_byte(&in);
        skip_immediates(&in, opcode);
        if (opcode >= WASM_BLOCK && opcode <= WASM_IF)
            depth++;
        else if (opcode == WASM_END)
            depth--;
    }
}
