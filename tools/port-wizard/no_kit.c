/* What `port-wizard check` says in a build that lacks it. */
#include "check.h"

__attribute__((weak)) outcome check_command(char **args, size_t count)
{
    (void)args, (void)count;
    return complain(FAILURE, "this build has no conformance kit");
}

__attribute__((weak)) void check_help(void)
{
}
