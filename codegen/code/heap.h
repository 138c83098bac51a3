/* The records of the code heap, and how its side tables are read. */
#ifndef KEEL_CODE_HEAP_H
#define KEEL_CODE_HEAP_H

#include "code/pool.h"
#include "code/tables.h"

#include <keel/fault.h>
#include <keel/list.h>
#include <keel/move.h>
#include <keel/trap.h>

#include <pthread.h>
#include <sys/single_threaded.h>

/* Told of machine code as it comes and goes, with the heap's lock held. A move is both. */
typedef struct keel_watcher keel_watcher;
struct keel_watcher {
    /* The code has its address, bytes and tables, and cannot have run there yet. */
    keel_status (*arrives)(keel_watcher *self, keel_code *code, keel_error *error);
    void (*leaves)(keel_watcher *self, keel_code *code); /* only if code->watched */
    /* The code is now in a block of new pages, at the addresses that it had. */
    void (*is_copied)(keel_watcher *self, const keel_code_block *block, keel_range code);
    void (*release)(keel_watcher *self); /* the heap is being freed */
};

typedef struct keel_memo_line keel_memo_line;

struct keel_heap {
    keel_space *space;
    const keel_allocator *allocator;
    keel_heap *self; /* a lookup is const to its caller, yet counts itself as a reader */
    _Atomic(keel_fault_listener *) listener; /* set once traps are caught */
    pthread_mutex_t lock;                    /* of the pools; a lookup does not take it */
    keel_pool machine_code;
    keel_pool interpreted_code;
    keel_pool records; /* each keel_code, followed by its side tables */
    keel_code *spare;  /* a record that was freed, kept at hand for the next small object */
    keel_code *linked; /* the code that has a linkage or sites */
    struct keel_rack *racks;
    uint64_t placings;
    _Atomic(keel_memo_line *) memo; /* once a walk has met a ref: see frames.c */
    atomic_uintptr_t departures;    /* counts the code that has been freed or moved */
    keel_watcher *watcher;
    keel_trap_handler *trap_handler;
    void *trap_user;
    keel_grace grace;
    keel_heap *next; /* among the process's heaps: see fork.c */
    keel_heap **link;
};

/* Returns whether it was taken: a lone thread need not. */
KEEL_INLINE bool keel_heap_lock(keel_heap *heap)
{
    return !__libc_single_threaded && pthread_mutex_lock(&heap->lock) == 0;
}

KEEL_INLINE void keel_heap_unlock(keel_heap *heap, bool is_locked)
{
    if (is_locked)
        pthread_mutex_unlock(&heap->lock);
}

/* What an object had that placing it again takes. */
typedef struct keel_linkage {
    const keel_reloc *relocs;
    const keel_import *imports;
    uint32_t reloc_count;
    uint32_t import_count;
    const keel_section *others; /* the sections that are not the heap's tables, such as kept IR */
    uint32_t other_count;
} keel_linkage;

struct keel_code {
    keel_retired retired;
    keel_heap *heap;
    keel_run record;
    keel_run body; /* the object's bytes, then its import cells */
    keel_addr address;
    keel_addr cells;
    const uint8_t *tables[KEEL_TABLE_COUNT];
    uint32_t table_sizes[KEEL_TABLE_COUNT];
    uint32_t size;
    uint32_t alignment; /* 0 if it was adopted, and so its features and linkage are not known */
    keel_features features;
    const keel_linkage *linkage; /* NULL if it would be empty */
    uint64_t serial;             /* orders the snapshots; 0 for code that is not to be saved */
    keel_code *next;             /* among the heap's `linked` */
    keel_code **link;            /* NULL unless it is among them */
    void *watched;               /* the watcher's; NULL in a new record */
    bool interpreted;
};

KEEL_INLINE keel_space *keel_code_space(const keel_code *code)
{
    return code->interpreted ? keel_host_space() : code->heap->space;
}

KEEL_INLINE keel_pool *keel_pool_for(keel_heap *heap, bool interpreted)
{
    return interpreted ? &heap->interpreted_code : &heap->machine_code;
}

void keel_memo_close(keel_heap *heap);

/* These two come with the lock held, once code is complete and before it is freed or moved. */
KEEL_INLINE keel_status keel_code_arrives(keel_code *code, keel_error *error)
{
    keel_watcher *watcher = code->heap->watcher;
    return KEEL_UNLIKELY(watcher) && !code->interpreted ? watcher->arrives(watcher, code, error)
                                                        : KEEL_OK;
}

KEEL_INLINE void keel_code_leaves(keel_code *code)
{
    atomic_uintptr_t *departures = &code->heap->departures;
    atomic_store_explicit(departures, atomic_load_explicit(departures, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    if (KEEL_LIKELY(!code->watched))
        return;
    code->heap->watcher->leaves(code->heap->watcher, code);
    code->watched = NULL;
}

KEEL_INLINE keel_section keel_code_table(const keel_code *code, keel_table table)
{
    return (keel_section){KEEL_TABLE_TAG(table), code->table_sizes[table], code->tables[table]};
}

/* KEEL_TABLE_COUNT or more if the section is another module's. */
KEEL_INLINE uint32_t keel_table_of(const keel_section *section)
{
    /* Tags differ in their top byte, so rotating the difference makes any other one large. */
    uint32_t difference = section->tag - KEEL_TABLE_TAG(0);
    return difference >> 24 | difference << 8;
}

/* Points the record at its tables: at copies from `room` on, if that is not NULL. */
KEEL_INLINE void keel_attach_tables(keel_code *code, const keel_section *sections, uint32_t count,
                                    uint8_t *room)
{
    for (const keel_section *section = sections; count > 0; section++, count--) {
        uint32_t table = keel_table_of(section);
        if (table >= KEEL_TABLE_COUNT || section->size == 0)
            continue;
        code->table_sizes[table] = section->size;
        code->tables[table] = room ? room : section->bytes;
        if (room) {
            memcpy(room, section->bytes, section->size);
            room += section->size;
        }
    }
}

KEEL_INLINE void keel_list_as_linked(keel_code *code)
{
    KEEL_LIST_ADD(code->heap->linked, code);
}

KEEL_INLINE void keel_unlist(keel_code *code)
{
    if (KEEL_UNLIKELY(code->link))
        KEEL_LIST_REMOVE(code);
}

/* In bytes. STRINGS counts as rows of one byte. */
KEEL_INLINE uint32_t keel_row_size(keel_table table)
{
    switch (table) {
    case KEEL_TABLE_FUNCTIONS:
        return 4 * KEEL_FUNCTION_COLUMNS;
    case KEEL_TABLE_SYMBOLS:
        return 4;
    case KEEL_TABLE_STRINGS:
        return 1;
    case KEEL_TABLE_SITES:
        return KEEL_SITE_BYTES;
    default:
        return 8;
    }
}

KEEL_INLINE uint32_t keel_row_count(const keel_code *code, keel_table table)
{
    return code->table_sizes[table] / keel_row_size(table);
}

KEEL_INLINE const uint8_t *keel_row(const keel_code *code, keel_table table, uint32_t index)
{
    return code->tables[table] + (size_t)index * keel_row_size(table);
}

/* A function that has been placed. */
typedef struct keel_function {
    const keel_code *code;
    const uint8_t *row; /* in FUNCTIONS */
} keel_function;

KEEL_INLINE bool keel_function_has(const keel_function *function, keel_function_flags flag)
{
    return (keel_column(function->row, KEEL_FUNCTION_FLAGS) & flag) != 0;
}

KEEL_INLINE keel_addr keel_function_address(const keel_function *function)
{
    return function->code->address + keel_column(function->row, KEEL_FUNCTION_OFFSET);
}

KEEL_INLINE const char *keel_function_text(const keel_function *function,
                                           keel_function_column column)
{
    return (const char *)keel_row(function->code, KEEL_TABLE_STRINGS,
                                  keel_column(function->row, column));
}

/* False if the symbol is not a function of this code. */
KEEL_INLINE bool keel_function_of(const keel_code *code, keel_symbol symbol,
                                  keel_function *function)
{
    if (symbol.index >= keel_row_count(code, KEEL_TABLE_SYMBOLS))
        return false;
    uint32_t index = keel_column(keel_row(code, KEEL_TABLE_SYMBOLS, symbol.index), 0);
    if (index == KEEL_ABSENT)
        return false;
    *function = (keel_function){code, keel_row(code, KEEL_TABLE_FUNCTIONS, index)};
    return true;
}

/* The rest is safe in a signal handler. What it finds lasts as long as its code. */

bool keel_function_at(const keel_heap *heap, keel_addr pc, keel_function *function);
bool keel_function_in(const keel_code *code, keel_addr pc, keel_function *function);

/* `within` is in the instruction whose position is wanted. */
keel_function_info keel_function_describe(const keel_function *function, keel_addr within);

typedef struct keel_arity {
    uint32_t params;
    uint32_t results;
} keel_arity;

keel_arity keel_function_arity(const keel_function *function);

/* The second column of the row for exactly `pc` in a table of pairs, or else `otherwise`. */
uint32_t keel_value_at(const keel_code *code, keel_table table, keel_addr pc, uint32_t otherwise);

/* Makes sure that no reader of these tables leaves them, or the code, whatever they hold. */
keel_status keel_check_tables(const keel_code *code, keel_error *error);

#endif
