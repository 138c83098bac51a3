/* Making a VM, finding its methods, and entering them from C. */
#include "vm.h"

#include <keel/targets.h>

#include <stdlib.h>

enum {
    STACK_BYTES = 256 << 10 /* that a run may use */
};

static bool start(vm *v, keel_error *error)
{
    v->methods = calloc(v->program->method_count, sizeof *v->methods);
    if (!v->methods) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for methods");
        return false;
    }
    v->heap = keel_heap_new(keel_host_space(), NULL, error);
    if (v->heap)
        v->assembler = keel_asm_new(keel_target_host(), keel_host_features(), NULL, error);
    if (!v->assembler)
        return false;
    keel_asm_use_pins(v->assembler, 1);
    start_space(v, 0);
    if (!compile_miss(v))
        *error = v->error;
    return v->miss != 0;
}

vm *vm_new(const program *p, keel_error *error)
{
    vm *v = calloc(1, sizeof *v);
    if (!v) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a VM");
        return NULL;
    }
    v->program = p;
    if (start(v, error))
        return v;
    vm_free(v);
    return NULL;
}

/* The heap takes all of the code with it. */
void vm_free(vm *v)
{
    keel_heap_free(v->heap);
    keel_asm_free(v->assembler);
    free(v->methods);
    free(v);
}

keel_code *vm_place(vm *v)
{
    const keel_binding bindings[] = {
        {IMPORT_MISS, NULL, v->miss},
        {IMPORT_RESOLVE, (void (*)(void))resolve, 0},
        {IMPORT_COLLECT, (void (*)(void))collect, 0},
    };
    const keel_object *assembled = keel_asm_finish(v->assembler);
    keel_code *code = NULL;
    if (assembled)
        code = keel_heap_place(v->heap, assembled, bindings, KEEL_COUNT(bindings), &v->error);
    else
        v->error = *keel_asm_error(v->assembler);
    keel_asm_reset(v->assembler);
    return code;
}

const compiled *vm_lookup(vm *v, uint32_t class_index, uint32_t selector, keel_cause *cause)
{
    *cause = NOT_UNDERSTOOD;
    for (uint32_t i = 0; i < v->program->method_count; i++) {
        compiled *m = &v->methods[i];
        m->source = &v->program->methods[i];
        if (m->source->class_index == class_index && m->source->selector == selector) {
            *cause = m->code || compile_method(v, m) ? KEEL_TRAP_NONE : CANNOT_COMPILE;
            return *cause ? NULL : m;
        }
    }
    return NULL;
}

/* A method's header names it, and its positions are those of its bytecodes. */
static void locate(const vm *v, keel_addr pc, answer *a)
{
    keel_function_info function;
    if (!keel_heap_lookup(v->heap, pc, &function) || !function.header_size)
        return;
    a->in = *(const method *const *)(uintptr_t)function.header;
    a->at = function.position;
}

answer vm_send(vm *v, uint32_t selector, oop receiver, oop argument)
{
    answer a = {0};
    const compiled *m = vm_lookup(v, class_of(receiver), selector, &a.cause);
    if (!m)
        return a;

    uint64_t pin = (uintptr_t)v;
    uint64_t result = 0;
    keel_invocation invocation = {.function = m->body,
                                  .args = (const uint64_t[]){receiver, argument, 0},
                                  .results = &result,
                                  .pins = &pin,
                                  .anchor = &v->anchor};
    v->stack_limit = (uintptr_t)__builtin_frame_address(0) - STACK_BYTES;
    if (keel_invoke(v->heap, &invocation, &v->error) != KEEL_OK) {
        a.cause = invocation.cause ? invocation.cause : CANNOT_COMPILE;
        locate(v, invocation.trap_pc, &a);
    }
    a.result = (oop)result;
    return a;
}
