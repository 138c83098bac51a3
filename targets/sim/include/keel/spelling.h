/* How a port spells its instructions, for the tools. Both parts are optional files of the port's
 * folder, which the build finds. They are thread-safe, allocate nothing and cannot fail. */
#ifndef KEEL_SPELLING_H
#define KEEL_SPELLING_H

#include <keel/machine.h>

KEEL_BEGIN_DECLS

/* disassemble.c defines keel_FOLDER_disassemble, which is used instead of Capstone. It writes the
 * text of the first instruction as snprintf does, and returns its size: 0 if it is unknown. */
typedef uint32_t keel_decoder(const uint8_t *bytes, size_t size, keel_addr address, char *text,
                              size_t room);

enum {
    KEEL_MAX_SPELLED = 32,
    KEEL_SPELLING_BYTES = 64,
};

/* Instructions as an assembler reads them. */
typedef struct keel_spelling {
    uint32_t count;
    char lines[KEEL_MAX_SPELLED][KEEL_SPELLING_BYTES];
} keel_spelling;

/* Adds one, if there is room. */
KEEL_API void keel_spell(keel_spelling *spelling, const char *format, ...) KEEL_PRINTF(2, 3);

/* imm_text.c defines keel_FOLDER_spell_load, which adds the fewest instructions that load `value`,
 * a word of the machine. Without it, `keel imm` disassembles what the port's `constant` emits. */
typedef void keel_load_speller(keel_spelling *spelling, const keel_machine *machine,
                               keel_features features, uint64_t value);

KEEL_END_DECLS

#endif
