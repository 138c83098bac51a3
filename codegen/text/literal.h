/* What the reader and the printer share about constants, beside keel/text.h. */
#ifndef KEEL_TEXT_LITERAL_H
#define KEEL_TEXT_LITERAL_H

#include <keel/text.h>

/* 16 if `c` is no digit. */
uint32_t keel_digit_value(char c);

/* Reads a constant, or one of the words that keel_pattern_text writes. */
keel_status keel_pattern_read(const char *text, size_t length, keel_type type, uint32_t word_size,
                              keel_pattern *pattern, keel_error *error);

/* Writes the number in decimal, with no zero byte, and returns the end. */
char *keel_write_decimal(char *to, uint64_t number);

KEEL_INLINE bool keel_spells(const char *text, size_t length, const char *word)
{
    return length > 0 && text[0] == word[0] && strlen(word) == length &&
           memcmp(text, word, length) == 0;
}

#endif
