/* The routines that ctx needs when ARM is the host, besides the switch in switch.h. */
#include <keel/first_frame.h>

/* Looks like a suspended thread to the switch, which reads only the first four words. */
typedef struct first_frame {
    void (*resume)(void);
    void *r6;
    void *r7;
    void *r11;
    void *arg;
    keel_ctx_entry *entry;
} first_frame;

KEEL_DEFINE_HOST_CTX(first_frame, keel_arm_start_thread, keel_arm_resume_after_fault)
