/* Child images: each stands on one parent, and replaces words of its ancestors' mutable segments.
 */
#include "loaded.h"

#include <inttypes.h>

/* Changes are whole words, and a segment may end within its last. */
static size_t changeable_size(const image_contents *contents)
{
    return (size_t)keel_align_up(contents->sections[IMAGE_MUTABLE].size,
                                 contents->header.word_size);
}

/* Where a change is in the mutable segment of `owner`. False if it is not there. */
static bool find_change(const keel_image *owner, const image_change *change, size_t *offset)
{
    uint64_t distance = change->address - owner->contents.sections[IMAGE_MUTABLE].address;
    *offset = (size_t)distance;
    return image_within(distance, change->size, changeable_size(&owner->contents));
}

/* The bytes that it replaces in `ancestor` or one of its own, or NULL. */
static uint8_t *target_of(const keel_image *ancestor, const image_change *change)
{
    for (size_t offset; ancestor; ancestor = ancestor->parent) {
        if (find_change(ancestor, change, &offset))
            return ancestor->segments[SEGMENT_MUTABLE].bytes + offset;
    }
    return NULL;
}

static keel_status check_identity(const image_contents *contents, const keel_image *parent,
                                  keel_error *error)
{
    if (image_row_count(contents, IMAGE_PARENT) == 0)
        return parent ? keel_fail(error, KEEL_INVALID, "it is not a child, and was given a parent")
                      : KEEL_OK;
    image_parent wanted;
    IMAGE_READ_ROW(contents, IMAGE_PARENT, 0, &wanted);
    if (!parent)
        return keel_fail(error, KEEL_NOT_FOUND,
                         "it is a child of the image %016" PRIx64 ", and was given no parent",
                         wanted.checksum);
    if (parent->contents.header.checksum != wanted.checksum)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "wrong parent: it is a child of the image %016" PRIx64
                         ", and was given %016" PRIx64,
                         wanted.checksum, parent->contents.header.checksum);
    if (parent->child)
        return keel_fail(error, KEEL_INVALID, "its parent has a child loaded already");
    return KEEL_OK;
}

keel_status keel_image_check_parent(const keel_image *image, const keel_image *parent,
                                    keel_error *error)
{
    const image_contents *contents = &image->contents;
    keel_status status = check_identity(contents, parent, error);
    for (size_t i = 0; i < image_row_count(contents, IMAGE_CHANGES) && status == KEEL_OK; i++) {
        image_change change;
        IMAGE_READ_ROW(contents, IMAGE_CHANGES, i, &change);
        if (!target_of(parent, &change))
            status = keel_fail(
                error, KEEL_MALFORMED,
                "section \"changes\", row %zu: it is in no ancestor's mutable segment", i);
    }
    return status;
}

/* Exchanges `replaced` with what the ancestors hold, which both makes and undoes the changes. */
static void exchange(const keel_image *image)
{
    uint8_t *held = image->replaced;
    for (size_t i = 0; i < image_row_count(&image->contents, IMAGE_CHANGES); i++) {
        image_change change;
        IMAGE_READ_ROW(&image->contents, IMAGE_CHANGES, i, &change);
        uint8_t *target = target_of(image->parent, &change);
        for (const uint8_t *end = held + change.size; held < end; held++, target++) {
            uint8_t byte = *target;
            *target = *held;
            *held = byte;
        }
    }
}

/* The new words, for where everything is now. NULL when memory runs out. */
static uint8_t *changed_words(const keel_image *image, const keel_allocator *allocator)
{
    const image_section *saved = &image->contents.sections[IMAGE_CHANGED_WORDS];
    const image_moves moves = image_moves_of(image);
    uint8_t *words = keel_allocate(allocator, saved->size);
    if (words && saved->size > 0)
        keel_image_copy_moved(&moves, &image->contents.sections[IMAGE_CHANGED_POINTERS], words,
                              saved->bytes, 0, saved->size);
    return words;
}

keel_status keel_image_join_parent(keel_image *image, keel_image *parent, keel_error *error)
{
    image->replaced = changed_words(image, image->allocator);
    if (!image->replaced)
        return image_out_of_memory(error);
    image->parent = parent;
    parent->child = image;
    exchange(image);
    return KEEL_OK;
}

void keel_image_leave_parent(keel_image *image)
{
    exchange(image);
    image->parent->child = NULL;
    keel_release(image->allocator, image->replaced);
}

static bool replay_changes(const keel_image *image, const keel_image *ancestor,
                           const keel_allocator *allocator, uint8_t *words)
{
    uint8_t *changed = changed_words(image, allocator);
    if (!changed)
        return false;
    for (size_t i = 0, from = 0, to; i < image_row_count(&image->contents, IMAGE_CHANGES); i++) {
        image_change change;
        IMAGE_READ_ROW(&image->contents, IMAGE_CHANGES, i, &change);
        if (find_change(ancestor, &change, &to))
            memcpy(words + to, changed + from, (size_t)change.size);
        from += (size_t)change.size;
    }
    keel_release(allocator, changed);
    return true;
}

uint8_t *keel_image_replay(const keel_image *image, const keel_image *ancestor,
                           const keel_allocator *allocator)
{
    const image_contents *contents = &ancestor->contents;
    const image_section *saved = &contents->sections[IMAGE_MUTABLE];
    const image_moves moves = image_moves_of(ancestor);
    uint8_t *words = keel_allocate(allocator, changeable_size(contents));
    if (!words)
        return NULL;
    keel_image_copy_moved(&moves, &contents->sections[IMAGE_MUTABLE_POINTERS], words, saved->bytes,
                          0, saved->size);
    keel_image_fill_host_slots(contents, SEGMENT_MUTABLE, words,
                               ancestor->segments[SEGMENT_IO].bytes);
    for (const keel_image *done = ancestor; done != image; done = done->child) {
        if (!replay_changes(done->child, ancestor, allocator, words)) {
            keel_release(allocator, words);
            return NULL;
        }
    }
    return words;
}
