/* Spells a load for `keel imm`. The back end would take a long one from the pool instead. */
#include "encode.h"

#include <keel/imm_riscv64.h>
#include <keel/spelling.h>

keel_decoder keel_riscv_disassemble;
keel_load_speller keel_riscv_spell_load;

void keel_riscv_spell_load(keel_spelling *spelling, const keel_machine *machine,
                           keel_features features, uint64_t value)
{
    (void)machine;
    (void)features;
    uint32_t words[KEEL_RISCV64_MAX_LOAD];
    const uint32_t count = keel_riscv64_load_imm(value, A0, words);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t bytes[4];
        char line[KEEL_SPELLING_BYTES];
        put(bytes, words[i]);
        keel_riscv_disassemble(bytes, sizeof bytes, 0, line, sizeof line);
        keel_spell(spelling, "%s", line);
    }
}
