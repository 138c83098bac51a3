/* Printing the words of the portable text. The printer keeps its first error. */
#ifndef KEEL_LOADER_PORTABLE_PRINTER_H
#define KEEL_LOADER_PORTABLE_PRINTER_H

#include "buffer.h"

#include <keel/portable.h>

enum {
    PORTABLE_MOST_DIGITS = 20
};

typedef struct portable_printer {
    const keel_allocator *allocator;
    keel_error error;
    image_buffer text;
} portable_printer;

/* Whether all has been printed, and the text is within its limit. */
bool keel_portable_is_whole(portable_printer *p);

KEEL_COLD bool keel_portable_grow(portable_printer *p, size_t extra);

/* Where up to `extra` more bytes go. NULL on failure. */
KEEL_INLINE uint8_t *portable_room(portable_printer *p, size_t extra)
{
    return extra <= p->text.capacity - p->text.size || keel_portable_grow(p, extra)
               ? p->text.bytes + p->text.size
               : NULL;
}

/* Writes a number in decimal, in room for any, and returns how many digits it has. */
size_t keel_portable_digits(uint8_t *to, uint64_t number);

/* `prefix`, and then the number. */
KEEL_INLINE void portable_put_number(portable_printer *p, const char *prefix, uint64_t number)
{
    const size_t length = strlen(prefix);
    uint8_t *to = portable_room(p, length + PORTABLE_MOST_DIGITS);
    if (!to)
        return;
    for (size_t i = 0; i < length; i++)
        to[i] = (uint8_t)prefix[i];
    if (number < 10)
        to[length] = (uint8_t)('0' + number);
    p->text.size += length + (number < 10 ? 1 : keel_portable_digits(to + length, number));
}

void keel_portable_put(portable_printer *p, const char *text);

/* Each of the rest prints a space first. */

void keel_portable_put_word(portable_printer *p, const char *word);

/* In hexadecimal, with two digits for each of `size` bytes. */
void keel_portable_put_bits(portable_printer *p, uint64_t bits, size_t size);

/* In quotes. Only printable ASCII stands for itself. */
void keel_portable_put_string(portable_printer *p, const void *bytes, size_t size);
void keel_portable_put_name(portable_printer *p, const char *name);

#endif
