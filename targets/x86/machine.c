/* What every module knows of x86-64. */
#include "machine.h"

static bool apply_rel32(uint8_t *site, keel_addr address, keel_addr target)
{
    uint64_t distance = target - (address + 4);
    if (!keel_fits_signed((int64_t)distance, 32))
        return false;
    keel_write_le32(site, (uint32_t)distance);
    return true;
}

static const keel_reloc_kind reloc_kinds[X86_RELOC_COUNT] = {
    [X86_RELOC_REL32] = {.name = "rel32", .size = 4, .pc_relative = true, .apply = apply_rel32},
};

/* In the order of x86_feature's bits. */
static const char *const feature_names[] = {"sse4.1", "popcnt", "lzcnt", "bmi1", "bmi2", "avx"};

const keel_machine keel_machine_x86_64 = {
    .name = "x86_64",
    .word_size = 8,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 4096,
    .stack_alignment = 16,
    .feature_names = feature_names,
    .feature_count = KEEL_COUNT(feature_names),
    /* Above AddressSanitizer's shadow, and far below where the kernel puts programs and libraries.
     */
    .image_area = {.start = UINT64_C(0x200000000000), .size = UINT64_C(1) << 40},
    .reloc_kinds = reloc_kinds,
    .reloc_kind_count = X86_RELOC_COUNT,
};
