/* Printing the words of the portable text. After the first error, nothing more is printed. */
#ifndef KEEL_LOADER_PORTABLE_PRINTER_H
#define KEEL_LOADER_PORTABLE_PRINTER_H

#include <keel/portable.h>

typedef struct portable_printer {
    const keel_allocator *allocator;
    keel_error error;
    keel_bytes text;
} portable_printer;

void keel_portable_put(portable_printer *p, const char *text);

/* `prefix`, and then the number in decimal. */
void keel_portable_put_number(portable_printer *p, const char *prefix, uint64_t number);

/* A space, and the bytes in quotes. Only printable ASCII stands for itself. */
void keel_portable_put_string(portable_printer *p, const void *bytes, size_t size);
void keel_portable_put_name(portable_printer *p, const char *name);

#endif
