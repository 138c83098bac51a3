/* What every module knows of MIPS, in each width and byte order. */
#include "machine.h"

static bool apply_branch(const keel_machine *machine, uint8_t *site, keel_addr distance)
{
    if (!keel_fits_signed((int64_t)(distance - 4), 18) || distance % 4 != 0)
        return false;
    set_branch_distance(site, machine->byte_order, (uint32_t)distance);
    return true;
}

/* Sums wrap on a 32-bit machine, so there a distance leads from any address to any other. */
static bool apply_far(const keel_machine *machine, uint8_t *site, keel_addr distance)
{
    const bool reaches = machine->word_size == 4
                             ? keel_fits_signed((int64_t)distance, 33)
                             : keel_fits_signed((int64_t)(distance - LINK_AHEAD + 0x8000), 32);
    if (reaches)
        set_far_distance(site, machine->byte_order, (uint32_t)distance);
    return reaches;
}

static bool apply_word(const keel_machine *machine, uint8_t *site, keel_addr word)
{
    if (word != keel_low_word(machine, word))
        return false;
    set_word(site, machine->byte_order, machine->word_size, word);
    return true;
}

static keel_addr read_word(const keel_machine *machine, const uint8_t *site)
{
    const keel_byte_order order = machine->byte_order;
    keel_addr word = 0;
    for (size_t i = 0; i < machine->word_size / 2; i++)
        word = word << 16 | keel_read(site + piece_offset(i) + imm16_offset(order), 2, order);
    return word;
}

/* A relocation is not told its machine, so each machine has its own table. */
#define RELOC_KINDS(table, machine, word_bytes)                                                 \
    static bool table##_branch(uint8_t *site, keel_addr address, keel_addr target)              \
    {                                                                                           \
        return apply_branch(&(machine), site, target - address);                                \
    }                                                                                           \
    static bool table##_far(uint8_t *site, keel_addr address, keel_addr target)                 \
    {                                                                                           \
        return apply_far(&(machine), site, target - address);                                   \
    }                                                                                           \
    static bool table##_word(uint8_t *site, keel_addr address, keel_addr word)                  \
    {                                                                                           \
        (void)address;                                                                          \
        return apply_word(&(machine), site, word);                                              \
    }                                                                                           \
    static keel_addr table##_read(const uint8_t *site, keel_addr address)                       \
    {                                                                                           \
        (void)address;                                                                          \
        return read_word(&(machine), site);                                                     \
    }                                                                                           \
    static const keel_reloc_kind table[MIPS_RELOC_COUNT] = {                                    \
        [MIPS_RELOC_BRANCH] = {"branch16", 4, true, MIPS_BRANCH_REACH, table##_branch, NULL,    \
                               NULL},                                                           \
        [MIPS_RELOC_FAR] = {"far", 16, true, 0, table##_far, NULL, NULL},                       \
        [MIPS_RELOC_WORD] = {"halves", word_bytes, false, 0, table##_word, table##_read, NULL}, \
    }

RELOC_KINDS(little_relocs, keel_machine_mipsel, 8);
RELOC_KINDS(big_relocs, keel_machine_mips, 8);
RELOC_KINDS(wide_relocs, keel_machine_mips64el, 24);

/* The map is above a static program and its heap, and below where QEMU and Linux put the rest. */
#define O32(text, order, relocs)                                                          \
    {                                                                                     \
        .name = (text), .word_size = 4, .byte_order = (order), .largest_page = 65536,     \
        .stack_alignment = 8, .image_area = {.start = 0x20000000, .size = 0x10000000},    \
        .io_area = {.start = 0x1ff00000, .size = 0x100000},                               \
        .local_mutable_area = {.start = 0x10000000, .size = 0x08000000},                  \
        .local_immutable_area = {.start = 0x18000000, .size = 0x07f00000},                \
        .constant_area = {.start = 0x30000000, .size = 0x10000}, .reloc_kinds = (relocs), \
        .reloc_kind_count = MIPS_RELOC_COUNT                                              \
    }

const keel_machine keel_machine_mipsel = O32("mipsel", KEEL_LITTLE_ENDIAN, little_relocs);
const keel_machine keel_machine_mips = O32("mips", KEEL_BIG_ENDIAN, big_relocs);

const keel_machine keel_machine_mips64el = {
    .name = "mips64el",
    .word_size = 8,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 65536,
    .stack_alignment = 16,
    /* Above a static program, and below the others in an address space of 40 bits. */
    .image_area = {.start = 0x2000000000, .size = 0x1000000000},
    .io_area = {.start = 0x1ffff00000, .size = 0x100000},
    .local_mutable_area = {.start = 0x1000000000, .size = 0x800000000},
    .local_immutable_area = {.start = 0x1800000000, .size = 0x7fff00000},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .reloc_kinds = wide_relocs,
    .reloc_kind_count = MIPS_RELOC_COUNT,
};
