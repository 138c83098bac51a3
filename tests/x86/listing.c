/* Runs objdump, and turns what it prints into a listing. */
#include "listing.h"

#include "tool.h"
#include "x86/width.h"

#include <keel/inspect.h>

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Data could run into the next instruction, so each of its bytes becomes an instruction of one byte
 * that the port never emits. */
enum {
    INT3 = 0xcc
};

static void cover_data(const keel_item *item, void *bytes)
{
    if (item->kind == KEEL_ITEM_DATA)
        memset((uint8_t *)bytes + item->offset, INT3, item->size);
}

static FILE *file_of_code(const keel_object *object)
{
    uint8_t *bytes = malloc(object->size);
    FILE *file = tmpfile();
    cr_assert(bytes && file);
    memcpy(bytes, object->bytes, object->size);
    keel_object_walk(object, cover_data, bytes);
    cr_assert_eq(fwrite(bytes, 1, object->size, file), object->size);
    free(bytes);
    return file;
}

static FILE *run_objdump(const keel_object *object)
{
    static char machines[][16] = {"-mi386:x86-64", "-mi386"};
    static char words[][sizeof OBJDUMP + 24] = {
        OBJDUMP, "-Dz", "-bbinary", "-Mintel", "--no-show-raw-insn", "/dev/stdin",
    };
    char *argv[KEEL_COUNT(words) + 2] = {[KEEL_COUNT(words)] = machines[IS_I386]};
    for (size_t i = 0; i < KEEL_COUNT(words); i++)
        argv[i] = words[i];
    return run_tool(argv, file_of_code(object));
}

/* An instruction is printed as "  1f:\tmov    eax,ecx". */
static bool read_line(const char *printed, line *out)
{
    char *rest = NULL;
    *out = (line){.offset = (uint32_t)strtoul(printed, &rest, 16)};
    if (rest[0] != ':' || rest[1] != '\t')
        return false;
    size_t length = 0;
    for (rest += 2; *rest && *rest != '\n' && length < LINE_SIZE - 1; rest++)
        if (rest[0] != ' ' || (rest[1] != ' ' && rest[1] != '\n'))
            out->text[length++] = *rest;
    return true;
}

static bool is_padding(const char *text)
{
    return strncmp(text, "nop", 3) == 0 || strcmp(text, "xchg ax,ax") == 0;
}

static listing read_listing(FILE *output, uint32_t size)
{
    listing lines = {0};
    char printed[256];
    bool in_data = false;
    while (fgets(printed, sizeof printed, output)) {
        line next;
        if (!read_line(printed, &next))
            continue;
        const bool continues_data = in_data;
        in_data = strcmp(next.text, "int3") == 0;
        if (in_data && continues_data)
            continue;
        if (in_data)
            strcpy(next.text, "(data)"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */

        /* A line reaches the end of the object until something follows it. */
        line *last = lines.count ? &lines.items[lines.count - 1] : NULL;
        if (last && last->offset + last->size == size)
            last->size = next.offset - last->offset;
        next.size = size - next.offset;
        if (!is_padding(next.text) && !KEEL_PUSH(NULL, lines, next))
            cr_assert_fail("out of memory");
    }
    return lines;
}

/* ---- Addresses ---- */

static int compare_offsets(const void *key, const void *item)
{
    const uint64_t offset = *(const uint64_t *)key;
    return (offset > ((const line *)item)->offset) - (offset < ((const line *)item)->offset);
}

/* An offset that starts no line stays a number, which nothing expects. */
static void name_line(const listing *lines, const line *from, uint64_t to, char *name)
{
    const line *found = bsearch(&to, lines->items, lines->count, sizeof(line), compare_offsets);
    if (found)
        snprintf(name, LINE_SIZE, "@%+td", found - from);
    else
        snprintf(name, LINE_SIZE, "%#" PRIx64, to);
}

static const char *import_of(const keel_object *object, const line *l)
{
    for (uint32_t i = 0; i < object->reloc_count; i++)
        if (object->relocs[i].offset + 4 == l->offset + l->size)
            return object->imports[object->relocs[i].target].name;
    return NULL;
}

/* objdump prints "je 0x40", and "lea rax,[rip+0x10] # 0x40". */
static void rewrite_address(const keel_object *object, const listing *lines, line *l)
{
    char *rip = strstr(l->text, "[rip");
    char *number = strrchr(l->text, ' ');
    const bool transfers = l->text[0] == 'j' || strncmp(l->text, "call", 4) == 0;
    if (!number || strncmp(number, " 0x", 3) != 0 || !(rip || transfers))
        return;

    const uint64_t to = strtoull(number, NULL, 16);
    const char *import = rip ? import_of(object, l) : NULL;
    char name[LINE_SIZE];
    if (rip && strncmp(l->text, "movs", 4) == 0 && to + 8 <= object->size)
        snprintf(name, sizeof name, "=%#" PRIx64,
                 keel_read(object->bytes + to, 8, KEEL_LITTLE_ENDIAN));
    else
        name_line(lines, l, to, name);
    char *tail = rip ? rip : number;
    snprintf(tail, (size_t)(l->text + LINE_SIZE - tail), rip ? "[%s]" : " %s",
             import ? import : name);
}

/* objdump prints "call DWORD PTR ds:0x0", and "pop eax" and then "lea eax,[eax+0x10]". */
static void rewrite_i386_address(const keel_object *object, const listing *lines, line *l)
{
    char *absolute = strstr(l->text, "ds:0x");
    char *based = strchr(l->text, '[');
    const bool follows_pop = l - lines->items >= 2 && strcmp(l[-2].text, "call @+1") == 0 &&
                             strncmp(l[-1].text, "pop ", 4) == 0;
    if (absolute && import_of(object, l)) {
        snprintf(absolute, (size_t)(l->text + LINE_SIZE - absolute), "[%s]", import_of(object, l));
    } else if (based && follows_pop && strncmp(based + 1, l[-1].text + 4, 3) == 0) {
        char name[LINE_SIZE];
        name_line(lines, l, l[-1].offset + (uint32_t)strtol(based + 4, NULL, 16), name);
        snprintf(based, (size_t)(l->text + LINE_SIZE - based), "[%s]", name);
    }
}

listing disassemble(const keel_object *object)
{
    FILE *output = run_objdump(object);
    const listing lines = read_listing(output, object->size);
    fclose(output);
    for (uint32_t i = 0; i < lines.count; i++) {
        rewrite_address(object, &lines, &lines.items[i]);
        if (IS_I386)
            rewrite_i386_address(object, &lines, &lines.items[i]);
    }
    return lines;
}

void free_listing(listing *lines)
{
    keel_release(NULL, lines->items);
    *lines = (listing){0};
}
