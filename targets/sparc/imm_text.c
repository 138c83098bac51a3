/* Spells the few instructions that load a constant on SPARC, since a build may have no Capstone. */
#include <keel/fields.h>
#include <keel/imm_sparc.h>
#include <keel/spelling.h>

#include <inttypes.h>

keel_load_speller keel_sparc_spell_load;

/* Only the globals take part, so a register's number is that of its name. */
static void spell(keel_spelling *spelling, uint32_t word)
{
    static const char *const names[64] = {
        [KEEL_SPARC_ADD] = "add", [KEEL_SPARC_OR] = "or", [KEEL_SPARC_XOR] = "xor",
        [0x25] = "sllx",          [0x26] = "srlx",
    };
    const uint32_t op3 = keel_unpack(word, 19, 6);
    const uint32_t rd = keel_unpack(word, 25, 5);
    const uint32_t rs1 = keel_unpack(word, 14, 5);
    const int32_t simm13 = keel_unpack_signed(word, 0, 13);
    if (!keel_unpack(word, 31, 1))
        keel_spell(spelling, "sethi %%hi(0x%" PRIx32 "), %%g%" PRIu32,
                   keel_unpack(word, 0, 22) << 10, rd);
    else if (!keel_unpack(word, 13, 1))
        keel_spell(spelling, "%s %%g%" PRIu32 ", %%g%" PRIu32 ", %%g%" PRIu32, names[op3], rs1,
                   keel_unpack(word, 0, 5), rd);
    else
        keel_spell(spelling, "%s %%g%" PRIu32 ", %" PRId32 ", %%g%" PRIu32, names[op3], rs1,
                   op3 > KEEL_SPARC_XNOR ? simm13 & 63 : simm13, rd);
}

void keel_sparc_spell_load(keel_spelling *spelling, const keel_machine *machine,
                           keel_features features, uint64_t value)
{
    (void)features;
    uint32_t words[KEEL_SPARC_MAX_LOAD];
    const uint32_t count = keel_sparc_load_imm(value, 8 * machine->word_size, 1, 5, words);
    for (uint32_t i = 0; i < count; i++)
        spell(spelling, words[i]);
}
