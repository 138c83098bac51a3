/* The routines that core needs when RISC-V is the host. */
#include "encode.h"

#include <keel/host.h>

#include <sys/cachectl.h>
#include <ucontext.h>
#include <unistd.h>

const keel_machine *keel_host_machine(void)
{
    return &keel_machine_riscv64;
}

/* Only Linux's riscv_hwprobe tells, of all cores at once. Before 6.5 it leaves zeros. */
keel_features keel_host_features(void)
{
    enum {
        HWPROBE = 258,
        KEY_IMA_EXT_0 = 4,
        EXT_ZBA = 1 << 3,
        EXT_ZBB = 1 << 4,
    };
    uint64_t key_and_value[] = {KEY_IMA_EXT_0, 0};
    syscall(HWPROBE, key_and_value, 1L, 0L, NULL, 0L);
    return (key_and_value[1] & EXT_ZBA ? ZBA : 0U) | (key_and_value[1] & EXT_ZBB ? ZBB : 0U);
}

/* A fence.i serves only its own core, and a thread may move, so the kernel has them all run one.
 * The data caches are coherent, whichever mapping was written. */
void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    (void)written;
    __riscv_flush_icache((char *)(uintptr_t)code, (char *)(uintptr_t)code + size, 0);
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    return (size_t)(put_i(put_i(to, ADDI, A0, ZERO, value), JALR, ZERO, RA, 0) - to);
}

/* The pc has x0's place. */
void keel_host_read_context(const void *context, keel_fault *fault)
{
    const mcontext_t *state = &((const ucontext_t *)context)->uc_mcontext;
    fault->pc = state->__gregs[ZERO];
    fault->sp = state->__gregs[SP];
    fault->link = state->__gregs[RA];
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    state->__gregs[ZERO] = fault->pc;
    state->__gregs[SP] = fault->sp;
}

keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    if (reg == ZERO || reg == SP || reg > FT11 || keel_type_is_float(type) != (reg >= FT0))
        return (keel_saved_register){0};
    if (reg >= FT0)
        return (keel_saved_register){
            .bytes = &state->__fpregs.__d.__f[reg - FT0], .size = 8, .fills_with_ones = true};
    return (keel_saved_register){.bytes = &state->__gregs[reg], .size = WORD, .extends_sign = true};
}

keel_addr keel_host_after_access(keel_addr pc)
{
    return pc + 4;
}
