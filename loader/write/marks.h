/* Which nodes a walk has met, at two bits for each word of the pages that it touches.
 *
 * The first pointer to a node gets the node's place at once. Only a node that is met again needs
 * its place remembered, and those places are kept in one array, in the order of their bits. */
#ifndef KEEL_LOADER_MARKS_H
#define KEEL_LOADER_MARKS_H

#include "table.h"

enum {
    MARK_GROUPS = 8, /* in a page of marks */
    MARK_PAGE_WORDS = 64 * MARK_GROUPS,
    MARK_DIRECTORY_PAGES = 256,
};

typedef struct mark_group {
    union {
        uint64_t met;
        uint64_t rank; /* after the walk: how many shared nodes the groups before have */
    };
    uint64_t shared;
} mark_group;

/* The pages of one stretch of memory: where each is among them all, from 1, or 0 for none. With
 * these between the hash table and the pages, only the last step waits for memory. */
typedef struct mark_directory {
    uint32_t pages[MARK_DIRECTORY_PAGES];
} mark_directory;

typedef struct writer_marks {
    writer_table stretches; /* the key of each, to where its directory ends */
    image_buffer directories;
    image_buffer groups;
    uint64_t last_key; /* that was found last, and its value */
    size_t last_end;
    size_t shared_count;
    uint32_t *places; /* of the shared nodes, by rank */
} writer_marks;

KEEL_INLINE uint64_t marks_key(uint64_t word)
{
    return word / MARK_PAGE_WORDS / MARK_DIRECTORY_PAGES + 1;
}

/* The entry for the page of this word of memory. NULL if it has no directory. */
KEEL_INLINE uint32_t *marks_page(writer_marks *marks, uint64_t word)
{
    if (marks_key(word) != marks->last_key) {
        size_t end = (size_t)table_get(&marks->stretches, marks_key(word));
        if (end == 0)
            return NULL;
        marks->last_key = marks_key(word);
        marks->last_end = end;
    }
    mark_directory *end = (mark_directory *)(void *)(marks->directories.bytes + marks->last_end);
    return &end[-1].pages[word / MARK_PAGE_WORDS % MARK_DIRECTORY_PAGES];
}

/* The group of the node that starts at this word. NULL if its page has no marks. */
KEEL_INLINE mark_group *marks_group(writer_marks *marks, uint64_t word)
{
    const uint32_t *page = marks_page(marks, word);
    if (!page || *page == 0)
        return NULL;
    mark_group *groups = (mark_group *)(void *)marks->groups.bytes;
    return &groups[(size_t)(*page - 1) * MARK_GROUPS + (size_t)(word / 64 % MARK_GROUPS)];
}

/* The same, after adding that page. NULL on failure. */
mark_group *keel_marks_add_page(keel_image_writer *writer, writer_marks *marks, uint64_t word);

/* Marks a node as met, and returns its group. NULL on failure. */
KEEL_INLINE mark_group *marks_meet(keel_image_writer *writer, writer_marks *marks, uint64_t word,
                                   bool *is_new)
{
    mark_group *group = marks_group(marks, word);
    if (!group)
        group = keel_marks_add_page(writer, marks, word);
    if (!group)
        return NULL;
    *is_new = !keel_has_bit(group->met, word % 64);
    group->met |= KEEL_BIT(word % 64);
    return group;
}

static inline void marks_share(writer_marks *marks, mark_group *group, uint64_t word)
{
    marks->shared_count += !keel_has_bit(group->shared, word % 64);
    group->shared |= KEEL_BIT(word % 64);
}

/* Ends the walk, and makes room for the places. */
bool keel_marks_rank(keel_image_writer *writer, writer_marks *marks);

/* After that, where a node's place is kept. NULL if it is not shared. */
uint32_t *keel_marks_place(writer_marks *marks, uint64_t word);

void keel_marks_free(const keel_allocator *allocator, writer_marks *marks);

#endif
