/* What any other JIT compiler defines for gdb. */
#include <stdint.h>

struct {
    uint32_t version, action;
    void *changed, *first;
} __jit_debug_descriptor = {.version = 1};

void __jit_debug_register_code(void);

__attribute__((noinline)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" : : : "memory");
}
