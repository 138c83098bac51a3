/* A heap of pairs as a shared library, for the system's dynamic linker to load. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include "pairs.h"

#define LIBRARY_SYMBOL "pairs"

/* Writes what `ld -shared -z pack-relative-relocs` makes of this array. The assembler and the
 * linker would need minutes and many gigabytes for the largest heap. */
void library_save(const char *path, const pair *pairs, size_t count);

#endif
