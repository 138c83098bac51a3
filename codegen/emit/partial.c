/* The rules and hooks that stand in for those that a port lacks, and fail the compilation. */
#include "emit/partial.h"

#include "emit/rules.h"

void keel_buffer_lacks_hook(keel_buffer *b, const char *hook)
{
    keel_fail_first(b->error, KEEL_UNSUPPORTED, "%s: the hook `%s` is not implemented",
                    b->target->machine->name, hook);
}

void keel_buffer_lacks_floats(keel_buffer *b)
{
    keel_fail_first(b->error, KEEL_UNSUPPORTED, "%s: the port has no floating point",
                    b->target->machine->name);
}

/* ---- Rules ---- */

static void lack_rule(keel_buffer *b, uint32_t encoding)
{
    const keel_op op = keel_encoded_op(encoding);
    const keel_type type = keel_encoded_type(encoding);
    if (keel_touches_floats(op, type) && !keel_has_floats(b->target))
        keel_buffer_lacks_floats(b);
    else
        keel_fail_first(b->error, KEEL_UNSUPPORTED,
                        "%s: the rule for `%s` on %s is not implemented", b->target->machine->name,
                        keel_ops[op].name, keel_type_name(type));
}

static void lack_regs(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rd, (void)ra, (void)rb;
    lack_rule(b, encoding);
}

static void lack_access(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    (void)reg, (void)at;
    lack_rule(b, encoding);
}

keel_rule keel_failing_rule(keel_op op, keel_type type)
{
    keel_rule rule = {.encoding = keel_encode_op(op, type)};
    if (keel_family_of(op) < KEEL_FAMILY_LOAD)
        rule.regs = lack_regs;
    else
        rule.access = lack_access;
    return rule;
}

/* ---- Hooks ---- */

/* X(hook, its parameters after the buffer). */
#define EACH_EMITTER(X)                                         \
    X(constant, keel_type t, keel_reg r, int64_t n)             \
    X(address, keel_type t, keel_reg r, keel_address a)         \
    X(symbol_address, keel_reg r, keel_callee c)                \
    X(label_address, keel_reg r, keel_label l)                  \
    X(patchable_word, keel_reg r, keel_word_form f, uint64_t n) \
    X(compare, keel_test t, keel_reg r)                         \
    X(select, keel_test t, keel_type u, const keel_reg r[3])    \
    X(branch, keel_test t, keel_label l)                        \
    X(jump, keel_label l)                                       \
    X(jump_table, keel_reg r, const keel_label *l, uint32_t n)  \
    X(trap, keel_cause c)                                       \
    X(enter, const keel_frame *f)                               \
    X(leave, const keel_frame *f)                               \
    X(call, keel_callee c)                                      \
    X(tail_call, const keel_frame *f, uint32_t n, keel_callee c)

#define STAND_IN(hook, ...)                              \
    static void lack_##hook(keel_buffer *b, __VA_ARGS__) \
    {                                                    \
        keel_buffer_lacks_hook(b, #hook);                \
    }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
EACH_EMITTER(STAND_IN)
STAND_IN(lay_out_frame, const keel_frame *f)
STAND_IN(throw_to, keel_reg r)
STAND_IN(recover_upward, const keel_frame *f)
STAND_IN(atomic, keel_rmw m, keel_type t, keel_atomic_regs r)
/* NOLINTEND(misc-unused-parameters) */
#pragma GCC diagnostic pop

static void lay_out_nothing(keel_frame *frame)
{
    (void)frame;
}

#define COMPLETE_IF(is_needed, hook)  \
    if ((is_needed) && !copy->hook) { \
        copy->hook = lack_##hook;     \
        completed = copy;             \
    }
#define COMPLETE(hook, ...) COMPLETE_IF(true, hook)

/* NOLINTNEXTLINE(readability-function-cognitive-complexity): the same test for each hook. */
const keel_target *keel_complete_hooks(const keel_target *target, keel_target *copy)
{
    const keel_target *completed = target;
    *copy = *target;
    EACH_EMITTER(COMPLETE)
    COMPLETE_IF(target->window.own, throw_to)
    COMPLETE_IF(target->parallel, recover_upward)
    COMPLETE_IF(target->atomics, atomic)
    if (target->lay_out_frame)
        return completed;
    /* It has no buffer, so the hooks that would use the frame fail in its place. */
    copy->lay_out_frame = lay_out_nothing;
    copy->enter = copy->leave = lack_lay_out_frame;
    return copy;
}

bool keel_buffer_can_do_without_hooks(keel_buffer *b, bool is_padded)
{
    for (uint32_t i = 0; i < b->fixups.count; i++) {
        if (b->fixups.items[i].kind == KEEL_FIXUP_ALIGN)
            is_padded = true;
        else if (!b->target->resolve)
            keel_buffer_lacks_hook(b, "resolve");
    }
    if (is_padded && !b->target->fill_with_nops)
        keel_buffer_lacks_hook(b, "fill_with_nops");
    return b->error->status == KEEL_OK;
}
