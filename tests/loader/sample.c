/* Builds the sample heap, and checks a loaded one. It uses no Criterion, as the child needs it. */
#include "sample.h"

#include <keel/file.h>

#define REQUIRE(condition)     \
    do {                       \
        if (!(condition))      \
            return #condition; \
    } while (0)

enum {
    TEXT_AT = 0x100,
    TABLE_AT = 0x200,
    CODE_AT = 0x300,
    IR_AT = 0x400,
    MOCK_TWICE = 0x7654,
    SIDE_TAG = KEEL_TAG('s', 'i', 'd', 'e'),
};

static bool apply_abs32(uint8_t *site, keel_addr address, keel_addr target)
{
    (void)address;
    keel_write(site, 4, KEEL_BIG_ENDIAN, target);
    return target <= UINT32_MAX;
}

static bool apply_rel32(uint8_t *site, keel_addr address, keel_addr target)
{
    keel_write(site, 4, KEEL_BIG_ENDIAN, target - address);
    return keel_fits_signed((int64_t)(target - address), 32);
}

static const keel_reloc_kind mock_kinds[] = {
    [MOCK_ABS32] = {.name = "abs32", .size = 4, .pc_relative = false, .apply = apply_abs32},
    [MOCK_REL32] = {.name = "rel32", .size = 4, .pc_relative = true, .apply = apply_rel32},
};

static const char *const mock_features[] = {"divide", "simd"};

const keel_machine mock_machine = {
    .name = "mock32",
    .word_size = 4,
    .byte_order = KEEL_BIG_ENDIAN,
    .largest_page = 8192,
    .stack_alignment = 8,
    .feature_names = mock_features,
    .feature_count = KEEL_COUNT(mock_features),
    .image_area = {0x20000000, 0x1f000000},
    .reloc_kinds = mock_kinds,
    .reloc_kind_count = KEEL_COUNT(mock_kinds),
};

static keel_status map_low(keel_space *space, uint64_t size, keel_access access, keel_addr *address,
                           keel_error *error)
{
    keel_error cause = {KEEL_NO_MEMORY, "out of memory below 2 GiB"};
    for (*address = 0x60000000; *address + size < 0x70000000; *address += 0x1000000) {
        if (keel_file_reserve((void *)(uintptr_t)*address, (size_t)size, &cause) == KEEL_OK)
            return access == KEEL_ACCESS_NONE
                       ? KEEL_OK
                       : space->protect(space, *address, size, access, error);
    }
    return keel_fail(error, cause.status, "%s", cause.message);
}

keel_space low_space(const keel_machine *machine, keel_features features)
{
    keel_space space = *keel_host_space();
    space.machine = machine;
    space.features = features;
    space.map = map_low;
    return space;
}

static int64_t twice(int64_t x)
{
    return 2 * x;
}

/* On a real machine, the code is `twice(x + 1)`, by a jump through the import's cell. */
typedef struct sample_code {
    const char *machine;
    keel_features features;
    uint8_t bytes[40];
    uint32_t words[10]; /* or these, in the machine's order */
    uint32_t size;
    keel_reloc relocs[3];
    uint32_t reloc_count;
} sample_code;

static const sample_code sample_codes[] = {
    {
        .machine = "mock32",
        .features = MOCK_SIMD,
        .size = 12,
        .relocs = {{0, MOCK_ABS32, 1, 0},
                   {4, MOCK_REL32, 1, -4},
                   {8, MOCK_ABS32, KEEL_RELOC_SELF, 6}},
        .reloc_count = 3,
    },
    {
        .machine = "x86_64",
        .bytes = "\x48\xff\xc7"      /* inc %rdi */
                 "\xff\x25\0\0\0\0", /* jmp *twice(%rip) */
        .size = 9,
        .relocs = {{.offset = 5, .kind = 0 /* rel32 */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "aarch64",
        .bytes = "\x00\x04\x00\x91"  /* add  x0, x0, #1 */
                 "\x10\x00\x00\x10"  /* adr  x16, the low half of the distance */
                 "\x11\x00\xa0\x52"  /* movz w17, the high half, lsl #16 */
                 "\x10\xca\x71\xf8"  /* ldr  x16, [x16, w17, sxtw] */
                 "\x00\x02\x1f\xd6", /* br   x16 */
        .size = 20,
        .relocs = {{.offset = 4, .kind = 1 /* far32 */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "arm",
        .bytes = "\x01\x00\x90\xe2"  /* adds r0, r0, #1 */
                 "\x00\x10\xa1\xe2"  /* adc  r1, r1, #0 */
                 "\x00\xc0\x8f\xe2"  /* add  ip, pc, the highest byte of the distance */
                 "\x00\xc0\x8c\xe2"  /* add  ip, ip, the next */
                 "\x00\xc0\x8c\xe2"  /* add  ip, ip, the next */
                 "\x00\xc0\x8c\xe2"  /* add  ip, ip, the lowest */
                 "\x00\xf0\x9c\xe5", /* ldr  pc, [ip] */
        .size = 28,
        .relocs = {{.offset = 8, .kind = 1 /* far_bytes */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "i386",
        .bytes = "\x83\x44\x24\x04\x01" /* addl $1, 4(%esp) */
                 "\x83\x54\x24\x08\x00" /* adcl $0, 8(%esp) */
                 "\xff\x25\0\0\0\0",    /* jmp  *twice */
        .size = 16,
        .relocs = {{.offset = 12, .kind = 2 /* abs32 */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "mipsel",
        .words =
            {
                0x24840001, /* addiu a0, a0, 1 */
                0x2c820001, /* sltiu v0, a0, 1 */
                0x00a22821, /* addu a1, a1, v0 */
                0x03e01825, /* move v1, ra */
                0x04100000, /* nal */
                0x3c190000, /* lui t9, the high half of the distance */
                0x033fc821, /* addu t9, t9, ra */
                0x8f390000, /* lw t9, the low half(t9) */
                0x03200008, /* jr t9 */
                0x0060f825, /* move ra, v1 */
            },
        .size = 40,
        .relocs = {{.offset = 16, .kind = 1 /* far */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "mips",
        .words =
            {
                0x24a50001, /* addiu a1, a1, 1 */
                0x2ca20001, /* sltiu v0, a1, 1 */
                0x00822021, /* addu a0, a0, v0 */
                0x03e01825, /* move v1, ra */
                0x04100000, /* nal */
                0x3c190000, /* lui t9, the high half of the distance */
                0x033fc821, /* addu t9, t9, ra */
                0x8f390000, /* lw t9, the low half(t9) */
                0x03200008, /* jr t9 */
                0x0060f825, /* move ra, v1 */
            },
        .size = 40,
        .relocs = {{.offset = 16, .kind = 1 /* far */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "mips64el",
        .words =
            {
                0x64840001, /* daddiu a0, a0, 1 */
                0x03e01825, /* move v1, ra */
                0x04100000, /* nal */
                0x3c190000, /* lui t9, the high half of the distance */
                0x033fc82d, /* daddu t9, t9, ra */
                0xdf390000, /* ld t9, the low half(t9) */
                0x03200008, /* jr t9 */
                0x0060f825, /* move ra, v1 */
            },
        .size = 32,
        .relocs = {{.offset = 8, .kind = 1 /* far */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "sparc64",
        .words =
            {
                0x90022001, /* inc %o0 */
                0x8b414000, /* rd %pc, %g5 */
                0x03000000, /* sethi the high part of the distance, %g1 */
                0x82186000, /* xor %g1, the low part, %g1 */
                0xc2594001, /* ldx [%g5 + %g1], %g1 */
                0x81c04000, /* jmp %g1 */
                0x01000000, /* nop */
            },
        .size = 28,
        .relocs = {{.offset = 8, .kind = 1 /* far */, .target = 1}},
        .reloc_count = 1,
    },
    {
        .machine = "sparc32",
        .words =
            {
                0x92826001, /* inccc %o1 */
                0x90422000, /* addx %o0, 0, %o0 */
                0x03000000, /* sethi %hi(twice), %g1 */
                0xc2006000, /* ld [%g1 + %lo(twice)], %g1 */
                0x81c04000, /* jmp %g1 */
                0x01000000, /* nop */
            },
        .size = 24,
        .relocs = {{.offset = 8, .kind = 2 /* halves */, .target = 1}},
        .reloc_count = 1,
    },
};

static const sample_code *code_for(const keel_machine *machine)
{
    for (size_t i = 0; i < KEEL_COUNT(sample_codes); i++) {
        if (strcmp(sample_codes[i].machine, machine->name) == 0)
            return &sample_codes[i];
    }
    return NULL;
}

bool sample_has_code(const keel_machine *machine)
{
    return code_for(machine) != NULL;
}

static void add_code(keel_image_writer *writer, const keel_machine *machine, keel_addr address)
{
    static const keel_import imports[] = {{"datum", ""}, {"twice", "(i64) -> i64"}};
    static const keel_section sections[] = {{SIDE_TAG, 3, (const uint8_t *)"abc"},
                                            {SIDE_TAG + 1, 2, (const uint8_t *)"de"}};
    const sample_code *sample = code_for(machine);
    uint8_t bytes[sizeof sample->bytes];
    memcpy(bytes, sample->bytes, sizeof bytes);
    for (size_t i = 0; i < KEEL_COUNT(sample->words) && sample->words[i]; i++)
        keel_write(bytes + 4 * i, 4, machine->byte_order, sample->words[i]);
    keel_object code = {
        .machine = machine,
        .features = sample->features,
        .alignment = 64,
        .bytes = bytes,
        .size = sample->size,
        .relocs = sample->relocs,
        .reloc_count = sample->reloc_count,
        .imports = imports,
        .import_count = KEEL_COUNT(imports),
        .sections = sections,
        .section_count = KEEL_COUNT(sections),
    };
    keel_image_add_object(writer, "code", &code, address);
}

static void add_ir(keel_image_writer *writer, const keel_machine *machine, keel_addr address)
{
    keel_object ir = {.machine = machine,
                      .interpreted = true,
                      .alignment = 8,
                      .bytes = (const uint8_t *)"IR",
                      .size = 2,
                      .imports = &(keel_import){"datum", ""},
                      .import_count = 1,
                      .sections = &(keel_section){SIDE_TAG, 1, (const uint8_t *)"f"},
                      .section_count = 1};
    keel_image_add_object(writer, "ir", &ir, address);
}

static void add_regions(keel_image_writer *writer, const keel_machine *machine, keel_addr base)
{
    size_t w = machine->word_size;
    const keel_addr values[STATE_WORDS] = {
        [STATE_SELF] = base,
        [STATE_TEXT_INTERIOR] = base + TEXT_AT + 7,
        [STATE_TEXT_END] = base + TEXT_AT + sizeof SAMPLE_TEXT,
        [STATE_CODE] = sample_has_code(machine) ? base + CODE_AT : 0,
        [STATE_IR] = base + IR_AT,
        [STATE_FUNCTION] = (uintptr_t)twice,
        [STATE_NUMBER] = SAMPLE_NUMBER,
        [STATE_TABLE] = base + TABLE_AT,
    };
    uint8_t state[sizeof values];
    for (size_t i = 0; i < STATE_WORDS; i++)
        keel_write(state + i * w, w, machine->byte_order, values[i]);
    const size_t slots[] = {STATE_TABLE * w,        STATE_SELF * w,     STATE_NULL * w,
                            STATE_IR * w,           STATE_TEXT_END * w, STATE_CODE * w,
                            STATE_TEXT_INTERIOR * w};
    const keel_host_slot host_slots[] = {{STATE_FUNCTION * w, "twice", "( i64 )->i64"},
                                         {STATE_DATUM * w, "datum", NULL}};
    keel_image_add_region(writer, &(keel_region){.name = "state",
                                                 .kind = KEEL_REGION_MUTABLE,
                                                 .address = base,
                                                 .bytes = state,
                                                 .size = STATE_WORDS * w,
                                                 .slots = slots,
                                                 .slot_count = KEEL_COUNT(slots),
                                                 .host_slots = host_slots,
                                                 .host_slot_count = KEEL_COUNT(host_slots)});
    keel_image_add_region(writer, &(keel_region){.name = "text",
                                                 .address = base + TEXT_AT,
                                                 .bytes = SAMPLE_TEXT,
                                                 .size = sizeof SAMPLE_TEXT});
    keel_image_add_region(
        writer, &(keel_region){.name = "table",
                               .address = base + TABLE_AT,
                               .bytes = state,
                               .size = 2 * w,
                               .alignment = 128,
                               .slots = &(size_t){0},
                               .slot_count = 1,
                               .host_slots = &(keel_host_slot){w, "twice", "(i64) -> i64"},
                               .host_slot_count = 1});
}

void sample_add(keel_image_writer *writer, const keel_machine *machine, keel_addr base)
{
    static uint8_t block[SAMPLE_BLOCK_SIZE];
    memcpy(block + SAMPLE_BLOCK_TEXT, SAMPLE_TEXT, sizeof SAMPLE_TEXT);
    add_regions(writer, machine, base);
    add_ir(writer, machine, base + IR_AT);
    if (sample_has_code(machine))
        add_code(writer, machine, base + CODE_AT);
    keel_image_add_block(writer, "memory", block, sizeof block);
    keel_image_add_root(writer, "text", base + TEXT_AT);
    keel_image_add_root(writer, "state", base);
    keel_image_add_root(writer, "nothing", 0);
}

keel_status sample_save(const char *path, const keel_machine *machine, keel_addr base,
                        keel_error *error)
{
    keel_image_writer *writer = keel_image_writer_new(machine, SAMPLE_TAG, NULL, error);
    if (!writer)
        return KEEL_NO_MEMORY;
    sample_add(writer, machine, base);
    keel_status status = keel_image_save(writer, path, error);
    keel_image_writer_free(writer);
    return status;
}

keel_image_options sample_options(keel_space *space)
{
    static const keel_binding host[] = {{"twice", "(i64) -> i64", (void (*)(void))twice, 0},
                                        {"datum", NULL, NULL, SAMPLE_DATUM}};
    static const keel_binding mock[] = {{"twice", "(i64) -> i64", NULL, MOCK_TWICE},
                                        {"datum", NULL, NULL, SAMPLE_DATUM}};
    return (keel_image_options){.vm_tag = SAMPLE_TAG,
                                .bindings = space->machine == &mock_machine ? mock : host,
                                .binding_count = 2,
                                .space = space};
}

static keel_addr word(keel_space *space, keel_addr words, size_t index)
{
    uint32_t size = space->machine->word_size;
    return keel_read(space->view(space, words + index * size, size), size,
                     space->machine->byte_order);
}

static bool holds(keel_space *space, keel_addr address, const char *text)
{
    return memcmp(space->view(space, address, strlen(text)), text, strlen(text)) == 0;
}

static const char *code_fault(const keel_placement *code, keel_space *space, keel_addr function)
{
    REQUIRE(!code->interpreted && code->address % 64 == 0);
    REQUIRE(word(space, code->cells, 0) == SAMPLE_DATUM && word(space, code->cells, 1) == function);
    REQUIRE(code->section_count == 2 && code->sections[1].tag == SIDE_TAG + 1);
    REQUIRE(code->sections[0].size == 3 && memcmp(code->sections[0].bytes, "abc", 3) == 0);
    REQUIRE(code->sections[1].size == 2 && memcmp(code->sections[1].bytes, "de", 2) == 0);
    if (space->machine != &mock_machine) {
        REQUIRE(((int64_t(*)(int64_t))(uintptr_t)code->address)(20) == 42);
        return NULL;
    }
    REQUIRE(word(space, code->address, 0) == code->cells + 4);
    REQUIRE(word(space, code->address, 1) == code->cells - (code->address + 4));
    REQUIRE(word(space, code->address, 2) == code->address + 6);
    return NULL;
}

static const char *block_fault(const keel_image *image, keel_space *space)
{
    REQUIRE(keel_image_block_size(image, "memory") == SAMPLE_BLOCK_SIZE);
    keel_range memory = {.size = SAMPLE_BLOCK_SIZE + space->page_size};
    REQUIRE(space->map(space, memory.size, KEEL_ACCESS_WRITE, &memory.start, NULL) == KEEL_OK);
    keel_range aligned = {keel_align_up(memory.start, space->page_size), SAMPLE_BLOCK_SIZE};
    bool has_text = keel_image_map_block(image, "memory", aligned, NULL) == KEEL_OK &&
                    holds(space, aligned.start + SAMPLE_BLOCK_TEXT, SAMPLE_TEXT);
    space->unmap(space, memory.start, memory.size);
    REQUIRE(has_text);
    return NULL;
}

const char *sample_fault(const keel_image *image, keel_space *space)
{
    keel_addr function = space->machine == &mock_machine ? MOCK_TWICE : (uintptr_t)twice;
    keel_addr state = keel_image_root(image, "state");
    keel_addr text = keel_image_root(image, "text");
    keel_range range = keel_image_range(image);
    REQUIRE(keel_image_segment_of(image, state) == KEEL_SEGMENT_MUTABLE &&
            text - range.start < range.size);
    REQUIRE(keel_image_root(image, "nothing") == 0 && keel_image_root(image, "other") == 0);
    REQUIRE(holds(space, text, SAMPLE_TEXT));
    REQUIRE(word(space, state, STATE_SELF) == state);
    REQUIRE(word(space, state, STATE_NULL) == 0);
    REQUIRE(word(space, state, STATE_TEXT_INTERIOR) == text + 7);
    REQUIRE(word(space, state, STATE_TEXT_END) == text + sizeof SAMPLE_TEXT);
    REQUIRE(word(space, state, STATE_FUNCTION) == function);
    REQUIRE(word(space, state, STATE_DATUM) == SAMPLE_DATUM);
    REQUIRE(word(space, state, STATE_NUMBER) == SAMPLE_NUMBER);

    keel_addr table = word(space, state, STATE_TABLE);
    REQUIRE(table % 128 == 0 && word(space, table, 0) == state &&
            word(space, table, 1) == function);

    const keel_placement *ir = keel_image_object(image, 0);
    REQUIRE(ir->interpreted && ir->size == 2 && holds(space, ir->address, "IR"));
    REQUIRE(ir->address == word(space, state, STATE_IR));
    REQUIRE(word(space, ir->cells, 0) == SAMPLE_DATUM);
    REQUIRE(ir->section_count == 1 && ir->sections[0].bytes[0] == 'f');

    const keel_placement *code = keel_image_object(image, 1);
    REQUIRE(keel_image_object_count(image) == (sample_has_code(space->machine) ? 2 : 1));
    REQUIRE((code ? code->address : 0) == word(space, state, STATE_CODE));
    const char *fault = code ? code_fault(code, space, function) : NULL;
    return fault ? fault : block_fault(image, space);
}
