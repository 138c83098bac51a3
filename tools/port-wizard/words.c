/* Small helpers for names and lists of words. */
#include "words.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool has_word(const char *words, const char *word)
{
    while (*words) {
        const size_t length = strcspn(words, " |");
        if (length == strlen(word) && memcmp(words, word, length) == 0)
            return true;
        words += length + (words[length] != '\0');
    }
    return false;
}

bool is_name(const char *text, size_t longest, const char *others)
{
    for (const char *c = text; *c; c++)
        if (!strchr(SMALL_LETTERS DIGITS, *c) && !strchr(others, *c))
            return false;
    return strspn(text, SMALL_LETTERS) > 0 && strlen(text) <= longest;
}

void append(char *text, size_t size, const char *format, ...)
{
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}
