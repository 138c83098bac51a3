/* Filling every register that a call must keep. */
#ifndef KEEL_KIT_HOLD_H
#define KEEL_KIT_HOLD_H

#include <keel/base.h>

enum {
    HELD_WORDS = 32
};

/* Calls `function(arg)` while holding HELD_WORDS words and as many doubles that depend on `seed`.
 */
bool registers_survive(uintptr_t seed, void (*function)(void *), void *arg);

/* The complement of a word that is held, so that asking does not put the word itself anywhere. */
uintptr_t held_word_inverted(uintptr_t seed, uintptr_t index);

#endif
