/* Scratch directories, a mock space, and views of this process through /proc. */
#include "support.h"

#include "emulator.h"
#include "format.h"

#include <keel/vm.h>

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[] = "/tmp/keel-test-XXXXXX";

void enter_directory(void)
{
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

void remove_directory(void)
{
    DIR *directory = opendir(scratch);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    if (directory)
        closedir(directory);
    rmdir(scratch);
}

size_t count_files(const char *directory)
{
    DIR *stream = opendir(directory);
    size_t count = 0;
    while (stream && readdir(stream))
        count++;
    cr_assert(stream && closedir(stream) == 0);
    return count - 2;
}

bool has_unnamed_files(void)
{
    int file = open(".", O_WRONLY | O_TMPFILE, 0600);
    return file >= 0 && close(file) == 0 && access("/proc/thread-self/fd", X_OK) == 0;
}

file_bytes read_file(const char *path)
{
    file_bytes file;
    keel_error error;
    file.bytes = keel_file_read(path, NULL, &file.size, &error);
    cr_assert(file.bytes, "%s", error.message);
    return file;
}

/* In place, and without emptying it first, which makes some file systems wait for the disk. */
void write_file(const char *path, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    cr_assert(write(file, bytes, size) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
    close(file);
}

void assert_same_files(const char *one, const char *other)
{
    file_bytes a = read_file(one);
    file_bytes b = read_file(other);
    cr_assert(a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0, "%s differs from %s", one,
              other);
    free(a.bytes);
    free(b.bytes);
}

void assert_program_succeeds(const char *program, const char *first, const char *second)
{
    const char *emulated[] = {user_emulator(), program, first, second, NULL};
    char **command = (char **)(uintptr_t)(emulated[0] ? emulated : emulated + 1);
    pid_t child;
    int status;
    cr_assert_eq(posix_spawnp(&child, command[0], NULL, NULL, command, environ), 0);
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
}

keel_space *mock_space(void)
{
    static keel_space space;
    space = low_space(&mock_machine, MOCK_SIMD);
    return &space;
}

keel_image_writer *new_writer(const keel_machine *machine)
{
    keel_image_writer *writer = keel_image_writer_new(machine, NULL, NULL, NULL);
    cr_assert(writer);
    return writer;
}

void save(keel_image_writer *writer)
{
    keel_error error;
    cr_assert_eq(keel_image_save(writer, IMAGE, &error), KEEL_OK, "%s", error.message);
    keel_image_writer_free(writer);
}

void assert_save_fails(keel_image_writer *writer, keel_status status, const char *text)
{
    keel_error error = {0};
    cr_assert_eq(keel_image_save(writer, IMAGE, &error), status, "%s", error.message);
    assert_error(error, status, text);
    cr_assert_eq(count_files("."), 0);
    keel_image_writer_free(writer);
}

void save_sample(const keel_machine *machine)
{
    keel_error error;
    cr_assert_eq(sample_save(IMAGE, machine, BASE, &error), KEEL_OK, "%s", error.message);
}

keel_image *load(const keel_image_options *options)
{
    keel_error error;
    keel_image *image = keel_image_load(IMAGE, options, &error);
    cr_assert(image, "%s", error.message);
    return image;
}

void assert_sample_loads(const char *path, keel_space *space, keel_image_position position)
{
    keel_image_options options = sample_options(space);
    options.position = position;
    keel_error error;
    keel_image *image = keel_image_load(path, &options, &error);
    cr_assert(image, "%s", error.message);
    const char *fault = sample_fault(image, space);
    cr_assert_null(fault, "%s", fault);
    if (position != KEEL_IMAGE_ANYWHERE)
        cr_assert_eq(keel_image_relocated(image), position == KEEL_IMAGE_RELOCATED);
    keel_image_unload(image);
}

void assert_refused(const keel_image_options *options, keel_status status, const char *text)
{
    keel_error error;
    cr_assert_null(keel_image_load(IMAGE, options, &error), "loaded, despite: %s", text);
    assert_error(error, status, text);
    assert_error(error, status, IMAGE ": ");
    assert_nothing_left(options->space);
}

keel_range guarded_block_memory(void)
{
    uint8_t *start = keel_vm_map((size_t)2 * SAMPLE_BLOCK_SIZE, KEEL_ACCESS_NONE, NULL);
    cr_assert(start &&
              keel_vm_protect(start, SAMPLE_BLOCK_SIZE, KEEL_ACCESS_WRITE, NULL) == KEEL_OK);
    return (keel_range){(uintptr_t)start, SAMPLE_BLOCK_SIZE};
}

void read_all_of(const keel_image *image, keel_range block_memory)
{
    volatile uint64_t sum = keel_image_root(image, "state") + keel_image_root(image, "text");
    for (keel_segment segment = KEEL_SEGMENT_CODE; segment <= KEEL_SEGMENT_MUTABLE; segment++) {
        keel_range range = keel_image_segment(image, segment);
        sum += keel_image_checksum(pointer(range.start), (size_t)range.size);
    }
    for (size_t i = 0; i < keel_image_object_count(image); i++) {
        const keel_placement *object = keel_image_object(image, i);
        sum += keel_image_checksum(pointer(object->address), object->size);
        for (uint32_t j = 0; j < object->section_count; j++)
            sum += keel_image_checksum(object->sections[j].bytes, object->sections[j].size);
    }
    keel_image_map_block(image, "memory", block_memory, NULL);
    (void)sum;
}

void assert_nothing_left(const keel_space *space)
{
    file_bytes maps = read_file("/proc/self/maps");
    cr_assert_null(strstr((const char *)maps.bytes, IMAGE), "the file is still mapped");
    free(maps.bytes);
    cr_assert_str_eq(permissions_at(space->machine->image_area.start), "");
    for (int descriptor = 0; descriptor < 64; descriptor++) {
        char link[32];
        char target[256] = "";
        snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
        if (readlink(link, target, sizeof target - 1) > 0)
            cr_assert_null(strstr(target, IMAGE), "the file is still open");
    }
}

const char *permissions_at(keel_addr address)
{
    static char permissions[5];
    permissions[0] = '\0';
    file_bytes maps = read_file("/proc/self/maps");
    for (char *line = (char *)maps.bytes; *line; line = strchr(line, '\n') + 1) {
        keel_addr start = strtoull(line, &line, 16);
        keel_addr end = strtoull(line + 1, &line, 16);
        if (start <= address && address < end)
            memcpy(permissions, line + 1, 4);
    }
    free(maps.bytes);
    return permissions;
}

bool is_private_page(keel_addr address)
{
    enum {
        FILE_PAGE = 61,
        PRESENT = 63
    };
    if (user_emulator())
        return false;
    uint64_t entry;
    off64_t offset = (off64_t)(address / keel_vm_page_size() * sizeof entry);
    int file = open("/proc/self/pagemap", O_RDONLY);
    if (file < 0)
        cr_skip_test("this system has no pagemap");
    cr_assert_eq(pread64(file, &entry, sizeof entry, offset), sizeof entry);
    close(file);
    return entry & KEEL_BIT(PRESENT) && !(entry & KEEL_BIT(FILE_PAGE));
}

static void *failing_resize(void *self, void *block, size_t size)
{
    failing_allocator *failing = self;
    if (size == 0) {
        failing->live_blocks--;
        free(block);
        return NULL;
    }
    if (--failing->countdown == 0)
        return NULL;
    if (block)
        return realloc(block, size);
    /* Junk, so that a byte which nobody set shows in the file. */
    failing->live_blocks++;
    block = malloc(size);
    return block ? memset(block, 0xa5, size) : NULL;
}

void failing_allocator_init(failing_allocator *failing, int countdown)
{
    *failing = (failing_allocator){{failing_resize, failing}, countdown, 0};
}
