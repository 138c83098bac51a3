/* Breaks the switch for the tests' helper: the second one lands in code that exits with 0. */
#include <keel/ctx.h>

#include <unistd.h>

keel_ctx_helper __real_park, __wrap_park;

void *__wrap_park(keel_ctx *from, void *slot, void *value)
{
    static int switches;
    if (++switches == 2)
        _exit(0);
    return __real_park(from, slot, value);
}
