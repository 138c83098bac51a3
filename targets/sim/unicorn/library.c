/* Loads Unicorn, once for the process. */
#include "library.h"

#include <dlfcn.h>
#include <pthread.h>

unicorn_library keel_unicorn_library;
static keel_error failure;

static void *found(void *result)
{
    if (!result && failure.status == KEEL_OK)
        keel_fail(&failure, KEEL_UNSUPPORTED, "Unicorn cannot be loaded: %s", dlerror());
    return result;
}

static void load(void)
{
    void *library = found(dlopen("libunicorn.so.2", RTLD_LAZY | RTLD_LOCAL));
    if (!library)
        return;
#define FIND(name) UC.name = (__typeof__(UC.name))found(dlsym(library, "uc_" #name));
    UNICORN_FUNCTIONS(FIND)
}

keel_status keel_unicorn_load(keel_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure.status ? keel_fail(error, failure.status, "%s", failure.message) : KEEL_OK;
}
