/* The reader. It recurses as deep as the data nest, which the main thread's stack allows. */
#include "read.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DEPTH = 1000000
};

/* What read_item finds that is no datum. */
#define CLOSING IMMEDIATE(SPECIAL, 100)
#define DOT IMMEDIATE(SPECIAL, 101)
#define COMMENT IMMEDIATE(SPECIAL, 102)

typedef struct list_line {
    scm list;
    uint32_t line;
} list_line;

static const char *source_name;
static KEEL_ARRAY(char) token;

/* By address, as that is the order in which the lists were made. */
static KEEL_ARRAY(list_line) lines;
static size_t collections_at_lines;

void syntax_error(uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keel_vfail(&vm.error, KEEL_MALFORMED, format, arguments);
    va_end(arguments);
    abandon("%s:%u: %s", source_name, line, vm.error.message);
}

static int compare_lists(const void *a, const void *b)
{
    const scm left = ((const list_line *)a)->list, right = ((const list_line *)b)->list;
    return (left > right) - (left < right);
}

uint32_t line_of(scm list)
{
    if (!lines.count || collections_at_lines != vm.collections)
        return 0;
    const list_line *found =
        bsearch(&(list_line){list, 0}, lines.items, lines.count, sizeof *found, compare_lists);
    return found ? found->line : 0;
}

static void note_line(scm list, uint32_t line)
{
    if (collections_at_lines != vm.collections)
        lines.count = 0;
    collections_at_lines = vm.collections;
    if (line && !KEEL_PUSH(NULL, lines, (list_line){list, line}))
        abandon("out of memory for the source");
}

/* ---- Bytes ---- */

/* False at the end. */
static bool refill(source *in)
{
    const ssize_t size = in->buffer ? read(in->descriptor, in->buffer, SOURCE_BUFFER_SIZE) : 0;
    if (size < 0) {
        in->last = '\n';
        check_progress();
        in->is_broken = true;
        abandon("%s: %s", in->name, strerror(errno));
    }
    if (size == 0) {
        in->buffer = NULL; /* a terminal would wait for more */
        return false;
    }
    in->at = in->buffer;
    in->end = in->buffer + size;
    return true;
}

static inline int peek(source *in)
{
    return in->at != in->end || refill(in) ? (uint8_t)*in->at : EOF;
}

static inline int next(source *in)
{
    in->last = peek(in);
    in->at += in->last != EOF;
    if (in->last == '\r') { /* any line ending is one newline */
        const bool has_both = peek(in) == '\n';
        in->at += has_both;
        in->last = '\n';
    }
    in->line += in->line && in->last == '\n';
    return in->last;
}

static bool accept(source *in, int byte)
{
    return peek(in) == byte && next(in) == byte;
}

void skip_rest_of_line(source *in)
{
    while (in->last != '\n' && in->last != EOF)
        next(in);
}

static void add_byte(int byte)
{
    if (!KEEL_PUSH(NULL, token, (char)byte))
        abandon("out of memory for the source");
}

/* ---- Atoms ---- */

static bool ends_word(int byte)
{
    return byte == EOF || byte == 0 || isspace(byte) || byte == '(' || byte == ')' || byte == '[' ||
           byte == ']' || byte == '"' || byte == ';';
}

/* Reads the rest of a word that starts with `first`. */
static const char *read_token(source *in, int first)
{
    token.count = 0;
    add_byte(first);
    while (!ends_word(peek(in)))
        add_byte(next(in));
    add_byte(0);
    return token.items;
}

/* #f unless these are the hexadecimal digits of a code point. */
static scm character_numbered(const char *digits)
{
    const scm number = parse_number(digits, 16);
    const bool is_valid = is(FIXNUM, number) && is_code_point(integer_of(number));
    return is_valid ? character((uint32_t)integer_of(number)) : FALSE;
}

static void read_numbered_escape(source *in)
{
    char digits[9] = "", bytes[MOST_UTF8_BYTES];
    for (size_t i = 0; i < sizeof digits - 1 && isxdigit(peek(in)); i++)
        digits[i] = (char)next(in);
    const scm meant = character_numbered(digits);
    if (meant == FALSE || !accept(in, ';'))
        syntax_error(in->line, "\\x needs a code point and a semicolon");
    const size_t size = encode_utf8(point_of(meant), bytes);
    for (size_t i = 0; i < size; i++)
        add_byte(bytes[i]);
}

static void skip_blanks(source *in)
{
    while (isblank(peek(in)))
        next(in);
}

static void read_escape(source *in)
{
    static const char letters[] = "abtnr0\"\\|", meanings[] = "\a\b\t\n\r\0\"\\|";
    skip_blanks(in);
    const bool follows_blanks = in->last != '\\';
    const int letter = next(in);
    const char *found = letter > 0 && !follows_blanks ? strchr(letters, letter) : NULL;
    if (letter == '\n')
        skip_blanks(in);
    else if (letter == 'x' && !follows_blanks)
        read_numbered_escape(in);
    else if (found)
        add_byte(meanings[found - letters]);
    else
        syntax_error(in->line, "unknown escape after a backslash");
}

static scm read_quoted(source *in, int quote)
{
    const uint32_t line = in->line;
    token.count = 0;
    while (next(in) != quote) {
        if (in->last == EOF)
            syntax_error(line, "this %c is never closed", quote);
        if (in->last == '\\')
            read_escape(in);
        else
            add_byte(in->last);
    }
    add_byte(0);
    return decode_string(token.items, token.count - 1);
}

static scm read_character(source *in)
{
    if (next(in) == EOF)
        syntax_error(in->line, "the text ends within a character");
    if (in->last < 0x80 && !isalpha(in->last))
        return character((uint32_t)in->last);
    const char *name = read_token(in, in->last);
    const scm text = decode_string(name, strlen(name));
    if (length_of(text) == 1)
        return character(points_of(text)[0]);
    const scm named = name[0] == 'x' ? character_numbered(name + 1) : character_named(name);
    if (named == FALSE)
        syntax_error(in->line, "unknown character #\\%s", name);
    return named;
}

static scm read_word(source *in, int first)
{
    const char *word = read_token(in, first);
    if (strcmp(word, ".") == 0)
        return DOT;
    if (strcmp(word, "#t") == 0 || strcmp(word, "#true") == 0)
        return TRUE;
    if (strcmp(word, "#f") == 0 || strcmp(word, "#false") == 0)
        return FALSE;
    const scm number = parse_number(word, 10);
    if (number == FAILED)
        syntax_error(in->line, "%s does not fit in a fixnum", word);
    if (number == FALSE && first == '#')
        syntax_error(in->line, "unknown syntax %s", word);
    if (number == FALSE && iscntrl(first))
        syntax_error(in->line, "stray byte %d", first);
    return number == FALSE ? intern(word) : number;
}

/* ---- Lists ---- */

static scm read_item(source *in);

static scm read_required(source *in, const char *after)
{
    const uint32_t line = in->line;
    const scm item = read_item(in);
    if (item == CLOSING || item == DOT || item == END_OF_FILE)
        syntax_error(line, "expected a datum after %s", after);
    return item;
}

static scm read_list(source *in, int closer)
{
    const uint32_t line = in->line;
    list_builder list = {NIL, NIL};
    scm item = read_item(in);
    for (; item != CLOSING && item != DOT && item != END_OF_FILE; item = read_item(in)) {
        append_item(&list, item);
        if (list.first == list.last)
            note_line(list.first, line);
    }
    if (item == DOT && list.first != NIL) {
        end_list(&list, read_required(in, "a dot"));
        item = read_item(in);
    }
    if (item == END_OF_FILE)
        syntax_error(line, "this list is never closed");
    if (item != CLOSING || in->last != closer)
        syntax_error(in->line, item == DOT ? "a dot is out of place" : "expected %c", closer);
    return list.first;
}

static scm read_vector(source *in)
{
    scm items = read_list(in, ')');
    if (list_length(items) < 0)
        syntax_error(in->line, "a vector cannot have a dot");
    const scm vector = make_object(VECTOR, (size_t)list_length(items));
    for (scm *slot = slots(vector); items != NIL; items = cdr(items))
        *slot++ = car(items);
    return vector;
}

static scm read_abbreviation(source *in, const char *keyword)
{
    const uint32_t line = in->line;
    const scm rest = cons(read_required(in, keyword), NIL);
    const scm list = cons(intern(keyword), rest);
    note_line(list, line);
    return list;
}

static void skip_block_comment(source *in)
{
    const uint32_t line = in->line;
    for (size_t depth = 1; depth > 0;) {
        const int byte = next(in);
        if (byte == EOF)
            syntax_error(line, "this comment is never closed");
        if (byte == '|' && accept(in, '#'))
            depth--;
        else if (byte == '#' && accept(in, '|'))
            depth++;
    }
}

static scm read_after_hash(source *in)
{
    if (accept(in, '('))
        return read_vector(in);
    if (accept(in, '\\'))
        return read_character(in);
    if (accept(in, '|'))
        skip_block_comment(in);
    else if (accept(in, ';'))
        read_required(in, "#;");
    else
        return read_word(in, '#');
    return COMMENT;
}

static scm read_item_or_comment(source *in)
{
    switch (next(in)) {
    case EOF:
        return END_OF_FILE;
    case '(':
        return read_list(in, ')');
    case '[':
        return read_list(in, ']');
    case ')':
    case ']':
        return CLOSING;
    case ';':
        skip_rest_of_line(in);
        return COMMENT;
    case '\'':
        return read_abbreviation(in, "quote");
    case '`':
        return read_abbreviation(in, "quasiquote");
    case ',':
        return read_abbreviation(in, accept(in, '@') ? "unquote-splicing" : "unquote");
    case '"':
        return read_quoted(in, '"');
    case '|':
        return intern(encode_string(read_quoted(in, '|')));
    case '#':
        return read_after_hash(in);
    default:
        return isspace(in->last) ? COMMENT : read_word(in, in->last);
    }
}

static scm read_item(source *in)
{
    check_stack();
    if (in->depth++ > MOST_DEPTH)
        syntax_error(in->line, "data nest more than %d deep", MOST_DEPTH);
    scm item = COMMENT;
    while (item == COMMENT)
        item = read_item_or_comment(in);
    in->depth--;
    return item;
}

static void skip_byte_order_mark(source *in)
{
    if (!accept(in, 0xef))
        return;
    if (!accept(in, 0xbb) || !accept(in, 0xbf))
        syntax_error(in->line, "the text starts with a damaged byte-order mark");
}

scm read_datum(source *in)
{
    if (in->line)
        source_name = in->name;
    in->is_within_datum = true;
    in->depth = 0;
    if (!in->has_begun) {
        in->has_begun = true;
        skip_byte_order_mark(in);
    }
    const scm item = read_item(in);
    if (item == CLOSING || item == DOT)
        syntax_error(in->line, "unexpected %c", in->last);
    in->is_within_datum = false;
    return item;
}
