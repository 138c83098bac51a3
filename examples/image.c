/* Saves a linked list and a host function in an image, and loads it twice: once at its own address,
 * and once relocated, because the first copy is then in the way. */
#include <keel/image.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CELL_COUNT = 100
};

typedef struct cell {
    const struct cell *next;
    intptr_t value;
} cell;

typedef struct globals {
    const cell *list;
    int64_t (*weigh)(int64_t);
} globals;

static int64_t square(int64_t x)
{
    return x * x;
}

static keel_status save(const char *path, keel_error *error)
{
    cell cells[CELL_COUNT];
    size_t next_slots[CELL_COUNT];
    for (size_t i = 0; i < CELL_COUNT; i++) {
        cells[i] = (cell){i + 1 < CELL_COUNT ? &cells[i + 1] : NULL, (intptr_t)i + 1};
        next_slots[i] = i * sizeof(cell) + offsetof(cell, next);
    }
    globals state = {cells, square};
    size_t list_slot = offsetof(globals, list);
    keel_host_slot weigh_slot = {offsetof(globals, weigh), "square", "(i64) -> i64"};

    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), "list 1", NULL, error);
    if (!writer)
        return error->status;
    keel_image_add_region(writer, &(keel_region){.name = "cells",
                                                 .kind = KEEL_REGION_IMMUTABLE,
                                                 .address = (uintptr_t)cells,
                                                 .bytes = cells,
                                                 .size = sizeof cells,
                                                 .slots = next_slots,
                                                 .slot_count = CELL_COUNT});
    keel_image_add_region(writer, &(keel_region){.name = "globals",
                                                 .kind = KEEL_REGION_MUTABLE,
                                                 .address = (uintptr_t)&state,
                                                 .bytes = &state,
                                                 .size = sizeof state,
                                                 .slots = &list_slot,
                                                 .slot_count = 1,
                                                 .host_slots = &weigh_slot,
                                                 .host_slot_count = 1});
    keel_image_add_root(writer, "globals", (uintptr_t)&state);
    keel_status status = keel_image_save(writer, path, error);
    keel_image_writer_free(writer);
    return status;
}

static bool sums_the_squares(const keel_image *image)
{
    const globals *state = (const globals *)(uintptr_t)keel_image_root(image, "globals");
    int64_t sum = 0;
    for (const cell *c = state->list; c; c = c->next)
        sum += state->weigh(c->value);
    printf("%s %#" PRIx64 ": the squares add up to %" PRId64 "\n",
           keel_image_relocated(image) ? "relocated to" : "mapped at",
           keel_image_range(image).start, sum);
    return sum == CELL_COUNT * (CELL_COUNT + 1) * (2 * CELL_COUNT + 1) / 6;
}

int main(void)
{
    char path[] = "/tmp/keel-example-XXXXXX";
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        perror(path);
        return 1;
    }
    close(descriptor);

    keel_binding binding = {"square", "(i64) -> i64", (void (*)(void))square, 0};
    keel_image_options options = {.vm_tag = "list 1", .bindings = &binding, .binding_count = 1};
    keel_error error;
    keel_image *first =
        save(path, &error) == KEEL_OK ? keel_image_load(path, &options, &error) : NULL;
    keel_image *second = first ? keel_image_load(path, &options, &error) : NULL;
    unlink(path);
    if (!second)
        fprintf(stderr, "%s\n", error.message);

    bool right = second && sums_the_squares(first) && sums_the_squares(second) &&
                 keel_image_relocated(second);
    keel_image_unload(second);
    keel_image_unload(first);
    return right ? 0 : 1;
}
