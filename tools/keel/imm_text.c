/* Reads back the few instructions that the immediate helpers write. */
#include "imm_text.h"

#include <keel/bits.h>
#include <keel/imm_aarch64.h>
#include <keel/imm_arm.h>
#include <keel/imm_mips.h>
#include <keel/imm_sparc.h>
#include <keel/imm_x86.h>

#include <inttypes.h>
#include <stdio.h>

void print_x86_load(load l)
{
    fputs("1\t", stdout);
    switch (keel_x86_choose_load(l.value, l.width, false)) {
    case KEEL_X86_XOR:
        fputs("xor eax, eax", stdout);
        break;
    case KEEL_X86_MOV_32:
        printf("mov eax, 0x%" PRIx64, l.value);
        break;
    case KEEL_X86_MOV_SIGNED:
        printf("mov rax, -0x%" PRIx64, 0 - l.value);
        break;
    case KEEL_X86_MOV_64:
        printf("movabs rax, 0x%" PRIx64, l.value);
        break;
    }
}

static uint32_t field(uint32_t word, uint32_t lowest, uint32_t size)
{
    return word >> lowest & ((1U << size) - 1);
}

/* Rotates the low `size` bits of `value`, which has no others, by less than `size`. */
static uint64_t rotate_right(uint64_t value, uint32_t count, uint32_t size)
{
    return (value >> count | value << ((size - count) & 63)) & UINT64_MAX >> (64 - size);
}

static void print_words(const uint32_t *words, uint32_t count, void (*print)(uint32_t word))
{
    printf("%" PRIu32 "\t", count);
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? "; " : "", stdout);
        print(words[i]);
    }
}

static void print_arm(uint32_t word)
{
    static const char *const starts[] = {
        [KEEL_ARM_ORR] = "orr r0, r0",
        [KEEL_ARM_MOV] = "mov r0",
        [KEEL_ARM_BIC] = "bic r0, r0",
        [KEEL_ARM_MVN] = "mvn r0",
    };
    uint32_t op = field(word, 21, 4);
    if (starts[op])
        printf("%s, #0x%" PRIx64, starts[op],
               rotate_right(field(word, 0, 8), 2 * field(word, 8, 4), 32));
    else
        printf("%s r0, #0x%" PRIx32, field(word, 22, 1) ? "movt" : "movw",
               field(word, 16, 4) << 12 | field(word, 0, 12));
}

void print_arm_load(load l)
{
    uint32_t words[KEEL_ARM_MAX_LOAD];
    print_words(words, keel_arm_load_imm((uint32_t)l.value, l.has_movw, 0, words), print_arm);
}

/* The highest bit of N and the inverted imms is the size of an element. */
static uint64_t bitmask_of(uint32_t word, uint32_t width)
{
    uint32_t imms = field(word, 10, 6);
    uint32_t size = 1U << (31 - __builtin_clz(field(word, 22, 1) << 6 | (imms ^ 63)));
    uint64_t mask = rotate_right(KEEL_BIT(imms % size + 1) - 1, field(word, 16, 6), size);
    for (; size < width; size *= 2)
        mask |= mask << size;
    return mask;
}

static void print_aarch64(uint32_t word)
{
    enum {
        OPC_ORR = 1
    };
    static const char *const names[] = {"movn", "orr", "movz", "movk"};
    uint32_t opc = field(word, 29, 2);
    uint32_t width = field(word, 31, 1) ? 64 : 32;
    char bank = width == 64 ? 'x' : 'w';
    printf("%s %c0, ", names[opc], bank);
    if (opc == OPC_ORR) {
        printf("%czr, #0x%" PRIx64, bank, bitmask_of(word, width));
        return;
    }
    printf("#0x%" PRIx32, field(word, 5, 16));
    if (field(word, 21, 2))
        printf(", lsl #%" PRIu32, 16 * field(word, 21, 2));
}

void print_aarch64_load(load l)
{
    uint32_t words[KEEL_AARCH64_MAX_LOAD];
    print_words(words, keel_aarch64_load_imm(l.value, l.width, 0, words), print_aarch64);
}

static void print_mips(uint32_t word)
{
    enum {
        SPECIAL,
        LUI = 15
    };
    const uint32_t major = field(word, 26, 6);
    const uint32_t imm16 = field(word, 0, 16);
    if (major == SPECIAL)
        printf("ds%cl $v0, $v0, %" PRIu32, field(word, 1, 1) ? 'r' : 'l',
               field(word, 6, 5) + 32 * field(word, 2, 1));
    else if (major == KEEL_MIPS_ADDIU)
        printf("addiu $v0, $zero, %d", (int16_t)imm16);
    else if (major == KEEL_MIPS_ORI)
        printf("ori $v0, %s, 0x%" PRIx32, field(word, 21, 5) ? "$v0" : "$zero", imm16);
    else if (major == LUI)
        printf("lui $v0, 0x%" PRIx32, imm16);
    else
        fputs("dinsu $v0, $v0, 32, 32", stdout);
}

void print_mips_load(load l)
{
    uint32_t words[KEEL_MIPS_MAX_LOAD];
    print_words(words, keel_mips_load_imm(l.value, l.width, 2, words), print_mips);
}

/* Only the globals take part, so a register's number is that of its name. */
static void print_sparc(uint32_t word)
{
    static const char *const names[64] = {
        [KEEL_SPARC_ADD] = "add", [KEEL_SPARC_OR] = "or", [KEEL_SPARC_XOR] = "xor",
        [0x25] = "sllx",          [0x26] = "srlx",
    };
    const uint32_t op3 = field(word, 19, 6);
    const int32_t simm13 = (int32_t)field(word, 0, 12) - (int32_t)(word & 0x1000);
    if (!field(word, 31, 1))
        printf("sethi %%hi(0x%" PRIx32 ")", field(word, 0, 22) << 10);
    else if (!field(word, 13, 1))
        printf("%s %%g%" PRIu32 ", %%g%" PRIu32, names[op3], field(word, 14, 5), field(word, 0, 5));
    else
        printf("%s %%g%" PRIu32 ", %" PRId32, names[op3], field(word, 14, 5),
               op3 > KEEL_SPARC_XNOR ? simm13 & 63 : simm13);
    printf(", %%g%" PRIu32, field(word, 25, 5));
}

void print_sparc_load(load l)
{
    uint32_t words[KEEL_SPARC_MAX_LOAD];
    print_words(words, keel_sparc_load_imm(l.value, l.width, 1, 5, words), print_sparc);
}
