/* keel-kit, which `port-wizard check` builds and runs. Kit.cmake defines the macros. */
#include "kit.h"

#include <keel/targets.h>

#include <stdio.h>
#include <string.h>

/* `list` has a space on each side of each name. */
static bool is_among(const char *name, const char *list)
{
    for (const char *at = list; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    return false;
}

/* One from outside the tree is not registered, so that a wrong descriptor gets its report. */
static const keel_target *find_port(const char *name)
{
#ifdef KIT_OUTSIDE_PORT
    (void)name;
    extern const keel_target KIT_OUTSIDE_PORT;
    return &KIT_OUTSIDE_PORT;
#else
    return keel_target_named(name);
#endif
}

int main(int argc, char **argv)
{
    const keel_target *port = argc > 1 ? find_port(argv[1]) : NULL;
    if (!port) {
        fputs("usage: keel-kit PORT [--stage STAGE | --through STAGE] [--seconds NUMBER]\n",
              stderr);
        return 2;
    }
    const kit_subject subject = {.port = port,
                                 .cases = KIT_CASES,
                                 .tool_prefix = KIT_TOOL_PREFIX,
                                 .is_unfinished = is_among(argv[1], KIT_UNFINISHED),
                                 .is_on_ucontext = is_among(argv[1], KIT_UCONTEXT)};
    return kit_run(&subject, argv + 2, (size_t)argc - 2);
}
