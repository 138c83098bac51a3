/* The printer. */
#include "threads.h"

#include <ctype.h>
#include <string.h>

enum {
    BRIEF_ITEMS = 40
};

typedef struct printer {
    FILE *out;
    style how;
    size_t items;
} printer;

/* The first name of a character is the one that is written. */
static const struct {
    const char *name;
    uint32_t point;
} character_names[] = {
    {"nul", 0},       {"null", 0},       {"alarm", '\a'},  {"backspace", '\b'},
    {"tab", '\t'},    {"newline", '\n'}, {"return", '\r'}, {"esc", 0x1b},
    {"escape", 0x1b}, {"space", ' '},    {"delete", 0x7f},
};

scm character_named(const char *name)
{
    for (size_t i = 0; i < KEEL_COUNT(character_names); i++)
        if (strcmp(name, character_names[i].name) == 0)
            return character(character_names[i].point);
    return FALSE;
}

static void put_point(FILE *out, uint32_t point)
{
    char bytes[MOST_UTF8_BYTES];
    const size_t size = encode_utf8(point, bytes);
    for (size_t i = 0; i < size; i++)
        putc_unlocked(bytes[i], out);
}

static void write_character(FILE *out, uint32_t point)
{
    fputs_unlocked("#\\", out);
    for (size_t i = 0; i < KEEL_COUNT(character_names); i++) {
        if (point == character_names[i].point) {
            fputs_unlocked(character_names[i].name, out);
            return;
        }
    }
    if (point < ' ')
        fprintf(out, "x%x", point);
    else
        put_point(out, point);
}

static void write_escaped(FILE *out, uint32_t point, char quote)
{
    if (point == (uint32_t)quote || point == '\\')
        fprintf(out, "\\%c", (char)point);
    else if (point >= '\a' && point <= '\n')
        fprintf(out, "\\%c", "abtn"[point - '\a']);
    else if (point == '\r')
        fputs_unlocked("\\r", out);
    else if (point < ' ')
        fprintf(out, "\\x%x;", point);
    else
        put_point(out, point);
}

static void write_quoted(FILE *out, scm string, char quote)
{
    putc_unlocked(quote, out);
    for (size_t i = 0; i < length_of(string); i++)
        write_escaped(out, points_of(string)[i], quote);
    putc_unlocked(quote, out);
}

static void print_string(const printer *p, scm string)
{
    if (p->how != DISPLAY)
        write_quoted(p->out, string, '"');
    for (size_t i = 0; p->how == DISPLAY && i < length_of(string); i++)
        put_point(p->out, points_of(string)[i]);
}

static bool reads_as_symbol(const char *name)
{
    return !iscntrl((uint8_t)name[0]) && !strchr("#'`,", name[0]) &&
           !strpbrk(name, " \t\n\v\f\r()[]\";|") && strcmp(name, ".") != 0 &&
           parse_number(name, 10) == FALSE;
}

static void print_symbol(const printer *p, const char *name)
{
    if (p->how == DISPLAY || reads_as_symbol(name))
        fputs_unlocked(name, p->out);
    else
        write_quoted(p->out, decode_string(name, strlen(name)), '|');
}

static void print_value(printer *p, scm x);

/* False if there is no room for it. */
static bool print_item(printer *p, const char *before, scm x)
{
    fputs_unlocked(before, p->out);
    if (p->how != WRITE_BRIEFLY)
        check_progress();
    else if (++p->items > BRIEF_ITEMS) {
        fputs_unlocked("...", p->out);
        return false;
    }
    print_value(p, x);
    return true;
}

static void print_items(printer *p, scm list)
{
    for (const char *before = ""; is(PAIR, list); list = cdr(list), before = " ")
        if (!print_item(p, before, car(list)))
            return;
    if (list != NIL)
        print_item(p, " . ", list);
}

static void print_vector(printer *p, scm vector)
{
    fputs_unlocked("#(", p->out);
    for (size_t i = 0; i < length_of(vector); i++)
        if (!print_item(p, i ? " " : "", slots(vector)[i]))
            break;
    putc_unlocked(')', p->out);
}

/* `detail` is #f for none. */
static void print_opaque(printer *p, const char *what, scm detail)
{
    fprintf(p->out, "#<%s", what);
    if (detail != FALSE)
        print_item(p, " ", detail);
    putc_unlocked('>', p->out);
}

static void print_value(printer *p, scm x)
{
    static const char *const specials[] = {
        "#f", "#t", "()", "#<unspecified>", "#<eof>", "#<output port>", "#<error port>"};
    char number[NUMBER_TEXT_SIZE];
    switch (kind_of(x)) {
    case FIXNUM:
    case FLONUM:
        format_number(x, 10, number);
        fputs_unlocked(number, p->out);
        break;
    case PAIR:
        putc_unlocked('(', p->out);
        print_items(p, x);
        putc_unlocked(')', p->out);
        break;
    case SPECIAL:
        fputs_unlocked(specials[point_of(x)], p->out);
        break;
    case CHARACTER:
        (p->how == DISPLAY ? put_point : write_character)(p->out, point_of(x));
        break;
    case STRING:
        print_string(p, x);
        break;
    case SYMBOL:
        print_symbol(p, name_of(x));
        break;
    case VECTOR:
        print_vector(p, x);
        break;
    case VALUES:
        print_items(p, slots(x)[0]);
        break;
    case CLOSURE:
        print_opaque(p, "procedure", slots(slots(x)[CLOSURE_CODE])[CODE_DETAIL]);
        break;
    case RECORD:
        print_opaque(p, name_of(car(slots(x)[0])), FALSE);
        break;
    case ERROR:
        print_opaque(p, "error", slots(x)[ERROR_MESSAGE]);
        break;
    case THREAD:
        print_opaque(p, "thread", thread_name(x));
        break;
    default:
        print_opaque(p, "channel", FALSE);
    }
}

void print(FILE *out, scm x, style how)
{
    print_value(&(printer){out, how, 0}, x);
}
