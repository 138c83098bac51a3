/* The list of every port in the build. */
#include "ports.h"

#include <keel/port.h>

#define ADDRESS_OF_PORT(name) &keel_target_##name,
static const keel_target *const targets[] = {KEEL_PORTS(ADDRESS_OF_PORT)};

const keel_target *keel_target_at(size_t index)
{
    return index < KEEL_COUNT(targets) ? targets[index] : NULL;
}

const keel_target *keel_target_named(const char *name)
{
    for (size_t i = 0; i < KEEL_COUNT(targets); i++)
        if (strcmp(targets[i]->machine->name, name) == 0)
            return targets[i];
    return NULL;
}
