/* Lines, numbers and strings of the portable text. */
#include "scanner.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_SHOWN = 40,
    NO_DIGIT = 16,
};

static bool is_at_line_end(portable_scanner *s)
{
    scan_skip_blanks(s);
    return s->next.at == s->end || *s->next.at == '\n' || *s->next.at == '#';
}

size_t keel_scan_rest_of_line(const portable_scanner *s)
{
    const char *newline = memchr(s->next.at, '\n', (size_t)(s->end - s->next.at));
    return (size_t)((newline ? newline : s->end) - s->next.at);
}

void keel_scan_skip_line(portable_scanner *s)
{
    do {
        if (*s->next.at != '\n')
            s->next.at += keel_scan_rest_of_line(s);
        if (s->next.at == s->end || ++s->next.at == s->end)
            return;
        s->next.line++;
    } while (is_at_line_end(s));
}

bool keel_scan_end_line(portable_scanner *s)
{
    if (!is_at_line_end(s))
        return keel_scan_expected(s, "the end of the line");
    keel_scan_skip_line(s);
    return true;
}

void keel_scan_start(portable_scanner *s, char *text, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    s->next = (portable_position){text, 1};
    s->end = text + size;
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        s->next.at += strlen(byte_order_mark);
    if (is_at_line_end(s))
        keel_scan_skip_line(s);
}

bool keel_scan_expected(portable_scanner *s, const char *wanted)
{
    const bool is_over = is_at_line_end(s);
    const char *at = s->next.at;
    int length = 0;
    while (length < MOST_SHOWN && scan_is_visible(at[length]))
        length++;
    if (is_over)
        keel_fail(&s->error, KEEL_MALFORMED, "expected %s, but the %s ends", wanted,
                  at == s->end ? "text" : "line");
    else if (length == 0)
        keel_fail(&s->error, KEEL_MALFORMED, "expected %s, found the byte 0x%02x", wanted,
                  (uint8_t)*at);
    else
        keel_fail(&s->error, KEEL_MALFORMED, "expected %s, found '%.*s'", wanted, length, at);
    return false;
}

bool keel_scan_accept_word(portable_scanner *s, const char *word)
{
    scan_skip_blanks(s);
    size_t length = strlen(word);
    if (strncmp(s->next.at, word, length) != 0 || scan_is_visible(s->next.at[length]))
        return false;
    s->next.at += length;
    return true;
}

bool keel_scan_choice(portable_scanner *s, const char *what, const char *const *words,
                      uint32_t *index)
{
    for (*index = 0; words[*index]; ++*index) {
        if (keel_scan_accept_word(s, words[*index]))
            return true;
    }
    return keel_scan_expected(s, what);
}

static uint32_t digit_of(char c)
{
    if (c >= '0' && c <= '9')
        return (uint32_t)(c - '0');
    c |= 'a' - 'A';
    return c >= 'a' && c <= 'f' ? (uint32_t)(c - 'a' + 10) : NO_DIGIT;
}

bool keel_scan_any_digits(portable_scanner *s, const char *what, uint64_t most, uint64_t *number)
{
    char *at = s->next.at;
    const uint32_t base = at[0] == '0' && at[1] == 'x' ? 16 : 10;
    at += base == 16 ? 2 : 0;
    const char *first = at;
    bool overflows = false;
    *number = 0;
    for (uint32_t digit; (digit = digit_of(*at)) < base; at++) {
        overflows |= __builtin_mul_overflow(*number, base, number);
        overflows |= __builtin_add_overflow(*number, digit, number);
    }
    if (at == first || !scan_can_follow_number(*at))
        return keel_scan_expected(s, what);
    if (overflows || *number > most) {
        keel_fail(&s->error, KEEL_MALFORMED, "%.*s is too large for %s: the most is %" PRIu64,
                  at - s->next.at < MOST_SHOWN ? (int)(at - s->next.at) : MOST_SHOWN, s->next.at,
                  what, most);
        return false;
    }
    s->next.at = at;
    return true;
}

static bool read_escape(portable_scanner *s, char *byte)
{
    const char *at = s->next.at;
    if (at[1] == 'x' && digit_of(at[2]) != NO_DIGIT && digit_of(at[3]) != NO_DIGIT) {
        *byte = (char)(digit_of(at[2]) << 4 | digit_of(at[3]));
        s->next.at += 4;
        return true;
    }
    if (at[1] != 'n' && at[1] != '"' && at[1] != '\\')
        return keel_scan_expected(s, "one of the escapes \\\" \\\\ \\n \\xHH");
    *byte = (char)(at[1] == 'n' ? '\n' : at[1]);
    s->next.at += 2;
    return true;
}

static bool stands_for_itself(char c)
{
    return ((uint8_t)c >= ' ' && c != '"' && c != '\\') || c == '\t';
}

bool keel_scan_string(portable_scanner *s, const char **bytes, size_t *size)
{
    if (!scan_accept_prefix(s, '"'))
        return keel_scan_expected(s, "a string in quotes");
    char *to = s->next.at;
    *bytes = to;
    for (;; to++) {
        char *from = s->next.at;
        while (stands_for_itself(*from))
            *to++ = *from++;
        s->next.at = from;
        if (*from == '"')
            break;
        if (*from != '\\')
            return keel_scan_expected(s, "a closing quote");
        if (!read_escape(s, to))
            return false;
    }
    s->next.at++;
    *to = '\0';
    *size = (size_t)(to - *bytes);
    return true;
}

bool keel_scan_name(portable_scanner *s, const char **name)
{
    size_t size = 0;
    if (!keel_scan_string(s, name, &size))
        return false;
    if (strlen(*name) != size)
        keel_fail(&s->error, KEEL_MALFORMED, "a name cannot hold a zero byte");
    return s->error.status == KEEL_OK;
}
