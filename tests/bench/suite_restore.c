/* Starting a process from an image of many small objects with patch sites, against one that does
 * nothing. */
#include "bench.h"
#include "pairs.h"
#include "process.h"

#include <keel/image.h>
#include <keel/ir_sites.h>
#include <keel/saving.h>
#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>

static void require(bool ok, const keel_error *error)
{
    if (!ok)
        bench_fail("%s", error->message);
}

/* It calls the one before through a site, then the host, and adds the word at a ref. */
static const keel_object *compile_link(keel_compiler *compiler, keel_addr before,
                                       const int32_t *one)
{
    keel_compiler_reset(compiler);
    const keel_sig sig = keel_sig_parse(compiler, "(i32) -> i32");
    const keel_symbol host = keel_import_function(compiler, "abs", sig);
    keel_fn *fn = keel_fn_begin(compiler, keel_declare(compiler, "link", sig));
    keel_value sum = keel_param(fn, 0);
    if (before)
        keel_call_indirect(
            fn, sig, keel_patchable(fn, KEEL_SITE_CODE, KEEL_PATCH_LIVE, before, NULL), &sum, &sum);
    keel_call(fn, host, &sum, &sum);
    const keel_value ref = keel_patchable(fn, KEEL_SITE_REF, KEEL_PATCH_LIVE, (uintptr_t)one, NULL);
    sum = keel_add(fn, sum, keel_load(fn, KEEL_I32, ref, 0));
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
    const keel_object *object = keel_compiler_finish(compiler);
    require(object != NULL, keel_compiler_error(compiler));
    return object;
}

/* The objects form chains of ten, and the root is the end of the last. */
static void save_links(const char *path, uint32_t count)
{
    static const int32_t one = 1;
    const keel_binding binding = {"abs", "(i32) -> i32", (void (*)(void))abs, 0};
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_host_features()};
    keel_error error;
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
    require(compiler && heap && writer, &error);
    keel_addr last = 0;
    for (uint32_t i = 0; i < count; i++) {
        const keel_object *object = compile_link(compiler, i % 10 ? last : 0, &one);
        const keel_code *code = keel_heap_place(heap, object, &binding, 1, &error);
        require(code != NULL, &error);
        last = keel_code_find(code, "link");
    }
    keel_image_add_region(
        writer, &(keel_region){.address = (uintptr_t)&one, .bytes = &one, .size = sizeof one});
    keel_image_add_root(writer, "last", last);
    require(keel_heap_each_snapshot(heap, keel_image_add_snapshot, writer, &error) == KEEL_OK &&
                keel_image_save(writer, path, &error) == KEEL_OK,
            &error);
    keel_image_writer_free(writer);
    keel_heap_free(heap);
    keel_compiler_free(compiler);
}

/* Either program exits with 0 only if it has done its work. */
static double start(const void *argv)
{
    process_result result = process_run(argv, "/dev/null");
    const double ms = result.ms;
    process_result_free(&result);
    return ms;
}

void bench_image_restore(const bench_options *options)
{
    static const uint32_t counts[] = {300, 3000, 30000};
    static const char *const ways[] = {"trusted", "verified", "relocated", "patched"};
    for (size_t i = 0; i < KEEL_COUNT(counts); i++) {
        const char *image = NULL;
        for (size_t way = 0; way < KEEL_COUNT(ways); way++) {
            char name[BENCH_NAME_SIZE];
            snprintf(name, sizeof name, "image/restore-%s-%u", ways[way], counts[i]);
            if (!bench_wants(options, name))
                continue;
            if (!image)
                save_links(image = pairs_path("links.img"), counts[i]);
            bench_side sides[] = {
                {start, (const char *[]){KEEL_RESTORE, image, ways[way], NULL}, 0},
                {start, (const char *[]){KEEL_EMPTY, NULL}, 0}};
            bench_race(sides, KEEL_COUNT(sides), 100);
            bench_report(options,
                         (bench_row){name, sides[0].best, sides[1].best, "ms", "an empty process"});
        }
    }
}
