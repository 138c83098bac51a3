/* What the loader's tests share. Each runs in an empty directory of its own. */
#ifndef TEST_LOADER_SUPPORT_H
#define TEST_LOADER_SUPPORT_H

#include "kernel.h"
#include "sample.h"

#include <keel/file.h>

#include <criterion/criterion.h>

#define LOADER_SUITE(name) TestSuite(name, .init = enter_directory, .fini = remove_directory)

#define IMAGE "test.img"
#define BASE 0x50000000 /* where the tests pretend that their heaps are */

#define assert_error(error, expected, text)                                  \
    cr_assert((error).status == (expected) && strstr((error).message, text), \
              "wanted %d \"%s\", got %d \"%s\"", expected, text, (error).status, (error).message)

void enter_directory(void);
void remove_directory(void);
size_t count_files(const char *directory);

/* Whether the directory can have a file with no name, and give it one. */
bool has_unnamed_files(void);

typedef struct file_bytes {
    uint8_t *bytes; /* to free */
    size_t size;
} file_bytes;

file_bytes read_file(const char *path);
void write_file(const char *path, const void *bytes, size_t size);
void assert_same_files(const char *one, const char *other);

/* Runs a program that is built for this target. */
void assert_program_succeeds(const char *program, const char *first, const char *second);

/* The low_space of the mock machine. */
keel_space *mock_space(void);

keel_image_writer *new_writer(const keel_machine *machine);

/* These two free the writer. */
void save(keel_image_writer *writer);
void assert_save_fails(keel_image_writer *writer, keel_status status, const char *text);

void save_sample(const keel_machine *machine);
keel_image *load(const keel_image_options *options);
void assert_sample_loads(const char *path, keel_space *space, keel_image_position position);

/* Also checks that the attempt leaves nothing behind. */
void assert_refused(const keel_image_options *options, keel_status status, const char *text);

/* Room for the sample's block, with pages after it that fault. */
keel_range guarded_block_memory(void);

/* Reads all that the calls of a loaded sample lead to, however damaged it is. */
void read_all_of(const keel_image *image, keel_range block_memory);

/* No mapping of IMAGE, no descriptor for it, and nothing at the space's image address. */
void assert_nothing_left(const keel_space *space);

/* The permissions of the mapping that holds `address`, such as "r-xp". */
const char *permissions_at(keel_addr address);

/* Whether the page has been copied, or was never a file's. Only a kernel can tell: qemu-user's
 * pagemap has the emulator's addresses and byte order, so there the answer is always no. */
bool is_private_page(keel_addr address);

/* An allocator that refuses one request: the one that takes `countdown` to 0. */
typedef struct failing_allocator {
    keel_allocator allocator;
    int countdown;
    int live_blocks;
} failing_allocator;

void failing_allocator_init(failing_allocator *failing, int countdown);

static inline void *pointer(keel_addr address)
{
    return (void *)(uintptr_t)address;
}

#endif
