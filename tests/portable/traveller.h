/* A small VM's heap with a value of every sort, and the check that each means what it did. */
#ifndef KEEL_TESTS_TRAVELLER_H
#define KEEL_TESTS_TRAVELLER_H

#include <keel/compiler.h>

/* The fastest tier that this host has. */
keel_compiler_options host_compiler(void);

keel_status save_traveller(const char *path, const keel_compiler_options *compiler,
                           keel_error *error);

/* Loads the image, reads it through C's own types, and runs its functions. */
keel_status check_traveller(const char *path, keel_error *error);

#endif
