/* Builds the conversions, loads and stores that bring C's values to their parts, and back. */
#include "abi/build.h"

#include "ir/halves.h"

enum {
    DOUBLEWORD = 8
};

/* ---- Scalars ---- */

/* An i32 as C converts it to the type. */
static keel_value narrowed(keel_fn *fn, keel_type type, keel_value value)
{
    const keel_narrowing how = keel_narrowing_to(type);
    if (type == KEEL_BOOL)
        return keel_compare(fn, KEEL_NE, value, keel_i32(fn, 0));
    if (how.op == KEEL_OP_AND)
        return keel_and(fn, value, keel_const(fn, KEEL_I32, how.mask));
    return how.op == KEEL_OP_COPY ? value : keel_unary(fn, how.op, value);
}

static void send_scalar(keel_fn *fn, const keel_c_value *c, keel_value value, keel_value *parts)
{
    value = narrowed(fn, *c->type, value);
    if (c->carrier != keel_held_type(*c->type))
        value = keel_unary(fn, KEEL_OP_BITCAST, value);
    parts[c->first] = value;
    if (c->count > 1 && !keel_fn_failed(fn)) {
        const keel_halves halves = keel_split(fn, value, KEEL_INSN_CALL);
        parts[c->first] = halves.low;
        parts[c->first + 1] = halves.high;
    }
}

/* C may leave anything above a small integer, or a bool's byte. */
static keel_value take_scalar(keel_fn *fn, const keel_c_value *c, const keel_value *parts)
{
    keel_value value = parts[c->first];
    if (c->count > 1)
        value = keel_join(fn, (keel_halves){value, parts[c->first + 1]});
    if (c->carrier != keel_held_type(*c->type))
        value = keel_unary(fn, KEEL_OP_BITCAST, value);
    return narrowed(fn, *c->type == KEEL_BOOL ? KEEL_U8 : *c->type, value);
}

/* ---- The bytes of a struct. No access reaches past its end. ---- */

typedef struct bytes {
    keel_value base;
    uint32_t alignment;
} bytes;

static keel_type word_type(const keel_fn *fn)
{
    return fn->word_size == DOUBLEWORD ? KEEL_I64 : KEEL_I32;
}

static keel_mem at(bytes in, uint32_t offset, uint32_t size)
{
    return (keel_mem){
        .base = in.base, .offset = offset, .flags = size > in.alignment ? KEEL_MEM_UNALIGNED : 0};
}

/* The size of the next access, when `rest` bytes are left. */
static uint32_t step_for(const keel_fn *fn, uint32_t rest)
{
    return rest >= fn->word_size ? fn->word_size : rest >= 4 ? 4 : rest >= 2 ? 2 : 1;
}

/* `extends`: with the sign, if it is 4 bytes. */
static keel_value load_step(keel_fn *fn, bytes from, uint32_t offset, uint32_t size, bool extends)
{
    const keel_op op = size == fn->word_size ? KEEL_OP_LOAD
                       : size == 4           ? (extends ? KEEL_OP_LOAD_S32 : KEEL_OP_LOAD_U32)
                       : size == 2           ? KEEL_OP_LOAD_U16
                                             : KEEL_OP_LOAD_U8;
    const keel_mem mem = at(from, offset, size);
    return keel_load_mem(fn, op, word_type(fn), &mem);
}

static void store_step(keel_fn *fn, bytes to, uint32_t offset, uint32_t size, keel_value value)
{
    const keel_op op = size == fn->word_size ? KEEL_OP_STORE
                       : size == 4           ? KEEL_OP_STORE32
                       : size == 2           ? KEEL_OP_STORE16
                                             : KEEL_OP_STORE8;
    const keel_mem mem = at(to, offset, size);
    keel_store_mem(fn, op, &mem, value);
}

static void copy(keel_fn *fn, keel_value to, keel_value from, keel_c_layout layout)
{
    for (uint32_t offset = 0, step = 0; offset < layout.size; offset += step) {
        step = step_for(fn, layout.size - offset);
        store_step(fn, (bytes){to, DOUBLEWORD}, offset, step,
                   load_step(fn, (bytes){from, layout.alignment}, offset, step, false));
    }
}

/* Shifts some bytes between the low end of a word and their place in it. */
static keel_value shifted(keel_fn *fn, keel_op op, keel_value value, uint32_t offset, uint32_t size)
{
    const uint32_t within = offset % fn->word_size;
    const bool is_big = fn->foreign_order == KEEL_MEM_LITTLE;
    const uint64_t bits = UINT64_C(8) * (is_big ? fn->word_size - within - size : within);
    return bits ? keel_binary(fn, op, value, keel_const(fn, word_type(fn), bits)) : value;
}

static keel_value load_piece(keel_fn *fn, bytes from, keel_piece piece, keel_type type)
{
    if (piece.size == keel_type_size(type, fn->word_size)) {
        const keel_mem mem = at(from, piece.offset, piece.size);
        return keel_load_mem(fn, KEEL_OP_LOAD, type, &mem);
    }
    if (piece.is_field)
        return load_step(fn, from, piece.offset, piece.size, false);
    /* A convention that widens an i32 may take a struct of just one for that. */
    const bool extends = piece.size == 4;
    keel_value word = KEEL_NO_VALUE;
    for (uint32_t done = 0, step = 0; done < piece.size; done += step) {
        const uint32_t offset = piece.offset + done;
        step = step_for(fn, piece.size - done);
        const keel_value next =
            shifted(fn, KEEL_OP_SHL, load_step(fn, from, offset, step, extends), offset, step);
        word = done ? keel_or(fn, word, next) : next;
    }
    return keel_type_is_float(type) ? keel_unary(fn, KEEL_OP_BITCAST, word) : word;
}

static void store_piece(keel_fn *fn, bytes to, keel_piece piece, keel_value part)
{
    if (piece.size == keel_type_size(keel_type_of(part), fn->word_size)) {
        const keel_mem mem = at(to, piece.offset, piece.size);
        keel_store_mem(fn, KEEL_OP_STORE, &mem, part);
        return;
    }
    if (piece.is_field) {
        store_step(fn, to, piece.offset, piece.size, part);
        return;
    }
    if (keel_type_is_float(keel_type_of(part)))
        part = keel_unary(fn, KEEL_OP_BITCAST, part);
    for (uint32_t done = 0, step = 0; done < piece.size; done += step) {
        const uint32_t offset = piece.offset + done;
        step = step_for(fn, piece.size - done);
        store_step(fn, to, offset, step, shifted(fn, KEEL_OP_USHR, part, offset, step));
    }
}

static void load_pieces(keel_fn *fn, const keel_c_plan *plan, const keel_c_value *c, bytes from,
                        keel_value *parts)
{
    for (uint32_t i = c->first; i < c->first + c->count; i++)
        parts[i] = load_piece(fn, from, plan->pieces[i], plan->parts.params[i]);
}

static void store_pieces(keel_fn *fn, const keel_c_plan *plan, const keel_c_value *c, bytes to,
                         const keel_value *parts)
{
    for (uint32_t i = c->first; i < c->first + c->count; i++)
        store_piece(fn, to, plan->pieces[i], parts[i]);
}

static keel_value *reserve_parts(keel_fn *fn, const keel_c_plan *plan)
{
    if (!KEEL_RESERVE(fn->allocator, fn->parts,
                      plan->parts.param_count + plan->parts.result_count + 1))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for a call");
    return keel_fn_failed(fn) ? NULL : fn->parts.items;
}

static bool passes_result_address(const keel_c_plan *plan)
{
    return keel_is_struct(plan->result) && plan->result->is_by_address;
}

/* ---- The caller's side ---- */

/* The calls of a function share a slot. One that is too small gives way to one twice the size. */
static keel_value room_for_copies(keel_fn *fn, uint32_t size)
{
    if (size > fn->copy_bytes) {
        fn->copy_bytes = size > 2 * fn->copy_bytes ? size : 2 * fn->copy_bytes;
        fn->copy_slot = keel_slot_new(fn, fn->copy_bytes, DOUBLEWORD);
    }
    return keel_slot_address(fn, fn->copy_slot);
}

keel_value *keel_send_c_args(keel_fn *fn, const keel_c_plan *plan, const keel_value *args)
{
    keel_value *parts = reserve_parts(fn, plan);
    if (!parts)
        return NULL;
    uint32_t copied = 0;
    for (uint32_t i = 0; i < plan->param_count; i++) {
        const keel_c_value *c = &plan->values[i];
        if (!keel_is_struct(c)) {
            send_scalar(fn, c, args[i], parts);
        } else if (!c->is_by_address) {
            load_pieces(fn, plan, c, (bytes){args[i], c->layout.alignment}, parts);
        } else {
            const keel_value room = room_for_copies(fn, plan->copy_bytes);
            parts[c->first] = copied ? keel_add(fn, room, keel_ptr(fn, copied)) : room;
            copy(fn, parts[c->first], args[i], c->layout);
            copied += (uint32_t)keel_align_up(c->layout.size, DOUBLEWORD);
        }
    }
    if (passes_result_address(plan))
        parts[0] = args[plan->param_count];
    return keel_fn_failed(fn) ? NULL : parts;
}

void keel_take_c_result(keel_fn *fn, const keel_c_plan *plan, const keel_value *args,
                        keel_value *result)
{
    const keel_c_value *c = plan->result;
    if (keel_is_struct(c) && !c->is_by_address)
        store_pieces(fn, plan, c, (bytes){args[plan->param_count], c->layout.alignment},
                     fn->parts.items);
    else if (c && !keel_is_struct(c) && result)
        *result = take_scalar(fn, c, fn->parts.items);
}

/* ---- The callee's side ---- */

static keel_value room_for(keel_fn *fn, const keel_c_value *c)
{
    return keel_slot_address(fn, keel_slot_new(fn, c->layout.size, DOUBLEWORD));
}

static keel_value take_struct(keel_fn *fn, const keel_c_plan *plan, const keel_c_value *c,
                              const keel_value *parts)
{
    if (c->is_by_address)
        return parts[c->first];
    const keel_value room = room_for(fn, c);
    store_pieces(fn, plan, c, (bytes){room, DOUBLEWORD}, parts);
    return room;
}

void keel_take_c_params(keel_fn *fn, const keel_c_plan *plan)
{
    if (!KEEL_RESERVE(fn->allocator, fn->split_params, plan->held.param_count))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for parameters");
    keel_value *parts = reserve_parts(fn, plan);
    if (!parts)
        return;
    for (uint32_t i = 0; i < plan->parts.param_count; i++)
        parts[i] = keel_handle(KEEL_FIRST_PARAM + i, plan->parts.params[i], fn->clock);
    keel_value *params = fn->split_params.items;
    for (uint32_t i = 0; i < plan->param_count; i++) {
        const keel_c_value *c = &plan->values[i];
        params[i] = keel_is_struct(c) ? take_struct(fn, plan, c, parts) : take_scalar(fn, c, parts);
    }
    if (keel_is_struct(plan->result))
        params[plan->param_count] =
            passes_result_address(plan) ? parts[0] : room_for(fn, plan->result);
    fn->split_params.count = plan->held.param_count;
}

keel_value *keel_send_c_result(keel_fn *fn, const keel_c_plan *plan, const keel_value *result)
{
    keel_value *parts = reserve_parts(fn, plan);
    const keel_c_value *c = plan->result;
    if (!parts)
        return NULL;
    if (passes_result_address(plan))
        parts[c->first] = keel_param(fn, plan->param_count);
    else if (keel_is_struct(c))
        load_pieces(fn, plan, c, (bytes){keel_param(fn, plan->param_count), DOUBLEWORD}, parts);
    else if (c)
        send_scalar(fn, c, *result, parts);
    return !keel_fn_failed(fn) && keel_make_room(fn, 2 * plan->parts.result_count)
               ? parts + plan->parts.param_count
               : NULL;
}
