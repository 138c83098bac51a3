/* What every module knows of 32-bit ARM. */
#include "machine.h"

/* b and bl stay in ARM state, so they cannot go to a Thumb address. */
static bool apply_branch(uint8_t *site, keel_addr address, keel_addr target)
{
    const keel_addr distance = target - address;
    if (!keel_fits_signed((int64_t)(distance - PC_AHEAD), 26) || distance % 4 != 0)
        return false;
    set_imm24_distance(site, (uint32_t)distance);
    return true;
}

/* Sums wrap, so a 32-bit distance leads from any address of the machine to any other. */
static bool apply_far(void (*set)(uint8_t *, uint32_t), uint8_t *site, keel_addr distance)
{
    if (!keel_fits_signed((int64_t)distance, 33))
        return false;
    set(site, (uint32_t)distance);
    return true;
}

static bool apply_far_bytes(uint8_t *site, keel_addr address, keel_addr target)
{
    return apply_far(set_far_bytes, site, target - address);
}

static bool apply_far_halves(uint8_t *site, keel_addr address, keel_addr target)
{
    return apply_far(set_far_halves, site, target - address);
}

static bool apply_word(void (*set)(uint8_t *, uint32_t), uint8_t *site, keel_addr word)
{
    if (word > UINT32_MAX)
        return false;
    set(site, (uint32_t)word);
    return true;
}

static bool apply_bytes(uint8_t *site, keel_addr address, keel_addr word)
{
    (void)address;
    return apply_word(set_bytes, site, word);
}

static bool apply_halves(uint8_t *site, keel_addr address, keel_addr word)
{
    (void)address;
    return apply_word(set_halves, site, word);
}

static keel_addr read_bytes(const uint8_t *site, keel_addr address)
{
    (void)address;
    uint32_t word = 0;
    for (size_t i = 0; i < 4; i++)
        word |= unrotated(keel_read_le32(site + 4 * i));
    return word;
}

static uint32_t half_at(const uint8_t *site)
{
    const uint32_t instruction = keel_read_le32(site);
    return (instruction >> 4 & 0xf000) | (instruction & 0xfff);
}

static keel_addr read_halves(const uint8_t *site, keel_addr address)
{
    (void)address;
    return half_at(site + 4) << 16 | half_at(site);
}

/* ---- Subprimitives. Each multiple of 256 below 0x10000 is a rotated immediate ---- */

#define B UINT32_C(0xea000000)
#define BL UINT32_C(0xeb000000)
#define BLX_LR UINT32_C(0xe12fff3e)
#define LDR_PC_NEXT_WORD UINT32_C(0xe51ff004)
#define MOV_LR_IMM UINT32_C(0xe3a0e000)
#define MOV_LR_PC UINT32_C(0xe1a0e00f)
#define MOV_PC_IMM UINT32_C(0xe3a0f000)
#define MOV_R0_R0 UINT32_C(0xe1a00000)

static bool apply_jump(uint8_t *site, keel_addr address, keel_addr target)
{
    keel_write_le32(site, B);
    return apply_branch(site, address, target);
}

static bool apply_call(uint8_t *site, keel_addr address, keel_addr target)
{
    keel_write_le32(site, BL);
    return apply_branch(site, address, target);
}

/* The no-op comes first, so the return address stays where the side tables have it. */
static bool apply_long_call(uint8_t *site, keel_addr address, keel_addr target)
{
    keel_write_le32(site, MOV_R0_R0);
    return apply_call(site + 4, address + 4, target);
}

static void jump_to_slot(uint8_t *site, keel_addr slot)
{
    keel_write_le32(site, MOV_PC_IMM | rotated((uint32_t)slot));
}

static void call_by_register(uint8_t *site, keel_addr slot)
{
    keel_write_le32(site, MOV_LR_IMM | rotated((uint32_t)slot));
    keel_write_le32(site + 4, BLX_LR);
}

static void call_by_link(uint8_t *site, keel_addr slot)
{
    keel_write_le32(site, MOV_LR_PC);
    jump_to_slot(site + 4, slot);
}

/* It is the stub's jump that names the slot. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it has the type of the hook. */
static void call_by_stub(uint8_t *site, keel_addr slot)
{
    (void)site;
    (void)slot;
}

/* A load of pc can go to Thumb code too. */
static void write_jump(uint8_t *slot, keel_addr target)
{
    keel_write_le32(slot, LDR_PC_NEXT_WORD);
    keel_write_le32(slot + 4, (uint32_t)target);
}

#define SUBPRIM_KIND(text, bytes, direct, in_slot)                               \
    {                                                                            \
        .name = (text), .size = (bytes), .pc_relative = true, .apply = (direct), \
        .use_slot = (in_slot)                                                    \
    }

static const keel_reloc_kind reloc_kinds[ARM_RELOC_COUNT] = {
    [ARM_RELOC_BRANCH] = {.name = "branch24",
                          .size = 4,
                          .pc_relative = true,
                          .apply = apply_branch,
                          .reach = ARM_BRANCH_REACH},
    [ARM_RELOC_FAR_BYTES] = {.name = "far_bytes",
                             .size = 16,
                             .pc_relative = true,
                             .apply = apply_far_bytes},
    [ARM_RELOC_FAR_HALVES] = {.name = "far_halves",
                              .size = 8,
                              .pc_relative = true,
                              .apply = apply_far_halves},
    [ARM_RELOC_WORD_BYTES] = {.name = "bytes",
                              .size = 16,
                              .apply = apply_bytes,
                              .read = read_bytes},
    [ARM_RELOC_WORD_HALVES] = {.name = "halves",
                               .size = 8,
                               .apply = apply_halves,
                               .read = read_halves},
    [ARM_RELOC_SUBPRIM_JUMP] = SUBPRIM_KIND("subprim_jump", 4, apply_jump, jump_to_slot),
    [ARM_RELOC_SUBPRIM_BY_REGISTER] =
        SUBPRIM_KIND("subprim_by_register", 8, apply_long_call, call_by_register),
    [ARM_RELOC_SUBPRIM_BY_LINK] = SUBPRIM_KIND("subprim_by_link", 8, apply_long_call, call_by_link),
    [ARM_RELOC_SUBPRIM_BY_STUB] = SUBPRIM_KIND("subprim_by_stub", 4, apply_call, call_by_stub),
};

/* In the order of arm_feature's bits. */
static const char *const feature_names[] = {"movw", "idiv", "vfpv3"};

const keel_machine keel_machine_arm = {
    .name = "arm",
    .word_size = 4,
    .byte_order = KEEL_LITTLE_ENDIAN,
    .largest_page = 65536, /* under a 64-bit kernel */
    .stack_alignment = 8,
    .feature_names = feature_names,
    .feature_count = KEEL_COUNT(feature_names),
    /* Above a program and its heap, and below the libraries even where the kernel takes 3 GiB. */
    .image_area = {.start = 0x20000000, .size = 0x10000000},
    .io_area = {.start = 0x1ff00000, .size = 0x100000},
    .local_mutable_area = {.start = 0x10000000, .size = 0x08000000},
    .local_immutable_area = {.start = 0x18000000, .size = 0x07f00000},
    .constant_area = {.start = 0x30000000, .size = 0x10000},
    .subprims = {.area = {.start = 0x4000, .size = UINT64_C(192) * 256},
                 .slot_size = 256,
                 /* The far half of a branch's reach, as a program starts in the near half. */
                 .image_area = {.start = 0x1000000, .size = 0x1000000},
                 .write_jump = write_jump},
    .reloc_kinds = reloc_kinds,
    .reloc_kind_count = ARM_RELOC_COUNT,
};
