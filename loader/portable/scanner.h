/* Reading the words of the portable text. A call that returns false has filled `error`, unless its
 * name says `accept`. */
#ifndef KEEL_LOADER_PORTABLE_SCANNER_H
#define KEEL_LOADER_PORTABLE_SCANNER_H

#include <keel/error.h>

typedef struct portable_position {
    char *at;
    uint32_t line;
} portable_position;

/* A zero byte is at `end`. Strings are decoded where they stand, and last as long as the text. */
typedef struct portable_scanner {
    portable_position next;
    const char *end;
    keel_error error;
} portable_scanner;

void keel_scan_start(portable_scanner *s, char *text, size_t size);

/* Fails, saying what stands where `wanted` should. */
KEEL_COLD bool keel_scan_expected(portable_scanner *s, const char *wanted);

/* These skip blanks first. */
bool keel_scan_accept_word(portable_scanner *s, const char *word);
bool keel_scan_accept_prefix(portable_scanner *s, char prefix);
bool keel_scan_number(portable_scanner *s, const char *what, uint64_t most, uint64_t *number);
bool keel_scan_choice(portable_scanner *s, const char *what, const char *const *words,
                      uint32_t *index);
bool keel_scan_string(portable_scanner *s, const char **bytes, size_t *size);
bool keel_scan_name(portable_scanner *s, const char **name);

/* If `mark` comes at once, reads the number after it. Otherwise that is 0. */
bool keel_scan_suffix(portable_scanner *s, char mark, const char *what, uint64_t most,
                      uint64_t *number);

/* Goes on to the next line that has words, or to the end. The first needs this one to be over. */
bool keel_scan_end_line(portable_scanner *s);
void keel_scan_skip_line(portable_scanner *s);

size_t keel_scan_rest_of_line(const portable_scanner *s);

#endif
