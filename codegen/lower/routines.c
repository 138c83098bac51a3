/* Divides 64-bit integers on a machine that cannot: by way of its floats, or else bit by bit.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/routines.h"

#include "lower/expand.h"

const char *keel_routine_name(keel_routine routine)
{
    static const char *const names[] = {"(sdiv)", "(udiv)", "(srem)", "(urem)", "(fdiv)", "(sqrt)"};
    return names[routine];
}

keel_sig keel_routine_sig(keel_compiler *compiler, keel_routine routine)
{
    const keel_type type = routine < KEEL_ROUTINE_FDIV ? KEEL_I64 : KEEL_F64;
    const keel_type types[] = {type, type};
    const uint32_t count = routine == KEEL_ROUTINE_SQRT ? 1 : 2;
    return keel_sig_of(compiler, &(keel_signature){types, types, count, 1, KEEL_CONV_C});
}

keel_value keel_call_routine(keel_fn *fn, keel_routine routine, keel_value a, keel_value b)
{
    keel_value result = KEEL_NO_VALUE;
    const keel_sig sig = keel_routine_sig(fn->compiler, routine);
    if (!keel_fn_failed(fn))
        keel_build_call(fn, KEEL_INSN_CALL, sig, keel_routine_placeholder(routine).index, 0,
                        (const keel_value[]){a, b}, &result);
    fn->routines |= (uint8_t)KEEL_BIT(routine);
    return result;
}

/* -a if `sign` is all ones, and a if it is zero. */
static keel_value with_sign(keel_fn *fn, keel_value a, keel_value sign)
{
    return keel_sub(fn, keel_xor(fn, a, sign), sign);
}

static void finish(keel_fn *fn, keel_value size, keel_value sign)
{
    const keel_value result = with_sign(fn, size, sign);
    keel_ret(fn, &result, 1);
}

/* The reciprocal is made a little too small, by more than four roundings in any mode can make up.
 * So the first estimate falls short by less than 2^17, and the second by 1 at most. */
static keel_value divide_large(keel_fn *fn, keel_value left, keel_value divisor, bool wants_rest)
{
    const keel_value size = keel_unary(fn, KEEL_OP_U_TO_F64, divisor);
    const keel_value scale = keel_binary(fn, KEEL_OP_FDIV, keel_f64(fn, 1 - 0x1p-49), size);
    static const keel_type estimates[] = {KEEL_I64, KEEL_I32};
    keel_value quotient = keel_i64(fn, 0);
    for (size_t i = 0; i < KEEL_COUNT(estimates); i++) {
        const keel_value ratio = keel_mul(fn, keel_unary(fn, KEEL_OP_U_TO_F64, left), scale);
        const keel_value part =
            keel_unary(fn, KEEL_OP_U_TO_I64, keel_to_unsigned_unchecked(fn, estimates[i], ratio));
        quotient = keel_add(fn, part, quotient);
        left = keel_sub(fn, left, keel_mul(fn, part, divisor));
    }
    const keel_value fits_again = keel_compare(fn, KEEL_UGE, left, divisor);
    return wants_rest ? keel_select(fn, fits_again, keel_sub(fn, left, divisor), left)
                      : keel_add(fn, quotient, keel_unary(fn, KEEL_OP_U_TO_I64, fits_again));
}

/* The divisor, which is not zero, is raised as far as it fits. On its way back down, each step
 * gives a bit of the quotient. */
static keel_value divide_bit_by_bit(keel_fn *fn, keel_value dividend, keel_value divisor,
                                    bool wants_rest)
{
    enum {
        LEFT,
        STEP,
        BIT,
        QUOTIENT,
        COUNT
    };
    const keel_value zero = keel_i64(fn, 0);
    const keel_value first[COUNT] = {dividend, divisor, keel_i64(fn, 1), zero};
    keel_var vars[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        keel_set(fn, vars[i] = keel_var_new(fn, KEEL_I64), first[i]);
    const keel_value half = keel_with(fn, KEEL_OP_USHR, dividend, 1);
    const keel_block up = keel_block_new(fn);
    const keel_block down = keel_block_new(fn);

    keel_block_start(fn, up);
    keel_jump_if(fn, keel_compare(fn, KEEL_UGT, keel_get(fn, vars[STEP]), half), down);
    for (size_t i = STEP; i <= BIT; i++)
        keel_set(fn, vars[i], keel_with(fn, KEEL_OP_SHL, keel_get(fn, vars[i]), 1));
    keel_jump(fn, up);

    keel_block_start(fn, down);
    const keel_value left = keel_get(fn, vars[LEFT]);
    const keel_value fits = keel_compare(fn, KEEL_UGE, left, keel_get(fn, vars[STEP]));
    const keel_value bit = keel_select(fn, fits, keel_get(fn, vars[BIT]), zero);
    const keel_value step = keel_select(fn, fits, keel_get(fn, vars[STEP]), zero);
    keel_set(fn, vars[LEFT], keel_sub(fn, left, step));
    keel_set(fn, vars[QUOTIENT], keel_or(fn, keel_get(fn, vars[QUOTIENT]), bit));
    for (size_t i = STEP; i <= BIT; i++)
        keel_set(fn, vars[i], keel_with(fn, KEEL_OP_USHR, keel_get(fn, vars[i]), 1));
    keel_jump_if(fn, keel_get(fn, vars[BIT]), down);
    return keel_get(fn, vars[wants_rest ? LEFT : QUOTIENT]);
}

/* Finishes, if both operands fit in 32 bits. */
static void divide_if_small(keel_fn *fn, const keel_value sizes[2], keel_value sign,
                            bool wants_rest)
{
    const keel_block large = keel_block_new(fn);
    keel_jump_if(fn, keel_with(fn, KEEL_OP_USHR, keel_or(fn, sizes[0], sizes[1]), 32), large);
    const keel_value dividend = keel_unary(fn, KEEL_OP_WRAP, sizes[0]);
    const keel_value small =
        keel_divide_unchecked(fn, wants_rest ? KEEL_OP_RAW_UREM : KEEL_OP_RAW_UDIV, dividend,
                              keel_unary(fn, KEEL_OP_WRAP, sizes[1]));
    finish(fn, keel_unary(fn, KEEL_OP_U_TO_I64, small), sign);
    keel_block_start(fn, large);
}

static void build_integer_division(keel_fn *fn, keel_routine routine)
{
    const bool is_signed = routine == KEEL_ROUTINE_SDIV || routine == KEEL_ROUTINE_SREM;
    const bool wants_rest = routine >= KEEL_ROUTINE_SREM;
    keel_value signs[2];
    keel_value sizes[2];
    for (uint32_t i = 0; i < 2; i++) {
        signs[i] = is_signed ? keel_with(fn, KEEL_OP_SSHR, keel_param(fn, i), 63) : keel_i64(fn, 0);
        sizes[i] = with_sign(fn, keel_param(fn, i), signs[i]);
    }
    const keel_value sign = wants_rest ? signs[0] : keel_xor(fn, signs[0], signs[1]);

    const bool uses_floats = keel_may_use_floats(fn);
    /* With neither, a division of i32s would come back here. */
    if (uses_floats || keel_target_has(fn, KEEL_OP_RAW_UDIV, KEEL_I32))
        divide_if_small(fn, sizes, sign, wants_rest);
    finish(fn, (uses_floats ? divide_large : divide_bit_by_bit)(fn, sizes[0], sizes[1], wants_rest),
           sign);
}

void keel_build_routine(keel_fn *fn, keel_routine routine)
{
    if (routine == KEEL_ROUTINE_FDIV)
        keel_build_float_division(fn);
    else if (routine == KEEL_ROUTINE_SQRT)
        keel_build_square_root(fn);
    else
        build_integer_division(fn, routine);
}
