/* The 8-bit floating-point immediate of VFP and AArch64. */
#include "values.h"

#include <keel/bits.h>
#include <keel/imm_aarch64.h>
#include <keel/imm_arm.h>

#include <criterion/criterion.h>

/* Any value that is accepted must be the one that its field stands for. */
static bool fits(uint64_t bits, uint32_t width)
{
    uint32_t arm = 0;
    uint32_t aarch64 = 0;
    bool accepted = keel_arm_float_imm(bits, width, &arm);
    cr_assert_eq(keel_aarch64_float_imm(bits, width, &aarch64), accepted);
    cr_assert_eq(aarch64, arm);
    cr_assert(!accepted || (arm < 256 && float_bits(float_value(arm), width) == bits));
    return accepted;
}

Test(float_imm, exactly_256_values_fit_and_none_with_a_low_bit)
{
    for (uint32_t width = 32; width <= 64; width += 32) {
        uint32_t values = 0;
        for (uint64_t top = 0; top < 1 << 16; top++)
            values += fits(top << (width - 16), width);
        cr_assert_eq(values, 256);
        for (uint32_t bit = 0; bit < width - 16; bit++)
            cr_assert_not(fits(float_bits(1.0, width) | KEEL_BIT(bit), width));
    }
}
