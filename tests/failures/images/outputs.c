/* Compares what each run leaves with the old file and the new one. */
#include "outputs.h"

#include "support.h"

#include <stdlib.h>

#define OLD "old"
#define WANTED "wanted"

typedef struct making {
    file_maker *make;
    const void *self;
} making;

static file_bytes read_whole(const char *path)
{
    file_bytes file;
    file.bytes = keel_file_read(path, NULL, &file.size, NULL);
    FAILING_CHECK(file.bytes);
    return file;
}

bool are_same_files(const char *one, const char *other)
{
    failing_pause();
    const file_bytes a = read_whole(one);
    const file_bytes b = read_whole(other);
    const bool same = a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
    free(a.bytes);
    free(b.bytes);
    failing_resume();
    return same;
}

void copy_file(const char *from, const char *to)
{
    failing_pause();
    const file_bytes file = read_whole(from);
    FAILING_CHECK(keel_file_replace(to, &(keel_file_piece){file.bytes, file.size}, 1, NULL) ==
                  KEEL_OK);
    free(file.bytes);
    failing_resume();
}

static keel_status replaces_all_or_nothing(void *user, keel_error *error)
{
    const making *m = user;
    const char *path = failing_path("out");
    copy_file(OLD, path);
    const keel_status status = m->make(m->self, path, error);
    FAILING_CHECK(are_same_files(path, WANTED) || (status != KEEL_OK && are_same_files(path, OLD)));
    return status;
}

void fail_each_call_making(file_maker *make, const void *self)
{
    static const char old[200] = "what the path held before";
    keel_error error;
    write_file(OLD, old, sizeof old);
    cr_assert_eq(make(self, WANTED, &error), KEEL_OK, "%s", error.message);
    fail_each_call(replaces_all_or_nothing, &(making){make, self});
}
