/* The operand stack's slow paths, and the translator's errors. */
#include "translate.h"

void wasm_invalid(const wasm_translator *t, const char *format, ...)
{
    wasm_skim_expression(t->expression);
    wasm_reader place = t->in;
    place.at = t->instruction;
    va_list arguments;
    va_start(arguments, format);
    wasm_vreject(&place, KEEL_INVALID, format, arguments);
}

void wasm_overfull(const wasm_translator *t)
{
    wasm_reject(&t->in, KEEL_LIMIT, "more than %td operands on the stack",
                t->limit - t->operands.items);
}

void wasm_overspent(const wasm_translator *t)
{
    wasm_reject(&t->in, KEEL_LIMIT,
                "too many locals, arguments and block values for a module of this size");
}

static keel_value pop(wasm_translator *t, const char *expected)
{
    if (t->top != t->floor)
        return *--t->top;
    if (!t->frames.items[t->frames.count - 1].has_left)
        wasm_invalid(t, "type mismatch: expected %s, but the stack is empty", expected);
    return wasm_placeholder(KEEL_VOID);
}

keel_value wasm_pop_any(wasm_translator *t)
{
    return pop(t, "a value");
}

keel_value wasm_pop_unusual(wasm_translator *t, keel_type type)
{
    const keel_type found = keel_type_of(pop(t, wasm_type_name(type)));
    if (found != KEEL_VOID)
        wasm_invalid(t, "type mismatch: expected %s, found %s", wasm_type_name(type),
                     wasm_type_name(found));
    return wasm_placeholder(type);
}

const keel_value *wasm_pop_list(wasm_translator *t, const keel_type *types, uint32_t count)
{
    wasm_spend(t, count);
    for (uint32_t i = count; i-- > 0;)
        t->list[i] = wasm_pop(t, types[i]);
    return t->list;
}

void wasm_push_list(wasm_translator *t, const keel_value *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        wasm_push(t, values[i]);
}

keel_value *wasm_push_types(wasm_translator *t, const keel_type *types, uint32_t count)
{
    wasm_spend(t, count);
    for (uint32_t i = 0; i < count; i++)
        wasm_push(t, wasm_placeholder(types[i]));
    return t->top - count;
}
