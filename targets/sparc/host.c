/* The routines that core needs when SPARC is the host. */
#include "machine.h"

#include <keel/ffi_filler.h>
#include <keel/host.h>
#include <keel/vm.h>

#include <signal.h>
#include <sys/auxv.h>

enum {
    O0 = 8,
    SP = 14,
    O7 = 15,
    L0 = 16,
    I0 = 24,
    D0 = 32, /* each of the port's float registers is a pair */
    D15 = D0 + 15,
    FLUSHED_BYTES = 8, /* by one flush instruction */
};

/* What Linux pushes for a handler. The handler's third argument points into it, and is no
 * ucontext_t. */
typedef struct signal_frame {
    uintptr_t window[SPARC_WINDOW_WORDS]; /* the interrupted function's */
    uintptr_t argument_homes[8];
    siginfo_t info;
#ifdef __arch64__
    uintptr_t registers[16];
    uintptr_t state, pc, next_pc;
    uint32_t y, magic;
#else
    uintptr_t state, pc, next_pc, y;
    uintptr_t registers[16];
    uint32_t mask[2];
#endif
    uint32_t *floats; /* NULL if the thread has used none */
} signal_frame;

#ifdef __arch64__
#define MACHINE keel_machine_sparc64
#define STACK_BIAS SPARC64_STACK_BIAS
#define CONTEXT_OFFSET offsetof(signal_frame, info)
#define FLUSH_WINDOWS "flushw"
#else
#define MACHINE keel_machine_sparc32
#define STACK_BIAS 0
#define CONTEXT_OFFSET offsetof(signal_frame, state)
#define FLUSH_WINDOWS "ta 3"
#endif

const keel_machine *keel_host_machine(void)
{
    return &MACHINE;
}

keel_features keel_host_features(void)
{
    return MACHINE.word_size == 4 && (getauxval(AT_HWCAP) & HWCAP_SPARC_V9) ? SPARC_V8PLUS : 0;
}

/* flushw leaves out the current window. The clobber gives this function one of its own. */
__attribute__((noinline)) void keel_host_flush_windows(void)
{
    __asm__ volatile(FLUSH_WINDOWS : : : "l0", "o7", "memory");
}

static signal_frame *frame_of(const void *context)
{
    return (signal_frame *)((uintptr_t)context - CONTEXT_OFFSET);
}

void keel_host_read_context(const void *context, keel_fault *fault)
{
    const signal_frame *frame = frame_of(context);
    keel_host_flush_windows();
    fault->pc = frame->pc;
    fault->sp = frame->registers[SP] + STACK_BIAS;
    fault->link = frame->registers[O7] + SPARC_RETURN_SKIP;
    fault->window = (uintptr_t)frame->window;
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    signal_frame *frame = frame_of(context);
    const uintptr_t pc = (uintptr_t)fault->pc;
    const uintptr_t sp = (uintptr_t)fault->sp;
    /* An instruction in a delay slot that runs again must still lead to its branch's target. */
    if (pc != frame->pc) {
        frame->pc = pc;
        frame->next_pc = pc + 4;
    }
    /* Linux resumes with the window that is at sp, and QEMU with the frame's. */
    if (sp != frame->registers[SP] + STACK_BIAS) {
        frame->registers[SP] = sp - STACK_BIAS;
        memcpy(frame->window, (const void *)sp, sizeof frame->window);
    }
}

keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    signal_frame *frame = frame_of(context);
    if (keel_type_is_float(type)) {
        if (reg < D0 || reg > D15 || !frame->floats)
            return (keel_saved_register){0};
        const bool is_odd = type == KEEL_F32 && sizeof(uintptr_t) == 8;
        return keel_saved_float(&frame->floats[2 * (reg - D0) + is_odd], type);
    }
    keel_saved_register saved = {.size = sizeof(uintptr_t), .extends_sign = true};
    if (reg > 0 && reg < L0 && reg != SP) {
        saved.bytes = &frame->registers[reg];
    } else if (reg >= L0 && reg < D0) {
        saved.bytes = &frame->window[reg - L0];
        saved.twin = (uintptr_t *)(frame->registers[SP] + STACK_BIAS) + (reg - L0);
    }
    return saved;
}

/* A change of sp does the rest. */
void keel_host_close_window(void *context)
{
    signal_frame *frame = frame_of(context);
    for (uint32_t reg = O0; reg <= O7; reg++) {
        if (reg != SP)
            frame->registers[reg] = frame->window[reg - O0 + I0 - L0];
    }
}

/* The data cache writes through, and the instruction reaches every processor. */
void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    (void)written;
    const uintptr_t start = (uintptr_t)code;
    for (uintptr_t at = start - start % FLUSHED_BYTES; at < start + size; at += FLUSHED_BYTES)
        __asm__ volatile("flush %0" : : "r"(at) : "memory");
    keel_vm_restart_fetches();
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    uint8_t *end = put(to, 0x81c3e008);  /* retl */
    end = put(end, 0x90102000U | value); /* mov value, %o0 */
    return (size_t)(end - to);
}

bool keel_host_ffi_hides_float(keel_field field)
{
    return field.is_in_array;
}
