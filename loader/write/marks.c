/* The pages of a walk's marks, and the ranks of the nodes that are shared. */
#include "marks.h"

mark_group *keel_marks_add_page(keel_image_writer *writer, writer_marks *marks, uint64_t word)
{
    const size_t page_size = MARK_GROUPS * sizeof(mark_group);
    if (!marks_page(marks, word) &&
        (!keel_writer_append(writer, &marks->directories, NULL, sizeof(mark_directory)) ||
         !table_put(writer, &marks->stretches, marks_key(word), marks->directories.size)))
        return NULL;
    if (!keel_writer_append(writer, &marks->groups, NULL, page_size))
        return NULL;
    *marks_page(marks, word) = (uint32_t)(marks->groups.size / page_size);
    return marks_group(marks, word);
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

uint32_t *keel_marks_place(writer_marks *marks, uint64_t word)
{
    const mark_group *group = marks_group(marks, word);
    if (!group || !keel_has_bit(group->shared, word % 64))
        return NULL;
    return &marks->places[group->rank + keel_count_bits(group->shared & (KEEL_BIT(word % 64) - 1))];
}

void keel_marks_free(const keel_allocator *allocator, writer_marks *marks)
{
    table_free(allocator, &marks->stretches);
    keel_image_buffer_free(allocator, &marks->directories);
    keel_image_buffer_free(allocator, &marks->groups);
    keel_release(allocator, marks->places);
}
