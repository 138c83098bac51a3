/* Compiling for the host in each tier, and running the result. Any failure fails the test. */
#ifndef KEEL_TESTS_ABI_SUPPORT_H
#define KEEL_TESTS_ABI_SUPPORT_H

#include "port.h"

#include <keel/invoke.h>
#include <keel/targets.h>
#include <keel/text.h>

/* The interpreter, and then the tiers that need the host's port, if it has one. */
extern const keel_tier tiers[];
extern const size_t tier_count;

const char *tier_name(keel_tier tier);
keel_compiler_options options_for(keel_tier tier);
keel_heap *test_heap(void);

keel_code *place(const keel_object *object, const keel_binding *bindings, size_t count);
keel_code *place_text(const char *text, keel_compiler_options options, const keel_binding *bindings,
                      size_t count);

/* Returns why the function trapped, if it did. */
keel_cause invoke(keel_addr function, const uint64_t *args, uint64_t *results);

#endif
