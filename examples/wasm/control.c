/* Translates structured control into blocks and jumps.
 *
 * A frame gets a keel_block only when something branches to it. Until then its results simply stay
 * on the operand stack. Values that do cross a branch travel in variables, the carriers. Every
 * branch sets them just before it goes, and every label reads them at once, so all labels of a
 * function can share one carrier for each position and type. */
#include "translate.h"

static wasm_frame *innermost(const wasm_translator *t)
{
    return &t->frames.items[t->frames.count - 1];
}

static uint32_t label_arity(const wasm_frame *frame)
{
    return frame->opcode == WASM_LOOP ? frame->type->param_count : frame->type->result_count;
}

static keel_var carrier(wasm_translator *t, uint32_t position, keel_type type)
{
    while (t->carriers.count <= position)
        WASM_APPEND(&t->in, t->carriers)->made = 0;
    wasm_carriers *carriers = &t->carriers.items[position];
    if (!(carriers->made & 1U << type)) {
        carriers->made |= (uint8_t)(1U << type);
        carriers->vars[type] = keel_var_new(t->fn, type);
    }
    return carriers->vars[type];
}

static void send(wasm_translator *t, const keel_value *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        keel_set(t->fn, carrier(t, i, keel_type_of(values[i])), values[i]);
}

/* Starts a frame's label, and pushes the values that were sent to it. */
static void receive(wasm_translator *t, keel_block label, const keel_type *types, uint32_t count)
{
    keel_block_start(t->fn, label);
    for (uint32_t i = 0; i < count; i++)
        wasm_push(t, keel_get(t->fn, carrier(t, i, types[i])));
    t->live = true;
}

KEEL_INLINE keel_block label_of(wasm_translator *t, wasm_frame *frame)
{
    if (!frame->has_label) {
        frame->has_label = true;
        frame->label = keel_block_new(t->fn);
    }
    return frame->label;
}

/* Most lists are empty, and those need no call. */
KEEL_INLINE const keel_value *pop_values(wasm_translator *t, const keel_type *types, uint32_t count)
{
    return count ? wasm_pop_list(t, types, count) : t->list;
}

/* ---- Entering and ending frames ---- */

KEEL_INLINE wasm_frame *push_frame(wasm_translator *t, wasm_opcode opcode,
                                   const keel_signature *type)
{
    wasm_frame *frame = WASM_APPEND(&t->in, t->frames);
    frame->type = type;
    frame->floor = t->top;
    frame->opcode = opcode;
    frame->has_label = false;
    frame->has_label_values = label_arity(frame) > 0;
    frame->entered_live = t->live;
    frame->has_left = false;
    t->floor = t->top;
    return frame;
}

void wasm_enter_function(wasm_translator *t, const keel_signature *type)
{
    t->frames.count = 0;
    t->carriers.count = 0;
    t->top = t->operands.items;
    t->live = true;
    push_frame(t, WASM_BLOCK, type);
}

/* The types of blocks that take nothing and yield one value at most, by that value's type. */
#define YIELDS(type) [type] = {.results = (const keel_type[]){type}, .result_count = 1}
static const keel_signature short_types[KEEL_TYPE_COUNT] = {
    YIELDS(KEEL_I32), YIELDS(KEEL_I64),     YIELDS(KEEL_F32),
    YIELDS(KEEL_F64), YIELDS(WASM_FUNCREF), YIELDS(WASM_EXTERNREF),
};

KEEL_INLINE const keel_signature *read_block_type(wasm_translator *t)
{
    const uint8_t code = wasm_peek(&t->in);
    if (code == WASM_EMPTY_BLOCK) {
        t->in.at++;
        return &short_types[KEEL_VOID];
    }
    if (code > WASM_EMPTY_BLOCK && code < 0x80)
        return &short_types[wasm_read_value_type(&t->in)];
    const int64_t index = wasm_read_signed(&t->in, 33);
    if (index < 0)
        wasm_reject(&t->in, KEEL_MALFORMED, "malformed block type");
    if (index >= t->module->types.count)
        wasm_invalid(t, "unknown type %u", (uint32_t)index);
    return &t->module->types.items[index].signature;
}

void wasm_translate_block(wasm_translator *t, wasm_opcode opcode)
{
    const keel_signature *type = read_block_type(t);
    const keel_value test = opcode == WASM_IF ? wasm_pop(t, KEEL_I32) : KEEL_NO_VALUE;
    const uint32_t count = type->param_count;
    const keel_value *params = pop_values(t, type->params, count);

    /* The second arm of an `if` finds its parameters below the floor. */
    if (opcode == WASM_IF && count)
        wasm_push_list(t, params, count);
    wasm_frame *frame = push_frame(t, opcode, type);

    if (t->live && opcode == WASM_LOOP) {
        send(t, params, count);
        receive(t, label_of(t, frame), type->params, count);
        return;
    }
    if (t->live && opcode == WASM_IF) {
        frame->otherwise = keel_block_new(t->fn);
        keel_jump_unless(t->fn, test, frame->otherwise);
    }
    if (count)
        wasm_push_list(t, params, count);
}

static const keel_value *pop_results(wasm_translator *t, const wasm_frame *frame)
{
    const keel_value *results = pop_values(t, frame->type->results, frame->type->result_count);
    if (t->top != t->floor)
        wasm_invalid(t, "type mismatch: %td values too many at the end of a block",
                     t->top - t->floor);
    return results;
}

static void start_otherwise(wasm_translator *t, const wasm_frame *frame)
{
    t->live = frame->entered_live;
    if (t->live)
        keel_block_start(t->fn, frame->otherwise);
}

void wasm_translate_else(wasm_translator *t)
{
    wasm_frame *frame = innermost(t);
    if (frame->opcode != WASM_IF)
        wasm_reject(&t->in, KEEL_MALFORMED, "`else` without `if`");
    const keel_value *results = pop_results(t, frame);
    if (t->live) {
        send(t, results, frame->type->result_count);
        keel_jump(t->fn, label_of(t, frame));
    }
    start_otherwise(t, frame);
    frame->opcode = WASM_ELSE;
    frame->has_left = false;
    t->floor = frame->floor -= frame->type->param_count;
}

void wasm_translate_end(wasm_translator *t)
{
    wasm_frame *frame = innermost(t);
    const keel_signature *type = frame->type;
    const uint32_t count = type->result_count;
    if (frame->opcode == WASM_IF && (count || type->param_count))
        wasm_translate_else(t);
    const keel_value *results = pop_results(t, frame);
    if (frame->opcode == WASM_IF)
        start_otherwise(t, frame);

    if (frame->has_label && frame->opcode != WASM_LOOP) {
        if (t->live)
            send(t, results, count);
        receive(t, frame->label, type->results, count);
    } else if (count) {
        wasm_push_list(t, results, count);
    }

    if (--t->frames.count > 0)
        t->floor = innermost(t)->floor;
    else if (t->live)
        keel_ret(t->fn, t->floor, count);
}

/* ---- Branches ---- */

/* What follows cannot be reached. */
static void leave(wasm_translator *t)
{
    innermost(t)->has_left = true;
    t->top = t->floor;
    t->live = false;
}

KEEL_INLINE wasm_frame *read_label(wasm_translator *t)
{
    return innermost(t) - wasm_read_index(t, t->frames.count, "label");
}

static const keel_value *pop_label_values(wasm_translator *t, const wasm_frame *frame)
{
    const keel_signature *type = frame->type;
    return pop_values(t, frame->opcode == WASM_LOOP ? type->params : type->results,
                      label_arity(frame));
}

static void branch(wasm_translator *t, wasm_frame *frame)
{
    const keel_value *values = pop_label_values(t, frame);
    if (t->live && frame == t->frames.items) {
        keel_ret(t->fn, values, label_arity(frame));
    } else if (t->live) {
        send(t, values, label_arity(frame));
        keel_jump(t->fn, label_of(t, frame));
    }
    leave(t);
}

void wasm_translate_br(wasm_translator *t)
{
    branch(t, read_label(t));
}

void wasm_translate_return(wasm_translator *t)
{
    branch(t, t->frames.items);
}

/* Sends the label's values, which stay on the stack too. */
static void offer(wasm_translator *t, const wasm_frame *frame)
{
    const keel_value *values = pop_label_values(t, frame);
    wasm_push_list(t, values, label_arity(frame));
    if (t->live)
        send(t, values, label_arity(frame));
}

void wasm_translate_br_if(wasm_translator *t)
{
    wasm_frame *frame = read_label(t);
    const keel_value test = wasm_pop(t, KEEL_I32);
    if (KEEL_UNLIKELY(frame->has_label_values))
        offer(t, frame);
    if (t->live)
        keel_jump_if(t->fn, test, label_of(t, frame));
}

void wasm_translate_br_if_on(wasm_translator *t, keel_cond cond, keel_value a, keel_value b)
{
    t->instruction = t->in.at++;
    wasm_frame *frame = read_label(t);
    if (KEEL_UNLIKELY(frame->has_label_values))
        offer(t, frame);
    if (t->live && b.handle)
        keel_branch(t->fn, cond, a, b, label_of(t, frame));
    else if (t->live)
        keel_jump_unless(t->fn, a, label_of(t, frame));
}

void wasm_translate_br_table(wasm_translator *t)
{
    const uint32_t count = wasm_read_count(&t->in);
    WASM_RESERVE(&t->in, t->targets, count + 1);
    const keel_value index = wasm_pop(t, KEEL_I32);
    keel_value *const top = t->top;
    uint32_t arity = 0;
    for (uint32_t i = 0; i <= count; i++) {
        wasm_frame *frame = read_label(t);
        if (i > 0 && label_arity(frame) != arity)
            wasm_invalid(t, "type mismatch: labels take %u and %u values", arity,
                         label_arity(frame));
        arity = label_arity(frame);
        t->top = top;
        pop_label_values(t, frame);
        if (t->live)
            t->targets.items[i] = label_of(t, frame);
    }
    if (t->live) {
        send(t, t->list, arity);
        keel_switch(t->fn, index, t->targets.items, count, t->targets.items[count]);
    }
    leave(t);
}

void wasm_translate_unreachable(wasm_translator *t)
{
    if (t->live)
        keel_trap(t->fn, KEEL_TRAP_UNREACHABLE);
    leave(t);
}
