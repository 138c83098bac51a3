/* Hashes of the objects of random programs, which are the same on every host. */
#ifndef KEEL_FUZZ_DIGEST_H
#define KEEL_FUZZ_DIGEST_H

#include <keel/base.h>

/* Prints a line for each port and seed, from seed 1 on. False if a program does not compile. */
bool print_digests(uint64_t count);

#endif
