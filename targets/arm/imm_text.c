/* Spells the few instructions that load a constant on ARM, since a build may have no Capstone. */
#include "machine.h"

#include <keel/fields.h>
#include <keel/imm_arm.h>
#include <keel/spelling.h>

#include <inttypes.h>

keel_load_speller keel_arm_spell_load;

static void spell(keel_spelling *spelling, uint32_t word)
{
    static const char *const starts[] = {
        [KEEL_ARM_ORR] = "orr r0, r0",
        [KEEL_ARM_MOV] = "mov r0",
        [KEEL_ARM_BIC] = "bic r0, r0",
        [KEEL_ARM_MVN] = "mvn r0",
    };
    const uint32_t op = keel_unpack(word, 21, 4);
    if (starts[op])
        keel_spell(spelling, "%s, #0x%" PRIx64, starts[op],
                   keel_rotate_bits(keel_unpack(word, 0, 8), 2 * keel_unpack(word, 8, 4), 32));
    else
        keel_spell(spelling, "%s r0, #0x%" PRIx32, keel_unpack(word, 22, 1) ? "movt" : "movw",
                   keel_unpack(word, 16, 4) << 12 | keel_unpack(word, 0, 12));
}

void keel_arm_spell_load(keel_spelling *spelling, const keel_machine *machine,
                         keel_features features, uint64_t value)
{
    (void)machine;
    uint32_t words[KEEL_ARM_MAX_LOAD];
    const uint32_t count = keel_arm_load_imm((uint32_t)value, features & ARM_MOVW, 0, words);
    for (uint32_t i = 0; i < count; i++)
        spell(spelling, words[i]);
}
