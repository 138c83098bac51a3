/* Finding placed functions by symbol, by name and by pc. */
#include "code/heap.h"

#include <keel/saving.h>

uint32_t keel_value_at(const keel_code *code, keel_table table, keel_addr pc, uint32_t otherwise)
{
    return keel_pair_at(keel_code_table(code, table), pc - code->address, otherwise);
}

bool keel_function_in(const keel_code *code, keel_addr pc, keel_function *function)
{
    uint64_t offset = pc - code->address;
    const uint8_t *row = keel_row_up_to(keel_code_table(code, KEEL_TABLE_FUNCTIONS),
                                        keel_row_size(KEEL_TABLE_FUNCTIONS), offset);
    *function = (keel_function){code, row};
    return row &&
           offset - keel_column(row, KEEL_FUNCTION_OFFSET) < keel_column(row, KEEL_FUNCTION_SIZE);
}

static bool find_in_pool(keel_pool *pool, keel_addr pc, keel_function *function)
{
    const keel_code *code = keel_pool_owner_near(pool, pc);
    return code && keel_function_in(code, pc, function);
}

/* With `info`, the function is described while its record cannot go away. */
KEEL_INLINE bool find(keel_heap *heap, keel_addr pc, keel_function *function,
                      keel_function_info *info)
{
    size_t ticket = keel_grace_enter(&heap->grace);
    bool found = find_in_pool(&heap->machine_code, pc, function) ||
                 find_in_pool(&heap->interpreted_code, pc, function);
    if (found && info)
        *info = keel_function_describe(function, pc);
    keel_grace_leave(&heap->grace, ticket);
    return found;
}

bool keel_function_at(const keel_heap *heap, keel_addr pc, keel_function *function)
{
    return find(heap->self, pc, function, NULL);
}

static keel_code *code_in_pool(keel_pool *pool, keel_addr address)
{
    keel_code *code = keel_pool_owner_near(pool, address);
    return code && address - code->address < code->size ? code : NULL;
}

keel_code *keel_heap_code_at(keel_heap *heap, keel_addr address)
{
    size_t ticket = keel_grace_enter(&heap->grace);
    keel_code *code = code_in_pool(&heap->machine_code, address);
    code = code ? code : code_in_pool(&heap->interpreted_code, address);
    keel_grace_leave(&heap->grace, ticket);
    return code;
}

bool keel_heap_lookup(const keel_heap *heap, keel_addr pc, keel_function_info *info)
{
    keel_function function;
    return find(heap->self, pc, &function, info);
}

/* As offsets in the code. A size that a damaged table makes too large counts as none. */
static keel_range header_of(keel_function function)
{
    const keel_code *code = function.code;
    if (KEEL_LIKELY(!code->table_sizes[KEEL_TABLE_HEADERS]))
        return (keel_range){keel_column(function.row, KEEL_FUNCTION_OFFSET), 0};
    while (keel_function_has(&function, KEEL_FUNCTION_IS_LATER_ENTRY) &&
           function.row != code->tables[KEEL_TABLE_FUNCTIONS])
        function.row -= keel_row_size(KEEL_TABLE_FUNCTIONS);
    const uint32_t end = keel_column(function.row, KEEL_FUNCTION_OFFSET);
    const uint32_t size = keel_pair_at(keel_code_table(code, KEEL_TABLE_HEADERS), end, 0);
    return size <= end ? (keel_range){end - size, size} : (keel_range){end, 0};
}

keel_function_info keel_function_describe(const keel_function *function, keel_addr within)
{
    const keel_code *code = function->code;
    const keel_range header = header_of(*function);
    return (keel_function_info){
        .code = function->code,
        .name = keel_function_text(function, KEEL_FUNCTION_NAME),
        .signature = keel_function_text(function, KEEL_FUNCTION_SIGNATURE),
        .address = keel_function_address(function),
        .size = keel_column(function->row, KEEL_FUNCTION_SIZE),
        .position =
            keel_position_at(keel_code_table(code, KEEL_TABLE_POSITIONS), within - code->address),
        .header = code->address + header.start,
        .header_size = (uint32_t)header.size,
    };
}

/* The brace that closes the one at `at`, or else the text's last character. */
static const char *end_of_struct(const char *at)
{
    for (uint32_t depth = 1; depth > 0 && at[1];) {
        at++;
        depth += (uint32_t)(*at == '{') - (*at == '}');
    }
    return at;
}

/* Only counts the types of the canonical text, which is several times faster than reading them.
 * Room for a struct result is one more parameter. */
keel_arity keel_function_arity(const keel_function *function)
{
    keel_arity arity = {0};
    bool is_past_arrow = false;
    for (const char *at = keel_function_text(function, KEEL_FUNCTION_SIGNATURE); *at; at++) {
        if (KEEL_LIKELY((uint8_t)*at > '(')) /* a word starts only after that or a space */
            continue;
        if (at[1] >= 'a' && at[1] <= 'z') {
            arity.params += !is_past_arrow;
            arity.results += is_past_arrow;
        } else if (at[1] == '-') {
            is_past_arrow = true;
        } else if (at[1] == '{') {
            arity.params++;
            at = end_of_struct(at + 1);
        }
    }
    return arity;
}

keel_cause keel_code_trap_at(const keel_code *code, keel_addr pc)
{
    return keel_value_at(code, KEEL_TABLE_TRAPS, pc, KEEL_TRAP_NONE);
}

keel_addr keel_code_start(const keel_code *code)
{
    return code->address;
}

keel_addr keel_code_address(const keel_code *code, keel_symbol function)
{
    keel_function found;
    return keel_function_of(code, function, &found) ? keel_function_address(&found) : 0;
}

keel_addr keel_code_find(const keel_code *code, const char *name)
{
    for (uint32_t i = 0; i < keel_row_count(code, KEEL_TABLE_SYMBOLS); i++) {
        keel_function function;
        if (keel_function_of(code, (keel_symbol){i}, &function) &&
            strcmp(keel_function_text(&function, KEEL_FUNCTION_NAME), name) == 0)
            return keel_function_address(&function);
    }
    return 0;
}

keel_c_function *keel_code_pointer(const keel_code *code, keel_symbol function)
{
    keel_function found;
    if (code->interpreted || !code->heap->space->native ||
        !keel_function_of(code, function, &found) ||
        !keel_function_has(&found, KEEL_FUNCTION_C_ABI))
        return NULL;
    return (keel_c_function *)(uintptr_t)keel_function_address(&found);
}
