/* Numbers as text. */
#include "vm.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static scm parse_real(const char *text)
{
    if (strcmp(text + 1, "inf.0") == 0 && strchr("+-", text[0]))
        return make_flonum(text[0] == '+' ? HUGE_VAL : -HUGE_VAL);
    if (strcmp(text + 1, "nan.0") == 0 && strchr("+-", text[0]))
        return make_flonum(nan(""));
    char *end = NULL;
    const double number = strtod(text, &end);
    return *end || text[strspn(text, "0123456789+-.eE")] ? FALSE : make_flonum(number);
}

scm parse_number(const char *text, int radix)
{
    static const char prefixes[] = "bBoOdDxX";
    static const int radixes[] = {2, 8, 10, 16};
    const char *prefix = text[0] == '#' && text[1] ? strchr(prefixes, text[1]) : NULL;
    if (prefix) {
        radix = radixes[(prefix - prefixes) / 2];
        text += 2;
    }
    /* C would pass over spaces, and over 0x. Most words are symbols, and end here too. */
    const uint8_t first = (uint8_t)text[0];
    if (!first || isspace(first) || (radix <= 10 && isalpha(first)) ||
        (radix == 16 && strpbrk(text, "xX")))
        return FALSE;
    char *end = NULL;
    errno = 0;
    const intmax_t number = strtoimax(text, &end, radix);
    if (*end)
        return radix == 10 ? parse_real(text) : FALSE;
    return errno || !fits_fixnum(number) ? FAILED : fixnum((intptr_t)number);
}

static void format_integer(intptr_t number, uintptr_t radix, char *text)
{
    char digits[NUMBER_TEXT_SIZE];
    size_t count = 0;
    if (number < 0)
        *text++ = '-';
    for (uintptr_t rest = (uintptr_t)imaxabs(number); rest || !count; rest /= radix)
        digits[count++] = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % radix];
    while (count > 0)
        *text++ = digits[--count];
    *text = 0;
}

enum {
    MOST_DIGITS = 17
};

/* The fewest digits that read back as a finite `magnitude`. Returns the first one's power of ten.
 * A normal number keeps any DBL_DIG digits, so if fewer would do, those end in zeros. */
static int shortest_digits(double magnitude, char digits[MOST_DIGITS + 1])
{
    char text[32];
    int count = isnormal(magnitude) ? DBL_DIG - 1 : 0;
    do
        snprintf(text, sizeof text, "%#.*e", count++, magnitude);
    while (count < MOST_DIGITS && strtod(text, NULL) != magnitude);
    const int power = (int)strtol(text + count + 2, NULL, 10);
    while (count > 1 && text[count] == '0')
        count--;
    digits[0] = text[0];
    memcpy(digits + 1, text + 2, (size_t)count - 1);
    digits[count] = 0;
    return power;
}

/* It takes an exponent where Guile does. */
static void format_finite(double number, char *text)
{
    static const char zeros[] = "000000";
    char digits[MOST_DIGITS + 1];
    const char *sign = signbit(number) ? "-" : "";
    const int power = shortest_digits(fabs(number), digits);
    const int padding = power + 1 - (int)strlen(digits);
    if (power < -3 || (power >= 7 && padding >= 4))
        snprintf(text, NUMBER_TEXT_SIZE, "%s%c.%se%d", sign, digits[0],
                 digits[1] ? digits + 1 : "0", power);
    else if (power < 0)
        snprintf(text, NUMBER_TEXT_SIZE, "%s0.%.*s%s", sign, -power - 1, zeros, digits);
    else if (padding >= 0)
        snprintf(text, NUMBER_TEXT_SIZE, "%s%s%.*s.0", sign, digits, padding, zeros);
    else
        snprintf(text, NUMBER_TEXT_SIZE, "%s%.*s.%s", sign, power + 1, digits, digits + power + 1);
}

void format_number(scm number, int radix, char text[NUMBER_TEXT_SIZE])
{
    const double real = real_of(number);
    if (is(FIXNUM, number))
        format_integer(integer_of(number), (uintptr_t)radix, text);
    else if (isfinite(real))
        format_finite(real, text);
    else
        snprintf(text, NUMBER_TEXT_SIZE, "%s.0", isnan(real) ? "+nan" : real > 0 ? "+inf" : "-inf");
}
