/* The routines that ctx needs when AArch64 is the host, besides the switch in switch.h. */
#include <keel/host_ctx.h>

/* In switch_stubs.S. Neither can be called from C. */
void keel_aarch64_start_thread(void);
void keel_aarch64_resume_after_fault(void);

/* Looks like a suspended thread to the switch, which reads only the first two words. */
typedef struct first_frame {
    void *x29;
    void (*resume)(void);
    keel_ctx_entry *entry;
    void *arg;
} first_frame;

_Static_assert(sizeof(first_frame) % KEEL_TOP_ALIGNMENT == 0, "the frame's address becomes sp");

keel_ctx *keel_host_first_frame(void *top, keel_ctx_entry *entry, void *arg)
{
    first_frame *frame = (first_frame *)top - 1;
    /* An x29 of NULL ends the chain of frame records. */
    *frame = (first_frame){.resume = keel_aarch64_start_thread, .entry = entry, .arg = arg};
    return (keel_ctx *)frame;
}

void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to)
{
    fault->pc = (uintptr_t)keel_aarch64_resume_after_fault;
    fault->sp = (uintptr_t)to;
}
