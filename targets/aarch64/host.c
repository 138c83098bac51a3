/* The routines that core needs when AArch64 is the host. */
#include "machine.h"

#include <keel/host.h>
#include <keel/vm.h>

#include <signal.h>
#include <ucontext.h>

enum {
    LINK_REGISTER = 30,
    FIRST_FLOAT = 32,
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

/* The records follow one another up to one of size 0. */
static void *find_record(mcontext_t *state, uint32_t magic)
{
    struct _aarch64_ctx *record = (struct _aarch64_ctx *)state->__reserved;
    while (record->size && record->magic != magic)
        record = (struct _aarch64_ctx *)((uint8_t *)record + record->size);
    return record->size ? record : NULL;
}

keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    if (!keel_type_is_float(type))
        return (keel_saved_register){.bytes = reg <= LINK_REGISTER ? &state->regs[reg] : NULL,
                                     .size = sizeof *state->regs};
    struct fpsimd_context *floats = find_record(state, FPSIMD_MAGIC);
    if (!floats || reg - FIRST_FLOAT >= KEEL_COUNT(floats->vregs))
        return (keel_saved_register){0};
    keel_saved_register saved = keel_saved_float(&floats->vregs[reg - FIRST_FLOAT], type);
    /* A scalable vector holds the register a second time, and QEMU restores that copy last. */
    struct sve_context *vectors = find_record(state, SVE_MAGIC);
    if (vectors && vectors->head.size > sizeof *vectors)
        saved.twin = (uint8_t *)(vectors + 1) + (size_t)(reg - FIRST_FLOAT) * vectors->vl;
    return saved;
}

bool keel_host_has_coherent_views(void)
{
    return true;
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
