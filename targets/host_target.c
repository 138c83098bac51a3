/* The host's port, apart from the registry so that asking for it links no other. */
#include "ports.h"

#include <keel/port.h>

const keel_target *keel_target_host(void)
{
#ifdef KEEL_HOST_TARGET
    return &KEEL_HOST_TARGET;
#else
    const keel_machine *host = keel_host_machine();
    const keel_target *target = NULL;
    for (size_t i = 0; (target = keel_registered_at(KEEL_PORT_FINISHED, i)); i++)
        if (strcmp(target->machine->name, host->name) == 0 &&
            target->machine->word_size == host->word_size &&
            target->machine->byte_order == host->byte_order)
            return target;
    return NULL;
#endif
}
