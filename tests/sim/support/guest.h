/* A simulator with code in it, for tests. Whatever goes wrong here fails the test. */
#ifndef KEEL_TESTS_GUEST_H
#define KEEL_TESTS_GUEST_H

#include <keel/invoke.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <criterion/criterion.h>
#include <stdio.h>

enum {
    BLOCK_SIZE = 0x20000,
    CODE = 0x1000, /* where open_block's code goes, */
    DATA = 0x8000, /* and some room for its data */
};

typedef struct guest {
    const char *name;
    const keel_target *target;
    const keel_machine *machine;
    keel_sim *sim;
    keel_space *space;
    uint8_t *block; /* NULL if the simulator has its own */
    keel_heap *heap;
    keel_text *text;
    keel_code *code;
} guest;

/* Calls the function with the name of each target that this build can simulate. */
void for_each_engine(void (*test)(const char *name));

/* A test whose body does so, with `isa` for the name. */
#define EACH_ENGINE(suite, name)       \
    static void name(const char *isa); \
    Test(suite, name)                  \
    {                                  \
        for_each_engine(name);         \
    }                                  \
    static void name(const char *isa)

/* How many times its usual length a random test runs: KEEL_BATCHES, or 1. */
uint64_t batch_count(void);

/* A simulator that is all space. */
guest open_space(const char *name);

/* One in a block of the test's, with pc at CODE. */
guest open_block(const char *name);
void close_guest(guest *g);

const keel_object *compile_for(guest *g, const char *source);
void load_source(guest *g, const char *source, const keel_binding *bindings, size_t count);

/* These two put code at CODE. The source has one function, and no imports. */
void put_source(guest *g, const char *source);
void put_words(guest *g, const uint32_t *words, size_t count);
#define PUT_WORDS(g, ...) \
    put_words(g, (const uint32_t[]){__VA_ARGS__}, KEEL_COUNT(((const uint32_t[]){__VA_ARGS__})))

/* The result of a loaded function, which must return. */
uint64_t result_of(const guest *g, const char *function, const uint64_t *args);
#define ARGS(...) ((const uint64_t[]){__VA_ARGS__})

uint64_t get(const guest *g, const char *reg);
void set(const guest *g, const char *reg, uint64_t value);

/* Four bytes in the guest's order. */
uint32_t peek(const guest *g, keel_addr address);
void poke(const guest *g, keel_addr address, uint32_t value);

#endif
