/* Spells the few instructions that load a constant on MIPS, since a build may have no Capstone. */
#include <keel/fields.h>
#include <keel/imm_mips.h>
#include <keel/spelling.h>

#include <inttypes.h>

keel_load_speller keel_mips_spell_load;

static void spell(keel_spelling *spelling, uint32_t word)
{
    enum {
        SPECIAL,
        LUI = 15
    };
    const uint32_t major = keel_unpack(word, 26, 6);
    const uint32_t imm16 = keel_unpack(word, 0, 16);
    if (major == SPECIAL)
        keel_spell(spelling, "ds%cl $v0, $v0, %" PRIu32, keel_unpack(word, 1, 1) ? 'r' : 'l',
                   keel_unpack(word, 6, 5) + 32 * keel_unpack(word, 2, 1));
    else if (major == KEEL_MIPS_ADDIU)
        keel_spell(spelling, "addiu $v0, $zero, %d", (int16_t)imm16);
    else if (major == KEEL_MIPS_ORI)
        keel_spell(spelling, "ori $v0, %s, 0x%" PRIx32, keel_unpack(word, 21, 5) ? "$v0" : "$zero",
                   imm16);
    else if (major == LUI)
        keel_spell(spelling, "lui $v0, 0x%" PRIx32, imm16);
    else
        keel_spell(spelling, "dinsu $v0, $v0, 32, 32");
}

void keel_mips_spell_load(keel_spelling *spelling, const keel_machine *machine,
                          keel_features features, uint64_t value)
{
    (void)features;
    uint32_t words[KEEL_MIPS_MAX_LOAD];
    const uint32_t count = keel_mips_load_imm(value, 8 * machine->word_size, 2, words);
    for (uint32_t i = 0; i < count; i++)
        spell(spelling, words[i]);
}
