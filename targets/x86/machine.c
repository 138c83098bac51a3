/* What every module knows of x86-64 and of i386. */
#include "machine.h"

static bool apply_rel32(uint8_t *site, keel_addr address, keel_addr target)
{
    uint64_t distance = target - (address + 4);
    if (!keel_fits_signed((int64_t)distance, 32))
        return false;
    keel_write_le32(site, (uint32_t)distance);
    return true;
}

static bool apply_abs32(uint8_t *site, keel_addr address, keel_addr target)
{
    (void)address;
    keel_write_le32(site, (uint32_t)target);
    return target <= UINT32_MAX;
}

/* The immediate of a mov follows its opcode and, on x86-64, a REX. */
static bool apply_mov64(uint8_t *site, keel_addr address, keel_addr target)
{
    (void)address;
    keel_write(site + 2, 8, KEEL_LITTLE_ENDIAN, target);
    return true;
}

static keel_addr read_mov64(const uint8_t *site, keel_addr address)
{
    (void)address;
    return keel_read(site + 2, 8, KEEL_LITTLE_ENDIAN);
}

static bool apply_mov32(uint8_t *site, keel_addr address, keel_addr target)
{
    return apply_abs32(site + 1, address, target);
}

static keel_addr read_mov32(const uint8_t *site, keel_addr address)
{
    (void)address;
    return keel_read_le32(site + 1);
}

/* A 32-bit address space wraps round, so every distance in it fits. */
static bool apply_wrapping_rel32(uint8_t *site, keel_addr address, keel_addr target)
{
    return apply_abs32(site, address, (uint32_t)(target - (address + 4)));
}

static bool apply_popped32(uint8_t *site, keel_addr address, keel_addr target)
{
    return apply_abs32(site, address, (uint32_t)(target - (address - X86_POP_TO_OFFSET)));
}

static const keel_reloc_kind x86_64_relocs[] = {
    [X86_RELOC_REL32] = {.name = "rel32", .size = 4, .pc_relative = true, .apply = apply_rel32},
    [X86_RELOC_MOV] = {.name = "mov64", .size = 10, .apply = apply_mov64, .read = read_mov64},
};

static const keel_reloc_kind i386_relocs[] = {
    [X86_RELOC_REL32] = {.name = "rel32",
                         .size = 4,
                         .pc_relative = true,
                         .apply = apply_wrapping_rel32},
    [X86_RELOC_MOV] = {.name = "mov32", .size = 5, .apply = apply_mov32, .read = read_mov32},
    [X86_RELOC_ABS32] = {.name = "abs32", .size = 4, .apply = apply_abs32},
    [X86_RELOC_POPPED32] = {.name = "popped32",
                            .size = 4,
                            .pc_relative = true,
                            .apply = apply_popped32},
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
    .io_area = {.start = UINT64_C(0x210000000000), .size = 0x100000},
    .local_mutable_area = {.start = UINT64_C(0x220000000000), .size = UINT64_C(1) << 36},
    .local_immutable_area = {.start = UINT64_C(0x230000000000), .size = UINT64_C(1) << 36},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .reloc_kinds = x86_64_relocs,
    .reloc_kind_count = KEEL_COUNT(x86_64_relocs),
};

const keel_machine keel_machine_i386 = {
    .name = "i386",
    .word_size = 4,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 4096,
    .stack_alignment = 16,
    .feature_names = feature_names,
    .feature_count = KEEL_COUNT(feature_names),
    /* Above programs and their heaps, and below the libraries even where the kernel keeps 1 GiB. */
    .image_area = {.start = 0x60000000, .size = UINT64_C(1) << 30},
    .io_area = {.start = 0x3f000000, .size = 0x100000},
    .local_mutable_area = {.start = 0x20000000, .size = 0x10000000},
    .local_immutable_area = {.start = 0x30000000, .size = 0x0f000000},
    .constant_area = {.start = 0x3f800000, .size = 0x10000},
    .reloc_kinds = i386_relocs,
    .reloc_kind_count = KEEL_COUNT(i386_relocs),
};
