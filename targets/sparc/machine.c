/* What every module knows of 64-bit and 32-bit SPARC. */
#include "machine.h"

static bool apply_call32(uint8_t *site, keel_addr address, keel_addr target)
{
    if ((target - address) % 4 != 0)
        return false;
    set_call_distance(site, (uint32_t)(target - address));
    return true;
}

static bool apply_far32(uint8_t *site, keel_addr address, keel_addr target)
{
    set_far_pair(site, (int32_t)(uint32_t)(target - address));
    return true;
}

/* Only a 32-bit address space wraps round, so that every distance in it fits. */
static bool apply_call64(uint8_t *site, keel_addr address, keel_addr target)
{
    return keel_fits_signed((int64_t)(target - address), 32) && apply_call32(site, address, target);
}

static bool apply_far64(uint8_t *site, keel_addr address, keel_addr target)
{
    return keel_fits_signed((int64_t)(target - address + 4), 32) &&
           apply_far32(site, address, target);
}

static bool apply_word(uint8_t *site, keel_addr address, keel_addr word)
{
    (void)address;
    if (word > UINT32_MAX)
        return false;
    set_word_pair(site, (uint32_t)word);
    return true;
}

static keel_addr read_word(const uint8_t *site, keel_addr address)
{
    (void)address;
    return word_at(site) << 10 | (word_at(site + 4) & 0x3ff);
}

static const keel_reloc_kind sparc64_relocs[] = {
    [SPARC_RELOC_CALL] = {.name = "call", .size = 4, .pc_relative = true, .apply = apply_call64},
    [SPARC_RELOC_FAR] = {.name = "far", .size = 8, .pc_relative = true, .apply = apply_far64},
};

static const keel_reloc_kind sparc32_relocs[] = {
    [SPARC_RELOC_CALL] = {.name = "call", .size = 4, .pc_relative = true, .apply = apply_call32},
    [SPARC_RELOC_FAR] = {.name = "far", .size = 8, .pc_relative = true, .apply = apply_far32},
    [SPARC_RELOC_WORD] = {.name = "halves", .size = 8, .apply = apply_word, .read = read_word},
};

/* %i7 is the last word of a window. */
#define WINDOWS(word, reserved)                                                          \
    {                                                                                    \
        .saved_bytes = SPARC_WINDOW_WORDS * (word), .reserved_bytes = (reserved),        \
        .link_offset = (SPARC_WINDOW_WORDS - 1) * (word), .link_skip = SPARC_RETURN_SKIP \
    }

const keel_machine keel_machine_sparc64 = {
    .name = "sparc64",
    .word_size = 8,
    .byte_order = KEEL_BIG_ENDIAN,
    .largest_page = 8192,
    .stack_alignment = 16,
    .windows = WINDOWS(8, SPARC64_RESERVED_BYTES),
    /* Below 2^40, where Linux loads a position-independent program. */
    .image_area = {.start = 0x2000000000, .size = 0x1000000000},
    .io_area = {.start = 0x1ffff00000, .size = 0x100000},
    .local_mutable_area = {.start = 0x1000000000, .size = 0x800000000},
    .local_immutable_area = {.start = 0x1800000000, .size = 0x7fff00000},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .reloc_kinds = sparc64_relocs,
    .reloc_kind_count = KEEL_COUNT(sparc64_relocs),
};

/* In the order of sparc_feature's bits. */
static const char *const feature_names[] = {"v8plus"};

const keel_machine keel_machine_sparc32 = {
    .name = "sparc32",
    .word_size = 4,
    .byte_order = KEEL_BIG_ENDIAN,
    .largest_page = 8192, /* under a 64-bit kernel */
    .stack_alignment = 8,
    .windows = WINDOWS(4, SPARC32_RESERVED_BYTES),
    .feature_names = feature_names,
    .feature_count = KEEL_COUNT(feature_names),
    /* Above a program and its heap, and below the libraries. */
    .image_area = {.start = 0x20000000, .size = 0x10000000},
    .io_area = {.start = 0x1ff00000, .size = 0x100000},
    .local_mutable_area = {.start = 0x10000000, .size = 0x08000000},
    .local_immutable_area = {.start = 0x18000000, .size = 0x07f00000},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .reloc_kinds = sparc32_relocs,
    .reloc_kind_count = KEEL_COUNT(sparc32_relocs),
};
