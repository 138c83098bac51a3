/* Every call of core that allocates or asks the system for something. */
#include "failing.h"

#include <keel/file.h>
#include <keel/journal.h>
#include <keel/thread.h>
#include <keel/vm.h>

#include <criterion/criterion.h>

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static const char old_text[] = "the old text", new_text[] = "a new text";

/* ---- Memory ---- */

static keel_status use_pages(uint8_t *pages, size_t page, keel_error *error)
{
    FAILING_TRY(keel_vm_protect(pages, page, KEEL_ACCESS_WRITE, error));
    pages[0] = 1;
    const keel_range room = {(uintptr_t)pages, 2 * KEEL_HUGE_PAGE};
    FAILING_TRY(keel_vm_renew(pages, KEEL_HUGE_WORTH, room, error));
    FAILING_CHECK(pages[0] == 0);
    keel_vm_discard(pages, page);
    keel_vm_restart_fetches();
    return keel_vm_guard(pages, page, keel_vm_has_light_guards(), error);
}

static keel_status maps_and_protects(void *user, keel_error *error)
{
    (void)user;
    uint8_t *pages = keel_vm_map(2 * KEEL_HUGE_PAGE, KEEL_ACCESS_NONE, error);
    if (!pages)
        return error->status;
    const keel_status status = use_pages(pages, keel_vm_page_size(), error);
    keel_vm_unmap(pages, 2 * KEEL_HUGE_PAGE);
    return status;
}

static keel_status grows_a_buffer(void *user, keel_error *error)
{
    (void)user;
    const size_t page = keel_vm_page_size();
    uint8_t *small = keel_vm_grow(NULL, 0, page);
    if (!small)
        return keel_fail(error, KEEL_NO_MEMORY, "no memory");
    small[5] = 7;
    uint8_t *large = keel_vm_grow(small, page, 100 * page);
    FAILING_CHECK((large ? large : small)[5] == 7);
    keel_vm_unmap(large ? large : small, large ? 100 * page : page);
    return large ? KEEL_OK : keel_fail(error, KEEL_NO_MEMORY, "no memory");
}

static keel_status maps_code(void *is_anonymous, keel_error *error)
{
    keel_space *space = keel_host_space();
    if (is_anonymous)
        keel_vm_prefer_anonymous_code();
    keel_addr pages = 0;
    FAILING_TRY(space->map(space, space->page_size, KEEL_ACCESS_READ, &pages, error));
    const keel_range all = {pages, space->page_size};
    keel_code_block block;
    const keel_status status = space->own_code(space, all, all, &block, error);
    if (status == KEEL_OK) {
        block.writable[9] = 3;
        space->flush_code(space, &block, 9, 1);
        FAILING_CHECK(((const uint8_t *)(uintptr_t)pages)[9] == 3);
        space->unmap_code(space, &block);
    }
    space->unmap(space, pages, space->page_size);
    return status;
}

static keel_status links_many_imports(void *user, keel_error *error)
{
    (void)user;
    enum {
        COUNT = 20
    };
    static const char names[] = "abcdefghijklmnopqrst";
    keel_import imports[COUNT];
    keel_binding bindings[COUNT];
    uintptr_t cells[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        imports[i] = (keel_import){names + i, "(i32)"};
        bindings[i] = (keel_binding){names + i, i ? "(i32)" : "( i32 )", NULL, i};
    }
    FAILING_TRY(keel_space_link(keel_host_space(), imports, COUNT, bindings, COUNT,
                                (uint8_t *)cells, error));
    for (size_t i = 0; i < COUNT; i++)
        FAILING_CHECK(cells[i] == i);
    return KEEL_OK;
}

Test(system, memory)
{
    fail_each_call(maps_and_protects, NULL);
    fail_each_call(grows_a_buffer, NULL);
    fail_each_call(maps_code, NULL);
    fail_each_call(maps_code, &(bool){true});
    fail_each_call(links_many_imports, NULL);
}

/* ---- Files ---- */

static const char *make_old_file(void)
{
    const char *path = failing_path("file");
    const keel_file_piece piece = {old_text, sizeof old_text};
    failing_pause();
    FAILING_CHECK(keel_file_replace(path, &piece, 1, NULL) == KEEL_OK && chmod(path, 0600) == 0);
    failing_resume();
    return path;
}

static bool holds(const char *path, const char *text, size_t size)
{
    size_t found = 0;
    failing_pause();
    uint8_t *bytes = keel_file_read(path, NULL, &found, NULL);
    failing_resume();
    const bool is_same = bytes && found == size && memcmp(bytes, text, size) == 0;
    keel_release(NULL, bytes);
    return is_same;
}

static keel_status replaces_a_private_file_through_a_link(void *user, keel_error *error)
{
    (void)user;
    const char *path = make_old_file(), *link = failing_path("link");
    FAILING_CHECK(symlink(path, link) == 0);
    const keel_file_piece pieces[] = {{new_text, sizeof new_text - 1}, {NULL, 1}};
    const keel_status status = keel_file_replace(link, pieces, KEEL_COUNT(pieces), error);
    FAILING_CHECK(holds(path, new_text, sizeof new_text) ||
                  (status != KEEL_OK && holds(path, old_text, sizeof old_text)));
    struct stat facts;
    FAILING_CHECK(lstat(link, &facts) == 0 && S_ISLNK(facts.st_mode));
    FAILING_CHECK(lstat(path, &facts) == 0 && (facts.st_mode & ACCESSPERMS) == 0600);
    return status;
}

static keel_status reads_a_file(void *user, keel_error *error)
{
    (void)user;
    size_t size = 0;
    uint8_t *bytes = keel_file_read(make_old_file(), NULL, &size, error);
    if (!bytes)
        return error->status;
    FAILING_CHECK(size == sizeof old_text && memcmp(bytes, old_text, size) == 0 && !bytes[size]);
    keel_release(NULL, bytes);
    return KEEL_OK;
}

static keel_status map_open_file(const keel_file *file, keel_error *error)
{
    char text[sizeof old_text];
    FAILING_TRY(keel_file_read_at(file, 0, text, sizeof text, error));
    FAILING_CHECK(strcmp(text, old_text) == 0);
    void *at = (void *)(uintptr_t)keel_file_view(file, error);
    if (!at)
        return error->status;
    keel_file_unview(at, file->size);
    FAILING_TRY(keel_file_reserve(at, 1, error));
    keel_status status = keel_file_map(file, 0, 1, at, KEEL_FILE_COPY_ON_WRITE, error);
    if (status == KEEL_OK)
        status = keel_file_seal_code(at, 1, error);
    FAILING_CHECK(status != KEEL_OK || strcmp(at, old_text) == 0);
    keel_vm_unmap(at, 1);
    return status;
}

static keel_status maps_a_file(void *user, keel_error *error)
{
    (void)user;
    keel_file file;
    FAILING_TRY(keel_file_open(make_old_file(), &file, error));
    const keel_status status = map_open_file(&file, error);
    keel_file_close(&file);
    return status;
}

static keel_status keeps_a_journal(void *user, keel_error *error)
{
    (void)user;
    const char *path = failing_path("journal");
    keel_journal journal = {0};
    FAILING_TRY(keel_journal_open(&journal, path, KEEL_JOURNAL_ANNOUNCED, error));
    const keel_status status = keel_journal_append(&journal, new_text, sizeof new_text, error);
    keel_journal_close(&journal);
    FAILING_CHECK(holds(path, new_text, status == KEEL_OK ? sizeof new_text : 0));
    return status;
}

Test(system, files)
{
    fail_each_call(replaces_a_private_file_through_a_link, NULL);
    fail_each_call(reads_a_file, NULL);
    fail_each_call(maps_a_file, NULL);
    fail_each_call(keeps_a_journal, NULL);
}

/* ---- Threads ---- */

static void *join_a_world(void *error)
{
    keel_world *world = keel_world_new(NULL, error);
    keel_thread thread;
    if (world && keel_thread_start(&thread, world, 0, error) == KEEL_OK) {
        FAILING_CHECK(thread.stack_limit < (uintptr_t)__builtin_frame_address(0));
        keel_world_stop(world, &thread);
        keel_world_resume(world);
        keel_thread_end(&thread);
        keel_fault_prepare_thread(error);
    }
    keel_world_free(world);
    return NULL;
}

static keel_status starts_a_thread(void *user, keel_error *error)
{
    (void)user;
    pthread_t other;
    error->status = KEEL_OK;
    FAILING_CHECK(!pthread_create(&other, NULL, join_a_world, error) && !pthread_join(other, NULL));
    if (error->status == KEEL_OK)
        join_a_world(error);
    return error->status;
}

Test(system, threads)
{
    fail_each_call(starts_a_thread, NULL);
}
