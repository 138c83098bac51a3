/* What every module knows of the i860. */
#include "machine.h"

static bool apply_branch(uint8_t *site, keel_addr address, keel_addr target)
{
    const keel_addr distance = target - address;
    if (!keel_fits_signed((int64_t)(distance - 4), 28) || distance % 4 != 0)
        return false;
    set_off26_distance(site, (uint32_t)distance);
    return true;
}

/* Sums wrap, so a distance leads from any address to any other. */
static bool apply_far(uint8_t *site, keel_addr address, keel_addr target)
{
    const bool reaches = keel_fits_signed((int64_t)(target - address), 33);
    if (reaches)
        set_far_distance(site, (uint32_t)(target - address));
    return reaches;
}

static bool apply_word(uint8_t *site, keel_addr address, keel_addr word)
{
    (void)address;
    if (word <= UINT32_MAX)
        set_halves(site, (uint32_t)word);
    return word <= UINT32_MAX;
}

static keel_addr read_word(const uint8_t *site, keel_addr address)
{
    (void)address;
    return keel_read_le32(site) << 16 | (keel_read_le32(site + 4) & 0xffff);
}

static const keel_reloc_kind reloc_kinds[I860_RELOC_COUNT] = {
    [I860_RELOC_BRANCH] = {"off26", 4, true, I860_BRANCH_REACH, apply_branch, NULL, NULL},
    [I860_RELOC_FAR] = {"far", 16, true, 0, apply_far, NULL, NULL},
    [I860_RELOC_WORD] = {"halves", 8, false, 0, apply_word, read_word, NULL},
};

/* The map lies in the smallest block that a simulator reserves for itself. */
const keel_machine keel_machine_i860 = {
    .name = "i860",
    .word_size = 4,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 4096,
    .stack_alignment = 16,
    .image_area = {.start = 0x10000000, .size = 0x08000000},
    .io_area = {.start = 0x0ff00000, .size = 0x100000},
    .local_mutable_area = {.start = 0x08000000, .size = 0x04000000},
    .local_immutable_area = {.start = 0x0c000000, .size = 0x03f00000},
    .constant_area = {.start = 0x18000000, .size = 0x10000},
    .reloc_kinds = reloc_kinds,
    .reloc_kind_count = I860_RELOC_COUNT,
};
