/* The routines that core needs when SPARC is the host. */
#include "host.h"
#include "machine.h"

#include <keel/vm.h>

#include <signal.h>
#include <sys/auxv.h>

enum {
    SP = 14,
    O7 = 15,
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
#else
    uintptr_t state, pc, next_pc, y;
    uintptr_t registers[16];
#endif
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
