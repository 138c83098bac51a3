/* Starting, saving and restoring the tests' VM. */
#include "process.h"

#include <stdarg.h>
#include <stdio.h>

keel_error error;

process start_process(keel_tier tier, const keel_subprims_options *options)
{
    if (tier != KEEL_TIER_INTERP)
        require_port();
    process p = {.tier = tier};
    HAVE(p.heap = keel_heap_new(keel_host_space(), NULL, &error));
    HAVE(p.table = keel_subprims_new(p.heap, options, &error));
    return p;
}

void end_process(process *p)
{
    keel_subprims_free(p->table);
    keel_heap_free(p->heap);
    keel_image_unload(p->image);
}

keel_compiler_options options_for(keel_tier tier)
{
    return (keel_compiler_options){
        .target = keel_target_host(), .features = keel_host_features(), .tier = tier};
}

keel_code *place_object(process *p, const keel_object *object)
{
    size_t count;
    const keel_binding *bindings = keel_subprims_bindings(p->table, &count);
    keel_code *code = keel_heap_place(p->heap, object, bindings, count, &error);
    HAVE(code);
    return code;
}

keel_code *place_text(process *p, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const keel_compiler_options options = options_for(p->tier);
    keel_kept *kept = keel_keep_text(text, (size_t)size, &options, &error);
    HAVE(kept);
    keel_code *code = place_object(p, kept->object);
    keel_kept_free(kept);
    return code;
}

uint64_t call(process *p, keel_addr function, uint64_t argument)
{
    uint64_t result = 0;
    keel_invocation invocation = {
        .function = function, .args = &argument, .results = &result, .anchor = &p->anchor};
    OK(keel_invoke(p->heap, &invocation, &error));
    return result;
}

keel_image_writer *writer_with_code(process *p)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
    HAVE(writer);
    OK(keel_heap_each_snapshot(p->heap, keel_image_add_snapshot, writer, &error));
    return writer;
}

void restore(process *p, keel_image_options options)
{
    options.bindings = keel_subprims_bindings(p->table, &options.binding_count);
    HAVE(p->image = keel_image_load(IMAGE, &options, &error));
    OK(keel_heap_adopt_shelf(p->heap, keel_image_shelf(p->image), &error));
}
