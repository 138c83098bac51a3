/* The translator's main loop, with the instructions that most code is made of: locals, constants,
 * arithmetic, loads and stores.
 *
 * Each of those returns the next opcode, which it reads before it calls the builder. Half of all
 * opcodes are mispredicted, and one that is already loaded is found out sooner. */
#include "translate.h"

/* A bit each, so that the tests on them stay tests, and are not made into a jump table. */
typedef enum __attribute__((packed)) form {
    FORM_LOAD = 1 << 0,
    FORM_STORE = 1 << 1,
    FORM_BINARY = 1 << 2,
    FORM_UNARY = 1 << 3,
    FORM_COMPARE = 1 << 4,
    FORM_SET = 1 << 5,
    FORM_OPEN = 1 << 6,
} form;

typedef struct operation {
    form form;
    union {
        keel_op op;
        keel_cond cond;
    };
    keel_type type;
    uint8_t size_log2; /* of a load or a store */
} operation;

#define ROW(opcode, F, ...) [opcode] = {.form = FORM_##F, __VA_ARGS__},
#define UNARY(opcode, name, T) ROW(opcode, UNARY, .op = KEEL_OP_##name, .type = KEEL_##T)
#define BINARY(opcode, name, T) ROW(opcode, BINARY, .op = KEEL_OP_##name, .type = KEEL_##T)
#define COMPARE(opcode, name, T) ROW(opcode, COMPARE, .cond = KEEL_##name, .type = KEEL_##T)
#define LOAD(opcode, name, T, size) \
    ROW(opcode, LOAD, .op = KEEL_OP_##name, .type = KEEL_##T, .size_log2 = (size))
#define STORE(opcode, name, T, size) \
    ROW(opcode, STORE, .op = KEEL_OP_##name, .type = KEEL_##T, .size_log2 = (size))

/* clang-format off */
static const operation operations[UINT8_MAX + 1] = {
    WASM_LOADS(LOAD) WASM_STORES(STORE) WASM_COMPARES(COMPARE)
    WASM_BINARIES(BINARY) WASM_UNARIES(UNARY)
    ROW(WASM_LOCAL_SET, SET) ROW(WASM_LOCAL_TEE, SET)
    ROW(WASM_BLOCK, OPEN) ROW(WASM_LOOP, OPEN) ROW(WASM_IF, OPEN)
};
static const operation saturating[] = {WASM_SATURATING(UNARY)};
/* clang-format on */

/* ---- Locals and constants ---- */

KEEL_INLINE keel_var read_local(wasm_translator *t)
{
    return t->locals.items[wasm_read_index(t, t->locals.count, "local")];
}

/* Reading a variable builds nothing, so it serves in dead code too. */
KEEL_INLINE uint8_t get_local(wasm_translator *t)
{
    const keel_var local = read_local(t);
    const uint8_t next = wasm_look_ahead(&t->in);
    wasm_push(t, keel_get(t->fn, local));
    return next;
}

KEEL_INLINE uint8_t set_local(wasm_translator *t, bool keeps_value)
{
    const keel_var local = read_local(t);
    const uint8_t next = wasm_look_ahead(&t->in);
    const keel_value value = wasm_pop(t, keel_type_of(keel_get(t->fn, local)));
    if (KEEL_LIKELY(t->live))
        keel_set(t->fn, local, value);
    wasm_push(t, keel_get(t->fn, local));
    t->top -= !keeps_value;
    return next;
}

KEEL_INLINE void push_constant(wasm_translator *t, keel_type type, uint64_t bits)
{
    WASM_YIELD(t, type, keel_const(t->fn, type, bits));
}

KEEL_INLINE uint8_t push_integer(wasm_translator *t, keel_type type, uint32_t bits)
{
    const uint64_t value = (uint64_t)wasm_read_signed(&t->in, bits);
    const uint8_t next = wasm_look_ahead(&t->in);
    push_constant(t, type, value);
    return next;
}

/* ---- Arithmetic ---- */

KEEL_INLINE void translate_unary(wasm_translator *t, operation unary)
{
    const keel_value a = wasm_pop(t, unary.type);
    WASM_YIELD(t, keel_ops[unary.op].results[unary.type], keel_unary(t->fn, unary.op, a));
}

KEEL_INLINE uint8_t translate_binary(wasm_translator *t, operation binary)
{
    const uint8_t next = wasm_look_ahead(&t->in);
    const keel_value b = wasm_pop(t, binary.type);
    const keel_value a = wasm_pop(t, binary.type);
    WASM_YIELD(t, binary.type, keel_binary(t->fn, binary.op, a, b));
    return next;
}

/* Most tests lead straight to a br_if, and then need no value. */
KEEL_INLINE void translate_compare(wasm_translator *t, operation compare)
{
    const keel_value b = wasm_pop(t, compare.type);
    const keel_value a = wasm_pop(t, compare.type);
    if (wasm_look_ahead(&t->in) == WASM_BR_IF)
        wasm_translate_br_if_on(t, compare.cond, a, b);
    else
        WASM_YIELD(t, KEEL_I32, keel_compare(t->fn, compare.cond, a, b));
}

KEEL_INLINE void push_is_zero(wasm_translator *t, keel_value a)
{
    if (wasm_look_ahead(&t->in) == WASM_BR_IF)
        wasm_translate_br_if_on(t, KEEL_EQ, a, KEEL_NO_VALUE);
    else
        WASM_YIELD(t, KEEL_I32,
                   keel_compare(t->fn, KEEL_EQ, a, keel_const(t->fn, keel_type_of(a), 0)));
}

static void translate_is_null(wasm_translator *t)
{
    const keel_value reference = wasm_pop_any(t);
    const keel_type type = keel_type_of(reference);
    if (type != KEEL_VOID && !wasm_is_ref(type))
        wasm_invalid(t, "type mismatch: expected a reference, found %s", wasm_type_name(type));
    push_is_zero(t, reference);
}

/* With KEEL_VOID the operands give the type, which must be a number. */
static void translate_select(wasm_translator *t, keel_type type)
{
    const keel_value test = wasm_pop(t, KEEL_I32);
    const keel_value b = type == KEEL_VOID ? wasm_pop_any(t) : wasm_pop(t, type);
    const keel_value a =
        keel_type_of(b) == KEEL_VOID ? wasm_pop_any(t) : wasm_pop(t, keel_type_of(b));
    if (type == KEEL_VOID && wasm_is_ref(keel_type_of(a)))
        wasm_invalid(t, "type mismatch: select needs its type written for references");
    WASM_YIELD(t, keel_type_of(a), keel_select(t->fn, test, a, b));
}

static keel_type read_select_type(wasm_translator *t)
{
    if (wasm_read_u32(&t->in) != 1)
        wasm_invalid(t, "invalid result arity");
    return wasm_read_value_type(&t->in);
}

static void translate_prefixed(wasm_translator *t)
{
    const uint32_t opcode = wasm_read_u32(&t->in);
    if (opcode < KEEL_COUNT(saturating))
        translate_unary(t, saturating[opcode]);
    else
        wasm_translate_bulk(t, opcode);
}

/* ---- Loads and stores ---- */

/* Reads the immediates and pops the address. */
KEEL_INLINE uint8_t pop_address(wasm_translator *t, operation access, keel_mem *mem)
{
    const uint32_t alignment = wasm_read_u32(&t->in);
    const uint32_t offset = wasm_read_u32(&t->in);
    const uint8_t next = wasm_look_ahead(&t->in);
    if (KEEL_UNLIKELY(!t->mem_flags))
        wasm_need_memory(t);
    if (KEEL_UNLIKELY(alignment > access.size_log2))
        wasm_invalid(t, "alignment must not be larger than natural");
    mem->index = wasm_pop(t, KEEL_I32);
    if (KEEL_UNLIKELY(!(t->mem_flags & KEEL_MEM_MAY_TRAP)) && t->live)
        mem->index = wasm_check_bounds(t, mem->index, offset + KEEL_BIT(access.size_log2));
    mem->base = keel_get(t->fn, t->pins[WASM_PIN_MEMORY]);
    mem->offset = offset;
    mem->shift = 0;
    mem->flags = t->mem_flags;
    return next;
}

KEEL_INLINE uint8_t translate_load(wasm_translator *t, operation load)
{
    keel_mem mem;
    const uint8_t next = pop_address(t, load, &mem);
    WASM_YIELD(t, load.type, keel_load_mem(t->fn, load.op, load.type, &mem));
    return next;
}

KEEL_INLINE uint8_t translate_store(wasm_translator *t, operation store)
{
    const keel_value value = wasm_pop(t, store.type);
    keel_mem mem;
    const uint8_t next = pop_address(t, store, &mem);
    if (KEEL_LIKELY(t->live))
        keel_store_mem(t->fn, store.op, &mem, value);
    return next;
}

/* ---- Functions ---- */

static void translate_other(wasm_translator *t, uint8_t opcode)
{
    wasm_reader *in = &t->in;
    /* clang-format off */
    switch (opcode) {
    case WASM_I64_CONST:     push_integer(t, KEEL_I64, 64); break;
    case WASM_F32_CONST:     push_constant(t, KEEL_F32, wasm_read_fixed(in, 4)); break;
    case WASM_F64_CONST:     push_constant(t, KEEL_F64, wasm_read_fixed(in, 8)); break;
    case WASM_REF_NULL:      push_constant(t, wasm_read_ref_type(in), 0); break;
    WASM_CASES(WASM_UNARIES) translate_unary(t, operations[opcode]); break;
    case WASM_I32_EQZ:       push_is_zero(t, wasm_pop(t, KEEL_I32)); break;
    case WASM_I64_EQZ:       push_is_zero(t, wasm_pop(t, KEEL_I64)); break;
    case WASM_REF_IS_NULL:   translate_is_null(t); break;
    case WASM_SELECT:        translate_select(t, KEEL_VOID); break;
    case WASM_SELECT_TYPED:  translate_select(t, read_select_type(t)); break;
    case WASM_DROP:          wasm_pop_any(t); break;
    case WASM_NOP:           break;
    case WASM_PREFIX:        translate_prefixed(t); break;

    case WASM_CALL:          wasm_translate_call(t); break;
    case WASM_CALL_INDIRECT: wasm_translate_call_indirect(t); break;
    case WASM_REF_FUNC:      wasm_translate_ref_func(t); break;
    case WASM_GLOBAL_GET:    wasm_translate_global_get(t); break;
    case WASM_GLOBAL_SET:    wasm_translate_global_set(t); break;
    case WASM_TABLE_GET:     wasm_translate_table_get(t); break;
    case WASM_TABLE_SET:     wasm_translate_table_set(t); break;
    case WASM_MEMORY_SIZE:   wasm_translate_memory_size(t); break;
    case WASM_MEMORY_GROW:   wasm_translate_memory_grow(t); break;

    case WASM_ELSE:          wasm_translate_else(t); break;
    case WASM_BR:            wasm_translate_br(t); break;
    case WASM_BR_IF:         wasm_translate_br_if(t); break;
    case WASM_BR_TABLE:      wasm_translate_br_table(t); break;
    case WASM_RETURN:        wasm_translate_return(t); break;
    case WASM_UNREACHABLE:   wasm_translate_unreachable(t); break;
    /* clang-format on */
    default:
        in->at = t->instruction;
        wasm_read_byte(in);
        wasm_reject_opcode(*in);
    }
}

/* The commonest are tested for in turn, which is predicted better than one jump through a table. */
static void translate_instructions(wasm_translator *t)
{
    for (uint8_t opcode = wasm_look_ahead(&t->in);;) {
        const operation *known = &operations[opcode];
        t->instruction = t->in.at++;
        if (opcode == WASM_LOCAL_GET) {
            opcode = get_local(t);
        } else if (opcode == WASM_I32_CONST) {
            opcode = push_integer(t, KEEL_I32, 32);
        } else if (known->form & FORM_BINARY) {
            opcode = translate_binary(t, *known);
        } else if (known->form & FORM_SET) {
            opcode = set_local(t, opcode == WASM_LOCAL_TEE);
        } else if (known->form & FORM_LOAD) {
            opcode = translate_load(t, *known);
        } else if (known->form & FORM_STORE) {
            opcode = translate_store(t, *known);
        } else {
            if (known->form & FORM_OPEN)
                wasm_translate_block(t, opcode);
            else if (opcode == WASM_END)
                wasm_translate_end(t);
            else if (known->form & FORM_COMPARE)
                translate_compare(t, *known);
            else
                translate_other(t, opcode);
            if (t->frames.count == 0)
                return;
            opcode = wasm_look_ahead(&t->in);
        }
    }
}

static void add_locals(wasm_translator *t, keel_type type, uint32_t count)
{
    wasm_spend(t, count);
    WASM_RESERVE(&t->in, t->locals, count);
    for (uint32_t i = 0; i < count; i++)
        t->locals.items[t->locals.count++] = keel_var_new(t->fn, type);
}

static void read_locals(wasm_translator *t)
{
    uint64_t total = t->locals.count;
    for (uint32_t groups = wasm_read_count(&t->in); groups > 0; groups--) {
        const uint32_t count = wasm_read_u32(&t->in);
        const keel_type type = wasm_read_value_type(&t->in);
        total += count;
        if (total <= WASM_MAX_LOCALS)
            add_locals(t, type, count);
    }
    if (total > WASM_MAX_LOCALS)
        wasm_reject(&t->in, total > UINT32_MAX ? KEEL_MALFORMED : KEEL_LIMIT,
                    "too many locals: the limit is %d", WASM_MAX_LOCALS);
}

void wasm_translate(wasm_translator *t, const wasm_entity *function, wasm_escape *escape)
{
    const keel_signature *type = &wasm_type_of(t->module, function)->signature;
    t->in = wasm_reader_of(function->body, escape);
    for (uint32_t pin = 0; pin < WASM_PIN_COUNT; pin++)
        t->pins[pin] = keel_pin(t->fn, pin);

    t->locals.count = 0;
    for (uint32_t i = 0; i < type->param_count; i++) {
        add_locals(t, type->params[i], 1);
        keel_set(t->fn, t->locals.items[i], keel_param(t->fn, i));
    }
    read_locals(t);

    t->expression = t->in;
    wasm_enter_function(t, type);
    translate_instructions(t);
    if (t->in.at != t->in.end)
        wasm_reject(&t->in, KEEL_MALFORMED, "bytes after the end of the function");
}
