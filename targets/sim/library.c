/* Loads a shared library, once for the process. */
#include <keel/library.h>

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool find_functions(const keel_library *library, void *handle)
{
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return false;
        memcpy((void **)library->functions + i, &function, sizeof function);
    }
    return true;
}

static keel_status load(keel_library *library, keel_error *error)
{
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    library->is_loaded = handle && find_functions(library, handle);
    if (library->is_loaded)
        return KEEL_OK;
    const char *cause = dlerror();
    keel_fail(error, KEEL_UNSUPPORTED, "%s cannot be loaded: %s", library->title,
              cause ? cause : library->file);
    if (handle)
        dlclose(handle);
    return KEEL_UNSUPPORTED;
}

keel_status keel_library_load(keel_library *library, keel_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const keel_status status = library->is_loaded ? KEEL_OK : load(library, error);
    pthread_mutex_unlock(&lock);
    return status;
}
