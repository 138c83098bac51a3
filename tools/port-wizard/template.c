/* Fills a template in. */
#include "template.h"

#include <string.h>

enum {
    WRAP_COLUMN = 96,
    TAG_SIZE = 64,
};

typedef struct filler {
    const values *values;
    FILE *out;
    keel_error *error;
    size_t column;
    size_t indent;    /* of the template's current line */
    uint32_t skipped; /* a bit for each open `if`, the innermost lowest: its lines are left out */
} filler;

static const char *value_of(const filler *f, const char *name)
{
    for (size_t i = 0; i < f->values->count; i++)
        if (strcmp(f->values->items[i].name, name) == 0)
            return f->values->items[i].text;
    keel_fail(f->error, KEEL_MALFORMED, "a template asks for '%s', which has no value", name);
    return "";
}

/* Any other port stands in for a closest one that lacks the hook. */
static const char *example_of(const filler *f, const char *hook)
{
    const char *closest = value_of(f, "closest");
    const char *place = "";
    for (const example *e = examples; e->hook; e++)
        if (strcmp(e->hook, hook) == 0 && (!*place || strcmp(e->port, closest) == 0))
            place = e->place;
    if (!*place)
        keel_fail(f->error, KEEL_MALFORMED, "no port defines '%s'", hook);
    return place;
}

static void put(filler *f, const char *text, size_t length)
{
    fwrite(text, 1, length, f->out);
    f->column += length;
}

/* It breaks a set after a bar, and a list after a comma. */
static void put_wrapped(filler *f, const char *text)
{
    const char separator = strchr(text, '(') ? '|' : ',';
    while (*text) {
        size_t length = 1;
        while (text[length] && !(text[length] == ' ' && text[length - 1] == separator))
            length++;
        if (*text == ' ' && f->column + length > WRAP_COLUMN) {
            f->column = f->indent + 3;
            fprintf(f->out, "\n%*s", (int)f->column, "");
        }
        put(f, text, length);
        text += length;
    }
}

/* What follows `word` in `tag`, or NULL. */
static const char *after(const char *word, const char *tag)
{
    return strncmp(tag, word, strlen(word)) == 0 ? tag + strlen(word) : NULL;
}

/* `at` is the opening sign. Returns what follows the closing one. */
static const char *read_tag(const char *at, char tag[TAG_SIZE])
{
    const size_t length = strcspn(++at, "@\n");
    snprintf(tag, TAG_SIZE, "%.*s", (int)length, at);
    return at + length + (at[length] == '@');
}

static void put_tag(filler *f, const char *tag)
{
    const char *wrapped = after("wrap ", tag);
    const char *hook = after("see ", tag);
    if (wrapped) {
        put_wrapped(f, value_of(f, wrapped));
        return;
    }
    const char *text = hook ? example_of(f, hook) : value_of(f, tag);
    put(f, text, strlen(text));
}

static bool obey_directive(filler *f, const char *line)
{
    char tag[TAG_SIZE] = "";
    if (*line == '@')
        read_tag(line, tag);
    const char *condition = after("if ", tag);
    if (condition) {
        const bool negates = *condition == '!';
        const char *value = value_of(f, condition + negates);
        const bool holds = *value && strcmp(value, "no") != 0;
        f->skipped = f->skipped << 1 | (holds == negates);
    } else if (strcmp(tag, "else") == 0) {
        f->skipped ^= 1;
    } else if (strcmp(tag, "end") == 0) {
        f->skipped >>= 1;
    } else {
        return false;
    }
    return true;
}

static void fill_line(filler *f, const char *at, const char *end)
{
    f->column = 0;
    f->indent = strspn(at, " ");
    while (at < end) {
        char tag[TAG_SIZE];
        if (*at == '@') {
            at = read_tag(at, tag);
            put_tag(f, tag);
        } else {
            put(f, at++, 1);
        }
    }
}

keel_status fill_template(const char *text, const values *v, FILE *out, keel_error *error)
{
    filler f = {.values = v, .out = out, .error = error};
    error->status = KEEL_OK;
    while (*text) {
        const char *end = strchrnul(text, '\n');
        end += *end == '\n';
        if (!obey_directive(&f, text) && !f.skipped)
            fill_line(&f, text, end);
        text = end;
    }
    return error->status;
}
