/* Numbers and strings of the portable text, into a buffer that grows. */
#include "printer.h"

static void append(portable_printer *p, const void *bytes, size_t size)
{
    if (p->error.status != KEEL_OK || size == 0)
        return;
    if (size > KEEL_MAX_PORTABLE_SIZE - p->text.count) {
        keel_fail(&p->error, KEEL_LIMIT, "its text would be larger than 3.75 GiB");
    } else if (!KEEL_RESERVE(p->allocator, p->text, size)) {
        keel_fail(&p->error, KEEL_NO_MEMORY, "out of memory");
    } else {
        memcpy(p->text.items + p->text.count, bytes, size);
        p->text.count += (uint32_t)size;
    }
}

void keel_portable_put(portable_printer *p, const char *text)
{
    append(p, text, strlen(text));
}

void keel_portable_put_number(portable_printer *p, const char *prefix, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    keel_portable_put(p, prefix);
    append(p, digits + first, sizeof digits - first);
}

static void put_byte(portable_printer *p, uint8_t byte)
{
    static const char hex[] = "0123456789abcdef";
    if (byte == '"' || byte == '\\' || byte == '\n')
        append(p, (uint8_t[]){'\\', byte == '\n' ? 'n' : byte}, 2);
    else if (byte < ' ' || byte > '~')
        append(p, (char[]){'\\', 'x', hex[byte >> 4], hex[byte & 15]}, 4);
    else
        append(p, &byte, 1);
}

void keel_portable_put_string(portable_printer *p, const void *bytes, size_t size)
{
    keel_portable_put(p, " \"");
    for (size_t i = 0; i < size; i++)
        put_byte(p, ((const uint8_t *)bytes)[i]);
    keel_portable_put(p, "\"");
}

void keel_portable_put_name(portable_printer *p, const char *name)
{
    keel_portable_put_string(p, name, strlen(name));
}
