/* Whatever stops a save, the path holds one whole image. */
#include "chain.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

LOADER_SUITE(save);

static const chain old = {KEEL_REGION_MUTABLE, 3000, 2};
static const chain new = {KEEL_REGION_MUTABLE, 1000, 3};

/* Whether the path holds the new image rather than the old. */
static bool holds_new(void)
{
    keel_image *image = load(NULL);
    bool is_new =
        keel_image_segment(image, KEEL_SEGMENT_MUTABLE).size == new.words * sizeof(void *);
    chain_check(image, is_new ? new : old);
    keel_image_unload(image);
    return is_new;
}

static bool dies_saving(keel_image_writer *writer, uint32_t step)
{
    pid_t child = fork();
    if (child == 0) {
        kernel.steps_left = step;
        kernel.last_step_kills = true;
        _exit(keel_image_save(writer, IMAGE, NULL) != KEEL_OK);
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && (status == 0 || WTERMSIG(status) == SIGKILL));
    return status != 0;
}

Test(save, kill_before_any_step_leaves_one_whole_image_and_disturbs_no_reader)
{
    save(chain_writer(old));
    keel_image *reader = load(&(keel_image_options){.trusted = true});
    keel_image_writer *writer = chain_writer(new);
    uint32_t step = 1;
    uint32_t renamed = 0;
    for (; dies_saving(writer, step); step++)
        renamed += holds_new();
    cr_assert(step > 6 && renamed == 1 && holds_new(), "%u steps, %u renamed", step, renamed);
    /* Only the two steps between naming the file and renaming it leave it behind. */
    if (has_unnamed_files())
        cr_assert_eq(count_files("."), 3);
    chain_check(reader, old);
    keel_image_unload(reader);
    keel_image_writer_free(writer);
}

Test(save, kill_at_a_random_moment_leaves_one_whole_image)
{
    save(chain_writer(old));
    keel_image_writer *writers[] = {chain_writer(new), chain_writer(old)};
    for (useconds_t delay = 0; delay < 20000; delay += 997) {
        pid_t child = fork();
        if (child == 0) {
            for (size_t i = 0; keel_image_save(writers[i % 2], IMAGE, NULL) == KEEL_OK; i++)
                continue;
            _exit(1);
        }
        usleep(delay);
        holds_new();
        int status;
        cr_assert(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
        cr_assert(WIFSIGNALED(status));
        holds_new();
    }
    keel_image_writer_free(writers[0]);
    keel_image_writer_free(writers[1]);
}

static void fill_the_disk_at_each_step(void)
{
    save(chain_writer(old));
    keel_image_writer *writer = chain_writer(new);
    keel_error error;
    uint32_t step = 1;
    for (; kernel.steps_left = step, keel_image_save(writer, IMAGE, &error) != KEEL_OK; step++) {
        assert_error(error, KEEL_SYSTEM, "No space left");
        cr_assert_eq(holds_new(), strstr(error.message, "flush its directory") != NULL);
        cr_assert_eq(count_files("."), 1);
    }
    kernel.steps_left = 0;
    cr_assert(step > 6 && holds_new());
    keel_image_writer_free(writer);
}

Test(save, full_disk_at_any_step_is_named_and_leaves_one_whole_image)
{
    fill_the_disk_at_each_step();
}

Test(save, full_disk_leaves_no_temporary_file_where_it_needs_a_name)
{
    kernel.no_proc = true;
    fill_the_disk_at_each_step();
}
