/* The IR as text (.kir): a reader that drives the builder, and a printer. docs/ir.md has the
 * syntax.
 *
 *     func @add_one(%x: i64) -> i64 {
 *         %sum = add %x, 1
 *         ret %sum
 *     }
 *     expect @add_one(41) -> 42
 *
 * Nothing here is shared, so every call is thread-safe, but a printer is for one thread at a time.
 * No call keeps a pointer that it is given, except to a target or an allocator. One that takes no
 * error cannot fail, unless it says so. */
#ifndef KEEL_TEXT_H
#define KEEL_TEXT_H

#include <keel/compiler.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_TEXT_SIZE = 1 << 30,  /* in bytes, read or printed */
    KEEL_MAX_LITERAL_LENGTH = 255, /* of one constant that is read */
    KEEL_LITERAL_SIZE = 32         /* holds any that is written, and its zero byte */
};

/* ---- Constants. A value is its bits, zero-extended, as in keel/invoke.h ---- */

/* Reads `length` bytes such as "-1", "0xff", "2.5e3", "0x1.8p1", "-inf" or "nan(0x1)". An integer
 * must fit its type as a signed or an unsigned number. No locale has a say. The errors are
 * KEEL_MALFORMED, KEEL_LIMIT for one that is too long, KEEL_INVALID for a wrong type, and
 * KEEL_NO_MEMORY. */
KEEL_API keel_status keel_literal_read(const char *text, size_t length, keel_type type,
                                       uint32_t word_size, uint64_t *bits, keel_error *error);

typedef struct keel_literal {
    char text[KEEL_LITERAL_SIZE];
} keel_literal;

/* A text that reads back as the same bits. Integers are in signed decimal. It cannot fail. */
KEEL_API keel_literal keel_literal_of(keel_type type, uint32_t word_size, uint64_t bits);

/* The values that have `bits` wherever `mask` has a one. */
typedef struct keel_pattern {
    uint64_t bits;
    uint64_t mask;
} keel_pattern;

KEEL_INLINE bool keel_pattern_matches(keel_pattern pattern, uint64_t bits)
{
    return (bits & pattern.mask) == pattern.bits;
}

/* "any_nan", "default_nan", "_" for anything, or else the constant. */
KEEL_API keel_literal keel_pattern_text(keel_type type, uint32_t word_size, keel_pattern pattern);

/* A trap's cause as a file spells it: its name, or its number. */
KEEL_API keel_literal keel_cause_text(keel_cause cause);

/* ---- Reading ---- */

typedef struct keel_text_symbol {
    const char *name;
    keel_signature signature; /* all zeros for data */
    bool is_import;
    bool is_exported;
} keel_text_symbol;

/* An `expect` line: a call, and what must come of it. */
typedef struct keel_expectation {
    keel_symbol function;
    const uint64_t *args;
    const keel_pattern *results; /* unless it traps */
    keel_cause cause;            /* KEEL_TRAP_NONE if it returns */
    uint32_t line;
} keel_expectation;

/* A file that has been read and compiled. It owns all that it points to. */
typedef struct keel_text {
    const keel_compiler *compiler;
    const keel_object *object;
    const keel_text_symbol *symbols; /* by keel_symbol, which is the order of the file */
    const keel_expectation *expectations;
    uint32_t symbol_count;
    uint32_t expectation_count;
} keel_text;

typedef struct keel_text_options {
    const char *file_name;          /* for errors */
    keel_compiler_options compiler; /* but the file says how many pins there are */
    bool export_all;                /* not only the functions that `export` or `expect` names */
} keel_text_options;

/* Takes time in proportion to `size` and to the instructions made. The caller frees the result.
 * NULL on failure: KEEL_MALFORMED or any of the compiler's errors, with a message that starts
 * "file:line:column: ". Both count from 1, and a column counts bytes. */
KEEL_API keel_text *keel_text_read(const char *bytes, size_t size, const keel_text_options *options,
                                   keel_error *error);

/* Frees its compiler and its object too. Takes NULL. */
KEEL_API void keel_text_free(keel_text *text);

/* ---- Printing ---- */

/* Collects the functions of one object: make keel_printer_inspect the compiler's `inspect`, and the
 * printer its `user`. What KEEL_TIER_INTERP shows reads back, and then prints the same again. The
 * other tiers show their IR after expansion, which may hold operations that only they make. */
typedef struct keel_printer keel_printer;

/* The caller frees it, and may free NULL. NULL when memory runs out. */
KEEL_API keel_printer *keel_printer_new(const keel_allocator *allocator, keel_error *error);
KEEL_API void keel_printer_free(keel_printer *printer);

/* The printer keeps its first error, for keel_printer_text. */
KEEL_API void keel_printer_inspect(const keel_fn *fn, void *printer);

/* The compiler's imports and the functions that the printer has seen, in the order of their
 * symbols, then the expectations. The text lasts until the printer is next used. NULL on failure:
 * KEEL_NO_MEMORY, KEEL_LIMIT, or KEEL_INVALID for an expectation of a function that it has not
 * seen. The printer can then only be freed. */
KEEL_API const char *keel_printer_text(keel_printer *printer, const keel_compiler *compiler,
                                       const keel_expectation *expectations, size_t count,
                                       keel_error *error);

KEEL_END_DECLS

#endif
