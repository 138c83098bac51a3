/* The routines that core needs when ARM is the host. */
#include "host.h"
#include "machine.h"

#include <keel/ffi_filler.h>
#include <keel/vm.h>

#include <stdlib.h>
#include <sys/auxv.h>
#include <ucontext.h>

enum {
    CPSR_THUMB = 1 << 5,
    CPSR_IT = 3 << 25 | 0x3f << 10, /* the conditions of what is left of an IT block */
};

const keel_machine *keel_host_machine(void)
{
    return &keel_machine_arm;
}

/* The kernel names the architecture as in "v7l". It has no name for ARMv6T2. */
static bool is_at_least_armv7(void)
{
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    return platform && platform[0] == 'v' && strtol(platform + 1, NULL, 10) >= 7;
}

keel_features keel_host_features(void)
{
    const unsigned long capabilities = getauxval(AT_HWCAP);
    keel_features features = 0;
    if (is_at_least_armv7())
        features |= ARM_MOVW;
    if (capabilities & HWCAP_ARM_IDIVA)
        features |= ARM_IDIV;
    if (capabilities & HWCAP_ARM_VFPv3)
        features |= ARM_VFPV3;
    return features;
}

/* As a function pointer has it: odd in Thumb code. */
static keel_addr interworking_pc(const mcontext_t *state)
{
    return state->arm_pc | ((state->arm_cpsr & CPSR_THUMB) != 0);
}

void keel_host_read_context(const void *context, keel_fault *fault)
{
    const mcontext_t *state = &((const ucontext_t *)context)->uc_mcontext;
    fault->pc = interworking_pc(state);
    fault->pc_mode = fault->pc & 1;
    fault->sp = state->arm_sp;
    fault->link = state->arm_lr;
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    state->arm_sp = (uintptr_t)fault->sp;
    if (fault->pc == interworking_pc(state))
        return;
    /* The IT block that faulted must not make the instructions at the new pc conditional. */
    state->arm_cpsr &= ~(uint32_t)(CPSR_THUMB | CPSR_IT);
    if (fault->pc & 1)
        state->arm_cpsr |= CPSR_THUMB;
    state->arm_pc = (uintptr_t)fault->pc & ~1U;
}

/* The builtin asks the kernel, which cleans the data cache and invalidates the instruction cache on
 * every core. */
static void flush_view(const void *view, size_t size)
{
    char *start = (char *)(uintptr_t)view;
    __builtin___clear_cache(start, start + size);
}

/* Before ARMv7, a data cache may keep what one view wrote from the other. */
void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    if (written != code && !is_at_least_armv7())
        flush_view(written, size);
    flush_view(code, size);
    keel_vm_restart_fetches();
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    const uint32_t code[] = {
        0xe3a00000 | value, /* mov r0, value */
        0xe12fff1e,         /* bx lr */
    };
    memcpy(to, code, sizeof code);
    return sizeof code;
}

/* An i64 that finds only r3 left goes to the stack, and r3 stays empty. If a float is on the stack
 * already, libffi 3.4.4 gives r3 to the next word. */
uint32_t keel_host_ffi_filler(const keel_type *params, uint32_t count)
{
    uint32_t words = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (params[i] == KEEL_I64 && words == 3)
            return i;
        words += params[i] == KEEL_I64 ? words % 2 + 2 : !keel_type_is_float(params[i]);
    }
    return count;
}
