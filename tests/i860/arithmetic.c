/* What the i860 does in software, against the host's hardware. */
#include "guest.h"

#include "fuzz/random.h"

#include <inttypes.h>
#include <math.h>

enum {
    BATCH = 1 << 15,
    CELL = 8,
};

TestSuite(arithmetic, .timeout = 120);

typedef uint64_t operation(uint64_t a, uint64_t b);
typedef void operand_maker(rng *seed, uint64_t operands[2]);

static double f64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float f32(uint64_t bits)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

#define BITS(value) keel_read(&(__typeof__(value)){value}, sizeof(value), KEEL_HOST_ORDER)

static bool is_nan(const char *type, uint64_t bits)
{
    return type[0] == 'f' && (type[1] == '6' ? isnan(f64(bits)) : isnan(f32(bits)));
}

/* `expression` has %a and %b of the type. */
static void check(const char *type, const char *expression, operand_maker *make,
                  operation *expected)
{
    static uint64_t operands[BATCH][2];
    guest g = open_space("i860");
    char source[400];
    snprintf(source, sizeof source,
             "func @f(%%start: ptr, %%end: ptr) {\n var $p: ptr\n $p = %%start\nmore:\n %%a: %s = "
             "load [$p]\n"
             " %%b: %s = load [$p + 8]\n %%r = %s\n store [$p], %%r\n $p = add $p, 16\n"
             " jump_if ne $p, %%end, more\n ret\n}",
             type, type, expression);
    load_source(&g, source, NULL, 0);
    keel_addr start = 0;
    cr_assert_eq(g.space->map(g.space, sizeof operands, KEEL_ACCESS_WRITE, &start, NULL), KEEL_OK);
    uint8_t *cells = g.space->view(g.space, start, sizeof operands);
    const size_t size = type[1] == '6' ? 8 : 4;
    rng seed = {1};
    for (uint64_t batch = batch_count(); batch > 0; batch--) {
        for (size_t i = 0; i < BATCH; i++) {
            make(&seed, operands[i]);
            keel_write(cells + 2 * i * CELL, CELL, KEEL_LITTLE_ENDIAN, operands[i][0]);
            keel_write(cells + (2 * i + 1) * CELL, CELL, KEEL_LITTLE_ENDIAN, operands[i][1]);
        }
        result_of(&g, "f", ARGS(start, start + sizeof operands));
        for (size_t i = 0; i < BATCH; i++) {
            const uint64_t got = keel_read(cells + 2 * i * CELL, size, KEEL_LITTLE_ENDIAN);
            const uint64_t wanted = expected(operands[i][0], operands[i][1]);
            if (got != wanted && !(is_nan(type, got) && is_nan(type, wanted)))
                cr_assert_fail("%s of %" PRIx64 " and %" PRIx64 " is %" PRIx64 ", not %" PRIx64,
                               expression, operands[i][0], operands[i][1], wanted, got);
        }
    }
    close_guest(&g);
}

/* Long runs of ones and zeros find the edges of rounding. */
static uint64_t patterned(rng *seed)
{
    const uint64_t choice = random_bits(seed);
    const uint64_t run = UINT64_MAX >> choice % 64 << (choice >> 8) % 64;
    const uint64_t ways[] = {random_bits(seed), run, ~run, (choice >> 20) % 4,
                             random_bits(seed) >> choice % 64};
    return ways[(choice >> 40) % KEEL_COUNT(ways)];
}

static void any_bits(rng *seed, uint64_t operands[2])
{
    operands[0] = patterned(seed);
    operands[1] = patterned(seed);
}

static double near_one(rng *seed)
{
    return f64(UINT64_C(0x3ff) << 52 | patterned(seed) << 12 >> 12);
}

/* The quotient is at the edge of the subnormals or of overflow, or is nearly short enough to tie.
 */
static void hard_quotients(rng *seed, uint64_t operands[2])
{
    static const int exponents[] = {-1080, -1050, -30, 990};
    const double b = near_one(seed);
    const double a = random_bits(seed) % 2 ? near_one(seed) : b * near_one(seed);
    const int exponent =
        exponents[random_bits(seed) % KEEL_COUNT(exponents)] + (int)(random_bits(seed) % 40);
    operands[0] = BITS(ldexp(a, exponent / 2)) + random_bits(seed) % 3 - 1;
    operands[1] = BITS(ldexp(b, exponent / 2 - exponent)) | random_bits(seed) << 63;
}

/* The root is next to a double, or next to the midpoint of two. */
static void hard_roots(rng *seed, uint64_t operands[2])
{
    const double root = near_one(seed);
    const double square = root * f64(BITS(root) + random_bits(seed) % 2);
    operands[0] =
        BITS(ldexp(square, 2 * (int)(random_bits(seed) % 1050) - 1076)) + random_bits(seed) % 3 - 1;
    operands[1] = 0;
}

/* The dividend is a multiple of the divisor, or next to one. No division traps. */
static void dividing(rng *seed, uint64_t operands[2], uint64_t mask)
{
    do {
        any_bits(seed, operands);
        operands[1] &= mask;
        if (operands[1] && random_bits(seed) % 2)
            operands[0] = (operands[0] & mask) / operands[1] * operands[1] - random_bits(seed) % 2;
    } while (!operands[1] || (operands[1] == mask && (operands[0] & mask) == mask / 2 + 1));
}

static void dividing_32(rng *seed, uint64_t operands[2])
{
    dividing(seed, operands, UINT32_MAX);
}

static void dividing_64(rng *seed, uint64_t operands[2])
{
    dividing(seed, operands, UINT64_MAX);
}

#define OPERATION(name, result)                  \
    static uint64_t name(uint64_t a, uint64_t b) \
    {                                            \
        (void)b;                                 \
        return result;                           \
    }
OPERATION(divide_f64, BITS(f64(a) / f64(b)))
OPERATION(divide_f32, BITS(f32(a) / f32(b)))
OPERATION(root_f64, BITS(sqrt(f64(a))))
OPERATION(root_f32, BITS(sqrtf(f32(a))))
OPERATION(divide_u32, (uint32_t)a / (uint32_t)b)
OPERATION(divide_s32, (uint32_t)((int32_t)a / (int32_t)b))
OPERATION(divide_u64, a / b)
OPERATION(multiply_64, (a * b))

Test(arithmetic, division_is_correctly_rounded)
{
    check("f64", "fdiv %a, %b", any_bits, divide_f64);
    check("f64", "fdiv %a, %b", hard_quotients, divide_f64);
    check("f32", "fdiv %a, %b", any_bits, divide_f32);
}

Test(arithmetic, square_root_is_correctly_rounded)
{
    check("f64", "sqrt %a", any_bits, root_f64);
    check("f64", "sqrt %a", hard_roots, root_f64);
    check("f32", "sqrt %a", any_bits, root_f32);
}

Test(arithmetic, integers_divide_and_multiply_exactly)
{
    check("i32", "udiv %a, %b", dividing_32, divide_u32);
    check("i32", "sdiv %a, %b", dividing_32, divide_s32);
    check("i64", "udiv %a, %b", dividing_64, divide_u64);
    check("i64", "mul %a, %b", any_bits, multiply_64);
}
