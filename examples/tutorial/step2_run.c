/* Step 2: compiles a Tiny program, and runs it on a stack of a known size. */
#include "jit.h"
#include "vm.h"

#include <stdio.h>

static const keel_binding bindings[] = {{"print", "(i64)", (keel_c_function *)vm_print, 0}};

typedef struct job {
    vm *tiny;
    keel_stack *stack;
} job;

static void call_main(void *arg)
{
    const job *work = arg;
    vm_call(work->tiny, work->stack, work->tiny->main, 0);
}

static void run(vm *tiny)
{
    job work = {tiny, keel_stack_new(STACK_SIZE, NULL, &tiny->error)};
    if (work.stack)
        keel_stack_call(work.stack, call_main, &work, &tiny->error);
    keel_stack_free(work.stack);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: tiny-run PROGRAM\n", stderr);
        return 2;
    }
    vm tiny;
    if (vm_open(&tiny, bindings, KEEL_COUNT(bindings)) && vm_compile(&tiny, argv[1]))
        run(&tiny);
    keel_heap_free(tiny.heap);
    return report("tiny-run", &tiny.error);
}
