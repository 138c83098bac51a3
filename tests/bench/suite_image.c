/* Loading a heap of pairs and using it once, against the dynamic linker and SBCL. */
#include "bench.h"
#include "library.h"
#include "process.h"

#include <keel/image.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct heap_size {
    size_t megabytes;
    const char *suffix; /* of its cases' names */
    uint32_t rounds;
} heap_size;

static const heap_size sizes[] = {{100, "", 30}, {1, "-1mb", 200}, {1000, "-1gb", 7}};

/* A file, and how Keel is to load it. */
typedef struct subject {
    const char *path;
    size_t count;
    keel_image_position position;
    bool trusted;
} subject;

static void save_image(const char *path, const pair *pairs, size_t count)
{
    size_t *slots = bench_allocate(count, sizeof *slots);
    for (size_t i = 0; i < count; i++)
        slots[i] = i * sizeof *pairs + offsetof(pair, cdr);
    keel_error error;
    keel_image_writer *writer =
        keel_image_writer_new(keel_host_machine(), PAIRS_VM_TAG, NULL, &error);
    if (!writer)
        bench_fail("%s", error.message);
    keel_image_add_region(writer, &(keel_region){.kind = KEEL_REGION_MUTABLE,
                                                 .address = (uintptr_t)pairs,
                                                 .bytes = pairs,
                                                 .size = count * sizeof *pairs,
                                                 .slots = slots,
                                                 .slot_count = count});
    keel_image_add_root(writer, "first", (uintptr_t)pairs);
    keel_image_add_root(writer, "last", (uintptr_t)&pairs[count - 1]);
    if (keel_image_save(writer, path, &error) != KEEL_OK)
        bench_fail("%s", error.message);
    keel_image_writer_free(writer);
    free(slots);
}

/* Untimed: a first use reads too little to show that every pointer is right. */
static void check_whole(const char *who, const pair *first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (first[i].car != 2 * i ||
            first[i].cdr != (i + 1 < count ? (uintptr_t)&first[i + 1] + PAIR_TAG : PAIRS_NIL))
            bench_fail("%s loaded pair %zu wrongly", who, i);
    }
}

/* Ends the timing of a load. */
static double use(const char *who, const pair *first, const pair *last, size_t count,
                  uint64_t start)
{
    const uint64_t answer = pairs_use(first, last);
    const double ms = bench_ns_since(start) / 1e6;
    pairs_check(who, answer, count);
    check_whole(who, first, count);
    return ms;
}

static double load_image(const void *context)
{
    const subject *s = context;
    const keel_image_options options = {
        .vm_tag = PAIRS_VM_TAG, .position = s->position, .trusted = s->trusted};
    keel_error error;
    const uint64_t start = bench_now();
    keel_image *image = keel_image_load(s->path, &options, &error);
    if (!image)
        bench_fail("%s", error.message);
    const double ms = use("Keel", (const pair *)keel_image_root(image, "first"),
                          (const pair *)keel_image_root(image, "last"), s->count, start);
    keel_image_unload(image);
    return ms;
}

static double load_library(const void *context)
{
    const subject *s = context;
    const uint64_t start = bench_now();
    void *library = dlopen(s->path, RTLD_LAZY);
    const pair *pairs = library ? dlsym(library, LIBRARY_SYMBOL) : NULL;
    if (!pairs)
        bench_fail("%s", dlerror());
    const double ms = use("dlopen", pairs, &pairs[s->count - 1], s->count, start);
    dlclose(library);
    return ms;
}

static double start_keel(const void *context)
{
    const subject *s = context;
    process_result result = process_run((const char *[]){KEEL_START, s->path, NULL}, "/dev/null");
    const double ms = result.ms;
    pairs_check("Keel", strtoull(result.output, NULL, 10), s->count);
    process_result_free(&result);
    return ms;
}

static double start_sbcl(const void *context)
{
    const subject *s = context;
    return pairs_start_sbcl(s->path, s->count);
}

static void race_loads(const bench_options *options, const heap_size *size, const pair *pairs,
                       const char *image, char names[][BENCH_NAME_SIZE])
{
    const size_t count = pairs_in(size->megabytes);
    const subject subjects[] = {{image, count, KEEL_IMAGE_FIXED, false},
                                {image, count, KEEL_IMAGE_RELOCATED, false},
                                {image, count, KEEL_IMAGE_FIXED, true},
                                {.path = pairs_path("pairs.so"), count}};
    library_save(subjects[3].path, pairs, count);
    bench_side sides[] = {{load_image, &subjects[0], 0},
                          {load_image, &subjects[1], 0},
                          {load_image, &subjects[2], 0},
                          {load_library, &subjects[3], 0}};
    bench_race(sides, KEEL_COUNT(sides), size->rounds);
    for (size_t i = 0; i < 3; i++)
        bench_report(options, (bench_row){names[i], sides[i].best, sides[3].best, "ms",
                                          "dlopen, packed relocations"});
}

static void race_starts(const bench_options *options, const heap_size *size, const char *image,
                        const char *name)
{
    const size_t count = pairs_in(size->megabytes);
    const subject subjects[] = {{.path = image, count}, {.path = pairs_path("pairs.core"), count}};
    pairs_save_sbcl(subjects[1].path, count);
    bench_side sides[] = {{start_keel, &subjects[0], 0}, {start_sbcl, &subjects[1], 0}};
    bench_race(sides, KEEL_COUNT(sides), 5 * size->rounds);
    bench_report(options, (bench_row){name, sides[0].best, sides[1].best, "ms", "SBCL"});
}

static void run_size(const bench_options *options, const heap_size *size)
{
    static const char *const cases[] = {"load-verified", "load-relocated", "load-trusted",
                                        "start-trusted"};
    char names[KEEL_COUNT(cases)][BENCH_NAME_SIZE];
    bool wanted[KEEL_COUNT(cases)];
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        snprintf(names[i], sizeof names[i], "image/%s%s", cases[i], size->suffix);
        wanted[i] = bench_wants(options, names[i]);
    }
    const bool loads = wanted[0] || wanted[1] || wanted[2];
    if (!loads && !wanted[3])
        return;

    const size_t count = pairs_in(size->megabytes);
    const char *image = pairs_path("pairs.img");
    pair *pairs = pairs_new(count);
    save_image(image, pairs, count);
    if (loads)
        race_loads(options, size, pairs, image, names);
    free(pairs);
    if (wanted[3])
        race_starts(options, size, image, names[3]);
}

static void run_image_suite(const bench_options *options)
{
    for (size_t i = 0; i < KEEL_COUNT(sizes); i++)
        run_size(options, &sizes[i]);
    bench_image_save(options);
    bench_image_restore(options);
}

BENCH_SUITE(image, run_image_suite, "loading and saving a heap of pairs, against dlopen and SBCL");
