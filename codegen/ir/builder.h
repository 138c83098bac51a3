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

#include "ir/uses.h"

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

/* In messages, keel_set goes by this, as it is no instruction. */
enum {
    KEEL_SET = KEEL_INSN_COUNT
};

const char *keel_insn_name(uint8_t op);

/* "what: role position is f64, expected i64", where `expected` has a bit for each type. */
KEEL_COLD keel_value keel_refuse_type(keel_fn *fn, const char *what, const char *role,
                                      uint32_t position, keel_value found, uint64_t expected);

KEEL_COLD void keel_refuse_on_target(keel_fn *fn, keel_op op, keel_type type);

/* Whether `op` is an operation of the IR, and of this family. If not, that is the error. */
bool keel_check_op(keel_fn *fn, keel_family family, keel_op op);

/* ---- Handles: the time in the high half, then the name, then three bits of type ---- */

KEEL_INLINE keel_value keel_handle(keel_name name, keel_type type, uint32_t time)
{
    return (keel_value){(uint64_t)time << 32 | name << 3 | type};
}

/* Stands for a value of a type that a caller gave, in a check. One of no type has no name. */
KEEL_INLINE keel_value keel_sample_of(keel_type type)
{
    return keel_handle(type < KEEL_TYPE_END, type < KEEL_TYPE_COUNT ? type : KEEL_TYPE_COUNT, 0);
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

/* Whether it is a value of this function, however old. */
KEEL_INLINE bool keel_is_genuine(const keel_fn *fn, keel_value value)
{
    const keel_name name = keel_name_of(value);
    const uint32_t time = keel_time_of(value);
    return name < fn->names.count && fn->names.items[name].kind != KEEL_NAME_NONE &&
           fn->names.items[name].type == keel_type_of(value) && time >= fn->first_clock + 2 &&
           time <= fn->clock;
}

/* Makes the values current, for an `op` that comes next, and makes room for it. False if the
 * function has failed. */
bool keel_prepare(keel_fn *fn, uint8_t op, keel_value *values, uint32_t count);

/* A current handle for the same value, or KEEL_NO_VALUE if the function has failed. A pair is
 * only checked. */
keel_value keel_refresh(keel_fn *fn, keel_value value, uint8_t op);

KEEL_INLINE keel_name keel_use(keel_fn *fn, keel_value value, uint8_t op)
{
    return keel_name_of(KEEL_LIKELY(keel_is_current(fn, value)) ? value
                                                                : keel_refresh(fn, value, op));
}

/* Inserts the copies that keel_refresh has asked for. */
void keel_insert_captures(keel_fn *fn);

/* ---- Appending: each of these needs room ---- */

/* For one operation: two instructions, two names, and their uses and segments. */
KEEL_INLINE bool keel_has_room(const keel_fn *fn)
{
    return fn->insns.count < fn->insn_limit && fn->names.count < fn->name_limit;
}

/* For one operation and this much more, whatever the limits of size. False on failure. */
bool keel_reserve(keel_fn *fn, uint32_t insns, uint32_t names, uint32_t list_words);

/* For one operation and `names` more. False if the function has failed. */
bool keel_grow_fn(keel_fn *fn, uint32_t names);

KEEL_INLINE bool keel_make_room(keel_fn *fn, uint32_t names)
{
    return KEEL_LIKELY(fn->insns.count < fn->insn_limit &&
                       fn->names.count + names < fn->name_limit) ||
           keel_grow_fn(fn, names);
}

KEEL_INLINE keel_name keel_new_name(keel_fn *fn, keel_name_kind kind, keel_type type,
                                    uint8_t traits)
{
    const uint8_t bit = kind == KEEL_NAME_LOCAL ? KEEL_BIT_LOCAL
                        : kind == KEEL_NAME_PIN ? KEEL_BIT_PIN
                                                : KEEL_BIT_CONSTANT;
    const keel_name name = fn->names.count++;
    keel_name_info *info = &fn->names.items[name];
    info->bits = 0;
    info->changed = kind == KEEL_NAME_NONE || kind == KEEL_NAME_PAIR ? UINT32_MAX : 0;
    info->last = 0;
    info->type = type;
    info->kind = kind;
    info->traits = traits;
    info->bit = bit;
    info->reg = info->hint = info->last_reg = KEEL_NO_REG;
    info->borrows_slot = false;
    info->slot = 0;
    return name;
}

KEEL_INLINE keel_value keel_new_constant(keel_fn *fn, keel_type type, uint64_t bits)
{
    const uint32_t spare = fn->spare_bits[type];
    const keel_value value = keel_handle(fn->names.count, type, fn->clock);
    fn->names.items[keel_new_name(fn, KEEL_NAME_CONSTANT, type, 0)].bits =
        (uint64_t)((int64_t)(bits << spare) >> spare);
    return value;
}

/* A value that the last instruction makes, with its word at `at`. */
KEEL_INLINE keel_value keel_new_result(keel_fn *fn, keel_type type, uint8_t traits, uint32_t at)
{
    const keel_value value = keel_handle(fn->names.count, type, fn->clock);
    keel_name_info *info = &fn->names.items[keel_new_name(fn, KEEL_NAME_LOCAL, type, traits)];
    info->insn = fn->insns.count - 1;
    info->last = at;
    fn->uses.items[at] = KEEL_NEVER | KEEL_DIES;
    fn->uses.count = at + 1;
    return value;
}

/* `operands` is how many of them have a word in the uses. Returns the position after those. */
KEEL_INLINE uint32_t keel_append(keel_fn *fn, keel_insn insn, uint32_t operands)
{
    /* Field by field: GCC copies a whole record through the stack, and stalls on reading it back.
     */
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
    return keel_record_operands(fn, &insn, operands);
}

KEEL_INLINE keel_value keel_append_value(keel_fn *fn, keel_type type, keel_insn insn,
                                         uint32_t operands)
{
    insn.out = fn->names.count;
    const uint32_t at = keel_append(fn, insn, operands);
    return keel_new_result(fn, type, fn->traits[insn.op], at);
}

KEEL_INLINE keel_insn keel_operation(keel_op op, keel_value a, keel_value b)
{
    return (keel_insn){.op = op, .type = keel_type_of(a), .in = {keel_name_of(a), keel_name_of(b)}};
}

/* A call or a tail call of `symbol`, or else of `pointer` if that is not 0. */
void keel_build_call(keel_fn *fn, keel_opcode op, keel_sig sig, uint32_t symbol, keel_name pointer,
                     const keel_value *args, keel_value *results);

/* As keel_call_with, where `link` first fills in `record`, if there is one. */
void keel_build_linked_call(keel_fn *fn, const keel_call_spec *callee, keel_opcode link,
                            keel_value record, const keel_value *args, keel_value *results);

/* keel_call_catching and keel_throw without their loads and stores, as they are printed. */
void keel_build_catching_call(keel_fn *fn, const keel_call_spec *callee, const keel_value *args,
                              keel_value *results, keel_value catcher);
void keel_build_throw(keel_fn *fn, keel_value catcher);

/* An operation with no check of its types, a raw one too. `b` is KEEL_NO_VALUE for a unary one. */
keel_value keel_build_unchecked(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* Whether it is a variable of this function, or a pin. */
bool keel_is_variable(const keel_fn *fn, keel_var var);

/* Whether the value's type is among `types`, a bit for each. If not, that is the error. */
bool keel_check_type(keel_fn *fn, const char *what, uint32_t position, keel_value value,
                     uint32_t types);

/* Appends an instruction that has no operand, and makes a value unless its type is void. */
keel_value keel_append_nullary(keel_fn *fn, keel_insn insn);

/* Appends an instruction whose `index` is the block, and after which code runs on. */
void keel_append_side_exit(keel_fn *fn, keel_insn insn, uint32_t operands, keel_block target);

/* Appends a terminator. */
void keel_terminate_with(keel_fn *fn, keel_insn insn, uint32_t operands);

/* After a terminator and its operands: starts a block that nothing can jump to. */
void keel_terminate(keel_fn *fn);

/* Makes room for `count` words in the lists, and returns the first. NULL on failure. */
uint32_t *keel_new_list(keel_fn *fn, uint64_t count);

#endif
