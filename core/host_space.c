/* The running process as an address space, in which an address is a pointer. */
#include "host_code.h"

#include <keel/host.h>
#include <keel/vm.h>

#include <inttypes.h>
#include <pthread.h>

static void *pointer(keel_addr address)
{
    return (void *)(uintptr_t)address;
}

static keel_status host_map(keel_space *space, uint64_t size, keel_access access,
                            keel_addr *address, keel_error *error)
{
    (void)space;
    if (size > PTRDIFF_MAX)
        return keel_fail(error, KEEL_NO_MEMORY, "%" PRIu64 " bytes exceed the address space", size);
    keel_error failure;
    void *start = keel_vm_map((size_t)size, access, &failure);
    if (!start)
        return keel_fail(error, failure.status, "%s", failure.message);
    *address = (uintptr_t)start;
    return KEEL_OK;
}

static keel_status host_protect(keel_space *space, keel_addr address, uint64_t size,
                                keel_access access, keel_error *error)
{
    (void)space;
    return keel_vm_protect(pointer(address), (size_t)size, access, error);
}

static void host_unmap(keel_space *space, keel_addr address, uint64_t size)
{
    (void)space;
    keel_vm_unmap(pointer(address), (size_t)size);
}

static void *host_view(keel_space *space, keel_addr address, uint64_t size)
{
    (void)space;
    (void)size;
    return pointer(address);
}

static keel_status host_bind(keel_space *space, void (*function)(void), const char *signature,
                             keel_addr *address, keel_error *error)
{
    (void)space;
    (void)signature;
    (void)error;
    *address = (uintptr_t)function;
    return KEEL_OK;
}

static keel_status host_call(keel_space *space, keel_addr function, keel_addr argument,
                             keel_error *error)
{
    (void)space;
    (void)error;
    ((void (*)(void *))(uintptr_t)function)(pointer(argument));
    return KEEL_OK;
}

static keel_space host = {
    .native = true,
    .map = host_map,
    .protect = host_protect,
    .unmap = host_unmap,
    .map_code = keel_host_code_map,
    .flush_code = keel_host_code_flush,
    .unmap_code = keel_host_code_unmap,
    .own_code = keel_host_code_own,
    .view = host_view,
    .bind = host_bind,
    .call = host_call,
};

static void start(void)
{
    host.machine = keel_host_machine();
    host.features = keel_host_features();
    host.has_coherent_views = keel_host_has_coherent_views();
    host.page_size = (uint32_t)keel_vm_page_size();
    /* Now, and not with the first block: a user of this space then registers its own fork handlers
     * later, so they run first and stop its writers before the blocks are copied. A failure
     * is reported with that block. */
    keel_vm_handle_forks();
}

keel_space *keel_host_space(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return &host;
}
