/* From a path to a compiled .kir file. */
#include "tool.h"

#include <keel/file.h>

keel_text *load_file(const char *path, keel_compiler_options compiler, bool export_all)
{
    keel_error error;
    size_t size = 0;
    uint8_t *bytes =
        keel_file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, NULL, &size, &error);
    if (!bytes) {
        complain(FAILURE, "%s", error.message);
        return NULL;
    }
    keel_text_options how = {.file_name = path, .compiler = compiler, .export_all = export_all};
    keel_text *text = keel_text_read((const char *)bytes, size, &how, &error);
    keel_release(NULL, bytes);
    /* The message starts with the place, where an editor looks for it. */
    if (!text)
        fprintf(stderr, "%s\n", error.message);
    return text;
}
