/* Reading the words of the portable text. A call that returns false has filled `error`, unless its
 * name says `accept`. */
#ifndef KEEL_LOADER_PORTABLE_SCANNER_H
#define KEEL_LOADER_PORTABLE_SCANNER_H

#include <keel/error.h>

enum {
    SCAN_SAFE_DIGITS = 19 /* any so many fit 64 bits */
};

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

/* Reads a number that starts at once, whatever its base and its length. */
bool keel_scan_any_digits(portable_scanner *s, const char *what, uint64_t most, uint64_t *number);

KEEL_INLINE bool scan_is_visible(char c)
{
    return c > ' ' && c <= '~';
}

/* So that "1-2" or "1@2" is not taken for two words. */
KEEL_INLINE bool scan_can_follow_number(char c)
{
    return !scan_is_visible(c) || c == '.' || c == '+' || c == '*' || c == '#';
}

/* The same, with a short way for the usual number: a decimal one that is too short to overflow. */
KEEL_INLINE bool scan_digits(portable_scanner *s, const char *what, uint64_t most, uint64_t *number)
{
    char *at = s->next.at;
    uint64_t sum = 0;
    for (uint8_t digit; (digit = (uint8_t)(*at - '0')) < 10; at++)
        sum = 10 * sum + digit;
    if (at == s->next.at || at - s->next.at > SCAN_SAFE_DIGITS || sum > most ||
        !scan_can_follow_number(*at))
        return keel_scan_any_digits(s, what, most, number);
    s->next.at = at;
    *number = sum;
    return true;
}

/* If `mark` comes at once, reads the number after it. Otherwise that is 0. */
KEEL_INLINE bool scan_suffix(portable_scanner *s, char mark, const char *what, uint64_t most,
                             uint64_t *number)
{
    *number = 0;
    if (*s->next.at != mark)
        return true;
    s->next.at++;
    return scan_digits(s, what, most, number);
}

KEEL_INLINE void scan_skip_blanks(portable_scanner *s)
{
    char *at = s->next.at;
    while (*at == ' ' || *at == '\t' || *at == '\r')
        at++;
    s->next.at = at;
}

/* These skip blanks first. */

KEEL_INLINE bool scan_accept_prefix(portable_scanner *s, char prefix)
{
    scan_skip_blanks(s);
    const bool found = *s->next.at == prefix;
    s->next.at += found;
    return found;
}

KEEL_INLINE bool scan_number(portable_scanner *s, const char *what, uint64_t most, uint64_t *number)
{
    scan_skip_blanks(s);
    return scan_digits(s, what, most, number);
}

bool keel_scan_accept_word(portable_scanner *s, const char *word);
bool keel_scan_choice(portable_scanner *s, const char *what, const char *const *words,
                      uint32_t *index);
bool keel_scan_string(portable_scanner *s, const char **bytes, size_t *size);
bool keel_scan_name(portable_scanner *s, const char **name);

/* Goes on to the next line that has words, or to the end. The first needs this one to be over. */
bool keel_scan_end_line(portable_scanner *s);
void keel_scan_skip_line(portable_scanner *s);

size_t keel_scan_rest_of_line(const portable_scanner *s);

#endif
