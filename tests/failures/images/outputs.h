/* Failing the calls of anything that replaces a file. */
#ifndef TEST_FAILURES_OUTPUTS_H
#define TEST_FAILURES_OUTPUTS_H

#include "failing.h"

typedef keel_status file_maker(const void *self, const char *path, keel_error *error);

/* After each run the path holds the file that was there, or all of the one that `make` gives when
 * nothing fails. After a success it holds the second. */
void fail_each_call_making(file_maker *make, const void *self);

/* Inside a scenario, and with no call failing. */
bool are_same_files(const char *one, const char *other);
void copy_file(const char *from, const char *to);

#endif
