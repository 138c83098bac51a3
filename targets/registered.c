/* The ports that a program registers. It knows the build's by name only, and so links none. */
#include "ports.h"

#include <keel/descriptor.h>
#include <keel/port.h>

#include <stdatomic.h>

enum {
    STATE_BIT = 1
};

/* Each is a port's address plus its state. They fill in order and never change, so need no lock. */
static _Atomic uintptr_t entries[KEEL_MAX_REGISTERED_PORTS];

#define NAME_OF_PORT(name) #name,
static const char *const built_names[] = {KEEL_FINISHED_PORTS(NAME_OF_PORT)
                                              KEEL_UNFINISHED_PORTS(NAME_OF_PORT) NULL};

static const keel_target *port_of(uintptr_t entry)
{
    return (const keel_target *)(entry & ~(uintptr_t)STATE_BIT);
}

const keel_target *keel_registered_at(keel_port_state state, size_t index)
{
    for (size_t i = 0; i < KEEL_COUNT(entries); i++) {
        const uintptr_t entry = atomic_load(&entries[i]);
        if (!entry || ((entry & STATE_BIT) == state && index-- == 0))
            return port_of(entry);
    }
    return NULL;
}

keel_status keel_target_register(const keel_target *target, keel_port_state state,
                                 keel_error *error)
{
    const keel_status status = keel_target_check(target, error);
    if (status != KEEL_OK)
        return status;
    const char *name = target->machine->name;
    if (state != KEEL_PORT_FINISHED && state != KEEL_PORT_UNFINISHED)
        return keel_fail(error, KEEL_INVALID, "%s: %u is not a port's state", name, state);
    for (const char *const *built = built_names; *built; built++)
        if (strcmp(*built, name) == 0)
            return keel_fail(error, KEEL_INVALID, "Keel has a port called %s already", name);

    for (size_t i = 0; i < KEEL_COUNT(entries); i++) {
        uintptr_t entry = 0;
        if (atomic_compare_exchange_strong(&entries[i], &entry, (uintptr_t)target | state))
            return KEEL_OK;
        if (strcmp(port_of(entry)->machine->name, name) == 0)
            return keel_fail(error, KEEL_INVALID, "a port called %s is registered already", name);
    }
    return keel_fail(error, KEEL_LIMIT, "%s: %d ports are registered already", name,
                     KEEL_MAX_REGISTERED_PORTS);
}
