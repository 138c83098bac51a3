/* An ELF file that describes placed code, and holds none of its bytes. */
#include "debug/formats.h"

#include <link.h>

/* The header of the program or the library that Keel is in, which says what the host is. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

typedef enum section {
    SECTION_NONE,
    SECTION_TEXT,
    SECTION_NAMES,
    SECTION_STRINGS,
    SECTION_SYMBOLS,
    SECTION_FRAMES,
    SECTION_ABBREV,
    SECTION_INFO,
    SECTION_LINES,
    SECTION_COUNT
} section;

uint32_t keel_elf_machine(void)
{
    return __ehdr_start.e_machine;
}

static void put_strings(keel_writer *w, const keel_outline *outline)
{
    keel_put_bytes(w, outline->texts.bytes.items, outline->texts.bytes.count);
}

static void put_symbols(keel_writer *w, const keel_outline *outline)
{
    ElfW(Sym) symbol = {0};
    keel_put_bytes(w, &symbol, sizeof symbol);
    for (uint32_t i = 0; i < outline->functions.count; i++) {
        const keel_outlined_function *function = &outline->functions.items[i];
        symbol = (ElfW(Sym)){
            .st_name = function->name,
            .st_value = function->offset,
            .st_size = function->size,
            .st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC),
            .st_shndx = SECTION_TEXT,
        };
        keel_put_bytes(w, &symbol, sizeof symbol);
    }
}

static keel_put_section put_names;

static const struct {
    const char *name;
    uint32_t type;
    keel_put_section *put;
} sections[SECTION_COUNT] = {
    [SECTION_NONE] = {"", SHT_NULL, NULL},
    [SECTION_TEXT] = {".text", SHT_NOBITS, NULL},
    [SECTION_NAMES] = {".shstrtab", SHT_STRTAB, put_names},
    [SECTION_STRINGS] = {".strtab", SHT_STRTAB, put_strings},
    [SECTION_SYMBOLS] = {".symtab", SHT_SYMTAB, put_symbols},
    [SECTION_FRAMES] = {".eh_frame", SHT_PROGBITS, keel_put_eh_frame},
    [SECTION_ABBREV] = {".debug_abbrev", SHT_PROGBITS, keel_put_debug_abbrev},
    [SECTION_INFO] = {".debug_info", SHT_PROGBITS, keel_put_debug_info},
    [SECTION_LINES] = {".debug_line", SHT_PROGBITS, keel_put_debug_line},
};

static void put_names(keel_writer *w, const keel_outline *outline)
{
    (void)outline;
    for (section i = 0; i < SECTION_COUNT; i++)
        keel_put_string(w, sections[i].name);
}

static void put_sections(keel_writer *w, const keel_outline *outline, ElfW(Shdr) * headers)
{
    uint32_t name = 0;
    for (section i = 0; i < SECTION_COUNT; i++) {
        headers[i] = (ElfW(Shdr)){.sh_name = name, .sh_type = sections[i].type};
        name += (uint32_t)strlen(sections[i].name) + 1;
        if (!sections[i].put)
            continue;
        headers[i].sh_offset = w->bytes.count;
        sections[i].put(w, outline);
        headers[i].sh_size = w->bytes.count - headers[i].sh_offset;
        keel_put_alignment(w, sizeof(void *));
    }
    headers[SECTION_TEXT].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    headers[SECTION_TEXT].sh_addr = outline->frames.address;
    headers[SECTION_TEXT].sh_size = outline->frames.size;
    headers[SECTION_SYMBOLS].sh_link = SECTION_STRINGS;
    headers[SECTION_SYMBOLS].sh_info = 1; /* the first that is global */
    headers[SECTION_SYMBOLS].sh_entsize = sizeof(ElfW(Sym));
}

void keel_put_elf(keel_writer *w, const keel_outline *outline)
{
    ElfW(Shdr) headers[SECTION_COUNT];
    ElfW(Ehdr) header = {
        .e_type = ET_REL,
        .e_machine = __ehdr_start.e_machine,
        .e_version = EV_CURRENT,
        .e_flags = __ehdr_start.e_flags,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof *headers,
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_NAMES,
    };
    memcpy(header.e_ident, __ehdr_start.e_ident, EI_NIDENT);
    keel_put_bytes(w, &header, sizeof header);
    put_sections(w, outline, headers);
    header.e_shoff = w->bytes.count;
    keel_put_bytes(w, headers, sizeof headers);
    keel_put_back(w, 0, &header, sizeof header);
}
