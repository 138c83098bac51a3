/* The translator, which validates a function and builds its IR in the same pass.
 *
 * The operand stack holds keel_values, and a value carries its type, so validation keeps no stack
 * of its own. Code that cannot run is validated with placeholders, and builds nothing. */
#ifndef WASM_TRANSLATE_H
#define WASM_TRANSLATE_H

#include "extent.h"
#include "opcodes.h"

#include <keel/ir.h>

/* A block, a loop, an arm of an `if`, or the function itself. */
typedef struct wasm_frame {
    const keel_signature *type;
    keel_value *floor;    /* the operands below it belong to outer frames */
    keel_block label;     /* where a branch to this frame goes, once there is one */
    keel_block otherwise; /* where an `if` goes when its test fails */
    wasm_opcode opcode;
    bool has_label;
    bool has_label_values;
    bool entered_live;
    bool has_left; /* past an unconditional branch, where the stack gives any type asked for */
} wasm_frame;

/* The variables that take the value at one position across a branch: see control.c. */
typedef struct wasm_carriers {
    keel_var vars[KEEL_TYPE_COUNT];
    uint8_t made; /* a bit for each type */
} wasm_carriers;

/* One serves a whole module, so that its arrays are allocated once. */
typedef struct wasm_translator {
    wasm_reader in;
    keel_value *top; /* one past the last operand */
    keel_value *floor;
    keel_value *limit;
    keel_fn *fn;
    bool live; /* the current instruction can be reached */
    const uint8_t *instruction;
    wasm_reader expression; /* the function's instructions, from the first */
    keel_var pins[WASM_PIN_COUNT];
    KEEL_ARRAY(keel_var) locals;
    KEEL_ARRAY(wasm_frame) frames;
    KEEL_ARRAY(wasm_carriers) carriers;
    KEEL_ARRAY(keel_block) targets;
    KEEL_ARRAY(keel_value) operands;

    const wasm_store *store;
    const wasm_module *module;
    KEEL_ARRAY(keel_sig) sigs; /* by type index */
    keel_symbol helpers[WASM_HELPER_COUNT];
    uint32_t mem_flags;    /* of every access to the memory; 0 if there is none */
    bool shares_functions; /* a table may hold functions of another instance */
    uint64_t budget;       /* see wasm_spend */
    keel_value list[WASM_MAX_ARITY];
} wasm_translator;

/* ---- translate.c ---- */

/* Builds the body of a function that `fn` has begun. */
void wasm_translate(wasm_translator *t, const wasm_entity *function, wasm_escape *escape);

/* ---- operands.c ---- */

KEEL_COLD _Noreturn void wasm_invalid(const wasm_translator *t, const char *format, ...)
    KEEL_PRINTF(2, 3);
KEEL_COLD _Noreturn void wasm_overfull(const wasm_translator *t);
KEEL_COLD _Noreturn void wasm_overspent(const wasm_translator *t);
KEEL_COLD keel_value wasm_pop_unusual(wasm_translator *t, keel_type type);

/* A value of any type. Its type is KEEL_VOID if the stack of a frame that has left is empty. */
keel_value wasm_pop_any(wasm_translator *t);

/* Pops values into the translator's `list`, and returns that. */
const keel_value *wasm_pop_list(wasm_translator *t, const keel_type *types, uint32_t count);
void wasm_push_list(wasm_translator *t, const keel_value *values, uint32_t count);

/* Pushes placeholders, and returns where they are, for a caller that has the values. */
keel_value *wasm_push_types(wasm_translator *t, const keel_type *types, uint32_t count);

/* Has a type, as keel_type_of reads it, and no more. The builder never sees one. */
KEEL_INLINE keel_value wasm_placeholder(keel_type type)
{
    return (keel_value){type};
}

KEEL_INLINE keel_value wasm_pop(wasm_translator *t, keel_type type)
{
    if (KEEL_LIKELY(t->top != t->floor && keel_type_of(t->top[-1]) == type))
        return *--t->top;
    return wasm_pop_unusual(t, type);
}

KEEL_INLINE void wasm_push(wasm_translator *t, keel_value value)
{
    if (KEEL_UNLIKELY(t->top == t->limit))
        wasm_overfull(t);
    *t->top++ = value;
}

/* Pushes `value`, which is evaluated only in live code. */
#define WASM_YIELD(t, type, value) \
    wasm_push(t, KEEL_LIKELY((t)->live) ? (value) : wasm_placeholder(type))

/* A few bytes can declare a million locals or move a thousand values. Charging those to a budget
 * that grows with the module keeps time and memory linear. */
KEEL_INLINE void wasm_spend(wasm_translator *t, uint32_t values)
{
    if (KEEL_UNLIKELY(values > t->budget))
        wasm_overspent(t);
    t->budget -= values;
}

/* Reads an index into `count` things. */
KEEL_INLINE uint32_t wasm_read_index(wasm_translator *t, uint32_t count, const char *what)
{
    const uint32_t index = wasm_read_u32(&t->in);
    if (KEEL_UNLIKELY(index >= count))
        wasm_invalid(t, "unknown %s %u", what, index);
    return index;
}

KEEL_INLINE const wasm_entity *wasm_read_entity(wasm_translator *t, wasm_kind kind)
{
    const uint32_t count = t->module->entities[kind].count;
    return wasm_entity_at(t->module, kind, wasm_read_index(t, count, wasm_kind_names[kind]));
}

KEEL_INLINE const wasm_entity *wasm_need_memory(const wasm_translator *t)
{
    if (KEEL_UNLIKELY(t->module->entities[WASM_MEMORY].count == 0))
        wasm_invalid(t, "unknown memory 0");
    return wasm_entity_at(t->module, WASM_MEMORY, 0);
}

/* ---- control.c: each reads the immediates of its instruction, as do those of state.c ---- */

void wasm_enter_function(wasm_translator *t, const keel_signature *type);
void wasm_translate_block(wasm_translator *t, wasm_opcode opcode);
void wasm_translate_else(wasm_translator *t);
void wasm_translate_end(wasm_translator *t);
void wasm_translate_br(wasm_translator *t);
void wasm_translate_br_if(wasm_translator *t);

/* The br_if that comes next, on `a cond b`, or on `a` being zero if there is no `b`. */
void wasm_translate_br_if_on(wasm_translator *t, keel_cond cond, keel_value a, keel_value b);

void wasm_translate_br_table(wasm_translator *t);
void wasm_translate_return(wasm_translator *t);
void wasm_translate_unreachable(wasm_translator *t);

/* ---- state.c ---- */

/* Traps unless the `end` bytes from the i32 `index` on are inside the memory. Returns the index as
 * wide as a word, so that the access need not keep it in two forms. */
keel_value wasm_check_bounds(wasm_translator *t, keel_value index, uint64_t end);

void wasm_translate_call(wasm_translator *t);
void wasm_translate_call_indirect(wasm_translator *t);
void wasm_translate_ref_func(wasm_translator *t);
void wasm_translate_global_get(wasm_translator *t);
void wasm_translate_global_set(wasm_translator *t);
void wasm_translate_table_get(wasm_translator *t);
void wasm_translate_table_set(wasm_translator *t);
void wasm_translate_memory_size(wasm_translator *t);
void wasm_translate_memory_grow(wasm_translator *t);
void wasm_translate_bulk(wasm_translator *t, uint32_t opcode);

#endif
