/* Appends binary records in the host's byte order, and remembers running out of memory. */
#ifndef KEEL_DEBUG_WRITER_H
#define KEEL_DEBUG_WRITER_H

#include <keel/alloc.h>

typedef struct keel_writer {
    keel_bytes bytes;
    const keel_allocator *allocator;
    bool failed;
} keel_writer;

void keel_put_bytes(keel_writer *w, const void *bytes, size_t size);

/* `size` is 1, 2, 4 or 8. */
void keel_put_number(keel_writer *w, uint64_t value, uint32_t size);
void keel_put_unsigned_leb(keel_writer *w, uint64_t value);
void keel_put_signed_leb(keel_writer *w, int64_t value);

/* With its zero. */
void keel_put_string(keel_writer *w, const char *text);

/* Pads with zeros. */
void keel_put_alignment(keel_writer *w, uint32_t alignment);

/* Overwrites what has been put at `offset`. */
void keel_put_back(keel_writer *w, uint32_t offset, const void *bytes, size_t size);

/* A 32-bit length, of what is put between these two calls. */
uint32_t keel_begin_length(keel_writer *w);
void keel_end_length(keel_writer *w, uint32_t begun);

KEEL_INLINE void keel_put_byte(keel_writer *w, uint32_t value)
{
    keel_put_number(w, value, 1);
}

KEEL_INLINE void keel_put_address(keel_writer *w, uint64_t address)
{
    keel_put_number(w, address, sizeof(void *));
}

#endif
