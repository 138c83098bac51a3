/* The routines that ctx needs when MIPS is the host, besides the switch in switch.h. */
#include <keel/first_frame.h>

/* Looks like a suspended thread to the switch, which hands the new thread `entry` as its gp. */
typedef struct first_frame {
    void (*resume)(void);
    void *frame_pointer;
    keel_ctx_entry *entry;
    void *arg;
} first_frame;

KEEL_DEFINE_HOST_CTX(first_frame, keel_mips_start_thread, keel_mips_resume_after_fault)
