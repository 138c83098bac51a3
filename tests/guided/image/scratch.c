/* Scratch files, an allocator with a ceiling, and the report of a finding. */
#include "scratch.h"

#include <keel/file.h>
#include <keel/image_info.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_BLOCK = 4 << 20
};

keel_error last_error;

static char folder[] = "/dev/shm/keel-fuzz-XXXXXX";
static char paths[SCRATCH_FILE_COUNT][sizeof folder + 2];

static void remove_folder(void)
{
    for (size_t i = 0; i < KEEL_COUNT(paths); i++)
        unlink(paths[i]);
    rmdir(folder);
}

const char *scratch_path(scratch_file file)
{
    if (!*paths[0]) {
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
        for (int i = 0; i < SCRATCH_FILE_COUNT; i++)
            snprintf(paths[i], sizeof paths[i], "%s/%c", folder, '0' + i);
    }
    return paths[file];
}

void write_input(const uint8_t *bytes, size_t size)
{
    const keel_file_piece piece = {bytes, size};
    REQUIRE(keel_file_replace(scratch_path(INPUT), &piece, 1, &last_error) == KEEL_OK);
}

static void *resize(void *self, void *block, size_t size)
{
    (void)self;
    if (size > 0)
        return size <= LARGEST_BLOCK ? realloc(block, size) : NULL;
    free(block);
    return NULL;
}

const keel_allocator modest_allocator = {resize, NULL};

void report_finding(const char *condition)
{
    fprintf(stderr, "does not hold: %s\nthe last error: %s\n", condition, last_error.message);
    remove_folder();
    abort();
}

bool succeeded(keel_status status, const char *call)
{
    if (status != KEEL_OK && status != KEEL_NO_MEMORY)
        report_finding(call);
    return status == KEEL_OK;
}

void require_sound(scratch_file image, const keel_machine *machine)
{
    keel_image_info *info = keel_image_inspect(scratch_path(image), machine, NULL, &last_error);
    REQUIRE(info);
    keel_image_info_free(info);
}
