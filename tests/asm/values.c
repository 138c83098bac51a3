/* The tables behind values.h. */
#include "values.h"

#include <keel/bits.h>

#include <float.h>
#include <math.h>

/* Either side of where a field of that many bits ends, upwards and downwards. */
#define AROUND(bits) KEEL_BIT(bits) - 1, KEEL_BIT(bits), -KEEL_BIT(bits), -KEEL_BIT(bits) - 1

/* clang-format off */
static const uint64_t integers[] = {
    AROUND(0), AROUND(5), AROUND(6), AROUND(7), AROUND(8), AROUND(11), AROUND(12), AROUND(15),
    AROUND(16), AROUND(31), AROUND(32), INT64_MAX, KEEL_BIT(63),
    2, 3, 5, 9, 33, 65, 0x3fc, 0x10000005, 0xff00ff, KEEL_BIT(31) + 1, 0x0123456789abcdef, 0xff00ff00ff00ff00,
};

static const double floats[] = {
    0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.5, 0.1, 1234.5678,
    0x1p23 + 1, 0x1p31 - 128, 0x1p31, -0x1p31, 0x1p52 - 0.5, 0x1p63 - 1024, -0x1p63,
    (double)FLT_TRUE_MIN, (double)FLT_MAX, DBL_TRUE_MIN, DBL_MAX, HUGE_VAL, -HUGE_VAL,
};
/* clang-format on */

/* The default NaN, a negative one with a payload, and a signalling one. */
static const uint32_t single_nans[] = {0x7fc00000, 0xffc00123, 0x7f800001};
static const uint64_t double_nans[] = {0x7ff8000000000000, 0xfff8000000000123, 0x7ff0000000000001};

uint32_t edge_count(keel_type type)
{
    return keel_type_is_float(type) ? KEEL_COUNT(floats) + KEEL_COUNT(double_nans)
                                    : KEEL_COUNT(integers);
}

uint64_t edge(keel_type type, uint32_t index)
{
    index %= edge_count(type);
    if (!keel_type_is_float(type))
        return truncated(type, integers[index]);
    if (index >= KEEL_COUNT(floats)) {
        index -= (uint32_t)KEEL_COUNT(floats);
        return type == KEEL_F32 ? single_nans[index] : double_nans[index];
    }
    const float single = (float)floats[index];
    return type == KEEL_F32 ? keel_read(&single, sizeof single, KEEL_HOST_ORDER)
                            : keel_read(&floats[index], sizeof(double), KEEL_HOST_ORDER);
}

uint64_t awkward(uint32_t index)
{
    return (index + 1) * UINT64_C(0x2545f4914f6cdd1d);
}

uint32_t size_of(keel_type type)
{
    return keel_type_size(type, sizeof(void *));
}

uint64_t truncated(keel_type type, uint64_t bits)
{
    return size_of(type) == 4 ? (uint32_t)bits : bits;
}

bool is_quiet_nan(keel_type type, uint64_t bits)
{
    const uint64_t nan = type == KEEL_F32 ? single_nans[0] : double_nans[0];
    return keel_type_is_float(type) && (bits & nan) == nan;
}
