/* Images that between them have every section. */
#ifndef TEST_FAILURES_WORLDS_H
#define TEST_FAILURES_WORLDS_H

#include "outputs.h"
#include "vm.h"

#define SITES_TEXT FIXTURES "/sites.txt"

/* Makes the graph's heap, and returns its root. */
const value *new_world(void);

/* Each of these is a file_maker. */

/* The sample's regions, code and block, and the graph that `root` leads to. */
keel_status save_world(const void *root, const char *path, keel_error *error);

/* Enough snapshots to need an index. */
keel_status save_snapshots(const void *unused, const char *path, keel_error *error);

/* Imports a text. The compiler's own calls do not fail. */
keel_status import_text(const void *from, const char *path, keel_error *error);

/* Saves and frees the writer. If the system was at fault, it must be able to save again. */
keel_status finish_saving(keel_image_writer *writer, const char *path, keel_error *error);

void make_file(file_maker *make, const void *self, const char *path);

#endif
