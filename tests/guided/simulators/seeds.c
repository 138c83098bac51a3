/* simulator-seeds TARGET FOLDER FILE.kir...: writes some of each file's functions as machine code.
 */
#include <keel/file.h>
#include <keel/inspect.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdio.h>

enum {
    ONE_IN = 8 /* neighbours are much alike */
};

typedef struct sowing {
    const char *folder;
    const keel_object *object;
    uint32_t seen;
    bool has_failed;
} sowing;

static void write_function(const keel_item *item, void *user)
{
    sowing *s = user;
    if (item->kind != KEEL_ITEM_FUNCTION || s->seen++ % ONE_IN != 0)
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%u", s->folder, s->seen);
    FILE *file = fopen(path, "wb");
    s->has_failed |= !file || fwrite(s->object->bytes + item->offset, item->size, 1, file) != 1;
    s->has_failed |= file && fclose(file) != 0;
}

static bool sow(sowing *s, const keel_target *target, const char *path, keel_error *error)
{
    size_t size = 0;
    uint8_t *source = keel_file_read(path, NULL, &size, error);
    const keel_text_options options = {.file_name = path, .compiler.target = target};
    keel_text *text = source ? keel_text_read((const char *)source, size, &options, error) : NULL;
    keel_release(NULL, source);
    if (!text)
        return false;
    s->object = text->object;
    keel_object_walk(s->object, write_function, s);
    keel_text_free(text);
    if (s->has_failed)
        keel_fail(error, KEEL_SYSTEM, "cannot write in %s", s->folder);
    return !s->has_failed;
}

int main(int argc, char **argv)
{
    sowing s = {.folder = argc > 2 ? argv[2] : NULL};
    keel_error error;
    for (int i = 3; i < argc; i++) {
        if (!sow(&s, keel_target_named(argv[1]), argv[i], &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
    }
    return s.seen == 0;
}
