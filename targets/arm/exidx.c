/* Index tables for generated code, as the Exception Handling ABI has them.
 *
 * Nothing can be registered with ARM's unwinder. It asks the C library for the table that covers a
 * pc, so this file answers in the library's place, for the program's own code too. */
#include "exidx.h"

#include <keel/bits.h>
#include <keel/file.h>
#include <keel/vm.h>

#include <link.h>
#include <pthread.h>

enum {
    PROGRAM_WORDS = 12, /* enough for the most saves that a frame has, and the largest frame */
    REACH = 1 << 30,    /* of an offset in an entry */
    LOW_STEP = 1 << 16,
    LOOKED_BACK = 2, /* the unwinder asks for a pc less this */
    CANNOT_UNWIND = 1,
    LONG_MODEL = 0x81, /* the second of the ABI's personalities */
    LONGEST_SHORT_ADD = 256,
    LEAST_LONG_ADD = 0x204,

    DO_POP = 0x8000, /* with a bit for each register from r4 */
    DO_FINISH = 0xb0,
    DO_LONG_ADD = 0xb2,
    DO_POP_DOUBLE = 0xc9,
};

/* An index of one entry, and what it leads to. */
typedef struct entry {
    uint32_t index[2];
    uint32_t program[PROGRAM_WORDS + 1]; /* a zero follows the instructions */
    uintptr_t start;
} entry;

typedef struct table {
    struct table *next;
    struct table **link;
    size_t mapped_bytes; /* 0 if it is the allocator's */
    uintptr_t end;
    uint32_t count;
    entry entries[];
} table;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static table *tables;

/* ---- Programs ---- */

typedef struct program {
    uint8_t bytes[4 * PROGRAM_WORDS];
    uint32_t size;
} program;

static void put(program *p, uint32_t byte)
{
    if (p->size < sizeof p->bytes)
        p->bytes[p->size++] = (uint8_t)byte;
}

static void add_to_sp(program *p, uint32_t bytes)
{
    if (bytes >= LEAST_LONG_ADD) {
        put(p, DO_LONG_ADD);
        uint32_t rest = (bytes - LEAST_LONG_ADD) / 4;
        for (; rest > 0x7f; rest >>= 7)
            put(p, rest | 0x80);
        put(p, rest);
        return;
    }
    while (bytes >= 4) {
        const uint32_t piece = bytes < LONGEST_SHORT_ADD ? bytes : LONGEST_SHORT_ADD;
        put(p, piece / 4 - 1);
        bytes -= piece;
    }
}

/* Returns the bytes that it takes from the stack. */
static uint32_t pop(program *p, uint32_t reg)
{
    const bool is_double = reg >= ARM_DWARF_D0;
    const uint32_t code =
        is_double ? DO_POP_DOUBLE << 8 | (reg - ARM_DWARF_D0) << 4 : DO_POP | 1U << (reg - 4);
    put(p, code >> 8);
    put(p, code);
    return is_double ? 8 : 4;
}

/* The last save is the lowest. */
static void write_program(const keel_frame_map *map, const keel_frame_row *row, uint32_t *words)
{
    program p = {{LONG_MODEL}, 2};
    uint32_t below_base = row->base;
    for (uint32_t i = 64; i-- > 0;) {
        if (!keel_has_bit(row->saved, i))
            continue;
        const keel_save *save = &map->saves.items[row->first_save + i];
        add_to_sp(&p, below_base - save->below_base);
        below_base = save->below_base - pop(&p, save->reg);
    }
    add_to_sp(&p, below_base);
    while (p.size % 4)
        put(&p, DO_FINISH);
    p.bytes[1] = (uint8_t)(p.size / 4 - 1);
    for (uint32_t at = 0; at < p.size; at += 4)
        words[at / 4] = (uint32_t)keel_read(p.bytes + at, 4, KEEL_BIG_ENDIAN);
}

/* ---- Tables ---- */

static uint32_t offset_to(const uint32_t *word, uintptr_t address)
{
    return (address - (uintptr_t)word) & 0x7fffffff;
}

/* An entry need only say that its code starts no later than it does, so any lower place serves. */
static bool is_in_reach(const table *t, size_t size, uintptr_t code)
{
    return (uintptr_t)t + size <= (uint64_t)code + REACH;
}

/* The lowest addresses are in reach of any code. The program's own heap starts among them. */
static table *map_low(size_t size)
{
    for (uintptr_t at = REACH - LOW_STEP; at >= LOW_STEP; at -= LOW_STEP) {
        table *t = (table *)at;
        if (size > REACH - at || keel_file_reserve(t, size, NULL) != KEEL_OK)
            continue;
        if (keel_vm_protect(t, size, KEEL_ACCESS_WRITE, NULL) == KEEL_OK) {
            t->mapped_bytes = size;
            return t;
        }
        keel_vm_unmap(t, size);
        break;
    }
    return NULL;
}

static table *new_table(size_t size, uintptr_t code, const keel_allocator *allocator,
                        keel_error *error)
{
    table *t = keel_allocate(allocator, size);
    if (t && !is_in_reach(t, size, code)) {
        keel_release(allocator, t);
        t = map_low(size);
    }
    if (!t)
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for an unwinding table");
    return t;
}

void *keel_arm_enrol_frames(const keel_frame_map *map, const keel_allocator *allocator,
                            keel_error *error)
{
    const uint64_t size = sizeof(table) + (uint64_t)map->rows.count * sizeof(entry);
    table *t = new_table(size < SIZE_MAX ? (size_t)size : SIZE_MAX, map->address, allocator, error);
    if (!t)
        return NULL;
    t->end = map->address + map->size;
    t->count = map->rows.count;
    for (uint32_t i = 0; i < t->count; i++) {
        entry *e = &t->entries[i];
        e->start = map->address + map->rows.items[i].offset;
        e->index[0] = e->start <= (uintptr_t)e ? offset_to(e->index, e->start - LOOKED_BACK) : 0;
        /* The unwinder overwrites its copy of the scratch register. */
        e->index[1] = map->rows.items[i].is_from_scratch
                          ? CANNOT_UNWIND
                          : offset_to(&e->index[1], (uintptr_t)e->program);
        write_program(map, &map->rows.items[i], e->program);
    }
    pthread_mutex_lock(&lock);
    t->next = tables;
    t->link = &tables;
    if (t->next)
        t->next->link = &t->next;
    tables = t;
    pthread_mutex_unlock(&lock);
    return t;
}

void keel_arm_withdraw_frames(void *enrolled, const keel_allocator *allocator)
{
    table *t = enrolled;
    pthread_mutex_lock(&lock);
    *t->link = t->next;
    if (t->next)
        t->next->link = t->link;
    pthread_mutex_unlock(&lock);
    if (t->mapped_bytes)
        keel_vm_unmap(t, t->mapped_bytes);
    else
        keel_release(allocator, t);
}

/* ---- The unwinder's question ---- */

typedef struct search {
    uintptr_t pc;
    uintptr_t index;
    int count;
} search;

static bool follows_call(uintptr_t pc)
{
    const uint32_t word = ((const uint32_t *)pc)[-1];
    return word >> 24 == 0xeb || word >> 4 == 0xe12fff3; /* bl or blx */
}

/* Unless a call ends at the pc, it may be that of a signal, and so the row that starts there holds.
 */
static bool has_row_for(const table *t, uintptr_t *pc)
{
    if (*pc < t->entries[0].start || *pc > t->end)
        return false;
    *pc -= *pc > t->entries[0].start && follows_call(*pc);
    return *pc < t->end;
}

static void search_generated(search *s)
{
    uintptr_t pc = (s->pc + LOOKED_BACK) & ~3U;
    pthread_mutex_lock(&lock);
    const table *t = tables;
    while (t && !has_row_for(t, &pc))
        t = t->next;
    pthread_mutex_unlock(&lock);
    if (!t)
        return;
    const entry *e = t->entries;
    for (uint32_t count = t->count; count > 1; count -= count / 2)
        e += e[count / 2].start <= pc ? count / 2 : 0;
    s->index = (uintptr_t)e->index;
    s->count = 1;
}

static int search_library(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size;
    search *s = user;
    search found = {.pc = s->pc};
    bool holds_pc = false;
    for (uint32_t i = 0; i < library->dlpi_phnum; i++) {
        const Elf32_Phdr *segment = &library->dlpi_phdr[i];
        const uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        holds_pc |= segment->p_type == PT_LOAD && s->pc - start < segment->p_memsz;
        if (segment->p_type == PT_ARM_EXIDX)
            found = (search){s->pc, start, (int)(segment->p_memsz / 8)};
    }
    if (holds_pc)
        *s = found;
    return holds_pc;
}

KEEL_API uintptr_t __gnu_Unwind_Find_exidx(uintptr_t pc, int *count);

uintptr_t __gnu_Unwind_Find_exidx(uintptr_t pc, int *count)
{
    search s = {.pc = pc};
    dl_iterate_phdr(search_library, &s);
    if (!s.count)
        search_generated(&s);
    *count = s.count;
    return s.index;
}
