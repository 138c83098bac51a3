/* The routines that core needs when MIPS is the host. */
#include "machine.h"

#include <keel/ffi_filler.h>
#include <keel/host.h>
#include <keel/vm.h>

#include <sys/cachectl.h>
#include <ucontext.h>

enum {
    SP = 29,
    RA = 31,
    F0 = 32,
};

const keel_machine *keel_host_machine(void)
{
#if _MIPS_SIM == _ABI64
    return &keel_machine_mips64el;
#elif defined __MIPSEL__
    return &keel_machine_mipsel;
#else
    return &keel_machine_mips;
#endif
}

keel_features keel_host_features(void)
{
    return 0;
}

/* After a fault in a delay slot, the pc is the branch's. */
void keel_host_read_context(const void *context, keel_fault *fault)
{
    const mcontext_t *state = &((const ucontext_t *)context)->uc_mcontext;
    fault->pc = (uintptr_t)state->pc;
    fault->sp = (uintptr_t)state->gregs[SP];
    fault->link = (uintptr_t)state->gregs[RA];
}

/* A 64-bit processor keeps a 32-bit program's words sign-extended. */
static greg_t as_register(keel_addr word)
{
    return (greg_t)(intptr_t)word;
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    state->gregs[SP] = as_register(fault->sp);
    state->pc = as_register(fault->pc);
}

/* In o32 an even register stands for its pair, and is saved with it. */
keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    if (!keel_type_is_float(type))
        return (keel_saved_register){.bytes = reg < F0 && reg != SP ? &state->gregs[reg] : NULL,
                                     .size = sizeof *state->gregs,
                                     .extends_sign = true};
    if (reg - F0 >= KEEL_COUNT(state->fpregs.fp_r.fp_dregs) || (sizeof(void *) == 4 && reg % 2))
        return (keel_saved_register){0};
    const size_t skipped = type == KEEL_F32 && KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? 4 : 0;
    return keel_saved_float((uint8_t *)&state->fpregs.fp_r.fp_dregs[reg - F0] + skipped, type);
}

/* The data cache may be indexed by virtual address, and so keep what one view wrote from the other.
 */
void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    if (written != code)
        cacheflush((void *)(uintptr_t)written, (int)size, BCACHE);
    cacheflush((void *)(uintptr_t)code, (int)size, BCACHE);
    keel_vm_restart_fetches();
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    const uint32_t code[] = {
        0x03e00008,         /* jr ra */
        0x24020000 | value, /* li v0, value */
    };
    memcpy(to, code, sizeof code);
    return sizeof code;
}

/* n64 takes only a struct's own members for floats, and o32 takes none. */
bool keel_host_ffi_hides_float(keel_field field)
{
    return field.is_nested || field.is_in_array;
}
