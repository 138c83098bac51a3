/* The routines that core needs when x86-64 or i386 is the host. */
#include "machine.h"

#include <keel/ffi_filler.h>
#include <keel/host.h>

#include <signal.h>
#include <sys/platform/x86.h>
#include <ucontext.h>

#ifdef __x86_64__
#define HOST_MACHINE keel_machine_x86_64
#define REG_PC REG_RIP
#define REG_SP REG_RSP
#define ENDBR 0xf3, 0x0f, 0x1e, 0xfa
#else
#define HOST_MACHINE keel_machine_i386
#define REG_PC REG_EIP
#define REG_SP REG_ESP
#define ENDBR 0xf3, 0x0f, 0x1e, 0xfb
#endif

const keel_machine *keel_host_machine(void)
{
    return &HOST_MACHINE;
}

/* The C library has asked already, and under a hypervisor each CPUID costs microseconds. It counts
 * AVX only if the kernel saves the wider registers. */
keel_features keel_host_features(void)
{
    keel_features features = 0;
    if (CPU_FEATURE_ACTIVE(SSE4_1))
        features |= X86_SSE41;
    if (CPU_FEATURE_ACTIVE(POPCNT))
        features |= X86_POPCNT;
    if (CPU_FEATURE_ACTIVE(LZCNT))
        features |= X86_LZCNT;
    if (CPU_FEATURE_ACTIVE(BMI1))
        features |= X86_BMI1;
    if (CPU_FEATURE_ACTIVE(BMI2))
        features |= X86_BMI2;
    if (CPU_FEATURE_ACTIVE(AVX))
        features |= X86_AVX;
    return features;
}

void keel_host_read_context(const void *context, keel_fault *fault)
{
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    fault->pc = (uintptr_t)registers[REG_PC];
    fault->sp = (uintptr_t)registers[REG_SP];
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_PC] = (greg_t)fault->pc;
    registers[REG_SP] = (greg_t)fault->sp;
}

keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    enum {
        SP = 4,
        FIRST_XMM = 16
    };
#ifdef __x86_64__
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
#else
    static const uint8_t places[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX,
                                     REG_ESP, REG_EBP, REG_ESI, REG_EDI};
#endif
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    struct _fpstate *floats = (struct _fpstate *)state->fpregs;
    if (!keel_type_is_float(type) && reg < KEEL_COUNT(places) && reg != SP)
        return (keel_saved_register){.bytes = &state->gregs[places[reg]], .size = sizeof(greg_t)};
    if (keel_type_is_float(type) && reg - FIRST_XMM < KEEL_COUNT(places) && floats)
        return keel_saved_float(&floats->_xmm[reg - FIRST_XMM], type);
    return (keel_saved_register){0};
}

/* ---- The length of a load or a store: prefixes, an opcode, an address and an immediate ---- */

static bool is_prefix(uint8_t byte)
{
    const bool is_rex = sizeof(void *) == 8 && byte >> 4 == 4;
    return is_rex || byte == 0x66 || byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}

/* `p` is at the ModRM byte. */
static const uint8_t *after_address(const uint8_t *p)
{
    const uint32_t mod = *p >> 6;
    const bool has_sib = (*p & 7) == 4;
    const uint32_t base = p[has_sib] & 7;
    const size_t displacement = mod == 1 ? 1 : mod == 2 || base == 5 ? 4 : 0;
    return p + 1 + has_sib + displacement;
}

keel_addr keel_host_after_access(keel_addr pc)
{
    const uint8_t *p = (const uint8_t *)(uintptr_t)pc;
    size_t operand_size = 4;
    for (; is_prefix(*p); p++)
        operand_size = *p == 0x66 ? 2 : operand_size;
    switch (*p) {
    case 0x0f:
        return (uintptr_t)after_address(p + 2 + (p[1] == 0x38));
    case 0xc5: /* the two forms of VEX */
        return (uintptr_t)after_address(p + 3);
    case 0xc4:
        return (uintptr_t)after_address(p + 4);
    case 0x80:
    case 0x83:
    case 0xc6:
        return (uintptr_t)after_address(p + 1) + 1;
    case 0x81:
    case 0xc7:
        return (uintptr_t)after_address(p + 1) + operand_size;
    default:
        return (uintptr_t)after_address(p + 1);
    }
}

bool keel_host_has_coherent_views(void)
{
    return true;
}

/* The processor watches stores by physical address, so it notices those through any view. */
void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    (void)code;
    (void)written;
    (void)size;
    __asm__ volatile("" ::: "memory");
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    const uint8_t code[] = {
        ENDBR,                 /* a landing pad */
        0xb8,  value, 0, 0, 0, /* mov eax, value */
        0xc3,                  /* ret */
    };
    memcpy(to, code, sizeof code);
    return sizeof code;
}

#ifdef __x86_64__
/* For a word of integers and then one of floats, libffi 3.4.4 copies both words to the first's
 * place. After r9's comes xmm0's. */
bool keel_host_ffi_splits(const keel_struct_facts *facts)
{
    uint32_t integer_words = 0;
    for (uint32_t i = 0; i < facts->field_count; i++)
        integer_words |= (uint32_t)!keel_has_bit(facts->floats, i) << facts->fields[i].offset / 8;
    return facts->size > 8 && facts->size <= 16 && integer_words == 1;
}
#endif
