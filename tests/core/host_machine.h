/* What the tests of each kind of host share. */
#ifndef KEEL_TEST_HOST_MACHINE_H
#define KEEL_TEST_HOST_MACHINE_H

#include <keel/fault.h>
#include <keel/machine.h>

static inline bool host_has(const char *feature)
{
    const keel_machine *machine = keel_host_machine();
    KEEL_EACH_BIT(bit, keel_host_features()) {
        if (strcmp(machine->feature_names[bit], feature) == 0)
            return true;
    }
    return false;
}

typedef struct noted_fault {
    keel_fault fault;
    keel_addr skip; /* what to add to the pc */
} noted_fault;

static inline bool note_and_skip(keel_fault *fault, void *user)
{
    noted_fault *noted = user;
    noted->fault = *fault;
    fault->pc += noted->skip;
    return true;
}

#endif
