/* Compiles a Tiny file, and calls its functions. */
#include "vm.h"

#include "jit.h"

#include <keel/file.h>
#include <keel/invoke.h>

#include <inttypes.h>
#include <stdio.h>

/* The stack that printf and our other host functions may need. */
enum {
    HOST_ROOM = 64 * 1024
};

bool vm_open(vm *tiny, const keel_binding *bindings, size_t binding_count)
{
    *tiny = (vm){.bindings = bindings, .binding_count = binding_count};
    tiny->globals = tiny->fresh_globals;
    tiny->heap = keel_heap_new(keel_host_space(), NULL, &tiny->error);
    return tiny->heap != NULL;
}

bool vm_compile(vm *tiny, const char *path)
{
    size_t size;
    char *text = (char *)keel_file_read(path, NULL, &size, &tiny->error);
    if (!text)
        return false;
    const source file = {text, size, build_program, tiny->bindings, tiny->binding_count};
    tiny->main = jit(tiny->heap, &file, &tiny->error);
    keel_release(NULL, text);
    if (!tiny->main)
        keel_error_locate(&tiny->error, "%s", path);
    return tiny->main != 0;
}

bool vm_call(vm *tiny, const keel_stack *stack, keel_addr function, int64_t argument)
{
    const uintptr_t limit = (uintptr_t)keel_stack_base(stack) + KEEL_STACK_MARGIN + HOST_ROOM;
    uint64_t pins[PIN_COUNT] = {
        [PIN_STACK_LIMIT] = (uintptr_t)&limit, [PIN_GLOBALS] = (uintptr_t)tiny->globals};
    uint64_t bits = (uint64_t)argument, result;
    keel_invocation call = {.function = function, .args = &bits, .results = &result, .pins = pins};
    const keel_status status = keel_invoke(tiny->heap, &call, &tiny->error);

    keel_function_info where;
    if (status == KEEL_TRAPPED && keel_heap_lookup(tiny->heap, call.trap_pc, &where) &&
        where.position != 0)
        keel_error_locate(&tiny->error, "line %" PRIu32, where.position);
    return status == KEEL_OK;
}

void vm_print(int64_t value)
{
    printf("%" PRId64 "\n", value);
}
