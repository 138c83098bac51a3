/* The one fault dispatcher. Nothing is installed until a listener is added, and a fault that no
 * listener takes goes to the handler that the program had before. */
#ifndef KEEL_FAULT_H
#define KEEL_FAULT_H

#include <keel/error.h>

KEEL_BEGIN_DECLS

typedef enum keel_fault_kind {
    KEEL_FAULT_MEMORY,      /* SIGSEGV, SIGBUS */
    KEEL_FAULT_INSTRUCTION, /* SIGILL, SIGTRAP */
    KEEL_FAULT_ARITHMETIC,  /* SIGFPE */
} keel_fault_kind;

typedef struct keel_fault {
    keel_fault_kind kind;
    keel_addr address; /* of the access, for a memory fault. Some machines give only its page */
    keel_addr pc;      /* a listener that takes the fault sets where the thread resumes */
    keel_addr sp;      /* with no bias. On a host with no port, pc and sp are 0 and cannot be set */
    keel_addr link;    /* the link register, or 0 on a machine with none */
    /* On a machine with register windows, where the faulting function's is saved. Its callers' are
     * on the stack. A listener that changes `sp` leaves there the window that the thread resumes
     * with. */
    keel_addr window;
    /* Where bits of a function pointer choose the instruction set, they do so in `pc` too. These
     * are the ones that were set at the fault: a plain address needs them to resume in the same
     * set. */
    keel_addr pc_mode;
    /* The other way to take a fault, which every host has. The handler unblocks the signal and
     * calls this, which leaves by longjmp or a switch. */
    void (*escape)(void *arg);
    void *escape_arg;
} keel_fault;

/* Runs in a signal handler, and must return. True takes the fault. A signal that was sent, as by
 * kill, is no fault and reaches no listener. */
typedef bool keel_fault_listener(keel_fault *fault, void *user);

enum {
    KEEL_MAX_FAULT_LISTENERS = 128
};

/* Adding the same pair again only counts it. These calls are thread-safe, but not for a listener to
 * make. Once a pair's last keel_fault_unlisten returns, no thread is running it. The handlers stay
 * installed, so one that the program installs later must pass on the faults that it does not know.
 */
KEEL_API keel_status keel_fault_listen(keel_fault_listener *listener, void *user,
                                       keel_error *error);
KEEL_API void keel_fault_unlisten(keel_fault_listener *listener, void *user);

/* As keel_fault_listen, for a last resort: it hears only what the ordinary listeners decline. */
KEEL_API keel_status keel_fault_listen_last(keel_fault_listener *listener, void *user,
                                            keel_error *error);

/* Gives this thread an alternate signal stack, if it has none, so that listeners still run when its
 * own stack is full. The stack is freed when the thread ends. */
KEEL_API keel_status keel_fault_prepare_thread(keel_error *error);

KEEL_END_DECLS

#endif
