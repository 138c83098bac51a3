/* Lets a port that is not finished be used: what it lacks is an error where code first needs it. */
#ifndef KEEL_EMIT_PARTIAL_H
#define KEEL_EMIT_PARTIAL_H

#include "emit/buffer.h"

/* `target` itself if it has its hooks. If not, `copy`, with one that fails for each it lacks. */
const keel_target *keel_complete_hooks(const keel_target *target, keel_target *copy);

/* What stands for a required rule that a port lacks. */
keel_rule keel_failing_rule(keel_op op, keel_type type);

KEEL_INLINE bool keel_has_floats(const keel_target *target)
{
    return target->class_of[KEEL_F64] != target->class_of[KEEL_PTR];
}

KEEL_COLD void keel_buffer_lacks_floats(keel_buffer *b);

KEEL_COLD bool keel_buffer_can_do_without_hooks(keel_buffer *b, bool is_padded);

/* Whether the port has the hooks that complete this function. If not, that is the error. They have
 * no buffer to fail. */
KEEL_INLINE bool keel_buffer_can_complete(keel_buffer *b, bool is_padded)
{
    return KEEL_LIKELY(b->target->resolve && b->target->fill_with_nops) ||
           keel_buffer_can_do_without_hooks(b, is_padded);
}

#endif
