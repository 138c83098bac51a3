/* Engines for the mainstream targets, from Unicorn. They are in Keel::unicorn, a library apart,
 * since Unicorn is under the GPL. Unicorn itself is loaded when keel_sim_new first needs it. */
#ifndef KEEL_SIM_UNICORN_H
#define KEEL_SIM_UNICORN_H

#include <keel/sim.h>

KEEL_BEGIN_DECLS

/* The engine for a target: Keel's own if it has one, or else Unicorn's. NULL if neither runs it, as
 * when the build has no Unicorn. It is never freed. Thread-safe. */
KEEL_API const keel_engine *keel_any_engine(const keel_target *target);

KEEL_END_DECLS

#endif
