/* The stages, in an order in which each needs only the hooks of those up to it. */
#ifndef KEEL_KIT_STAGES_H
#define KEEL_KIT_STAGES_H

#include "checks.h"

typedef struct stage {
    const char *name;
    const char *needs;
    bool runs_code;
    check_function *checks[6];
    const char *files[2]; /* patterns in the folder of cases, which come after those */
    const char *suspect;  /* if a file fails, where the uses would not tell */
} stage;

extern const stage stages[];
extern const size_t stage_count;

#endif
