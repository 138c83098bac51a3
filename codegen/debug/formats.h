/* An outline, in each tool's format. */
#ifndef KEEL_DEBUG_FORMATS_H
#define KEEL_DEBUG_FORMATS_H

#include "debug/outline.h"

/* ---- dwarf.c: each puts one section, with addresses that need no relocation ---- */

typedef void keel_put_section(keel_writer *w, const keel_outline *outline);

keel_put_section keel_put_eh_frame; /* it starts at a multiple of the word's size */
keel_put_section keel_put_debug_abbrev;
keel_put_section keel_put_debug_info;
keel_put_section keel_put_debug_line;

/* ---- elf.c ---- */

/* A whole file, into an empty writer. */
void keel_put_elf(keel_writer *w, const keel_outline *outline);

/* ELF's number for the host's machine. */
uint32_t keel_elf_machine(void);

/* ---- gdb.c: thread-safe ---- */

/* The layout is gdb's. */
typedef struct keel_gdb_entry {
    struct keel_gdb_entry *next;
    struct keel_gdb_entry *previous;
    const uint8_t *file;
    uint64_t size;
} keel_gdb_entry;

void keel_gdb_add(keel_gdb_entry *entry);
void keel_gdb_remove(keel_gdb_entry *entry);

/* ---- perf.c: thread-safe, and each ignores the tools that are not perf's ---- */

keel_status keel_perf_start(uint32_t tools, const char *jitdump_folder, keel_error *error);
keel_status keel_perf_add(uint32_t tools, const keel_outline *outline, keel_error *error);

#endif
