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
};

typedef struct mark_group {
    union {
        uint64_t met;
        uint64_t rank; /* after the walk: how many shared nodes the groups before have */
    };
    uint64_t shared;
} mark_group;

typedef struct writer_marks {
    writer_table pages; /* the number of a page, plus one, to where its groups end */
    writer_buffer groups;
    uint64_t last_page; /* the key that was found last, and its value */
    size_t last_end;
    size_t shared_count;
    uint32_t *places; /* of the shared nodes, by rank */
} writer_marks;

/* The group of the node that starts at this word of memory. NULL if its page has no marks. */
KEEL_INLINE mark_group *marks_group(writer_marks *marks, uint64_t word)
{
    uint64_t page = word / MARK_PAGE_WORDS + 1;
    if (page != marks->last_page) {
        size_t end = (size_t)table_get(&marks->pages, page);
        if (end == 0)
            return NULL;
        marks->last_page = page;
        marks->last_end = end;
    }
    mark_group *end = (mark_group *)(void *)(marks->groups.bytes + marks->last_end);
    return end - MARK_GROUPS + word / 64 % MARK_GROUPS;
}

/* The same, after adding that page. NULL on failure. */
mark_group *keel_marks_add_page(keel_image_writer *writer, writer_marks *marks, uint64_t word);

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
