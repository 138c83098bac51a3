/* Writes an x86-64 ELF library of one writable array, with its relocations in DT_RELR. */
#include "library.h"

#include "bench.h"

#include <keel/bits.h>
#include <keel/file.h>

#include <elf.h>
#include <stdlib.h>

enum {
    PAGE = 4096,
    DYNAMIC_COUNT = 9,
    RELR_WORDS = 63, /* that a bitmap entry covers */
};

/* The first page, which holds all but the relocations and the array. */
typedef struct front {
    Elf64_Ehdr header;
    Elf64_Phdr segments[4];
    Elf64_Dyn dynamic[DYNAMIC_COUNT];
    Elf64_Sym symbols[2];
    Elf64_Word hash[5];
    char strings[sizeof LIBRARY_SYMBOL + 1];
} front;

/* Turns the pointers into offsets in the library, and returns the number of entries for them. */
static size_t pack(uint64_t *words, size_t count, uint64_t from, uint64_t to, Elf64_Relr *entries)
{
    size_t used = 0;
    for (size_t i = 1; i < count; i += 2) {
        if (words[i] == PAIRS_NIL)
            continue;
        words[i] += to - from;
        if (i == 1) {
            entries[used++] = to + sizeof *words;
        } else {
            used = 2 + (i - 2) / RELR_WORDS;
            entries[used - 1] |= 1 | KEEL_BIT(1 + (i - 2) % RELR_WORDS);
        }
    }
    return used;
}

static front describe(size_t relr_size, size_t data, size_t data_size)
{
    return (front){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(front, segments),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 4},
        .segments = {{PT_LOAD, PF_R, 0, 0, 0, PAGE + relr_size, PAGE + relr_size, PAGE},
                     {PT_LOAD, PF_R | PF_W, data, data, data, data_size, data_size, PAGE},
                     {PT_DYNAMIC, PF_R, offsetof(front, dynamic), offsetof(front, dynamic),
                      offsetof(front, dynamic), DYNAMIC_COUNT * sizeof(Elf64_Dyn),
                      DYNAMIC_COUNT * sizeof(Elf64_Dyn), 8},
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_HASH, {offsetof(front, hash)}},
                    {DT_SYMTAB, {offsetof(front, symbols)}},
                    {DT_SYMENT, {sizeof(Elf64_Sym)}},
                    {DT_STRTAB, {offsetof(front, strings)}},
                    {DT_STRSZ, {sizeof LIBRARY_SYMBOL + 1}},
                    {DT_RELR, {PAGE}},
                    {DT_RELRSZ, {relr_size}},
                    {DT_RELRENT, {sizeof(Elf64_Relr)}}},
        .symbols[1] = {1, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), STV_DEFAULT, 1, data, data_size},
        .hash = {1, 2, 1}, /* one bucket, two symbols, and the bucket's first */
        .strings = "\0" LIBRARY_SYMBOL,
    };
}

void library_save(const char *path, const pair *pairs, size_t count)
{
    const size_t size = count * sizeof *pairs;
    const size_t word_count = size / sizeof(uint64_t);
    const size_t most_entries = word_count / RELR_WORDS + 2;
    const size_t data = keel_align_up(PAGE + most_entries * sizeof(Elf64_Relr), PAGE);
    uint64_t *words = memcpy(bench_allocate(count, sizeof *pairs), pairs, size);
    Elf64_Relr *entries = bench_allocate(data - PAGE, 1);
    const size_t used = pack(words, word_count, (uintptr_t)pairs, data, entries);

    const front first = describe(used * sizeof *entries, data, size);
    const keel_file_piece pieces[] = {
        {&first, sizeof first}, {NULL, PAGE - sizeof first}, {entries, data - PAGE}, {words, size}};
    keel_error error;
    if (keel_file_replace(path, pieces, KEEL_COUNT(pieces), &error) != KEEL_OK)
        bench_fail("%s", error.message);
    free(words);
    free(entries);
}
