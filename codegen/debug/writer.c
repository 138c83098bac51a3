/* The pieces of binary records. */
#include "debug/writer.h"

#include <keel/bits.h>

void keel_put_bytes(keel_writer *w, const void *bytes, size_t size)
{
    w->failed = w->failed || !KEEL_RESERVE(w->allocator, w->bytes, size);
    if (w->failed || size == 0)
        return;
    memcpy(w->bytes.items + w->bytes.count, bytes, size);
    w->bytes.count += (uint32_t)size;
}

void keel_put_number(keel_writer *w, uint64_t value, uint32_t size)
{
    uint8_t bytes[sizeof value];
    keel_write(bytes, size, KEEL_HOST_ORDER, value);
    keel_put_bytes(w, bytes, size);
}

void keel_put_unsigned_leb(keel_writer *w, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        keel_put_byte(w, (uint8_t)value | 0x80U);
    keel_put_byte(w, (uint8_t)value);
}

void keel_put_signed_leb(keel_writer *w, int64_t value)
{
    for (; !keel_fits_signed(value, 7); value >>= 7)
        keel_put_byte(w, (uint8_t)value | 0x80U);
    keel_put_byte(w, (uint8_t)value & 0x7fU);
}

void keel_put_string(keel_writer *w, const char *text)
{
    keel_put_bytes(w, text, strlen(text) + 1);
}

void keel_put_alignment(keel_writer *w, uint32_t alignment)
{
    while (w->bytes.count % alignment && !w->failed)
        keel_put_byte(w, 0);
}

void keel_put_back(keel_writer *w, uint32_t offset, const void *bytes, size_t size)
{
    if (!w->failed)
        memcpy(w->bytes.items + offset, bytes, size);
}

uint32_t keel_begin_length(keel_writer *w)
{
    keel_put_number(w, 0, sizeof(uint32_t));
    return w->bytes.count;
}

void keel_end_length(keel_writer *w, uint32_t begun)
{
    const uint32_t length = w->bytes.count - begun;
    keel_put_back(w, begun - (uint32_t)sizeof length, &length, sizeof length);
}
