/* Makes a whole command's calls fail as its environment says:
 *
 *     FAIL_FIRST, FAIL_LAST   the numbers of the calls that fail, from 1
 *     FAIL_MARK               a folder to make when the first does
 *     FAIL_CODE               if set, executable memory is refused
 *
 * What a command holds at its exit is no leak. */
#include "ledger.h"
#include "wrap.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

failing_way failing_call(const char *name, int number, unsigned other_ways)
{
    (void)name, (void)other_ways;
    static long calls;
    if (++calls < setting("FAIL_FIRST") || calls > setting("FAIL_LAST"))
        return WAY_NONE;
    const char *mark = getenv("FAIL_MARK");
    if (mark && calls == setting("FAIL_FIRST"))
        mkdir(mark, S_IRWXU);
    errno = number;
    return WAY_ALONE;
}

bool failing_forbids(failing_policy what)
{
    (void)what;
    if (!setting("FAIL_CODE"))
        return false;
    errno = EACCES;
    return true;
}

void ledger_take(resource kind, uintptr_t start, size_t size)
{
    (void)kind, (void)start, (void)size;
}

void ledger_give(resource kind, uintptr_t start, size_t size)
{
    (void)kind, (void)start, (void)size;
}
