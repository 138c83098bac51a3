/* What a run has taken and not yet given back. Any thread may call these. */
#ifndef KEEL_TEST_LEDGER_H
#define KEEL_TEST_LEDGER_H

#include <keel/base.h>

typedef enum resource {
    RESOURCE_BLOCK,
    RESOURCE_PAGES,
    RESOURCE_DESCRIPTOR,
    RESOURCE_KINDS
} resource;

/* Nothing is noted before this. */
void ledger_open(void);

/* `size` is in bytes, and 1 for a descriptor. Only pages can be given back in part. */
void ledger_take(resource kind, uintptr_t start, size_t size);
void ledger_give(resource kind, uintptr_t start, size_t size);

/* Rejects the run if anything is still held. */
void ledger_settle(void);

#endif
