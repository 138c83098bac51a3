/* What the builder's files share: handles, the clock, and appending.
 *
 * Reading a variable makes no instruction, yet gives a value that never changes. So a handle holds
 * a name and the time at which it was made, and a name knows when it last changed. A handle that is
 * newer than both its name's last change and its block is used as it is. Any other takes the slow
 * path in ir/operand.c, which also catches the handles of other functions, since the clock runs on
 * from one function to the next.
 *
 * The clock is first_clock + 2 * the number of instructions, plus 1 once the last of them has been
 * made to write a variable.
 *
 * The busiest calls test everything first, and then append with no call of their own. Whatever
 * fails a test is put right by keel_prepare, and tried again. */
#ifndef KEEL_IR_BUILDER_H
#define KEEL_IR_BUILDER_H

#include "ir/function.h"

#include <keel/bits.h>

/* A slow path that is no rarity: it stays out of its caller, and is still compiled for speed. */
#define KEEL_SLOW __attribute__((noinline))

/* ---- A function's life, for the compiler ---- */

/* `fn` is zeroed but for its compiler, allocator and error. False when memory runs out. */
bool keel_builder_init(keel_fn *fn);
void keel_builder_release(keel_fn *fn);
void keel_builder_open(keel_fn *fn, keel_symbol symbol, keel_sig sig);

/* Brings the function into the form that ir/function.h describes, or fails. */
void keel_builder_complete(keel_fn *fn);

/* Drops the function. Its handles are refused from here on. */
void keel_builder_close(keel_fn *fn);

/* ---- Errors ---- */

KEEL_INLINE bool keel_fn_failed(const keel_fn *fn)
{
    return fn->error->status != KEEL_OK;
}

const char *keel_insn_name(uint8_t op);

/* "what: role position is f64, expected i64", where `expected` has a bit for each type. */
KEEL_COLD keel_value keel_refuse_type(keel_fn *fn, const char *what, const char *role,
                                      uint32_t position, keel_value found, uint64_t expected);

/* Whether `op` is an operation of the IR, and of this family. If not, that is the error. */
bool keel_check_op(keel_fn *fn, keel_family family, keel_op op);

/* ---- Handles: the time in the high half, then the name, then three bits of type ---- */

KEEL_INLINE keel_value keel_handle(keel_name name, keel_type type, uint32_t time)
{
    return (keel_value){(uint64_t)time << 32 | name << 3 | type};
}

KEEL_INLINE keel_name keel_name_of(keel_value value)
{
    return (uint32_t)value.handle >> 3;
}

KEEL_INLINE uint32_t keel_time_of(keel_value value)
{
    return (uint32_t)(value.handle >> 32);
}

KEEL_INLINE bool keel_is_current(const keel_fn *fn, keel_value value)
{
    const keel_name name = keel_name_of(value);
    const uint32_t time = keel_time_of(value);
    return name < fn->names.count && time >= fn->block_clock &&
           time >= fn->names.items[name].changed &&
           fn->names.items[name].type == keel_type_of(value);
}

/* Makes the values current, for an `op` that comes next, and makes room for it. False if the
 * function has failed. */
bool keel_prepare(keel_fn *fn, uint8_t op, keel_value *values, uint32_t count);

/* A current handle for the same value, or KEEL_NO_VALUE if the function has failed. */
keel_value keel_refresh(keel_fn *fn, keel_value value, uint8_t op);

KEEL_INLINE keel_name keel_use(keel_fn *fn, keel_value value, uint8_t op)
{
    return keel_name_of(KEEL_LIKELY(keel_is_current(fn, value)) ? value
                                                                : keel_refresh(fn, value, op));
}

/* Inserts the copies that keel_refresh has asked for. */
void keel_insert_captures(keel_fn *fn);

/* ---- Appending: each of these needs room ---- */

/* For one operation: two instructions and two names. */
KEEL_INLINE bool keel_has_room(const keel_fn *fn)
{
    return fn->insns.count < fn->insn_limit && fn->names.count < fn->name_limit;
}

/* For one operation and `names` more. False if the function has failed. */
KEEL_COLD bool keel_grow_fn(keel_fn *fn, uint32_t names);

KEEL_INLINE bool keel_make_room(keel_fn *fn, uint32_t names)
{
    return KEEL_LIKELY(fn->insns.count < fn->insn_limit &&
                       fn->names.count + names < fn->name_limit) ||
           keel_grow_fn(fn, names);
}

KEEL_INLINE keel_name keel_new_name(keel_fn *fn, keel_name_info info)
{
    const keel_name name = fn->names.count++;
    fn->names.items[name] = info;
    return name;
}

/* Field by field: GCC copies a whole record through the stack, and stalls on reading it back. */
KEEL_INLINE void keel_append(keel_fn *fn, keel_insn insn)
{
    keel_insn *to = &fn->insns.items[fn->insns.count++];
    fn->clock = (fn->clock | 1U) + 1;
    to->index = insn.index;
    to->out = insn.out;
    to->in[0] = insn.in[0];
    to->in[1] = insn.in[1];
    to->in[2] = insn.in[2];
    to->op = insn.op;
    to->type = insn.type;
    to->detail = insn.detail;
    to->flags = insn.flags;
}

KEEL_INLINE keel_value keel_append_value(keel_fn *fn, keel_type type, keel_insn insn)
{
    const keel_value value = keel_handle(fn->names.count, type, (fn->clock | 1U) + 1);
    insn.out = keel_new_name(fn, (keel_name_info){.insn = fn->insns.count,
                                                  .type = type,
                                                  .kind = KEEL_NAME_LOCAL,
                                                  .traits = fn->traits[insn.op]});
    keel_append(fn, insn);
    return value;
}

/* An operation with no check of its types, a raw one too. `b` is KEEL_NO_VALUE for a unary one. */
keel_value keel_build_unchecked(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* Starts a block that nothing can jump to, as one must follow a terminator. */
void keel_start_spare_block(keel_fn *fn);

KEEL_INLINE void keel_append_terminator(keel_fn *fn, keel_insn insn)
{
    keel_append(fn, insn);
    keel_start_spare_block(fn);
}

/* Makes room for `count` words in the lists, and returns the first. NULL on failure. */
uint32_t *keel_new_list(keel_fn *fn, uint64_t count);

#endif
