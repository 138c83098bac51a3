/* Typical mistakes, each of which can be planted in a copy of a working port. */
#ifndef KEEL_PLANTED_MISTAKES_H
#define KEEL_PLANTED_MISTAKES_H

#include <keel/port.h>

typedef struct mistake {
    const char *name;
    void (*plant)(void);
} mistake;

extern const keel_target *sound;
extern keel_target harmed; /* starts as a copy of that */

/* Each list ends with a NULL name. */
extern const mistake data_mistakes[], rule_mistakes[], hook_mistakes[];

#define MISTAKE(name) \
    {                 \
#name, name   \
    }

#endif
