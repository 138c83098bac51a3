/* Makes simulators for the tests, and puts code in them. */
#include "guest.h"

#include <keel/inspect.h>

#include <stdlib.h>

void for_each_engine(void (*test)(const char *name))
{
    for (size_t i = 0; keel_target_at(i); i++)
        if (keel_any_engine(keel_target_at(i)))
            test(keel_target_describe(keel_target_at(i)).name);
}

uint64_t batch_count(void)
{
    const char *count = getenv("KEEL_BATCHES");
    return count ? strtoull(count, NULL, 10) : 1;
}

static guest open_guest(const char *name, keel_sim_options options)
{
    guest g = {.name = name, .target = keel_target_named(name), .block = options.memory};
    options.target = g.target;
    options.engine = keel_any_engine(g.target);
    keel_error error;
    g.sim = keel_sim_new(&options, &error);
    cr_assert_not_null(g.sim, "%s", error.message);
    g.space = keel_sim_space(g.sim);
    g.machine = g.space->machine;
    g.heap = keel_heap_new(g.space, NULL, NULL);
    return g;
}

guest open_space(const char *name)
{
    return open_guest(name, (keel_sim_options){.stack_size = 1 << 20});
}

guest open_block(const char *name)
{
    guest g =
        open_guest(name, (keel_sim_options){.memory = calloc(1, BLOCK_SIZE), .size = BLOCK_SIZE});
    set(&g, "pc", CODE);
    return g;
}

void close_guest(guest *g)
{
    keel_heap_free(g->heap);
    keel_text_free(g->text);
    keel_sim_free(g->sim);
    free(g->block);
}

const keel_object *compile_for(guest *g, const char *source)
{
    const keel_text_options options = {
        .file_name = g->name, .compiler.target = g->target, .export_all = !g->block};
    keel_error error;
    keel_text_free(g->text);
    g->text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert_not_null(g->text, "%s", error.message);
    return g->text->object;
}

void load_source(guest *g, const char *source, const keel_binding *bindings, size_t count)
{
    keel_error error;
    keel_code_free(g->code);
    g->code = keel_heap_place(g->heap, compile_for(g, source), bindings, count, &error);
    cr_assert_not_null(g->code, "%s: %s", g->name, error.message);
}

void put_source(guest *g, const char *source)
{
    cr_assert_eq(keel_object_place(compile_for(g, source), g->block + CODE, CODE, 0, NULL),
                 KEEL_OK);
    set(g, "pc", CODE);
}

void put_words(guest *g, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        poke(g, CODE + 4 * i, words[i]);
    set(g, "pc", CODE);
}

uint64_t result_of(const guest *g, const char *function, const uint64_t *args)
{
    uint64_t result = 0;
    keel_error error;
    keel_invocation call = {
        .function = keel_code_find(g->code, function), .args = args, .results = &result};
    cr_assert_eq(keel_invoke(g->heap, &call, &error), KEEL_OK, "%s: %s", g->name, error.message);
    return result;
}

uint64_t get(const guest *g, const char *reg)
{
    uint64_t value = 0;
    cr_assert_eq(keel_sim_get(g->sim, reg, &value, NULL), KEEL_OK, "%s has no %s", g->name, reg);
    return value;
}

void set(const guest *g, const char *reg, uint64_t value)
{
    cr_assert_eq(keel_sim_set(g->sim, reg, value, NULL), KEEL_OK, "%s has no %s", g->name, reg);
}

uint32_t peek(const guest *g, keel_addr address)
{
    return (uint32_t)keel_read(g->space->view(g->space, address, 4), 4, g->machine->byte_order);
}

void poke(const guest *g, keel_addr address, uint32_t value)
{
    keel_write(g->space->view(g->space, address, 4), 4, g->machine->byte_order, value);
}
