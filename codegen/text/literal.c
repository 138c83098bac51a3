/* Constants, and the patterns that results are matched against, to and from text. */
#include "text/literal.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PLAIN_WHOLE_FLOATS = 1000000 /* below this, a whole float has no exponent in its text */
};

typedef struct float_format {
    uint64_t sign;
    uint64_t infinity;
    uint64_t quiet; /* the top bit of the fraction, which is also the default payload */
    int fewest_digits;
    int most_digits;
} float_format;

static const float_format *format_of(keel_type type)
{
    static const float_format f32 = {KEEL_BIT(31), UINT64_C(0xff) << 23, KEEL_BIT(22), FLT_DIG,
                                     FLT_DECIMAL_DIG};
    static const float_format f64 = {KEEL_BIT(63), UINT64_C(0x7ff) << 52, KEEL_BIT(51), DBL_DIG,
                                     DBL_DECIMAL_DIG};
    return type == KEEL_F32 ? &f32 : &f64;
}

static uint64_t all_ones(keel_type type, uint32_t word_size)
{
    return type == KEEL_PAR ? UINT16_MAX : UINT64_MAX >> (64 - 8 * keel_type_size(type, word_size));
}

typedef enum verdict {
    GOOD,
    MISSPELLED,
    OUT_OF_RANGE,
    AMBIGUOUS,
    NO_LOCALE,
} verdict;

uint32_t keel_digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (uint32_t)(c - '0');
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? (uint32_t)(lower - 'a' + 10) : 16;
}

static bool is_hex(const char *text, const char *end)
{
    return end - text > 1 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

static verdict read_magnitude(const char *text, const char *end, uint64_t most, uint64_t *value)
{
    uint32_t base = is_hex(text, end) ? 16 : 10;
    if (base == 16)
        text += 2;
    if (text >= end)
        return MISSPELLED;
    bool overflow = false;
    for (*value = 0; text < end; text++) {
        uint32_t digit = keel_digit_value(*text);
        if (digit >= base)
            return MISSPELLED;
        overflow |= __builtin_mul_overflow(*value, base, value);
        overflow |= __builtin_add_overflow(*value, digit, value);
    }
    return overflow || *value > most ? OUT_OF_RANGE : GOOD;
}

static verdict read_integer(const char *text, size_t length, uint64_t ones, uint64_t *bits)
{
    const bool negative = length > 0 && text[0] == '-';
    verdict result =
        read_magnitude(text + negative, text + length, negative ? ones / 2 + 1 : ones, bits);
    if (result == GOOD && negative)
        *bits = -*bits & ones;
    return result;
}

/* The C library reads and writes numbers in the thread's locale, so each use borrows "C". */
static locale_t enter_c_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

/* An f32 is not read as an f64 first, which would round twice. */
static uint64_t convert(const char *text, char **end, keel_type type)
{
    if (type == KEEL_F32) {
        float value = strtof(text, end);
        return keel_read(&value, sizeof value, KEEL_HOST_ORDER);
    }
    double value = strtod(text, end);
    return keel_read(&value, sizeof value, KEEL_HOST_ORDER);
}

static verdict read_finite(const char *text, keel_type type, uint64_t *bits)
{
    if (keel_digit_value(text[0]) > 9)
        return MISSPELLED;
    locale_t previous = enter_c_locale();
    if (!previous)
        return NO_LOCALE;
    char *end = NULL;
    *bits = convert(text, &end, type);
    leave_c_locale(previous);
    if (*end)
        return MISSPELLED;
    if (is_hex(text, end) && !strpbrk(text, "pP."))
        return AMBIGUOUS;
    return *bits == format_of(type)->infinity ? OUT_OF_RANGE : GOOD;
}

static verdict read_float(const char *spelling, size_t length, keel_type type, uint64_t *bits)
{
    char copy[KEEL_MAX_LITERAL_LENGTH + 1];
    memcpy(copy, spelling, length);
    copy[length] = '\0';
    if (strlen(copy) != length)
        return MISSPELLED;
    const bool negative = copy[0] == '-';
    const char *text = copy + negative;
    const float_format *format = format_of(type);
    const char *end = strchr(text, '\0');
    verdict result = GOOD;
    if (strcmp(text, "inf") == 0) {
        *bits = format->infinity;
    } else if (strcmp(text, "nan") == 0) {
        *bits = format->infinity | format->quiet;
    } else if (strncmp(text, "nan(", 4) == 0 && end[-1] == ')') {
        result = read_magnitude(text + 4, end - 1, 2 * format->quiet - 1, bits);
        if (result == GOOD && *bits == 0)
            result = OUT_OF_RANGE;
        *bits |= format->infinity;
    } else {
        result = read_finite(text, type, bits);
    }
    if (negative)
        *bits |= format->sign;
    return result;
}

static KEEL_COLD keel_status refuse(verdict why, const char *text, int length, keel_type type,
                                    keel_error *error)
{
    const char *name = keel_type_name(type);
    switch (why) {
    case OUT_OF_RANGE:
        return keel_fail(error, KEEL_MALFORMED, "%.*s does not fit in %s", length, text, name);
    case AMBIGUOUS:
        return keel_fail(
            error, KEEL_MALFORMED,
            "%.*s could be a number or the bits of an %s: write %.*sp0, or use bitcast", length,
            text, name, length, text);
    case NO_LOCALE:
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    default:
        return keel_fail(error, KEEL_MALFORMED, "'%.*s' is not a constant of type %s", length, text,
                         name);
    }
}

keel_status keel_literal_read(const char *text, size_t length, keel_type type, uint32_t word_size,
                              uint64_t *bits, keel_error *error)
{
    if (type == KEEL_VOID || type >= KEEL_TYPE_END)
        return keel_fail(error, KEEL_INVALID, "a constant cannot have type %u", type);
    if (length > KEEL_MAX_LITERAL_LENGTH)
        return keel_fail(error, KEEL_LIMIT, "a constant has at most %d characters",
                         KEEL_MAX_LITERAL_LENGTH);
    uint64_t value = 0;
    const verdict result = keel_type_is_float(type)
                               ? read_float(text, length, type, &value)
                               : read_integer(text, length, all_ones(type, word_size), &value);
    if (result != GOOD)
        return refuse(result, text, (int)length, type, error);
    *bits = value;
    return KEEL_OK;
}

static KEEL_PRINTF(1, 2) keel_literal spell(const char *format, ...)
{
    keel_literal literal;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(literal.text, sizeof literal.text, format, arguments);
    va_end(arguments);
    return literal;
}

char *keel_write_decimal(char *to, uint64_t number)
{
    char *end = to + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *at = end; at > to; number /= 10)
        *--at = (char)('0' + number % 10);
    return end;
}

static keel_literal write_integer(bool negative, uint64_t magnitude)
{
    keel_literal literal = {"-"};
    keel_write_decimal(literal.text + negative, magnitude);
    return literal;
}

static double widen(keel_type type, uint64_t bits)
{
    if (type == KEEL_F32) {
        float value = 0;
        keel_write(&value, sizeof value, KEEL_HOST_ORDER, bits);
        return (double)value;
    }
    double value = 0;
    keel_write(&value, sizeof value, KEEL_HOST_ORDER, bits);
    return value;
}

/* With the fewest digits that read back the same. */
static keel_literal write_finite(keel_type type, uint64_t bits)
{
    const float_format *format = format_of(type);
    const double size = widen(type, bits & ~format->sign);
    if (size < PLAIN_WHOLE_FLOATS && size == (uint32_t)size) {
        keel_literal whole = write_integer(bits & format->sign, (uint32_t)size);
        memcpy(strchr(whole.text, '\0'), ".0", sizeof ".0");
        return whole;
    }
    locale_t previous = enter_c_locale();
    keel_literal literal;
    int digits = format->fewest_digits;
    do
        literal = spell("%.*g", digits, widen(type, bits));
    while (digits++ < format->most_digits && convert(literal.text, NULL, type) != bits);
    if (previous)
        leave_c_locale(previous);
    return strpbrk(literal.text, ".e") ? literal : spell("%s.0", literal.text);
}

keel_literal keel_literal_of(keel_type type, uint32_t word_size, uint64_t bits)
{
    uint64_t ones = all_ones(type, word_size);
    bits &= ones;
    bool negative = bits > ones / 2;
    const char *sign = negative ? "-" : "";
    if (!keel_type_is_float(type))
        return write_integer(negative, negative ? -bits & ones : bits);

    const float_format *format = format_of(type);
    if ((bits & format->infinity) != format->infinity)
        return write_finite(type, bits);
    uint64_t payload = bits & (2 * format->quiet - 1);
    if (payload == 0 || payload == format->quiet)
        return spell("%s%s", sign, payload ? "nan" : "inf");
    return spell("%snan(0x%" PRIx64 ")", sign, payload);
}

typedef struct named_pattern {
    const char *name;
    keel_pattern pattern;
} named_pattern;

enum {
    MOST_NAMED_PATTERNS = 3
};

/* The two kinds of NaN are those of keel/op.h's rule: both quiet, and of either sign. */
static size_t named_patterns(keel_type type, named_pattern named[MOST_NAMED_PATTERNS])
{
    named[0] = (named_pattern){"_", {0, 0}};
    if (!keel_type_is_float(type))
        return 1;
    const float_format *format = format_of(type);
    uint64_t nan = format->infinity | format->quiet;
    named[1] = (named_pattern){"any_nan", {nan, nan}};
    named[2] = (named_pattern){"default_nan", {nan, ~format->sign}};
    return MOST_NAMED_PATTERNS;
}

keel_status keel_pattern_read(const char *text, size_t length, keel_type type, uint32_t word_size,
                              keel_pattern *pattern, keel_error *error)
{
    named_pattern named[MOST_NAMED_PATTERNS];
    for (size_t i = named_patterns(type, named); i-- > 0;) {
        if (keel_spells(text, length, named[i].name)) {
            *pattern = named[i].pattern;
            return KEEL_OK;
        }
    }
    pattern->mask = UINT64_MAX;
    return keel_literal_read(text, length, type, word_size, &pattern->bits, error);
}

keel_literal keel_pattern_text(keel_type type, uint32_t word_size, keel_pattern pattern)
{
    named_pattern named[MOST_NAMED_PATTERNS];
    for (size_t i = named_patterns(type, named); i-- > 0;)
        if (pattern.mask == named[i].pattern.mask && pattern.bits == named[i].pattern.bits)
            return spell("%s", named[i].name);
    return keel_literal_of(type, word_size, pattern.bits);
}

keel_literal keel_cause_text(keel_cause cause)
{
    const char *name = cause == KEEL_TRAP_NONE ? NULL : keel_cause_name(cause);
    return name ? spell("%s", name) : write_integer(false, cause);
}
