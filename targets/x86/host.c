/* The routines that core needs when x86-64 or i386 is the host. */
#include "host.h"
#include "machine.h"

#include <cpuid.h>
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

typedef struct cpuid_leaf {
    uint32_t eax, ebx, ecx, edx;
} cpuid_leaf;

/* All zeros if the processor has no such leaf. */
static cpuid_leaf cpuid(uint32_t number)
{
    cpuid_leaf leaf = {0};
    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

/* AVX instructions fault unless the kernel has said, in XCR0, that it saves the wider registers. */
static bool system_saves_ymm(const cpuid_leaf *basic)
{
    const uint32_t xmm_and_ymm = 1 << 1 | 1 << 2;
    if (!(basic->ecx & bit_OSXSAVE))
        return false;
    uint32_t xcr0;
    __asm__ volatile("xgetbv" : "=a"(xcr0) : "c"(0) : "edx");
    return (xcr0 & xmm_and_ymm) == xmm_and_ymm;
}

const keel_machine *keel_host_machine(void)
{
    return &HOST_MACHINE;
}

static keel_features detect_features(void)
{
    const cpuid_leaf basic = cpuid(1), structured = cpuid(7), extended = cpuid(0x80000001);
    keel_features features = 0;
    if (basic.ecx & bit_SSE4_1)
        features |= X86_SSE41;
    if (basic.ecx & bit_POPCNT)
        features |= X86_POPCNT;
    if (extended.ecx & bit_LZCNT)
        features |= X86_LZCNT;
    if (structured.ebx & bit_BMI)
        features |= X86_BMI1;
    if (structured.ebx & bit_BMI2)
        features |= X86_BMI2;
    if ((basic.ecx & bit_AVX) && system_saves_ymm(&basic))
        features |= X86_AVX;
    return features;
}

keel_features keel_host_features(void)
{
    /* Under a hypervisor each CPUID costs microseconds. Threads that race store the same answer. */
    const keel_features known = KEEL_BIT(63);
    static _Atomic keel_features cache;
    keel_features features = cache;
    if (!features)
        cache = features = detect_features() | known;
    return features & ~known;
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
