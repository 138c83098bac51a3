/* The host's port, apart from the registry so that asking for it links no other. */
#include "ports.h"

const keel_target *keel_target_host(void)
{
#ifdef KEEL_HOST_TARGET
    return &KEEL_HOST_TARGET;
#else
    return NULL;
#endif
}
