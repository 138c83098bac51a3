/* The printer's state, shared by print.c (the file's outline) and print_body.c (instructions). */
#ifndef KEEL_TEXT_PRINTER_H
#define KEEL_TEXT_PRINTER_H

#include "ir/function.h"
#include "text/table.h"

#include <keel/text.h>

typedef struct keel_printed_symbol {
    uint32_t ordinal; /* among the symbols of its name, from 1 */
    keel_sig sig;     /* as the body sees it */
    uint32_t body_start;
    uint32_t body_length; /* 0 if the printer has not seen it */
    bool is_entry;        /* of a body that it has seen */
} keel_printed_symbol;

struct keel_printer {
    const keel_allocator *allocator;
    const keel_compiler *compiler;
    keel_error error; /* the first; nothing is printed after it */
    keel_chars *out;  /* one of the next two */
    keel_chars bodies;
    keel_chars text;
    keel_name_table name_counts;
    KEEL_ARRAY(keel_printed_symbol) symbols;
    KEEL_ARRAY(keel_symbol) built; /* in the order of their bodies */
    uint32_t last_with_sites;      /* the latest of them that has any */
    /* Sites are numbered as they are built, so the bodies must then be read in that order. */
    bool keeps_order;
    uint32_t pin_count;
    uint32_t word_size;
};

/* Makes it as good as new, and keeps its memory. */
void keel_printer_reset(keel_printer *p);

/* Knows %s, %u, %c and %%, and is not for names: only they have no bound on their length. */
void keel_print(keel_printer *p, const char *format, ...) KEEL_PRINTF(2, 3);

/* Passes on the result of an allocation, and fails if that did. */
bool keel_print_allocated(keel_printer *p, bool succeeded);

void keel_print_symbol(keel_printer *p, keel_symbol symbol);

/* With `named`, the parameters are %0, %1 and so on. */
void keel_print_signature(keel_printer *p, keel_sig sig, bool named);

/* From the opening brace to the closing one. */
void keel_print_body(keel_printer *p, const keel_fn *fn);

#endif
