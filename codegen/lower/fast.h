/* The fast tier: liveness from what the builder recorded, then one pass that selects, allocates and
 * encodes. */
#ifndef KEEL_LOWER_FAST_H
#define KEEL_LOWER_FAST_H

#include "emit/rules.h"
#include "ir/function.h"

typedef struct keel_fast keel_fast;

/* It compiles into `unit`. NULL when memory runs out. */
keel_fast *keel_fast_new(const keel_target *target, keel_word_form word_form, keel_unit *unit);
void keel_fast_free(keel_fast *f);

/* The port, with a stand-in for each hook and required rule that it lacks. Each rule for an access
 * `takes` KEEL_MAY_TRAP. */
const keel_target *keel_fast_target(const keel_fast *f);
const keel_rules *keel_fast_rules(const keel_fast *f);

/* The types on which the target does `op` itself, a bit for each. */
uint8_t keel_fast_types(const keel_fast *f, keel_op op);

/* The keel_mem_flags that the rule for a load or a store cannot honour. */
uint8_t keel_fast_odd_flags(const keel_fast *f, keel_op op, keel_type type);

void keel_fast_compile(keel_fast *f, keel_fn *fn, uint32_t flags);

/* For a function that uses the upward stack, or must recover it after a throw. */
void keel_fast_compile_upward(keel_fast *f, keel_fn *fn, uint32_t flags);

/* How far below its frame's top the stack slots of the last function start. */
uint32_t keel_fast_slot_depth(const keel_fast *f);

#endif
