/* The routines that ctx needs when this machine is the host, besides the switch in switch.h. */
#include <keel/first_frame.h>

/* Looks like a suspended thread to the switch, which reads only the first two words. */
typedef struct first_frame {
    void *frame_pointer;
    void (*resume)(void);
    keel_ctx_entry *entry;
    void *arg;
} first_frame;

_Static_assert(sizeof(first_frame) % KEEL_TOP_ALIGNMENT == 0, "the frame's address becomes sp");

KEEL_DEFINE_HOST_CTX(first_frame, keel_riscv64_start_thread, keel_riscv64_resume_after_fault)
