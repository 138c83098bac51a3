/* What every module knows of AArch64. */
#include "machine.h"

static bool apply_branch(uint8_t *site, keel_addr address, keel_addr target)
{
    const int64_t distance = (int64_t)(target - address);
    if (!keel_fits_signed(distance, 28) || distance % 4 != 0)
        return false;
    set_branch_distance(site, (int32_t)distance);
    return true;
}

static bool apply_far(uint8_t *site, keel_addr address, keel_addr target)
{
    const int64_t distance = (int64_t)(target - address);
    if (!keel_fits_signed(distance, 32))
        return false;
    set_far_distance(site, (int32_t)distance);
    return true;
}

static bool apply_word(uint8_t *site, keel_addr address, keel_addr target)
{
    (void)address;
    set_word(site, target);
    return true;
}

static keel_addr read_word(const uint8_t *site, keel_addr address)
{
    (void)address;
    keel_addr word = 0;
    for (size_t i = 0; i < 4; i++)
        word |= (keel_addr)(uint16_t)(keel_read_le32(site + 4 * i) >> 5) << 16 * i;
    return word;
}

static const keel_reloc_kind reloc_kinds[AARCH64_RELOC_COUNT] = {
    [AARCH64_RELOC_BRANCH] = {.name = "branch26",
                              .size = 4,
                              .pc_relative = true,
                              .apply = apply_branch,
                              .reach = AARCH64_BRANCH_REACH},
    [AARCH64_RELOC_FAR] = {.name = "far32", .size = 8, .pc_relative = true, .apply = apply_far},
    [AARCH64_RELOC_WORD] = {.name = "movw64", .size = 16, .apply = apply_word, .read = read_word},
};

const keel_machine keel_machine_aarch64 = {
    .name = "aarch64",
    .word_size = 8,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 65536,
    .stack_alignment = 16,
    /* Below programs and libraries even where the kernel has only 39 bits of address. */
    .image_area = {.start = UINT64_C(1) << 37, .size = UINT64_C(1) << 36},
    .io_area = {.start = UINT64_C(0x3000000000), .size = 0x100000},
    .local_mutable_area = {.start = UINT64_C(0x3100000000), .size = UINT64_C(1) << 32},
    .local_immutable_area = {.start = UINT64_C(0x3200000000), .size = UINT64_C(1) << 32},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .reloc_kinds = reloc_kinds,
    .reloc_kind_count = AARCH64_RELOC_COUNT,
};
