/* A small heap that has one of everything an image can hold, for any machine.
 *
 * The fixtures are this heap as format version 1 saved it, so what it holds must not change. */
#ifndef TEST_LOADER_SAMPLE_H
#define TEST_LOADER_SAMPLE_H

#include <keel/image.h>

#define SAMPLE_TAG "sample 1"
#define SAMPLE_TEXT "hello, image"

/* The words of the mutable region, which is the root "state". */
typedef enum sample_word {
    STATE_SELF,
    STATE_NULL,
    STATE_TEXT_INTERIOR, /* 7 bytes into the text */
    STATE_TEXT_END,
    STATE_CODE, /* 0 where there is no machine code */
    STATE_IR,
    STATE_FUNCTION, /* a host slot for "twice" */
    STATE_DATUM,    /* a host slot for "datum" */
    STATE_NUMBER,   /* in no slot, though it looks like a pointer */
    STATE_TABLE,    /* an immutable region of two words: this state, and "twice" */
    STATE_WORDS
} sample_word;

enum {
    SAMPLE_NUMBER = 0x20000040,
    SAMPLE_DATUM = 0x1234,
    SAMPLE_BLOCK_SIZE = 0x50000,
    SAMPLE_BLOCK_TEXT = 0x23456, /* where the block "memory" has the text; the rest is zeros */
};

/* 32-bit and big-endian, with an absolute and a relative relocation. Its code is never run. */
extern const keel_machine mock_machine;

enum {
    MOCK_ABS32,
    MOCK_REL32,
    MOCK_SIMD = 1 << 1,
};

/* The host's memory below 2 GiB, dressed as another machine's. */
keel_space low_space(const keel_machine *machine, keel_features features);

/* Whether the heap has machine code for `machine`, as it does for each that has a fixture. A new
 * port needs neither: tests/portable saves and runs the code that its compiler makes. */
bool sample_has_code(const keel_machine *machine);

/* Adds the heap as if it were at `base`. */
void sample_add(keel_image_writer *writer, const keel_machine *machine, keel_addr base);

keel_status sample_save(const char *path, const keel_machine *machine, keel_addr base,
                        keel_error *error);

/* The tag and the bindings. */
keel_image_options sample_options(keel_space *space);

/* Reads all of a loaded sample and runs its code. Returns what is wrong, or NULL. */
const char *sample_fault(const keel_image *image, keel_space *space);

#endif
