/* Expands the arithmetic and the tests of i64s, for a 32-bit machine.
 *
 * An expansion starts by making its operands current, and room for all that it may append, so that
 * its steps need no checks. No call here has two arguments that both append, as C leaves their
 * order to the host. */
#include "lower/expand.h"

enum {
    HALF = 32,
    ROOM = 32, /* for the instructions of the longest expansion, and for its names */
};

/* False if the function has failed. */
KEEL_INLINE bool take(keel_fn *fn, uint8_t op, const keel_value *values, keel_halves *halves,
                      uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        halves[i] = keel_use_halves(fn, values[i], op);
    return keel_make_room_for(fn, ROOM);
}

KEEL_INLINE keel_value append(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_insn insn = {.op = op, .type = KEEL_I32, .in = {keel_name_of(a), keel_name_of(b)}};
    return keel_append_value(fn, KEEL_I32, insn, 2);
}

KEEL_INLINE bool is(const keel_fn *fn, keel_value half, int32_t constant)
{
    const keel_name_info *info = &fn->names.items[keel_name_of(half)];
    return (info->kind == KEEL_NAME_CONSTANT) & ((int64_t)info->bits == constant);
}

/* As keel_binary, without the work that an operand of all zeros or all ones makes needless. Such
 * halves are common: every small constant has one, and so has every value that was widened. */
KEEL_INLINE keel_value apply(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const bool absorbs_zero = op == KEEL_OP_AND || op == KEEL_OP_MUL || op == KEEL_OP_MUL_HIGH;
    if (is(fn, b, 0))
        return absorbs_zero ? b : a;
    if (is(fn, a, 0) && op != KEEL_OP_SUB)
        return absorbs_zero || keel_ops[op].shape != KEEL_SHAPE_COMMUTATIVE ? a : b;
    if (op == KEEL_OP_AND && is(fn, b, -1))
        return a;
    return append(fn, op, a, b);
}

/* For an operation that a constant of zero makes needless. */
static keel_value with(keel_fn *fn, keel_op op, keel_value a, int32_t constant)
{
    return constant ? append(fn, op, a, keel_new_constant(fn, KEEL_I32, (uint64_t)constant)) : a;
}

KEEL_INLINE keel_halves on_each(keel_fn *fn, keel_op op, keel_halves a, keel_halves b)
{
    const keel_value low = apply(fn, op, a.low, b.low);
    return (keel_halves){low, apply(fn, op, a.high, b.high)};
}

keel_halves keel_widen(keel_fn *fn, keel_value low, bool is_signed)
{
    return (keel_halves){low,
                         is_signed ? keel_with(fn, KEEL_OP_SSHR, low, HALF - 1) : keel_i32(fn, 0)};
}

/* ---- Sums and products ---- */

KEEL_INLINE keel_halves add_or_subtract(keel_fn *fn, keel_op op, keel_halves a, keel_halves b)
{
    const bool adds = op == KEEL_OP_ADD;
    if (is(fn, b.low, 0))
        return on_each(fn, op, a, b);
    if (keel_target_has(fn, KEEL_OP_ADD_LOW, KEEL_I32)) {
        const keel_value low = append(fn, adds ? KEEL_OP_ADD_LOW : KEEL_OP_SUB_LOW, a.low, b.low);
        return (keel_halves){
            low, append(fn, adds ? KEEL_OP_ADD_HIGH : KEEL_OP_SUB_HIGH, a.high, b.high)};
    }
    const keel_halves result = on_each(fn, op, a, b);
    const keel_value carry = keel_compare(fn, KEEL_ULT, adds ? result.low : a.low, b.low);
    return (keel_halves){result.low, keel_binary(fn, op, result.high, carry)};
}

/* The low half comes last, so that it can take the place of an operand. */
static keel_value multiply(keel_fn *fn, keel_halves a, keel_halves b)
{
    keel_value high = apply(fn, KEEL_OP_MUL, a.high, b.low);
    high = apply(fn, KEEL_OP_ADD, high, apply(fn, KEEL_OP_MUL, a.low, b.high));
    if (KEEL_UNLIKELY(!keel_target_has(fn, KEEL_OP_MUL_HIGH, KEEL_I32))) {
        /* This may use up the room, so what follows has its checks. */
        high = keel_add(fn, high, keel_high_product(fn, KEEL_OP_USHR, a.low, b.low));
        return keel_join(fn, (keel_halves){keel_mul(fn, a.low, b.low), high});
    }
    high = apply(fn, KEEL_OP_ADD, high, apply(fn, KEEL_OP_MUL_HIGH, a.low, b.low));
    return keel_join_current(fn, (keel_halves){apply(fn, KEEL_OP_MUL, a.low, b.low), high});
}

/* ---- Shifts and rotations ---- */

typedef struct shift {
    keel_op op;        /* SHL or USHR: the way that the bits go */
    keel_value count;  /* of which shifting a half takes the low five bits */
    keel_value is_far; /* not zero if it is a half or more; KEEL_NO_VALUE for a constant */
    uint32_t known;
} shift;

static shift shift_by(keel_fn *fn, keel_op op, keel_value count)
{
    int64_t known = 0;
    if (keel_is_known(fn, count, &known))
        return (shift){op, keel_i32(fn, (int32_t)(known & (HALF - 1))), KEEL_NO_VALUE,
                       (uint32_t)known};
    return (shift){op, count, with(fn, KEEL_OP_AND, count, HALF), 0};
}

static keel_value if_far(keel_fn *fn, const shift *s, keel_value then, keel_value otherwise)
{
    if (s->is_far.handle)
        return keel_select(fn, s->is_far, then, otherwise);
    return s->known & HALF ? then : otherwise;
}

/* Takes the filler back in two steps, which is right for a count of 0 too. */
static keel_value funnel(keel_fn *fn, const shift *s, keel_value shifted, keel_value filler)
{
    const keel_op back = s->op == KEEL_OP_SHL ? KEEL_OP_USHR : KEEL_OP_SHL;
    if (s->is_far.handle) {
        filler = with(fn, back, filler, 1);
        filler = apply(fn, back, filler, keel_unary(fn, KEEL_OP_NOT, s->count));
    } else if (s->known % HALF) {
        filler = with(fn, back, filler, (int32_t)(HALF - s->known % HALF));
    } else {
        return shifted;
    }
    return apply(fn, KEEL_OP_OR, apply(fn, s->op, shifted, s->count), filler);
}

/* A move by a whole half if the count has that bit, and then by the rest. */
static keel_halves shift_or_rotate(keel_fn *fn, keel_op op, keel_halves a, keel_value count)
{
    const bool is_left = op == KEEL_OP_SHL || op == KEEL_OP_ROTL;
    const bool rotates = op == KEEL_OP_ROTL || op == KEEL_OP_ROTR;
    const shift s = shift_by(fn, is_left ? KEEL_OP_SHL : KEEL_OP_USHR, count);
    const keel_value leading = is_left ? a.high : a.low;
    const keel_value trailing = is_left ? a.low : a.high;
    const bool may_be_far = s.is_far.handle || s.known & HALF;
    const keel_value fill =
        rotates ? leading : keel_widen(fn, trailing, op == KEEL_OP_SSHR && may_be_far).high;

    const keel_value ahead = if_far(fn, &s, trailing, leading);
    const keel_value behind = if_far(fn, &s, fill, trailing);
    const keel_value first = funnel(fn, &s, ahead, behind);
    const keel_value second =
        rotates ? funnel(fn, &s, behind, ahead) : apply(fn, op, behind, s.count);
    return is_left ? (keel_halves){second, first} : (keel_halves){first, second};
}

/* ---- Operations ---- */

keel_value keel_expand_wide_binary(keel_fn *fn, keel_op op, keel_value first, keel_value second)
{
    keel_halves x[2];
    if (!take(fn, op, (const keel_value[]){first, second}, x, 2))
        return KEEL_NO_VALUE;
    if (op <= KEEL_OP_SUB)
        return keel_join_current(fn, add_or_subtract(fn, op, x[0], x[1]));
    if (op == KEEL_OP_MUL)
        return multiply(fn, x[0], x[1]);
    if (op <= KEEL_OP_XOR)
        return keel_join_current(fn, on_each(fn, op, x[0], x[1]));
    if (op <= KEEL_OP_ROTR)
        return keel_join_current(fn, shift_or_rotate(fn, op, x[0], x[1].low));
    return keel_expand_division(fn, op, first, second);
}

/* `near` is the half that the count starts in. */
static keel_halves count_zeros(keel_fn *fn, keel_op op, keel_value near, keel_value far)
{
    const keel_value count = keel_unary(fn, op, keel_select(fn, near, near, far));
    const keel_value further = keel_with(fn, KEEL_OP_ADD, count, HALF);
    return keel_widen(fn, keel_select(fn, near, count, further), false);
}

static keel_halves unary(keel_fn *fn, keel_op op, keel_halves a)
{
    switch (op) {
    case KEEL_OP_CLZ:
        return count_zeros(fn, op, a.high, a.low);
    case KEEL_OP_CTZ:
        return count_zeros(fn, op, a.low, a.high);
    case KEEL_OP_SEXT8:
    case KEEL_OP_SEXT16:
        return keel_widen(fn, keel_unary(fn, op, a.low), true);
    case KEEL_OP_SEXT32:
        return keel_widen(fn, a.low, true);
    case KEEL_OP_NOT:
    case KEEL_OP_BSWAP:
    case KEEL_OP_POPCNT: {
        const keel_value low = keel_unary(fn, op, a.low);
        const keel_value high = keel_unary(fn, op, a.high);
        if (op == KEEL_OP_POPCNT)
            return keel_widen(fn, keel_add(fn, low, high), false);
        return op == KEEL_OP_NOT ? (keel_halves){low, high} : (keel_halves){high, low};
    }
    default:
        return a;
    }
}

keel_value keel_expand_wide_unary(keel_fn *fn, keel_op op, keel_value value)
{
    const keel_type type = keel_type_of(value);
    if (type == KEEL_F64) {
        const keel_value low = keel_build_unchecked(fn, KEEL_OP_LOW_OF_F64, value, KEEL_NO_VALUE);
        const keel_value high = keel_build_unchecked(fn, KEEL_OP_HIGH_OF_F64, value, KEEL_NO_VALUE);
        return keel_join(fn, (keel_halves){low, high});
    }
    if (type != KEEL_I64) {
        const keel_value low = type == KEEL_PTR ? keel_unary(fn, KEEL_OP_WRAP, value) : value;
        return keel_join(fn, keel_widen(fn, low, op == KEEL_OP_S_TO_I64));
    }
    if (op == KEEL_OP_NEG)
        return keel_sub(fn, keel_i64(fn, 0), value);
    const keel_halves a = keel_split(fn, value, op);
    switch (keel_ops[op].results[type]) {
    case KEEL_I32:
        return a.low;
    case KEEL_PTR:
        return keel_unary(fn, op, a.low);
    case KEEL_F64:
        return keel_build_unchecked(fn, KEEL_OP_JOIN_F64, a.low, a.high);
    default:
        return keel_join(fn, unary(fn, op, a));
    }
}

/* ---- Tests ---- */

/* The order of the high halves, unless they are equal, and then the low ones' as unsigned. */
static void narrow_order(keel_fn *fn, keel_cond *cond, keel_halves a, keel_halves b,
                         keel_value operands[2])
{
    const bool is_signed = *cond < KEEL_ULT;
    const keel_cond as_unsigned = (keel_cond)(*cond + (is_signed ? KEEL_ULT - KEEL_LT : 0));
    if (is(fn, b.low, as_unsigned <= KEEL_UGE ? 0 : -1)) {
        operands[0] = a.high;
        operands[1] = b.high;
    } else if (is(fn, a.high, 0) && is(fn, b.high, 0)) {
        *cond = as_unsigned;
        operands[0] = a.low;
        operands[1] = b.low;
    } else {
        const keel_value lows[] = {a.low, b.low};
        const keel_value highs[] = {a.high, b.high};
        const keel_value is_tie = keel_compare(fn, KEEL_EQ, a.high, b.high);
        for (size_t i = 0; i < 2; i++) {
            int64_t known = 0;
            const int32_t bias = is_signed ? INT32_MIN : 0;
            const keel_value low = keel_is_known(fn, lows[i], &known)
                                       ? keel_i32(fn, (int32_t)known ^ bias)
                                       : with(fn, KEEL_OP_XOR, lows[i], bias);
            operands[i] = keel_select(fn, is_tie, low, highs[i]);
        }
    }
}

void keel_narrow_comparison(keel_fn *fn, uint8_t op, keel_cond *cond, keel_value operands[2])
{
    keel_halves x[2];
    if (!take(fn, op, operands, x, 2))
        return;
    if (*cond > KEEL_NE && *cond < KEEL_NO_BITS) {
        narrow_order(fn, cond, x[0], x[1], operands);
        return;
    }
    const keel_halves bits = on_each(fn, *cond <= KEEL_NE ? KEEL_OP_XOR : KEEL_OP_AND, x[0], x[1]);
    *cond = *cond == KEEL_EQ || *cond == KEEL_NO_BITS ? KEEL_EQ : KEEL_NE;
    operands[0] = apply(fn, KEEL_OP_OR, bits.low, bits.high);
    operands[1] = keel_i32(fn, 0);
}

keel_value keel_narrow_test(keel_fn *fn, uint8_t op, keel_value test)
{
    keel_halves a;
    return take(fn, op, &test, &a, 1) ? apply(fn, KEEL_OP_OR, a.low, a.high) : KEEL_NO_VALUE;
}

keel_value keel_expand_wide_select(keel_fn *fn, keel_value test, keel_value then,
                                   keel_value otherwise)
{
    const keel_halves a = keel_split(fn, then, KEEL_INSN_SELECT);
    const keel_halves b = keel_split(fn, otherwise, KEEL_INSN_SELECT);
    if (keel_is_split(fn, keel_type_of(test)))
        test = keel_narrow_test(fn, KEEL_INSN_SELECT, test);
    const keel_value low = keel_select(fn, test, a.low, b.low);
    if (is(fn, a.high, 0) && is(fn, b.high, 0))
        return keel_join(fn, (keel_halves){low, a.high});
    return keel_join(fn, (keel_halves){low, keel_select(fn, test, a.high, b.high)});
}
