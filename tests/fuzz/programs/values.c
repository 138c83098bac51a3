/* The values that a random function has at hand: choosing among them, and observing them. */
#include "generator.h"

static uint64_t float_bits(keel_type type, double value)
{
    /* The host's own NaN is not the same everywhere. */
    if (__builtin_isnan(value))
        return type == KEEL_F32 ? UINT64_C(0x7fc) << 20 : UINT64_C(0x7ff8) << 48;
    float narrow = (float)value;
    return type == KEEL_F32 ? keel_read(&narrow, sizeof narrow, KEEL_HOST_ORDER)
                            : keel_read(&value, sizeof value, KEEL_HOST_ORDER);
}

static uint64_t random_integer(rng *r)
{
    static const uint32_t edges[] = {0, 0, 1, 2, 3, 5, 6, 7, 8, 12, 15, 16, 31, 31, 32, 32, 63};
    uint64_t bits = random_bits(r);
    switch (below(r, 6)) {
    case 0:
        return below(r, 10);
    case 1:
        return KEEL_BIT(below(r, 64));
    case 2:
        return bits;
    case 3:
        return (uint64_t)((int64_t)bits >> below(r, 64));
    default: {
        uint64_t edge = KEEL_BIT(ONE_OF(r, edges));
        edge += (uint64_t)below(r, 3) - 1;
        return bits & 1 ? -edge : edge;
    }
    }
}

uint64_t random_constant(rng *r, keel_type type)
{
    static const double edges[] = {0,
                                   0.5,
                                   1,
                                   1.5,
                                   2.5,
                                   0x1p23,
                                   0x1p31,
                                   0x1p32,
                                   0x1p52,
                                   0x1p63,
                                   0x1p64,
                                   0x1p31 - 1,
                                   1e-40,
                                   5e-324,
                                   3e38,
                                   0.1,
                                   __builtin_inf(),
                                   __builtin_nan("")};
    uint64_t bits = 0;
    if (!keel_type_is_float(type)) {
        bits = random_integer(r);
    } else if (one_in(r, 12)) {
        bits = random_bits(r);
    } else {
        double value = one_in(r, 4) ? ONE_OF(r, edges) : below(r, 4000) / 16.0;
        bits = float_bits(type, value);
        if (one_in(r, 3))
            bits |= KEEL_BIT(type == KEEL_F32 ? 31 : 63);
    }
    return keel_type_size(type, sizeof bits) == 4 ? (uint32_t)bits : bits;
}

keel_value made(generator *g, keel_value value)
{
    if (!g->program->opaque)
        return value;
    keel_value address = keel_slot_address(g->fn, g->opaque_slot);
    keel_store(g->fn, address, 0, value);
    keel_value loaded = keel_load(g->fn, keel_type_of(value), address, 0);
    /* Another instruction comes between the load and any keel_set of its result. */
    keel_store(g->fn, address, 0, keel_i32(g->fn, 0));
    return loaded;
}

static void show(generator *g, keel_value value)
{
    keel_type type = keel_type_of(value);
    g->visible[type][g->visible_count[type]++] = value;
}

static void show_from_root(generator *g, scope s)
{
    if (s == 0)
        return;
    show_from_root(g, g->values[s].parent);
    show(g, g->values[s].value);
}

void enter_scope(generator *g, scope s)
{
    memset(g->visible_count, 0, sizeof g->visible_count);
    show_from_root(g, s);
    g->scope = s;
}

scope common_scope(const generator *g, scope a, scope b)
{
    while (a != b) {
        if (a > b)
            a = g->values[a].parent;
        else
            b = g->values[b].parent;
    }
    return a;
}

void keep(generator *g, keel_value value)
{
    if (g->value_count + 1 == MAX_VALUES)
        return;
    g->values[++g->value_count] = (scoped_value){value, g->scope};
    g->scope = g->value_count;
    show(g, value);
}

uint32_t pick_weighted(rng *r, const uint32_t *weights, uint32_t count)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += weights[i];
    uint32_t chosen = 0;
    for (uint32_t rest = below(r, total); chosen + 1 < count && rest >= weights[chosen]; chosen++)
        rest -= weights[chosen];
    return chosen;
}

keel_type pick_type(generator *g, uint32_t allowed)
{
    uint32_t weights[KEEL_TYPE_COUNT] = {0};
    for (size_t type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        if (allowed & KEEL_BIT(type))
            weights[type] = g->type_weights[type];
    return (keel_type)pick_weighted(g->rng, weights, KEEL_TYPE_COUNT);
}

keel_value host_memory(generator *g)
{
    return made(g, keel_symbol_address(g->fn, g->program->memory));
}

bool is_object_type(const generator *g, keel_type type)
{
    return type == KEEL_REF && g->program->plan->has_objects;
}

keel_value constant(generator *g, keel_type type, uint64_t bits)
{
    if (is_object_type(g, type) && bits != 0)
        return new_object(g, constant(g, KEEL_I64, bits));
    return made(g, keel_const(g->fn, type, bits));
}

keel_value float_constant(generator *g, keel_type type, double value)
{
    return constant(g, type, float_bits(type, value));
}

keel_value read_variable(generator *g, keel_var variable)
{
    return made(g, keel_get(g->fn, variable));
}

keel_value operand(generator *g, keel_type type)
{
    uint32_t variables = g->variable_count[type];
    uint32_t values = g->visible_count[type];
    if (below(g->rng, 100) < g->constant_percent || variables + values == 0)
        return constant(g, type, random_constant(g->rng, type));
    if (values == 0 || (variables > 0 && below(g->rng, 100) < g->variable_percent)) {
        g->last_read = g->variables[type][below(g->rng, variables)];
        g->last_read_type = type;
        return read_variable(g, g->last_read);
    }
    uint32_t reach = values > 2 && one_in(g->rng, 2) ? 2 : values;
    return g->visible[type][values - 1 - below(g->rng, reach)];
}

void disturb(generator *g)
{
    keel_type type = g->last_read_type;
    if (type != KEEL_VOID && one_in(g->rng, 4))
        keel_set(g->fn, g->last_read, constant(g, type, random_constant(g->rng, type)));
}

keel_value unary(generator *g, keel_op op, keel_value a)
{
    return made(g, keel_unary(g->fn, op, a));
}

keel_value binary(generator *g, keel_op op, keel_value a, keel_value b)
{
    return made(g, keel_binary(g->fn, op, a, b));
}

keel_value with_constant(generator *g, keel_op op, keel_value a, uint64_t bits)
{
    return binary(g, op, a, constant(g, keel_type_of(a), bits));
}

keel_value observable(generator *g, keel_value value)
{
    keel_type type = keel_type_of(value);
    if (!keel_type_is_float(type))
        return value;
    keel_value nan = float_constant(g, type, __builtin_nan(""));
    keel_value ordered = made(g, keel_compare(g->fn, KEEL_EQ, value, value));
    return made(g, keel_select(g->fn, ordered, value, nan));
}

void observe(generator *g, keel_value value)
{
    if (is_object_type(g, keel_type_of(value))) {
        keel_value address = unary(g, KEEL_OP_BITCAST, value);
        address = made(g, keel_select(g->fn, address, address, host_memory(g)));
        value = made(g, keel_load(g->fn, KEEL_I64, address, 0));
    }
    if (keel_type_is_float(keel_type_of(value)) || keel_type_of(value) == KEEL_REF)
        value = unary(g, KEEL_OP_BITCAST, observable(g, value));
    if (keel_type_of(value) != KEEL_I64)
        value = unary(g, KEEL_OP_U_TO_I64, value);
    keel_value hash = with_constant(g, KEEL_OP_ROTL, read_variable(g, g->hash), 7);
    keel_set(g->fn, g->hash, binary(g, KEEL_OP_ADD, hash, value));
}

void publish_hash(generator *g)
{
    keel_value memory = host_memory(g);
    int64_t offset = 8 * (int64_t)g->index;
    keel_value old = made(g, keel_load(g->fn, KEEL_I64, memory, offset));
    keel_store(g->fn, memory, offset, binary(g, KEEL_OP_ADD, old, read_variable(g, g->hash)));
}

void observe_some_values(generator *g)
{
    for (uint32_t i = below(g->rng, g->pressure) + 1; i > 0; i--) {
        keel_type type = pick_type(g, ANY_TYPE);
        if (g->visible_count[type])
            observe(g, g->visible[type][below(g->rng, g->visible_count[type])]);
    }
}
