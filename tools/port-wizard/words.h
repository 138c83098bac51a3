/* Small helpers for names and lists of words. */
#ifndef KEEL_WIZARD_WORDS_H
#define KEEL_WIZARD_WORDS_H

#include <keel/base.h>

#define DIGITS "0123456789"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"

/* Whether `word` is one of `words`, which spaces or bars separate. */
bool has_word(const char *words, const char *word);

/* A small letter, and then those, digits and `others`. */
bool is_name(const char *text, size_t longest, const char *others);

/* Adds to the string in `text`, as far as there is room. */
void append(char *text, size_t size, const char *format, ...) KEEL_PRINTF(3, 4);

#endif
