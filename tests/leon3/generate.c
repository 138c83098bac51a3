/* Compiles the IR on standard input for plain V8, and prints it as an assembly file for the board.
 */
#include <keel/inspect.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdio.h>

enum {
    MOST_BYTES = 1 << 16
};

static void print_symbol(const keel_item *item, void *user)
{
    const keel_text *text = user;
    for (uint32_t i = 0; item->kind == KEEL_ITEM_FUNCTION && i < text->symbol_count; i++) {
        if (strcmp(text->symbols[i].name, item->name) == 0)
            printf(".globl %s\n%s = code + %u\n", item->name, item->name, item->offset);
    }
}

/* The cells of the imports follow the code. */
static keel_status print_object(keel_text *text, keel_error *error)
{
    static uint8_t code[MOST_BYTES];
    const keel_object *object = text->object;
    if (object->size > sizeof code)
        return keel_fail(error, KEEL_LIMIT, "the code is too large");
    const uint64_t size = keel_align_up(object->size, 4);
    keel_status status = keel_object_place(object, code, CODE_ADDRESS, CODE_ADDRESS + size, error);
    if (status != KEEL_OK)
        return status;

    puts(".section .note.GNU-stack, \"\"\n.section .generated, \"ax\"\ncode:");
    for (uint32_t i = 0; i < size; i++)
        printf(".byte %u\n", code[i]);
    for (uint32_t i = 0; i < object->import_count; i++)
        printf(".word %s\n", object->imports[i].name);
    keel_object_walk(object, print_symbol, text);
    return KEEL_OK;
}

int main(void)
{
    static char source[MOST_BYTES];
    const size_t size = fread(source, 1, sizeof source, stdin);
    const keel_text_options options = {.file_name = "program.kir",
                                       .compiler = {.target = keel_target_host(), .features = 0}};
    keel_error error;
    keel_text *text = keel_text_read(source, size, &options, &error);
    const bool printed = text && print_object(text, &error) == KEEL_OK;
    if (!printed)
        fprintf(stderr, "leon3-generate: %s\n", error.message);
    keel_text_free(text);
    return !printed;
}
