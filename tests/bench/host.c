/* Makes the heap and the compiler, and places objects. */
#include "host.h"

#include "bench.h"

#include <keel/targets.h>

host_code host_code_open(void)
{
    keel_error error;
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    if (!heap)
        bench_fail("%s", error.message);
    return (host_code){.heap = heap};
}

void host_code_close(host_code *host)
{
    keel_heap_free(host->heap);
    *host = (host_code){0};
}

keel_c_function *host_code_place(host_code *host, const keel_object *object, const keel_error *why,
                                 keel_symbol function)
{
    if (!object)
        bench_fail("%s", why->message);
    keel_error error;
    host->code = keel_heap_place(host->heap, object, NULL, 0, &error);
    if (!host->code)
        bench_fail("%s", error.message);
    return keel_code_pointer(host->code, function);
}

void host_code_release(host_code *host)
{
    keel_code_free(host->code);
    host->code = NULL;
}

keel_compiler *host_compiler_new(keel_tier tier, const keel_allocator *allocator)
{
    const keel_compiler_options options = {
        .target = keel_target_host(),
        .features = keel_host_features(),
        .tier = tier,
        .allocator = allocator,
    };
    keel_error error;
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    if (!compiler)
        bench_fail("%s", error.message);
    return compiler;
}
