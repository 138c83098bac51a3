/* Turns a script's bytes into types, constants and handles. */
#include "script.h"

#include <keel/ir_roots.h>

enum {
    RARE = 0xfe, /* and above: the bytes that ask for something wrong */
    MOST_STEPS = 100,
};

static uint8_t next_byte(script *s)
{
    return s->next < s->end ? *s->next++ : 0;
}

uint32_t pick(script *s, uint32_t count)
{
    return next_byte(s) % count;
}

uint64_t pick_bits(script *s)
{
    const uint8_t how = next_byte(s);
    const uint64_t small = (uint64_t)(int8_t)next_byte(s);
    return how < 128 ? small : (small << how % 64) - (how >= 192);
}

uint32_t pick_loosely(script *s, uint32_t count)
{
    const uint8_t byte = next_byte(s);
    return byte < RARE ? byte % count : next_byte(s);
}

keel_type pick_type(script *s, uint32_t types)
{
    const uint32_t count = keel_count_bits(types);
    uint32_t index = pick_loosely(s, count);
    if (index >= count)
        return (keel_type)(index - count);
    for (; index > 0; index--)
        types &= types - 1;
    return (keel_type)keel_lowest_bit(types);
}

/* Near the real one, in its low half or in its high half. */
static uint64_t forge(script *s, uint64_t handle)
{
    s->is_forged = true;
    const uint32_t shift = pick(s, 64);
    return handle + ((uint64_t)(int8_t)next_byte(s) << shift);
}

static keel_value wrong_value(script *s)
{
    const uint32_t how = pick(s, 4);
    const keel_value any = s->value_count ? s->values[pick(s, s->value_count)] : s->stale;
    if (how == 0)
        return KEEL_NO_VALUE;
    return how == 1 ? s->stale : how == 2 ? any : (keel_value){forge(s, any.handle)};
}

keel_value pick_value(script *s, keel_type type)
{
    const uint8_t byte = next_byte(s);
    if (byte >= RARE)
        return wrong_value(s);
    for (uint32_t i = 0; byte < 200 && i < s->value_count; i++) {
        const keel_value value = s->values[(byte + i) % s->value_count];
        if (keel_type_of(value) == type)
            return value;
    }
    return keel_const(s->fn, type, pick_bits(s));
}

void keep_value(script *s, keel_value value)
{
    s->values[s->value_count < KEPT ? s->value_count++ : pick(s, KEPT)] = value;
}

keel_var pick_variable(script *s)
{
    const uint32_t index = pick_loosely(s, s->variable_count + 2);
    if (index < s->variable_count)
        return s->variables[index];
    if (index == s->variable_count && index < KEPT) {
        const keel_type type = pick_type(s, keel_ops[KEEL_OP_COPY].types);
        return s->variables[s->variable_count++] = keel_var_new(s->fn, type);
    }
    if (index > s->variable_count + 1)
        return (keel_var){forge(s, s->variables[index % KEPT].handle)};
    s->uses_pins = true;
    return keel_pin(s->fn, pick_loosely(s, SCRIPT_PINS));
}

keel_slot pick_slot(script *s)
{
    const uint32_t index = pick_loosely(s, s->slot_count + 1);
    if (index > s->slot_count)
        return (keel_slot){(uint32_t)forge(s, s->slots[index % KEPT].handle)};
    if (index < s->slot_count || index == KEPT)
        return s->slots[index % KEPT];
    const uint32_t size = (uint32_t)pick_bits(s);
    return s->slots[s->slot_count++] =
               pick(s, 2) ? keel_ref_slot_new(s->fn, size % 70)
                          : keel_slot_new(s->fn, size, 1U << pick_loosely(s, 5) % 32);
}

static void count_step(script *s)
{
    keel_fn *fn = s->fn;
    const keel_mem steps = {.base = keel_ptr(fn, (uintptr_t)&s->arena->steps),
                            .flags = KEEL_MEM_VOLATILE};
    const keel_value taken = keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I32, &steps);
    keel_trap_if(fn, keel_compare(fn, KEEL_UGT, taken, keel_i32(fn, MOST_STEPS)), KEEL_TRAP_USER);
    keel_store_mem(fn, KEEL_OP_STORE, &steps, keel_add(fn, taken, keel_i32(fn, 1)));
}

keel_block pick_target(script *s)
{
    const uint32_t index = pick_loosely(s, s->block_count + 1);
    if (index > s->block_count)
        return (keel_block){(uint32_t)forge(s, s->blocks[index % KEPT].handle)};
    if (index == s->block_count && index < KEPT) {
        s->is_started[index] = false;
        return s->blocks[s->block_count++] =
                   pick(s, 4) ? keel_block_new(s->fn) : keel_cold_block_new(s->fn);
    }
    if (s->is_started[index % KEPT] && !s->is_unsafe)
        count_step(s);
    return s->blocks[index % KEPT];
}

const function *pick_callee(script *s, keel_value args[MAX_ARITY])
{
    const function *callee = &s->functions[pick(s, s->function_count)];
    if (!s->is_unsafe)
        count_step(s);
    for (uint32_t i = 0; i < callee->held.param_count; i++)
        args[i] = pick_value(s, callee->held.params[i]);
    return callee;
}
