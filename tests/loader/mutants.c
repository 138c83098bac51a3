/* Randomly damaged images, most of them with good checksums, are refused or are safe to use.
 * KEEL_MUTANTS="FIRST COUNT" chooses other seeds; run that under AddressSanitizer. */
#include "emulator.h"
#include "forge.h"
#include "support.h"

#include <keel/graph.h>
#include <keel/vm.h>

#include <stdio.h>
#include <stdlib.h>

LOADER_SUITE(mutants);

enum {
    MOST_GROWTH = 64,
    /* An emulator takes seconds and gigabytes to reserve what a kernel does at once. */
    MOST_EMULATED_SPAN = 1 << 26,
};

/* A good image, and how to load it. */
typedef struct original {
    file_bytes file;
    keel_image_options options;
} original;

static uint64_t state;

static size_t below(size_t limit)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)((state >> 33) % limit);
}

static bool describe(void *self, keel_addr value, keel_node *node)
{
    (void)self;
    node->kind = value & 2 ? 1 : 0;
    node->count = node->kind;
    return true;
}

/* The sample with a few nodes, and with its mutable segment apart. */
static void save_parent(void)
{
    static const keel_tag tags[] = {
        {1, 0, KEEL_TAG_SIGNED}, {7, 1, KEEL_TAG_POINTER}, {7, 3, KEEL_TAG_POINTER}};
    static const keel_node_kind kinds[] = {{"pair", "value value", KEEL_NODE_MUTABLE, {0}},
                                           {"vector", "header value*", KEEL_NODE_IMMUTABLE, {0}}};
    _Alignas(8) static uintptr_t heap[6];
    const uintptr_t pair = (uintptr_t)heap + 1;
    memcpy(heap, (uintptr_t[]){84, (uintptr_t)&heap[2] + 1, pair, (uintptr_t)&heap[4] + 3, 1, pair},
           sizeof heap);
    const keel_graph graph = {.model = {tags, KEEL_COUNT(tags), kinds, KEEL_COUNT(kinds), 0},
                              .describe = describe};
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), SAMPLE_TAG, NULL, NULL);
    sample_add(writer, keel_host_machine(), BASE);
    keel_image_set_mutable_address(writer, keel_host_machine()->image_area.start + 0x1000000);
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "pair", pair);
    keel_image_add_value(writer, "number", 6);
    save(writer);
}

static void save_child(const keel_image *parent)
{
    uintptr_t *words = pointer(keel_image_root(parent, "state"));
    words[STATE_NULL] = BASE;
    words[STATE_NUMBER]++;
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), SAMPLE_TAG, NULL, NULL);
    keel_image_set_parent(writer, parent);
    keel_image_add_region(writer, &(keel_region){.address = BASE,
                                                 .bytes = &words,
                                                 .size = sizeof words,
                                                 .slots = &(size_t){0},
                                                 .slot_count = 1});
    keel_image_add_root(writer, "text", (uintptr_t)words);
    remove(IMAGE);
    save(writer);
}

static void note_node(void *self, const keel_node *node)
{
    keel_node **next = self;
    *(*next)++ = *node;
}

Test(mutants, undamaged_child_shows_a_collector_the_nodes_of_its_parent)
{
    save_parent();
    keel_image_options options = sample_options(keel_host_space());
    options.position = KEEL_IMAGE_RELOCATED;
    options.parent = load(&options);
    save_child(options.parent);
    keel_image *child = load(&options);
    keel_node nodes[8];
    keel_node *next = nodes;
    cr_assert(keel_image_each_node(child, note_node, &next, NULL) == KEEL_OK && next == nodes + 3);
    const uintptr_t *first = nodes[1].bytes;
    const uintptr_t *second = nodes[2].bytes;
    cr_assert(nodes[0].kind == 1 && nodes[0].count == 1 && nodes[1].kind == 0 &&
              nodes[2].kind == 0);
    cr_assert_eq(nodes[1].address + 1, keel_image_root(child, "pair"));
    cr_assert(first[0] == 84 && first[1] == nodes[2].address + 1 &&
              second[1] == nodes[0].address + 3);
    keel_image_unload(child);
    keel_image_unload(options.parent);
}

static uint64_t strange_word(const file_bytes *file, uint64_t old)
{
    const uint64_t power = KEEL_BIT(below(64));
    const uint64_t values[] = {
        below(8),    below(file->size),   power,
        power - 1,   0 - power,           old + power,
        old - power, old + below(17) - 8, get_word(file->bytes, below(file->size / 8) * 8)};
    return values[below(KEEL_COUNT(values))];
}

/* Anywhere in the header and the directory, or in a section, each as likely as another. */
static size_t choose_offset(const file_bytes *good)
{
    size_t count = (size_t)get_word(good->bytes, HEADER(section_count));
    if (below(3) == 0)
        return below(sizeof(image_header) + count * sizeof(image_entry));
    image_entry entry;
    image_copy_record(&entry, good->bytes + sizeof(image_header) + below(count) * sizeof entry,
                      sizeof entry);
    return (size_t)entry.offset + below((size_t)entry.size);
}

static void mutate_once(const file_bytes *good, file_bytes *mutant)
{
    size_t at = choose_offset(good);
    size_t count = (size_t)get_word(good->bytes, HEADER(section_count));
    uint8_t *entry = mutant->bytes + sizeof(image_header) + below(count) * sizeof(image_entry);
    switch (below(12)) {
    case 0:
        mutant->size = below(2) ? at : good->size + below(MOST_GROWTH);
        put_word(mutant->bytes, HEADER(file_size), mutant->size);
        break;
    case 1:
        memcpy(entry, keel_image_sections[below(IMAGE_SECTION_COUNT)].tag, IMAGE_TAG_SIZE);
        break;
    case 2:
        /* The section is then unknown and optional, which is to say missing. */
        put_word(entry, offsetof(image_entry, tag), '?');
        put_word(entry, offsetof(image_entry, flags), 0);
        break;
    case 3:
    case 4:
    case 5:
        mutant->bytes[at] = (uint8_t)below(256);
        break;
    default:
        at -= at % 8;
        put_word(mutant->bytes, at, strange_word(good, get_word(mutant->bytes, at)));
    }
}

/* In a block of just its size, so that a sanitizer sees a read past its end. */
static file_bytes mutate(const file_bytes *good)
{
    file_bytes mutant = {memcpy(calloc(good->size + MOST_GROWTH, 1), good->bytes, good->size),
                         good->size};
    for (size_t i = 1 + below(3); i > 0; i--)
        mutate_once(good, &mutant);
    if (below(16) > 0)
        reseal(mutant.bytes, mutant.size);
    if (user_emulator() && get_word(mutant.bytes, HEADER(span)) > MOST_EMULATED_SPAN)
        mutant.size = 0;
    mutant.bytes = realloc(mutant.bytes, mutant.size + (mutant.size == 0));
    return mutant;
}

static void rewrite_slot(void *self, void *slot)
{
    (void)self;
    *(volatile uint8_t *)slot ^= 0;
}

static void check_node(void *image, const keel_node *node)
{
    keel_addr end = node->address + node->count - (node->count > 0);
    if (node->count > 0 && keel_image_segment_of(image, end) == KEEL_SEGMENT_NONE)
        abort();
}

static void use(keel_image *image, keel_range memory)
{
    read_all_of(image, memory);
    keel_image_each_slot(image, rewrite_slot, NULL);
    keel_image_each_node(image, check_node, image, NULL);
}

static bool try_mutant(const original *from, keel_range memory, unsigned long long seed)
{
    file_bytes mutant = mutate(&from->file);
    keel_image_options options = from->options;
    options.position = (keel_image_position)below(3);
    options.trusted = below(2);
    if (below(8) == 0)
        options.mutable_address = options.space->machine->image_area.start + 0x2000000;
    bool from_file = below(4) == 0;
    if (from_file)
        write_file(IMAGE, mutant.bytes, mutant.size);
    keel_error error = {0};
    keel_image *image = from_file
                            ? keel_image_load(IMAGE, &options, &error)
                            : keel_image_load_memory(mutant.bytes, mutant.size, &options, &error);
    free(mutant.bytes);
    if ((image != NULL) != (error.status == KEEL_OK))
        cr_assert(false, "seed %llu: the result and the error disagree", seed);
    if (image)
        use(image, memory);
    keel_image_unload(image);
    return error.status == KEEL_OK;
}

Test(mutants, are_refused_or_safe_and_leave_nothing_behind)
{
    unsigned long long first = 1;
    unsigned long long count = user_emulator() ? 3000 : 30000;
    char *chosen = getenv("KEEL_MUTANTS");
    if (chosen) {
        first = strtoull(chosen, &chosen, 10);
        count = strtoull(chosen, NULL, 10);
    }
    original originals[3] = {{.options = sample_options(mock_space())},
                             {.options = sample_options(keel_host_space())},
                             {.options = sample_options(keel_host_space())}};
    save_sample(&mock_machine);
    originals[0].file = read_file(IMAGE);
    save_parent();
    originals[1].file = read_file(IMAGE);
    keel_image_options elsewhere = originals[1].options;
    elsewhere.position = KEEL_IMAGE_RELOCATED;
    keel_image *parent =
        keel_image_load_memory(originals[1].file.bytes, originals[1].file.size, &elsewhere, NULL);
    cr_assert(parent);
    save_child(parent);
    originals[2].file = read_file(IMAGE);
    originals[2].options.parent = parent;

    const keel_range memory = guarded_block_memory();
    size_t loaded[KEEL_COUNT(originals)] = {0};
    for (unsigned long long seed = first; seed < first + count; seed++) {
        state = keel_image_checksum(&seed, sizeof seed);
        loaded[seed % 3] += try_mutant(&originals[seed % 3], memory, seed);
    }
    for (size_t i = 0; i < KEEL_COUNT(originals); i++) {
        cr_assert(count < 1000 || (loaded[i] > count / 60 && loaded[i] < count / 6), "%zu loaded",
                  loaded[i]);
        free(originals[i].file.bytes);
    }
    keel_image_unload(parent);
    assert_nothing_left(originals[0].options.space);
    assert_nothing_left(keel_host_space());
}
