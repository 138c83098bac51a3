/* Spells the few instructions that load a constant on AArch64, since a build may have no Capstone.
 */
#include <keel/fields.h>
#include <keel/imm_aarch64.h>
#include <keel/spelling.h>

#include <inttypes.h>

keel_load_speller keel_aarch64_spell_load;

/* The highest bit of N and the inverted imms is the size of an element. */
static uint64_t bitmask_of(uint32_t word, uint32_t width)
{
    uint32_t imms = keel_unpack(word, 10, 6);
    uint32_t size = 1U << (31 - __builtin_clz(keel_unpack(word, 22, 1) << 6 | (imms ^ 63)));
    uint64_t mask = keel_rotate_bits(KEEL_BIT(imms % size + 1) - 1, keel_unpack(word, 16, 6), size);
    for (; size < width; size *= 2)
        mask |= mask << size;
    return mask;
}

static void spell(keel_spelling *spelling, uint32_t word)
{
    enum {
        OPC_ORR = 1
    };
    static const char *const names[] = {"movn", "orr", "movz", "movk"};
    const uint32_t opc = keel_unpack(word, 29, 2);
    const uint32_t width = keel_unpack(word, 31, 1) ? 64 : 32;
    const uint32_t imm16 = keel_unpack(word, 5, 16);
    const uint32_t shift = 16 * keel_unpack(word, 21, 2);
    const char bank = width == 64 ? 'x' : 'w';
    if (opc == OPC_ORR)
        keel_spell(spelling, "orr %c0, %czr, #0x%" PRIx64, bank, bank, bitmask_of(word, width));
    else if (shift)
        keel_spell(spelling, "%s %c0, #0x%" PRIx32 ", lsl #%" PRIu32, names[opc], bank, imm16,
                   shift);
    else
        keel_spell(spelling, "%s %c0, #0x%" PRIx32, names[opc], bank, imm16);
}

void keel_aarch64_spell_load(keel_spelling *spelling, const keel_machine *machine,
                             keel_features features, uint64_t value)
{
    (void)features;
    uint32_t words[KEEL_AARCH64_MAX_LOAD];
    const uint32_t count = keel_aarch64_load_imm(value, 8 * machine->word_size, 0, words);
    for (uint32_t i = 0; i < count; i++)
        spell(spelling, words[i]);
}
