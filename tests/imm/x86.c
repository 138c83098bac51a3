/* The sizes of x86's immediates, and the choice of a load, at each edge. */
#include <keel/imm_x86.h>

#include <criterion/criterion.h>

Test(x86, an_operand_takes_the_fewest_bytes_that_extend_to_it)
{
    static const struct {
        int64_t value;
        uint32_t width;
        uint32_t size;
        uint32_t add_or_sub_size;
    } cases[] = {
        {0, 64, 1, 1},          {127, 64, 1, 1},        {128, 64, 4, 1},
        {129, 64, 4, 4},        {-128, 64, 1, 1},       {-129, 64, 4, 4},
        {INT32_MAX, 64, 4, 4},  {INT32_MIN, 64, 4, 4},  {0x80000000, 64, 0, 4},
        {0x80000000, 32, 4, 4}, {0xffffffff, 64, 0, 0}, {0xffffffff, 32, 1, 1},
        {INT64_MIN, 64, 0, 0},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        uint64_t value = (uint64_t)cases[i].value;
        bool inverse = false;
        uint32_t size = keel_x86_add_or_sub_size(value, cases[i].width, &inverse);
        cr_assert_eq(keel_x86_imm_size(value, cases[i].width), cases[i].size, "case %zu", i);
        cr_assert_eq(size, cases[i].add_or_sub_size, "case %zu", i);
        cr_assert_eq(inverse, size != cases[i].size, "case %zu", i);
    }
}

Test(x86, a_load_takes_the_fewest_bytes)
{
    static const struct {
        int64_t value;
        uint32_t width;
        bool keep_flags;
        uint32_t size;
    } cases[] = {
        {0, 64, false, 2},           {0, 64, true, 5},
        {0x100000000, 32, false, 2}, {-1, 32, false, 5},
        {0xffffffff, 64, false, 5},  {0x100000000, 64, false, 10},
        {INT32_MIN, 64, false, 7},   {INT32_MIN - INT64_C(1), 64, false, 10},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        uint8_t bytes[KEEL_X86_MAX_LOAD];
        uint32_t size = keel_x86_load_imm((uint64_t)cases[i].value, cases[i].width,
                                          cases[i].keep_flags, 0, bytes);
        cr_assert_eq(size, cases[i].size, "case %zu", i);
    }
}
