/* A child holds what changed, and loads only on its own parent. */
#include "chain.h"

#include <stdio.h>
#include <stdlib.h>

LOADER_SUITE(family);

#define PARENT "parent.img"

static const chain base = {KEEL_REGION_MUTABLE, 50000, 2};

enum {
    TO_CHILD = 1000, /* slots of the chain */
    CLEARED = 1002,
    NUMBER = 30001,
};

static keel_image *load_parent(keel_image_position position)
{
    keel_image *parent = keel_image_load(PARENT, &(keel_image_options){.position = position}, NULL);
    cr_assert(parent);
    return parent;
}

/* The child has a word that points into the chain, and a slot of the chain points to that. */
static void save_family(void)
{
    keel_image_writer *writer = chain_writer(base);
    keel_image_add_root(writer, "hidden", BASE);
    keel_image_add_block(writer, "block", "bytes", 5);
    cr_assert_eq(keel_image_save(writer, PARENT, NULL), KEEL_OK);
    keel_image_writer_free(writer);

    keel_image *parent = load_parent(KEEL_IMAGE_RELOCATED);
    uintptr_t *words = chain_check(parent, base);
    uintptr_t cell = (uintptr_t)&words[7];
    words[TO_CHILD] = (uintptr_t)&cell;
    words[CLEARED] = 0;
    words[NUMBER] = 42;
    writer = new_writer(keel_host_machine());
    keel_image_add_root(writer, "hidden", 0);
    keel_image_set_parent(writer, parent);
    keel_image_add_region(writer, &(keel_region){.kind = KEEL_REGION_MUTABLE,
                                                 .address = (uintptr_t)&cell,
                                                 .bytes = &cell,
                                                 .size = sizeof cell,
                                                 .slots = &(size_t){0},
                                                 .slot_count = 1});
    keel_image_add_root(writer, "cell", (uintptr_t)&cell);
    keel_image_add_root(writer, "middle", (uintptr_t)&words[NUMBER]);
    save(writer);
    keel_image_unload(parent);
}

static void check_family(const keel_image *child)
{
    const uintptr_t *words = pointer(keel_image_root(child, "chain"));
    const uintptr_t *cell = pointer(keel_image_root(child, "cell"));
    cr_assert(words[TO_CHILD] == (uintptr_t)cell && *cell == (uintptr_t)&words[7]);
    cr_assert(words[CLEARED] == 0 && words[NUMBER] == 42);
    cr_assert_eq(keel_image_root(child, "middle"), (uintptr_t)&words[NUMBER]);
    cr_assert_eq(keel_image_root(child, "hidden"), 0);
    cr_assert_eq(keel_image_block_size(child, "block"), 5);
    cr_assert_eq(keel_image_segment_of(child, (uintptr_t)words), KEEL_SEGMENT_MUTABLE);
}

Test(family, small_child_changes_its_parent_wherever_each_is_until_it_is_unloaded)
{
    save_family();
    file_bytes file = read_file(IMAGE);
    cr_assert_lt(file.size, 1000);
    free(file.bytes);
    for (int moved = 0; moved < 4; moved++) {
        keel_image *parent = load_parent(moved & 1 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED);
        keel_image *child = load(&(keel_image_options){
            .parent = parent, .position = moved & 2 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED});
        cr_assert_eq(keel_image_relocated(child), moved != 0);
        check_family(child);
        keel_image_unload(child);
        chain_check(parent, base);
        keel_image_unload(parent);
    }
}

Test(family, last_bytes_of_a_segment_that_ends_within_a_word_can_change)
{
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_region(
        writer,
        &(keel_region){.kind = KEEL_REGION_MUTABLE, .address = BASE, .bytes = "ab", .size = 3});
    keel_image_add_root(writer, "text", BASE);
    cr_assert_eq(keel_image_save(writer, PARENT, NULL), KEEL_OK);
    keel_image_writer_free(writer);

    /* Each turn saves a child of the one before. */
    keel_image *images[3] = {load_parent(KEEL_IMAGE_ANYWHERE)};
    char *text = pointer(keel_image_root(images[0], "text"));
    for (int i = 0; i < 2; i++) {
        text[i] += 'A' - 'a';
        writer = new_writer(keel_host_machine());
        keel_image_set_parent(writer, images[i]);
        cr_assert(i == 0 || remove(IMAGE) == 0);
        save(writer);
        text[i] -= 'A' - 'a';
        images[i + 1] = load(&(keel_image_options){.parent = images[i]});
    }
    cr_assert_str_eq(text, "AB");
    for (int i = 0; i < 3; i++)
        keel_image_unload(images[i]);
}

Test(family, parent_stays_until_its_child_goes)
{
    save_family();
    keel_image *parent = load_parent(KEEL_IMAGE_FIXED);
    keel_image *child = load(&(keel_image_options){.parent = parent});
    keel_image_unload(parent);
    check_family(child);
    keel_image_unload(child);
    assert_nothing_left(keel_host_space());
}

static void assert_child_refused(keel_image *parent, keel_status status, const char *text)
{
    keel_error error;
    cr_assert_null(keel_image_load(IMAGE, &(keel_image_options){.parent = parent}, &error));
    assert_error(error, status, text);
}

Test(family, missing_wrong_or_busy_parent_is_refused)
{
    save_family();
    assert_child_refused(NULL, KEEL_NOT_FOUND, "was given no parent");
    keel_image *parent = load_parent(KEEL_IMAGE_ANYWHERE);
    keel_image *child = load(&(keel_image_options){.parent = parent});
    assert_child_refused(parent, KEEL_INVALID, "has a child loaded already");
    keel_image_unload(child);
    keel_image_unload(parent);

    const chain other = {base.kind, base.words, 4};
    keel_image_writer *writer = chain_writer(other);
    cr_assert_eq(keel_image_save(writer, PARENT, NULL), KEEL_OK);
    parent = load_parent(KEEL_IMAGE_ANYWHERE);
    assert_child_refused(parent, KEEL_UNSUPPORTED, "wrong parent");
    chain_check(parent, other);
    save(writer);
    assert_child_refused(parent, KEEL_INVALID, "it is not a child");
    keel_image_unload(parent);
}

Test(family, failed_load_leaves_the_parent_as_it_was)
{
    save_family();
    keel_image *parent = load_parent(KEEL_IMAGE_RELOCATED);
    failing_allocator failing;
    const keel_image_options options = {.parent = parent, .allocator = &failing.allocator};
    keel_image *child = NULL;
    for (int request = 1; !child; request++) {
        chain_check(parent, base);
        failing_allocator_init(&failing, request);
        child = keel_image_load(IMAGE, &options, NULL);
        cr_assert(child ? failing.countdown > 0 && request > 3 : failing.live_blocks == 0);
    }
    keel_image_unload(child);
    cr_assert_eq(failing.live_blocks, 0);
    keel_image_unload(parent);
}

/* The fixture has one big-endian word, apart at 0x22000000, that points to the sample's text. It
 * points the sample's null slot at that word, and names the sample's state "old". */
Test(family, version_1_child_still_opens)
{
    keel_image_options options = sample_options(mock_space());
    for (int relocated = 0; relocated < 2; relocated++) {
        options.position = relocated ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED;
        options.parent = NULL;
        options.parent = keel_image_load(FIXTURES "/v1-mock32.img", &options, NULL);
        keel_image *child = keel_image_load(FIXTURES "/v1-mock32-child.img", &options, NULL);
        cr_assert(options.parent && child);
        const uint8_t *state = pointer(keel_image_root(child, "old"));
        keel_addr word = keel_read(state + sizeof(uint32_t) * STATE_NULL, 4, KEEL_BIG_ENDIAN);
        cr_assert_eq(word, keel_image_segment(child, KEEL_SEGMENT_MUTABLE).start);
        cr_assert_eq(word >> 16 == 0x2200, !relocated);
        cr_assert_eq(keel_read(pointer(word), 4, KEEL_BIG_ENDIAN), keel_image_root(child, "text"));
        keel_image_unload(child);
        keel_image_unload(options.parent);
    }
}
