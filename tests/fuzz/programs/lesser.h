/* The host's port with some of its optional rules taken away, and perhaps with strict alignment and
 * odd NaNs, so that every shared expansion runs on every host. */
#ifndef KEEL_FUZZ_LESSER_H
#define KEEL_FUZZ_LESSER_H

#include <keel/op.h>

enum {
    LESSER_ALIGNS_FLOATS = 1 << 24,
    LESSER_ALIGNS_INTEGERS = 1 << 25,
    LESSER_MAKES_ODD_NANS = 1 << 26,
    LESSER_HAS_NO_FLAGS = 1 << 27, /* for overflow */
    LESSER_ONLY_COMPARES_AND_SWAPS = 1 << 28,
    LESSER_QUIRKS = LESSER_ALIGNS_FLOATS | LESSER_ALIGNS_INTEGERS | LESSER_MAKES_ODD_NANS,
};

/* `choice` has these, and below them a bit for each group of rules to take away. The port lasts
 * until the next call. */
const keel_target *lesser_host(uint64_t choice);

#endif
