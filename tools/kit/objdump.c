/* Has the compiler wrap the bytes in an object file, which tells objdump what machine they are for.
 */
#include "objdump.h"

#include <keel/alloc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct row {
    unsigned long offset;
    keel_instruction instruction;
} row;

static KEEL_ARRAY(row) rows;

static uint32_t look_up(const uint8_t *bytes, size_t size, keel_addr offset, char *text,
                        size_t room)
{
    (void)bytes;
    for (uint32_t i = 0; i < rows.count; i++) {
        const keel_instruction *found = &rows.items[i].instruction;
        if (rows.items[i].offset == offset && found->size <= size) {
            snprintf(text, room, "%s", found->text);
            return found->size;
        }
    }
    return 0;
}

/* A line is the offset, a colon and a tab, the bytes in hexadecimal, a tab and the text. */
static void add_row(const char *line)
{
    char *end = NULL;
    row r = {.offset = strtoul(line, &end, 16)};
    const char *text = strncmp(end, ":\t", 2) == 0 ? strchr(end + 2, '\t') : NULL;
    if (!text)
        return;
    uint32_t digits = 0;
    for (const char *at = end + 2; at < text; at++)
        digits += *at != ' ';
    r.instruction.size = digits / 2;
    snprintf(r.instruction.text, sizeof r.instruction.text, "%.*s", (int)strcspn(text + 1, "\n"),
             text + 1);
    for (char *tab = r.instruction.text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    (void)KEEL_PUSH(NULL, rows, r);
}

/* Stripping drops the symbols that mark the bytes as data. */
static char *write_script(const uint8_t *bytes, uint32_t size, uint32_t offset)
{
    char *script = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&script, &length);
    if (!to)
        return NULL;
    fputs("exec 2>/dev/null; file=$(mktemp) || exit; printf '.byte %s\\n'", to);
    for (uint32_t i = 0; i < size; i++)
        fprintf(to, " %u", bytes[i]);
    fprintf(to,
            " | \"${KEEL_TOOLS}gcc\" -c -xassembler - -o \"$file\" && \"${KEEL_TOOLS}strip\" "
            "\"$file\" && "
            "\"${KEEL_TOOLS}objdump\" -dzw --adjust-vma=%u \"$file\"; rm -f \"$file\"",
            offset);
    fclose(to);
    return script;
}

bool objdump_open(keel_disassembler *d, const char *prefix, const uint8_t *bytes, uint32_t size,
                  uint32_t offset)
{
    if (!prefix || setenv("KEEL_TOOLS", prefix, true) != 0)
        return false;
    char *script = write_script(bytes, size, offset);
    FILE *output = script ? popen(script, "r") : NULL; /* NOLINT(cert-env33-c): it is our own */
    free(script);
    if (!output)
        return false;
    rows.count = 0;
    for (char line[256]; fgets(line, sizeof line, output);)
        add_row(line);
    pclose(output);
    d->own = look_up;
    return rows.count > 0;
}
