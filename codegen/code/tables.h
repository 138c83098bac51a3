/* The side tables of an object: the one definition that their writer and their readers share.
 *
 * Each is an array of rows of little-endian 32-bit words. Offsets count from the object's first
 * byte, so the tables hold wherever it is placed. An empty table has no section. */
#ifndef KEEL_CODE_TABLES_H
#define KEEL_CODE_TABLES_H

#include <keel/object.h>

typedef enum keel_table {
    KEEL_TABLE_FUNCTIONS, /* keel_function_column rows, by offset */
    KEEL_TABLE_SYMBOLS,   /* for each symbol, its row in FUNCTIONS or KEEL_ABSENT */
    KEEL_TABLE_STRINGS,   /* not rows: texts that end in a zero byte, the first of them empty */
    KEEL_TABLE_TRAPS,     /* offset of the instruction, cause; by offset */
    KEEL_TABLE_DEPTHS,    /* offset, depth; by offset: see KEEL_FUNCTION_DEPTH */
    KEEL_TABLE_DATA,      /* offset, size plus a keel_data_kind; by offset */
    KEEL_TABLE_SITES,     /* keel_site_column rows, one for each patch site, by offset */
    KEEL_TABLE_COUNT
} keel_table;

#define KEEL_TABLE_TAG(table) KEEL_TAG('k', 'c', 'g', '0' + (table))

#define KEEL_ABSENT UINT32_MAX

/* It has no bytes if the object lacks the table. */
KEEL_INLINE keel_section keel_object_table(const keel_object *object, keel_table table)
{
    for (uint32_t i = 0; i < object->section_count; i++)
        if (object->sections[i].tag == KEEL_TABLE_TAG(table))
            return object->sections[i];
    return (keel_section){0};
}

KEEL_INLINE uint32_t keel_column(const uint8_t *row, uint32_t column)
{
    return keel_read_le32(row + 4 * (size_t)column);
}

typedef enum keel_site_column {
    KEEL_SITE_START,  /* of the first instruction that loads the word */
    KEEL_SITE_OFFSET, /* of the bytes that a patch changes */
    KEEL_SITE_KIND,   /* their relocation kind, or KEEL_ABSENT for a word in a pool */
    KEEL_SITE_COLUMNS
} keel_site_column;

enum {
    KEEL_SITE_BYTES = 4 * KEEL_SITE_COLUMNS
};

typedef enum keel_function_column {
    KEEL_FUNCTION_OFFSET,
    KEEL_FUNCTION_SIZE,
    KEEL_FUNCTION_NAME,      /* in STRINGS */
    KEEL_FUNCTION_SIGNATURE, /* in STRINGS */
    KEEL_FUNCTION_FLAGS,
    /* sp + depth is the frame's top: the caller's sp at the call. This holds at every trap and
     * every return address, save those in DEPTHS: a stack check comes before the frame is made, and
     * a callee pops its arguments before it returns. */
    KEEL_FUNCTION_DEPTH,
    /* How far below the frame's top the return address is. If this is 0, or more than the depth, it
     * is in the link register. */
    KEEL_FUNCTION_RETURN,
    KEEL_FUNCTION_POPS,  /* the caller's sp on return is the frame's top plus this */
    KEEL_FUNCTION_ENTRY, /* the offset of the stub that enters it from C, or KEEL_ABSENT */
    KEEL_FUNCTION_COLUMNS
} keel_function_column;

typedef enum keel_function_flags {
    KEEL_FUNCTION_C_ABI = 1 << 0,
    KEEL_FUNCTION_EXPORTED = 1 << 1,
    /* An entry stub, `void stub(ptr cells)`. It keeps no register across its one call, so a trap
     * can resume it at that call's return address, and it then returns at once. */
    KEEL_FUNCTION_IS_STUB = 1 << 2,
    KEEL_FUNCTION_PINS_SHIFT = 8, /* the compiler's pin_count is above this */
} keel_function_flags;

/* A stub's argument is an array of 64-bit cells in the target's byte order, each value
 * zero-extended. After the call the stub stores the pins, and the results over the arguments. While
 * it calls, the address of the cells is in the word KEEL_FUNCTION_ENTRY bytes below its frame's
 * top: that is how a trap finds them. */
typedef enum keel_cell {
    KEEL_CELL_CALLEE,
    KEEL_CELL_CAUSE, /* these two are the trap handler's; the stub leaves them alone */
    KEEL_CELL_TRAP_PC,
    KEEL_CELL_PINS,
    KEEL_CELL_VALUES = KEEL_CELL_PINS + 4,
} keel_cell;

#endif
