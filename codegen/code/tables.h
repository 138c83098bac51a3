/* The side tables of an object: the one definition that their writer and their readers share.
 *
 * Each is an array of rows of little-endian 32-bit words. Offsets count from the object's first
 * byte, so the tables hold wherever it is placed. An empty table has no section. */
#ifndef KEEL_CODE_TABLES_H
#define KEEL_CODE_TABLES_H

#include <keel/object.h>
#include <keel/operand.h>
#include <keel/sites.h>

typedef enum keel_table {
    KEEL_TABLE_FUNCTIONS, /* keel_function_column rows, by offset */
    KEEL_TABLE_SYMBOLS,   /* for each symbol, its row in FUNCTIONS or KEEL_ABSENT */
    KEEL_TABLE_STRINGS,   /* not rows: texts that end in a zero byte, the first of them empty */
    KEEL_TABLE_TRAPS,     /* offset of the instruction, cause; by offset */
    KEEL_TABLE_DEPTHS,    /* offset, depth; by offset: see KEEL_FUNCTION_DEPTH */
    KEEL_TABLE_DATA,      /* offset, size plus a keel_data_kind; by offset */
    KEEL_TABLE_SITES,     /* keel_site_column rows, by the site's number */
    KEEL_TABLE_SITE_USES, /* beside each row of SITES: see keel_site_use_at */
    KEEL_TABLE_MAPS,      /* return address or trap, stack map; by offset: see keel_map_open */
    KEEL_TABLE_MAP_PARTS, /* the stack maps that are too large for their rows, each of them once */
    KEEL_TABLE_POSITIONS, /* offset, the VM's position from there to the next row; by offset */
    KEEL_TABLE_HEADERS,   /* offset of a function, size of the header that ends there; by offset */
    KEEL_TABLE_RESUMES,   /* offset of a resumable trap, offset to go on at; by offset */
    KEEL_TABLE_COUNT
} keel_table;

#define KEEL_TABLE_TAG(table) KEEL_TAG('k', 'c', 'g', '0' + (table))

_Static_assert(KEEL_TABLE_TAG(KEEL_TABLE_SITES) == KEEL_SECTION_SITES &&
                   KEEL_TABLE_TAG(KEEL_TABLE_SITE_USES) == KEEL_SECTION_SITE_USES,
               "keel/sites.h has the rows of these two, as the loader reads them too");

#define KEEL_ABSENT UINT32_MAX

/* It has no bytes if the object lacks the table. */
KEEL_INLINE keel_section keel_object_table(const keel_object *object, keel_table table)
{
    return keel_object_section(object, KEEL_TABLE_TAG(table));
}

KEEL_INLINE uint32_t keel_column(const uint8_t *row, uint32_t column)
{
    return keel_read_le32(row + 4 * (size_t)column);
}

/* ---- Tables of pairs, which all are but FUNCTIONS, SYMBOLS, STRINGS and SITES ---- */

enum {
    KEEL_PAIR_BYTES = 8
};

KEEL_INLINE void keel_write_pair(uint8_t *row, uint32_t first, uint32_t second)
{
    keel_write(row, KEEL_PAIR_BYTES, KEEL_LITTLE_ENDIAN, first | (uint64_t)second << 32);
}

/* The last row whose first column is at most `offset`, in a table sorted by that; or NULL. */
KEEL_INLINE const uint8_t *keel_row_up_to(keel_section table, uint32_t row_bytes, uint64_t offset)
{
    uint32_t count = table.size / row_bytes;
    if (count == 0)
        return NULL;
    const uint8_t *row = table.bytes;
    while (count > 1) {
        const size_t step = (size_t)(count / 2) * row_bytes;
        row += keel_column(row + step, 0) <= offset ? step : 0;
        count -= count / 2;
    }
    return keel_column(row, 0) <= offset ? row : NULL;
}

KEEL_INLINE const uint8_t *keel_pair_up_to(keel_section table, uint64_t offset)
{
    return keel_row_up_to(table, KEEL_PAIR_BYTES, offset);
}

/* The value of the pair for exactly `offset`, or else `otherwise`. */
KEEL_INLINE uint32_t keel_pair_at(keel_section table, uint64_t offset, uint32_t otherwise)
{
    const uint8_t *row = keel_pair_up_to(table, offset);
    return row && keel_column(row, 0) == offset ? keel_column(row, 1) : otherwise;
}

/* `offset` is within an instruction, so for a return address it is one less. */
KEEL_INLINE uint32_t keel_position_at(keel_section positions, uint64_t offset)
{
    const uint8_t *row = keel_pair_up_to(positions, offset);
    return row ? keel_column(row, 1) : 0;
}

/* ---- Stack maps ----
 *
 * Their offsets count from the frame's top less KEEL_FUNCTION_DEPTH, whatever DEPTHS says of sp.
 * A call that has no row has no refs.
 *
 * An odd value in MAPS is a small map: a bit for each word, from a first one on. An even one is the
 * offset in MAP_PARTS of a pair of counts, which that many keel_ref_runs and keel_derived_words
 * follow. */

enum {
    KEEL_MAP_IS_SMALL = 1,
    KEEL_MAP_IS_WIDE = 2, /* its words have 8 bytes, not 4 */
    KEEL_MAP_FIRST_SHIFT = 2,
    KEEL_MAP_FIRST_LIMIT = 1 << 7,
    KEEL_MAP_BITS_SHIFT = 9,
    KEEL_MAP_BITS = 32 - KEEL_MAP_BITS_SHIFT,
    KEEL_MAP_EMPTY = KEEL_MAP_IS_SMALL,
};

/* What is left to read of a map. */
typedef struct keel_map_reader {
    uint32_t bits; /* these three are of a small map */
    uint32_t first;
    uint32_t word_size;
    uint32_t run_count;
    uint32_t derived_count;
    const uint8_t *runs;
    const uint8_t *derived;
} keel_map_reader;

/* `value` is from MAPS. False if it leads outside `parts`, as only a damaged table's can. */
KEEL_INLINE bool keel_map_open(keel_section parts, uint32_t value, keel_map_reader *map)
{
    *map = (keel_map_reader){0};
    if (KEEL_LIKELY(value & KEEL_MAP_IS_SMALL)) {
        map->bits = value >> KEEL_MAP_BITS_SHIFT;
        map->first = (value >> KEEL_MAP_FIRST_SHIFT) % KEEL_MAP_FIRST_LIMIT;
        map->word_size = value & KEEL_MAP_IS_WIDE ? 8 : 4;
        return true;
    }
    if ((uint64_t)value + KEEL_PAIR_BYTES > parts.size)
        return false;
    const uint8_t *counts = parts.bytes + value;
    const uint64_t pairs = (uint64_t)1 + keel_column(counts, 0) + keel_column(counts, 1);
    if (pairs * KEEL_PAIR_BYTES > parts.size - value)
        return false;
    map->run_count = keel_column(counts, 0);
    map->derived_count = keel_column(counts, 1);
    map->runs = counts + KEEL_PAIR_BYTES;
    map->derived = map->runs + (size_t)map->run_count * KEEL_PAIR_BYTES;
    return true;
}

/* These two return false after the last. A copy of a reader goes on independently. */
KEEL_INLINE bool keel_map_next_run(keel_map_reader *map, keel_ref_run *run)
{
    if (map->bits) {
        *run = (keel_ref_run){(map->first + keel_lowest_bit(map->bits)) * map->word_size, 1};
        map->bits &= map->bits - 1;
        return true;
    }
    if (!map->run_count)
        return false;
    *run = (keel_ref_run){keel_column(map->runs, 0), keel_column(map->runs, 1)};
    map->runs += KEEL_PAIR_BYTES;
    map->run_count--;
    return true;
}

KEEL_INLINE bool keel_map_next_derived(keel_map_reader *map, keel_derived_word *word)
{
    if (!map->derived_count)
        return false;
    *word = (keel_derived_word){keel_column(map->derived, 0), keel_column(map->derived, 1)};
    map->derived += KEEL_PAIR_BYTES;
    map->derived_count--;
    return true;
}

/* ---- Functions ---- */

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
    KEEL_FUNCTION_IS_LATER_ENTRY = 1 << 3, /* one body with the row before, and the same frame */
    KEEL_FUNCTION_PINS_SHIFT = 8,          /* the compiler's pin_count is above this */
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
