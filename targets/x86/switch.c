/* The routines that ctx needs when x86-64 is the host, besides the switch in switch.h. */
#include <keel/first_frame.h>

/* Looks like a suspended thread to the switch, which reads only the first two words. */
typedef struct first_frame {
    void (*resume)(void);
    void *rbp;
    keel_ctx_entry *entry;
    void *arg;
} first_frame;

KEEL_DEFINE_HOST_CTX(first_frame, keel_x86_start_thread, keel_x86_resume_after_fault)
