/* What is written for gdb and perf, and how starting and placing fail. tools/ has those read it. */
#include "emulator.h"
#include "fixture.h"

#include <keel/asm.h>
#include <keel/asm_vm.h>
#include <keel/file.h>
#include <keel/targets.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct gdb_entry {
    const struct gdb_entry *next, *previous;
    const uint8_t *file;
    uint64_t size;
} gdb_entry;

extern struct {
    uint32_t version, action;
    const gdb_entry *changed, *first;
} __jit_debug_descriptor;

static uint32_t files_for_gdb(void)
{
    uint32_t count = 0;
    for (const gdb_entry *entry = __jit_debug_descriptor.first; entry; entry = entry->next)
        count++;
    return count;
}

Test(records, gdb_has_a_file_for_each_object_while_that_lasts)
{
    keel_heap *quiet = heap_with((keel_debug_options){0});
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_GDB});
    chain_in(quiet, KEEL_TIER_FAST, abort, NULL);
    chain_in(heap, KEEL_TIER_INTERP, abort, NULL);
    cr_expect_eq(files_for_gdb(), 0);
    const chain placed = chain_in(heap, KEEL_TIER_FAST, abort, NULL);
    cr_expect_eq(files_for_gdb(), 2);
    keel_code_free(placed.assembled);
    cr_expect_eq(files_for_gdb(), 1);
    keel_heap_free(heap);
    cr_expect_eq(files_for_gdb(), 0);
    keel_heap_free(quiet);
}

/* ---- perf ---- */

static const char *map_path(void)
{
    static char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    return path;
}

/* Places a function, and checks that this process's map has it and nothing else. */
static bool map_shows(keel_heap *heap, const char *name, const char *shown)
{
    keel_asm *a = keel_asm_new(keel_target_host(), 0, NULL, NULL);
    keel_asm_begin(a, keel_asm_declare(a, name));
    keel_asm_ret(a);
    const keel_object *object = keel_asm_finish(a);
    const keel_code *code = keel_heap_place(heap, object, NULL, 0, NULL);
    char line[128];
    snprintf(line, sizeof line, "%llx %x %s\n", (unsigned long long)keel_code_start(code),
             object->size, shown);
    keel_asm_free(a);
    size_t size = 0;
    uint8_t *text = keel_file_read(map_path(), NULL, &size, NULL);
    const bool is_right = text && strcmp((const char *)text, line) == 0;
    keel_release(NULL, text);
    unlink(map_path());
    return is_right;
}

Test(records, a_name_is_one_line_of_the_map_of_the_process_that_placed_it)
{
    require_port();
    unlink(map_path());
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_PERF_MAP});
    const pid_t child = fork();
    if (child == 0) {
        unlink(map_path());
        _exit(!map_shows(heap, "", "(unnamed)"));
    }
    int status = 0;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    cr_expect(map_shows(heap, "set-car! %s λ\n10 10 forged\x1b", "set-car! %s λ?10 10 forged?"));
    keel_heap_free(heap);
}

/* Control characters of both sets, changes of direction, and bytes that are no UTF-8. */
#define RAW_NAME "raw\r\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xff\xc0\x8a λ€\xe2\x82"
#define PLAIN_NAME "??????? λ€??"

static uint32_t count_in(const uint8_t *bytes, size_t size, const char *text)
{
    uint32_t count = 0;
    for (size_t at = 0; at + strlen(text) <= size; at++)
        count += memcmp(bytes + at, text, strlen(text)) == 0;
    return count;
}

static void expect_plain_names(const uint8_t *bytes, size_t size, uint32_t count)
{
    cr_expect_eq(count_in(bytes, size, "raw"), count);
    cr_expect_eq(count_in(bytes, size, "raw" PLAIN_NAME), count);
}

Test(records, names_of_functions_and_files_are_plain_text_in_elf_dwarf_and_the_jitdump)
{
    require_port();
    if (user_emulator() && keel_host_space()->page_size > 4096)
        cr_skip_test(
            "qemu-user cannot map an empty file where its pages are larger than the host's");
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_GDB | KEEL_DEBUG_JITDUMP,
                                                     .source = RAW_NAME,
                                                     .jitdump_folder = "/tmp"});
    keel_asm *a = keel_asm_new(keel_target_host(), 0, NULL, NULL);
    keel_asm_begin(a, keel_asm_declare(a, RAW_NAME));
    keel_asm_position(a, 1);
    keel_asm_ret(a);
    cr_expect_not_null(keel_heap_place(heap, keel_asm_finish(a), NULL, 0, NULL));
    keel_asm_free(a);

    /* Both are in the strings, and so are the unit, the function and the file of the lines. */
    const gdb_entry *entry = __jit_debug_descriptor.first;
    expect_plain_names(entry->file, (size_t)entry->size, 5);

    char path[32];
    snprintf(path, sizeof path, "/tmp/jit-%d.dump", (int)getpid());
    size_t size = 0;
    uint8_t *dump = keel_file_read(path, NULL, &size, NULL);
    unlink(path);
    expect_plain_names(dump, size, 3); /* the function, its line and its end */
    keel_release(NULL, dump);
    keel_heap_free(heap);
}

static void expect_refusal(keel_heap *heap, keel_debug_options options, keel_status status,
                           const char *words)
{
    keel_error error = {0};
    cr_expect_eq(keel_debug_start(heap, &options, &error), status);
    cr_expect_not_null(strstr(error.message, words), "%s", error.message);
}

Test(records, a_link_in_the_place_of_the_map_is_refused)
{
    char path[] = P_tmpdir "/keel-debug-XXXXXX";
    cr_assert_eq(close(mkstemp(path)), 0);
    keel_heap *heap = heap_with((keel_debug_options){0});
    int (*const ways[])(const char *, const char *) = {symlink, link};
    for (size_t i = 0; i < KEEL_COUNT(ways); i++) {
        unlink(map_path());
        cr_assert_eq(ways[i](path, map_path()), 0);
        expect_refusal(heap, (keel_debug_options){.tools = KEEL_DEBUG_PERF_MAP}, KEEL_SYSTEM,
                       map_path());
    }
    unlink(map_path());
    unlink(path);
    keel_heap_free(heap);
}

Test(records, starting_says_why_it_fails)
{
    keel_heap *heap = heap_with((keel_debug_options){0});
    expect_refusal(heap, (keel_debug_options){.tools = 16}, KEEL_INVALID, "0x10");
    expect_refusal(heap,
                   (keel_debug_options){.tools = KEEL_DEBUG_JITDUMP, .jitdump_folder = "/dev/null"},
                   KEEL_SYSTEM, "/dev/null/jit-");
    const keel_debug_options for_gdb = {.tools = KEEL_DEBUG_GDB};
    cr_expect_eq(keel_debug_start(heap, &for_gdb, NULL), KEEL_OK);
    expect_refusal(heap, for_gdb, KEEL_INVALID, "already");
    keel_heap_free(heap);
}

/* ---- Memory ---- */

typedef struct budget {
    int calls_left;
    int blocks;
} budget;

static void *resize_within(void *self, void *block, size_t size)
{
    budget *b = self;
    if (size == 0) {
        b->blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (b->calls_left-- == 0)
        return NULL;
    b->blocks += block == NULL;
    return realloc(block, size);
}

Test(records, any_allocation_may_fail_and_nothing_is_left_behind)
{
    require_port();
    const keel_debug_options options = {.tools = KEEL_DEBUG_UNWINDER | KEEL_DEBUG_GDB,
                                        .source = "chain.src"};
    budget b = {.calls_left = -1};
    for (int allowed = 0; b.calls_left < 0; allowed++) {
        b.calls_left = allowed;
        const keel_allocator allocator = {resize_within, &b};
        keel_error error = {0};
        keel_heap *heap = keel_heap_new(keel_host_space(), &allocator, &error);
        const bool is_placed = heap && keel_debug_start(heap, &options, &error) == KEEL_OK &&
                               place_chain(heap, KEEL_TIER_FAST, abort, NULL, &error).compiled;
        cr_assert(is_placed || (b.calls_left < 0 && error.status == KEEL_NO_MEMORY), "%d: %s",
                  allowed, error.message);
        keel_heap_free(heap);
        cr_assert(b.blocks == 0 && files_for_gdb() == 0, "after %d allocations", allowed);
    }
}

Test(records, a_shelf_that_cannot_be_shown_is_not_adopted)
{
    keel_image *image = chain_image(abort);
    const keel_addr outer = keel_image_root(image, "outer");
    budget b = {.calls_left = INT_MAX};
    const keel_allocator allocator = {resize_within, &b};
    keel_error error;
    keel_heap *heap = keel_heap_new(keel_host_space(), &allocator, &error);
    const keel_debug_options options = {.tools = KEEL_DEBUG_UNWINDER | KEEL_DEBUG_GDB};
    cr_assert_eq(keel_debug_start(heap, &options, &error), KEEL_OK);
    for (int allowed = 0;; allowed++) {
        b.calls_left = allowed;
        if (keel_heap_adopt_shelf(heap, keel_image_shelf(image), &error) == KEEL_OK)
            break;
        cr_assert_eq(error.status, KEEL_NO_MEMORY, "%d: %s", allowed, error.message);
        cr_assert(!keel_heap_code_at(heap, outer) && files_for_gdb() == 0, "%d", allowed);
    }
    cr_assert(keel_heap_code_at(heap, outer) && files_for_gdb() == 2);
    keel_heap_free(heap);
    keel_image_unload(image);
    cr_assert_eq(b.blocks, 0);
}
