/* Any file, with its checksums made good, is refused or is safe to load, walk, save again, compact,
 * relocate and export. All that Keel makes from it is sound. Its code is never run. */
#include "contents.h"
#include "forge.h"
#include "guided/fuzzer.h"
#include "sample.h"
#include "scratch.h"

#include <keel/graph.h>
#include <keel/image_info.h>
#include <keel/inspect.h>
#include <keel/portable.h>
#include <keel/targets.h>
#include <keel/vm.h>

#include <stdlib.h>

enum {
    MOST_BINDINGS = 16,
    BLOCK_ROOM = 1 << 20,
    ELSEWHERE = 0x30000000,
};

/* An input, and a space and bindings in which it can load. */
typedef struct subject {
    uint8_t *bytes;
    size_t size;
    image_contents contents;
    keel_space space;
    keel_binding bindings[MOST_BINDINGS];
    keel_image_options options;
    keel_image_info *info; /* NULL if it does not pass every check */
} subject;

static void touch(const void *bytes, size_t size)
{
    volatile uint64_t sum = keel_image_checksum(bytes, size);
    (void)sum;
}

static void touch_range(keel_range range)
{
    touch((const void *)(uintptr_t)range.start, (size_t)range.size);
}

static void touch_node(void *image, const keel_node *node)
{
    REQUIRE(keel_image_segment_of(image, node->address) >= KEEL_SEGMENT_IMMUTABLE);
    touch(node->bytes, node->count);
}

static void keep_slot(void *last, void *slot)
{
    *(void **)last = slot;
}

/* Before the list of objects is asked for, since that checks the rows that these must survive. */
static void use_shelf(const keel_shelf *shelf)
{
    REQUIRE(shelf->find(shelf, shelf->machine_code.start + shelf->machine_code.size / 2) <=
            shelf->count);
    keel_placement placed;
    for (size_t i = 0; i < shelf->count && shelf->describe(shelf, i, &placed); i++) {
        touch_range((keel_range){placed.address, placed.size});
        for (uint32_t j = 0; j < placed.section_count; j++) {
            const keel_section section = shelf->section(shelf, i, j);
            touch(section.bytes, section.size);
        }
    }
}

static void use_names(const keel_image *image, const keel_image_info *info)
{
    for (size_t i = 0; i < info->root_count; i++)
        keel_image_root(image, info->roots[i]);
    for (size_t i = 0; i < info->block_count; i++) {
        uint8_t *memory = keel_vm_map(2 * (size_t)BLOCK_ROOM, KEEL_ACCESS_NONE, &last_error);
        REQUIRE(memory && keel_vm_protect(memory, BLOCK_ROOM, KEEL_ACCESS_WRITE, NULL) == KEEL_OK);
        REQUIRE(keel_image_map_block(image, info->blocks[i].name,
                                     (keel_range){(uintptr_t)memory, BLOCK_ROOM},
                                     &last_error) != KEEL_NOT_FOUND);
        keel_vm_unmap(memory, 2 * (size_t)BLOCK_ROOM);
    }
}

/* Whole, or as a child. False if that is refused. */
static bool save_again(const subject *s, const keel_image *image, bool as_child)
{
    const keel_machine *machine = s->space.machine;
    keel_image_writer *writer =
        keel_image_writer_new(machine, s->options.vm_tag, &modest_allocator, &last_error);
    REQUIRE(writer);
    if (as_child)
        keel_image_set_parent(writer, image);
    else
        keel_image_add_objects_of(writer, image);
    const bool saved = keel_image_save(writer, scratch_path(MADE_IMAGE), &last_error) == KEEL_OK;
    keel_image_writer_free(writer);
    if (saved)
        require_sound(MADE_IMAGE, machine);
    return saved;
}

static void use_as_parent(const subject *s, keel_image *image)
{
    void *slot = NULL;
    keel_image_each_slot(image, keep_slot, (void *)&slot);
    if (slot)
        memset(slot, 0, s->space.machine->word_size);
    if (!save_again(s, image, true))
        return;
    keel_image_options options = s->options;
    options.parent = image;
    keel_image *child = keel_image_load(scratch_path(MADE_IMAGE), &options, &last_error);
    REQUIRE(child || last_error.status != KEEL_MALFORMED);
    keel_image_unload(child);
}

static void use(const subject *s, keel_image *image)
{
    if (!image) {
        REQUIRE(last_error.status != KEEL_OK && *last_error.message);
        /* Only loading sees whether changes fit a parent, and reads the bindings' signatures. */
        REQUIRE(!s->info || last_error.status != KEEL_MALFORMED ||
                s->contents.sections[IMAGE_CHANGES].size > 0 ||
                strstr(last_error.message, "signature"));
        return;
    }
    for (keel_segment segment = KEEL_SEGMENT_CODE; segment <= KEEL_SEGMENT_MUTABLE; segment++)
        touch_range(keel_image_segment(image, segment));
    use_shelf(keel_image_shelf(image));
    keel_image_each_node(image, touch_node, image, &last_error);
    if (s->info)
        use_names(image, s->info);
    if (keel_image_relocated(image))
        use_as_parent(s, image);
    else
        save_again(s, image, false);
    keel_image_unload(image);
}

static void load_both_ways(subject *s)
{
    s->options =
        (keel_image_options){.vm_tag = image_string(&s->contents, s->contents.header.vm_tag),
                             .bindings = s->bindings,
                             .space = &s->space,
                             .allocator = &modest_allocator};
    if (keel_image_check(&s->contents, &s->space, s->options.vm_tag, NULL) != KEEL_OK)
        return;
    for (size_t i = 0; i < image_row_count(&s->contents, IMAGE_IMPORTS) && i < MOST_BINDINGS; i++) {
        const keel_import import = image_import_at(&s->contents, i);
        s->bindings[s->options.binding_count++] =
            (keel_binding){import.name, import.signature, NULL, 0x1000 + 16 * i};
    }
    keel_image_options options = s->options;
    if (s->contents.sections[IMAGE_PARENT].size > 0) {
        const keel_image_options parent = sample_options(&s->space);
        options.parent = keel_image_load(FIXTURES "/v1-mock32.img", &parent, NULL);
    }
    use(s, keel_image_load(scratch_path(INPUT), &options, &last_error));
    options.trusted = true;
    options.position = KEEL_IMAGE_RELOCATED;
    use(s, s->size % 16 == 0 ? keel_image_load(scratch_path(INPUT), &options, &last_error)
                             : keel_image_load_memory(s->bytes, s->size, &options, &last_error));
    keel_image_unload(options.parent);
}

static void convert(const subject *s)
{
    const keel_machine *machine = s->space.machine;
    const keel_allocator *memory = &modest_allocator;
    const char *input = scratch_path(INPUT);
    const char *made = scratch_path(MADE_IMAGE);
    if (keel_image_compact(input, made, machine, memory, &last_error) == KEEL_OK)
        require_sound(MADE_IMAGE, machine);
    if (keel_image_relocate(input, made, ELSEWHERE, machine, memory, &last_error) == KEEL_OK &&
        s->info)
        require_sound(MADE_IMAGE, machine);
    if (keel_image_export(input, scratch_path(MADE_TEXT), machine, memory, &last_error) == KEEL_OK)
        REQUIRE(s->info);
}

static void try_subject(subject *s)
{
    char name[KEEL_IMAGE_TARGET_SIZE];
    if (keel_image_target(scratch_path(INPUT), name, &last_error) != KEEL_OK) {
        REQUIRE(!keel_image_load_memory(s->bytes, s->size, NULL, &last_error));
        return;
    }
    const keel_target *target = keel_target_named(name);
    const keel_machine *machine = target ? keel_target_describe(target).machine : &mock_machine;
    s->space = low_space(machine, UINT64_MAX);
    s->info = keel_image_inspect(scratch_path(INPUT), machine, &modest_allocator, &last_error);
    if (keel_image_parse(s->bytes, s->size, &s->contents, NULL) == KEEL_OK)
        load_both_ways(s);
    convert(s);
    keel_image_info_free(s->info);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    subject s = {.bytes = malloc(size + 1), .size = size};
    REQUIRE(s.bytes);
    memcpy(s.bytes, data, size);
    reseal(s.bytes, size);
    write_input(s.bytes, size);
    try_subject(&s);
    free(s.bytes);
    return 0;
}
