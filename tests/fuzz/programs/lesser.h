/* The host's port with some of its optional rules taken away, and perhaps with strict alignment and
 * odd NaNs, so that every shared expansion runs on every host. */
#ifndef KEEL_FUZZ_LESSER_H
#define KEEL_FUZZ_LESSER_H

#include <keel/op.h>

/* `choice` picks the rules. The port lasts until the next call. */
const keel_target *lesser_host(uint64_t choice);

#endif
