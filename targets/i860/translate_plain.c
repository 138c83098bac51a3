/* Turns the i860 instructions that go on to the next into IR. Each function for one is false, with
 * nothing built, if it cannot. */
#include "translator.h"

/* ---- The float registers ---- */

static int64_t single_at(uint32_t reg)
{
    return AT(f) + 4 * (int64_t)FLOAT_INDEX(reg);
}

static keel_value get_single(translator *t, uint32_t reg)
{
    return reg < 2 ? constant(t, 0) : recall(t, &t->singles[reg], KEEL_I32, single_at(reg));
}

static void set_single(translator *t, uint32_t reg, keel_value bits)
{
    t->doubles[reg / 2] = KEEL_NO_VALUE;
    if (reg >= 2)
        record(t, &t->singles[reg], single_at(reg), bits);
}

static keel_value cast(const translator *t, keel_value value)
{
    return keel_unary(t->fn, KEEL_OP_BITCAST, value);
}

/* A load is slow to get what two narrower stores have just written, so halves are joined here. */
static keel_value get_double(translator *t, uint32_t reg)
{
    keel_fn *fn = t->fn;
    keel_value *known = &t->doubles[reg / 2];
    if (reg < 2)
        return keel_f64(fn, 0);
    if (!known->handle && (t->singles[reg].handle || t->singles[reg + 1].handle)) {
        const keel_value low = keel_unary(fn, KEEL_OP_U_TO_I64, get_single(t, reg));
        const keel_value high = keel_unary(fn, KEEL_OP_U_TO_I64, get_single(t, reg + 1));
        *known = cast(t, keel_or(fn, low, with(t, KEEL_OP_SHL, high, 32)));
    }
    return recall(t, known, KEEL_F64, AT(f) + 4 * (int64_t)reg);
}

static void set_double(translator *t, uint32_t reg, keel_value value)
{
    t->singles[reg] = t->singles[reg + 1] = KEEL_NO_VALUE;
    if (reg >= 2)
        record(t, &t->doubles[reg / 2], AT(f) + 4 * (int64_t)reg, value);
}

/* ---- Memory ---- */

static keel_value sum(translator *t, keel_value a, uint32_t constant_or_zero)
{
    return constant_or_zero ? with(t, KEEL_OP_ADD, a, constant_or_zero) : a;
}

static keel_mem reach(translator *t, i860_word word, keel_use use, bool is_split)
{
    keel_fn *fn = t->fn;
    const uint32_t size = access_size_of(word);
    const uint32_t offset = (uint32_t)(is_split ? split_of(word) : simm_of(word)) & (0 - size);
    const keel_value base = get(t, src2_of(word));
    const keel_value address =
        word & HAS_IMM ? sum(t, base, offset) : keel_add(fn, base, get(t, src1_of(word)));
    const keel_block slow = to_interpreter(t);
    if (size > 1)
        keel_branch(fn, KEEL_ANY_BITS, address, constant(t, size - 1), slow);
    const keel_mem page = {.base = t->params[TRACE_OPEN_PAGES],
                           .index = with(t, KEEL_OP_USHR, address, KEEL_SIM_PAGE_BITS)};
    const keel_value uses = keel_load_mem(fn, KEEL_OP_LOAD_U8, KEEL_I32, &page);
    keel_branch(fn, KEEL_NO_BITS, uses, constant(t, 1U << use), slow);
    return (keel_mem){.base = t->params[TRACE_MEMORY], .index = address, .flags = KEEL_MEM_LITTLE};
}

static bool move_integer(translator *t, i860_word word, keel_use use)
{
    static const keel_op ops[2][3] = {{KEEL_OP_LOAD_S8, KEEL_OP_LOAD_S16, KEEL_OP_LOAD},
                                      {KEEL_OP_STORE8, KEEL_OP_STORE16, KEEL_OP_STORE}};
    const keel_op op = ops[use][access_size_of(word) / 2];
    const keel_mem at = reach(t, word, use, use == KEEL_USE_WRITE);
    if (use == KEEL_USE_WRITE)
        keel_store_mem(t->fn, op, &at, get(t, src1_of(word)));
    else
        set(t, dest_of(word), keel_load_mem(t->fn, op, KEEL_I32, &at));
    return true;
}

static bool move_float(translator *t, i860_word word, keel_use use)
{
    const uint32_t reg = dest_of(word);
    const bool is_double = access_size_of(word) == 8;
    if (word & INCREMENTS || access_size_of(word) > 8 || (is_double && reg % 2))
        return false;
    const keel_mem at = reach(t, word, use, false);
    if (use == KEEL_USE_WRITE)
        keel_store_mem(t->fn, KEEL_OP_STORE, &at, (is_double ? get_double : get_single)(t, reg));
    else
        (is_double ? set_double : set_single)(
            t, reg, keel_load_mem(t->fn, KEEL_OP_LOAD, is_double ? KEEL_F64 : KEEL_I32, &at));
    return true;
}

/* ---- Integers ---- */

static keel_value first_operand(translator *t, i860_word word)
{
    if (!(word & HAS_IMM))
        return get(t, src1_of(word));
    if (major_of(word) < AND)
        return constant(t, (uint32_t)simm_of(word));
    return constant(t, major_of(word) % 4 == ANDH % 4 ? word << 16 : word & UINT16_MAX);
}

static bool add_or_subtract(translator *t, i860_word word, i860_major major)
{
    const keel_value a = first_operand(t, word);
    const keel_value b = get(t, src2_of(word));
    const keel_value result = major == ADDU ? keel_add(t->fn, b, a) : keel_sub(t->fn, a, b);
    if (major == ADDU) {
        set_flag(&t->cc, KEEL_ULT, result, a);
        t->of = t->cc;
    } else {
        set_flag(&t->cc, major == SUBU ? KEEL_UGE : KEEL_LT, a, b);
        set_flag(&t->of, major == SUBU ? KEEL_ULT : KEEL_SUB_OVERFLOWS, a, b);
    }
    set(t, dest_of(word), result);
    return true;
}

static bool logical(translator *t, i860_word word)
{
    static const keel_op ops[] = {KEEL_OP_AND, KEEL_OP_AND, KEEL_OP_OR, KEEL_OP_XOR};
    const uint32_t kind = (major_of(word) - AND) / 4;
    if (major_of(word) % 4 == 2)
        return false;
    keel_value a = first_operand(t, word);
    a = kind == 1 ? keel_unary(t->fn, KEEL_OP_NOT, a) : a;
    const keel_value result = ops[kind] != KEEL_OP_AND && src2_of(word) == 0
                                  ? a
                                  : keel_binary(t->fn, ops[kind], get(t, src2_of(word)), a);
    set_flag(&t->cc, KEEL_EQ, result, constant(t, 0));
    set(t, dest_of(word), result);
    return true;
}

static bool shift(translator *t, i860_word word, keel_op op)
{
    const bool has_imm = word & HAS_IMM;
    const keel_value count = has_imm ? constant(t, word % 32) : get(t, src1_of(word));
    const keel_value b = get(t, src2_of(word));
    if (op == KEEL_OP_USHR)
        record(t, &t->sc, AT(sc), has_imm ? count : with(t, KEEL_OP_AND, count, 31));
    const bool only_moves = !has_imm && src1_of(word) == 0;
    set(t, dest_of(word), only_moves ? b : keel_binary(t->fn, op, b, count));
    return true;
}

static bool shift_double(translator *t, i860_word word)
{
    keel_fn *fn = t->fn;
    if (word & DUAL)
        return false;
    const keel_value count = recall(t, &t->sc, KEEL_I32, AT(sc));
    const keel_value low = get(t, src2_of(word));
    if (src1_of(word) == src2_of(word)) {
        set(t, dest_of(word), keel_binary(fn, KEEL_OP_ROTR, low, count));
        return true;
    }
    const keel_value doubled = with(t, KEEL_OP_SHL, get(t, src1_of(word)), 1);
    const keel_value high = keel_shl(fn, doubled, keel_unary(fn, KEEL_OP_NOT, count));
    set(t, dest_of(word), keel_or(fn, high, keel_ushr(fn, low, count)));
    return true;
}

/* ---- Floats ---- */

static keel_value get_number(translator *t, i860_word word, uint32_t reg)
{
    return word & DOUBLE_SOURCES ? get_double(t, reg) : cast(t, get_single(t, reg));
}

/* The interpreter chooses a NaN's bits. */
static bool give_number(translator *t, i860_word word, keel_value result)
{
    keel_branch(t->fn, KEEL_NE, result, result, to_interpreter(t));
    if (word & DOUBLE_RESULT)
        set_double(t, dest_of(word), result);
    else
        set_single(t, dest_of(word), cast(t, result));
    return true;
}

static bool arithmetic(translator *t, i860_word word, keel_op op)
{
    const keel_value a = get_number(t, word, src1_of(word));
    return give_number(t, word, keel_binary(t->fn, op, a, get_number(t, word, src2_of(word))));
}

static bool compare(translator *t, i860_word word, keel_cond cond)
{
    if (dest_of(word) > 1)
        return false;
    const keel_value a = get_number(t, word, src1_of(word));
    set_flag(&t->cc, cond, a, get_number(t, word, src2_of(word)));
    return true;
}

static bool give_bits(translator *t, i860_word word, keel_value bits)
{
    set_double(t, dest_of(word), cast(t, bits));
    t->singles[dest_of(word)] = keel_unary(t->fn, KEEL_OP_WRAP, bits);
    return true;
}

static bool multiply_low(translator *t, i860_word word)
{
    const keel_value a = cast(t, get_double(t, src1_of(word)));
    const keel_value product = keel_mul(t->fn, a, cast(t, get_double(t, src2_of(word))));
    return give_bits(t, word, with(t, KEEL_OP_AND, product, FMLOW_MASK));
}

static bool reciprocal(translator *t, i860_word word)
{
    keel_fn *fn = t->fn;
    const keel_value b = get_double(t, src2_of(word));
    keel_branch(fn, KEEL_NE, b, b, to_interpreter(t));
    const keel_value exact = keel_binary(fn, KEEL_OP_FDIV, keel_f64(fn, 1), b);
    return give_bits(t, word, with(t, KEEL_OP_AND, cast(t, exact), GUESS_MASK));
}

static bool to_integer(translator *t, i860_word word)
{
    keel_fn *fn = t->fn;
    keel_value a = get_number(t, word, src1_of(word));
    a = word & DOUBLE_SOURCES ? a : keel_unary(fn, KEEL_OP_PROMOTE, a);
    const keel_value size = keel_unary(fn, KEEL_OP_ABS, a);
    const keel_value fits = keel_compare(fn, KEEL_LT, size, keel_f64(fn, 0x1p31));
    const keel_value whole = keel_unary(fn, KEEL_OP_TO_S32_SAT, a);
    set_single(t, dest_of(word), keel_select(fn, fits, whole, constant(t, UINT32_C(1) << 31)));
    set_single(t, dest_of(word) + 1, constant(t, 0));
    return true;
}

static bool floating(translator *t, i860_word word)
{
    enum {
        COMPARES = PIPELINED | DOUBLE_SOURCES,
        PFLE = PFGT | DOUBLE_RESULT
    };
    const uint32_t src1 = src1_of(word);
    if (has_odd_pair(word))
        return false;
    /* clang-format off */
    switch (word & (DUAL | PIPELINED | DD | FLOAT_OP_MASK)) {
    case FADD: case FADD | DD:                   return arithmetic(t, word, KEEL_OP_ADD);
    case FSUB: case FSUB | DD:                   return arithmetic(t, word, KEEL_OP_SUB);
    case FMUL: case FMUL | DD:                   return arithmetic(t, word, KEEL_OP_MUL);
    case PFEQ | PIPELINED: case PFEQ | COMPARES: return compare(t, word, KEEL_EQ);
    case PFGT | PIPELINED: case PFGT | COMPARES: return compare(t, word, KEEL_GT);
    case PFLE | PIPELINED: case PFLE | COMPARES: return compare(t, word, KEEL_UGT);
    case FMLOW | DD:                             return multiply_low(t, word);
    case FRCP | DD:                              return reciprocal(t, word);
    case FTRUNC | DOUBLE_RESULT:
    case FTRUNC | DD:                            return to_integer(t, word);
    /* clang-format on */
    case FAMOV | DOUBLE_RESULT:
        return give_number(t, word, keel_unary(t->fn, KEEL_OP_PROMOTE, get_number(t, word, src1)));
    case FAMOV | DOUBLE_SOURCES:
        return give_number(t, word, keel_unary(t->fn, KEEL_OP_DEMOTE, get_number(t, word, src1)));
    case FXFR:
        set(t, dest_of(word), get_single(t, src1));
        return true;
    case FIADD | DD:
        if (src2_of(word) == 0)
            set_double(t, dest_of(word), get_double(t, src1));
        return src2_of(word) == 0;
    default:
        return false;
    }
}

bool keel_i860_translate_plain(translator *t, i860_word word)
{
    /* clang-format off */
    switch ((uint32_t)major_of(word)) {
    case LD_B: case LD_B + 1:
    case LD_SL: case LD_SL + 1: return move_integer(t, word, KEEL_USE_READ);
    case ST_B: case ST_SL:      return move_integer(t, word, KEEL_USE_WRITE);
    case FLD: case FLD + 1:     return move_float(t, word, KEEL_USE_READ);
    case FST: case FST + 1:     return move_float(t, word, KEEL_USE_WRITE);
    case ADDU: case ADDU + 1:   return add_or_subtract(t, word, ADDU);
    case SUBU: case SUBU + 1:   return add_or_subtract(t, word, SUBU);
    case SUBS: case SUBS + 1:   return add_or_subtract(t, word, SUBS);
    case SHL: case SHL + 1:     return shift(t, word, KEEL_OP_SHL);
    case SHR: case SHR + 1:     return shift(t, word, KEEL_OP_USHR);
    case SHRA: case SHRA + 1:   return shift(t, word, KEEL_OP_SSHR);
    case SHRD:                  return shift_double(t, word);
    case FLOAT:                 return floating(t, word);
    /* clang-format on */
    case IXFR:
        set_single(t, dest_of(word), get(t, src1_of(word)));
        return true;
    default:
        return major_of(word) >= AND && logical(t, word);
    }
}
