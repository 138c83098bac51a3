/* What the tests of the text form share. */
#ifndef KEEL_TEST_REPRINT_H
#define KEEL_TEST_REPRINT_H

#include <keel/text.h>

/* Reads a text named "t.kir" for the interpreter, and prints it. The caller frees the result. NULL
 * on failure. */
char *reprint(const char *source, keel_error *error);

/* Fails the test unless the text reads, and prints as `expected`. */
void assert_prints(const char *source, const char *expected);

#endif
