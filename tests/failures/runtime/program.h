/* A small program with an import, two sites, a header and a trap, for the scenarios to place and
 * run. */
#ifndef KEEL_TEST_FAILURES_PROGRAM_H
#define KEEL_TEST_FAILURES_PROGRAM_H

#include "failing.h"

#include <keel/compiler.h>
#include <keel/image.h>
#include <keel/invoke.h>
#include <keel/text.h>

/* Its one import, which negates a number. */
extern const keel_binding program_import;

/* For a test, and not for a scenario. */
keel_text *compile_program(keel_tier tier);

/* Checks a result and a trap of the placed program. */
keel_status run_program(keel_heap *heap, const keel_code *code, keel_error *error);

/* Changes the program's site, and checks that it shows. */
keel_status patch_program(keel_heap *heap, keel_code *code, keel_error *error);

/* Saves the heap, and loads the image. Nothing in this is made to fail. */
keel_image *image_of(keel_heap *heap, const keel_code *code, keel_error *error);

/* The program in an image that `heap` has adopted. */
keel_code *program_in(keel_heap *heap, const keel_image *image);

#endif
