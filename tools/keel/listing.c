/* Lists an object, with what its relocations and side tables say beside each line. */
#include "listing.h"

#include <keel/alloc.h>
#include <keel/inspect.h>
#include <keel/patch.h>
#include <keel/text.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    BYTES_PER_ROW = 8, /* of data, and of code that is not understood */
    LONGEST_ROW = 16,
    OFFSET_WIDTH = 6, /* in characters, as are the next */
    LONGEST_OFFSET = 8,
    GAP = 2,
    BYTES_WIDTH = 24,
    TEXT_WIDTH = 40,
};

/* Something to say at an offset. */
typedef struct note {
    keel_item item;
    const keel_reloc *reloc; /* if so, only the item's offset counts */
} note;

typedef struct listing {
    const keel_object *object;
    const keel_disassembler *disassembler;
    KEEL_ARRAY(note) notes; /* by offset */
    uint32_t next;          /* the first that has not been shown */
    uint32_t code_end;      /* of the function, and of the data, that was last begun */
    uint32_t data_end;
    bool out_of_memory;
} listing;

static void add_note(listing *l, note n)
{
    l->out_of_memory |= !KEEL_PUSH(NULL, l->notes, n);
}

static void add_item(const keel_item *item, void *user)
{
    add_note(user, (note){.item = *item});
}

static bool starts_range(const note *n)
{
    return !n->reloc && (n->item.kind == KEEL_ITEM_FUNCTION || n->item.kind == KEEL_ITEM_DATA ||
                         n->item.kind == KEEL_ITEM_HEADER);
}

static uint64_t rank(const note *n)
{
    uint32_t kind = n->reloc ? UINT8_MAX : n->item.kind;
    return (uint64_t)n->item.offset << 32 | (uint32_t)!starts_range(n) << 8 | kind;
}

static int compare_notes(const void *a, const void *b)
{
    const note *first = a;
    const note *second = b;
    if (rank(first) == rank(second))
        return (first->item.value > second->item.value) - (first->item.value < second->item.value);
    return rank(first) > rank(second) ? 1 : -1;
}

static void begin_ranges(listing *l, uint32_t offset)
{
    static const char *const data_names[] = {[KEEL_DATA_JUMP_TABLE] = "jump table",
                                             [KEEL_DATA_POOL] = "pool",
                                             [KEEL_DATA_VENEER] = "veneer"};
    for (; l->next < l->notes.count; l->next++) {
        const note *n = &l->notes.items[l->next];
        if (n->item.offset > offset || !starts_range(n))
            return;
        if (n->item.kind != KEEL_ITEM_FUNCTION) {
            l->data_end = n->item.offset + n->item.size;
            printf("        ; %s\n",
                   n->item.kind == KEEL_ITEM_HEADER ? "header" : data_names[n->item.value]);
        } else {
            l->code_end = n->item.offset + n->item.size;
            printf("\n%s %s: ; %s%u bytes, frame depth %u\n", n->item.name, n->item.signature,
                   n->item.detail ? "a further entry, " : "", n->item.size, n->item.value);
        }
    }
}

static void print_item(const keel_item *item)
{
    static const char *const uses[] = {
        [KEEL_SITE_WORD] = "word", [KEEL_SITE_REF] = "ref", [KEEL_SITE_CODE] = "code"};
    switch (item->kind) {
    case KEEL_ITEM_TRAP:
        printf(" ; trap %s", keel_cause_text(item->value).text);
        break;
    case KEEL_ITEM_DEPTH:
        printf(" ; frame depth %u at %x", item->value, item->offset);
        break;
    case KEEL_ITEM_POSITION:
        printf(" ; position %u", item->value);
        break;
    case KEEL_ITEM_RESUME:
        printf(" ; resumes at %x", item->value);
        break;
    case KEEL_ITEM_REFS:
        if (item->size == 1)
            printf(" ; ref at +%u", item->value);
        else
            printf(" ; %u refs from +%u", item->size, item->value);
        break;
    case KEEL_ITEM_DERIVED:
        printf(" ; +%u derived from +%u", item->value, item->detail);
        break;
    case KEEL_ITEM_SITE:
        printf(" ; site %u: %s", item->value, uses[item->detail]);
        break;
    default:
        break;
    }
}

static void print_note(const listing *l, const note *n)
{
    if (n->reloc) {
        const keel_object *object = l->object;
        printf(" ; %s at %x: ", object->machine->reloc_kinds[n->reloc->kind].name,
               n->reloc->offset);
        if (n->reloc->target == KEEL_RELOC_SELF)
            printf("this object");
        else
            printf("the cell of %s", object->imports[n->reloc->target].name);
        if (n->reloc->addend)
            printf(" %+d", n->reloc->addend);
    } else {
        print_item(&n->item);
    }
}

/* How many bytes from `offset`, and `most` at most, are all code, all data or all padding. */
static uint32_t room_at(const listing *l, uint32_t offset, uint32_t most)
{
    uint32_t end = l->object->size;
    if (offset < l->data_end || offset < l->code_end)
        end = offset < l->data_end ? l->data_end : l->code_end;
    if (end - offset > most)
        end = offset + most;
    for (uint32_t i = l->next; i < l->notes.count && l->notes.items[i].item.offset < end; i++)
        if (starts_range(&l->notes.items[i]))
            return l->notes.items[i].item.offset - offset;
    return end - offset;
}

static keel_instruction decode(const listing *l, uint32_t offset)
{
    keel_instruction row = {.size = room_at(l, offset, BYTES_PER_ROW), .text = "(padding)"};
    if (offset < l->data_end) {
        strcpy(row.text, "(data)");
    } else if (offset < l->code_end) {
        keel_instruction decoded = keel_disassemble(l->disassembler, l->object->bytes + offset,
                                                    room_at(l, offset, LONGEST_ROW), offset);
        if (decoded.size)
            return decoded;
        strcpy(row.text, "(code)");
    }
    return row;
}

/* With printf, these columns would take half as long again as disassembling. */
static void print_bytes(uint32_t offset, const uint8_t *bytes, uint32_t size)
{
    static const char digits[] = "0123456789abcdef";
    char line[LONGEST_OFFSET + GAP + 2 * LONGEST_ROW + 1];
    memset(line, ' ', sizeof line);
    char *start = line + LONGEST_OFFSET;
    char *const column = start + GAP;
    do
        *--start = digits[offset % 16];
    while (offset /= 16);
    if (start > line + LONGEST_OFFSET - OFFSET_WIDTH)
        start = line + LONGEST_OFFSET - OFFSET_WIDTH;
    for (size_t i = 0; i < size; i++) {
        column[2 * i] = digits[bytes[i] / 16];
        column[2 * i + 1] = digits[bytes[i] % 16];
    }
    const size_t width = 2 * size < BYTES_WIDTH ? BYTES_WIDTH : 2 * size + 1;
    fwrite(start, 1, (size_t)(column - start) + width, stdout);
}

/* Returns the offset of the next row. */
static uint32_t print_row(listing *l, uint32_t offset)
{
    begin_ranges(l, offset);
    keel_instruction row = decode(l, offset);
    uint32_t end = offset + row.size;
    bool has_notes = l->next < l->notes.count && l->notes.items[l->next].item.offset < end;
    print_bytes(offset, l->object->bytes + offset, row.size);
    if (has_notes)
        printf("%-*s", TEXT_WIDTH, row.text);
    else
        fputs(row.text, stdout);
    for (; l->next < l->notes.count && l->notes.items[l->next].item.offset < end; l->next++)
        print_note(l, &l->notes.items[l->next]);
    putchar('\n');
    return end;
}

static void print_rows(listing *l, uint32_t from, uint32_t to)
{
    if (l->notes.count)
        qsort(l->notes.items, l->notes.count, sizeof(note), compare_notes);
    while (l->next < l->notes.count && l->notes.items[l->next].item.offset < from)
        l->next++;
    for (uint32_t offset = from; offset < to && offset < l->object->size;)
        offset = print_row(l, offset);
}

bool print_listing(const keel_object *object, const keel_disassembler *disassembler, uint32_t from,
                   uint32_t to)
{
    listing l = {.object = object, .disassembler = disassembler};
    keel_object_walk(object, add_item, &l);
    for (uint32_t i = 0; i < object->reloc_count; i++)
        add_note(&l, (note){.item.offset = object->relocs[i].offset, .reloc = &object->relocs[i]});
    if (!l.out_of_memory)
        print_rows(&l, from, to);
    keel_release(NULL, l.notes.items);
    return !l.out_of_memory;
}
