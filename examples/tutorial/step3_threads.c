/* Step 3: runs a Tiny program that has green threads. */
#include "jit.h"
#include "vm.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: tiny-threads PROGRAM\n", stderr);
        return 2;
    }
    vm tiny;
    if (vm_open(&tiny, thread_bindings, THREAD_BINDING_COUNT) && vm_compile(&tiny, argv[1]))
        run_threads(&tiny);
    keel_heap_free(tiny.heap);
    return report("tiny-threads", &tiny.error);
}
