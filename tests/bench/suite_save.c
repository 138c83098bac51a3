/* Saving a heap of pairs from its roots, against SBCL, and the memory that it takes. */
#include "bench.h"
#include "pairs.h"

#include <keel/graph.h>

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct save_case {
    const char *suffix;
    size_t megabytes;
    bool shuffled; /* the list runs through memory at random */
    uint32_t rounds;
} save_case;

static const save_case cases[] = {
    {"", 100, false, 7},         {"-1mb", 1, false, 5},         {"-1gb", 1000, false, 2},
    {"-shuffled", 100, true, 3}, {"-shuffled-1mb", 1, true, 5}, {"-shuffled-1gb", 1000, true, 1},
};

typedef struct list {
    pair *pairs;
    size_t count;
    bool shuffled;
    const pair *first;
    const pair *last;
    const keel_allocator *allocator;
} list;

static void shuffle(list *l, uint64_t seed)
{
    uint32_t *order = bench_allocate(l->count, sizeof *order);
    for (uint32_t i = 0; i < l->count; i++) {
        size_t other = bench_random(&seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < l->count; i++)
        l->pairs[order[i]] = (pair){
            2 * i, i + 1 < l->count ? (uintptr_t)&l->pairs[order[i + 1]] + PAIR_TAG : PAIRS_NIL};
    l->first = &l->pairs[order[0]];
    l->last = &l->pairs[order[l->count - 1]];
    free(order);
}

static bool describe(void *self, keel_addr value, keel_node *node)
{
    const list *l = self;
    (void)value;
    return node->address - (uintptr_t)l->pairs < l->count * sizeof(pair);
}

static void check_image(const char *path, size_t count)
{
    keel_error error;
    keel_image *image =
        keel_image_load(path, &(keel_image_options){.vm_tag = PAIRS_VM_TAG}, &error);
    if (!image)
        bench_fail("%s", error.message);
    uintptr_t at = keel_image_root(image, "first");
    const uintptr_t last = keel_image_root(image, "last");
    for (size_t i = 0; i < count; i++) {
        const pair *p = (const pair *)(at - PAIR_TAG);
        if (p->car != 2 * i || (p->cdr == PAIRS_NIL) != (at == last))
            bench_fail("Keel saved pair %zu wrongly", i);
        at = p->cdr;
    }
    keel_image_unload(image);
}

static double save_keel(const void *context)
{
    static const keel_tag tags[] = {{1, 0, KEEL_TAG_SIGNED}, {15, PAIR_TAG, KEEL_TAG_POINTER}};
    static const keel_node_kind kinds[] = {{.name = "pair", .layout = "value value"}};
    list l = *(const list *)context;
    const keel_graph graph = {.model = {tags, KEEL_COUNT(tags), kinds, 1, sizeof(pair)},
                              .describe = describe,
                              .self = &l};
    const char *path = pairs_path("graph.img");
    keel_error error;
    const uint64_t start = bench_now();
    keel_image_writer *writer =
        keel_image_writer_new(keel_host_machine(), PAIRS_VM_TAG, l.allocator, &error);
    if (!writer)
        bench_fail("%s", error.message);
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "first", (uintptr_t)l.first + PAIR_TAG);
    keel_image_add_value(writer, "last", (uintptr_t)l.last + PAIR_TAG);
    if (keel_image_save(writer, path, &error) != KEEL_OK)
        bench_fail("%s", error.message);
    keel_image_writer_free(writer);
    const double ms = bench_ns_since(start) / 1e6;
    check_image(path, l.count);
    remove(path);
    return ms;
}

static double save_sbcl(const void *context)
{
    const list *l = context;
    const char *path = pairs_path("graph.core");
    const double ms =
        l->shuffled ? pairs_save_shuffled_sbcl(path, l->count) : pairs_save_sbcl(path, l->count);
    pairs_start_sbcl(path, l->count);
    remove(path);
    return ms;
}

/* No save can take less, since only each pair says where the next is. */
static double follow_list(const void *context)
{
    const list *l = context;
    const uint64_t start = bench_now();
    size_t count = 1;
    for (const pair *p = l->first; p != l->last; p = (const pair *)(p->cdr - PAIR_TAG))
        count++;
    if (count != l->count)
        bench_fail("the list has %zu pairs", count);
    return bench_ns_since(start) / 1e6;
}

typedef struct usage {
    size_t now;
    size_t peak;
} usage;

static void *resize_and_count(void *self, void *block, size_t size)
{
    usage *used = self;
    used->now -= malloc_usable_size(block);
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (!block)
        bench_fail("out of memory");
    used->now += malloc_usable_size(block);
    if (used->peak < used->now)
        used->peak = used->now;
    return block;
}

/* The most that the writer holds at once, whether it has touched it or not. */
static double peak_megabytes(list l)
{
    usage used = {0};
    l.allocator = &(keel_allocator){resize_and_count, &used};
    save_keel(&l);
    return (double)used.peak / 1e6;
}

static void run_case(const bench_options *options, const save_case *c)
{
    char time_name[BENCH_NAME_SIZE];
    char walk_name[BENCH_NAME_SIZE];
    char memory_name[BENCH_NAME_SIZE];
    snprintf(time_name, sizeof time_name, "image/save%s", c->suffix);
    snprintf(memory_name, sizeof memory_name, "image/memory%s", c->suffix);
    snprintf(walk_name, sizeof walk_name, "image/walk%s", c->suffix);
    const bool wants_walk = c->shuffled && bench_wants(options, walk_name);
    if (!bench_wants(options, time_name) && !wants_walk && !bench_wants(options, memory_name))
        return;

    list l = {.count = pairs_in(c->megabytes), .shuffled = c->shuffled};
    l.first = l.pairs = pairs_new(l.count);
    l.last = &l.pairs[l.count - 1];
    if (c->shuffled)
        shuffle(&l, options->seed);
    if (wants_walk || bench_wants(options, time_name)) {
        bench_side sides[] = {{save_keel, &l, 0}, {save_sbcl, &l, 0}, {follow_list, &l, 0}};
        bench_race(sides, wants_walk ? 3 : 2, c->rounds);
        bench_report(options, (bench_row){time_name, sides[0].best, sides[1].best, "ms", "SBCL"});
        if (wants_walk)
            bench_report(options, (bench_row){walk_name, sides[0].best, sides[2].best, "ms",
                                              "following it"});
    }
    if (bench_wants(options, memory_name))
        bench_report(options, (bench_row){memory_name, peak_megabytes(l),
                                          2.0 * (double)c->megabytes, "MB", "twice the pairs"});
    free(l.pairs);
}

void bench_image_save(const bench_options *options)
{
    for (size_t i = 0; i < KEEL_COUNT(cases); i++)
        run_case(options, &cases[i]);
}
