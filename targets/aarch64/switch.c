/* The routines that ctx needs when AArch64 is the host, besides the switch in switch.h. */
#include <keel/first_frame.h>

/* Looks like a suspended thread to the switch, which reads only the first two words. */
typedef struct first_frame {
    void *x29;
    void (*resume)(void);
    keel_ctx_entry *entry;
    void *arg;
} first_frame;

_Static_assert(sizeof(first_frame) % KEEL_TOP_ALIGNMENT == 0, "the frame's address becomes sp");

KEEL_DEFINE_HOST_CTX(first_frame, keel_aarch64_start_thread, keel_aarch64_resume_after_fault)
