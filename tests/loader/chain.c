/* The chain. Its other words look like pointers into the image's own address, and must stay. */
#include "chain.h"

#include <stdlib.h>

static uintptr_t word_at(chain c, uintptr_t start, size_t i)
{
    if (i % c.step != 0)
        return (uintptr_t)keel_host_machine()->image_area.start + i;
    return i % 5 == 4 || i + c.step >= c.words ? 0 : start + (i + c.step) * sizeof start + i % 4;
}

keel_image_writer *chain_writer(chain c)
{
    uintptr_t *words = malloc(c.words * sizeof *words);
    size_t *slots = malloc(c.words * sizeof *slots);
    size_t count = 0;
    for (size_t i = 0; i < c.words; i++) {
        words[i] = word_at(c, BASE, i);
        if (i % c.step == 0)
            slots[count++] = i * sizeof *words;
    }
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_region(writer, &(keel_region){.kind = c.kind,
                                                 .address = BASE,
                                                 .bytes = words,
                                                 .size = c.words * sizeof *words,
                                                 .slots = slots,
                                                 .slot_count = count});
    keel_image_add_root(writer, "chain", BASE);
    free(words);
    free(slots);
    return writer;
}

uintptr_t *chain_check(const keel_image *image, chain c)
{
    uintptr_t *words = pointer(keel_image_root(image, "chain"));
    size_t i = 0;
    while (i < c.words && words[i] == word_at(c, (uintptr_t)words, i))
        i++;
    cr_assert_eq(i, c.words, "word %zu of %zu is wrong, with a step of %zu", i, c.words, c.step);
    return words;
}
