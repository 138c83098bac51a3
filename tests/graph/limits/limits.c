/* Under a cap on memory and time, what is past a limit is refused, and awkward shapes below it are
 * not. Each of those is large enough to pass a cap if its cost were quadratic. */
#include "vm.h"

#include <keel/portable.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_BYTES = 256 << 20,
    MOST_SECONDS = 5,
    MANY = 100000,
};

static void enter_under_caps(void)
{
    enter_directory();
    cr_assert_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_BYTES, MOST_BYTES}), 0);
    cr_assert_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS}), 0);
}

TestSuite(limits, .init = enter_under_caps, .fini = remove_directory);

static keel_error error;

static FILE *begin_text(void)
{
    FILE *text = fopen("in.txt", "w");
    cr_assert(text && fputs("keel portable 1\nvm \"\"\n", text) >= 0);
    return text;
}

static keel_status import(FILE *text)
{
    cr_assert(fputs("end\n", text) >= 0 && fclose(text) == 0);
    return keel_image_import("in.txt", IMAGE, NULL, &error);
}

static void assert_round_trip(FILE *text)
{
    cr_assert_eq(import(text), KEEL_OK, "%s", error.message);
    cr_assert_eq(keel_image_export(IMAGE, "out.txt", keel_host_machine(), NULL, &error), KEEL_OK,
                 "%s", error.message);
    assert_same_files("in.txt", "out.txt");
}

Test(limits, a_text_that_is_too_large_is_not_read)
{
    write_file("in.txt", "", 0);
    cr_assert_eq(truncate("in.txt", (off_t)KEEL_MAX_PORTABLE_SIZE + 1), 0);
    keel_image_import("in.txt", IMAGE, NULL, &error);
    assert_error(error, KEEL_LIMIT, "in.txt: the text is larger than 3.75 GiB");
}

Test(limits, the_zeros_of_a_block_cost_nothing)
{
    FILE *text = begin_text();
    fputs("block \"b\" 1073741824\ndata 1073741760 \"x\"\n", text);
    assert_round_trip(text);
    text = begin_text();
    fputs("block \"a\" 1073741824\nblock \"b\" 1\n", text);
    import(text);
    assert_error(error, KEEL_LIMIT, "in.txt:4: the blocks hold more than 1 GiB");
}

Test(limits, each_of_many_blocks_is_found)
{
    FILE *text = begin_text();
    for (int i = 0; i < MANY; i++)
        fprintf(text, "block \"%d\" %d\n", i, i % 1000);
    assert_round_trip(text);
    keel_image *image = load(NULL);
    int right = 0;
    for (int i = 0; i < MANY; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        right += keel_image_block_size(image, name) == (uint64_t)i % 1000;
    }
    cr_assert_eq(right, MANY);
    keel_image_unload(image);
}

static FILE *text_with_kinds(int count, const char *layout)
{
    FILE *text = begin_text();
    fputs("alignment 8\ntag 7 1 pointer\n", text);
    for (int i = 0; i < count; i++)
        fprintf(text, "kind %d \"k%d\" \"%s\" mutable none 0 0\n", i, i, layout);
    return text;
}

Test(limits, a_model_has_up_to_65536_kinds)
{
    assert_round_trip(text_with_kinds(65536, "value"));
    import(text_with_kinds(65537, "value"));
    assert_error(error, KEEL_MALFORMED, "a model has from 1 to 65536 kinds");
}

Test(limits, many_roots_and_hosts_travel)
{
    FILE *text = text_with_kinds(1, "host");
    for (int i = 0; i < MANY; i++)
        fprintf(text, "host %d \"h%d\" \"(i64)\"\n", i + 1, i);
    for (int i = 0; i < MANY; i++)
        fprintf(text, "@%d 0 %d\n", i, i + 1);
    for (int i = 0; i < MANY; i++)
        fprintf(text, "root \"r%06d\" @%d+1\n", i, i);
    assert_round_trip(text);
}

Test(limits, a_node_that_no_segment_holds_is_not_read)
{
    if (WORD < 8)
        cr_skip_test("a header of this size cannot count so many bytes");
    heap_start(4096, 0, 0);
    const value huge = headed(STRING, (size_t)((UINT64_C(16) << 30) - 1), WORD);
    for (int merge = 0; merge < 2; merge++)
        assert_save_fails(vm_writer(constant(huge, NIL), merge), KEEL_LIMIT, "at most 16 GiB");
}

Test(limits, a_long_string_is_compared_once_however_many_lead_to_it)
{
    enum {
        LENGTH = 1 << 20
    };
    heap_start(8 << 20, 'x', 0);
    const value strings[] = {headed(STRING, LENGTH, WORD + LENGTH),
                             headed(STRING, LENGTH, WORD + LENGTH)};
    value list = NIL;
    for (int i = 0; i < MANY; i++)
        list = constant(strings[i % 2], list);
    save(vm_writer(list, true));
    cr_assert_lt(size_of(IMAGE), 3 * LENGTH / 2 + 2 * WORD * MANY);
}
