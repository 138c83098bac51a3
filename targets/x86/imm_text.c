/* Spells the few instructions that load a constant on x86, since a build may have no Capstone. */
#include <keel/imm_x86.h>
#include <keel/spelling.h>

#include <inttypes.h>

keel_load_speller keel_x86_spell_load;

void keel_x86_spell_load(keel_spelling *spelling, const keel_machine *machine,
                         keel_features features, uint64_t value)
{
    (void)features;
    switch (keel_x86_choose_load(value, 8 * machine->word_size, false)) {
    case KEEL_X86_XOR:
        keel_spell(spelling, "xor eax, eax");
        break;
    case KEEL_X86_MOV_32:
        keel_spell(spelling, "mov eax, 0x%" PRIx64, value);
        break;
    case KEEL_X86_MOV_SIGNED:
        keel_spell(spelling, "mov rax, -0x%" PRIx64, 0 - value);
        break;
    case KEEL_X86_MOV_64:
        keel_spell(spelling, "movabs rax, 0x%" PRIx64, value);
        break;
    }
}
