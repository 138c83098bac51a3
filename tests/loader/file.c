/* Whole files are read, and replaced atomically (keel/file.h). */
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

LOADER_SUITE(file);

static keel_status replace(const char *path, const char *text, keel_error *error)
{
    return keel_file_replace(path, &(keel_file_piece){text, strlen(text)}, 1, error);
}

static void assert_holds(const char *path, const char *text)
{
    file_bytes file = read_file(path);
    cr_assert_eq(file.size, strlen(text));
    cr_assert_str_eq((const char *)file.bytes, text);
    free(file.bytes);
}

/* Fills the disk after 4 bytes, in a child so that the limit spares the test's own output. */
static int replace_on_a_full_disk(void (*on_full)(int))
{
    pid_t child = fork();
    if (child == 0) {
        keel_error error;
        signal(SIGXFSZ, on_full);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4});
        bool refused = replace("f", "new and longer", &error) == KEEL_SYSTEM &&
                       strstr(error.message, "f: cannot write: File too large");
        _exit(refused ? 0 : 1);
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

Test(file, pieces_and_zeros_are_written_in_order)
{
    const keel_file_piece pieces[] = {{"a", 1}, {NULL, 10000}, {NULL, 0}, {"z", 1}};
    cr_assert_eq(keel_file_replace("f", pieces, KEEL_COUNT(pieces), NULL), KEEL_OK);
    static uint8_t expected[10003] = {[0] = 'a', [10001] = 'z'};
    file_bytes file = read_file("f");
    cr_assert(file.size == 10002 && memcmp(file.bytes, expected, sizeof expected) == 0);
    free(file.bytes);
    cr_assert_eq(keel_file_replace("f", NULL, 0, NULL), KEEL_OK);
    assert_holds("f", "");
}

Test(file, data_is_flushed_before_the_rename_and_the_directory_after)
{
    cr_assert_eq(replace("f", "new", NULL), KEEL_OK);
    cr_assert_str_eq(kernel.calls, has_unnamed_files() ? "flfrd" : "frd");
    kernel = (kernel_state){.no_proc = true};
    cr_assert_eq(replace("f", "new", NULL), KEEL_OK);
    cr_assert_str_eq(kernel.calls, "frd");
    cr_assert_eq(count_files("."), 1);
}

Test(file, full_disk_or_failed_flush_leaves_the_old_file_and_nothing_else)
{
    write_file("f", "old", 3);
    cr_assert_eq(replace_on_a_full_disk(SIG_IGN), 0);
    kernel.fsync_fails = true;
    cr_assert_eq(replace("f", "new", NULL), KEEL_SYSTEM);
    assert_holds("f", "old");
    cr_assert_eq(count_files("."), 1);
}

Test(file, kill_in_mid_write_leaves_the_old_file)
{
    write_file("f", "old", 3);
    int status = replace_on_a_full_disk(SIG_DFL);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    assert_holds("f", "old");
}

Test(file, temporary_file_of_another_save_is_left_alone)
{
    char other[48];
    snprintf(other, sizeof other, ".keel-%ld-0.tmp", (long)getpid());
    write_file(other, "theirs", 6);
    cr_assert_eq(replace("f", "ours", NULL), KEEL_OK);
    assert_holds("f", "ours");
    assert_holds(other, "theirs");
}

Test(file, replacing_keeps_permissions_and_links)
{
    write_file("f", "old", 3);
    umask(077);
    cr_assert(chmod("f", 0751) == 0 && symlink("f", "link") == 0);
    cr_assert_eq(replace("link", "new", NULL), KEEL_OK);
    assert_holds("f", "new");
    struct stat info;
    cr_assert(stat("f", &info) == 0 && (info.st_mode & 0777) == 0751);
}

Test(file, only_a_regular_file_is_replaced_or_opened)
{
    keel_error error;
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    replace("pipe", "new", &error);
    assert_error(error, KEEL_SYSTEM, "pipe: not a regular file");
    cr_assert_eq(replace(".", "new", NULL), KEEL_SYSTEM);
    cr_assert_eq(replace("", "new", NULL), KEEL_SYSTEM);
    keel_file file;
    cr_assert_eq(keel_file_open("pipe", &file, NULL), KEEL_SYSTEM);
}

Test(file, pipe_is_read_to_its_end)
{
    static char text[20000];
    memset(text, 'x', sizeof text - 1);
    int ends[2];
    cr_assert(pipe(ends) == 0 && write(ends[1], text, strlen(text)) == (ssize_t)strlen(text));
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    assert_holds(path, text);
}

Test(file, failed_read_names_the_path_and_the_cause)
{
    size_t size;
    keel_error error;
    cr_assert_null(keel_file_read("missing", NULL, &size, &error));
    assert_error(error, KEEL_SYSTEM, "missing: cannot open: No such file");
    cr_assert_null(keel_file_read(".", NULL, &size, &error));
    assert_error(error, KEEL_SYSTEM, ".: cannot read: Is a directory");
    failing_allocator failing;
    failing_allocator_init(&failing, 1);
    write_file("f", "old", 3);
    cr_assert_null(keel_file_read("f", &failing.allocator, &size, &error));
    assert_error(error, KEEL_NO_MEMORY, "f: out of memory");
}
