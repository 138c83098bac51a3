/* Side tables that come from outside. An input is a list of changes to a real object's tables, and
 * the heap must refuse the result, or read it within its bounds as a plain search does. */
#include "guided/fuzzer.h"
#include "guided/insist.h"

#include "code/tables.h"

#include <keel/debug.h>
#include <keel/patch.h>
#include <keel/roots.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdlib.h>

static const char source[] = "import @collect(ref) -> ref\n"
                             "export func @outer keel (%r: ref, %p: ptr) -> (ref, i32) {\n"
                             "    slot &room: 5000 align 8\n"
                             "    store [&room], %p\n"
                             "    %x: i32 = load [%p] may_trap\n"
                             "    %w = patchable ref live 0\n"
                             "    %s = call @collect(%w)\n"
                             "    %y = patchable_call @inner(%x)\n"
                             "    ret %r, %y\n"
                             "}\n"
                             "export func @inner(%x: i32) -> i32 {\n"
                             "    %w = patchable word stopped 5\n"
                             "    %q = sdiv 100:i32, %x\n"
                             "    ret %q\n"
                             "}\n";

/* Sets a word of a table, which grows to hold it; or with the top bit of `table`, cuts it there. */
typedef struct change {
    uint8_t table;
    uint8_t place;
    uint8_t word[4];
} change;

static const keel_object *sound_object(void)
{
    static keel_text *text;
    const keel_text_options options = {
        .compiler = {.target = keel_target_host(), .tier = KEEL_TIER_FAST}};
    if (!text)
        text = keel_text_read(source, strlen(source), &options, NULL);
    INSIST(text != NULL);
    return text->object;
}

/* Each table has a block of exactly its size, so the sanitizer sees any read past it. */
static uint8_t *resize(keel_section *table, uint32_t size)
{
    uint8_t *bytes = calloc(size ? size : 1, 1);
    if (table->size)
        memcpy(bytes, table->bytes, size < table->size ? size : table->size);
    free((void *)(uintptr_t)table->bytes);
    table->bytes = bytes;
    table->size = size;
    return bytes;
}

static void apply(keel_section *tables, const change *c)
{
    keel_section *table = &tables[(c->table & 0x7f) % KEEL_TABLE_COUNT];
    const uint32_t at = 4U * (c->place % 64), end = (at + 4 + 7) / 8 * 8;
    if (c->table & 0x80)
        resize(table, c->place);
    else
        memcpy(resize(table, at + 4 > table->size ? end : table->size) + at, c->word, 4);
}

static const uint8_t *search(keel_section functions, uint32_t offset)
{
    for (size_t at = 0; at < functions.size; at += sizeof(uint32_t) * KEEL_FUNCTION_COLUMNS) {
        const uint8_t *row = functions.bytes + at;
        if (offset >= keel_column(row, KEEL_FUNCTION_OFFSET) &&
            offset - keel_column(row, KEEL_FUNCTION_OFFSET) < keel_column(row, KEEL_FUNCTION_SIZE))
            return row;
    }
    return NULL;
}

static void look_up(keel_heap *heap, const keel_code *code, keel_section functions, uint32_t offset)
{
    const keel_addr start = keel_code_start(code);
    const uint8_t *row = search(functions, offset);
    keel_function_info info;
    INSIST(keel_heap_lookup(heap, start + offset, &info) == (row != NULL));
    keel_code_trap_at(code, start + offset);
    if (!row)
        return;
    INSIST(info.address == start + keel_column(row, KEEL_FUNCTION_OFFSET));
    INSIST(info.header >= start && info.header + info.header_size <= info.address);
    INSIST(strlen(info.name) < UINT16_MAX && strlen(info.signature) < UINT16_MAX);
    uint8_t last;
    if (info.header_size)
        INSIST(!keel_code_read_header(code, info.address, info.header_size - 1, &last, 1, NULL));
}

static keel_addr keep_ref(keel_addr ref, void *user)
{
    (void)user;
    return ref;
}

static void adopt_and_read(const keel_placement *placement)
{
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, NULL);
    INSIST(!keel_debug_start(heap, &(keel_debug_options){KEEL_DEBUG_GDB, .source = "a"}, NULL));
    keel_error error = {0};
    keel_code *code = keel_heap_adopt(heap, placement, &error);
    INSIST(code || (error.status == KEEL_MALFORMED && error.message[0]));
    for (uint32_t i = 0; code && i < placement->size; i += 3)
        look_up(heap, code, placement->sections[KEEL_TABLE_FUNCTIONS], i);
    for (uint32_t i = 0; code && i < 8; i++) {
        uint64_t word;
        keel_code_read(code, (keel_site){i}, &word, NULL);
        keel_code_address(code, (keel_symbol){i});
    }
    if (code) {
        keel_code_find(code, "inner");
        keel_visit_code(code, keep_ref, NULL, NULL);
    }
    keel_heap_free(heap);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const keel_object *object = sound_object();
    keel_section tables[KEEL_TABLE_COUNT];
    for (keel_table i = 0; i < KEEL_TABLE_COUNT; i++) {
        const keel_section sound = keel_object_table(object, i);
        tables[i] = (keel_section){KEEL_TABLE_TAG(i), 0, NULL};
        if (sound.size)
            memcpy(resize(&tables[i], sound.size), sound.bytes, sound.size);
    }
    for (size_t at = 0; at + sizeof(change) <= size; at += sizeof(change))
        apply(tables, (const change *)(data + at));

    /* The code is never run. */
    uint8_t *bytes = memcpy(malloc(object->size), object->bytes, object->size);
    adopt_and_read(&(keel_placement){.address = (uintptr_t)bytes,
                                     .size = object->size,
                                     .section_count = KEEL_TABLE_COUNT,
                                     .sections = tables});
    free(bytes);
    for (keel_table i = 0; i < KEEL_TABLE_COUNT; i++)
        free((void *)(uintptr_t)tables[i].bytes);
    return 0;
}
