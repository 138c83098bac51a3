/* Numbers and strings of the portable text, into a buffer that grows. */
#include "printer.h"

enum {
    LONGEST_ESCAPE = 4,
    STRING_STEP = 1024, /* the bytes that room is made for at a time */
};

static const char hex_digits[] = "0123456789abcdef";

bool keel_portable_is_whole(portable_printer *p)
{
    if (p->error.status == KEEL_OK && p->text.size > KEEL_MAX_PORTABLE_SIZE)
        keel_fail(&p->error, KEEL_LIMIT, "its text would be larger than 3.75 GiB");
    return p->error.status == KEEL_OK;
}

bool keel_portable_grow(portable_printer *p, size_t extra)
{
    if (keel_portable_is_whole(p) && !keel_image_buffer_grow(p->allocator, &p->text, extra))
        keel_fail(&p->error, KEEL_NO_MEMORY, "out of memory");
    return p->error.status == KEEL_OK;
}

/* The eight digits of a number below 10^8, a byte each, with the highest in the lowest byte. Each
 * step halves all the groups of digits at once: 10486 / 2^20 is about 1/100, and 103 / 2^10 1/10.
 */
static uint64_t spread_digits(uint32_t number)
{
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

static void write_digits(uint8_t *to, uint64_t digits)
{
    keel_write(to, sizeof digits, KEEL_LITTLE_ENDIAN, digits + UINT64_C(0x0101010101010101) * '0');
}

size_t keel_portable_digits(uint8_t *to, uint64_t number)
{
    const uint32_t eight_digits = 100000000;
    if (number >= eight_digits) {
        const size_t length = keel_portable_digits(to, number / eight_digits);
        write_digits(to + length, spread_digits((uint32_t)(number % eight_digits)));
        return length + 8;
    }
    const uint64_t digits = spread_digits((uint32_t)number);
    const uint32_t leading_zeros = keel_lowest_bit(digits | KEEL_BIT(56)) / 8;
    write_digits(to, digits >> 8 * leading_zeros);
    return 8 - leading_zeros;
}

void keel_portable_put(portable_printer *p, const char *text)
{
    const size_t size = strlen(text);
    uint8_t *to = portable_room(p, size + 1);
    if (to) {
        memcpy(to, text, size + 1);
        p->text.size += size;
    }
}

void keel_portable_put_word(portable_printer *p, const char *word)
{
    keel_portable_put(p, " ");
    keel_portable_put(p, word);
}

void keel_portable_put_bits(portable_printer *p, uint64_t bits, size_t size)
{
    keel_portable_put(p, " 0x");
    uint8_t *to = portable_room(p, 2 * size);
    if (!to)
        return;
    for (size_t i = 2 * size; i-- > 0; bits >>= 4)
        to[i] = (uint8_t)hex_digits[bits & 15];
    p->text.size += 2 * size;
}

static uint8_t *escape(uint8_t *to, uint8_t byte)
{
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
        *to++ = byte;
    } else if (byte == '"' || byte == '\\' || byte == '\n') {
        *to++ = '\\';
        *to++ = byte == '\n' ? 'n' : byte;
    } else {
        *to++ = '\\';
        *to++ = 'x';
        *to++ = (uint8_t)hex_digits[byte >> 4];
        *to++ = (uint8_t)hex_digits[byte & 15];
    }
    return to;
}

void keel_portable_put_string(portable_printer *p, const void *bytes, size_t size)
{
    keel_portable_put(p, " \"");
    for (size_t done = 0; done < size;) {
        const size_t step = size - done < STRING_STEP ? size - done : STRING_STEP;
        uint8_t *to = portable_room(p, LONGEST_ESCAPE * step);
        if (!to)
            return;
        for (const size_t end = done + step; done < end; done++)
            to = escape(to, ((const uint8_t *)bytes)[done]);
        p->text.size = (size_t)(to - p->text.bytes);
    }
    keel_portable_put(p, "\"");
}

void keel_portable_put_name(portable_printer *p, const char *name)
{
    keel_portable_put_string(p, name, strlen(name));
}
