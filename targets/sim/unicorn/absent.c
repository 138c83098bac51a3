/* Keel::unicorn in a build without Unicorn. */
#include <keel/sim_unicorn.h>

const keel_engine *keel_any_engine(const keel_target *target)
{
    return keel_own_engine(target);
}
