/* Collects the expected instructions, and compares objdump's with them. */
#include "expect.h"

#include <keel/host_frames.h>

#include <stdio.h>

keel_asm *as;
keel_buffer *buffer;
const keel_target *port;

static listing expected;

void start(keel_features features)
{
    port = keel_target_named(PORT_NAME);
    as = keel_asm_new(port, features, NULL, NULL);
    cr_assert_not_null(as);
    buffer = &keel_asm_head_of(as)->buffer;
    keel_asm_begin(as, keel_asm_declare(as, "f"));
}

/* The reader of frames must find each instruction as long as objdump does. */
static void check_lengths(const keel_object *object, const listing *lines)
{
    for (const line *l = lines->items; l < lines->items + lines->count; l++) {
        keel_step step = {0};
        keel_host_frames.read_step(object->bytes + l->offset, object->size - l->offset, 0, &step);
        if (step.size != l->size && strcmp(l->text, "(data)") != 0)
            cr_assert_fail("\"%s\" has %u bytes, not %u", l->text, l->size, step.size);
    }
}

listing finish(void)
{
    const keel_object *object = keel_asm_finish(as);
    cr_assert_not_null(object, "%s", keel_asm_error(as)->message);
    const listing lines = disassemble(object);
    if (port == keel_target_host())
        check_lengths(object, &lines);
    keel_asm_free(as);
    return lines;
}

void expect(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *rest = text; *rest; rest += strspn(rest, "; ")) {
        line next = {0};
        const size_t length = strcspn(rest, ";");
        if (length >= LINE_SIZE)
            cr_assert_fail("too long: %s", rest);
        memcpy(next.text, rest, length);
        if (!KEEL_PUSH(NULL, expected, next))
            cr_assert_fail("out of memory");
        rest += length;
    }
}

static const char *text_at(const listing *lines, uint32_t index)
{
    return index < lines->count ? lines->items[index].text : "(end)";
}

static void report(const listing *found, uint32_t index)
{
    enum {
        CONTEXT = 4
    };
    char text[(2 * CONTEXT + 1) * (2 * LINE_SIZE + 8)] = "";
    for (uint32_t i = index < CONTEXT ? 0 : index - CONTEXT; i <= index + CONTEXT; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%c %-48s %s\n",
                 i == index ? '>' : ' ', text_at(&expected, i), text_at(found, i));
    cr_assert_fail("expected on the left, and objdump on the right:\n%s", text);
}

void verify(void)
{
    listing found = finish();
    /* Lines name their constants by value, so a pool at the end need not be expected. */
    if (found.count == expected.count + 1 && strcmp(text_at(&found, expected.count), "(data)") == 0)
        found.count--;
    cr_assert_gt(expected.count, 0);
    for (uint32_t i = 0; i < found.count || i < expected.count; i++)
        if (strcmp(text_at(&found, i), text_at(&expected, i)) != 0)
            report(&found, i);
    free_listing(&found);
    free_listing(&expected);
}
