/* What must hold of the random program of one seed. */
#ifndef KEEL_FUZZ_CHECK_H
#define KEEL_FUZZ_CHECK_H

#include "runner.h"

/* Its text reads back and prints the same, and every tier gives the results of its opaque form in
 * the interpreter. */
keel_status check_seed(runner *r, uint64_t seed, keel_error *error);

/* Writes it to the standard output as a .kir file that expects those results. */
keel_status print_seed(runner *r, uint64_t seed, keel_error *error);

#endif
