/* The routines that ctx needs when i386 is the host, besides the switch in switch.h. */
#include <keel/first_frame.h>

/* Looks like a suspended thread to the switch, which reads only the first three words. */
typedef struct first_frame {
    void (*resume)(void);
    void *ebp;
    keel_ctx_entry *entry; /* in esi's place */
    void *arg;
} first_frame;

KEEL_DEFINE_HOST_CTX(first_frame, keel_i386_start_thread, keel_i386_resume_after_fault)
