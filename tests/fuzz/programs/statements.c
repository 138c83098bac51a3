/* Random statements that neither call nor jump: arithmetic, variables, memory and traps. */
#include "generator.h"

#include <keel/ir_atomics.h>

#define INTEGER_TYPES (KEEL_BIT(KEEL_I32) | KEEL_BIT(KEEL_I64) | KEEL_BIT(KEEL_PTR))

static bool takes_a_risk(generator *g)
{
    return g->program->plan->may_trap && one_in(g->rng, 10);
}

void place_result(generator *g, keel_value value)
{
    keel_type type = keel_type_of(value);
    uint32_t variables = g->variable_count[type];
    bool to_variable = variables > 0 && below(g->rng, 100) < g->variable_percent;
    if (to_variable) {
        keel_var variable = g->variables[type][below(g->rng, variables)];
        keel_value old = one_in(g->rng, 8) ? read_variable(g, variable) : KEEL_NO_VALUE;
        keel_set(g->fn, variable, value);
        if (old.handle)
            observe(g, old);
    }
    if (!to_variable || one_in(g->rng, 3))
        keep(g, value);
    if (one_in(g->rng, 4))
        observe(g, value);
}

/* ---- Arithmetic ---- */

/* An operation of one of the shapes, which has a bit for each, that takes this type. */
static keel_op pick_op(generator *g, keel_type type, uint64_t shapes)
{
    for (;;) {
        /* The first few are the common ones in real code. */
        keel_op op = (keel_op)below(g->rng, one_in(g->rng, 3) ? KEEL_OP_ROTL : KEEL_OP_FIRST_RAW);
        if (shapes & KEEL_BIT(keel_ops[op].shape) && keel_ops[op].types & KEEL_BIT(type))
            return op;
    }
}

static keel_value safe_divisor(generator *g, keel_type type)
{
    if (one_in(g->rng, 3)) {
        uint64_t bits = random_constant(g->rng, type);
        return constant(g, type, (uint32_t)bits + 1 <= 1 ? 10 : bits);
    }
    keel_value odd = with_constant(g, KEEL_OP_OR, operand(g, type), 1);
    return with_constant(g, KEEL_OP_AND, odd, ~UINT64_C(2));
}

static keel_value safe_to_convert(generator *g, keel_op op, keel_value value)
{
    keel_type type = keel_type_of(value);
    double limit = op == KEEL_OP_TO_S32 ? 0x1p31 : 0x1p32;
    if (op == KEEL_OP_TO_S64 || op == KEEL_OP_TO_U64)
        limit *= 0x1p32;
    keel_value size = unary(g, KEEL_OP_ABS, value);
    keel_value bound = float_constant(g, type, limit);
    keel_value fits = made(g, keel_compare(g->fn, KEEL_LT, size, bound));
    keel_value otherwise = float_constant(g, type, 1.5);
    bool is_signed = op == KEEL_OP_TO_S32 || op == KEEL_OP_TO_S64;
    return made(g, keel_select(g->fn, fits, is_signed ? value : size, otherwise));
}

static keel_value apply(generator *g, keel_op op, keel_value a)
{
    keel_type type = keel_type_of(a);
    if (op == KEEL_OP_BITCAST && type >= KEEL_PTR && g->program->plan->has_objects)
        return unary(g, KEEL_OP_COPY, a);
    if (op == KEEL_OP_BITCAST)
        return unary(g, op, observable(g, a));
    if (op >= KEEL_OP_TO_S32 && op <= KEEL_OP_TO_U64 && !takes_a_risk(g))
        return unary(g, op, safe_to_convert(g, op, a));
    if (keel_ops[op].shape == KEEL_SHAPE_UNARY)
        return unary(g, op, a);
    if (op >= KEEL_OP_SDIV && op <= KEEL_OP_UREM && !takes_a_risk(g))
        return binary(g, op, a, safe_divisor(g, type));

    keel_value b = one_in(g->rng, 16) ? a : operand(g, type);
    if (one_in(g->rng, 3)) {
        keel_value first = b;
        b = a;
        a = first;
    }
    return binary(g, op, a, op == KEEL_OP_COPYSIGN ? observable(g, b) : b);
}

static const uint64_t computing_shapes =
    KEEL_BIT(KEEL_SHAPE_UNARY) | KEEL_BIT(KEEL_SHAPE_BINARY) | KEEL_BIT(KEEL_SHAPE_COMMUTATIVE);

static keel_value compute(generator *g, keel_type type)
{
    keel_op op = pick_op(g, type, computing_shapes);
    return apply(g, op, operand(g, type));
}

void arithmetic(generator *g)
{
    place_result(g, compute(g, pick_type(g, ANY_TYPE)));
}

/* Many values that are all live at once, around whatever comes between. */
void burst(generator *g)
{
    keel_value values[40];
    uint32_t count = 2 + below(g->rng, g->pressure);
    if (count > KEEL_COUNT(values))
        count = KEEL_COUNT(values);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = compute(g, pick_type(g, ANY_TYPE));
        keep(g, values[i]);
    }
    statement *const between[] = {function_call, host_call, arithmetic, selection,
                                  store,         atomic,    safepoint,  guard};
    ONE_OF(g->rng, between)(g);
    while (count > 0) {
        uint32_t i = below(g->rng, count);
        observe(g, values[i]);
        values[i] = values[--count];
    }
}

/* What a compiled tier may turn into one instruction, or into an address. */
void scaled_sum(generator *g)
{
    keel_type type = pick_type(g, INTEGER_TYPES);
    keel_value base = operand(g, type);
    keel_value index = operand(g, type);
    keel_value scaled = with_constant(g, KEEL_OP_SHL, index, below(g->rng, 5));
    if (one_in(g->rng, 4))
        place_result(g, scaled);
    disturb(g);
    bool scaled_first = one_in(g->rng, 2);
    place_result(
        g, binary(g, KEEL_OP_ADD, scaled_first ? scaled : base, scaled_first ? base : scaled));
}

/* ---- Tests ---- */

comparison random_comparison(generator *g)
{
    comparison c = {.cond = (keel_cond)below(g->rng, KEEL_COND_END)};
    keel_type type = pick_type(g, keel_conds[c.cond].types);
    if (is_object_type(g, type) && c.cond != KEEL_EQ)
        c.cond = KEEL_NE;
    c.a = operand(g, type);
    if (one_in(g->rng, 8))
        c.b = one_in(g->rng, 4) ? c.a : constant(g, type, 0);
    else
        c.b = operand(g, type);
    return c;
}

static keel_value compare(generator *g)
{
    comparison c = random_comparison(g);
    keel_value result = made(g, keel_compare(g->fn, c.cond, c.a, c.b));
    while (one_in(g->rng, 6)) {
        disturb(g);
        keel_value zero = constant(g, KEEL_I32, 0);
        result = made(g, keel_compare(g->fn, one_in(g->rng, 2) ? KEEL_EQ : KEEL_NE, result, zero));
    }
    return result;
}

keel_value random_test(generator *g)
{
    uint32_t kind = below(g->rng, 8);
    if (kind == 0)
        return operand(g, pick_type(g, INTEGER_TYPES | KEEL_BIT(KEEL_REF)));
    keel_value test;
    if (kind == 1) {
        keel_value bits = operand(g, pick_type(g, INTEGER_TYPES));
        test = with_constant(g, KEEL_OP_AND, bits, KEEL_BIT(below(g->rng, 32)));
    } else {
        test = compare(g);
    }
    /* The test may be a value too, and what it compared may change before it is used. */
    if (one_in(g->rng, 4))
        place_result(g, test);
    disturb(g);
    return test;
}

void comparison_value(generator *g)
{
    place_result(g, compare(g));
}

void selection(generator *g)
{
    keel_value test = random_test(g);
    keel_type type = pick_type(g, ANY_TYPE);
    keel_value then = operand(g, type);
    keel_value otherwise = operand(g, type);
    place_result(g, made(g, keel_select(g->fn, test, then, otherwise)));
}

void conditional_trap(generator *g)
{
    keel_value test;
    if (takes_a_risk(g)) {
        test = random_test(g);
    } else {
        keel_value unlikely = constant(g, KEEL_I64, random_bits(g->rng));
        test = made(g, keel_compare(g->fn, KEEL_EQ, operand(g, KEEL_I64), unlikely));
    }
    keel_trap_if(g->fn, test, KEEL_TRAP_USER + below(g->rng, 4));
}

/* ---- Variables ---- */

/* False if the function has none of that type. */
static bool pick_variable(generator *g, keel_type type, keel_var *variable)
{
    if (!g->variable_count[type])
        return false;
    *variable = g->variables[type][below(g->rng, g->variable_count[type])];
    return true;
}

/* The value stays visible, whatever is later put in the variable. */
void variable_read(generator *g)
{
    keel_var variable;
    if (pick_variable(g, pick_type(g, ANY_TYPE), &variable))
        keep(g, read_variable(g, variable));
}

void variable_write(generator *g)
{
    keel_type type = pick_type(g, ANY_TYPE);
    keel_var variable;
    if (pick_variable(g, type, &variable))
        keel_set(g->fn, variable, operand(g, type));
}

void variable_update(generator *g)
{
    keel_type type = pick_type(g, ANY_TYPE);
    keel_var variable;
    if (!pick_variable(g, type, &variable))
        return;
    keel_value old = read_variable(g, variable);
    keel_op op = KEEL_OP_COPY;
    do
        op = pick_op(g, type, computing_shapes);
    while (keel_ops[op].results[type] != type);
    keel_set(g->fn, variable, apply(g, op, old));
    if (one_in(g->rng, 4))
        keep(g, old);
}

void variable_rotation(generator *g)
{
    keel_type type = pick_type(g, ANY_TYPE);
    keel_var variables[6];
    keel_value values[KEEL_COUNT(variables)];
    uint32_t count = 2 + below(g->rng, KEEL_COUNT(variables) - 1);
    for (uint32_t i = 0; i < count; i++) {
        if (!pick_variable(g, type, &variables[i]))
            return;
        values[i] = read_variable(g, variables[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        keel_set(g->fn, variables[i], values[(i + 1) % count]);
}

/* ---- Memory ---- */

/* The start of SLOT_SIZE bytes, aligned to 8. */
static keel_value random_region(generator *g, int64_t *offset)
{
    const program_plan *plan = g->program->plan;
    if (g->slot_count && one_in(g->rng, 2))
        return made(g, keel_slot_address(g->fn, g->slots[below(g->rng, g->slot_count)]));
    *offset += SLOT_SIZE * below(g->rng, HOST_CHECKSUM_SIZE / SLOT_SIZE);
    if (plan->has_base_pin && one_in(g->rng, 2))
        return read_variable(g, keel_pin(g->fn, plan->pin_count - 1));
    if (g->has_base_variable && one_in(g->rng, 2))
        return read_variable(g, g->base_variable);
    if (g->kept_base.handle)
        return g->kept_base;
    return host_memory(g);
}

/* The index reaches less than half of the region. It may have high bits that the offset cancels. */
static void add_index(generator *g, keel_mem *mem, uint32_t alignment)
{
    keel_type type = one_in(g->rng, 2) ? KEEL_I32 : KEEL_PTR;
    mem->shift = below(g->rng, 4);
    uint64_t mask = (SLOT_SIZE / 2 - alignment) >> mem->shift;
    uint64_t bias = 0;
    if (one_in(g->rng, 5))
        bias = type == KEEL_I32 ? KEEL_BIT(31) : (uint64_t)-SLOT_SIZE;
    mem->offset -= (int64_t)(bias << mem->shift);
    if (one_in(g->rng, 5)) {
        mem->index = constant(g, type, (random_bits(g->rng) & mask) | bias);
        return;
    }
    mem->index = with_constant(g, KEEL_OP_AND, operand(g, type), mask);
    if (bias)
        mem->index = with_constant(g, KEEL_OP_OR, mem->index, bias);
}

/* Does the address's arithmetic in instructions of their own, which a tier may fold back in. */
static void spell_out(generator *g, keel_mem *mem)
{
    static const int64_t skews[] = {
        8, -8, 128, -128, 4096, -65536, INT32_MIN, INT64_C(1) << 31, INT64_C(5) << 32};
    bool moves_on = one_in(g->rng, 2);
    if (moves_on) {
        keel_set(g->fn, g->cursor, mem->base);
        mem->base = read_variable(g, g->cursor);
    }
    if (mem->index.handle && !one_in(g->rng, 4)) {
        if (keel_type_of(mem->index) == KEEL_I32)
            mem->index = unary(g, KEEL_OP_U_TO_PTR, mem->index);
        if (mem->shift)
            mem->index = with_constant(g, KEEL_OP_SHL, mem->index, mem->shift);
        mem->base = binary(g, KEEL_OP_ADD, mem->base, mem->index);
        mem->index = KEEL_NO_VALUE;
    } else {
        int64_t skew = ONE_OF(g->rng, skews);
        mem->base = with_constant(g, KEEL_OP_ADD, mem->base, (uint64_t)-skew);
        mem->offset += skew;
    }
    if (moves_on)
        keel_set(g->fn, g->cursor, constant(g, KEEL_PTR, 0));
}

/* An aligned place with no index. Objects are kept only where the collector finds them. */
static keel_mem random_word(generator *g, keel_type type)
{
    keel_mem mem = {0};
    if (is_object_type(g, type)) {
        mem.base = made(g, keel_slot_address(g->fn, g->ref_slot));
        mem.offset = (int64_t)below(g->rng, SLOT_REFS) * g->program->plan->word_size;
    } else {
        mem.offset = 8 * (int64_t)below(g->rng, SLOT_SIZE / 8);
        mem.base = random_region(g, &mem.offset);
    }
    return mem;
}

static keel_mem random_address(generator *g, keel_op op, keel_type type)
{
    if (is_object_type(g, type))
        return random_word(g, type);
    static const uint32_t orders[] = {0, 0, 0, KEEL_MEM_LITTLE, KEEL_MEM_BIG};
    keel_mem mem = {.flags = below(g->rng, 4) & (KEEL_MEM_MAY_TRAP | KEEL_MEM_UNALIGNED)};
    if (type != KEEL_REF)
        mem.flags |= ONE_OF(g->rng, orders);
    if (one_in(g->rng, 8))
        mem.flags |= KEEL_MEM_VOLATILE;
    uint32_t alignment = mem.flags & KEEL_MEM_UNALIGNED ? 1 : keel_access_size(op, type, 8);
    if (mem.flags & KEEL_MEM_MAY_TRAP && takes_a_risk(g) && one_in(g->rng, 4)) {
        mem.base = constant(g, KEEL_PTR, 16);
        return mem;
    }
    mem.offset = below(g->rng, SLOT_SIZE / 2 - 7) & -alignment;
    mem.base = random_region(g, &mem.offset);
    if (one_in(g->rng, 2))
        add_index(g, &mem, alignment);
    if (one_in(g->rng, 3))
        spell_out(g, &mem);
    if (one_in(g->rng, 10))
        mem.base = unary(g, KEEL_OP_BITCAST, mem.base);
    return mem;
}

void load(generator *g)
{
    keel_type type = pick_type(g, ANY_TYPE);
    keel_op op = pick_op(g, type, KEEL_BIT(KEEL_SHAPE_LOAD));
    keel_mem mem = random_address(g, op, type);
    keel_value value = made(g, keel_load_mem(g->fn, op, type, &mem));
    if (one_in(g->rng, 8))
        store(g);
    if (one_in(g->rng, 4))
        value = apply(g, pick_op(g, type, computing_shapes), value);
    place_result(g, value);
}

void store(generator *g)
{
    keel_type type = pick_type(g, ANY_TYPE);
    keel_op op = pick_op(g, type, KEEL_BIT(KEEL_SHAPE_STORE));
    keel_value value = keel_type_is_float(type) && one_in(g->rng, 4)
                           ? constant(g, type, random_constant(g->rng, type))
                           : observable(g, operand(g, type));
    keel_mem mem = random_address(g, op, type);
    keel_store_mem(g->fn, op, &mem, value);
}

/* ---- Atomics ---- */

static keel_value change_atomically(generator *g, const keel_mem *word, keel_value value)
{
    keel_type type = keel_type_of(value);
    keel_rmw rmw = (keel_rmw)below(g->rng, type == KEEL_REF ? KEEL_RMW_SWAP + 1 : KEEL_RMW_COUNT);
    if (rmw != KEEL_RMW_COMPARE_SWAP)
        return keel_atomic(g->fn, rmw, word->base, word->offset, value);
    keel_value expected = one_in(g->rng, 3)
                              ? operand(g, type)
                              : made(g, keel_load(g->fn, type, word->base, word->offset));
    return keel_compare_swap(g->fn, word->base, word->offset, expected, value);
}

void atomic(generator *g)
{
    static const keel_order loads[] = {KEEL_RELAXED, KEEL_ACQUIRE, KEEL_SEQ_CST};
    static const keel_order stores[] = {KEEL_RELAXED, KEEL_RELEASE, KEEL_SEQ_CST};
    const program_plan *plan = g->program->plan;
    keel_type type = pick_type(g, KEEL_BIT(KEEL_I32) | KEEL_BIT(KEEL_PTR) | KEEL_BIT(KEEL_REF) |
                                      (plan->word_size == 8 ? KEEL_BIT(KEEL_I64) : 0));
    keel_value value = operand(g, type);
    const keel_mem word = random_word(g, type);
    switch (below(g->rng, plan->swaps ? 12 : 3)) {
    case 0:
        keel_fence(g->fn, (keel_order)(KEEL_ACQUIRE + below(g->rng, 3)));
        break;
    case 1:
        keel_atomic_store(g->fn, word.base, word.offset, value, ONE_OF(g->rng, stores));
        break;
    case 2:
        value = keel_atomic_load(g->fn, type, word.base, word.offset, ONE_OF(g->rng, loads));
        place_result(g, made(g, value));
        break;
    default:
        place_result(g, made(g, change_atomically(g, &word, value)));
    }
}
