/* Keeps the heaps whole across fork, even while other threads are placing and freeing. */
#ifndef KEEL_CODE_FORK_H
#define KEEL_CODE_FORK_H

#include <keel/code.h>

/* False when memory runs out. */
bool keel_fork_enrol(keel_heap *heap);
void keel_fork_withdraw(keel_heap *heap);

#endif
