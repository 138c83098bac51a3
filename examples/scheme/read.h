/* The reader, which turns UTF-8 text into data. */
#ifndef SCHEME_READ_H
#define SCHEME_READ_H

#include "vm.h"

enum {
    SOURCE_BUFFER_SIZE = 1 << 16
};

/* A text in memory, or with a buffer of that size, a file. */
typedef struct source {
    const char *at, *end; /* what is at hand, and not yet read */
    char *buffer;
    int descriptor;
    const char *name; /* for errors */
    uint32_t line;    /* 0 if lines are not to be counted */
    uint32_t depth;
    bool has_begun;
    bool is_within_datum;
    bool is_broken;
    int last; /* the last byte read */
} source;

/* END_OF_FILE after the last. A syntax error abandons. */
scm read_datum(source *in);

/* After an error at the prompt. */
void skip_rest_of_line(source *in);

/* Where a list that was read since the last collection began, or 0. */
uint32_t line_of(scm list);

/* Names the source that was read last. */
_Noreturn void syntax_error(uint32_t line, const char *format, ...) KEEL_PRINTF(2, 3);

#endif
