/* The bounds of side tables that come from outside, such as from an image. */
#include "code/heap.h"

#include <inttypes.h>

static const char *const table_names[KEEL_TABLE_COUNT] = {
    [KEEL_TABLE_FUNCTIONS] = "functions",
    [KEEL_TABLE_SYMBOLS] = "symbols",
    [KEEL_TABLE_STRINGS] = "strings",
    [KEEL_TABLE_TRAPS] = "traps",
    [KEEL_TABLE_DEPTHS] = "depths",
    [KEEL_TABLE_DATA] = "data",
    [KEEL_TABLE_SITES] = "sites",
    [KEEL_TABLE_SITE_USES] = "site uses",
    [KEEL_TABLE_MAPS] = "stack maps",
    [KEEL_TABLE_MAP_PARTS] = "parts of stack maps",
    [KEEL_TABLE_POSITIONS] = "positions",
    [KEEL_TABLE_HEADERS] = "headers",
    [KEEL_TABLE_RESUMES] = "resumable traps",
};

static keel_status damaged(keel_error *error, keel_table table, uint32_t row, const char *what)
{
    return keel_fail(error, KEEL_MALFORMED, "table of %s: row %" PRIu32 " %s", table_names[table],
                     row, what);
}

/* What is wrong with a function, or NULL. `end` is where the one before ends, and moves on. */
static const char *flaw_of(const keel_function *function, uint64_t *end)
{
    const keel_code *code = function->code;
    const uint8_t *row = function->row;
    uint64_t offset = keel_column(row, KEEL_FUNCTION_OFFSET);
    if (offset < *end)
        return "starts before the previous function ends";
    *end = offset + keel_column(row, KEEL_FUNCTION_SIZE);
    if (*end > code->size)
        return "ends outside the code";
    uint32_t strings = code->table_sizes[KEEL_TABLE_STRINGS];
    if (keel_column(row, KEEL_FUNCTION_NAME) >= strings ||
        keel_column(row, KEEL_FUNCTION_SIGNATURE) >= strings)
        return "has a text outside the table of strings";
    uint32_t entry = keel_column(row, KEEL_FUNCTION_ENTRY);
    if (!keel_function_has(function, KEEL_FUNCTION_IS_STUB) && entry != KEEL_ABSENT &&
        entry >= code->size)
        return "has an entry stub outside the code";
    return NULL;
}

/* The rows of the other tables are only ever compared with a pc, or are checked one by one as they
 * are used. So the largest tables of an image stay unread. */
keel_status keel_check_tables(const keel_code *code, keel_error *error)
{
    for (keel_table table = 0; table < KEEL_TABLE_COUNT; table++) {
        if (code->table_sizes[table] % keel_row_size(table) != 0)
            return damaged(error, table, keel_row_count(code, table), "is cut short");
    }
    uint32_t strings = keel_row_count(code, KEEL_TABLE_STRINGS);
    if (strings > 0 && *keel_row(code, KEEL_TABLE_STRINGS, strings - 1) != 0)
        return keel_fail(error, KEEL_MALFORMED, "table of strings: the last has no end");

    uint32_t functions = keel_row_count(code, KEEL_TABLE_FUNCTIONS);
    uint64_t end = 0;
    for (uint32_t i = 0; i < functions; i++) {
        const keel_function function = {code, keel_row(code, KEEL_TABLE_FUNCTIONS, i)};
        const char *flaw = flaw_of(&function, &end);
        if (flaw)
            return damaged(error, KEEL_TABLE_FUNCTIONS, i, flaw);
    }
    for (uint32_t i = 0; i < keel_row_count(code, KEEL_TABLE_SYMBOLS); i++) {
        uint32_t row = keel_column(keel_row(code, KEEL_TABLE_SYMBOLS, i), 0);
        if (row != KEEL_ABSENT && row >= functions)
            return damaged(error, KEEL_TABLE_SYMBOLS, i, "names no function");
    }
    return KEEL_OK;
}
