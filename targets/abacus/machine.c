/* What every module knows of Abacus. */
#include "machine.h"

static bool set_immediate(uint8_t *site, keel_addr bits, bool fits)
{
    if (fits)
        keel_write_le32(site + 4, (uint32_t)bits);
    return fits;
}

static bool apply_distance(uint8_t *site, keel_addr address, keel_addr target)
{
    return set_immediate(site, target - address, keel_fits_signed((int64_t)(target - address), 33));
}

static bool apply_word(uint8_t *site, keel_addr address, keel_addr word)
{
    (void)address;
    return set_immediate(site, word, word <= UINT32_MAX);
}

static keel_addr read_word(const uint8_t *site, keel_addr address)
{
    (void)address;
    return keel_read_le32(site + 4);
}

static const keel_reloc_kind reloc_kinds[ABACUS_RELOC_COUNT] = {
    [ABACUS_RELOC_DISTANCE] = {"distance", 8, true, 0, apply_distance, NULL, NULL},
    [ABACUS_RELOC_WORD] = {"word", 8, false, 0, apply_word, read_word, NULL},
};

static const char *const feature_names[] = {"pmar-arithmetic"};

const keel_machine keel_machine_abacus = {
    .name = "abacus",
    .word_size = 4,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 4096,
    .stack_alignment = 16,
    .feature_names = feature_names,
    .feature_count = KEEL_COUNT(feature_names),
    .local_mutable_area = {.start = 0x08000000, .size = 0x04000000},
    .local_immutable_area = {.start = 0x0c000000, .size = 0x03000000},
    .io_area = {.start = 0x0f000000, .size = 0x100000},
    .image_area = {.start = 0x10000000, .size = 0x08000000},
    .constant_area = {.start = 0x18000000, .size = 0x10000},
    .reloc_kinds = reloc_kinds,
    .reloc_kind_count = ABACUS_RELOC_COUNT,
};
