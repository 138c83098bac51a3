/* What every module knows of the machine. This file links without the code generator. */
#include "encode.h"

static bool apply_call(uint8_t *site, keel_addr address, keel_addr target)
{
    const int64_t distance = (int64_t)(target - address);
    if (!keel_fits_signed(distance, 21) || distance % 2 != 0)
        return false;
    keel_set_bits(site, ORDER, j_imm(-1), j_imm((int32_t)distance));
    return true;
}

static bool apply_far(uint8_t *site, keel_addr address, keel_addr target)
{
    const uint64_t distance = target - address;
    if (!keel_fits_signed((int64_t)(distance + 0x800), 32))
        return false;
    set_far_distance(site, (uint32_t)distance);
    return true;
}

/* clang-format off */
static const keel_reloc_kind reloc_kinds[RELOC_COUNT] = {
    [RELOC_CALL] = {.name = "jal", .size = 4, .pc_relative = true, .apply = apply_call,
                    .reach = BRANCH_REACH},
    [RELOC_FAR] = {.name = "auipc", .size = 8, .pc_relative = true, .apply = apply_far},
};
/* clang-format on */

static const char *const feature_names[] = {"zba", "zbb"};

/* Sv39, the smallest address space, has 2^38 bytes. Linux puts libraries near the top, but with no
 * limit on the stack it maps upwards from a third of that, in every paging mode. */
const keel_machine keel_machine_riscv64 = {
    .name = "riscv64",
    .word_size = WORD,
    .byte_order = ORDER,
    .largest_page = 65536,
    .stack_alignment = STACK_ALIGNMENT,
    .feature_names = feature_names,
    .feature_count = KEEL_COUNT(feature_names),
    .image_area = {.start = 0x1000000000, .size = 0x500000000},
    .io_area = {.start = 0xffff00000, .size = 0x100000},
    .local_mutable_area = {.start = 0x800000000, .size = 0x400000000},
    .local_immutable_area = {.start = 0xc00000000, .size = 0x3fff00000},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .reloc_kinds = reloc_kinds,
    .reloc_kind_count = RELOC_COUNT,
};
