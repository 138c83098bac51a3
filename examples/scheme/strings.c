/* UTF-8, and the primitives for characters, strings and symbols. */
#include "primitives.h"

#include <ctype.h>
#include <string.h>

enum {
    REPLACEMENT = 0xfffd,
    ASCII_END = 0x80,
};

/* ---- UTF-8 ---- */

bool is_code_point(intptr_t number)
{
    return (number >= 0 && number < 0xd800) || (number >= 0xe000 && number <= 0x10ffff);
}

static size_t encoded_size(uint32_t point)
{
    return point < ASCII_END ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

size_t encode_utf8(uint32_t point, char bytes[MOST_UTF8_BYTES])
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    const size_t size = encoded_size(point);
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(leads[size] | point);
    return size;
}

/* Moves past one character. A damaged one becomes the replacement. */
static uint32_t decode_utf8(const char **bytes, const char *end)
{
    const uint8_t lead = (uint8_t) * (*bytes)++;
    if (lead < ASCII_END)
        return lead;
    const size_t size = lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t point = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (*bytes == end || (**bytes & 0xc0) != 0x80)
            return REPLACEMENT;
        point = point << 6 | (*(*bytes)++ & 0x3f);
    }
    return is_code_point((intptr_t)point) && encoded_size(point) == size ? point : REPLACEMENT;
}

scm decode_string(const char *bytes, size_t size)
{
    const char *end = bytes + size;
    size_t length = 0;
    for (const char *next = bytes; next < end; length++)
        decode_utf8(&next, end);
    const scm string = make_object(STRING, length);
    for (size_t i = 0; i < length; i++)
        points_of(string)[i] = decode_utf8(&bytes, end);
    return string;
}

const char *encode_string(scm string)
{
    char *text = scratch(length_of(string) + 1, MOST_UTF8_BYTES);
    for (size_t i = 0, size = 0; i < length_of(string); i++) {
        /* A zero would end the text early, and so make two strings the same. */
        const uint32_t point = points_of(string)[i];
        size += encode_utf8(point ? point : REPLACEMENT, text + size);
    }
    return text;
}

/* ---- Characters ---- */

static scm char_to_integer(const call *c)
{
    return fixnum((intptr_t)point_of(c->args[0]));
}

static scm integer_to_char(const call *c)
{
    if (!is_code_point(integer_of(c->args[0])))
        return refuse_arguments(c, "not a code point:");
    return character((uint32_t)size_at(c, 0));
}

static order compare_characters(scm a, scm b)
{
    return ORDER_OF(a, b);
}

static scm char_comparison(const call *c)
{
    return are_in_order(c, compare_characters);
}

enum {
    ALPHABETIC,
    NUMERIC,
    WHITESPACE,
    UPPER_CASE,
    LOWER_CASE,
};

static scm is_in_class(const call *c)
{
    static int (*const tests[])(int) = {isalpha, isdigit, isspace, isupper, islower};
    const uint32_t point = point_of(c->args[0]);
    return boolean(point < ASCII_END && tests[c->callee->variant]((int)point));
}

static scm change_case(const call *c)
{
    const int point = (int)point_of(c->args[0]);
    if (point >= ASCII_END)
        return c->args[0];
    return character(
        (uint32_t)(c->callee->variant == UPPER_CASE ? toupper(point) : tolower(point)));
}

/* ---- Strings ---- */

static scm make_string(const call *c)
{
    const scm string = make_object(STRING, size_at(c, 0));
    for (size_t i = 0; i < length_of(string); i++)
        points_of(string)[i] = point_of(optional(c, 1, character(' ')));
    return string;
}

static scm string_ref(const call *c)
{
    return has_index(c) ? character(points_of(c->args[0])[size_at(c, 1)]) : FAILED;
}

static scm string_set(const call *c)
{
    if (!has_index(c))
        return FAILED;
    points_of(c->args[0])[size_at(c, 1)] = point_of(c->args[2]);
    return UNSPECIFIED;
}

static scm substring(const call *c)
{
    span part;
    if (!read_span(c, 1, c->args[0], &part))
        return FAILED;
    const scm copy = make_object(STRING, part.count);
    memcpy(points_of(copy), points_of(c->args[0]) + part.start, part.count * sizeof(uint32_t));
    return copy;
}

static scm string_append(const call *c)
{
    uint64_t length = 0;
    for (size_t i = 0; i < c->count; i++)
        length += length_of(c->args[i]);
    const scm whole = make_object(STRING, length > MOST_LENGTH ? SIZE_MAX : (size_t)length);
    uint32_t *end = points_of(whole);
    for (size_t i = 0; i < c->count; i++)
        end = mempcpy(end, points_of(c->args[i]), length_of(c->args[i]) * sizeof *end);
    return whole;
}

static order compare_strings(scm a, scm b)
{
    for (size_t i = 0; i < length_of(a) && i < length_of(b); i++)
        if (points_of(a)[i] != points_of(b)[i])
            return ORDER_OF(points_of(a)[i], points_of(b)[i]);
    return ORDER_OF(length_of(a), length_of(b));
}

static scm string_comparison(const call *c)
{
    return are_in_order(c, compare_strings);
}

static scm string_to_symbol(const call *c)
{
    return intern(encode_string(c->args[0]));
}

static scm symbol_to_string(const call *c)
{
    return decode_string(name_of(c->args[0]), strlen(name_of(c->args[0])));
}

const primitive string_primitives[] = {
    {"char?", "x", has_kind, CHARACTER},
    {"char->integer", "c", char_to_integer, 0},
    {"integer->char", "i", integer_to_char, 0},
    {"char=?", "cc*", char_comparison, EQUAL},
    {"char<?", "cc*", char_comparison, LESS},
    {"char>?", "cc*", char_comparison, GREATER},
    {"char<=?", "cc*", char_comparison, LESS | EQUAL},
    {"char>=?", "cc*", char_comparison, GREATER | EQUAL},
    {"char-alphabetic?", "c", is_in_class, ALPHABETIC},
    {"char-numeric?", "c", is_in_class, NUMERIC},
    {"char-whitespace?", "c", is_in_class, WHITESPACE},
    {"char-upper-case?", "c", is_in_class, UPPER_CASE},
    {"char-lower-case?", "c", is_in_class, LOWER_CASE},
    {"char-upcase", "c", change_case, UPPER_CASE},
    {"char-downcase", "c", change_case, LOWER_CASE},
    {"string?", "x", has_kind, STRING},
    {"make-string", "k[c", make_string, 0},
    {"string-ref", "sk", string_ref, 0},
    {"string-set!", "skc", string_set, 0},
    {"substring", "sk[k", substring, 0},
    {"string-copy", "s[kk", substring, 0},
    {"string-append", "s*", string_append, 0},
    {"string=?", "ss*", string_comparison, EQUAL},
    {"string<?", "ss*", string_comparison, LESS},
    {"string>?", "ss*", string_comparison, GREATER},
    {"string<=?", "ss*", string_comparison, LESS | EQUAL},
    {"string>=?", "ss*", string_comparison, GREATER | EQUAL},
    {"symbol?", "x", has_kind, SYMBOL},
    {"string->symbol", "s", string_to_symbol, 0},
    {"symbol->string", "y", symbol_to_string, 0},
    {0},
};
