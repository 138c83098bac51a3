/* What the builder's files share: handles, the clock, and appending.
 *
 * Reading a variable makes no instruction, yet gives a value that never changes. So a handle holds
 * a name and the time at which it was made, and a name knows when it last changed. A handle that is
 * newer than both its name's last change and its block is used as it is. Any other takes the slow
 * path in ir/operand.c, which also catches the handles of other functions, since the clock runs on
 * from one function to the next.
 *
 * The clock is first_clock + 2 * the number of instructions, plus 1 once the last of them has been
 * made to write a variable. */
#ifndef KEEL_IR_BUILDER_H
#define KEEL_IR_BUILDER_H

#include "ir/function.h"

#include <keel/bits.h>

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

/* Each makes room for one more. If it cannot, the function fails and its old items are reused. */
KEEL_COLD void keel_grow_insns(keel_fn *fn);
KEEL_COLD void keel_grow_names(keel_fn *fn);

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

/* Returns 0 if the handle is bad. */
keel_name keel_use_old(keel_fn *fn, keel_value value, uint8_t op);

/* The name that holds `value` for the next instruction, which is an `op`. */
KEEL_INLINE keel_name keel_use(keel_fn *fn, keel_value value, uint8_t op)
{
    return KEEL_LIKELY(keel_is_current(fn, value)) ? keel_name_of(value)
                                                   : keel_use_old(fn, value, op);
}

/* Inserts the copies that keel_use_old has asked for. */
void keel_insert_captures(keel_fn *fn);

/* ---- Appending ---- */

KEEL_INLINE keel_name keel_new_name(keel_fn *fn, keel_name_info info)
{
    if (KEEL_UNLIKELY(fn->names.count == fn->names.capacity))
        keel_grow_names(fn);
    fn->names.items[fn->names.count] = info;
    return fn->names.count++;
}

/* A value that the next instruction makes. */
KEEL_INLINE keel_name keel_new_local(keel_fn *fn, keel_type type)
{
    return keel_new_name(
        fn, (keel_name_info){.insn = fn->insns.count, .type = type, .kind = KEEL_NAME_LOCAL});
}

KEEL_INLINE void keel_append(keel_fn *fn, keel_insn insn)
{
    if (KEEL_UNLIKELY(fn->insns.count == fn->insns.capacity))
        keel_grow_insns(fn);
    fn->insns.items[fn->insns.count++] = insn;
    fn->clock = (fn->clock | 1U) + 1;
}

KEEL_INLINE keel_value keel_append_value(keel_fn *fn, keel_type type, keel_insn insn)
{
    insn.out = keel_new_local(fn, type);
    keel_append(fn, insn);
    return keel_handle(insn.out, type, fn->clock);
}

/* An operation with no checks, raw ones too. `b` is KEEL_NO_VALUE for a unary one. */
KEEL_INLINE keel_value keel_append_op(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    keel_insn insn = {.op = op, .type = keel_type_of(a)};
    insn.in[0] = keel_use(fn, a, op);
    insn.in[1] = b.handle ? keel_use(fn, b, op) : 0;
    return keel_append_value(fn, keel_ops[op].results[insn.type], insn);
}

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
