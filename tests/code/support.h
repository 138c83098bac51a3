/* What the tests of running code share: objects made by hand, and programs compiled from text. */
#ifndef KEEL_TESTS_CODE_SUPPORT_H
#define KEEL_TESTS_CODE_SUPPORT_H

#include "code/tables.h"

#include <keel/compiler.h>
#include <keel/invoke.h>
#include <keel/text.h>

#include <criterion/criterion.h>

/* A test for each tier, whose body sees `tier`. Any more arguments are Criterion's options. */
#define TIER_TEST(suite, name, ...)           \
    static void name(keel_tier tier);         \
    Test(suite, name##_interp, ##__VA_ARGS__) \
    {                                         \
        name(KEEL_TIER_INTERP);               \
    }                                         \
    Test(suite, name##_fast, ##__VA_ARGS__)   \
    {                                         \
        name(KEEL_TIER_FAST);                 \
    }                                         \
    Test(suite, name##_opt, ##__VA_ARGS__)    \
    {                                         \
        name(KEEL_TIER_OPT);                  \
    }                                         \
    static void name(keel_tier tier)

#define ARGS(...) ((const uint64_t[]){__VA_ARGS__})
#define BIND(name, signature, function) \
    ((keel_binding){name, signature, (void (*)(void))(function), 0})

/* The test's heap over the host's space: give these two to TestSuite. */
extern keel_heap *heap;
void open_heap(void);
void close_heap(void);

/* An object whose one function, "blob", spans all of its bytes. They are never run. */
typedef struct blob {
    keel_object object;
    keel_section sections[3];
    uint8_t function[4 * KEEL_FUNCTION_COLUMNS];
    uint8_t symbol[4];
} blob;

void make_blob(blob *b, const uint8_t *bytes, uint32_t size);
void set_column(blob *b, keel_function_column column, uint32_t value);
keel_code *place(const keel_object *object);

keel_text *compile_text(keel_tier tier, const char *text);

/* Compiles .kir text and places it in the heap. */
keel_code *load_with(keel_tier tier, const char *text, const keel_binding *bindings, size_t count);
keel_code *load(keel_tier tier, const char *text);

/* Invokes a function that must return, and gives its first result. */
uint64_t result_of(const keel_code *code, const char *name, const uint64_t *args);

/* Invokes a function that must trap. */
keel_invocation trap_of(const keel_code *code, const char *name, const uint64_t *args);

const char *name_at(keel_addr pc);

/* A page that can be written, with one that faults on either side. */
uint8_t *fenced_page(void);
size_t page_size(void);

#endif
