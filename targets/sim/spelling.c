/* Gathers the text of instructions. */
#include <keel/spelling.h>

#include <stdarg.h>
#include <stdio.h>

void keel_spell(keel_spelling *spelling, const char *format, ...)
{
    if (spelling->count == KEEL_MAX_SPELLED)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(spelling->lines[spelling->count++], KEEL_SPELLING_BYTES, format, args);
    va_end(args);
}
