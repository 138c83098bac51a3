/* The list that gdb reads, by its interface for JIT compilers. */
#include "debug/formats.h"

typedef enum gdb_action {
    GDB_NOTHING,
    GDB_ADDED,
    GDB_REMOVED,
} gdb_action;

typedef struct gdb_list {
    uint32_t version;
    uint32_t action;
    keel_gdb_entry *changed;
    keel_gdb_entry *first;
} gdb_list;

/* gdb finds these two by name, and stops in the function. They are weak, since another compiler in
 * the program may define them too. */
KEEL_API __attribute__((weak)) gdb_list __jit_debug_descriptor = {.version = 1};

KEEL_API void __jit_debug_register_code(void);

__attribute__((weak, noinline)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" : : : "memory");
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void announce(gdb_action action, keel_gdb_entry *entry)
{
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.changed = entry;
    __jit_debug_register_code();
    __jit_debug_descriptor.action = GDB_NOTHING;
}

void keel_gdb_add(keel_gdb_entry *entry)
{
    pthread_mutex_lock(&lock);
    entry->previous = NULL;
    entry->next = __jit_debug_descriptor.first;
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    announce(GDB_ADDED, entry);
    pthread_mutex_unlock(&lock);
}

void keel_gdb_remove(keel_gdb_entry *entry)
{
    pthread_mutex_lock(&lock);
    *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    announce(GDB_REMOVED, entry);
    pthread_mutex_unlock(&lock);
}
