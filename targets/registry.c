/* The list of every port: the build's, and then the registered ones. */
#include "ports.h"

#include <keel/port.h>

#define ADDRESS_OF_PORT(name) &keel_target_##name,
static const keel_target *const finished[] = {KEEL_FINISHED_PORTS(ADDRESS_OF_PORT) NULL};
static const keel_target *const unfinished[] = {KEEL_UNFINISHED_PORTS(ADDRESS_OF_PORT) NULL};

static const keel_target *port_at(keel_port_state state, size_t index)
{
    const keel_target *const *built = state == KEEL_PORT_FINISHED ? finished : unfinished;
    for (; *built && index > 0; built++)
        index--;
    return *built ? *built : keel_registered_at(state, index);
}

const keel_target *keel_target_at(size_t index)
{
    return port_at(KEEL_PORT_FINISHED, index);
}

const keel_target *keel_target_unfinished_at(size_t index)
{
    return port_at(KEEL_PORT_UNFINISHED, index);
}

const keel_target *keel_target_named(const char *name)
{
    const keel_target *target = NULL;
    for (keel_port_state state = 0; state <= KEEL_PORT_UNFINISHED; state++)
        for (size_t i = 0; (target = port_at(state, i)); i++)
            if (strcmp(target->machine->name, name) == 0)
                return target;
    return NULL;
}
