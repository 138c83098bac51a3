/* The pages of a walk's marks, and the ranks of the nodes that are shared. */
#include "marks.h"

bool keel_marks_add_page(keel_image_writer *writer, writer_marks *marks, uint64_t page)
{
    if (!keel_writer_append(writer, &marks->groups, NULL, MARK_GROUPS * sizeof(mark_group)))
        return false;
    marks->last_end = marks->groups.size;
    return table_put(writer, &marks->pages, page, marks->last_end);
}

bool keel_marks_rank(keel_image_writer *writer, writer_marks *marks)
{
    mark_group *groups = (mark_group *)(void *)marks->groups.bytes;
    uint64_t rank = 0;
    for (size_t i = 0; i < marks->groups.size / sizeof *groups; i++) {
        groups[i].rank = rank;
        if (groups[i].shared != 0)
            rank += keel_count_bits(groups[i].shared);
    }
    marks->places = keel_allocate(writer->allocator, marks->shared_count * sizeof *marks->places);
    return marks->places || keel_writer_out_of_memory(writer);
}

uint32_t *keel_marks_place(const writer_marks *marks, uint64_t word)
{
    size_t end = (size_t)table_get(&marks->pages, word / MARK_PAGE_WORDS + 1);
    if (end == 0)
        return NULL;
    const mark_group *group = (const mark_group *)(const void *)(marks->groups.bytes + end) -
                              MARK_GROUPS + word / 64 % MARK_GROUPS;
    if (!keel_has_bit(group->shared, word % 64))
        return NULL;
    return &marks->places[group->rank + keel_count_bits(group->shared & (KEEL_BIT(word % 64) - 1))];
}

void keel_marks_free(const keel_allocator *allocator, writer_marks *marks)
{
    keel_release(allocator, marks->pages.entries);
    keel_release(allocator, marks->groups.bytes);
    keel_release(allocator, marks->places);
}
