/* The bulk loops again, compiled with the host's flags for wide vectors. Unused if it has none. */
#define VECTOR_SIZE 32
#include "bulk_loops.h"

const image_bulk_loops keel_image_wide_loops = BULK_LOOPS;
