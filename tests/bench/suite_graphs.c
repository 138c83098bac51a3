/* All that can be done with an image, by the API and by `keel image`, on heaps of several shapes.
 *
 * The floor of a call is to read its input and to write its output, durably. That of a command is
 * the call, and an empty process. */
#include "bench.h"
#include "heaps.h"
#include "pairs.h"
#include "process.h"

#include <keel/file.h>
#include <keel/image_info.h>
#include <keel/portable.h>

#include <stdio.h>
#include <stdlib.h>

#define ELSEWHERE 0x30000000
#define ELSEWHERE_TEXT "0x30000000"

enum {
    SMALL_COUNT = 100,
    ROUNDS = 3,
};

typedef enum file_kind {
    NO_FILE,
    IMAGE_FILE,
    TEXT_FILE,
} file_kind;

typedef struct job job;

typedef struct operation {
    const char *name;
    keel_status (*call)(const job *j, keel_error *error);
    file_kind input;
    file_kind output;
    bool is_command;
    file_kind same_as; /* the heap's own file that its output must match */
} operation;

struct job {
    const operation *operation;
    const bench_heap *heap;
    const char *files[TEXT_FILE + 1];
    const char *output;
};

static keel_status save(const job *j, keel_error *error)
{
    return heap_save(j->heap, j->output, error);
}

static keel_status load(const job *j, keel_error *error)
{
    const keel_image_options options = {.vm_tag = HEAPS_VM_TAG,
                                        .bindings = j->heap->bindings,
                                        .binding_count = j->heap->binding_count};
    keel_image *image = keel_image_load(j->files[IMAGE_FILE], &options, error);
    keel_image_unload(image);
    return image ? KEEL_OK : error->status;
}

static keel_status inspect(const job *j, keel_error *error)
{
    keel_image_info *info =
        keel_image_inspect(j->files[IMAGE_FILE], keel_host_machine(), NULL, error);
    if (!info)
        return error->status;
    if (info->node_count != j->heap->node_count || info->object_count != j->heap->object_count)
        bench_fail("the image does not hold the whole heap");
    keel_image_info_free(info);
    return KEEL_OK;
}

static keel_status compact(const job *j, keel_error *error)
{
    return keel_image_compact(j->files[IMAGE_FILE], j->output, keel_host_machine(), NULL, error);
}

static keel_status relocate(const job *j, keel_error *error)
{
    return keel_image_relocate(j->files[IMAGE_FILE], j->output, ELSEWHERE, keel_host_machine(),
                               NULL, error);
}

static keel_status export(const job *j, keel_error *error)
{
    return keel_image_export(j->files[IMAGE_FILE], j->output, keel_host_machine(), NULL, error);
}

static keel_status import(const job *j, keel_error *error)
{
    const keel_compiler_options compiler = heap_compiler();
    keel_keeper *keeper = keel_keeper_new(&compiler, error);
    const keel_import_options options = {.recompile = keel_keeper_again,
                                         .recompile_options = keeper};
    const keel_status status =
        keeper ? keel_image_import(j->files[TEXT_FILE], j->output, &options, error) : error->status;
    keel_keeper_free(keeper);
    return status;
}

static const operation operations[] = {
    {"save", save, NO_FILE, IMAGE_FILE, .same_as = IMAGE_FILE},
    {"load", load, IMAGE_FILE, NO_FILE, .is_command = false},
    {"verify", inspect, IMAGE_FILE, NO_FILE, .is_command = true},
    {"info", inspect, IMAGE_FILE, NO_FILE, .is_command = true},
    {"compact", compact, IMAGE_FILE, IMAGE_FILE, .is_command = true},
    {"relocate", relocate, IMAGE_FILE, IMAGE_FILE, .is_command = true},
    {"export", export, IMAGE_FILE, TEXT_FILE, .is_command = true, .same_as = TEXT_FILE},
    {"import", import, TEXT_FILE, IMAGE_FILE, .is_command = true, .same_as = TEXT_FILE},
};

static keel_file_piece read_whole(const char *path)
{
    keel_error error;
    keel_file_piece piece = {0};
    if (path && !(piece.bytes = keel_file_read(path, NULL, &piece.size, &error)))
        bench_fail("%s", error.message);
    return piece;
}

static void release(keel_file_piece piece)
{
    free((void *)(uintptr_t)piece.bytes);
}

static void check_same(const job *j, file_kind kind)
{
    const keel_file_piece made = read_whole(j->output);
    const keel_file_piece wanted = read_whole(j->files[kind]);
    if (!made.bytes || !wanted.bytes || made.size != wanted.size ||
        memcmp(made.bytes, wanted.bytes, made.size) != 0)
        bench_fail("%s made another file", j->operation->name);
    release(made);
    release(wanted);
}

/* An import has its names in another order, so it is known by its text. */
static void check_output(const job *j)
{
    const operation *op = j->operation;
    keel_error error;
    if (op->call == import &&
        keel_image_export(j->output, j->output, keel_host_machine(), NULL, &error) != KEEL_OK)
        bench_fail("%s", error.message);
    if (op->same_as != NO_FILE)
        check_same(j, op->same_as);
    if (op->output != NO_FILE && remove(j->output) != 0)
        bench_fail("%s made no file", op->name);
}

static double time_call(const void *context)
{
    const job *j = context;
    keel_error error;
    const uint64_t start = bench_now();
    if (j->operation->call(j, &error) != KEEL_OK)
        bench_fail("%s", error.message);
    const double ms = bench_ns_since(start) / 1e6;
    check_output(j);
    return ms;
}

static double time_floor(const void *context)
{
    const job *j = context;
    const keel_file_piece output = read_whole(j->files[j->operation->output]);
    keel_error error;
    const uint64_t start = bench_now();
    release(read_whole(j->files[j->operation->input]));
    if (output.bytes && keel_file_replace(j->output, &output, 1, &error) != KEEL_OK)
        bench_fail("%s", error.message);
    const double ms = bench_ns_since(start) / 1e6;
    release(output);
    remove(j->output);
    return ms;
}

static double time_process(const void *argv)
{
    process_result result = process_run(argv, "/dev/null");
    const double ms = result.ms;
    process_result_free(&result);
    return ms;
}

static double time_command(const void *context)
{
    const job *j = context;
    const operation *op = j->operation;
    const char *argv[] = {KEEL_PROGRAM,
                          "image",
                          op->name,
                          j->files[op->input],
                          op->output == NO_FILE ? NULL : "-o",
                          j->output,
                          op->call == relocate ? "--address" : NULL,
                          ELSEWHERE_TEXT,
                          NULL};
    const double ms = time_process((const void *)argv);
    check_output(j);
    return ms;
}

typedef struct case_names {
    char call[BENCH_NAME_SIZE];
    char command[BENCH_NAME_SIZE];
} case_names;

/* False if neither is wanted. */
static bool name_cases(const bench_options *options, const char *heap, const operation *op,
                       case_names *names)
{
    snprintf(names->call, sizeof names->call, "graphs/%s/%s", heap, op->name);
    snprintf(names->command, sizeof names->command, "graphs/%s/keel-%s", heap, op->name);
    return bench_wants(options, names->call) ||
           (op->is_command && bench_wants(options, names->command));
}

static void race(const bench_options *options, const job *j, const case_names *names)
{
    static const char *const empty[] = {KEEL_EMPTY, NULL};
    const bool has_command = j->operation->is_command && bench_wants(options, names->command);
    bench_side sides[] = {{time_call, j, 0},
                          {time_floor, j, 0},
                          {time_command, j, 0},
                          {time_process, (const void *)empty, 0}};
    bench_race(sides, has_command ? 4 : 2, ROUNDS);
    bench_report(options,
                 (bench_row){names->call, sides[0].best, sides[1].best, "ms", "read and write"});
    if (has_command)
        bench_report(options, (bench_row){names->command, sides[2].best,
                                          sides[0].best + sides[3].best, "ms", "call and process"});
}

static void run_heap(const bench_options *options, const heap_shape *shape, bool is_large)
{
    char name[BENCH_NAME_SIZE / 2];
    snprintf(name, sizeof name, "%s-%s", shape->name, is_large ? "large" : "small");
    case_names names[KEEL_COUNT(operations)];
    uint64_t wanted = 0;
    for (size_t i = 0; i < KEEL_COUNT(operations); i++)
        wanted |= name_cases(options, name, &operations[i], &names[i]) ? KEEL_BIT(i) : 0;
    if (!wanted)
        return;

    const bench_heap heap = heap_new(shape, is_large ? shape->large : SMALL_COUNT, options->seed);
    job j = {.heap = &heap,
             .files = {NULL, pairs_path("heap.img"), pairs_path("heap.txt")},
             .output = pairs_path("heap.out")};
    keel_error error;
    if (heap_save(&heap, j.files[IMAGE_FILE], &error) != KEEL_OK ||
        keel_image_export(j.files[IMAGE_FILE], j.files[TEXT_FILE], keel_host_machine(), NULL,
                          &error) != KEEL_OK)
        bench_fail("%s", error.message);
    KEEL_EACH_BIT(i, wanted) {
        j.operation = &operations[i];
        race(options, &j, &names[i]);
    }
    heap_free(&heap);
}

static void run_graphs_suite(const bench_options *options)
{
    for (const heap_shape *shape = heap_shapes; shape->name; shape++) {
        run_heap(options, shape, false);
        run_heap(options, shape, true);
    }
}

BENCH_SUITE(graphs, run_graphs_suite, "each image call and command, on heaps of several shapes");
