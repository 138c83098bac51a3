/* Changes one section of an image at a time, so that most inputs keep a frame that holds together.
 */
#include "forge.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

enum {
    MOST_GROWTH = 128
};

typedef struct mutant {
    uint8_t *bytes;
    size_t size;
    size_t room;
    size_t directory_end;
    uint32_t choices;
} mutant;

static size_t choose(mutant *m, size_t count)
{
    m->choices = m->choices * 1664525U + 1013904223U;
    return (m->choices >> 8) % count;
}

/* Tables are rows of words, in which a value that is nearly right finds most. */
static void nudge_word(mutant *m, size_t start, size_t size)
{
    const size_t at = start + 8 * choose(m, size / 8);
    const uint64_t word = get_word(m->bytes, at);
    const uint64_t values[] = {word + 1,
                               word - 1,
                               word + 8,
                               word - 8,
                               0,
                               2 * word,
                               UINT64_MAX,
                               word ^ KEEL_BIT(choose(m, 64)),
                               get_word(m->bytes, start + 8 * choose(m, size / 8))};
    put_word(m->bytes, at, values[choose(m, KEEL_COUNT(values))]);
}

/* It moves to the end of the file and of the directory, so that the others stay where they are. */
static void resize_section(mutant *m, size_t row, image_entry entry)
{
    const size_t start = (size_t)keel_align_up(m->size, 8);
    if (!image_within(start, entry.size + MOST_GROWTH, m->room))
        return;
    memset(m->bytes + m->size, 0, start - m->size);
    memcpy(m->bytes + start, m->bytes + entry.offset, (size_t)entry.size);
    memset(m->bytes + entry.offset, 0, (size_t)entry.size);
    entry.offset = start;
    entry.size =
        LLVMFuzzerMutate(m->bytes + start, (size_t)entry.size, (size_t)entry.size + MOST_GROWTH);
    const size_t last = m->directory_end - sizeof entry;
    memmove(m->bytes + row, m->bytes + row + sizeof entry, last - row);
    image_copy_record(m->bytes + last, &entry, sizeof entry);
    m->size = start + (size_t)entry.size;
    put_word(m->bytes, HEADER(file_size), m->size);
}

static void change_section(mutant *m, size_t row)
{
    image_entry entry;
    image_copy_record(&entry, m->bytes + row, sizeof entry);
    const size_t way = choose(m, 8);
    if (entry.size == 0 || entry.offset < m->directory_end ||
        !image_within(entry.offset, entry.size, m->size))
        nudge_word(m, row, sizeof entry);
    else if (way == 0)
        resize_section(m, row, entry);
    else if (way < 4 || entry.size < 8)
        LLVMFuzzerMutate(m->bytes + entry.offset, (size_t)entry.size, (size_t)entry.size);
    else
        nudge_word(m, (size_t)entry.offset, (size_t)entry.size);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    mutant m = {.bytes = data, .size = size, .room = room, .choices = seed};
    const uint64_t count = size < sizeof(image_header) ? 0 : get_word(data, HEADER(section_count));
    const size_t way = choose(&m, 16);
    if (way == 0 || count == 0 || count > (size - sizeof(image_header)) / sizeof(image_entry))
        return LLVMFuzzerMutate(data, size, room);
    m.directory_end = sizeof(image_header) + (size_t)count * sizeof(image_entry);
    if (way < 3)
        nudge_word(&m, 0, m.directory_end);
    else
        change_section(&m, sizeof(image_header) + choose(&m, (size_t)count) * sizeof(image_entry));
    return m.size;
}
