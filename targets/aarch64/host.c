/* The routines that core needs when AArch64 is the host. */
#include "host.h"
#include "machine.h"

#include <keel/vm.h>

#include <ucontext.h>

enum {
    LINK_REGISTER = 30,
    PSTATE_BTYPE = 3 << 10, /* what kind of indirect branch has just been taken, if any */
};

const keel_machine *keel_host_machine(void)
{
    return &keel_machine_aarch64;
}

/* The port uses only what every ARMv8.0 processor has. */
keel_features keel_host_features(void)
{
    return 0;
}

void keel_host_read_context(const void *context, keel_fault *fault)
{
    const mcontext_t *state = &((const ucontext_t *)context)->uc_mcontext;
    fault->pc = state->pc;
    fault->sp = state->sp;
    fault->link = state->regs[LINK_REGISTER];
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    /* A fault at the target of a branch must not make the new pc need a landing pad. */
    if (state->pc != fault->pc)
        state->pstate &= ~(uint64_t)PSTATE_BTYPE;
    state->pc = fault->pc;
    state->sp = fault->sp;
}

/* Data caches behave as if physically indexed, so cleaning by one view cleans what any view wrote.
 * The instruction cache may not, so the view to name is the one that runs. The builtin does both,
 * on every core, with the line sizes in CTR_EL0 and the barriers DSB and ISB. */
void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    (void)written;
    char *start = (char *)(uintptr_t)code;
    __builtin___clear_cache(start, start + size);
    keel_vm_restart_fetches(); /* since the ISB is this core's alone */
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    const uint32_t code[] = {
        0xd503245f,                        /* bti c */
        0x52800000 | (uint32_t)value << 5, /* movz w0, value */
        0xd65f03c0,                        /* ret */
    };
    memcpy(to, code, sizeof code);
    return sizeof code;
}
