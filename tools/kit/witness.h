/* A port that stands in front of another, and records which hooks and rules are used. It also holds
 * them to the promises that can be seen in the buffer. Hooks take no context, so there is only one.
 */
#ifndef KEEL_KIT_WITNESS_H
#define KEEL_KIT_WITNESS_H

#include <keel/compiler.h>
#include <keel/port.h>

#define EACH_OPTIONAL_HOOK(X, named) \
    X(resolve, named)                \
    X(fill_with_nops, named) X(throw_to, named) X(atomic, named) X(fence, named) X(parallel, named)

/* An emitter is the rule for a keel_op, or else one of these. */
#define HOOK_NUMBER(hook, named) HOOK_##hook,
enum {
    LAST_RULE = KEEL_OP_COUNT - 1,
    KEEL_EACH_HOOK(HOOK_NUMBER, ) EACH_OPTIONAL_HOOK(HOOK_NUMBER, ) EMITTER_COUNT
};

/* A use is an emitter, a type and a variant, such as a condition, as one number. */
enum {
    USE_TYPES = 8,
    USE_VARIANTS = 32,
    USES_PER_EMITTER = USE_TYPES * USE_VARIANTS,
    USE_COUNT = EMITTER_COUNT * USES_PER_EMITTER,
    NO_USE = USE_COUNT,
};

typedef struct use_set {
    uint64_t words[USE_COUNT / 64];
} use_set;

KEEL_INLINE void use_set_add(use_set *set, uint32_t use)
{
    set->words[use / 64] |= KEEL_BIT(use % 64);
}

KEEL_INLINE bool use_set_has(const use_set *set, uint32_t use)
{
    return keel_has_bit(set->words[use / 64], use % 64);
}

/* What the witness has seen since it was last told to forget. */
typedef struct testimony {
    uint32_t running; /* the use that has not returned, or NO_USE */
    uint32_t culprit; /* the first that broke a promise, or NO_USE */
    keel_error broken;
    keel_frame frame; /* the last that was entered */
} testimony;

/* The result emits exactly what `target` does, and lasts until the next call. */
const keel_target *witness_for(const keel_target *target, testimony *into);
void witness_forget(void);

/* A compiler's `inspect`, which tells the witness whose code comes next. */
void witness_inspect(const keel_fn *fn, void *unused);

/* What wrote a compiled function, all that it names, and whatever came before any function: for
 * assembled code, that is everything. They are added to `uses`. */
void witness_uses(keel_symbol function, use_set *uses);

typedef struct use_name {
    char text[120];
} use_name;

/* "the hook `branch`", and if `in_detail`, " on i32, for lt". */
use_name name_use(uint32_t use, bool in_detail);

#endif
