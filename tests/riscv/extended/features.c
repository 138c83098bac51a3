/* Linked into a program, it has the processor claim Zba and Zbb. */
#include <keel/machine.h>

keel_features __wrap_keel_host_features(void);

keel_features __wrap_keel_host_features(void)
{
    return KEEL_BIT(keel_host_machine()->feature_count) - 1;
}
