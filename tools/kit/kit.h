/* The conformance kit: takes a port through the stages. docs/conformance.md describes it. */
#ifndef KEEL_KIT_H
#define KEEL_KIT_H

#include <keel/op.h>

/* A port, and what the build knows of it. */
typedef struct kit_subject {
    const keel_target *port;
    const char *cases;       /* the folder of the .kir files */
    const char *tool_prefix; /* of the binutils for the machine that this program runs on */
    bool is_unfinished;
    bool is_on_ucontext;
} kit_subject;

/* Takes the options of `port-wizard check` that choose stages, prints the report, and returns the
 * exit code. */
int kit_run(const kit_subject *subject, char **args, size_t count);

#endif
