/* What libFuzzer calls. */
#ifndef TESTS_GUIDED_FUZZER_H
#define TESTS_GUIDED_FUZZER_H

#include <stddef.h>
#include <stdint.h>

/* Optional: runs once, before any input. */
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Tries one input, and returns 0. A fuzzer aborts when something that must hold does not. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
