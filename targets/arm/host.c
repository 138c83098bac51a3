/* The routines that core needs when ARM is the host. */
#include "machine.h"

#include <keel/ffi_filler.h>
#include <keel/host.h>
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

/* What Linux saves of a coprocessor. Such records follow one another up to a magic of 0. */
typedef struct coprocessor_record {
    uint32_t magic;
    uint32_t size;
    uint64_t registers[];
} coprocessor_record;

static uint64_t *vfp_registers(ucontext_t *context)
{
    const uint32_t vfp_magic = 0x56465001;
    coprocessor_record *record = (coprocessor_record *)context->uc_regspace;
    while (record->magic && record->magic != vfp_magic)
        record = (coprocessor_record *)((uint8_t *)record + record->size);
    return record->magic ? record->registers : NULL;
}

keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    enum {
        SP = 13,
        LR,
        D0 = 16,
        S1 = 32, /* the upper halves of d0 to d7 */
        END = 40
    };
    uint8_t *integers =
        (uint8_t *)&((ucontext_t *)context)->uc_mcontext + offsetof(mcontext_t, arm_r0);
    if (!keel_type_is_float(type))
        return (keel_saved_register){.bytes = reg < SP || reg == LR ? integers + 4 * reg : NULL,
                                     .size = 4};
    uint64_t *floats = vfp_registers(context);
    if (!floats || reg < D0 || reg >= (type == KEEL_F32 ? END : S1))
        return (keel_saved_register){0};
    return reg < S1 ? keel_saved_float(&floats[reg - D0], type)
                    : keel_saved_float((uint8_t *)&floats[reg - S1] + 4, type);
}

bool keel_host_has_coherent_views(void)
{
    return is_at_least_armv7();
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

static bool takes_floats(const keel_type *type)
{
    if (*type != KEEL_STRUCT)
        return keel_type_is_float(*type);
    keel_struct_facts facts;
    keel_gather_facts(type, keel_host_data_model(), &facts);
    return keel_is_float_aggregate(&facts);
}

/* `taken` has a bit for each of s0 to s15. False if there is no run of them that is long enough. */
static bool take_singles(uint32_t *taken, keel_c_layout layout)
{
    const uint32_t run = (1U << layout.size / 4) - 1;
    for (uint32_t first = 0; first + layout.size / 4 <= 16; first += layout.alignment / 4) {
        if (!(*taken & run << first)) {
            *taken |= run << first;
            return true;
        }
    }
    return false;
}

static bool is_returned_by_address(const keel_signature *signature)
{
    if (!signature->result_count || signature->results[0] != KEEL_STRUCT)
        return false;
    const uint32_t size = keel_c_layout_of(signature->results, keel_host_data_model()).size;
    return size > 4 && !takes_floats(signature->results);
}

/* A value that r0 to r3 cannot hold goes to the stack if a float is there already, and the rest of
 * them stay empty. libffi 3.4.4 gives those to later words. A variadic call has no such floats. */
keel_ffi_fillers keel_host_ffi_fillers(const keel_signature *signature)
{
    const keel_type *params = signature->params;
    uint32_t words = is_returned_by_address(signature);
    uint32_t singles = 0;
    bool has_stack = false;
    if (!signature->param_count || memchr(params, KEEL_ELLIPSIS, signature->param_count))
        return (keel_ffi_fillers){0, 0};
    for (uint32_t i = 0; i < signature->param_count && words < 4;) {
        const keel_c_layout layout = keel_c_layout_of(&params[i], keel_host_data_model());
        const uint32_t end = words + (layout.alignment == 8) * (words % 2) + (layout.size + 3) / 4;
        if (takes_floats(&params[i]))
            has_stack |= !take_singles(&singles, layout);
        else if (end > 4 && has_stack)
            return (keel_ffi_fillers){i, 4 - words};
        else
            words = end;
        i += layout.entry_count;
    }
    return (keel_ffi_fillers){0, 0};
}
