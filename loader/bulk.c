/* The bulk loops for any processor of the host's kind, and the choice of them or the wide ones. */
#define VECTOR_SIZE 16
#include "bulk_loops.h"

#ifdef WIDE_VECTORS_HEADER
#include WIDE_VECTORS_HEADER
#endif

const image_bulk_loops keel_image_plain_loops = BULK_LOOPS;

const image_bulk_loops *keel_image_bulk_loops(void)
{
#ifdef WIDE_VECTORS_HEADER
    if (keel_host_has_wide_vectors())
        return &keel_image_wide_loops;
#endif
    return &keel_image_plain_loops;
}

uint64_t keel_image_checksum(const void *bytes, size_t size)
{
    return keel_image_bulk_loops()->checksum(bytes, size);
}
