/* Holds more values across a call than any machine has registers. This file is always optimised and
 * has no frame pointer, so the compiler puts one in each callee-saved register. */
#include "hold.h"

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_IN_OCTAL(X) EIGHT(X, 0) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)
#define LOAD(n) const uintptr_t word##n = ~inverted[n]; const double real##n = reals[n];
#define PIN(n) __asm__ volatile("" : : "r"(word##n) : "memory");
#define CHECK(n) wrong += (word##n != ~inverted[n]) + (real##n != reals[n]);
/* clang-format on */

uintptr_t held_word_inverted(uintptr_t seed, uintptr_t index)
{
    return (seed * HELD_WORDS + index) * (uintptr_t)UINT64_C(0x9e3779b97f4a7c15);
}

bool registers_survive(uintptr_t seed, void (*function)(void *), void *arg)
{
    volatile uintptr_t inverted[HELD_WORDS];
    volatile double reals[HELD_WORDS];
    for (uintptr_t i = 0; i < HELD_WORDS; i++) {
        inverted[i] = held_word_inverted(seed, i);
        reals[i] = (double)(seed + i) / 7;
    }
    EACH_IN_OCTAL(LOAD)
    EACH_IN_OCTAL(PIN)
    function(arg);
    int wrong = 0;
    EACH_IN_OCTAL(CHECK)
    return wrong == 0;
}
