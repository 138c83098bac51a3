/* The manuals' decodings, and seeded samples. */
#include "values.h"

#include <string.h>

uint64_t low_bits(uint32_t count)
{
    return count == 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

uint32_t field(uint32_t word, uint32_t lowest, uint32_t size)
{
    return (uint32_t)(word >> lowest & low_bits(size));
}

uint32_t rotated_value(uint32_t rot_imm8)
{
    uint64_t doubled = field(rot_imm8, 0, 8) * UINT64_C(0x100000001);
    return (uint32_t)(doubled >> 2 * field(rot_imm8, 8, 4));
}

uint64_t bitmask_value(uint32_t n_immr_imms, uint32_t width)
{
    uint32_t immr = field(n_immr_imms, 6, 6);
    uint32_t imms = field(n_immr_imms, 0, 6);
    uint32_t size = 64;
    if (!field(n_immr_imms, 12, 1))
        for (size = 32; imms & size;)
            size /= 2;
    if (size < 2 || size > width || immr >= size || imms % size == size - 1)
        return 0;
    uint64_t value = 0;
    for (uint32_t bit = 0; bit < width; bit++)
        value |= (uint64_t)((bit + immr) % size <= imms % size) << bit;
    return value;
}

double float_value(uint32_t imm8)
{
    double magnitude = (16 + field(imm8, 0, 4)) * (1U << (field(imm8, 4, 3) ^ 4)) / 128.0;
    return field(imm8, 7, 1) ? -magnitude : magnitude;
}

uint64_t float_bits(double value, uint32_t width)
{
    float single = (float)value;
    uint32_t narrow = 0;
    uint64_t wide = 0;
    memcpy(&narrow, &single, sizeof narrow);
    memcpy(&wide, &value, sizeof wide);
    return width == 32 ? narrow : wide;
}

uint32_t arm_sample(rng *r)
{
    uint32_t value = 0;
    for (uint32_t pieces = below(r, 7); pieces > 0; pieces--)
        value |= rotated_value(below(r, 1 << 12));
    return one_in(r, 2) ? value : ~value;
}

/* A bitmask, or nothing, with some halfwords replaced. */
uint64_t wide_sample(rng *r)
{
    uint32_t width = one_in(r, 4) ? 32 : 64;
    uint64_t value = bitmask_value(below(r, 1 << 13), width);
    for (uint32_t changes = below(r, 6); changes > 0; changes--) {
        uint32_t shift = 16 * below(r, 4);
        uint64_t half = one_in(r, 4) ? 0xffff * below(r, 2) : below(r, 1 << 16);
        value = (value & ~(UINT64_C(0xffff) << shift)) | half << shift;
    }
    return one_in(r, 4) ? ~value : value;
}
